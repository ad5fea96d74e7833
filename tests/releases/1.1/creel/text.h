/* text.h: URLs, regular expressions and strings. */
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
/* Replaces every match. In `replacement`, $1 or ${name} is a group and $$ is a dollar sign.
 * Since 1.1. */
CREEL_API const char *creel_regex_replace(const char *text, const char *pattern,
                                          const char *replacement);

/* Results last until the running callback returns. NULL text gives NULL, no parts or false, so
 * calls can be nested without checks. Since 1.1. */

/* Without the white space at its ends, including no-break and zero-width spaces. */
CREEL_API const char *creel_text_trim(const char *text);
/* The parts between separators, empty ones too, for CREEL_EACH. A NULL separator gives words. */
CREEL_API const char **creel_text_split(const char *text, const char *separator);
/* `parts` ends with NULL, as the results of creel_text_split and creel_css_texts do. */
CREEL_API const char *creel_text_join(const char *const *parts, const char *separator);
/* Replaces every occurrence. */
CREEL_API const char *creel_text_replace(const char *text, const char *old_text,
                                         const char *new_text);
/* By Unicode's rules, in every script. */
CREEL_API const char *creel_text_lower(const char *text);
CREEL_API const char *creel_text_upper(const char *text);
CREEL_API bool creel_text_starts_with(const char *text, const char *prefix);
CREEL_API bool creel_text_ends_with(const char *text, const char *suffix);

#endif
