#include "referer_policy.h"

#include "common.h"

#include <strings.h>

/* Servers refuse requests whose headers are too long; browsers draw the line here. */
#define LONGEST_REFERER 4096

typedef enum reveals {
    NOTHING,
    ORIGIN,
    FULL
} reveals;

struct creel__referer_policy {
    const char *name;
    reveals to_same_origin, to_other_origin, from_https_to_http;
};

static const creel__referer_policy policies[] = {
    {"no-referrer", NOTHING, NOTHING, NOTHING},
    {"no-referrer-when-downgrade", FULL, FULL, NOTHING},
    {"same-origin", FULL, NOTHING, NOTHING},
    {"origin", ORIGIN, ORIGIN, ORIGIN},
    {"strict-origin", ORIGIN, ORIGIN, NOTHING},
    {"origin-when-cross-origin", FULL, ORIGIN, ORIGIN},
    {"strict-origin-when-cross-origin", FULL, ORIGIN, NOTHING},
    {"unsafe-url", FULL, FULL, FULL},
};

const creel__referer_policy *creel__referer_policy_named(const char *names)
{
    const creel__referer_policy *last = NULL;

    while (names && *names) {
        size_t len = strcspn(names, ", \t");

        for (size_t i = 0; i < sizeof policies / sizeof *policies; i++)
            if (strncasecmp(names, policies[i].name, len) == 0 && !policies[i].name[len])
                last = &policies[i];
        names += len + (names[len] != '\0');
    }
    return last;
}

static const char *spell(const url_view *url, size_t path_len)
{
    char *text = creel_alloc(sizeof "https://" + url->host_port_len + path_len);

    memcpy(stpcpy(text, url->secure ? "https://" : "http://"), url->host,
           url->host_port_len + path_len);
    return text;
}

creel__referer creel__referer_of(const char *page_url)
{
    url_view url = view_url(page_url);
    size_t path_len = strcspn(url.path, "#");
    const char *origin = spell(&url, 1);

    return (creel__referer){.full = path_len > LONGEST_REFERER ? origin : spell(&url, path_len),
                            .origin = origin};
}

const char *creel__referer_for(const creel__referer *from, const creel__referer_policy *policy,
                               const char *url)
{
    reveals amount = policy->to_other_origin;

    if (from->origin[4] == 's' && url[4] != 's')
        amount = policy->from_https_to_http;
    else if (policy->to_same_origin != amount && same_origin(from->origin, url))
        amount = policy->to_same_origin;
    return amount == FULL ? from->full : amount == ORIGIN ? from->origin : NULL;
}
