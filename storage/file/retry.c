/* retry.c: queues again the requests that failed, and those that ended in a crowd. */
#include "storage/file/file.h"

#include "storage/search/search.h"
#include "storage/sql/functions.h"

#include <stdlib.h>

#define CHOSEN " WHERE request IN temp.creel_chosen;"

#define RETRIABLE                                                                \
    "SELECT request FROM creel_shelf UNION ALL SELECT request FROM creel_spares" \
    " WHERE request >= (SELECT max(first_request) FROM creel_tallies)"           \
    " AND crowd IN (SELECT crowd FROM (" CREEL__CROWDS "))"

/* Fills a temporary table. Whatever the condition says, only requests that can be sent stay in it.
 */
static void choose(creel__db *db, const char *condition)
{
    char *sql = creel__asprintf("SELECT id FROM (SELECT * FROM creel_requests WHERE id IN"
                                " (" RETRIABLE ")) AS creel_requests WHERE (%s\n)",
                                condition ? condition : "1");
    sqlite3_stmt *row = NULL;
    const char *tail = "";

    if (creel__db_exec(db, "CREATE TEMP TABLE creel_chosen(request INTEGER PRIMARY KEY)")) {
        if (sqlite3_prepare_v2(db->handle, sql, -1, &row, &tail) != SQLITE_OK)
            creel__db_fail(db, "cannot use that condition: %s", sqlite3_errmsg(db->handle));
        else if (*tail)
            creel__db_fail(db, "cannot use that condition: it must be one expression");
    }
    while (creel__db_row(db, row))
        CREEL__RUN(db, "REPLACE INTO creel_chosen VALUES (?)",
                   sql_int(sqlite3_column_int64(row, 0)));
    sqlite3_finalize(row);
    creel__db_exec(db, "DELETE FROM creel_chosen WHERE request NOT IN (" RETRIABLE ")");
    free(sql);
}

static void uncount(creel__file *file)
{
    creel__db *db = &file->db;
    sqlite3_stmt *row = CREEL__PLAIN_SQL(db, "SELECT state, count(*) FROM creel_settled"
                                             " WHERE request IN temp.creel_chosen"
                                             " AND state BETWEEN 1 AND 3 GROUP BY state");

    while (creel__db_row(db, row))
        file->tally.requests[sqlite3_column_int(row, 0)] -= sqlite3_column_int64(row, 1);
    CREEL__RUN(db,
               "WITH ends AS (SELECT * FROM creel_settled WHERE request IN temp.creel_chosen),"
               " undone(name, total) AS (SELECT 'requests/' ||"
               " CASE state WHEN 1 THEN 'done' WHEN 2 THEN 'failed' ELSE 'skipped' END, count(*)"
               " FROM ends GROUP BY state"
               " UNION ALL SELECT 'requests/failed/' || code, count(*) FROM ends WHERE state = 2"
               " GROUP BY code"
               " UNION ALL SELECT 'requests/dropped/' || error, count(*) FROM ends WHERE state = 3"
               " GROUP BY error"
               " UNION ALL SELECT 'items/scraped', coalesce(sum(items), 0) FROM creel_spares"
               " WHERE request IN temp.creel_chosen)"
               " UPDATE creel_counters SET value = max(value - total, 0) FROM undone"
               " WHERE pass = ? AND creel_counters.name = undone.name",
               sql_int(file->tally.pass));
}

#define SPARED " IN (SELECT request FROM creel_spares JOIN temp.creel_chosen USING (request))"

/* What was made of the wrong page goes. A row with a key stays, since another page may have filled
 * part of it, and the right page will update it. */
static void take_back_items(creel__file *file)
{
    creel__db *db = &file->db;
    creel__tally *tally = &file->tally;

    if (!creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT 1 FROM creel_spares WHERE request" SPARED)))
        return;

    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT id, table_name, (SELECT group_concat(printf('\"%w\" IS NULL', c.name), ' OR ')"
            " FROM pragma_index_list(table_name) i, pragma_index_info(i.name) c"
            " WHERE i.name GLOB 'creel_key_*') FROM creel_types"
            " WHERE table_name IN (SELECT name FROM sqlite_schema)");
    while (creel__db_row(db, row)) {
        const char *lacks_key = creel__column_text(row, 2);

        creel__db_exec(db, "DELETE FROM \"%w\" WHERE (%s) AND _request" SPARED,
                       creel__column_text(row, 1), lacks_key ? lacks_key : "1");
        CREEL__RUN(
            db, "UPDATE creel_type_rows SET row_count = row_count - ? WHERE pass = ? AND type = ?",
            sql_int(sqlite3_changes(db->handle)), sql_int(tally->pass),
            sql_int(sqlite3_column_int64(row, 0)));
    }
    creel__db_exec(db, "DELETE FROM creel_claims WHERE request" SPARED
                       "; DELETE FROM creel_held WHERE request" SPARED);

    int64_t held = sqlite3_changes(db->handle);
    tally->held -= held;
    tally->items -=
        creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT sum(items) FROM creel_spares" CHOSEN)) -
        held;
}

bool creel__file_retry(creel__file *file, const char *condition, int64_t *queued)
{
    creel__db *db = &file->db;

    *queued = 0;
    if (creel__file_shared_crawl(file))
        return creel__db_fail(db, "is one worker's part of a shared crawl; join the parts with "
                                  "`creel merge`, and retry in the merged file");
    if (!creel__file_can_crawl(file) || !creel__db_begin(db))
        return false;
    if (creel__sql_functions_add(db->handle) != SQLITE_OK)
        creel__db_fail_sqlite(db);
    creel__crowds_add_function(db);
    choose(db, condition);
    *queued = creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM temp.creel_chosen"));
    uncount(file);
    take_back_items(file);
    creel__db_exec(db, "UPDATE creel_shelf SET attempts = 0, due_ms = 0" CHOSEN
                       "INSERT INTO creel_queue SELECT * FROM creel_shelf" CHOSEN
                       "INSERT INTO creel_queue SELECT host, priority, request, depth, callback,"
                       " errback, 0, 0, url_with_login, packed"
                       " FROM creel_spares JOIN creel_found ON id = request" CHOSEN
                       "DELETE FROM creel_spares" CHOSEN "DELETE FROM creel_shelf" CHOSEN
                       "DELETE FROM creel_settled" CHOSEN "DELETE FROM creel_hops" CHOSEN
                       "DELETE FROM creel_anchors" CHOSEN "DELETE FROM creel_bodies" CHOSEN
                       "DROP TABLE temp.creel_chosen");
    if (*queued) {
        CREEL__RUN(db, "DELETE FROM creel_findings WHERE pass = ?", sql_int(file->tally.pass));
        creel__search_forget(db->path);
    }
    file->tally.requests[CREEL__PENDING] += *queued;
    file->tally.finished &= !*queued;
    return creel__file_commit(file);
}
