/* rows.c: a query's rows as JSON of bounded size.
 *
 * A cell is null, a text, {"number": its digits}, {"blob": its size}, or {"text": the start of a
 * long one, "bytes": its size}. Numbers go as digits because JavaScript would round them.
 *
 * While a crawl runs, an offset does not keep its place in a table. So where rows have keys, the
 * page asks once for their `order`, and then for `only` a hundred of them at a time; a row keeps
 * its place even if its values change. Other rows are named by a hash of what they hold. The page
 * asks for up to `ahead` of those at once, `after` the last one that it has, and keeps them. */
#include "cli/dashboard/dashboard.h"

#include "base/clock.h"
#include "base/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    PAGE_ROWS = 100,
    MOST_ROWS = 1000,
    MOST_READ_AHEAD_SECONDS = 1,
    MOST_KEYS = 1 << 21,
    /* How many rows may have been added before a row, at the first try to find it again. */
    FIRST_SLACK = 1000,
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

/* Goes through a query's rows, and names each by its hash and by how many like it came before. */
typedef struct cursor {
    creel__rows *rows;
    bool has_row;
    int64_t passed;    /* how many rows came before this one */
    char previous[48]; /* the name of the last of those */
    creel__table copies;
    creel__arena arena;
} cursor;

static bool open_cursor(cursor *at, creel__reader *reader, const char *sql)
{
    *at = (cursor){.rows = creel__reader_query(reader, sql, NULL)};
    at->has_row = at->rows && creel__rows_next(at->rows);
    return at->rows;
}

static bool close_cursor(cursor *at)
{
    creel__table_clear(&at->copies, NULL);
    creel__arena_clear(&at->arena);
    return creel__rows_close(at->rows);
}

static uint64_t hash_row(const creel__rows *rows)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < creel__rows_width(rows); i++) {
        creel_value cell = creel__rows_value(rows, i);
        creel__span bytes = {"", 0};

        if (cell.type == CREEL_TEXT || cell.type == CREEL_BLOB)
            bytes = cell.bytes;
        else if (cell.type == CREEL_INT)
            bytes = (creel__span){(const char *)&cell.integer, sizeof cell.integer};
        else if (cell.type == CREEL_REAL)
            bytes = (creel__span){(const char *)&cell.real, sizeof cell.real};
        hash = XXH3_64bits_withSeed(bytes.data, bytes.len, hash + cell.type);
    }
    return hash;
}

static void advance(cursor *at)
{
    uint64_t hash = hash_row(at->rows);
    creel__table_entry *entry = creel__table_put(&at->copies, &hash, sizeof hash);

    if (!entry->value)
        entry->value = creel__arena_zalloc(&at->arena, sizeof(int64_t));

    int64_t *copies = entry->value;
    snprintf(at->previous, sizeof at->previous, "%" PRIx64 ".%" PRId64, hash, ++*copies);
    at->passed++;
    at->has_row = creel__rows_next(at->rows);
}

static void write_columns(creel__buffer *out, const creel__rows *rows)
{
    creel__buffer_add_text(out, "\"columns\":[");
    for (size_t i = 0; i < creel__rows_width(rows); i++) {
        creel__span name = creel__span_of(creel__rows_name(rows, i));

        creel__buffer_add_text(out, i ? "," : "");
        creel__json_write_text(out, name.data, name.len);
    }
    creel__buffer_add_char(out, ']');
}

/* Closes the cursor. With `names`, it lists each row's there; and the rows past the first page are
 * only read ahead, so they are left for later if they are slow to come. */
static bool write_rows(creel__buffer *out, cursor *at, size_t most, creel__buffer *names)
{
    size_t width = creel__rows_width(at->rows), start = out->len;
    double deadline = creel__now() + MOST_READ_AHEAD_SECONDS;

    write_columns(out, at->rows);
    creel__buffer_add_text(out, ",\"rows\":[");
    for (size_t count = 0; at->has_row && count < most && count * width < MOST_CELLS &&
                           out->len - start < MOST_ANSWER_BYTES;
         count++) {
        creel__buffer_add_text(out, count ? ",[" : "[");
        for (size_t i = 0; i < width; i++) {
            creel__buffer_add_text(out, i ? "," : "");
            write_cell(out, creel__rows_value(at->rows, i));
        }
        creel__buffer_add_char(out, ']');
        advance(at);
        if (!names)
            continue;
        creel__buffer_printf(names, "%s\"%s\"", count ? "," : "", at->previous);
        if (count >= PAGE_ROWS && creel__now() > deadline)
            break;
    }
    creel__buffer_printf(out, "],\"more\":%s", at->has_row ? "true" : "false");
    return close_cursor(at);
}

static bool write_query(creel__buffer *out, creel__reader *reader, const char *sql, size_t most)
{
    cursor at;

    return open_cursor(&at, reader, sql) && write_rows(out, &at, most, NULL);
}

static void write_text_member(creel__buffer *out, const char *name, const char *text)
{
    creel__buffer_printf(out, "\"%s\":", name);
    creel__json_write_text(out, text, strlen(text));
    creel__buffer_add_char(out, ',');
}

bool creel__dashboard_write_result(creel__buffer *out, creel__reader *reader, const char *sql)
{
    write_text_member(out, "sql", sql);
    return write_query(out, reader, sql, MOST_ROWS);
}

/* The keys of the first `wanted` rows, and the page of those rows that begins at `offset`. */
static bool write_order(creel__buffer *out, creel__reader *reader, creel__arena *arena,
                        const creel__listing *listing, int64_t offset, int64_t wanted)
{
    creel__rows *rows =
        creel__reader_query(reader, creel__listing_keys_query(arena, listing, wanted), NULL);
    int64_t page[PAGE_ROWS];
    size_t count = 0;

    creel__buffer_add_text(out, "\"order\":[");
    for (int64_t i = 0; rows && creel__rows_next(rows); i++) {
        creel_value key = creel__rows_value(rows, 0);

        creel__buffer_printf(out, "%s\"%" PRId64 "\"", i ? "," : "", key.integer);
        if (i >= offset && count < PAGE_ROWS)
            page[count++] = key.integer;
    }
    creel__buffer_add_text(out, "],");
    return creel__rows_close(rows) &&
           write_query(out, reader, creel__listing_rows_query(arena, listing, page, count),
                       PAGE_ROWS);
}

static bool write_only(creel__buffer *out, creel__reader *reader, creel__arena *arena,
                       const creel__listing *listing, const creel_value *keys)
{
    int64_t page[PAGE_ROWS];
    size_t count = 0;

    CREEL_EACH(key, creel_value_members(keys))
        if (count < PAGE_ROWS && creel_value_type(key) == CREEL_TEXT)
            page[count++] = strtoll(key->bytes.data, NULL, 10);
    return write_query(out, reader, creel__listing_rows_query(arena, listing, page, count),
                       PAGE_ROWS);
}

/* Leaves the cursor after the row named `after`, or else at `offset`. A limit keeps a sort small,
 * so it looks near the offset first. */
static bool seek(cursor *at, creel__reader *reader, creel__arena *arena,
                 const creel__listing *listing, int64_t offset, const char *after, int64_t ahead)
{
    for (int64_t reach = offset + FIRST_SLACK; *after; reach *= 8) {
        if (!open_cursor(at, reader, creel__listing_query(arena, listing, 0, reach + ahead + 1)))
            return false;
        while (at->has_row && at->passed < reach && strcmp(at->previous, after) != 0)
            advance(at);
        if (strcmp(at->previous, after) == 0)
            return true;

        bool is_gone = !at->has_row;
        if (!close_cursor(at))
            return false;
        if (is_gone)
            break;
    }
    if (!open_cursor(at, reader, creel__listing_query(arena, listing, 0, offset + ahead + 1)))
        return false;
    while (at->has_row && at->passed < offset)
        advance(at);
    return true;
}

static bool write_after(creel__buffer *out, creel__reader *reader, creel__arena *arena,
                        const creel__listing *listing, int64_t offset, const char *after,
                        int64_t ahead)
{
    creel__buffer names = {0};
    cursor at;
    bool written = seek(&at, reader, arena, listing, offset, after, ahead) &&
                   write_rows(out, &at, (size_t)ahead, &names);

    creel__buffer_printf(out, ",\"passed\":%" PRId64 ",\"names\":[%s]", at.passed,
                         creel__buffer_move(&names, arena));
    return written;
}

static int64_t count_in(const creel_value *question, const char *name, int64_t most)
{
    int64_t count = creel_value_int(creel_value_get(question, name), 0);

    return count < 0 ? 0 : count < most ? count : most;
}

bool creel__dashboard_write_page(creel__buffer *out, creel__reader *reader, creel__arena *arena,
                                 const creel__listing *listing, const creel_value *question)
{
    int64_t offset = count_in(question, "offset", (int64_t)1 << 53);
    int64_t order = count_in(question, "order", MOST_KEYS);
    int64_t ahead = count_in(question, "ahead", MOST_CELLS);
    const creel_value *only = creel_value_get(question, "only");
    const char *after = creel__text_in(question, "after");
    /* One row more tells whether another page follows. */
    const char *sql = creel__listing_query(arena, listing, offset, PAGE_ROWS + 1);

    write_text_member(out, "sql", sql);
    if (listing->doubt)
        write_text_member(out, "doubt", listing->doubt);
    if (listing->key && only)
        return write_only(out, reader, arena, listing, only);
    if (listing->key && order > offset)
        return write_order(out, reader, arena, listing, offset, order);
    if (!listing->key && after)
        return write_after(out, reader, arena, listing, offset, after, ahead ? ahead : PAGE_ROWS);
    return write_query(out, reader, sql, PAGE_ROWS);
}
