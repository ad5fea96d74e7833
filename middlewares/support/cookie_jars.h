/* cookie_jars.h: all of a crawl's cookies, in memory. Nothing here reads a clock. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_COOKIE_JARS_H
#define CREEL_MIDDLEWARES_SUPPORT_COOKIE_JARS_H

#include "base/list.h"
#include "cookie_parse.h"

/* Past these, a site's oldest cookie goes, or the site that was used longest ago. */
#define CREEL__COOKIES_PER_SITE 180
#define CREEL__COOKIE_BYTES_PER_SITE ((size_t)64 * 1024)
#define CREEL__COOKIE_BYTES ((size_t)32 * 1024 * 1024)

/* A zeroed one is empty. */
typedef struct creel__jars {
    /* Told of each cookie that is added, changed or removed; may be NULL. */
    void (*changed)(const creel__cookie *cookie, bool removed, void *data);
    void *data;

    void *sites;        /* a search tree */
    creel__list by_use; /* the one that was used longest ago first */
    size_t bytes;
    int64_t last_serial;
} creel__jars;

/* Copies the cookie in, in place of one with the same jar, domain, path and name. One that has
 * expired only removes that. */
void creel__jars_put(creel__jars *jars, const creel__cookie *cookie, int64_t now);
/* The cookies for `url` in the order they are sent, ending with NULL; or NULL if there are none.
 * The array lives as long as the current page, and its members until the next put. */
const creel__cookie **creel__jars_match(creel__jars *jars, const char *jar, const char *url,
                                        int64_t now);
/* The same for all that the site has, whatever their host and path. It never gives NULL. */
const creel__cookie **creel__jars_of_site(creel__jars *jars, const char *jar, const char *site,
                                          int64_t now);
/* As creel__jars_match, without those set longest ago, until the rest fit in `room` bytes. */
const creel__cookie **creel__jars_match_within(creel__jars *jars, const char *jar, const char *url,
                                               int64_t now, size_t room, size_t *left_out);
/* A Cookie header: `by_hand`, which may be NULL, then the cookies that it does not name. */
const char *creel__cookies_join(const char *by_hand, const creel__cookie **cookies);
void creel__jars_clear(creel__jars *jars);

#endif
