/* rows.c: a query's rows as JSON of bounded size.
 *
 * A cell is null, a text, {"number": its digits}, {"blob": its size}, or {"text": the start of a
 * long one, "bytes": its size}. Numbers go as digits because JavaScript would round them. */
#include "cli/dashboard/dashboard.h"

#include "storage/query/browse.h"

#include <math.h>
#include <stdlib.h>

enum {
    PAGE_ROWS = 100,
    MOST_ROWS = 1000,
    MOST_CELLS = 50000,
    MOST_CELL_BYTES = 8192,
    MOST_ANSWER_BYTES = 4 << 20
};

static void write_text(creel__buffer *out, creel__span text)
{
    size_t len = MOST_CELL_BYTES;

    if (text.len <= len) {
        creel__json_write_text(out, text.data, text.len);
        return;
    }
    while (len && (text.data[len] & 0xc0) == 0x80)
        len--; /* not in the middle of a character */
    creel__buffer_printf(out, "{\"bytes\":%zu,\"text\":", text.len);
    creel__json_write_text(out, text.data, len);
    creel__buffer_add_char(out, '}');
}

static void write_cell(creel__buffer *out, creel_value cell)
{
    if (cell.type == CREEL_TEXT) {
        write_text(out, cell.bytes);
    } else if (cell.type == CREEL_BLOB) {
        creel__buffer_printf(out, "{\"blob\":%zu}", cell.bytes.len);
    } else if (cell.type == CREEL_NULL) {
        creel__buffer_add_text(out, "null");
    } else {
        creel__buffer_add_text(out, "{\"number\":\"");
        if (cell.type == CREEL_REAL && isinf(cell.real))
            creel__add_real(out, cell.real);
        else
            creel__json_write(out, &cell);
        creel__buffer_add_text(out, "\"}");
    }
}

static bool write_rows(creel__buffer *out, creel__reader *reader, const char *sql, size_t most)
{
    creel__rows *rows = creel__reader_query(reader, sql, NULL);

    if (!rows)
        return false;

    bool more = creel__rows_next(rows);
    size_t width = creel__rows_width(rows);

    creel__buffer_add_text(out, "{\"sql\":");
    creel__json_write_text(out, sql, strlen(sql));
    creel__buffer_add_text(out, ",\"columns\":[");
    for (size_t i = 0; i < width; i++) {
        creel__span name = creel__span_of(creel__rows_name(rows, i));

        creel__buffer_add_text(out, i ? "," : "");
        creel__json_write_text(out, name.data, name.len);
    }
    creel__buffer_add_text(out, "],\"rows\":[");
    for (size_t count = 0;
         more && count < most && count * width < MOST_CELLS && out->len < MOST_ANSWER_BYTES;
         count++) {
        creel__buffer_add_text(out, count ? ",[" : "[");
        for (size_t i = 0; i < width; i++) {
            creel__buffer_add_text(out, i ? "," : "");
            write_cell(out, creel__rows_value(rows, i));
        }
        creel__buffer_add_char(out, ']');
        more = creel__rows_next(rows);
    }
    creel__buffer_printf(out, "],\"more\":%s}", more ? "true" : "false");
    return creel__rows_close(rows);
}

static const char *text_of(const creel_value *question, const char *name)
{
    const creel_value *member = creel_value_get(question, name);

    return creel_value_type(member) == CREEL_TEXT ? member->bytes.data : NULL;
}

static bool answer_from(creel__reader *reader, creel__arena *arena, const creel_value *question,
                        creel__buffer *answer)
{
    const char *sql = text_of(question, "sql");

    creel__reader_confine(reader);
    if (sql)
        return write_rows(answer, reader, sql, MOST_ROWS);
    sql = creel__browse_query(
        reader, arena,
        &(creel__browse){
            .table = text_of(question, "table"),
            .column = text_of(question, "column"),
            .value = text_of(question, "value"),
            .search = text_of(question, "search"),
            .sort = text_of(question, "sort"),
            .descending = creel_value_bool(creel_value_get(question, "descending"), false),
            .offset = creel_value_int(creel_value_get(question, "offset"), 0),
            .limit = PAGE_ROWS + 1, /* to learn whether another page follows */
        });
    return sql && write_rows(answer, reader, sql, PAGE_ROWS);
}

bool creel__dashboard_rows(const char *path, creel__span json, creel__buffer *answer)
{
    creel__arena arena = {0};
    const char *problem = NULL;
    char *error = NULL;
    const creel_value *question = creel__json_parse(&arena, json, NULL, &problem);
    creel__reader *reader = NULL;

    if (!text_of(question, "sql") && !text_of(question, "table"))
        problem = "the request must be a JSON object with \"sql\" or \"table\"";
    else if (!(reader = creel__reader_open(path, &error)))
        problem = error;
    else if (!answer_from(reader, &arena, question, answer))
        problem = creel__reader_error(reader);
    if (problem) {
        answer->len = 0;
        creel__buffer_add_text(answer, problem);
        if (strcmp(problem, "out of memory") == 0)
            creel__buffer_printf(answer, ": a query may use %d MB", CREEL__QUERY_MEGABYTES);
    }
    creel__reader_close(reader);
    creel__arena_clear(&arena);
    free(error);
    return !problem;
}
