/* cookies.h: reading and setting cookies.
 *
 * A crawl keeps its cookies in jars, which are saved in the crawl file. In these functions `jar` is
 * a jar's name, and NULL means the one that the setting `cookie_jar` names. A request chooses its
 * jar by overriding that setting. Calling one of these functions fails a parallel callback. */
#ifndef CREEL_COOKIES_H
#define CREEL_COOKIES_H

#include <creel/base.h>

/* Returns the value of the named cookie that a request to `url` would carry. It returns NULL if
 * there is no such cookie, if `url` is not valid, or if cookies are switched off. */
CREEL_API const char *creel_cookie(const creel_crawl *crawl, const char *jar, const char *url,
                                   const char *name);

/* Returns all the cookies that a request to `url` would carry, as the value of a Cookie header. It
 * returns NULL if there are none. */
CREEL_API const char *creel_cookie_header(const creel_crawl *crawl, const char *jar,
                                          const char *url);

/* Sets a cookie as if `url` had answered with this Set-Cookie header, such as "id=7; Path=/". So
 * "id=; Max-Age=0" removes one. It returns false if a browser would refuse the cookie, if `url` is
 * not valid, or if cookies are switched off. */
CREEL_API bool creel_cookie_set(creel_crawl *crawl, const char *jar, const char *url,
                                const char *set_cookie);

#endif
