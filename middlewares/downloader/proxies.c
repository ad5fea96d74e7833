/* proxies.c: picks a proxy for each attempt that has none: the next of a list, or else the one that
 * the environment names. The choice is made on the attempt's copy, so it is never stored. */
#include "../support/common.h"
#include "../support/no_proxy.h"

#define REST_SECONDS 30.0

typedef struct proxies {
    const creel_value **list;
    size_t count, next;
    double *backoff_until; /* for each in the list */
    char *for_http, *for_https, *exempt;
} proxies;

/* A copy of the first of these variables that is not empty, or NULL. */
static char *first_set(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);

        if (value && *value)
            return allocated(strdup(value));
    }
    return NULL;
}

static creel_deferred *open_proxies(creel_stage *self)
{
    proxies *state = creel_stage_data(self);
    const creel_value *list = stage_setting(self, "proxies");

    state->list = creel_value_members(list);
    state->count = creel_value_count(list);
    if (state->count > 0 && stage_setting(self, "proxy"))
        return creel_fail("proxy and proxies are both set; use one of them");
    state->backoff_until = allocated(calloc(state->count + 1, sizeof *state->backoff_until));
    /* Not HTTP_PROXY: under CGI, a visitor's Proxy header sets that. */
    state->for_http = first_set(CREEL_LIST("http_proxy", "all_proxy", "ALL_PROXY"));
    state->for_https =
        first_set(CREEL_LIST("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"));
    state->exempt = first_set(CREEL_LIST("no_proxy", "NO_PROXY"));
    return enabled_if(self, state->count > 0 || state->for_http || state->for_https);
}

static creel_deferred *close_proxies(creel_stage *self)
{
    proxies *state = creel_stage_data(self);

    free(state->backoff_until);
    free(state->for_http);
    free(state->for_https);
    free(state->exempt);
    return creel_pass();
}

/* When all are resting, they are tried in turn all the same. */
static const char *next_in_list(proxies *state)
{
    double now = steady_seconds();
    size_t at = state->next;

    for (size_t tried = 0; tried < state->count && state->backoff_until[at] > now; tried++)
        at = (at + 1) % state->count;
    state->next = at + 1 < state->count ? at + 1 : 0;
    return creel_value_text(state->list[at]);
}

static const char *from_environment(const proxies *state, const char *url)
{
    const char *proxy = view_url(url).secure ? state->for_https : state->for_http;

    return proxy && !creel__no_proxy_covers(state->exempt, url) ? proxy : NULL;
}

static creel_deferred *choose_proxy(creel_stage *self, creel_request *req)
{
    proxies *state = creel_stage_data(self);

    if (creel_request_setting(req, "proxy"))
        return creel_pass();

    const char *proxy =
        state->count > 0 ? next_in_list(state) : from_environment(state, creel_request_url(req));
    if (proxy)
        creel_request_override(req, "proxy", proxy);
    return creel_pass();
}

/* Keeps retries away from a proxy that is down. */
static creel_deferred *rest_proxy(creel_stage *self, const creel_request *req,
                                  const creel_result *failure)
{
    proxies *state = creel_stage_data(self);
    const char *used = creel_value_text(creel_request_setting(req, "proxy"));
    creel_code code = creel_result_code(failure);

    if (!used ||
        (code != CREEL_NO_CONNECTION && code != CREEL_NO_SUCH_HOST && code != CREEL_TIMEOUT))
        return creel_pass();
    for (size_t i = 0; i < state->count; i++)
        if (strcmp(creel_value_text(state->list[i]), used) == 0)
            state->backoff_until[i] = steady_seconds() + REST_SECONDS;
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "proxies", .order = 750,
                 .declares = CREEL__SETTINGS({"proxies", CREEL_SETTING_LIST, NULL,
                                              "Proxy URLs that requests take in turn",
                                              .scope = CREEL__PER_CRAWL,
                                              .form = CREEL__SERVER_URL}),
                 .data_size = sizeof(proxies), .open = open_proxies, .close = close_proxies,
                 .request = choose_proxy, .error = rest_proxy);
