/* user_agent.c: tells servers who is asking. */
#include "../support/common.h"

static creel_deferred *introduce(creel_stage *self, creel_request *req)
{
    if (!creel_request_header(req, "User-Agent"))
        creel_request_set_header(req, "User-Agent",
                                 creel_value_text(creel_request_setting(req, "user_agent")));
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "user_agent", .order = 500,
                 .declares = CREEL__SETTINGS({"user_agent", CREEL_SETTING_TEXT,
                                              "Creel/" CREEL_VERSION " (web crawler)",
                                              "The User-Agent header; add a way to reach you",
                                              .scope = CREEL__PER_REQUEST}),
                 .request = introduce);
