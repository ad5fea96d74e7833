/* links.h: taking links from a page by rule. */
#ifndef CREEL_LINKS_H
#define CREEL_LINKS_H

#include <creel/request.h>

/* A link that was found on a page. Later versions may add fields at the end. */
typedef struct creel_link {
    const char *url;  /* absolute, http or https, and without its fragment */
    const char *text; /* with white space collapsed */
    bool nofollow;    /* it has rel=nofollow */
    bool may_be_file; /* it is named like a file, and `check_file_links` kept it; since 1.1 */
} creel_link;

/* Says which links to take. Make one with CREEL_LINKS. A field that you leave out does nothing.
 * Patterns are regular expressions, and lists come from CREEL_LIST. */
typedef struct creel_link_options {
    size_t size;
    const char *allow; /* only URLs that have this pattern */
    const char *deny;  /* no URL that has this pattern, even if `allow` takes it */

    /* When any of these three is set, a link must satisfy one of them. */
    bool same_host;                   /* on the page's own host */
    const char *const *allow_hosts;   /* on exactly these hosts */
    const char *const *allow_domains; /* on these domains or their subdomains */

    const char *const *deny_domains; /* never these domains or their subdomains */

    /* Links with these extensions are left out. The default list has archives, media, office files,
     * PDF, styles, scripts and programs. CREEL_LIST("") denies none. */
    const char *const *deny_extensions;
    bool skip_nofollow;   /* leaves out links that have rel=nofollow */
    bool keep_duplicates; /* a URL may appear more than once */
    bool canonicalize;    /* sorts the query and evens out escapes */

    const char *restrict_css;   /* only links inside what this selector matches */
    const char *restrict_xpath; /* only links inside what this expression selects */
    const char *restrict_text;  /* only links whose text has this pattern */
    const char *const *tags;    /* the elements to read, in place of "a" and "area" */
    const char *const *attrs;   /* the attributes to read, in place of "href" */
    /* Turns an attribute's value into a link, or into NULL to skip it. */
    const char *(*process_value)(const char *value);

    bool frames; /* also the pages that <frame> and <iframe> show; since 1.1 */
    /* Keeps the links that have a denied extension, and follows them with the setting `html_only`.
     * That reaches a page such as /wiki/Node.js, and downloads no script. Since 1.1. */
    bool check_file_links;
    char reserved[6]; /* zero */
} creel_link_options;

/* Returns an array of the page's links that the options take, in the order of its source. `options`
 * may be NULL. A link that is not a valid http or https URL is left out, and a response that is not
 * HTML has no links. No tree is built unless an option needs one. */
CREEL_API const creel_link **creel_links(const creel_response *res,
                                         const creel_link_options *options);

/* Follows each link that creel_links would return, as creel_follow does, and returns how many there
 * were. */
CREEL_API size_t creel_follow_links(creel_response *res, const creel_link_options *options,
                                    creel_callback *callback);

/* Makes a pointer to a creel_link_options, as in
 * `CREEL_LINKS(.allow = "/blog/", .same_host = true)`. In C++ the options must be constants. */
#define CREEL_LINKS(...) \
    CREEL_ARRAY_(creel_link_options, {.size = sizeof(creel_link_options), __VA_ARGS__})

#endif
