/* proxies.c: picks a proxy for each attempt that has none: the next of a list, or else the one that
 * the environment names. The choice is made on the attempt's copy, so it is never stored. */
#include "../support/common.h"
#include "../support/no_proxy.h"
#include "../support/proxy_list.h"

typedef struct proxies {
    creel__proxy_list list;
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
    creel_deferred *failure = creel__proxy_list_read(&state->list, self);

    if (failure)
        return failure;
    if (state->list.urls.count > 0 && stage_setting(self, "proxy"))
        return creel_fail("proxy and %s are both set; use one of them",
                          creel_value_count(stage_setting(self, "proxies")) ? "proxies"
                                                                            : "proxies_file");
    /* Not HTTP_PROXY: under CGI, a visitor's Proxy header sets that. */
    state->for_http = first_set(CREEL_LIST("http_proxy", "all_proxy", "ALL_PROXY"));
    state->for_https =
        first_set(CREEL_LIST("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"));
    state->exempt = first_set(CREEL_LIST("no_proxy", "NO_PROXY"));
    return enabled_if(self, state->list.urls.count > 0 || state->for_http || state->for_https);
}

static creel_deferred *close_proxies(creel_stage *self)
{
    proxies *state = creel_stage_data(self);

    creel__text_list_clear(&state->list.urls);
    free(state->for_http);
    free(state->for_https);
    free(state->exempt);
    return creel_pass();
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
        state->list.urls.count > 0
            ? state->list.urls.entries[creel__proxy_list_take(&state->list, self, req)]
            : from_environment(state, creel_request_url(req));
    if (proxy)
        creel_request_override(req, "proxy", proxy);
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "proxies", .order = 750,
                 .declares = CREEL__SETTINGS({"proxies", CREEL_SETTING_LIST, NULL,
                                              "Proxy URLs that requests take in turn",
                                              .scope = CREEL__PER_CRAWL, .form = CREEL__SERVER_URL},
                                             {"proxies_file", CREEL_SETTING_TEXT, NULL,
                                              "File of more proxies, one on each line",
                                              .scope = CREEL__PER_CRAWL, .form = CREEL__PATH}),
                 .data_size = sizeof(proxies), .open = open_proxies, .close = close_proxies,
                 .request = choose_proxy);
