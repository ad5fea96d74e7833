/* autothrottle.c: starts each host at full speed, and eases off while it shows strain. */
#include "../support/common.h"
#include "../support/throttle.h"

#include <limits.h>

static creel_deferred *open_autothrottle(creel_stage *self)
{
    creel__throttle_bounds *bounds = creel_stage_data(self);
    int64_t overall = creel_value_int(stage_setting(self, "concurrency"), 1);
    int64_t per_host = creel_value_int(stage_setting(self, "concurrency_per_host"), 1);
    int64_t allowed = per_host > 0 && per_host < overall ? per_host : overall;

    bounds->concurrency = allowed < INT_MAX / 2 ? (int)allowed : INT_MAX / 2;
    bounds->longest_delay = creel_value_real(stage_setting(self, "autothrottle_max_delay"), 0);
    return enabled_if(self, stage_flag(self, "autothrottle") && !replaying(self));
}

/* A URL that fails every time is broken, which says nothing about its host. One that a browser gets
 * no retries for, such as another site's script, is asked for again by every page. */
static bool may_have_failed_before(const creel_request *req)
{
    return creel_request_retries(req) > 0 ||
           (creel_meta_text(req, "creel_rendered_page") &&
            creel_value_int(creel_request_setting(req, "retries"), 0) == 0);
}

static creel_deferred *observe(creel_stage *self, const creel_request *req, double latency,
                               bool error)
{
    creel__throttle *host = creel_host_data(self, req);
    const creel__throttle before = *host;

    if (error && may_have_failed_before(req))
        return creel_pass();
    if (!creel__throttle_observe(host, creel_stage_data(self), latency, error))
        return creel_pass();

    creel_host_limit(self, req, host->delay, host->concurrency);
    creel_log(CREEL_DEBUG, "autothrottle: %s now has a limit of %d at once and %.2f s between",
              creel_request_host(req), host->concurrency, host->delay);
    if (host->delay > before.delay ||
        (host->concurrency && (!before.concurrency || host->concurrency < before.concurrency)))
        creel_stats_add(creel_stage_crawl(self), "autothrottle/slowdowns", 1);
    return creel_pass();
}

static creel_deferred *observe_response(creel_stage *self, creel_response *res)
{
    double latency = creel_response_latency(res);
    int status = creel_response_status(res);

    /* The retry stage slows a host for these two. */
    if (latency <= 0 || status == 429 || status == 503)
        return creel_pass();
    return observe(self, creel_response_request(res), latency, status >= 500);
}

static creel_deferred *observe_error(creel_stage *self, const creel_request *req,
                                     const creel_result *failure)
{
    creel_code code = creel_result_code(failure);

    if (code != CREEL_TIMEOUT && code != CREEL_BROKEN_CONNECTION && code != CREEL_TRUNCATED)
        return creel_pass();
    return observe(self, req, 0, true);
}

CREEL_MIDDLEWARE(.name = "autothrottle", .order = 850,
                 .declares =
                     CREEL__SETTINGS({"autothrottle", CREEL_SETTING_BOOL, "true",
                                      "Slow down for a host whose latency or errors grow",
                                      .scope = CREEL__PER_CRAWL},
                                     {"autothrottle_max_delay", CREEL_SETTING_SECONDS, "5",
                                      "Longest delay that autothrottle puts between two requests",
                                      .scope = CREEL__PER_CRAWL}),
                 .data_size = sizeof(creel__throttle_bounds), .open = open_autothrottle,
                 .response = observe_response, .error = observe_error,
                 .host_data_size = sizeof(creel__throttle), .host_data_may_leave = true);
