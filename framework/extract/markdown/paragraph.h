/* paragraph.h: gathers the inline Markdown of one paragraph, heading or cell. */
#ifndef CREEL_EXTRACT_MARKDOWN_PARAGRAPH_H
#define CREEL_EXTRACT_MARKDOWN_PARAGRAPH_H

#include "base/buffer.h"

typedef enum creel__span_kind {
    SPAN_EMPHASIS,
    SPAN_STRONG,
    SPAN_STRUCK,
    SPAN_LINK,
    SPAN_KINDS
} creel__span_kind;

/* The spans round a piece of text, outermost first. No kind is there twice. */
typedef struct creel__styling {
    uint8_t kinds[SPAN_KINDS];
    uint8_t count;
    bool is_code;
    const char *url; /* of the link; each link has its own pointer */
} creel__styling;

/* A span of emphasis, by its offsets in the text. */
typedef struct creel__emphasis {
    size_t start, end;
    creel__span_kind kind;
} creel__emphasis;

/* A zeroed paragraph is empty. */
typedef struct creel__paragraph {
    bool in_heading, in_cell; /* either keeps it to one line */
    creel__buffer text;       /* escaped, with links and code but no emphasis */
    creel__buffer code;       /* not yet in the text */
    creel__buffer emphases;   /* in the order of their starts */
    creel__styling open;
    size_t open_emphases[SPAN_KINDS];
    size_t line_start;
    bool space_pending, break_pending;
    const char *last_url;
    unsigned url_repeats;
} creel__paragraph;

void creel__paragraph_add_text(creel__paragraph *self, const char *text,
                               const creel__styling *styling);
void creel__paragraph_add_image(creel__paragraph *self, const char *alt, const char *url,
                                const creel__styling *styling);
/* Appends the Markdown to `out`, and leaves the paragraph empty. */
void creel__paragraph_end(creel__paragraph *self, creel__buffer *out);
void creel__paragraph_free(creel__paragraph *self);

/* Appends `text` with the marks of each emphasis that a renderer would read back as it was meant.
 */
void creel__add_emphasised(creel__buffer *out, creel__span text, creel__emphasis *emphases,
                           size_t count);
size_t creel__longest_backticks(creel__span text);

#endif
