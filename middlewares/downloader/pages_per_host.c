/* pages_per_host.c: lets only so many of a host's requests through in one pass.
 *
 * A request is counted twice over: in memory at once, so that requests in flight cannot overshoot,
 * and in the crawl's state with its outcome, so that one which a kill undoes is not counted. */
#include "../support/common.h"

#define LIMIT "max_pages_per_host"

typedef struct share {
    int64_t taken;
    bool loaded;
} share;

static creel_deferred *open_pages_per_host(creel_stage *self)
{
    return enabled_if(self, creel_value_int(stage_setting(self, LIMIT), 0) > 0);
}

static const char *state_key(const creel_request *req)
{
    return creel_format("pages_per_host/%s", creel_request_host(req));
}

static share *share_of(creel_stage *self, const creel_request *req)
{
    share *host = creel_host_data(self, req);

    if (!host->loaded)
        host->taken = creel_value_int(creel_state(creel_stage_crawl(self), state_key(req)), 0);
    host->loaded = true;
    return host;
}

static void count(creel_stage *self, const creel_request *req, int64_t amount)
{
    share_of(self, req)->taken += amount;
    creel_state_add(creel_stage_crawl(self), state_key(req), amount);
}

static bool is_page(const creel_request *req)
{
    return !creel_request_is_inner(req) && creel_request_redirects(req) == 0;
}

static creel_deferred *admit(creel_stage *self, creel_request *req)
{
    if (!is_page(req) || creel_request_is_repeat(req))
        return creel_pass();

    bool full = share_of(self, req)->taken >= creel_value_int(stage_setting(self, LIMIT), 0);
    /* Even when it is full, since the error hook gives back a place for every drop. */
    count(self, req, 1);
    return full ? creel_drop("pages_per_host") : creel_pass();
}

/* A request that was dropped unsent, as robots.txt may have it, leaves its place to another. */
static creel_deferred *give_back(creel_stage *self, const creel_request *req,
                                 const creel_result *failure)
{
    if (is_page(req) && creel_result_code(failure) == CREEL_DROPPED)
        count(self, req, -1);
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "pages_per_host", .order = 5,
                 .declares = CREEL__SETTINGS({LIMIT, CREEL_SETTING_INT, "0",
                                              "Most requests to one host in a pass; 0 for no limit",
                                              .scope = CREEL__PER_CRAWL}),
                 .open = open_pages_per_host, .request = admit, .error = give_back,
                 .host_data_size = sizeof(share), .host_data_may_leave = true);
