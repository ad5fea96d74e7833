/* replay.c: answers every request from the stored responses, so that none reaches the network. */
#include "../support/common.h"

static creel_deferred *open_replay(creel_stage *self)
{
    return enabled_if(self, replaying(self));
}

static creel_deferred *answer_or_drop(const creel_result *result, void *data)
{
    creel_response *stored = creel_result_response(result);

    return stored ? creel_answer(stored) : creel_drop("not stored");
}

static creel_deferred *look_up(creel_stage *self, creel_request *req)
{
    return creel_then(creel_stored_response(req), answer_or_drop, NULL, NULL);
}

CREEL_MIDDLEWARE(
        .name = "replay", .order = 10,
        .declares = CREEL__SETTINGS(
            {"replay", CREEL_SETTING_BOOL, "false",
             "Use stored responses instead of the network, and skip requests that have none",
             .scope = CREEL__PER_CRAWL}),
        .open = open_replay, .request = look_up);
