/* text.h: URLs, regular expressions and strings.
 *
 * What these functions return lasts until the running callback returns. NULL text gives NULL, an
 * empty array or false, so calls can be nested without checks.
 *
 * A pattern is a PCRE2 regular expression, and is searched for anywhere in the text. Each thread
 * compiles it once. A malformed pattern fails the running callback, with a message that names the
 * pattern and the position. A search that takes too many steps also fails it. */
#ifndef CREEL_TEXT_H
#define CREEL_TEXT_H

#include <creel/base.h>

/* The pieces of a URL that creel_url_part can give. */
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

/* Returns the absolute URL that a click on `link` would lead to from `base`. `base` may be NULL if
 * the link is absolute. It returns NULL unless the result is a valid http or https URL. */
CREEL_API const char *creel_url_join(const char *base, const char *link);

/* Returns one piece of an absolute http or https URL, with its escapes left in. It returns NULL if
 * the URL has no such piece, or is not valid. */
CREEL_API const char *creel_url_part(const char *url, creel_url_piece piece);

/* Returns the decoded value of the first query parameter with this name. It returns NULL if there
 * is none, or if the URL is not valid. */
CREEL_API const char *creel_url_param(const char *url, const char *name);

/* Returns `url` with a query parameter set to `value`, in place of any of that name. It escapes the
 * name and the value. A NULL value removes the parameter. A URL that is not valid gives NULL. */
CREEL_API const char *creel_url_with_param(const char *url, const char *name, const char *value);

/* Returns whether the pattern is found in the text. */
CREEL_API bool creel_regex_test(const char *text, const char *pattern);

/* Returns the first group of the pattern's first match, or the whole match if the pattern has no
 * group. It returns NULL if nothing matches, or if the group took no part in the match. */
CREEL_API const char *creel_regex(const char *text, const char *pattern);

/* Returns an array with the first group of every match, or with the whole matches if the pattern
 * has no group. */
CREEL_API const char **creel_regex_all(const char *text, const char *pattern);

/* Returns the text with every match replaced. In `replacement`, `$1` or `${name}` stands for a
 * group, and `$$` for a dollar sign. A NULL replacement removes the matches, and a malformed one
 * fails the running callback. Since 1.1. */
CREEL_API const char *creel_regex_replace(const char *text, const char *pattern,
                                          const char *replacement);

/* Returns the text without the white space at its ends. No-break and zero-width spaces count as
 * white space. Since 1.1. */
CREEL_API const char *creel_text_trim(const char *text);

/* Returns an array of the parts between separators, including empty parts. With a NULL or empty
 * separator, it returns the words between white space. Since 1.1. */
CREEL_API const char **creel_text_split(const char *text, const char *separator);

/* Returns the parts joined into one text, with `separator` between them. `parts` ends with NULL, as
 * the arrays from creel_text_split and creel_css_texts do. A NULL separator counts as "".
 * Since 1.1. */
CREEL_API const char *creel_text_join(const char *const *parts, const char *separator);

/* Returns the text with every occurrence of `old_text` replaced. A NULL `new_text` removes them. A
 * NULL or empty `old_text` changes nothing. Since 1.1. */
CREEL_API const char *creel_text_replace(const char *text, const char *old_text,
                                         const char *new_text);

/* Returns the text in lower case, by Unicode's rules for every script. Since 1.1. */
CREEL_API const char *creel_text_lower(const char *text);

/* Returns the text in capitals, by Unicode's rules for every script. Since 1.1. */
CREEL_API const char *creel_text_upper(const char *text);

/* Returns whether the text begins with `prefix`. Case matters, and a NULL prefix gives false.
 * Since 1.1. */
CREEL_API bool creel_text_starts_with(const char *text, const char *prefix);

/* Returns whether the text ends with `suffix`. Case matters, and a NULL suffix gives false.
 * Since 1.1. */
CREEL_API bool creel_text_ends_with(const char *text, const char *suffix);

#endif
