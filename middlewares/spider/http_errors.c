/* http_errors.c: a response outside 2xx fails its request, unless the spider asked to see it. */
#include "../support/common.h"
#include "../support/statuses.h"
#include "base/status_list.h"

static creel_deferred *check_status(creel_stage *self, creel_response *res)
{
    int status = creel_response_status(res);

    if (is_success(status) ||
        creel__status_listed(creel_request_setting(creel_response_request(res), "allow_status"),
                             status))
        return creel_pass();
    return creel_fail_with(CREEL_BAD_STATUS, "HTTP %d", status);
}

CREEL_SPIDER_MIDDLEWARE(
        .name = "http_errors", .order = 50,
        .declares = CREEL__SETTINGS(
            {"allow_status", CREEL_SETTING_LIST, NULL,
             "Statuses outside 2xx that reach the callback instead of failing the request",
             .scope = CREEL__PER_REQUEST, .check = &creel__statuses}),
        .response = check_status);
