/* csv.c: CSV as spreadsheets save it, with any line end, and with semicolons where the comma is
 * the decimal mark. No cell is lost: one with no name of its own is "column_N". */
#include "base/scope.h"
#include "extract/csv_cell.h"
#include "extract/records.h"

enum {
    MAX_COLUMNS = 16384 /* as in spreadsheets */
};

struct creel_csv {
    creel__record_file file;
    creel__csv_cursor cursor;
    creel_value *names; /* a map whose keys are the columns' names, in order */
    size_t declared;    /* of those; the rest came from rows that were too long */
    size_t named;       /* columns up to the last one that was given a name */
    bool warned_of_unnamed_cell;
    creel__arena *row_arena;
};

static void fail_at(creel_csv *csv, const char *place, const char *problem)
{
    size_t line = 1;

    for (const char *at = csv->file.text.data; at < place; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    creel__scope_fail(CREEL_BAD_CONTENT, "line %zu of %s %s", line, csv->file.url->text, problem);
    csv->cursor.at = csv->cursor.end;
}

static bool read_cell(creel_csv *csv, creel__buffer *text)
{
    creel__csv_cell cell;

    text->len = 0;
    if (!creel__csv_read_cell(&csv->cursor, text, &cell)) {
        fail_at(csv, csv->cursor.at, "opens a quote that is never closed");
        return false;
    }

    creel__span rest = creel__ascii_trim(cell.unquoted);
    if (cell.is_quoted && rest.len)
        rest = cell.unquoted;
    creel__buffer_add(text, rest.data, rest.len);
    return true;
}

/* The next row that is not blank, as a list in the row's arena, or NULL. */
static creel_value *read_row(creel_csv *csv)
{
    creel__buffer cell = {0};
    creel_value *cells = NULL;
    bool blank = true, is_valid = true;

    while (blank && csv->cursor.at < csv->cursor.end) {
        creel__arena_clear(csv->row_arena);
        cells = creel__container_new(csv->row_arena, CREEL_LIST);
        while ((is_valid = read_cell(csv, &cell))) {
            creel_value text = {.type = CREEL_TEXT, .bytes = {creel__buffer_text(&cell), cell.len}};

            creel__container_add(cells, creel__span_of(NULL),
                                 creel__value_new(csv->row_arena, text));
            blank = blank && !creel__ascii_trim(text.bytes).len;
            if (csv->cursor.at == csv->cursor.end || *csv->cursor.at++ != csv->cursor.delimiter)
                break;
            if (!(is_valid = cells->count < MAX_COLUMNS)) {
                fail_at(csv, csv->cursor.at - 1, "has more than 16384 columns");
                break;
            }
        }
    }
    creel__buffer_free(&cell);
    return is_valid && !blank ? cells : NULL;
}

static void add_name(creel_csv *csv, creel__span given)
{
    creel__arena *arena = csv->file.arena;
    size_t number = csv->names->count + 1;
    const char *name;

    given = creel__ascii_trim(given);
    if (given.len)
        csv->named = number;
    name = given.len && *given.data ? creel__arena_copy(arena, given.data, given.len)
                                    : creel__arena_printf(arena, "column_%zu", number);
    while (creel_value_get(csv->names, name))
        name = creel__arena_printf(arena, "%s_%zu", name, number);
    creel_value_set_bool(csv->names, name, true);
}

/* Excel may name it in a first line, "sep=;". */
static char find_delimiter(creel_csv *csv)
{
    creel__span text = {csv->cursor.at, (size_t)(csv->cursor.end - csv->cursor.at)};
    size_t commas = 0, semicolons = 0, tabs = 0;
    bool quoted = false;

    if (text.len > 5 && creel__ascii_begins(text, "sep=") && creel__is_line_end(text.data[5])) {
        csv->cursor.at += 5;
        return text.data[4];
    }
    text = creel__ascii_trim(text);
    for (size_t i = 0; i < text.len && (quoted || !creel__is_line_end(text.data[i])); i++) {
        quoted ^= text.data[i] == csv->cursor.quote;
        commas += !quoted && text.data[i] == ',';
        semicolons += !quoted && text.data[i] == ';';
        tabs += !quoted && text.data[i] == '\t';
    }
    if (tabs && tabs >= commas && tabs >= semicolons)
        return '\t';
    return semicolons && semicolons >= commas ? ';' : ',';
}

static bool has_cell(const creel_value *row, const char *text)
{
    for (size_t i = 0; i < row->count; i++) {
        creel__span cell = creel__ascii_trim(row->members[i]->bytes);

        if (cell.len == strlen(text) && memcmp(cell.data, text, cell.len) == 0)
            return true;
    }
    return false;
}

/* A title says nothing of the delimiter, so each row that may be the names decides it anew. */
static const creel_value *read_names(creel_csv *csv, const char *header, bool knows_delimiter)
{
    const creel_value *row;

    while ((row = read_row(csv)) && header && !has_cell(row, header))
        if (!knows_delimiter)
            csv->cursor.delimiter = find_delimiter(csv);
    if (!row && header)
        creel__scope_fail(CREEL_BAD_CONTENT, "no row of %s names a column \"%s\"",
                          csv->file.url->text, header);
    return row;
}

creel_csv *creel__csv_new(creel__record_file file, const creel_csv_options *options)
{
    creel_csv_options full = {0};

    if (options)
        memcpy(&full, options, options->size < sizeof full ? options->size : sizeof full);

    creel_csv *csv = creel__arena_alloc(file.arena, sizeof *csv);

    *csv = (creel_csv){.file = file,
                       .cursor = {.at = file.text.data,
                                  .end = file.text.data + file.text.len,
                                  .quote = full.quote ? full.quote : '"'},
                       .names = creel__container_new(file.arena, CREEL_MAP),
                       .row_arena = creel__record_arena(file.arena)};
    csv->cursor.delimiter = find_delimiter(csv);
    if (full.delimiter)
        csv->cursor.delimiter = full.delimiter;
    CREEL_EACH(name, full.columns)
        add_name(csv, creel__span_of(name));

    bool knows_delimiter = full.delimiter || csv->cursor.at != csv->file.text.data;
    const creel_value *names =
        full.columns && !full.header_has ? NULL : read_names(csv, full.header_has, knows_delimiter);
    CREEL_EACH(name, creel_value_members(full.columns ? NULL : names))
        add_name(csv, name->bytes);
    csv->declared = csv->names->count;
    return csv;
}

/* It is the usual sign that a title was taken for the names. */
static void warn_of_unnamed_cell(creel_csv *csv, const creel_value *cells)
{
    for (size_t i = csv->named; i < cells->count && !csv->warned_of_unnamed_cell; i++)
        if ((csv->warned_of_unnamed_cell = cells->members[i]->bytes.len))
            creel_warn("column %zu of %s has no name; if a title stands above the names, open it "
                       "with CREEL_CSV(.header_has = \"NAME\")",
                       i + 1, csv->file.url->text);
}

const creel_value *creel_csv_next(creel_csv *csv)
{
    const creel_value *cells = csv ? read_row(csv) : NULL;

    if (!cells)
        return NULL;

    creel_value *row = creel__container_new(csv->row_arena, CREEL_MAP);
    warn_of_unnamed_cell(csv, cells);
    while (csv->names->count < cells->count)
        add_name(csv, creel__span_of(NULL));
    for (size_t i = 0; i < cells->count; i++)
        if (i < csv->declared || cells->members[i]->bytes.len)
            creel__container_add(row, creel__span_of(csv->names->members[i]->key),
                                 cells->members[i]);
    return row;
}
