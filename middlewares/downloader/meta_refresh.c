/* meta_refresh.c: treats a Refresh header or <meta http-equiv="refresh"> as a redirect.
 *
 * Few pages have one, so a look at the bytes comes first, and only a hit pays for a tree. */
#include "../support/common.h"
#include "http/refresh.h"
#include "redirect.h"

#include <strings.h>

#define SPACE " \t\r\n\f"

/* What stands in <noscript> leads to a page that asks for JavaScript. */
static bool is_inert(const creel_node *node)
{
    for (; node; node = creel_node_parent(node)) {
        const char *name = creel_node_name(node);

        if (name && (strcmp(name, "noscript") == 0 || strcmp(name, "template") == 0))
            return true;
    }
    return false;
}

/* A browser passes over a refresh that names no delay, and obeys the first other. */
static bool has_delay(const char *content)
{
    if (!content)
        return false;
    content += strspn(content, SPACE);

    size_t digits = strspn(content, "0123456789.");
    return digits && strchr(SPACE ";,", content[digits]);
}

static const char *refresh_content(const creel_response *res)
{
    creel_node **metas = creel_css(creel_html(res), "meta");

    CREEL_EACH(meta, metas) {
        const char *equiv = creel_node_attr(meta, "http-equiv");

        if (equiv && strcasecmp(equiv, "refresh") == 0 && !is_inert(meta) &&
            has_delay(creel_node_attr(meta, "content")))
            return creel_node_attr(meta, "content");
    }
    return NULL;
}

/* Reads "5; url='/next'" as the HTML standard does. NULL if it names no link. */
static const char *read_content(const char *at, double *seconds)
{
    at += strspn(at, SPACE);
    size_t digits = strspn(at, "0123456789.");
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

/* Where the response's refresh leads, or NULL. The header comes before the page and its <base>. */
static const char *refresh_target(const creel_response *res, double *seconds)
{
    const char *header = creel_response_header(res, "Refresh");
    bool is_html = creel_response_is_html(res);

    /* A browser would save any other type, and a download is not refreshed. */
    if (has_delay(header) && (is_html || strcmp(creel_response_type(res), "text/plain") == 0)) {
        const char *link = read_content(creel__header_as_link(header), seconds);

        return link ? creel_url_join(creel_response_url(res), link) : NULL;
    }

    const char *content = is_html && creel__response_may_refresh(res) ? refresh_content(res) : NULL;
    return content ? creel_response_resolve(res, read_content(content, seconds)) : NULL;
}

static creel_deferred *follow_refresh(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    double seconds = 0;

    if (!is_success(creel_response_status(res)) || creel_request_save_path(req) ||
        !request_flag(req, "meta_refresh") ||
        !creel_value_bool(creel_request_setting(req, "follow_redirects"), true))
        return creel_pass();

    const char *url = refresh_target(res, &seconds);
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
                                      "Follow a Refresh header or <meta> as a redirect",
                                      .scope = CREEL__PER_REQUEST},
                                     {"meta_refresh_max_delay", CREEL_SETTING_SECONDS, "100",
                                      "A refresh that waits this long or longer is not followed",
                                      .scope = CREEL__PER_REQUEST}),
                 .open = open_meta_refresh, .response = follow_refresh);
