/* prune.c: deletes old passes, and gives their room back. */
#include "storage/file/file.h"

#include "storage/search/search.h"

enum {
    WAIT_FOR_READERS_MS = 3000
};

static void delete_passes_before(creel__db *db, long long pass)
{
    static const char *const by_request[] = {"settled", "hops", "anchors", "spares"};
    static const char *const by_pass[] = {"found",      "bodies",    "problems", "counters",
                                          "run_log",    "type_rows", "held",     "findings",
                                          "cell_marks", "updates",   "tallies"};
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

/* Moves the log into the file and empties it, which no reader may be in the middle of. */
static bool empty_log(creel__db *db)
{
    return !creel__db_int(db, CREEL__PLAIN_SQL(db, "PRAGMA wal_checkpoint(TRUNCATE)")) &&
           !db->error;
}

bool creel__file_prune(creel__file *file, int64_t keep, int64_t *pruned)
{
    static const char obstacle[] = "another program is in the middle of reading it; end that "
                                   "program's query or transaction, and prune again";
    creel__db *db = &file->db;
    int64_t oldest_kept = file->tally.pass - (keep > 1 ? keep - 1 : 0);

    *pruned = creel__db_int(db, CREEL__SQL(db, "SELECT count(*) FROM creel_tallies WHERE pass < ?",
                                           sql_int(oldest_kept)));
    /* An earlier prune may have been kept from shrinking it. */
    if (!*pruned && !creel__db_int(db, CREEL__PLAIN_SQL(db, "PRAGMA freelist_count")) &&
        creel__side_size(db->path, "-wal") <= 0)
        return !db->error;
    /* A small write shows whether the log can be emptied, before large ones have filled it. */
    sqlite3_busy_timeout(db->handle, WAIT_FOR_READERS_MS);
    creel__db_begin(db);
    creel__db_exec(db, "PRAGMA user_version = %d", CREEL__FORMAT);
    if (!creel__file_commit(file) || !empty_log(db))
        return creel__db_fail(db, "was not pruned, since it could not shrink: %s", obstacle);
    /* Before, in case we are killed; and after, in case a search has made it anew. */
    creel__search_forget(db->path);
    creel__db_begin(db);
    delete_passes_before(db, oldest_kept);
    creel__archive_prune(db, oldest_kept);
    if (!creel__file_commit(file))
        return false;
    creel__search_forget(db->path);
    return (empty_log(db) && creel__db_exec(db, "VACUUM") && empty_log(db)) ||
           creel__db_fail(db, "was pruned, but could not shrink: %s", obstacle);
}
