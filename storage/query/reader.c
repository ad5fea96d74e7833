/* reader.c: runs a user's queries. The connection is read-only; the checks here also close the ways
 * round that (ATTACH, VACUUM INTO, pragmas that set things), and refuse them in plain words. */
#include "storage/query/connection.h"

#include "base/clock.h"
#include "storage/file/cell_marks.h"
#include "storage/file/schema.h"
#include "storage/sql/functions.h"

#include <stdlib.h>

enum {
    STEPS_BETWEEN_CLOCK_READS = 1000
};

struct creel__rows {
    creel__reader *reader;
    sqlite3_stmt *statement;
    double deadline;
    bool ended, failed;
};

static bool is_harmless_pragma(const char *name, const char *argument)
{
    static const char *const questions[] = {"table_info",  "table_xinfo",     "table_list",
                                            "index_list",  "index_info",      "index_xinfo",
                                            "quick_check", "integrity_check", "foreign_key_list"};

    for (size_t i = 0; argument && i < CREEL__COUNT(questions); i++)
        if (sqlite3_stricmp(name, questions[i]) == 0)
            return true;
    return !argument && sqlite3_stricmp(name, "wal_checkpoint") != 0;
}

static int authorize(void *data, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    const creel__reader *reader = data;
    /* A transaction left open would keep the crawl's log from ever being emptied. */
    bool refused = action == SQLITE_ATTACH || action == SQLITE_TRANSACTION ||
                   action == SQLITE_SAVEPOINT ||
                   (action == SQLITE_PRAGMA && !is_harmless_pragma(first, second));

    return refused && !reader->runs_own_sql ? SQLITE_DENY : SQLITE_OK;
}

static int is_out_of_time(void *data)
{
    const creel__reader *reader = data;

    return reader->deadline && creel__now() > reader->deadline;
}

static creel__reader *open_reader(const char *path, bool any, char **error)
{
    creel__reader *reader = creel__calloc(sizeof *reader);
    creel__db *db = &reader->db;

    if (creel__db_open(db, path, false) && (!any || creel__schema_is_ours(db)) &&
        !creel__schema_read(db))
        creel__db_fail(db, "holds no crawl yet");
    if (!db->error && creel__sql_functions_add(db->handle) != SQLITE_OK)
        creel__db_fail_sqlite(db);
    if (db->error) {
        *error = creel__strdup(db->error);
        creel__reader_close(reader);
        return NULL;
    }
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_limit(db->handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(db->handle, authorize, reader);
    sqlite3_progress_handler(db->handle, STEPS_BETWEEN_CLOCK_READS, is_out_of_time, reader);
    return reader;
}

creel__reader *creel__reader_open(const char *path, char **error)
{
    return open_reader(path, false, error);
}

creel__reader *creel__reader_open_any(const char *path, char **error)
{
    return open_reader(path, true, error);
}

void creel__reader_close(creel__reader *reader)
{
    if (reader)
        creel__db_close(&reader->db);
    free(reader);
}

const char *creel__reader_error(const creel__reader *reader)
{
    return reader->db.error;
}

void creel__reader_limit_time(creel__reader *reader, double seconds)
{
    reader->time_limit = seconds;
}

struct sqlite3 *creel__reader_connection(creel__reader *reader)
{
    return reader->db.handle;
}

/* Takes the message, which may be NULL. A failed query does not stop the next one. */
static void set_error(creel__reader *reader, char *message)
{
    free(reader->db.error);
    reader->db.error = message;
}

void creel__reader_clear_error(creel__reader *reader)
{
    set_error(reader, NULL);
}

creel__db *creel__reader_begin(creel__reader *reader)
{
    set_error(reader, NULL);
    reader->runs_own_sql = true;
    creel__db_exec(&reader->db, "BEGIN");
    return &reader->db;
}

bool creel__reader_end(creel__reader *reader)
{
    sqlite3_exec(reader->db.handle, "COMMIT", NULL, NULL, NULL);
    reader->runs_own_sql = false;
    return !reader->db.error;
}

static void refuse_write(creel__reader *reader)
{
    set_error(reader, creel__strdup("only queries can be run: the crawl file is read-only here"));
}

static void fail_query(creel__reader *reader)
{
    int code = sqlite3_errcode(reader->db.handle);

    set_error(reader, NULL);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY)
        refuse_write(reader);
    else if (code == SQLITE_INTERRUPT && is_out_of_time(reader))
        set_error(reader,
                  creel__asprintf("the query ran past its time limit of %g s", reader->time_limit));
    else if (code == SQLITE_CORRUPT || code == SQLITE_IOERR || code == SQLITE_BUSY)
        creel__db_fail_sqlite(&reader->db);
    else
        set_error(reader, creel__strdup(sqlite3_errmsg(reader->db.handle)));
}

/* Whether more than comments and semicolons is left. */
static bool holds_statement(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n\f;");

        const char *closer = strncmp(sql, "--", 2) == 0   ? "\n"
                             : strncmp(sql, "/*", 2) == 0 ? "*/"
                                                          : NULL;
        if (!closer)
            return *sql != '\0';
        if (!(sql = strstr(sql + 2, closer)))
            return false;
        sql += strlen(closer);
    }
}

creel__rows *creel__reader_query(creel__reader *reader, const char *sql, const char **rest)
{
    sqlite3_stmt *statement = NULL;
    const char *tail = "";

    set_error(reader, NULL);
    if (sqlite3_prepare_v2(reader->db.handle, sql, -1, &statement, &tail) != SQLITE_OK)
        fail_query(reader);
    else if (!statement)
        set_error(reader, creel__strdup("the query is empty"));
    else if (!sqlite3_stmt_readonly(statement))
        refuse_write(reader);
    else if (!rest && holds_statement(tail))
        set_error(reader, creel__strdup("only one statement can be given here"));
    if (reader->db.error) {
        sqlite3_finalize(statement);
        return NULL;
    }
    if (rest)
        *rest = holds_statement(tail) ? tail : NULL;

    creel__rows *rows = creel__malloc(sizeof *rows);
    *rows = (creel__rows){.reader = reader,
                          .statement = statement,
                          .deadline = reader->time_limit ? creel__now() + reader->time_limit : 0};
    return rows;
}

creel__rows *creel__reader_table(creel__reader *reader, const char *name)
{
    char *sql = sqlite3_mprintf("SELECT * FROM \"%w\"", name);

    if (!sql)
        abort();

    creel__rows *rows = creel__reader_query(reader, sql, NULL);
    sqlite3_free(sql);
    return rows;
}

bool creel__rows_next(creel__rows *rows)
{
    if (rows->ended)
        return false;
    rows->reader->deadline = rows->deadline;

    int code = sqlite3_step(rows->statement);
    rows->ended = code != SQLITE_ROW;
    rows->failed = rows->ended && code != SQLITE_DONE;
    if (rows->failed)
        fail_query(rows->reader);
    rows->reader->deadline = 0;
    return !rows->ended;
}

size_t creel__rows_width(const creel__rows *rows)
{
    return (size_t)sqlite3_column_count(rows->statement);
}

const char *creel__rows_name(const creel__rows *rows, size_t column)
{
    return sqlite3_column_name(rows->statement, (int)column);
}

creel_value creel__rows_value(const creel__rows *rows, size_t column)
{
    sqlite3_stmt *row = rows->statement;
    int at = (int)column;
    const char *text;

    switch (sqlite3_column_type(row, at)) {
    case SQLITE_INTEGER:
        return sql_int(sqlite3_column_int64(row, at));
    case SQLITE_FLOAT:
        return (creel_value){.type = CREEL_REAL, .real = sqlite3_column_double(row, at)};
    case SQLITE_TEXT:
        text = creel__column_text(row, at);
        return (creel_value){.type = CREEL_TEXT,
                             .bytes = {text, (size_t)sqlite3_column_bytes(row, at)}};
    case SQLITE_BLOB:
        return sql_blob(creel__column_bytes(row, at));
    default:
        return (creel_value){.type = CREEL_NULL};
    }
}

unsigned creel__rows_item_types(const creel__rows *rows, size_t column)
{
    creel__db *db = &rows->reader->db;
    const char *table = sqlite3_column_table_name(rows->statement, (int)column);
    const char *name = sqlite3_column_origin_name(rows->statement, (int)column);

    if (!table || !name)
        return 0;
    return (unsigned)creel__db_int(
        db, CREEL__SQL(db,
                       "SELECT types FROM creel_types t JOIN creel_fields f ON f.type = t.id"
                       " WHERE table_name = ?1 AND column_name = ?2 UNION ALL"
                       " SELECT ?3 FROM creel_types WHERE table_name = ?1 AND ?2 = '_extra'",
                       sql_text(table), sql_text(name), sql_int(1 << CREEL_MAP)));
}

/* The column that has the _id of the table; -1 unless there is just one. */
static int id_column(sqlite3_stmt *statement, const char *table)
{
    int found = -1;

    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *other = sqlite3_column_table_name(statement, i);

        if (!other || strcmp(other, table) != 0 ||
            strcmp(sqlite3_column_origin_name(statement, i), "_id") != 0)
            continue;
        if (found >= 0)
            return -1;
        found = i;
    }
    return found;
}

creel__item_column creel__rows_item_column(const creel__rows *rows, size_t column)
{
    creel__item_column found = {.types = creel__rows_item_types(rows, column), .id_column = -1};
    creel__db *db = &rows->reader->db;

    if (found.types & CREEL__HAS_MARKS) {
        const char *table = sqlite3_column_table_name(rows->statement, (int)column);

        found.id_column = id_column(rows->statement, table);
        found.field = creel__db_int(
            db, CREEL__SQL(db,
                           "SELECT f.id FROM creel_types t JOIN creel_fields f ON f.type = t.id"
                           " WHERE table_name = ? AND column_name = ?",
                           sql_text(table),
                           sql_text(sqlite3_column_origin_name(rows->statement, (int)column))));
    }
    return found;
}

bool creel__rows_is_marked(const creel__rows *rows, const creel__item_column *column,
                           const creel_value *value)
{
    int64_t item =
        column->id_column < 0 ? 0 : sqlite3_column_int64(rows->statement, column->id_column);

    return column->field &&
           creel__cell_is_marked(&rows->reader->db, (creel__cell){column->field, item, value});
}

bool creel__rows_close(creel__rows *rows)
{
    if (!rows)
        return false;

    bool failed = rows->failed;
    sqlite3_finalize(rows->statement);
    free(rows);
    return !failed;
}

const char *creel__sample_query(creel__arena *arena, const char *table)
{
    if (!table)
        return "SELECT url, state, status, error FROM creel_requests LIMIT 10";

    bool plain = !table[strspn(table, "abcdefghijklmnopqrstuvwxyz_")] &&
                 !sqlite3_keyword_check(table, (int)strlen(table));
    char *sql = sqlite3_mprintf(
        plain ? "SELECT * FROM %s LIMIT 10" : "SELECT * FROM \"%w\" LIMIT 10", table);

    if (!sql)
        abort();
    creel__arena_defer(arena, sqlite3_free, sql);
    return sql;
}
