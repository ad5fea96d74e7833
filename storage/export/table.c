/* table.c: columns aligned for a terminal. The first rows set the widths, so that the rest can
 * stream; a later cell that is wider pushes its own line along. */
#include "base/plural.h"
#include "storage/export/format.h"

#include "base/log.h"

#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum {
    MEASURED_ROWS = 1000,
    MEASURED_BYTES = 4 << 20,
    GAP = 2,
    NARROWEST_CUT = 12,
    WIDEST_PADDING = 200
};

typedef struct cell {
    creel__span text; /* printable */
    size_t width;
    bool is_number;
} cell;

typedef struct column {
    size_t width;
    bool is_cut;
} column;

typedef struct table {
    creel__arena arena; /* the cells that are waiting */
    cell *cells;
    size_t count;
    creel__buffer printable;
    bool widths_known;
    column columns[];
} table;

static size_t char_width(UChar32 c)
{
    if (c < 0x300)
        return 1;

    int jamo = u_getIntPropertyValue(c, UCHAR_HANGUL_SYLLABLE_TYPE);
    if ((U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) ||
        jamo == U_HST_VOWEL_JAMO || jamo == U_HST_TRAILING_JAMO)
        return 0;

    int kind = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
    return kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
}

/* The longest start of `text` that takes at most `limit` columns. */
static cell fit(creel__span text, size_t limit)
{
    cell start = {.text = {text.data, 0}};

    for (size_t at = 0; at < text.len; start.text.len = at) {
        UChar32 c;

        U8_NEXT((const uint8_t *)text.data, at, text.len, c);
        size_t width = char_width(c);
        if (width > limit - start.width)
            break;
        start.width += width;
    }
    return start;
}

static void keep_cell(table *self, creel__span text, bool is_number)
{
    self->printable.len = 0;
    creel__add_printable(&self->printable, text.data, text.len);
    text.len = self->printable.len;
    text.data = creel__arena_copy(&self->arena, creel__buffer_text(&self->printable), text.len);
    self->cells = creel__arena_extend(&self->arena, self->cells, self->count, sizeof(cell));
    self->cells[self->count] = fit(text, SIZE_MAX);
    self->cells[self->count++].is_number = is_number;
}

static size_t width_with_cap(const creel__sheet *sheet, size_t cap)
{
    const table *self = sheet->state;
    size_t total = GAP * (sheet->width - 1);

    for (size_t i = 0; i < sheet->width; i++)
        total += self->columns[i].width < cap ? self->columns[i].width : cap;
    return total;
}

/* On a terminal the widest columns are cut until a line fits. A lone column is left to wrap. */
static void measure(creel__sheet *sheet)
{
    table *self = sheet->state;
    bool cuts = sheet->line_width && sheet->width > 1;
    size_t cap = cuts ? sheet->line_width : WIDEST_PADDING;

    for (size_t i = 0; i < self->count; i++) {
        column *own = &self->columns[i % sheet->width];

        if (own->width < self->cells[i].width)
            own->width = self->cells[i].width;
    }
    while (cuts && cap > NARROWEST_CUT && width_with_cap(sheet, cap) > sheet->line_width)
        cap--;
    for (size_t i = 0; i < sheet->width; i++)
        if (self->columns[i].width > cap)
            self->columns[i] = (column){cap, cuts};
}

static void add_run(creel__buffer *out, char byte, size_t count)
{
    memset(creel__buffer_reserve(out, count), byte, count);
    out->len += count;
}

static void add_line(creel__sheet *sheet, const cell *cells)
{
    const table *self = sheet->state;
    size_t spaces = 0; /* owed, so that no line ends in any */

    for (size_t i = 0; i < sheet->width; i++) {
        const column *own = &self->columns[i];
        bool cut = own->is_cut && cells[i].width > own->width && !cells[i].is_number;
        cell shown = cut ? fit(cells[i].text, own->width - 1) : cells[i];
        size_t padding = own->width > shown.width + cut ? own->width - shown.width - cut : 0;

        if (shown.text.len) {
            add_run(&sheet->out, ' ', spaces + (shown.is_number ? padding : 0));
            creel__buffer_add(&sheet->out, shown.text.data, shown.text.len);
            creel__buffer_add_text(&sheet->out, cut ? "…" : "");
            spaces = 0;
        }
        spaces += GAP + (shown.is_number ? 0 : padding);
    }
    creel__buffer_add_char(&sheet->out, '\n');
}

static void add_waiting_lines(creel__sheet *sheet)
{
    table *self = sheet->state;
    size_t at = 0;

    if (!self->widths_known && self->count) {
        measure(sheet);
        add_line(sheet, self->cells);
        for (; at < sheet->width; at++) {
            add_run(&sheet->out, '-', self->columns[at].width);
            creel__buffer_add_text(&sheet->out, at + 1 < sheet->width ? "  " : "\n");
        }
        self->widths_known = true;
    }
    for (; at < self->count; at += sheet->width)
        add_line(sheet, self->cells + at);
    creel__arena_clear(&self->arena);
    self->cells = NULL;
    self->count = 0;
}

static void begin(creel__sheet *sheet)
{
    sheet->state = creel__calloc(sizeof(table) + sheet->width * sizeof(column));
    for (size_t i = 0; i < sheet->width; i++)
        keep_cell(sheet->state, creel__span_of(sheet->names[i]), false);
}

static void add_row(creel__sheet *sheet, const creel_value *const *cells)
{
    table *self = sheet->state;

    for (size_t i = 0; i < sheet->width; i++) {
        creel_type type = creel_value_type(cells[i]);
        creel__span text = type == CREEL_BLOB
                               ? creel__span_of(creel__arena_printf(
                                     &self->arena, "<%zu byte%s>", cells[i]->bytes.len,
                                     creel__plural((int64_t)cells[i]->bytes.len)))
                               : creel__cell_text(sheet, cells[i]);

        keep_cell(self, text, type == CREEL_INT || type == CREEL_REAL);
    }
    if (self->count > MEASURED_ROWS * sheet->width || self->arena.bytes > MEASURED_BYTES)
        add_waiting_lines(sheet);
}

static void end(creel__sheet *sheet)
{
    table *self = sheet->state;

    add_waiting_lines(sheet);
    creel__buffer_free(&self->printable);
    free(self);
}

const creel__format creel__table_format = {
    .name = "table", .begin = begin, .row = add_row, .end = end};
