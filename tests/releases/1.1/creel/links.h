/* links.h: taking links from a page by rule. */
#ifndef CREEL_LINKS_H
#define CREEL_LINKS_H

#include <creel/request.h>

/* Creel fills it in, and may add fields at the end. */
typedef struct creel_link {
    const char *url;  /* absolute, http or https, and without its fragment */
    const char *text; /* with white space collapsed */
    bool nofollow;
    bool may_be_file; /* only `check_file_links` let it through; since 1.1 */
} creel_link;

/* Make one with CREEL_LINKS(.allow = "/blog/", .same_host = true). An omitted field does nothing.
 * Patterns are regular expressions, and lists come from CREEL_LIST. */
typedef struct creel_link_options {
    size_t size;
    const char *allow;
    const char *deny; /* it wins over `allow` */

    /* When any of these three is set, a link must satisfy one of them. */
    bool same_host;                   /* the page's own */
    const char *const *allow_hosts;   /* exactly these */
    const char *const *allow_domains; /* these, and all below them */
    const char *const *deny_domains;

    /* In place of the usual list: archives, media, office files, PDF, styles, scripts and programs.
     * CREEL_LIST("") denies none. */
    const char *const *deny_extensions;
    bool skip_nofollow;
    bool keep_duplicates;
    bool canonicalize; /* sorts the query and evens out escapes */

    /* Only links inside the matches, and only those whose text has the pattern. */
    const char *restrict_css;
    const char *restrict_xpath;
    const char *restrict_text;
    const char *const *tags;  /* in place of "a" and "area" */
    const char *const *attrs; /* in place of "href" */
    /* Turns an attribute's value into a link, or into NULL to skip it. */
    const char *(*process_value)(const char *value);

    bool frames; /* also the pages that <frame> and <iframe> show; since 1.1 */
    /* Keeps the links that have a denied extension, and follows them with the setting `html_only`.
     * That reaches a page such as /wiki/Node.js, and downloads no script. Since 1.1. */
    bool check_file_links;
    char reserved[6]; /* zero */
} creel_link_options;

/* The links of an HTML page in source order, for CREEL_EACH. `options` may be NULL. A link that is
 * not a valid http or https URL is skipped. Unless the options need one, no tree is built. */
CREEL_API const creel_link **creel_links(const creel_response *res,
                                         const creel_link_options *options);
/* Follows those links, as creel_follow would, and returns how many. */
CREEL_API size_t creel_follow_links(creel_response *res, const creel_link_options *options,
                                    creel_callback *callback);

/* In C++ the options must be constants. */
#define CREEL_LINKS(...) \
    CREEL_ARRAY_(creel_link_options, {.size = sizeof(creel_link_options), __VA_ARGS__})

#endif
