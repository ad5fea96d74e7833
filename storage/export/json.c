/* json.c: an object for each row, on a line of its own, in an array or alone. */
#include "storage/export/format.h"

#include <math.h>

creel__span creel__cell_text(creel__sheet *sheet, const creel_value *cell)
{
    creel__buffer *text = &sheet->scratch;

    text->len = 0;
    if (!cell || cell->type == CREEL_NULL)
        return creel__span_of(NULL);
    if (cell->type == CREEL_TEXT)
        return cell->bytes;
    if (cell->type == CREEL_BLOB)
        creel__add_base64(text, cell->bytes);
    else if (cell->type == CREEL_REAL && isinf(cell->real))
        creel__buffer_add_text(text, cell->real < 0 ? "-Infinity" : "Infinity");
    else
        creel__json_write(text, cell);
    return (creel__span){creel__buffer_text(text), text->len};
}

/* JSON escapes only the first 32 control codes, and a terminal may act on the others too. */
static void escape_controls(creel__buffer *out, size_t start)
{
    creel__buffer safe = {0};
    const unsigned char *end = (const unsigned char *)out->data + out->len;

    for (const unsigned char *at = (const unsigned char *)out->data + start; at < end; at++) {
        if (*at == 0x7F)
            creel__buffer_add_text(&safe, "\\u007f");
        else if (*at == 0xC2 && at + 1 < end && at[1] < 0xA0)
            creel__buffer_printf(&safe, "\\u%04x", *++at);
        else
            creel__buffer_add_char(&safe, (char)*at);
    }
    out->len = start;
    creel__buffer_add(out, safe.data, safe.len);
    creel__buffer_free(&safe);
}

static void add_object(creel__sheet *sheet, const creel_value *const *cells)
{
    creel__buffer *out = &sheet->out;
    size_t start = out->len;
    bool first = true;

    creel__buffer_add_char(out, '{');
    for (size_t i = 0; i < sheet->width; i++) {
        if (!cells[i])
            continue;
        if (!first)
            creel__buffer_add_char(out, ',');
        first = false;
        creel__json_write_text(out, sheet->names[i], strlen(sheet->names[i]));
        creel__buffer_add_char(out, ':');
        creel__json_write(out, cells[i]);
    }
    creel__buffer_add_char(out, '}');
    if (sheet->for_terminal)
        escape_controls(out, start);
}

static void add_line(creel__sheet *sheet, const creel_value *const *cells)
{
    add_object(sheet, cells);
    creel__buffer_add_char(&sheet->out, '\n');
}

static void add_member(creel__sheet *sheet, const creel_value *const *cells)
{
    creel__buffer_add_text(&sheet->out, sheet->rows ? ",\n" : "[\n");
    add_object(sheet, cells);
}

static void end_array(creel__sheet *sheet)
{
    creel__buffer_add_text(&sheet->out, sheet->rows ? "\n]\n" : "[]\n");
}

const creel__format creel__json_format = {.name = "json", .row = add_member, .end = end_array};
const creel__format creel__jsonl_format = {.name = "jsonl", .row = add_line};
