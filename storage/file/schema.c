/* schema.c: the tables of a crawl file, and the views that are its stable face.
 *
 * A released step is never edited: a change of format is a new step at the end. Views hold no data,
 * so every migration drops them and makes them anew.
 *
 * A request is three rows, so that the writer appends and never grows a row in place: one in
 * creel_found for good, one in creel_queue while it is pending (or in creel_shelf, if it failed),
 * and one in creel_settled once it has been tried. Only the queue and the shelf hold what is sent.
 */
#include "storage/file/schema.h"

#include "base/plural.h"
#include "storage/file/unreached.h"

#include <stdlib.h>

#define QUEUE_COLUMNS                                                              \
    "host TEXT, priority INTEGER, request INTEGER, depth INTEGER, callback TEXT, " \
    "errback TEXT, attempts INTEGER, due_ms INTEGER, url_with_login TEXT, packed BLOB"

static const char format_1[] =
    "CREATE TABLE creel_crawl(spider TEXT, start_urls TEXT, start_hash BLOB, recipe BLOB,"
    " stripped INTEGER DEFAULT 0);"
    "CREATE TABLE creel_tallies(pass INTEGER PRIMARY KEY, first_request INTEGER,"
    " finished INTEGER DEFAULT 0, pending INTEGER DEFAULT 0, done INTEGER DEFAULT 0,"
    " failed INTEGER DEFAULT 0, skipped INTEGER DEFAULT 0, items INTEGER DEFAULT 0,"
    " held INTEGER DEFAULT 0, warnings INTEGER DEFAULT 0, errors INTEGER DEFAULT 0);"
    "CREATE TABLE creel_run_log(id INTEGER PRIMARY KEY, pass INTEGER, version TEXT,"
    " started_ms INTEGER, stopped_ms INTEGER, ending TEXT, reason TEXT);"

    "CREATE TABLE creel_found(id INTEGER PRIMARY KEY, fingerprint BLOB, pass INTEGER,"
    " parent INTEGER, depth INTEGER, priority INTEGER, method TEXT, callback TEXT, host TEXT,"
    " url TEXT);"
    "CREATE TABLE creel_queue(" QUEUE_COLUMNS ", PRIMARY KEY(host, priority DESC, request))"
    " WITHOUT ROWID;"
    "CREATE TABLE creel_shelf(" QUEUE_COLUMNS ", PRIMARY KEY(request));"
    "CREATE TABLE creel_settled(request INTEGER PRIMARY KEY, claim BLOB, state INTEGER,"
    " status INTEGER, attempts INTEGER, at_ms INTEGER, latency_us INTEGER, size INTEGER,"
    " content_hash TEXT, final_url TEXT, code TEXT, error TEXT);"

    "CREATE TABLE creel_hops(request INTEGER, hop INTEGER, from_url TEXT, to_url TEXT,"
    " status INTEGER, PRIMARY KEY(request, hop)) WITHOUT ROWID;"
    "CREATE TABLE creel_anchors(request INTEGER, position INTEGER, url TEXT, text TEXT,"
    " nofollow INTEGER, PRIMARY KEY(request, position)) WITHOUT ROWID;"
    "CREATE TABLE creel_bodies(id INTEGER PRIMARY KEY, pass INTEGER, request INTEGER, asked BLOB,"
    " ended BLOB, is_inner INTEGER, url TEXT, status INTEGER, headers TEXT, private_headers TEXT,"
    " body BLOB);"
    "CREATE INDEX creel_bodies_by_request ON creel_bodies(request);"
    "CREATE TABLE creel_problems(id INTEGER PRIMARY KEY, pass INTEGER, request INTEGER,"
    " at_ms INTEGER, level TEXT, code TEXT, source TEXT, message TEXT, item TEXT);"
    "CREATE TABLE creel_counters(pass INTEGER, name TEXT, value INTEGER, PRIMARY KEY(pass, name))"
    " WITHOUT ROWID;"
    "CREATE TABLE creel_keys(space TEXT, key TEXT, value BLOB, PRIMARY KEY(space, key));"

    "CREATE TABLE creel_types(id INTEGER PRIMARY KEY, type TEXT, table_name TEXT);"
    "CREATE TABLE creel_type_rows(pass INTEGER, type INTEGER, row_count INTEGER,"
    " PRIMARY KEY(pass, type)) WITHOUT ROWID;"
    /* `types` has a bit for each creel_type met; the passes are the last with the field at all,
     * and the last with something in it. */
    "CREATE TABLE creel_fields(id INTEGER PRIMARY KEY, type INTEGER, field TEXT, column_name TEXT,"
    " types INTEGER DEFAULT 0, seen_pass INTEGER DEFAULT 0, filled_pass INTEGER DEFAULT 0);"
    "CREATE TABLE creel_held(id INTEGER PRIMARY KEY, pass INTEGER, request INTEGER, at_ms INTEGER,"
    " type TEXT, fields BLOB);"
    /* These two are empty unless the file is a worker's, in a shared crawl; see journal.h. */
    "CREATE TABLE creel_worker(id TEXT, crawl TEXT, tables BLOB, roster BLOB);"
    "CREATE TABLE creel_journal(number INTEGER PRIMARY KEY, request INTEGER, at_ms INTEGER,"
    " entry BLOB, items BLOB);"
    /* `item` is the _id of the row in the type's table, or NULL if the item was held back. */
    "CREATE TABLE creel_claims(fingerprint BLOB, request INTEGER, type TEXT, item INTEGER);";

/* A reader shows an older file's missing tables as empty, and its missing columns with their
 * defaults, so a step must mean something without rows of its own making. */
/* clang-format off */
static const char format_2[] =
    /* Cells whose type their column's types would not tell; see cell_marks.h. */
    "CREATE TABLE creel_cell_marks(field INTEGER, item INTEGER, digest INTEGER, pass INTEGER,"
    " PRIMARY KEY(field, item)) WITHOUT ROWID;"
    "CREATE INDEX creel_cell_marks_by_digest ON creel_cell_marks(field, digest);"
    /* The rows that a later item with their key has updated, each by its latest update. */
    "CREATE TABLE creel_updates(pass INTEGER, number INTEGER, type INTEGER, item INTEGER,"
    " PRIMARY KEY(pass, number), UNIQUE(pass, type, item)) WITHOUT ROWID;"
    /* Why a pass's data cannot be trusted, as its last run judged it. */
    "CREATE TABLE creel_findings(id INTEGER PRIMARY KEY, pass INTEGER, kind TEXT, fails INTEGER,"
    " message TEXT);"
    /* See crowds.h. Once their pass is over, the last three columns are emptied. */
    "CREATE TABLE creel_spares(request INTEGER PRIMARY KEY, crowd TEXT, redirected INTEGER,"
    " items INTEGER, errback TEXT, url_with_login TEXT, packed BLOB);"
    "ALTER TABLE creel_run_log ADD COLUMN at_limit INTEGER DEFAULT 0;"
    /* Of an inner response: the request whose page fetched it. */
    "ALTER TABLE creel_bodies ADD COLUMN caller INTEGER;"
    /* See warc/archive.h. A run names its files before it makes any, and `size` is what is
     * committed. A capture is an exchange; if it is a revisit, `original` has the payload. */
    "ALTER TABLE creel_run_log ADD COLUMN warc_folder TEXT;"
    "ALTER TABLE creel_run_log ADD COLUMN warc_prefix TEXT;"
    "CREATE TABLE creel_warc_files(file INTEGER UNIQUE, pass INTEGER, folder TEXT, name TEXT,"
    " size INTEGER);"
    "CREATE TABLE creel_captures(id INTEGER PRIMARY KEY, pass INTEGER, request INTEGER,"
    " is_inner INTEGER, url TEXT, method TEXT, status INTEGER, mime TEXT, digest TEXT,"
    " truncated TEXT, record TEXT, date TEXT, original INTEGER, file INTEGER,"
    " request_offset INTEGER, offset INTEGER, length INTEGER);"
    "CREATE INDEX creel_captures_by_url ON creel_captures(url, digest, pass);"
    ;
/* clang-format on */

static const char *const format_steps[CREEL__FORMAT] = {format_1, format_2};

#define TIME(ms) "strftime('%Y-%m-%dT%H:%M:%fZ', " ms " / 1000.0, 'unixepoch')"
#define RESPONSES "SELECT request, url, status, headers, body, pass, id FROM creel_bodies"

/* clang-format off */
static const struct {
    const char *name, *query;
} views[] = {
    {"creel_requests",
     "SELECT id, url, method,"
     " CASE state WHEN 1 THEN 'done' WHEN 2 THEN 'failed' WHEN 3 THEN 'skipped' ELSE 'pending' END"
     " AS state, status, depth, parent, callback, coalesce(attempts, 0) AS attempts, error, code,"
     " pass, host, priority, coalesce(final_url, url) AS final_url, latency_us / 1e6 AS latency,"
     " size, content_hash, " TIME("at_ms") " AS at"
     " FROM creel_found LEFT JOIN creel_settled ON request = id"},
    /* A second way to a page keeps its response for a replay, but is not a second page. */
    {"creel_responses",
     RESPONSES " WHERE NOT is_inner AND NOT EXISTS (SELECT 1 FROM creel_settled s"
     " WHERE s.request = creel_bodies.request AND state = 3 AND error = 'already stored')"},
    {"creel_inner_responses", RESPONSES " WHERE is_inner"},
    {"creel_archive",
     "SELECT id, request, is_inner, url, method, status, mime,"
     " CASE WHEN original IS NULL THEN 'response' ELSE 'revisit' END AS type, truncated, digest,"
     " folder || '/' || name AS file, offset, length, request_offset, date AS at, c.pass"
     " FROM creel_captures c JOIN creel_warc_files USING (file)"},
    {"creel_redirects",
     "SELECT request, hop, from_url, to_url, status, pass"
     " FROM creel_hops JOIN creel_found ON id = request"},
    {"creel_links",
     "SELECT a.request, coalesce(s.final_url, f.url) AS source, a.url, a.text, a.nofollow, f.pass"
     " FROM creel_anchors a JOIN creel_found f ON f.id = a.request"
     " LEFT JOIN creel_settled s ON s.request = a.request"},
    {"creel_errors",
     "SELECT p.id, request, url, level, code, source, message, item, p.pass, " TIME("at_ms") " AS at"
     " FROM creel_problems p LEFT JOIN creel_found f ON f.id = request"},
    {"creel_runs",
     "SELECT id, pass, " TIME("started_ms") " AS started_at, " TIME("stopped_ms") " AS stopped_at,"
     " (stopped_ms - started_ms) / 1000.0 AS seconds, ending, reason, version FROM creel_run_log"},
    {"creel_passes",
     "SELECT pass, finished, pending, done, failed, skipped, items, held AS held_items,"
     " (SELECT " TIME("min(started_ms)") " FROM creel_run_log r WHERE r.pass = t.pass)"
     " AS started_at FROM creel_tallies t"},
    {"creel_stats", "SELECT name, value, pass FROM creel_counters"},
    {"creel_columns",
     "SELECT t.type, table_name, field, column_name"
     " FROM creel_types t JOIN creel_fields f ON f.type = t.id"},
    /* A page is where a request ended, since timing decides which of its URLs gets there first.
     * Sorting lines up its passes, where a join would need an index on fingerprints. */
    {"creel_changes",
     "WITH RECURSIVE " CREEL__UNREACHED("1", "pass + 1") ","
     " visits AS (SELECT coalesce(claim, fingerprint) AS place, pass, min(id) AS id,"
     " coalesce(final_url, url) AS url, content_hash"
     " FROM creel_found JOIN creel_settled ON request = id"
     " WHERE state = 1 AND content_hash NOT NULL GROUP BY place, pass),"
     " pages AS (SELECT id, pass, url, content_hash, lag(id) OVER same AS last_id,"
     " lag(pass) OVER same AS last_pass, lag(content_hash) OVER same AS last_hash,"
     " lead(pass) OVER same AS next_pass FROM visits"
     " WINDOW same AS (PARTITION BY place ORDER BY pass))"
     " SELECT pass, url, CASE last_pass WHEN pass - 1 THEN 'changed' ELSE 'new' END AS change,"
     " id AS request, CASE last_pass WHEN pass - 1 THEN last_id END AS previous_request,"
     " 0 AS unreachable FROM pages"
     " WHERE pass - 1 IN (SELECT pass FROM creel_tallies)"
     " AND (last_pass IS NOT pass - 1 OR last_hash != content_hash)"
     " UNION ALL SELECT pass + 1, url, 'gone', NULL, id, id IN unreached FROM pages"
     " WHERE pass + 1 IN (SELECT pass FROM creel_tallies WHERE finished)"
     " AND next_pass IS NOT pass + 1"},
};
/* clang-format on */

int creel__schema_format(creel__db *db)
{
    /* One statement, so that a crawl which is creating the file cannot commit in between. */
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version");

    if (!creel__db_row(db, row))
        return 0;

    int application = sqlite3_column_int(row, 0), format = sqlite3_column_int(row, 1);
    bool empty = !application && !format && !sqlite3_column_int(row, 2);
    sqlite3_reset(row);
    if (!empty && (application != CREEL__APPLICATION_ID || format < 1))
        creel__db_fail(db, "is not a crawl file: it is another program's SQLite database");
    else if (format > CREEL__FORMAT)
        creel__db_fail(db,
                       "comes from a newer Creel: it has format %d, and Creel %s reads up to %d",
                       format, CREEL_VERSION, CREEL__FORMAT);
    return format;
}

bool creel__schema_is_ours(creel__db *db)
{
    enum {
        APPLICATION_ID_OFFSET = 68
    };
    sqlite3_file *file = NULL;
    uint32_t id;

    /* Through SQLite's own descriptor: closing one of ours would drop its locks. */
    if (db->handle)
        sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods &&
           file->pMethods->xRead(file, &id, sizeof id, APPLICATION_ID_OFFSET) == SQLITE_OK &&
           be32toh(id) == CREEL__APPLICATION_ID;
}

bool creel__schema_migrate(creel__db *db, const char *const *steps, int from, int to)
{
    if (from == to || !creel__db_begin(db))
        return !db->error;
    for (size_t i = 0; from && i < CREEL__COUNT(views); i++)
        creel__db_exec(db, "DROP VIEW IF EXISTS %s", views[i].name);
    for (int format = from; format < to; format++)
        creel__db_exec(db, "%s", steps[format]);
    for (size_t i = 0; i < CREEL__COUNT(views); i++)
        creel__db_exec(db, "CREATE VIEW %s AS %s", views[i].name, views[i].query);
    return creel__db_exec(db, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                          CREEL__APPLICATION_ID, to);
}

bool creel__schema_upgrade(creel__db *db, int from)
{
    return creel__schema_migrate(db, format_steps, from, CREEL__FORMAT);
}

/* Stands in for a table of the model's that the file lacks, or has with fewer columns. */
static void show_table(creel__db *db, creel__db *model, const char *name, const char *definition)
{
    sqlite3_int64 width = creel__db_int(
        db, CREEL__SQL(db, "SELECT count(*) FROM pragma_table_info(?, 'main')", sql_text(name)));

    if (!width) {
        creel__db_exec(db, "CREATE TEMP %s", definition + strlen("CREATE "));
        return;
    }

    sqlite3_stmt *added =
        CREEL__SQL(model,
                   "SELECT group_concat(printf('%s AS \"%w\"', coalesce(dflt_value, 'NULL'), name))"
                   " FROM pragma_table_info(?) WHERE cid >= ? HAVING count(*)",
                   sql_text(name), sql_int(width));
    while (creel__db_row(model, added))
        creel__db_exec(db, "CREATE TEMP VIEW %s AS SELECT *, %s FROM main.%s", name,
                       creel__column_text(added, 0), name);
}

bool creel__schema_show(creel__db *db, const char *const *steps, int from, int to)
{
    creel__db model = {0};

    if (from == to || db->error)
        return !db->error;
    model.path = creel__strdup(db->path);
    if (sqlite3_open(":memory:", &model.handle) != SQLITE_OK)
        creel__db_fail_sqlite(&model);
    for (int format = 0; format < to; format++)
        creel__db_exec(&model, "%s", steps[format]);

    sqlite3_stmt *table = CREEL__PLAIN_SQL(
        &model, "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name GLOB 'creel_*'");
    while (creel__db_row(&model, table))
        show_table(db, &model, creel__column_text(table, 0), creel__column_text(table, 1));
    for (size_t i = 0; i < CREEL__COUNT(views); i++)
        creel__db_exec(db, "CREATE TEMP VIEW %s AS %s", views[i].name, views[i].query);

    char *error = creel__db_close_with_error(&model);
    if (db->error)
        free(error);
    else
        db->error = error;
    return !db->error;
}

int creel__schema_read(creel__db *db)
{
    int format = creel__schema_format(db);

    if (format)
        creel__schema_show(db, format_steps, format, CREEL__FORMAT);
    return format;
}

creel__fingerprint creel__column_fingerprint(creel__db *db, sqlite3_stmt *row, int column)
{
    creel__span stored = creel__column_bytes(row, column);
    creel__fingerprint_bytes bytes = {{0}};

    if (stored.len == sizeof bytes)
        memcpy(&bytes, stored.data, sizeof bytes);
    else
        creel__db_fail(db, "is damaged: a fingerprint has %zu byte%s", stored.len,
                       creel__plural((int64_t)stored.len));
    return (creel__fingerprint){le64toh(bytes.words[0]), le64toh(bytes.words[1])};
}
