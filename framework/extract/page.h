/* page.h: a page as queries and field types see it, whether it is a response or an SQL value.
 *
 * One thread uses a page at a time, and that may be any thread. */
#ifndef CREEL_EXTRACT_PAGE_H
#define CREEL_EXTRACT_PAGE_H

#include "html/document.h"

#include <creel/value.h>

/* How to ask the page's source. A method that is left out finds nothing. */
typedef struct creel__page_methods {
    const creel_node *(*tree)(const void *source);
    const creel_value *(*json)(const void *source);
    const char *(*header)(const void *source, const char *name);
    const creel_value *(*setting)(const void *source, const char *name);
    /* "title", "content_hash" or "data". */
    const creel_value *(*fact)(const void *source, const char *name);
    /* Without this one, links are resolved against `url` and the tree's <base>. */
    const char *(*resolve)(const void *source, const char *link);
} creel__page_methods;

typedef struct creel__page {
    const creel__page_methods *methods;
    const void *source;
    const char *url;            /* NULL if it is not known */
    int status, depth;          /* both are unknown when the status is 0 */
    const creel_value *carried; /* a map, or NULL */
    /* Made when first asked for. */
    const creel_node *tree;
    const creel_value *json;
    bool has_tree, has_json;
} creel__page;

/* Each gives NULL where the page has no such thing. */
const creel_node *creel__page_tree(creel__page *page);
const creel_value *creel__page_json(creel__page *page);
const char *creel__page_header(const creel__page *page, const char *name);
/* NULL also in SQL, where there are no settings: use the setting's default then. */
const creel_value *creel__page_setting(const creel__page *page, const char *name);
/* Where a click on `link` would go, or NULL. */
const char *creel__page_resolve(creel__page *page, const char *link);

/* Work that several queries on one page share. The tree can outlive the current scope, so all that
 * the result points to must be in the tree or in `arena`. */
typedef void *creel__page_work(creel__page *page, creel__arena *arena);
/* Runs `work` once for the page's tree and URL, and gives its result. NULL if there is no tree. */
void *creel__page_shared(creel__page *page, creel__page_work *work);

#endif
