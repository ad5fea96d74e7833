/* cookies.h: what the cookies middleware offers the render middleware. */
#ifndef CREEL_MIDDLEWARES_DOWNLOADER_COOKIES_H
#define CREEL_MIDDLEWARES_DOWNLOADER_COOKIES_H

#include "../support/cookie_parse.h"

/* All the cookies that a jar has for the site of `url`, ending with NULL; or NULL if cookies are
 * switched off. They last until a cookie is next set. */
const creel__cookie **creel__site_cookies(const creel_crawl *crawl, const char *jar,
                                          const char *url);

#endif
