/* diff.c: writes the query that compares two passes.
 *
 * Rows are paired by their key. Where a key is missing or repeated, equal rows are paired first, so
 * the order in which pages happened to arrive makes no difference. */
#include "storage/query/diff.h"

#include "storage/file/unreached.h"
#include "storage/query/connection.h"

#include <creel/plugin.h>

#include <stdlib.h>

enum {
    /* SQLite limits the branches of one CASE. */
    MOST_BRANCHES = 400,
    /* It also limits the depth of an expression, which each || adds to. */
    MOST_JOINED = 50
};

typedef CREEL__ARRAY(const char *) names;

typedef struct compared {
    const char *name;
    names key, fields;
} compared;

static bool is_listed(const char *name, const char *const *list)
{
    CREEL_EACH(member, list)
        if (sqlite3_stricmp(member, name) == 0)
            return true;
    return false;
}

/* The first column of each row, with a NULL after the last. */
static names read_names(creel__db *db, creel__arena *arena, sqlite3_stmt *row,
                        const char *const *except)
{
    names found = {0};

    while (creel__db_row(db, row))
        if (!is_listed(creel__column_text(row, 0), except))
            *CREEL__APPEND(arena, found) = creel__arena_strdup(arena, creel__column_text(row, 0));
    *CREEL__APPEND(arena, found) = NULL;
    found.count--;
    return found;
}

static void choose_passes(creel__db *db, creel__diff *diff)
{
    if (!diff->to)
        diff->to = creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT max(pass) FROM creel_tallies"));
    if (!diff->from)
        diff->from = creel__db_int(db, CREEL__SQL(db,
                                                  "SELECT max(pass) FROM creel_tallies"
                                                  " WHERE pass < ?",
                                                  sql_int(diff->to)));

    const int64_t passes[] = {diff->to, diff->from};
    for (size_t i = 0; i < CREEL__COUNT(passes); i++) {
        if (!passes[i])
            creel__db_fail(db,
                           "has no pass before pass %lld to compare it with; --again makes more",
                           (long long)diff->to);
        else if (!creel__db_int(db, CREEL__SQL(db, "SELECT 1 FROM creel_tallies WHERE pass = ?",
                                               sql_int(passes[i]))))
            creel__db_fail(db, "has no pass %lld", (long long)passes[i]);
    }
    if (diff->from >= diff->to)
        creel__db_fail(db,
                       "cannot be compared from pass %lld to pass %lld: the first must be the "
                       "earlier",
                       (long long)diff->from, (long long)diff->to);
}

static const char *failure_of(creel__db *db, creel__arena *arena, int64_t pass)
{
    sqlite3_stmt *row = CREEL__SQL(
        db, "SELECT message FROM creel_findings WHERE pass = ? AND fails ORDER BY id LIMIT 1",
        sql_int(pass));

    return read_names(db, arena, row, NULL).list[0];
}

#define BUILT_IN "(SELECT spider IN ('site', 'sitemap') FROM creel_crawl)"

/* As in an export, a built-in spider's pages are not results when it extracts items. */
static names choose_tables(creel__db *db, creel__arena *arena, const char *name)
{
    names tables = read_names(
        db, arena,
        CREEL__SQL(
            db,
            "WITH tables AS (SELECT table_name AS name FROM creel_types"
            " WHERE table_name IN (SELECT name FROM sqlite_schema))"
            " SELECT name FROM tables WHERE coalesce(name = ?1 COLLATE NOCASE, name != 'page'"
            " OR NOT " BUILT_IN " OR (SELECT count(*) FROM tables) = 1) ORDER BY name",
            sql_text(name)),
        NULL);

    if (name && !tables.count)
        creel__db_fail(db, "has no item table \"%s\"", name);
    return tables;
}

#define COLUMNS_OF_TABLE                                          \
    "SELECT column_name FROM creel_columns WHERE table_name = ?1" \
    " AND column_name IN (SELECT name FROM pragma_table_info(?1))"

static compared describe(creel__db *db, creel__arena *arena, const creel__diff *diff,
                         const char *name)
{
    names all = read_names(db, arena, CREEL__SQL(db, COLUMNS_OF_TABLE, sql_text(name)), NULL);
    static const char *by_url[] = {"url"};
    compared table = {.name = name};

    CREEL_EACH(column, diff->key) {
        if (!is_listed(column, all.list))
            creel__db_fail(db, "has no field \"%s\" in table \"%s\" to be the key", column, name);
        *CREEL__APPEND(arena, table.key) = column;
    }
    if (!table.key.count)
        table.key = read_names(db, arena,
                               CREEL__SQL(db,
                                          "SELECT name FROM pragma_index_info((SELECT name FROM"
                                          " sqlite_schema WHERE tbl_name = ? AND name GLOB"
                                          " 'creel_key_*' ORDER BY rowid DESC)) ORDER BY seqno",
                                          sql_text(name)),
                               CREEL_LIST("_pass"));
    if (!table.key.count && is_listed("url", all.list))
        table.key = (names){by_url, 1};
    /* The depth at which a page is first found is a matter of timing. */
    table.fields =
        read_names(db, arena,
                   CREEL__SQL(db,
                              COLUMNS_OF_TABLE " AND NOT (?1 = 'page' AND field = 'depth'"
                                               " AND " BUILT_IN ")",
                              sql_text(name)),
                   diff->ignore);
    return table;
}

/* The value, in the row called `row`, of the field that f.key counts to. */
static void add_field_value(sqlite3_str *sql, const char *row, names fields)
{
    sqlite3_str_appendall(sql, "coalesce(NULL, CASE f.key WHEN -1 THEN NULL");
    for (size_t i = 0; i < fields.count; i++)
        sqlite3_str_appendf(sql, "%s WHEN %d THEN %s.\"%w\"",
                            i && i % MOST_BRANCHES == 0 ? " END, CASE f.key" : "", (int)i, row,
                            fields.list[i]);
    sqlite3_str_appendall(sql, " END)");
}

/* A table `f`, with a row for each field. */
static void add_field_names(sqlite3_str *sql, creel__arena *arena, names fields)
{
    creel_value *list = creel__container_new(arena, CREEL_LIST);
    creel__buffer json = {0};

    for (size_t i = 0; i < fields.count; i++)
        creel_value_set_text(list, NULL, fields.list[i]);
    creel__json_write(&json, list);
    sqlite3_str_appendf(sql, "json_each(%Q) f", creel__buffer_move(&json, arena));
}

static void add_as_json(sqlite3_str *sql, creel__arena *arena, const char *row, names fields)
{
    sqlite3_str_appendall(sql, "(SELECT json_group_object(name, iif(typeof(v) = 'blob', hex(v), v))"
                               " FROM (SELECT f.value AS name, ");
    add_field_value(sql, row, fields);
    sqlite3_str_appendall(sql, " AS v FROM ");
    add_field_names(sql, arena, fields);
    sqlite3_str_appendall(sql, "))");
}

static void add_key(sqlite3_str *sql, creel__arena *arena, const char *row, names key)
{
    if (key.count > 1)
        add_as_json(sql, arena, row, key);
    else if (key.count)
        sqlite3_str_appendf(sql, "%s.\"%w\"", row, key.list[0]);
    else
        sqlite3_str_appendall(sql, "NULL");
}

/* All the fields of the row called `r`, as one text. */
static void add_content(sqlite3_str *sql, names fields)
{
    sqlite3_str_appendall(sql, "(''");
    for (size_t i = 0; i < fields.count; i++)
        sqlite3_str_appendf(sql, "%s || quote(r.\"%w\") || ','",
                            i && i % MOST_JOINED == 0 ? ") || (''" : "", fields.list[i]);
    sqlite3_str_appendall(sql, ")");
}

/* pairs_N(key, old, new) holds the _id of each row that has no equal in the other pass, beside that
 * of the row with the same key, if there is one.
 *
 * Most rows have an equal, so only `uneven` sorts them all. It keeps the groups of equal rows of
 * which one pass has more, with that pass's ids and how many of those are paired off. */
static void add_pairs(sqlite3_str *sql, creel__arena *arena, const creel__diff *diff,
                      const compared *table, int number)
{
    sqlite3_str_appendf(sql,
                        ", uneven_%d AS MATERIALIZED (SELECT key,"
                        " 2 * sum(later) > count(*) AS later,"
                        " min(sum(later), count(*) - sum(later)) AS paired,"
                        " iif(2 * sum(later) > count(*), group_concat(id) FILTER (WHERE later),"
                        " group_concat(id) FILTER (WHERE NOT later)) AS ids"
                        " FROM (SELECT _id AS id, _pass = %lld AS later, ",
                        number, (long long)diff->to);
    add_key(sql, arena, "r", table->key);
    sqlite3_str_appendall(sql, " AS key, ");
    add_content(sql, table->fields);
    /* The "+" keeps SQLite from reading the rows out of order, through the key's index. */
    sqlite3_str_appendf(
        sql,
        " AS content FROM main.\"%w\" r WHERE _pass IN (%lld, %lld))"
        " GROUP BY +key, content HAVING 2 * sum(later) != count(*)),"
        " odd_%d AS (SELECT u.key, later, j.value AS id"
        " FROM uneven_%d u, json_each('[' || ids || ']') j WHERE j.key >= paired),"
        " pairs_%d AS MATERIALIZED (SELECT key, max(iif(later, NULL, id)) AS old,"
        " max(iif(later, id, NULL)) AS new FROM (SELECT *, iif(key IS NULL, -id,"
        " row_number() OVER (PARTITION BY key, later ORDER BY id)) AS place FROM odd_%d)"
        " GROUP BY key, place)",
        table->name, (long long)diff->from, (long long)diff->to, number, number, number, number);
}

static void add_lines(sqlite3_str *sql, creel__arena *arena, const compared *table, int number)
{
    static const char url[] = "(SELECT final_url FROM creel_requests WHERE id = %s._request)";

    for (int later = 1; later >= 0; later--) {
        sqlite3_str_appendf(sql, " UNION ALL SELECT %Q, %s, p.key, NULL, %s", table->name,
                            later ? "'new'" : "iif(r._request IN unseen, 'unreachable', 'gone')",
                            later ? "NULL, " : "");
        add_as_json(sql, arena, "r", table->fields);
        sqlite3_str_appendall(sql, later ? ", " : ", NULL, ");
        sqlite3_str_appendf(sql, url, "r");
        sqlite3_str_appendf(
            sql, " FROM pairs_%d p JOIN main.\"%w\" r ON r._id = p.%s WHERE p.%s IS NULL", number,
            table->name, later ? "new" : "old", later ? "old" : "new");
    }
    /* Of a row that two pages fill, one page may have been unreachable. */
    sqlite3_str_appendf(
        sql,
        " UNION ALL SELECT %Q, iif(new IS NULL AND unseen, 'unreachable', 'changed'),"
        " key, field, old, new, url FROM (SELECT p.key, f.value AS field,"
        " a._request IN unseen AS unseen, ",
        table->name);
    add_field_value(sql, "a", table->fields);
    sqlite3_str_appendall(sql, " AS old, ");
    add_field_value(sql, "b", table->fields);
    sqlite3_str_appendall(sql, " AS new, ");
    sqlite3_str_appendf(sql, url, "b");
    sqlite3_str_appendf(sql,
                        " AS url FROM pairs_%d p CROSS JOIN main.\"%w\" a ON a._id = p.old"
                        " CROSS JOIN main.\"%w\" b ON b._id = p.new CROSS JOIN ",
                        number, table->name, table->name);
    add_field_names(sql, arena, table->fields);
    sqlite3_str_appendall(sql, ") WHERE old IS NOT new");
}

static void check_ignored(creel__db *db, const creel__diff *diff)
{
    CREEL_EACH(column, diff->ignore)
        if (!creel__db_int(db, CREEL__SQL(db,
                                          "SELECT 1 FROM creel_fields"
                                          " WHERE column_name = ? COLLATE NOCASE",
                                          sql_text(column))))
            creel__db_fail(db, "has no field \"%s\" to ignore", column);
}

const char *creel__diff_query(creel__reader *reader, creel__arena *arena, creel__diff *diff)
{
    creel__db *db = creel__reader_begin(reader);

    choose_passes(db, diff);
    check_ignored(db, diff);
    diff->from_failure = failure_of(db, arena, diff->from);
    diff->to_failure = failure_of(db, arena, diff->to);

    names tables = choose_tables(db, arena, diff->table);
    compared *described = creel__arena_zalloc(arena, (tables.count + 1) * sizeof *described);
    for (size_t i = 0; i < tables.count; i++)
        described[i] = describe(db, arena, diff, tables.list[i]);
    if (!creel__reader_end(reader))
        return NULL;

    /* A pass that is not finished may yet find any page that it has not. */
    sqlite3_str *sql = sqlite3_str_new(NULL);
    long long from = diff->from, to = diff->to;
    sqlite3_str_appendf(
        sql,
        "WITH RECURSIVE " CREEL__UNREACHED(
            "pass IN (%lld, %lld)",
            "%lld") ","
                    " unseen AS MATERIALIZED (SELECT id FROM unreached UNION ALL"
                    " SELECT id FROM sequels WHERE next_troubled IS NULL"
                    " AND NOT (SELECT finished FROM creel_tallies WHERE pass = %lld))",
        from, to, to, to);
    for (size_t i = 0; i < tables.count; i++)
        add_pairs(sql, arena, diff, &described[i], (int)i);
    sqlite3_str_appendall(sql, " SELECT 0 AS \"table\", 0 AS change, 0 AS key, 0 AS field,"
                               " 0 AS old, 0 AS new, 0 AS url WHERE 0");
    for (size_t i = 0; i < tables.count; i++)
        add_lines(sql, arena, &described[i], (int)i);

    char *text = sqlite3_str_finish(sql);
    if (!text)
        abort();
    creel__arena_defer(arena, sqlite3_free, text);
    return text;
}
