/* http_auth.c: Basic authentication, sent to one origin and to no other. */
#include "../support/common.h"

#include <openssl/evp.h>

typedef struct http_auth {
    char *url; /* any on the origin */
    char *header;
} http_auth;

static creel_deferred *open_http_auth(creel_stage *self)
{
    http_auth *state = creel_stage_data(self);
    const char *user = creel_value_text(stage_setting(self, "http_user"));
    const char *password = creel_value_text(stage_setting(self, "http_password"));
    const char *origin = creel_value_text(stage_setting(self, "http_auth_origin"));

    if (!user || replaying(self))
        return enabled_if(self, false);
    if (!password)
        return creel_fail(
            "http_user needs http_password, which is not stored: give it in each run");

    const char *url =
        creel_url_join(NULL, origin ? origin : creel_start_urls(creel_stage_crawl(self))[0]);
    if (!url)
        return creel_fail("http_user needs http_auth_origin to name the site that it is for, such "
                          "as https://example.com");

    const char *pair = creel_format("%s:%s", user, password);
    unsigned char *encoded = creel_alloc(strlen(pair) / 3 * 4 + 5);
    EVP_EncodeBlock(encoded, (const unsigned char *)pair, (int)strlen(pair));
    state->header = allocated(strdup(creel_format("Basic %s", encoded)));
    state->url = allocated(strdup(url));
    return creel_pass();
}

static creel_deferred *close_http_auth(creel_stage *self)
{
    http_auth *state = creel_stage_data(self);

    free(state->url);
    free(state->header);
    return creel_pass();
}

static creel_deferred *authorize(creel_stage *self, creel_request *req)
{
    const http_auth *state = creel_stage_data(self);

    if (same_origin(state->url, creel_request_url(req)) &&
        !creel_request_header(req, "Authorization"))
        creel_request_set_header(req, "Authorization", state->header);
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "http_auth", .order = 300,
                 .declares = CREEL__SETTINGS(
                     {"http_user", CREEL_SETTING_TEXT, NULL, "User name for Basic authentication",
                      .scope = CREEL__PER_CRAWL},
                     {"http_password", CREEL_SETTING_SECRET, NULL,
                      "Password for Basic authentication", .scope = CREEL__PER_CRAWL},
                     {"http_auth_origin", CREEL_SETTING_TEXT, NULL,
                      "The only origin (scheme, host and port) that gets http_user and "
                      "http_password; if unset, that of the first start URL",
                      .scope = CREEL__PER_CRAWL}),
                 .data_size = sizeof(http_auth), .open = open_http_auth, .close = close_http_auth,
                 .request = authorize);
