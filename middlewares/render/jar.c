/* jar.c: a jar's cookies in the browser's form, and the browser's in the form of Set-Cookie. */
#include "render.h"

#include "../downloader/cookies.h"

#include <inttypes.h>

const creel_value *creel__visit_cookies(void *data)
{
    const creel__visit *visit = data;
    const creel__cookie **found =
        visit->jar ? creel__site_cookies(creel_stage_crawl(visit->self), visit->jar,
                                         creel_request_url(visit->req))
                   : NULL;
    creel_value *list = found ? creel_list_new() : NULL;

    CREEL_EACH(cookie, found) {
        creel_value *map = creel_value_set_map(list, NULL);

        creel_value_set_text(map, "name", cookie->name);
        creel_value_set_text(map, "value", cookie->value);
        creel_value_set_text(map, "domain",
                             creel_format("%s%s", cookie->host_only ? "" : ".", cookie->domain));
        creel_value_set_text(map, "path", cookie->path);
        creel_value_set_bool(map, "secure", cookie->secure);
        creel_value_set_bool(map, "httpOnly", cookie->http_only);
        if (cookie->expires != CREEL__SESSION_COOKIE)
            creel_value_set_int(map, "expires", cookie->expires);
    }
    return list;
}

static const char *text_in(const creel_value *cookie, const char *key)
{
    const char *text = creel_value_text(creel_value_get(cookie, key));

    return text ? text : "";
}

static const char *attribute_if(const creel_value *cookie, const char *key, const char *attribute)
{
    return creel_value_bool(creel_value_get(cookie, key), false) ? attribute : "";
}

void creel__visit_cookie_changed(void *data, const creel_value *cookie, bool removed)
{
    const creel__visit *visit = data;
    const char *domain = text_in(cookie, "domain"), *lifetime = "";
    int64_t expires = creel_value_int(creel_value_get(cookie, "expires"), 0);

    if (!visit->jar)
        return;
    if (removed || expires > 0)
        lifetime = creel_format("; Max-Age=%" PRId64, removed ? 0 : expires - (int64_t)time(NULL));
    creel_cookie_set(creel_stage_crawl(visit->self), visit->jar,
                     creel_format("https://%s/", domain + (*domain == '.')),
                     creel_format("%s=%s; Path=%s; Domain=%s%s%s%s", text_in(cookie, "name"),
                                  text_in(cookie, "value"), text_in(cookie, "path"),
                                  *domain == '.' ? domain : "", lifetime,
                                  attribute_if(cookie, "secure", "; Secure"),
                                  attribute_if(cookie, "httpOnly", "; HttpOnly")));
}
