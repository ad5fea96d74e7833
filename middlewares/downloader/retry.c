/* retry.c: tries again after a failure that may pass, and eases off a host that says it is busy.
 *
 * When the retries are used up, the last response or error goes on as if this stage were absent. */
#include "../support/backoff.h"
#include "../support/blocks.h"
#include "../support/busy_host.h"
#include "../support/common.h"
#include "../support/http_date.h"
#include "../support/statuses.h"
#include "base/status_list.h"

#include <math.h>

typedef struct retry {
    size_t slowed_hosts; /* while there are none, a good response needs no look at its host */
} retry;

/* A check's own words are fixed, so this one also reports what is wrong with the query. */
static bool is_query(const creel_value *value)
{
    const char *query = creel_value_text(value);
    const char *mistake = *query ? creel_query_check(query, NULL, NULL) : NULL;

    if (mistake)
        creel_error("retry_if: %s", mistake);
    return !mistake;
}

static const creel__setting_check query_check = {is_query, "a query"};

static creel_deferred *open_retry(creel_stage *self)
{
    return enabled_if(self, !replaying(self));
}

static bool read_date(const creel_response *res, const char *header, int64_t *seconds)
{
    const char *text = creel_response_header(res, header);

    return text && creel__http_date(text, strlen(text), seconds);
}

/* The seconds that Retry-After asks for, or 0. */
static double asked_wait(const creel_response *res)
{
    const char *text = creel_response_header(res, "Retry-After");
    int64_t until, now;

    if (!text)
        return 0;
    if (text[strspn(text, "0123456789.")] == '\0')
        return strtod(text, NULL);
    if (!read_date(res, "Retry-After", &until))
        return 0;
    /* The server's clock may differ from ours. */
    if (!read_date(res, "Date", &now))
        now = time(NULL);
    return fmax(0, (double)(until - now));
}

static void slow_down(creel_stage *self, const creel_response *res, double asked)
{
    retry *state = creel_stage_data(self);
    const creel_request *req = creel_response_request(res);
    creel__busy_host *host = creel_host_data(self, req);
    double now = creel__now(), first_wait = creel__first_wait(req);
    bool was_slowed = host->delay > 0;

    if (creel__busy_host_refused(host, now - creel_response_latency(res), now, first_wait)) {
        state->slowed_hosts += !was_slowed;
        creel_host_limit(self, req, host->delay * first_wait, 0);
        creel_stats_add(creel_stage_crawl(self), "retry/slowdowns", 1);
        asked = fmax(asked, host->delay * first_wait);
    }
    if (asked > 0)
        creel_host_pause(self, req, asked);
}

static void speed_up(creel_stage *self, const creel_response *res)
{
    retry *state = creel_stage_data(self);
    const creel_request *req = creel_response_request(res);
    creel__busy_host *host = creel_host_data(self, req);

    if (creel__busy_host_answered(host, creel__now() - creel_response_latency(res))) {
        state->slowed_hosts -= host->delay == 0;
        creel_host_limit(self, req, host->delay * creel__first_wait(req), 0);
    }
}

/* With no retries left the request fails, since the page is not the one that was asked for. */
static creel_deferred *retry_block(creel_stage *self, const creel_response *res)
{
    const creel_request *req = creel_response_request(res);

    creel_stats_add(creel_stage_crawl(self), "retry/blocks", 1);
    return creel_retry(fmax(fmin(asked_wait(res), creel__longest_wait(req)), creel__backoff(req)),
                       "the page matches retry_if");
}

static creel_deferred *check_response(creel_stage *self, creel_response *res)
{
    const retry *state = creel_stage_data(self);
    const creel_request *req = creel_response_request(res);
    int status = creel_response_status(res);
    bool busy = status == 429 || status == 503;

    if (!busy && state->slowed_hosts > 0)
        speed_up(self, res);
    if (is_success(status) && creel__block_query(req)) {
        bool blocked = creel__is_block_page(res);

        creel_route_report(self, req, blocked);
        if (blocked)
            return retry_block(self, res);
    }
    if (status == 200)
        return creel_pass();

    double asked = fmin(asked_wait(res), creel__longest_wait(req));
    if (busy)
        slow_down(self, res, asked);
    if (!creel__status_listed(creel_request_setting(req, "retry_status"), status) ||
        !creel__has_retries_left(req))
        return creel_pass();
    return creel_retry(fmax(asked, creel__backoff(req)), creel_format("HTTP %d", status));
}

static creel_deferred *check_error(creel_stage *self, const creel_request *req,
                                   const creel_result *failure)
{
    if (!creel__failure_may_pass(creel_result_code(failure)) || !creel__has_retries_left(req))
        return creel_pass();
    return creel_retry(creel__backoff(req), creel_result_message(failure));
}

CREEL_MIDDLEWARE(.name = "retry", .order = 550,
                 .declares = CREEL__SETTINGS(
                     {"retry_status", CREEL_SETTING_LIST, "408,429,500,502,503,504,522,524",
                      "HTTP statuses after which a request is tried again",
                      .scope = CREEL__PER_REQUEST, .check = &creel__statuses},
                     {"retry_if", CREEL_SETTING_TEXT, NULL,
                      "Try a 2xx page again if this query finds something in it, such as a captcha",
                      .scope = CREEL__PER_REQUEST, .check = &query_check},
                     {"retry_wait", CREEL_SETTING_SECONDS, "1",
                      "Wait before the first retry; it doubles with each one",
                      .scope = CREEL__PER_REQUEST},
                     {"retry_max_wait", CREEL_SETTING_SECONDS, "5m",
                      "Longest wait before a retry, whatever Retry-After says",
                      .scope = CREEL__PER_REQUEST}),
                 .data_size = sizeof(retry), .open = open_retry, .response = check_response,
                 .error = check_error, .host_data_size = sizeof(creel__busy_host),
                 .host_data_may_leave = true);
