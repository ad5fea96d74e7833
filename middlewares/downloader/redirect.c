/* redirect.c: follows Location headers, and leaves credentials behind when the origin changes.
 *
 * A URL may come up twice, as when a page sets a cookie and redirects to itself, so only the number
 * of hops tells a loop. */
#include "redirect.h"

#include "../support/common.h"
#include "../support/referer_policy.h"
#include "base/plural.h"
#include "text/hex.h"

static const char *const body_headers[] = {"Content-Type",     "Content-Length",
                                           "Content-Encoding", "Content-Language",
                                           "Content-Location", NULL};
static const char *const origin_headers[] = {"Authorization", "Cookie", "Host", NULL};

static void remove_headers(creel_request *req, const char *const *names)
{
    for (; *names; names++)
        creel_request_set_header(req, *names, NULL);
}

static void turn_into_get(creel_request *req)
{
    creel_request_set_body(req, NULL, NULL, 0);
    creel_request_set_method(req, "GET");
    remove_headers(req, body_headers);
}

/* What the Referer may reveal depends on where the request now goes. */
static void narrow_referer(const creel_response *res, creel_request *next)
{
    const char *page = creel_url_join(NULL, creel_request_header(next, "Referer"));
    const creel__referer_policy *policy =
        creel__referer_policy_named(creel_response_header(res, "Referrer-Policy"));

    if (!policy)
        policy = creel__referer_policy_named(
            creel_value_text(creel_request_setting(next, "referer_policy")));
    if (page && policy) {
        creel__referer from = creel__referer_of(page);

        creel_request_set_header(next, "Referer",
                                 creel__referer_for(&from, policy, creel_request_url(next)));
    }
}

creel_deferred *creel__redirect_to(const creel_response *res, const char *link, bool as_get)
{
    const creel_request *req = creel_response_request(res);
    int64_t most = creel_value_int(creel_request_setting(req, "max_redirects"), 20);

    if (creel_request_redirects(req) >= most)
        return creel_fail_with(CREEL_BAD_REDIRECT,
                               "more than %d redirect%s; the last was to %.200s", (int)most,
                               creel__plural(most), link);

    creel_request *next = creel_request_redirect(req, link);
    if (!next)
        return creel_fail_with(CREEL_BAD_REDIRECT,
                               "redirected to \"%.200s\", which is not an http or https URL", link);
    if (as_get)
        turn_into_get(next);
    if (!same_origin(creel_request_url(req), creel_request_url(next))) {
        remove_headers(next, origin_headers);
        narrow_referer(res, next);
    }
    return creel_replace(next);
}

const char *creel__header_as_link(const char *location)
{
    char *link = creel_alloc(strlen(location) * 3 + 1), *out = link;

    for (const unsigned char *at = (const unsigned char *)location; *at; at++) {
        if (*at < 0x80)
            *out++ = (char)*at;
        else
            out = creel__url_put_escape(out, *at);
    }
    return link;
}

static creel_deferred *follow_location(creel_stage *self, creel_response *res)
{
    int status = creel_response_status(res);

    if (status != 301 && status != 302 && status != 303 && status != 307 && status != 308)
        return creel_pass();

    const creel_request *req = creel_response_request(res);
    const char *location = creel_response_header(res, "Location");
    if (!location || !request_flag(req, "follow_redirects"))
        return creel_pass();

    const char *method = creel_request_method(req);
    bool as_get =
        status == 303 ? strcmp(method, "HEAD") != 0 : status <= 302 && strcmp(method, "POST") == 0;
    return creel__redirect_to(res, creel__header_as_link(location), as_get);
}

static creel_deferred *open_redirect(creel_stage *self)
{
    return enabled_if(self, !replaying(self));
}

CREEL_MIDDLEWARE(.name = "redirect", .order = 600,
                 .declares = CREEL__SETTINGS(
                     {"follow_redirects", CREEL_SETTING_BOOL, "true",
                      "Follow redirects; to see one in a callback, also set allow_status",
                      .scope = CREEL__PER_REQUEST},
                     {"max_redirects", CREEL_SETTING_INT, "20", "Most redirects for one request",
                      .scope = CREEL__PER_REQUEST}),
                 .open = open_redirect, .response = follow_location);
