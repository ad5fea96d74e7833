/* table.c: a table in GitHub's form, with its first row as the header.
 *
 * Markdown has no spanning cells, so empty ones keep the rest in their columns. */
#include "extract/markdown/writer.h"

#include <stdlib.h>

enum {
    SPANNED_COLUMNS = 64, /* spans add no empty cells beyond this column */
    MOST_PARAGRAPHS_IN_DATA = 3
};

typedef struct grid {
    creel__buffer rows;
    size_t row_count, width;
    size_t header_bytes, header_width;
    size_t taken_until[SPANNED_COLUMNS]; /* the row at which a cell from above ends */
    bool has_text;
} grid;

/* It stops at an inner table, so no node is looked at for more than one table. */
static bool is_for_layout(const xmlNode *table)
{
    const char *role = creel__attr_of(table, "role");
    size_t cells = 0, paragraphs = 0;
    bool has_header = false, has_structure = false;

    if (role && (strcmp(role, "presentation") == 0 || strcmp(role, "none") == 0))
        return true;
    for (const xmlNode *node = table; (node = creel__node_next(node, table));) {
        creel__tag tag = creel__element_tag(node);

        if (tag == TAG_TABLE)
            return true;
        if (tag == TAG_TD || tag == TAG_TH) {
            cells++;
            paragraphs = 0;
        }
        has_header |= tag == TAG_TH;
        paragraphs += tag == TAG_P;
        has_structure |= tag == TAG_PRE || tag == TAG_BLOCKQUOTE || tag == TAG_UL ||
                         tag == TAG_OL || tag_is(tag, IS_HEADING) ||
                         paragraphs > MOST_PARAGRAPHS_IN_DATA;
    }
    return !has_header && (cells < 2 || has_structure);
}

static size_t span_of(const xmlNode *cell, const char *name)
{
    const char *text = creel__attr_of(cell, name);
    long span = text ? strtol(text, NULL, 10) : 1;

    return span < 1 ? 1 : span > UINT16_MAX ? UINT16_MAX : (size_t)span;
}

static void add_row(creel__markdown_writer *self, grid *table, const xmlNode *row,
                    const creel__styling *styling)
{
    size_t column = 0;

    for (const xmlNode *cell = row->children; cell; cell = cell->next) {
        creel__tag tag = creel__element_tag(cell);

        if ((tag != TAG_TD && tag != TAG_TH) || creel__attr_of(cell, "hidden"))
            continue;
        for (; column < SPANNED_COLUMNS && table->taken_until[column] > table->row_count; column++)
            creel__buffer_add_text(&table->rows, "| ");

        size_t across = span_of(cell, "colspan"), down = span_of(cell, "rowspan");
        for (size_t i = column; i < column + across && i < SPANNED_COLUMNS; i++)
            table->taken_until[i] = table->row_count + down;
        creel__buffer_add_text(&table->rows, "| ");

        size_t start = table->rows.len;
        creel__markdown_children(self, cell, styling);
        creel__paragraph_end(&self->paragraph, &table->rows);
        if (table->rows.len > start) {
            table->has_text = true;
            creel__buffer_add_char(&table->rows, ' ');
        }
        column++;
    }
    if (!column)
        return;
    creel__buffer_add_text(&table->rows, "|\n");
    table->width = column > table->width ? column : table->width;
    if (!table->row_count++) {
        table->header_bytes = table->rows.len;
        table->header_width = column;
    }
}

static void add_rows(creel__markdown_writer *self, grid *table, const xmlNode *parent,
                     const creel__styling *styling)
{
    for (const xmlNode *node = parent->children; node; node = node->next) {
        creel__tag tag = creel__element_tag(node);

        if (!tag_is(tag, IS_TABLE_PART) || creel__attr_of(node, "hidden"))
            continue;
        if (tag == TAG_TR) {
            add_row(self, table, node, styling);
        } else if (tag != TAG_CAPTION) {
            add_rows(self, table, node, styling);
            memset(table->taken_until, 0, sizeof table->taken_until);
        }
    }
}

bool creel__markdown_put_table(creel__markdown_writer *self, const xmlNode *table,
                               const creel__styling *styling)
{
    if (is_for_layout(table))
        return false;
    for (const xmlNode *node = table->children; node; node = node->next) {
        if (creel__element_tag(node) == TAG_CAPTION) {
            creel__markdown_children(self, node, styling);
            creel__markdown_end_paragraph(self);
        }
    }

    grid made = {0};
    self->paragraph.in_cell = true;
    add_rows(self, &made, table, styling);
    self->paragraph.in_cell = false;
    if (made.has_text) {
        /* Cells beyond the header's would be dropped, but a short row is filled in. */
        creel__buffer_add(&self->block, made.rows.data, made.header_bytes - 1);
        for (size_t i = made.header_width; i < made.width; i++)
            creel__buffer_add_text(&self->block, " |");
        creel__buffer_add_text(&self->block, "\n|");
        for (size_t i = 0; i < made.width; i++)
            creel__buffer_add_text(&self->block, " --- |");
        creel__buffer_add(&self->block, made.rows.data + made.header_bytes - 1,
                          made.rows.len - made.header_bytes);
        creel__markdown_put_block(self);
    }
    creel__buffer_free(&made.rows);
    return true;
}
