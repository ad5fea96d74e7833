/* answers.c: what a question asks for. It is a JSON object with one of these members:
 *
 *   sql     a statement
 *   table   its name; the members of creel__browse and those that rows.c reads may be beside it
 *   diff    {table, from, to, key, ignore}, in place of `table`
 *   words   to find in the stored pages
 *   trail   a request's id, for the way back to its start URL
 *   fills   true, for how full each field is
 *
 * A download takes the first four, with a `format`. */
#include "cli/dashboard/dashboard.h"

#include "storage/query/fills.h"
#include "storage/search/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGES_FOUND = 100
};

static const char no_question[] = "the request must be a JSON object with \"sql\" or \"table\"";

static bool has(const creel_value *question, const char *name, creel_type type)
{
    return creel_value_type(creel_value_get(question, name)) == type;
}

static bool names_rows(const creel_value *question)
{
    return has(question, "sql", CREEL_TEXT) || has(question, "table", CREEL_TEXT) ||
           has(question, "diff", CREEL_MAP);
}

static bool read_listing(creel__reader *reader, creel__arena *arena, const creel_value *question,
                         creel__listing *listing)
{
    const creel_value *passes = creel_value_get(question, "diff");
    creel__diff diff = {.table = creel__text_in(passes, "table"),
                        .key = (const char *[]){creel__text_in(passes, "key"), NULL},
                        .ignore = (const char *[]){creel__text_in(passes, "ignore"), NULL},
                        .from = creel_value_int(creel_value_get(passes, "from"), 0),
                        .to = creel_value_int(creel_value_get(passes, "to"), 0)};
    const creel__browse browse = {
        .table = creel__text_in(question, "table"),
        .diff = has(question, "diff", CREEL_MAP) ? &diff : NULL,
        .column = creel__text_in(question, "column"),
        .value = creel__text_in(question, "value"),
        .unfilled = creel__text_in(question, "unfilled"),
        .search = creel__text_in(question, "search"),
        .sort = creel__text_in(question, "sort"),
        .descending = creel_value_bool(creel_value_get(question, "descending"), false),
    };

    return creel__browse_listing(reader, arena, &browse, listing);
}

static void add_fills(creel_value *list, const creel__table_fill *table)
{
    for (; table && table->table; table++) {
        creel_value *entry = creel_value_set_map(list, NULL);
        creel_value *fields = creel_value_set_list(entry, "fields");

        creel_value_set_text(entry, "name", table->table);
        creel_value_set_int(entry, "rows", table->rows);
        for (size_t i = 0; i < table->fields.count; i++) {
            creel_value *field = creel_value_set_map(fields, NULL);

            creel_value_set_text(field, "name", table->fields.list[i].column);
            creel_value_set_int(field, "filled", table->fields.list[i].filled);
        }
    }
}

static bool write_fills(creel__buffer *out, creel__reader *reader, creel__arena *arena)
{
    creel_value *fills = creel__container_new(arena, CREEL_MAP);
    const creel__table_fill *now, *before;

    if (!creel__reader_fills(reader, arena, &now, &before))
        return false;
    add_fills(creel_value_set_list(fills, "now"), now);
    add_fills(creel_value_set_list(fills, "before"), before);
    creel__buffer_add_text(out, "\"fills\":");
    creel__json_write(out, fills);
    return true;
}

static bool write_answer(creel__buffer *out, creel__reader *reader, creel__arena *arena,
                         const creel_value *question)
{
    const char *sql = creel__text_in(question, "sql"), *trail = creel__text_in(question, "trail");
    const char *counted = creel__text_in(question, "count_by");
    creel__listing listing;

    if (sql)
        return creel__dashboard_write_result(out, reader, sql);
    if (trail)
        return creel__dashboard_write_result(out, reader,
                                             creel__trail_query(arena, strtoll(trail, NULL, 10)));
    if (!names_rows(question))
        return write_fills(out, reader, arena);
    if (!read_listing(reader, arena, question, &listing))
        return false;
    if (counted)
        return creel__dashboard_write_result(out, reader,
                                             creel__listing_counts_query(arena, &listing, counted));
    return creel__dashboard_write_page(out, reader, arena, &listing, question);
}

/* NULL with `*error` set, in the arena. */
static creel__reader *open_file(const creel__dashboard *dashboard, creel__arena *arena,
                                bool may_sort_on_disk, char **error)
{
    creel__reader *reader = creel__reader_open(dashboard->path, error);

    if (reader)
        creel__reader_confine(reader, may_sort_on_disk);
    else
        creel__arena_defer(arena, free, *error);
    return reader;
}

const char *creel__dashboard_answer(const creel__dashboard *dashboard, creel__arena *arena,
                                    const creel_value *question)
{
    const char *words = creel__text_in(question, "words");
    creel__buffer out = {0};
    char *error = NULL;

    /* A search has no time limit: the first one builds the index, and it runs no SQL of a user's.
     */
    if (words)
        return creel__search(arena, &(creel__export){.target = "-", .format = "json"},
                             dashboard->path, (const char *[]){words, NULL}, PAGES_FOUND);
    if (!names_rows(question) && !has(question, "trail", CREEL_TEXT) &&
        !has(question, "fills", CREEL_BOOL))
        return no_question;

    /* Nor has a comparison of passes, which must sort both of them whole before its first line. */
    bool compares = has(question, "diff", CREEL_MAP) && !has(question, "sql", CREEL_TEXT);
    if (!compares)
        alarm((unsigned)dashboard->query_seconds);

    creel__reader *reader = open_file(dashboard, arena, compares, &error);
    if (reader && !write_answer(&out, reader, arena, question))
        error = creel__arena_strdup(arena, creel__reader_error(reader));
    creel__reader_close(reader);
    if (!error)
        printf("{%s}", creel__buffer_text(&out));
    creel__buffer_free(&out);
    return error;
}

const char *creel__dashboard_export(const creel__dashboard *dashboard, creel__arena *arena,
                                    const creel_value *question)
{
    const char *words = creel__text_in(question, "words"), *sql = creel__text_in(question, "sql");
    creel__export export = {
        .target = "-", .format = creel__text_in(question, "format"), .as_file = true};
    creel__listing listing;
    char *refusal = NULL;

    if (!words && !names_rows(question))
        return no_question;
    if (!export.format ||
        (strcmp(export.format, "csv") != 0 && strcmp(export.format, "jsonl") != 0))
        return "the format must be \"csv\" or \"jsonl\"";
    if (words)
        return creel__search(arena, &export, dashboard->path, (const char *[]){words, NULL}, 0);

    creel__reader *reader = open_file(dashboard, arena, true, &refusal);
    if (!reader)
        return refusal;
    if (!sql && read_listing(reader, arena, question, &listing))
        sql = creel__listing_query(arena, &listing, 0, 0);

    const char *error = sql ? creel__export_query(arena, &export, reader, sql, NULL)
                            : creel__arena_strdup(arena, creel__reader_error(reader));
    creel__reader_close(reader);
    return error;
}
