/* meta_refresh.c: treats <meta http-equiv="refresh"> near the top of a page as a redirect.
 *
 * Few pages have one, so a look at the bytes comes first, and only a hit pays for a tree. */
#include "../support/common.h"
#include "redirect.h"

#include <strings.h>

#define SEARCHED_BYTES 4096
#define SPACE " \t\r\n\f"

/* Looks for `equiv="refresh`, starting from its rarest letter in one case. */
static bool has_marker(const char *at, const char *end, char q)
{
    while ((at = memchr(at, q, (size_t)(end - at))) && end - at > 4) {
        if (strncasecmp(++at, "uiv", 3) != 0)
            continue;
        for (at += 3; at < end && *at && strchr(SPACE "=\"'", *at);)
            at++;
        if (end - at >= 7 && strncasecmp(at, "refresh", 7) == 0)
            return true;
    }
    return false;
}

static bool may_refresh(const creel_response *res)
{
    size_t len = 0;
    const char *body = creel_response_body(res, &len);

    if (len == 0)
        return false;
    const char *end = body + (len < SEARCHED_BYTES ? len : SEARCHED_BYTES);
    return has_marker(body, end, 'q') || has_marker(body, end, 'Q');
}

/* What stands in <noscript> leads to a page that asks for JavaScript. */
static bool in_noscript(const creel_node *node)
{
    for (; node; node = creel_node_parent(node))
        if (creel_node_name(node) && strcmp(creel_node_name(node), "noscript") == 0)
            return true;
    return false;
}

static const char *refresh_content(const creel_response *res)
{
    creel_node **metas = creel_css(creel_html(res), "meta");

    CREEL_EACH(meta, metas) {
        const char *equiv = creel_node_attr(meta, "http-equiv");

        if (equiv && strcasecmp(equiv, "refresh") == 0 && !in_noscript(meta))
            return creel_node_attr(meta, "content");
    }
    return NULL;
}

/* Reads "5; url='/next'" as the HTML standard does. NULL if it is malformed or names no link. */
static const char *read_content(const char *at, double *seconds)
{
    at += strspn(at, SPACE);
    size_t digits = strspn(at, "0123456789.");
    if (digits == 0 || !strchr(SPACE ";,", at[digits]))
        return NULL;
    *seconds = (double)strtoll(at, NULL, 10);
    at += digits + strspn(at + digits, SPACE);
    at += *at == ';' || *at == ',';
    at += strspn(at, SPACE);
    if (strncasecmp(at, "url", 3) == 0) {
        const char *sign = at + 3 + strspn(at + 3, SPACE);

        if (*sign == '=')
            at = sign + 1 + strspn(sign + 1, SPACE);
    }
    if (*at == '"' || *at == '\'')
        return creel_format("%.*s", (int)(strchrnul(at + 1, *at) - at - 1), at + 1);
    return *at ? at : NULL;
}

static creel_deferred *follow_refresh(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    double seconds = 0;

    if (!may_refresh(res) || !is_success(creel_response_status(res)) ||
        !creel_response_is_html(res) || !request_flag(req, "meta_refresh") ||
        !creel_value_bool(creel_request_setting(req, "follow_redirects"), true))
        return creel_pass();

    const char *content = refresh_content(res);
    const char *url = creel_response_resolve(res, content ? read_content(content, &seconds) : NULL);
    /* A page that reloads itself, or leaves only after minutes, is a page in its own right. */
    if (!url || same_resource(url, creel_response_url(res)) ||
        seconds >= creel_value_real(creel_request_setting(req, "meta_refresh_max_delay"), 0))
        return creel_pass();
    return creel__redirect_to(res, url, true);
}

static creel_deferred *open_meta_refresh(creel_stage *self)
{
    return enabled_if(self, stage_flag(self, "meta_refresh") && !replaying(self));
}

CREEL_MIDDLEWARE(.name = "meta_refresh", .order = 580,
                 .declares =
                     CREEL__SETTINGS({"meta_refresh", CREEL_SETTING_BOOL, "true",
                                      "Follow <meta http-equiv=refresh> as a redirect",
                                      .scope = CREEL__PER_REQUEST},
                                     {"meta_refresh_max_delay", CREEL_SETTING_SECONDS, "100",
                                      "A refresh that waits this long or longer is not followed",
                                      .scope = CREEL__PER_REQUEST}),
                 .open = open_meta_refresh, .response = follow_refresh);
