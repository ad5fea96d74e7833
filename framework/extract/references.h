/* references.h: all that a page points to, and the names that can be pointed to in it.
 *
 * It uses only public types, so that a built-in spider can include it. Results last as long as the
 * running scope and the tree. A NULL page gives none. */
#ifndef CREEL_EXTRACT_REFERENCES_H
#define CREEL_EXTRACT_REFERENCES_H

#include <creel/base.h>

typedef enum creel__reference_kind {
    CREEL__REFERS_TO_PAGE, /* somewhere to go; a browser loads the other kinds with the page */
    CREEL__REFERS_TO_FRAME,
    CREEL__REFERS_TO_IMAGE,
    CREEL__REFERS_TO_SCRIPT,
    CREEL__REFERS_TO_STYLESHEET,
    CREEL__REFERS_TO_MEDIA,
    CREEL__REFERS_TO_FILE
} creel__reference_kind;

typedef struct creel__reference {
    const char *link; /* as written, so not resolved, and of any scheme */
    const creel_node *element;
    creel__reference_kind kind;
} creel__reference;

typedef struct creel__references {
    const creel__reference *list;
    size_t count;
} creel__references;

/* In the page's order, with repeats. Each candidate of a srcset is one. Style sheets are not read.
 */
creel__references creel__references_of(const creel_node *page);
/* What a fragment can name: each id, and the name of each <a>. The list ends with NULL. */
const char **creel__anchors_of(const creel_node *page);

#endif
