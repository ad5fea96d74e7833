/* cookies.h: the crawl's cookie jars, which are saved in its file.
 *
 * `jar` is a name, or NULL for the one that the `cookie_jar` setting names; a request picks its jar
 * by overriding that setting. Parallel callbacks cannot use these functions. */
#ifndef CREEL_COOKIES_H
#define CREEL_COOKIES_H

#include <creel/base.h>

/* The value of the cookie of that name which a request to `url` would carry, or NULL. */
CREEL_API const char *creel_cookie(const creel_crawl *crawl, const char *jar, const char *url,
                                   const char *name);
/* All of them, as the value of a Cookie header, or NULL. */
CREEL_API const char *creel_cookie_header(const creel_crawl *crawl, const char *jar,
                                          const char *url);
/* Acts as if `url` had answered with this Set-Cookie header, such as "id=7; Path=/". So Max-Age=0
 * removes a cookie. False if a browser would refuse it, or if cookies are switched off. */
CREEL_API bool creel_cookie_set(creel_crawl *crawl, const char *jar, const char *url,
                                const char *set_cookie);

#endif
