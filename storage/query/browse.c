/* browse.c: the queries behind the dashboard's tables. Every name and value in one is quoted. */
#include "storage/query/browse.h"

#include "storage/file/lock.h"
#include "storage/query/connection.h"

#include <stdlib.h>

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

static const char *compose(creel__arena *arena, const creel__relation *table,
                           const creel__browse *browse)
{
    bool is_ours = strncmp(table->name, "creel_", strlen("creel_")) == 0;
    bool is_history = is_ours && (strcmp(table->name, "creel_runs") == 0 ||
                                  strcmp(table->name, "creel_passes") == 0);
    creel__buffer sql = {0};
    size_t conditions = 0;

    add_sql(&sql, "SELECT * FROM \"%w\"", table->name);
    if (table->holds_items || (is_ours && !is_history && has_column(table, "pass"))) {
        add_condition(&sql, &conditions);
        add_sql(&sql, "%s = (SELECT max(pass) FROM creel_passes)",
                table->holds_items ? "_pass" : "pass");
    }
    if (browse->column) {
        add_condition(&sql, &conditions);
        if (is_ours && strcmp(browse->column, "cause") == 0)
            add_sql(&sql,
                    "state = 'failed'\n  AND iif(code = 'http' AND status, 'http ' || status,"
                    " coalesce(code, 'failed')) = %Q",
                    browse->value);
        else
            add_sql(&sql, "\"%w\" = %Q", browse->column, browse->value);
    }
    if (browse->search && *browse->search) {
        add_condition(&sql, &conditions);
        add_search(&sql, table, browse->search);
    }
    if (browse->sort)
        add_sql(&sql, "\nORDER BY \"%w\"%s", browse->sort, browse->descending ? " DESC" : "");
    else if (table->holds_items || strcmp(table->name, "creel_errors") == 0)
        add_sql(&sql, "\nORDER BY %s DESC", table->holds_items ? "_id" : "id");
    add_sql(&sql, "\nLIMIT %lld", (long long)browse->limit);
    if (browse->offset)
        add_sql(&sql, " OFFSET %lld", (long long)browse->offset);
    return creel__buffer_move(&sql, arena);
}

const char *creel__browse_query(creel__reader *reader, creel__arena *arena,
                                const creel__browse *browse)
{
    const creel__relation *table = creel__reader_relations(reader, arena);

    for (; table && table->name; table++)
        if (strcmp(table->name, browse->table) == 0)
            return compose(arena, table, browse);
    creel__db_fail(&reader->db, "has no table \"%s\"", browse->table);
    return NULL;
}

void creel__reader_confine(creel__reader *reader)
{
    reader->runs_own_sql = true;
    creel__db_exec(&reader->db, "PRAGMA temp_store = MEMORY");
    reader->runs_own_sql = false;
    sqlite3_db_config(reader->db.handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
}

void creel__tidy_after_readers(const char *path)
{
    creel__db db = {0};

    if (creel__side_size(path, "-wal") != 0 || creel__lock_is_held(path))
        return;
    db.made_side_files = creel__db_open(&db, path, false);
    creel__db_close(&db);
}
