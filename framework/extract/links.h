/* links.h: resolves a page's links, and chooses among them by rule. */
#ifndef CREEL_EXTRACT_LINKS_H
#define CREEL_EXTRACT_LINKS_H

#include "html/document.h"
#include "text/url.h"

#include <creel/links.h>

typedef struct creel__page_link {
    creel__url url;   /* without its fragment */
    const char *text; /* NULL unless anchor text was asked for */
    creel__link_kind kind;
    bool nofollow;
    bool may_be_file;
} creel__page_link;

typedef struct creel__page_links {
    const creel__page_link *list;
    size_t count;
    unsigned kinds; /* those among a scan's links, which are distinct only within a kind */
    size_t files;   /* how many links were left out for their extension alone */
} creel__page_links;

/* Resolves the links of one page, within a limit on the memory that they take together. */
typedef struct creel__link_resolver {
    const creel__url *page_url, *base;
    const char *charset;    /* of queries; NULL for UTF-8 */
    size_t growth;          /* bytes that resolving has added to unusually long links */
    const char *cut_reason; /* why some links were left out, or NULL */
} creel__link_resolver;

bool creel__resolve_link(creel__link_resolver *resolver, creel__arena *arena, creel__span link,
                         creel__url *url);
/* The distinct http(s) targets that a scan found, in source order. */
creel__page_links creel__resolve_scan(creel__link_resolver *resolver, creel__arena *arena,
                                      const creel__link_scan *scan);

/* The options at full size. Fields that a plugin predates, and all for NULL, read as zero. */
creel_link_options creel__link_options(const creel_link_options *given);
/* NULL if the patterns and queries are sound, or else what is wrong, in the arena. */
const char *creel__link_options_check(const creel_link_options *options, creel__arena *arena);

/* These take full-size options, and give the links that those choose, in the arena. */
bool creel__links_need_tree(const creel_link_options *options);
creel__page_links creel__links_from_tree(creel__link_resolver *resolver, creel__arena *arena,
                                         const creel_node *page, const creel_link_options *options,
                                         bool with_text);
creel__page_links creel__links_from_list(const creel__url *page_url, creel__arena *arena,
                                         creel__page_links links,
                                         const creel_link_options *options);

#endif
