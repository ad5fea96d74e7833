/* upkeep.c: changes to a crawl file between runs: retrying failures, and pruning old passes. */
#include "storage/file/file.h"

#include "storage/search/search.h"
#include "storage/sql/functions.h"

#include <stdlib.h>

#define CHOSEN " WHERE request IN temp.creel_chosen;"

/* Fills a temporary table. Whatever the condition says, only shelved requests get into it. */
static void choose_failures(creel__db *db, const char *condition)
{
    char *sql =
        creel__asprintf("SELECT id FROM (SELECT * FROM creel_requests WHERE id IN"
                        " (SELECT request FROM creel_shelf)) AS creel_requests WHERE (%s\n)",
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
        CREEL__RUN(db,
                   "REPLACE INTO creel_chosen SELECT request FROM creel_shelf WHERE request = ?",
                   sql_int(sqlite3_column_int64(row, 0)));
    sqlite3_finalize(row);
    free(sql);
}

static void uncount_failures(creel__file *file)
{
    CREEL__RUN(
        &file->db,
        "WITH codes AS (SELECT code FROM temp.creel_chosen JOIN creel_settled USING (request)),"
        " undone AS (SELECT 'requests/failed' AS name, count(*) AS total FROM codes"
        " UNION ALL SELECT 'requests/failed/' || code, count(*) FROM codes GROUP BY code)"
        " UPDATE creel_counters SET value = max(value - total, 0) FROM undone"
        " WHERE pass = ? AND creel_counters.name = undone.name",
        sql_int(file->tally.pass));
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
    choose_failures(db, condition);
    *queued = creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM temp.creel_chosen"));
    uncount_failures(file);
    creel__db_exec(db, "UPDATE creel_shelf SET attempts = 0, due_ms = 0" CHOSEN
                       "INSERT INTO creel_queue SELECT * FROM creel_shelf" CHOSEN
                       "DELETE FROM creel_shelf" CHOSEN "DELETE FROM creel_settled" CHOSEN
                       "DELETE FROM creel_hops" CHOSEN "DELETE FROM creel_anchors" CHOSEN
                       "DELETE FROM creel_bodies" CHOSEN "DROP TABLE temp.creel_chosen");
    file->tally.requests[CREEL__FAILED] -= *queued;
    file->tally.requests[CREEL__PENDING] += *queued;
    file->tally.finished &= !*queued;
    return creel__file_commit(file);
}

static void delete_passes_before(creel__db *db, long long pass)
{
    static const char *const by_request[] = {"settled", "hops", "anchors"};
    static const char *const by_pass[] = {"found",     "bodies", "problems", "counters", "run_log",
                                          "type_rows", "held",   "findings", "tallies"};
    long long first_kept =
        creel__db_int(db, CREEL__SQL(db, "SELECT first_request FROM creel_tallies WHERE pass = ?",
                                     sql_int(pass)));
    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(db, "SELECT table_name FROM creel_types"
                             " WHERE table_name IN (SELECT name FROM sqlite_schema)");

    while (creel__db_row(db, row))
        creel__db_exec(db, "DELETE FROM \"%w\" WHERE _pass < %lld", creel__column_text(row, 0),
                       pass);
    for (size_t i = 0; i < CREEL__COUNT(by_request); i++)
        creel__db_exec(db, "DELETE FROM creel_%s WHERE request < %lld", by_request[i], first_kept);
    for (size_t i = 0; i < CREEL__COUNT(by_pass); i++)
        creel__db_exec(db, "DELETE FROM creel_%s WHERE pass < %lld", by_pass[i], pass);
}

bool creel__file_prune(creel__file *file, int64_t keep, int64_t *pruned)
{
    creel__db *db = &file->db;
    int64_t oldest_kept = file->tally.pass - (keep > 1 ? keep - 1 : 0);

    *pruned = creel__db_int(db, CREEL__SQL(db, "SELECT count(*) FROM creel_tallies WHERE pass < ?",
                                           sql_int(oldest_kept)));
    if (!*pruned || !creel__db_begin(db))
        return !db->error;
    /* Before, in case we are killed; and after, in case a search has made it anew. */
    creel__search_forget(db->path);
    delete_passes_before(db, oldest_kept);
    if (!creel__file_commit(file))
        return false;
    creel__search_forget(db->path);
    return creel__db_exec(db, "VACUUM");
}
