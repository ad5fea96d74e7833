/* browse.c: the queries behind the dashboard's tables. Every name and value in one is quoted. */
#include "storage/query/browse.h"

#include "storage/file/lock.h"
#include "storage/file/schema.h"
#include "storage/query/connection.h"
#include "storage/query/fills.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TRAIL_NEAREST = 20,
    TRAIL_FARTHEST = 5
};

/* As sqlite3_mprintf, where "%w" quotes a name and %Q a text. */
static void add_sql(creel__buffer *sql, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = sqlite3_vmprintf(format, args);
    va_end(args);
    if (!text)
        abort();
    creel__buffer_add_text(sql, text);
    sqlite3_free(text);
}

static void add_condition(creel__buffer *sql, size_t *count)
{
    creel__buffer_add_text(sql, (*count)++ ? "\n  AND " : "\nWHERE ");
}

static bool has_column(const creel__relation *table, const char *name)
{
    CREEL_EACH(column, table->columns)
        if (strcmp(column, name) == 0)
            return true;
    return false;
}

/* A list of values, where a chain of ORs would pass SQLite's limit on depth in a wide table. */
static void add_search(creel__buffer *sql, const creel__relation *table, const char *text)
{
    creel__buffer pattern = {0};

    for (; *text; text++)
        creel__buffer_printf(&pattern, "%s%c", strchr("%_\\", *text) ? "\\" : "", *text);
    add_sql(sql, "1 IN (");
    for (size_t i = 0; table->columns[i]; i++)
        add_sql(sql, "%s\"%w\" LIKE '%%%q%%' ESCAPE '\\'", i ? ",\n    " : "", table->columns[i],
                creel__buffer_text(&pattern));
    add_sql(sql, ")");
    creel__buffer_free(&pattern);
}

static bool is_ours(const creel__relation *table)
{
    return strncmp(table->name, "creel_", strlen("creel_")) == 0;
}

static const char *key_of(const creel__relation *table)
{
    if (table->holds_items)
        return "_id";
    return is_ours(table) && has_column(table, "id") ? "id" : NULL;
}

static void add_conditions(creel__buffer *sql, const creel__relation *table,
                           const creel__browse *browse)
{
    bool is_history =
        strcmp(table->name, "creel_runs") == 0 || strcmp(table->name, "creel_passes") == 0;
    /* An id is of one pass, and a link to a request of an earlier one must lead somewhere. */
    bool has_any_pass = is_history || (browse->column && strcmp(browse->column, "id") == 0);
    size_t conditions = 0;

    if (table->holds_items || (is_ours(table) && !has_any_pass && has_column(table, "pass"))) {
        add_condition(sql, &conditions);
        add_sql(sql, "%s = (SELECT max(pass) FROM creel_passes)",
                table->holds_items ? "_pass" : "pass");
    }
    if (browse->column) {
        add_condition(sql, &conditions);
        if (is_ours(table) && strcmp(browse->column, "cause") == 0)
            add_sql(sql,
                    "state = 'failed'\n  AND iif(code = 'http' AND status, 'http ' || status,"
                    " coalesce(code, 'failed')) = %Q",
                    browse->value);
        else
            add_sql(sql, "\"%w\" = %Q", browse->column, browse->value);
    }
    if (browse->unfilled) {
        const char *column = browse->unfilled;

        add_condition(sql, &conditions);
        add_sql(sql, "(" CREEL__IS_FILLED ") IS NOT 1", column, column, column, column);
    }
    if (browse->search && *browse->search) {
        add_condition(sql, &conditions);
        add_search(sql, table, browse->search);
    }
}

static void add_order(creel__buffer *sql, const creel__relation *table, const creel__browse *browse)
{
    const char *key = key_of(table);

    if (browse->sort)
        add_sql(sql, "\nORDER BY \"%w\"%s%s%s", browse->sort, browse->descending ? " DESC" : "",
                key ? ", " : "", key ? key : "");
    else if (key)
        add_sql(sql, "\nORDER BY %s%s", key,
                table->holds_items || strcmp(table->name, "creel_errors") == 0 ? " DESC" : "");
}

static const creel__relation *find_table(creel__reader *reader, creel__arena *arena,
                                         const char *name)
{
    const creel__relation *table = creel__reader_relations(reader, arena);

    for (; table && table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    creel__db_fail(&reader->db, "has no table \"%s\"", name);
    return NULL;
}

static const char *doubt_about(creel__arena *arena, const creel__diff *diff)
{
    if (!diff || (!diff->from_failure && !diff->to_failure))
        return NULL;
    return creel__arena_printf(arena,
                               "pass %" PRId64 " failed (%s), so these changes may not be real",
                               diff->to_failure ? diff->to : diff->from,
                               diff->to_failure ? diff->to_failure : diff->from_failure);
}

bool creel__browse_listing(creel__reader *reader, creel__arena *arena, const creel__browse *browse,
                           creel__listing *listing)
{
    static const char *diff_columns[] = {"table", "change", "key", "field",
                                         "old",   "new",    "url", NULL};
    static const creel__relation diff_lines = {.name = "", .columns = diff_columns};
    const creel__relation *table =
        browse->diff ? &diff_lines : find_table(reader, arena, browse->table);
    const char *diff = browse->diff ? creel__diff_query(reader, arena, browse->diff) : NULL;
    creel__buffer sql = {0};

    if (creel__reader_error(reader))
        return false;
    add_sql(&sql, diff ? "(%s)" : "\"%w\"", diff ? diff : table->name);
    listing->source = creel__buffer_move(&sql, arena);
    add_conditions(&sql, table, browse);
    add_order(&sql, table, browse);
    listing->clauses = creel__buffer_move(&sql, arena);
    listing->key = key_of(table);
    listing->doubt = doubt_about(arena, browse->diff);
    return true;
}

const char *creel__listing_query(creel__arena *arena, const creel__listing *listing, int64_t offset,
                                 int64_t limit)
{
    creel__buffer sql = {0};

    add_sql(&sql, "SELECT * FROM %s%s", listing->source, listing->clauses);
    if (limit)
        add_sql(&sql, "\nLIMIT %lld", (long long)limit);
    if (limit && offset)
        add_sql(&sql, " OFFSET %lld", (long long)offset);
    return creel__buffer_move(&sql, arena);
}

const char *creel__listing_keys_query(creel__arena *arena, const creel__listing *listing,
                                      int64_t limit)
{
    return creel__arena_printf(arena, "SELECT %s FROM %s%s LIMIT %" PRId64, listing->key,
                               listing->source, listing->clauses, limit);
}

const char *creel__listing_rows_query(creel__arena *arena, const creel__listing *listing,
                                      const int64_t *keys, size_t count)
{
    creel__buffer text = {0};

    for (size_t i = 0; i < count; i++)
        creel__buffer_printf(&text, "%s%" PRId64, i ? "," : "", keys[i]);

    const char *list = creel__buffer_move(&text, arena);
    return creel__arena_printf(
        arena, "SELECT * FROM %s WHERE %s IN (%s) ORDER BY instr(',%s,', ',' || %s || ',')",
        listing->source, listing->key, list, list, listing->key);
}

const char *creel__listing_counts_query(creel__arena *arena, const creel__listing *listing,
                                        const char *column)
{
    creel__buffer sql = {0};

    add_sql(&sql, "SELECT \"%w\", count(*) FROM (%s) GROUP BY 1", column,
            creel__listing_query(arena, listing, 0, 0));
    return creel__buffer_move(&sql, arena);
}

/* No way is longer than there are ids, which ends a circle in a damaged file. */
const char *creel__trail_query(creel__arena *arena, int64_t request)
{
    return creel__arena_printf(
        arena,
        "WITH RECURSIVE trail(step, id) AS (SELECT 0, %" PRId64 " UNION ALL"
        " SELECT step + 1, parent FROM trail JOIN creel_found USING (id)"
        " WHERE parent AND step < (SELECT max(id) FROM creel_found))"
        " SELECT step, id, url, state, status FROM trail CROSS JOIN creel_requests USING (id)"
        " WHERE step <= %d OR step > (SELECT max(step) FROM trail) - %d ORDER BY step",
        request, TRAIL_NEAREST, TRAIL_FARTHEST);
}

void creel__reader_confine(creel__reader *reader, bool may_sort_on_disk)
{
    sqlite3_db_config(reader->db.handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    if (may_sort_on_disk)
        return;
    reader->runs_own_sql = true;
    creel__db_exec(&reader->db, "PRAGMA temp_store = MEMORY");
    /* That drops the temporary tables and views which make an older file look like a new one. */
    creel__schema_read(&reader->db);
    reader->runs_own_sql = false;
}

void creel__tidy_after_readers(const char *path)
{
    creel__db db = {0};

    if (creel__side_size(path, "-wal") != 0 || creel__lock_is_held(path))
        return;
    db.made_side_files = creel__db_open(&db, path, false);
    creel__db_close(&db);
}
