/* summary.c: what a crawl file holds, read from the totals that each commit keeps. */
#include "storage/query/connection.h"

#include "base/clock.h"
#include "engine/commit/outcome.h"
#include "storage/file/lock.h"
#include "storage/file/rate.h"

static const char *copy_text(creel__arena *arena, sqlite3_stmt *row, int column)
{
    return creel__arena_strdup(arena, creel__column_text(row, column));
}

/* The first column of each row, and then NULL. */
static const char **copy_column(creel__db *db, creel__arena *arena, sqlite3_stmt *row)
{
    CREEL__ARRAY(const char *) texts = {0};

    while (creel__db_row(db, row))
        *CREEL__APPEND(arena, texts) = copy_text(arena, row, 0);
    *CREEL__APPEND(arena, texts) = NULL;
    return texts.list;
}

/* A view of the user's that no longer compiles has none, and must not hide the other tables. */
static const char **columns_of(creel__db *db, creel__arena *arena, const char *name)
{
    char *sql = sqlite3_mprintf("SELECT * FROM \"%w\"", name);
    CREEL__ARRAY(const char *) columns = {0};
    sqlite3_stmt *statement = NULL;

    sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL);
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        *CREEL__APPEND(arena, columns) =
            creel__arena_strdup(arena, sqlite3_column_name(statement, i));
    *CREEL__APPEND(arena, columns) = NULL;
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return columns.list;
}

const creel__relation *creel__reader_relations(creel__reader *reader, creel__arena *arena)
{
    creel__db *db = creel__reader_begin(reader);
    CREEL__ARRAY(creel__relation) relations = {0};
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT name, name IN (SELECT table_name FROM creel_types) AS holds_items,"
            " name GLOB 'creel_*' AS ours FROM (SELECT type, name, rootpage FROM sqlite_schema"
            " UNION SELECT type, name, rootpage FROM sqlite_temp_schema"
            " WHERE name NOT IN (SELECT name FROM sqlite_schema)) WHERE type = 'view' OR"
            " (type = 'table' AND name NOT GLOB 'sqlite_*' AND (NOT ours OR rootpage = 0))"
            " ORDER BY holds_items DESC, ours, name");

    while (creel__db_row(db, row)) {
        const char *name = copy_text(arena, row, 0);

        *CREEL__APPEND(arena, relations) =
            (creel__relation){name, columns_of(db, arena, name), sqlite3_column_int(row, 1)};
    }
    *CREEL__APPEND(arena, relations) = (creel__relation){0};
    return creel__reader_end(reader) ? relations.list : NULL;
}

const creel_value *creel__reader_recipe(creel__reader *reader, creel__arena *arena)
{
    creel__db *db = creel__reader_begin(reader);
    sqlite3_stmt *row = CREEL__PLAIN_SQL(db, "SELECT recipe FROM creel_crawl");
    const creel_value *recipe = NULL;

    while (creel__db_row(db, row)) {
        creel__span packed = creel__column_bytes(row, 0);

        recipe = creel__value_unpack(arena, &packed);
    }
    return creel__reader_end(reader) ? recipe : NULL;
}

static void read_totals(creel__db *db, creel__arena *arena, creel__summary *summary)
{
    int64_t *const counts[] = {&summary->pass,       &summary->pending,  &summary->done,
                               &summary->failed,     &summary->skipped,  &summary->items,
                               &summary->held_items, &summary->warnings, &summary->errors};
    const char **const texts[] = {&summary->spider, &summary->started_at, &summary->stopped_at,
                                  &summary->ending, &summary->reason};
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT t.pass, pending, done, failed, skipped, items, held, warnings, errors,"
            " spider, started_at, stopped_at, ending, reason, finished"
            " FROM creel_crawl, creel_tallies t LEFT JOIN creel_runs r ON r.pass = t.pass"
            " WHERE spider NOT NULL ORDER BY t.pass DESC, r.id DESC LIMIT 1");
    int column = 0;

    if (!creel__db_row(db, row)) {
        creel__db_fail(db, "is damaged: the record of its passes is missing");
        return;
    }
    for (size_t i = 0; i < CREEL__COUNT(counts); i++)
        *counts[i] = sqlite3_column_int64(row, column++);
    for (size_t i = 0; i < CREEL__COUNT(texts); i++)
        *texts[i] = copy_text(arena, row, column++);
    summary->finished = sqlite3_column_int(row, column);
    sqlite3_reset(row);
}

static void read_failures(creel__db *db, creel__arena *arena, creel__summary *summary)
{
    CREEL__ARRAY(creel__failure_group) groups = {0};
    /* With min(), SQLite takes the other columns from the group's first request. */
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT cause, total, url, error FROM (SELECT"
            " iif(code = 'http' AND status, 'http ' || status, coalesce(code, 'failed')) AS cause,"
            " count(*) AS total, min(request) AS first, error"
            " FROM creel_shelf CROSS JOIN creel_settled USING (request) GROUP BY cause)"
            " JOIN creel_found ON id = first ORDER BY total DESC, cause");

    while (creel__db_row(db, row)) {
        const char *cause = copy_text(arena, row, 0), *error = copy_text(arena, row, 3);

        *CREEL__APPEND(arena, groups) = (creel__failure_group){
            .cause = cause,
            .count = sqlite3_column_int64(row, 1),
            .url = copy_text(arena, row, 2),
            .error = error,
            .has_exact_cause = strcmp(cause, creel_code_name(CREEL_FAILED)) != 0,
            .error_says_more = error && strncmp(cause, "http ", strlen("http ")) != 0};
    }
    summary->failures = groups.list;
    summary->failure_count = groups.count;
}

static void read_tables(creel__db *db, creel__arena *arena, creel__summary *summary)
{
    CREEL__ARRAY(creel__table_summary) tables = {0};
    creel_value pass = sql_int(summary->pass);
    sqlite3_stmt *row = CREEL__SQL(db,
                                   "SELECT table_name, row_count, id FROM creel_types"
                                   " LEFT JOIN creel_type_rows r ON r.type = id AND pass = ?"
                                   " WHERE table_name IN (SELECT name FROM sqlite_schema)"
                                   " ORDER BY table_name",
                                   pass);

    while (creel__db_row(db, row)) {
        sqlite3_stmt *empty = CREEL__SQL(db,
                                         "SELECT field FROM creel_fields WHERE type = ?1"
                                         " AND seen_pass = ?2 AND filled_pass < ?2 ORDER BY id",
                                         sql_int(sqlite3_column_int64(row, 2)), pass);

        *CREEL__APPEND(arena, tables) = (creel__table_summary){
            copy_text(arena, row, 0), sqlite3_column_int64(row, 1), copy_column(db, arena, empty)};
    }
    summary->tables = tables.list;
    summary->table_count = tables.count;
}

static void read_counters(creel__db *db, creel__arena *arena, creel__summary *summary)
{
    CREEL__ARRAY(creel__counter) counters = {0};
    sqlite3_stmt *row =
        CREEL__SQL(db, "SELECT name, value FROM creel_counters WHERE pass = ? ORDER BY name",
                   sql_int(summary->pass));

    while (creel__db_row(db, row))
        *CREEL__APPEND(arena, counters) =
            (creel__counter){copy_text(arena, row, 0), sqlite3_column_int64(row, 1)};
    summary->counters = counters.list;
    summary->counter_count = counters.count;
}

static void read_findings(creel__db *db, creel__arena *arena, creel__summary *summary)
{
    CREEL__ARRAY(creel__finding) findings = {0};
    sqlite3_stmt *row =
        CREEL__SQL(db, "SELECT kind, message, fails FROM creel_findings WHERE pass = ? ORDER BY id",
                   sql_int(summary->pass));

    while (creel__db_row(db, row))
        *CREEL__APPEND(arena, findings) = (creel__finding){
            copy_text(arena, row, 0), copy_text(arena, row, 1), sqlite3_column_int(row, 2)};
    summary->findings = (creel__findings){findings.list, findings.count};
}

static const creel_value *read_watched(creel__db *db, creel__arena *arena, const char *key)
{
    sqlite3_stmt *row = CREEL__SQL(
        db, "SELECT value FROM creel_keys WHERE space = '" CREEL__WATCH_SPACE "' AND key = ?",
        sql_text(key));
    const creel_value *value = NULL;

    while (creel__db_row(db, row)) {
        creel__span packed = creel__column_bytes(row, 0);

        value = creel__value_unpack(arena, &packed);
    }
    return value;
}

const creel__summary *creel__reader_summary(creel__reader *reader, creel__arena *arena)
{
    creel__summary *summary = creel__arena_zalloc(arena, sizeof *summary);

    /* Asked first, so that a crawl which ends meanwhile does not look as if it was killed. */
    summary->running = creel__lock_is_held(reader->db.path);

    creel__db *db = creel__reader_begin(reader);
    read_totals(db, arena, summary);
    summary->shared_crawl =
        *copy_column(db, arena, CREEL__PLAIN_SQL(db, "SELECT crawl FROM creel_worker"));
    read_failures(db, arena, summary);
    read_tables(db, arena, summary);
    read_counters(db, arena, summary);
    read_findings(db, arena, summary);
    summary->per_second = summary->running ? creel__rate_read(db, creel__wall_ms()) : -1;
    summary->waiting = summary->running ? read_watched(db, arena, "waiting") : NULL;
    summary->proxies = read_watched(db, arena, "proxies");
    return creel__reader_end(reader) ? summary : NULL;
}
