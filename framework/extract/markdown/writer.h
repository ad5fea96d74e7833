/* writer.h: what the parts of the Markdown writer share. */
#ifndef CREEL_EXTRACT_MARKDOWN_WRITER_H
#define CREEL_EXTRACT_MARKDOWN_WRITER_H

#include "extract/addresses.h"
#include "extract/elements.h"
#include "extract/markdown/markdown.h"
#include "extract/markdown/paragraph.h"

enum {
    /* Each level indents every line inside it, so deeper lists and quotes join the level above. */
    CREEL__MAX_MARKDOWN_LEVELS = 16
};

typedef struct creel__markdown_list {
    size_t level; /* of its items */
    bool is_ordered, has_items;
    long number;
    char mark;
} creel__markdown_list;

/* A quote, or an item of a list. */
typedef struct creel__markdown_level {
    creel__markdown_list *list; /* NULL for a quote */
    uint8_t indent;             /* 0 until its first line is written */
} creel__markdown_level;

typedef struct creel__markdown_writer {
    creel__arena *arena;
    const creel__markdown_links *links;
    creel__page_base base;
    creel__buffer out, block;
    creel__paragraph paragraph;
    creel__markdown_level levels[CREEL__MAX_MARKDOWN_LEVELS];
    size_t depth;
    creel__markdown_list *list;
    /* The mark of a list that has just ended. A list that follows needs another, or they join. */
    char ended_mark;
    size_t ended_level;
    const char *last_image;
} creel__markdown_writer;

/* blocks.c. Writes `block` inside the open levels, and empties it. */
void creel__markdown_put_block(creel__markdown_writer *self);
/* Ends the paragraph, or in a heading or a cell only the word. */
void creel__markdown_end_paragraph(creel__markdown_writer *self);
void creel__markdown_put_code(creel__markdown_writer *self, const xmlNode *pre);

/* markdown.c */
void creel__markdown_children(creel__markdown_writer *self, const xmlNode *parent,
                              const creel__styling *styling);

/* table.c. False, having written nothing, if the table only lays out the page. */
bool creel__markdown_put_table(creel__markdown_writer *self, const xmlNode *table,
                               const creel__styling *styling);

#endif
