/* text.h: URLs and regular expressions. */
#ifndef CREEL_TEXT_H
#define CREEL_TEXT_H

#include <creel/base.h>

typedef enum creel_url_piece {
    CREEL_URL_SCHEME,
    CREEL_URL_USER,
    CREEL_URL_PASSWORD,
    CREEL_URL_HOST,   /* without the port */
    CREEL_URL_PORT,   /* the scheme's default when the URL names none */
    CREEL_URL_ORIGIN, /* "https://example.com:8443" */
    CREEL_URL_PATH,
    CREEL_URL_QUERY,   /* without the "?" */
    CREEL_URL_FRAGMENT /* without the "#" */
} creel_url_piece;

/* Where a click on `link` would go from `base`, which may be NULL if the link is absolute.
 * NULL unless that is a valid http or https URL. */
CREEL_API const char *creel_url_join(const char *base, const char *link);
/* One piece of an absolute URL, or NULL when it has none. */
CREEL_API const char *creel_url_part(const char *url, creel_url_piece piece);
/* The decoded value of the first query parameter with this name, or NULL. */
CREEL_API const char *creel_url_param(const char *url, const char *name);
/* `url` with that parameter set, or removed when `value` is NULL. */
CREEL_API const char *creel_url_with_param(const char *url, const char *name, const char *value);

/* Patterns are PCRE2, searched for anywhere in the text, and compiled once per thread. A malformed
 * one fails the running callback with a message that names it and the position. */
CREEL_API bool creel_regex_test(const char *text, const char *pattern);
/* The first group of the first match, or the whole match if the pattern has no group. */
CREEL_API const char *creel_regex(const char *text, const char *pattern);
/* The same for every match, for CREEL_EACH. */
CREEL_API const char **creel_regex_all(const char *text, const char *pattern);

#endif
