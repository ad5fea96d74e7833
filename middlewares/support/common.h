/* common.h: small things that several middlewares need, which call only the public API. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_COMMON_H
#define CREEL_MIDDLEWARES_SUPPORT_COMMON_H

#include "base/clock.h"
#include "base/setting_spec.h"

#include <creel/creel.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Wraps an allocation: running out of memory aborts, as it does everywhere in Creel. */
static inline void *allocated(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static inline const creel_value *stage_setting(const creel_stage *self, const char *name)
{
    return creel_setting(creel_stage_crawl(self), name);
}

static inline bool stage_flag(const creel_stage *self, const char *name)
{
    return creel_value_bool(stage_setting(self, name), false);
}

static inline bool request_flag(const creel_request *req, const char *name)
{
    return creel_value_bool(creel_request_setting(req, name), false);
}

/* Ends an open hook. */
static inline creel_deferred *enabled_if(creel_stage *self, bool needed)
{
    if (!needed)
        creel_stage_disable(self);
    return creel_pass();
}

/* Replayed responses are final, so what deals with the network has to stand aside. */
static inline bool replaying(const creel_stage *self)
{
    return stage_flag(self, "replay");
}

/* The name that the server sees is the one that its rules for robots address. */
static inline const char *robots_agent(const creel_stage *self, const creel_response *res)
{
    const char *name = creel_value_text(stage_setting(self, "robots_agent"));

    if (!name)
        name = creel_request_header(creel_response_request(res), "User-Agent");
    return name ? name : "Creel";
}

static inline bool is_success(int status)
{
    return status >= 200 && status <= 299;
}

/* The pieces of a URL that Creel has resolved, found without parsing or copying it. */
typedef struct url_view {
    bool secure;
    const char *host; /* followed by the port, unless that is the default */
    size_t host_len, host_port_len;
    const char *path; /* runs to the end of the URL */
} url_view;

static inline url_view view_url(const char *url)
{
    url_view view = {.secure = url[4] == 's'};
    const char *authority = url + strlen("http://") + view.secure;

    view.host = authority;
    view.path = strchrnul(authority, '/');
    const char *at = memrchr(authority, '@', (size_t)(view.path - authority));
    if (at)
        view.host = at + 1;
    view.host_len = view.host_port_len = (size_t)(view.path - view.host);
    const char *colon = memrchr(view.host, ':', view.host_len);
    if (colon && view.path[-1] != ']')
        view.host_len = (size_t)(colon - view.host);
    return view;
}

static inline bool same_origin(const char *one_url, const char *other_url)
{
    url_view one = view_url(one_url), other = view_url(other_url);

    return one.secure == other.secure && one.host_port_len == other.host_port_len &&
           memcmp(one.host, other.host, one.host_port_len) == 0;
}

/* Whether two URLs differ at most in their fragments. */
static inline bool same_resource(const char *one_url, const char *other_url)
{
    size_t len = strcspn(one_url, "#");

    return len == strcspn(other_url, "#") && memcmp(one_url, other_url, len) == 0;
}

/* Whether `host` is `domain` or below it. Both are in lower case. */
static inline bool host_in_domain(const char *host, const char *domain)
{
    size_t host_len = strlen(host), domain_len = strlen(domain);

    return host_len >= domain_len && strcmp(host + host_len - domain_len, domain) == 0 &&
           (host_len == domain_len || host[host_len - domain_len - 1] == '.');
}

#endif
