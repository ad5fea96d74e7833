/* style_links.h: the files that a style sheet asks for. */
#ifndef CREEL_EXTRACT_STYLE_LINKS_H
#define CREEL_EXTRACT_STYLE_LINKS_H

#include "base/buffer.h"

/* The next link of a url(), an @import or an image-set(), with its escapes undone; or NULL at the
 * end. The scan starts zeroed but for `at`, which is the text. */
typedef struct creel__style_scan {
    const char *at;
    size_t depth;     /* of parentheses */
    size_t set_depth; /* that of the image-set() which the scan is in, or 0 */
} creel__style_scan;

const char *creel__style_next_link(creel__style_scan *scan, creel__arena *arena);

#endif
