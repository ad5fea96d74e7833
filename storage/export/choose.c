/* choose.c: which rows an export takes. */
#include "storage/export/stream.h"

#include "base/nearest.h"
#include "storage/query/connection.h"

#include <stdlib.h>

static const char placeholder[] = "{table}";

const char *creel__export_query(creel__arena *arena, creel__export *export, creel__reader *reader,
                                const char *sql, const char **rest)
{
    creel__rows *rows = creel__reader_query(reader, sql, rest);

    return creel__export_rows(arena, export, reader, &rows, 1);
}

static creel__rows *select_items(creel__reader *reader, const char *table, int64_t pass,
                                 bool with_table)
{
    sqlite3_str *text = sqlite3_str_new(NULL);

    sqlite3_str_appendall(text, "SELECT ");
    if (with_table)
        sqlite3_str_appendf(text, "%Q AS _table, ", table);
    sqlite3_str_appendf(text, "* FROM \"%w\"", table);
    if (pass > 0)
        sqlite3_str_appendf(text, " WHERE _pass = %lld", (long long)pass);
    else if (pass < 0)
        sqlite3_str_appendall(text, " WHERE _pass = (SELECT max(pass) FROM creel_tallies)");
    sqlite3_str_appendall(text, " ORDER BY _id");

    char *sql = sqlite3_str_finish(text);
    if (!sql)
        abort();

    creel__rows *rows = creel__reader_query(reader, sql, NULL);
    sqlite3_free(sql);
    return rows;
}

/* A table's name can come from a page, so it must not lead out of the target's folder. */
static const char *target_for(creel__arena *arena, const char *pattern, const char *table)
{
    const char *gap = strstr(pattern, placeholder);
    creel__buffer name = {0};

    if (!gap)
        return pattern;
    creel__buffer_add(&name, pattern, (size_t)(gap - pattern));
    for (const char *at = table; *at; at++) {
        if (*at == '/' || *at == '%' || (unsigned char)*at < ' ' ||
            (at == table && (*at == '.' || *at == '-')))
            creel__buffer_printf(&name, "%%%02X", (unsigned)*at);
        else
            creel__buffer_add_char(&name, *at);
    }
    creel__buffer_add_text(&name, gap + strlen(placeholder));
    return creel__buffer_move(&name, arena);
}

static bool has_pass(creel__db *db, int64_t pass)
{
    return creel__db_int(
        db, CREEL__SQL(db, "SELECT 1 FROM creel_tallies WHERE pass = ?", sql_int(pass)));
}

const char *creel__export_table(creel__arena *arena, creel__export *export, creel__reader *reader,
                                const char *table, int64_t pass)
{
    const creel__relation *known = creel__reader_relations(reader, arena);
    creel__nearest nearest = {.typed = table};

    if (!known)
        return creel__arena_strdup(arena, creel__reader_error(reader));
    for (; known->name && sqlite3_stricmp(known->name, table) != 0; known++)
        creel__nearest_offer(&nearest, known->name);
    if (!known->name)
        return creel__arena_printf(arena, "%s has no table \"%s\"%s", reader->db.path, table,
                                   creel__nearest_hint(&nearest, arena, ""));
    if (pass && !known->holds_items)
        return creel__arena_printf(arena, "%s holds no items, so choose its pass with a query",
                                   table);
    if (pass > 0 && !has_pass(&reader->db, pass))
        return creel__arena_printf(arena, "%s has no pass %lld; creel_passes lists those it has",
                                   reader->db.path, (long long)pass);
    export->target = target_for(arena, export->target, known->name);

    creel__rows *rows = known->holds_items ? select_items(reader, table, pass, false)
                                           : creel__reader_table(reader, table);
    return creel__export_rows(arena, export, reader, &rows, 1);
}

static const char *export_apart(creel__arena *arena, creel__export *export, creel__reader *reader,
                                const creel__relation *tables)
{
    const char *error = NULL;

    for (; !error && tables->holds_items; tables++) {
        creel__rows *rows = select_items(reader, tables->name, -1, false);
        creel__export own = *export;

        own.target = target_for(arena, export->target, tables->name);
        error = creel__export_rows(arena, &own, reader, &rows, 1);
        export->rows = own.rows;
    }
    return error;
}

bool creel__pages_are_auxiliary(creel__reader *reader, size_t table_count)
{
    creel__db *db = &reader->db;

    return creel__db_int(db,
                         CREEL__SQL(db,
                                    "SELECT spider IN ('site', 'sitemap') AND (? > 1 OR NOT items)"
                                    " FROM creel_crawl, creel_tallies ORDER BY pass DESC LIMIT 1",
                                    sql_int((int64_t)table_count)));
}

static const char *export_together(creel__arena *arena, creel__export *export,
                                   creel__reader *reader, const creel__relation *tables)
{
    size_t total = 0, count = 0;

    while (tables[total].holds_items)
        total++;

    bool without_pages = total && creel__pages_are_auxiliary(reader, total);
    creel__rows **queries = creel__arena_zalloc(arena, total * sizeof(creel__rows *));

    for (size_t i = 0; i < total && (!count || queries[count - 1]); i++)
        if (!without_pages || strcmp(tables[i].name, "page") != 0)
            queries[count++] = select_items(reader, tables[i].name, -1, total - without_pages > 1);
    return creel__export_rows(arena, export, reader, queries, count);
}

const char *creel__export_items(creel__arena *arena, creel__export *export, const char *db_path)
{
    char *refusal = NULL;
    creel__reader *reader = creel__reader_open(db_path, &refusal);
    const creel__relation *tables = reader ? creel__reader_relations(reader, arena) : NULL;
    const char *error;

    if (!tables)
        error = creel__arena_strdup(arena, reader ? creel__reader_error(reader) : refusal);
    else if (strstr(export->target, placeholder))
        error = export_apart(arena, export, reader, tables);
    else
        error = export_together(arena, export, reader, tables);
    creel__reader_close(reader);
    free(refusal);
    return error;
}
