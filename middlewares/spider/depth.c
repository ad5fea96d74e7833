/* depth.c: drops links past the depth limit, and orders the queue by depth. */
#include "../support/common.h"

#include <limits.h>
#include <math.h>

typedef struct depth {
    int64_t limit;
    double priority_step;
} depth;

static creel_deferred *open_depth(creel_stage *self)
{
    depth *state = creel_stage_data(self);

    state->limit = creel_value_int(stage_setting(self, "depth_limit"), INT64_MAX);
    state->priority_step = creel_value_real(stage_setting(self, "depth_priority"), 0);
    return enabled_if(self, state->limit != INT64_MAX || state->priority_step != 0);
}

static creel_deferred *check_depth(creel_stage *self, const creel_response *from,
                                   creel_request *req)
{
    const depth *state = creel_stage_data(self);
    int links = creel_request_depth(req);

    if (links > state->limit)
        return creel_drop("depth");
    if (state->priority_step != 0) {
        double priority = creel_request_priority(req) - links * state->priority_step;

        creel_request_set_priority(req, (int)fmax(INT_MIN, fmin(priority, INT_MAX)));
    }
    return creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "depth", .order = 900,
                        .declares =
                            CREEL__SETTINGS({"depth_priority", CREEL_SETTING_REAL, "0",
                                             "Priority that a link loses for each level of depth: "
                                             "1 crawls breadth first, -1 depth first",
                                             .scope = CREEL__PER_CRAWL}),
                        .data_size = sizeof(depth), .open = open_depth, .request = check_depth,
                        .skips_duplicates = true);
