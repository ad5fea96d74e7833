/* markdown.h: an element as CommonMark, with GitHub's tables and strikethrough.
 *
 * The page's text stays text: whatever a renderer would take for Markdown or HTML is escaped. */
#ifndef CREEL_EXTRACT_MARKDOWN_MARKDOWN_H
#define CREEL_EXTRACT_MARKDOWN_MARKDOWN_H

#include "base/buffer.h"

typedef struct creel__markdown_links {
    /* The page's URL. Without it or a <base>, relative links stay as they are written. */
    const char *page_url;
    /* May be NULL. Gives what to write in place of a link's absolute URL. */
    const char *(*rewrite)(void *data, const char *url);
    void *data;
} creel__markdown_links;

/* In the document's arena, with no newline at the end. A NULL node gives NULL. */
const char *creel__markdown(const creel_node *node, const creel__markdown_links *links);

#endif
