/* robots.c: obeys each origin's robots.txt, which is fetched once while its requests wait.
 *
 * While the file cannot be read nothing may be fetched, but nothing is known to be forbidden
 * either. So the waiting requests are retried and in the end fail with the cause, and the host is
 * paused meanwhile, so that a short outage does not use up the retries of its whole queue. */
#include "../support/backoff.h"
#include "../support/common.h"
#include "../support/robots_rules.h"

#include <math.h>

#define RULES_LIFETIME (24 * 3600.0)
#define FAILURE_LIFETIME 60.0

typedef struct origin {
    struct origin *next;
    char *robots_url;
    creel__robots *rules; /* NULL allows everything */
    bool has_rules;
    double fresh_until; /* of the rules or the failure */
    creel_once *fetch;
    struct visit *latest;    /* lent to the fetch, if this is the request that starts it */
    creel_code failure_code; /* CREEL_OK unless the last fetch failed */
    char *failure;
    int failures;        /* in a row */
    int64_t turned_away; /* requests whose first try met those failures */
    double failing_since;
    bool warned_of_start_url;
} origin;

typedef struct host {
    origin *origins;
} host;

/* A request on its way through this stage. */
typedef struct visit {
    creel_stage *self;
    creel_request *req;
    origin *site;
} visit;

static creel_deferred *open_robots(creel_stage *self)
{
    return enabled_if(self, stage_flag(self, "robots") && !replaying(self));
}

static void clear_host(void *data)
{
    host *state = data;

    while (state->origins) {
        origin *site = state->origins;

        state->origins = site->next;
        creel_once_free(site->fetch);
        creel__robots_free(site->rules);
        free(site->robots_url);
        free(site->failure);
        free(site);
    }
}

/* No request is waiting at an idle host, so no fetch is under way. */
static void save_host(const void *data, creel_value *saved)
{
    for (const origin *site = ((const host *)data)->origins; site; site = site->next) {
        creel_value *parts = creel_value_set_list(saved, NULL);

        creel_value_set_blob(parts, NULL, site, sizeof *site);
        creel_value_set_blob(parts, NULL, site->robots_url, strlen(site->robots_url));
        creel_value_set_blob(parts, NULL, site->failure, site->failure ? strlen(site->failure) : 0);
        if (site->rules)
            creel__robots_save(site->rules, creel_value_set_list(parts, NULL));
    }
}

static char *copy_text(const creel_value *blob)
{
    size_t len = 0;
    const char *bytes = creel_value_bytes(blob, &len);

    return bytes ? allocated(strndup(bytes, len)) : NULL;
}

static void load_host(void *data, const creel_value *saved)
{
    host *state = data;

    CREEL_EACH(member, creel_value_members(saved)) {
        const creel_value **parts = creel_value_members(member);
        origin *site = allocated(malloc(sizeof *site));
        size_t len;

        memcpy(site, creel_value_bytes(parts[0], &len), sizeof *site);
        site->robots_url = copy_text(parts[1]);
        site->failure = copy_text(parts[2]);
        site->rules = parts[3] ? creel__robots_load(parts[3]) : NULL;
        site->fetch = NULL;
        site->latest = NULL;
        site->next = state->origins;
        state->origins = site;
    }
}

static origin *origin_of(creel_stage *self, const creel_request *req)
{
    host *state = creel_host_data(self, req);
    const char *url = creel_request_url(req);
    origin *site = state->origins;

    while (site && !same_origin(site->robots_url, url))
        site = site->next;
    if (!site) {
        site = allocated(calloc(1, sizeof *site));
        site->robots_url =
            allocated(strdup(creel_format("%s/robots.txt", creel_url_part(url, CREEL_URL_ORIGIN))));
        site->next = state->origins;
        state->origins = site;
    }
    return site;
}

static void apply_delay(const visit *first)
{
    const host *state = creel_host_data(first->self, first->req);
    double most = creel_value_real(stage_setting(first->self, "robots_max_delay"), 0), delay = 0;

    for (const origin *site = state->origins; site; site = site->next)
        delay = fmax(delay, creel__robots_delay(site->rules));
    creel_host_limit(first->self, first->req, fmin(delay, most), 0);
    if (creel__robots_delay(first->site->rules) >= 1)
        creel_log(CREEL_INFO, "%s asks for %g s between requests%s", first->site->robots_url, delay,
                  delay > most ? creel_format("; robots_max_delay makes that %g s", most) : "");
}

static void note_rules(const visit *first, creel__robots *rules)
{
    origin *site = first->site;

    creel__robots_free(site->rules);
    site->rules = rules;
    site->has_rules = true;
    site->fresh_until = creel__now() + RULES_LIFETIME;
    site->failure_code = CREEL_OK;
    site->failures = 0;
    site->turned_away = 0;
    apply_delay(first);
}

static bool may_pass(creel_code code)
{
    return code == CREEL_BAD_STATUS || code == CREEL_BAD_CONTENT || creel__failure_may_pass(code);
}

static void note_failure(const visit *first, creel_code code, const char *cause)
{
    origin *site = first->site;
    double now = creel__now();

    /* Yesterday's rules serve until new ones can be had. */
    if (site->has_rules) {
        site->fresh_until = now + FAILURE_LIFETIME;
        return;
    }
    free(site->failure);
    site->failure = allocated(strdup(cause));
    site->failure_code = code;
    if (site->failures++ == 0)
        site->failing_since = now;

    double outage_limit = creel_value_real(stage_setting(first->self, "outage_limit"), 0);
    /* The engine waits for a host that has answered before; one that has not gets no such wait. */
    bool answered =
        code == CREEL_BAD_STATUS || code == CREEL_BAD_CONTENT || code == CREEL_TRUNCATED;
    if (may_pass(code) && now - site->failing_since <= outage_limit &&
        (answered || site->failures <= creel_value_int(stage_setting(first->self, "retries"), 0)))
        creel_host_pause(first->self, first->req,
                         creel__first_wait(first->req) * fmin(site->failures, 4));
    else
        site->fresh_until = now + FAILURE_LIFETIME;
}

static creel_deferred *note_result(const creel_result *result, void *data)
{
    const visit *first = data;
    const creel_response *res = creel_result_response(result);
    creel_code code = creel_result_code(result);
    int status = creel_response_status(res);

    if (code == CREEL_CANCELLED)
        return NULL;
    if (is_success(status)) {
        size_t len;
        const char *body = creel_response_body(res, &len);

        note_rules(first, creel__robots_parse(body, len, robots_agent(first->self, res)));
    } else if (status >= 500 || status == 429 || status == 408) {
        note_failure(first, CREEL_BAD_STATUS,
                     creel_format("%s: HTTP %d", first->site->robots_url, status));
    } else if (res || code == CREEL_BAD_REDIRECT || code == CREEL_DROPPED) {
        note_rules(first, NULL);
    } else {
        note_failure(first, code, creel_result_message(result));
    }
    return creel_pass();
}

/* The fetch skips this stage at every hop, so a redirect cannot leave it waiting for itself. */
static creel_deferred *fetch_rules(void *site)
{
    visit *first = ((origin *)site)->latest;
    creel_request *req = creel_request_new(NULL, first->site->robots_url);
    const char *proxy = creel_value_text(creel_request_setting(first->req, "proxy"));

    if (proxy)
        creel_request_override(req, "proxy", proxy);
    if (creel_request_setting(first->req, "follow_redirects"))
        creel_request_override(req, "follow_redirects", "true");
    creel_request_override(req, "max_body", "16MB");
    /* The waiting requests are retried instead: that holds no slot, and survives a restart. */
    creel_request_override(req, "retries", "0");
    creel_meta_set_int(req, "creel_earlier_tries", first->site->failures); /* for sessions */
    /* The engine waits for a site that fails many URLs, and these never reach it. */
    if (!first->site->has_rules) {
        creel_meta_set_int(req, "creel_turned_away", first->site->turned_away);
        creel_meta_set_int(req, "creel_holds_up_retry", creel_request_retries(first->req) > 0);
    }
    return creel_both(creel_fetch(req), note_result, first, NULL);
}

static creel_deferred *judge(const creel_request *req, origin *site)
{
    const char *url = creel_request_url(req);

    if (site->failure_code != CREEL_OK) {
        site->turned_away += creel_request_retries(req) == 0;
        if (may_pass(site->failure_code) && creel__has_retries_left(req))
            return creel_retry(creel__backoff(req), site->failure);
        return creel_fail_with(site->failure_code, "%s", site->failure);
    }
    if (creel__robots_allow(site->rules, view_url(url).path) || !request_flag(req, "robots"))
        return creel_pass();
    if (creel_request_depth(req) == 0 && !creel_request_is_inner(req) &&
        !site->warned_of_start_url) {
        site->warned_of_start_url = true;
        creel_log(CREEL_WARNING, "%s forbids the start URL %s", site->robots_url, url);
    }
    return creel_drop("robots.txt");
}

static creel_deferred *judge_after_wait(const creel_result *result, void *data)
{
    const visit *waiting = data;

    return judge(waiting->req, waiting->site);
}

static creel_deferred *wait_for_rules(creel_stage *self, creel_request *req, origin *site)
{
    visit *waiting = site->latest = creel_alloc(sizeof *waiting);

    *waiting = (visit){.self = self, .req = req, .site = site};
    if (!site->fetch)
        site->fetch = creel_once_new(fetch_rules, site, NULL);
    creel_once_reset(site->fetch, creel_once_version(site->fetch));
    return creel_then(creel_once_get(site->fetch), judge_after_wait, waiting, NULL);
}

static creel_deferred *check_request(creel_stage *self, creel_request *req)
{
    origin *site = origin_of(self, req);
    bool fresh = creel__now() < site->fresh_until;

    if (!(fresh && site->has_rules) && !request_flag(req, "robots"))
        return creel_pass();
    return fresh ? judge(req, site) : wait_for_rules(self, req, site);
}

CREEL_MIDDLEWARE(.name = "robots", .order = 100,
                 .declares = CREEL__SETTINGS(
                     {"robots", CREEL_SETTING_BOOL, "true", "Obey robots.txt",
                      .scope = CREEL__PER_REQUEST},
                     {"robots_agent", CREEL_SETTING_TEXT, NULL,
                      "Name to look for in robots.txt; if unset, the first word of the User-Agent",
                      .scope = CREEL__PER_CRAWL},
                     {"robots_max_delay", CREEL_SETTING_SECONDS, "60",
                      "Obey a Crawl-delay in robots.txt only up to this time",
                      .scope = CREEL__PER_CRAWL}),
                 .open = open_robots, .request = check_request, .host_data_size = sizeof(host),
                 .clear_host_data = clear_host, .host_data_may_leave = true,
                 .save_host_data = save_host, .load_host_data = load_host);
