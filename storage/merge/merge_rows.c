/* merge_rows.c: takes one outcome for each request, and gives the requests ids of one series.
 *
 * Fingerprints are what the files have in common. The work is done in temporary tables, so memory
 * does not grow with the crawl, but for the items' claims. */
#include "storage/merge/merging.h"

#include "http/request.h"

static const char work_tables[] =
    /* The shortest, and then the earliest, way to each request. */
    "CREATE TEMP TABLE creel_ways(fingerprint BLOB PRIMARY KEY, parent BLOB, depth, at_ms,"
    " request);"
    /* Each time that a page made a dont-filter request. */
    "CREATE TEMP TABLE creel_unfiltered(child BLOB, parent BLOB, part, number);"
    "CREATE INDEX temp.creel_unfiltered_by_parent ON creel_unfiltered(parent);"
    "CREATE TEMP TABLE creel_retried(fingerprint BLOB PRIMARY KEY, attempts, due_ms);"
    /* Outcomes that led, by dont-filter requests, to one that no file has settled. */
    "CREATE TEMP TABLE creel_incomplete(part, number, PRIMARY KEY(part, number)) WITHOUT ROWID;"
    /* The best, and then the earliest, outcome of each; and every one that had no request. */
    "CREATE TEMP TABLE creel_chosen(fingerprint BLOB UNIQUE, rank, at_ms, part INTEGER, number,"
    " old_id INTEGER, claim BLOB, repeats DEFAULT 0);"
    "CREATE TEMP TABLE creel_ids(id INTEGER PRIMARY KEY, fingerprint BLOB UNIQUE)";

static const char find_incomplete[] =
    "CREATE INDEX temp.creel_unfiltered_by_child ON creel_unfiltered(child);"
    "WITH open(request) AS (SELECT child FROM creel_unfiltered"
    " WHERE NOT EXISTS (SELECT 1 FROM creel_chosen WHERE fingerprint = child)"
    " UNION SELECT parent FROM open JOIN creel_unfiltered ON child = request)"
    " INSERT OR IGNORE INTO creel_incomplete SELECT part, number FROM creel_unfiltered"
    " WHERE child IN open";

static const char number_requests[] =
    "CREATE INDEX temp.creel_chosen_by_id ON creel_chosen(part, old_id);"
    "CREATE INDEX temp.creel_chosen_by_claim ON creel_chosen(claim, rank, at_ms, part, number);"
    /* Of the pages that ended on one URL, the first is stored. */
    "UPDATE creel_chosen SET repeats = 1 WHERE rowid != (SELECT rowid FROM creel_chosen first"
    " WHERE first.claim = creel_chosen.claim ORDER BY rank, at_ms, part, number LIMIT 1);"
    /* Dont-filter requests go with the outcome that made them, since no filter pairs them up. */
    "CREATE TEMP TABLE creel_orphans AS WITH orphans(orphan) AS ("
    " SELECT child FROM creel_unfiltered u JOIN creel_chosen c ON c.fingerprint = parent"
    " GROUP BY child HAVING NOT max(NOT repeats AND u.part = c.part AND u.number = c.number)"
    " UNION SELECT child FROM orphans JOIN creel_unfiltered ON parent = orphan) SELECT * FROM "
    "orphans;"
    "DELETE FROM creel_chosen WHERE fingerprint IN creel_orphans;"
    "DELETE FROM creel_ways WHERE fingerprint IN creel_orphans;"
    /* A link to a URL that a redirect had ended on was never queued. */
    "INSERT INTO creel_ids(fingerprint) SELECT fingerprint FROM creel_ways w"
    " WHERE EXISTS (SELECT 1 FROM creel_chosen WHERE fingerprint = w.fingerprint)"
    " OR NOT EXISTS (SELECT 1 FROM creel_chosen WHERE claim = w.fingerprint)"
    " ORDER BY depth, at_ms, rowid;"
    /* These were found by a worker whose file is not here. */
    "INSERT OR IGNORE INTO creel_ids(fingerprint) SELECT fingerprint FROM creel_chosen"
    " WHERE fingerprint NOT NULL ORDER BY at_ms, rowid";

static bool is_unfiltered(const creel__queued *queued)
{
    creel__arena arena = {0};
    creel_request request = {.arena = &arena};

    creel__request_unpack(&request, queued->packed);
    creel__arena_clear(&arena);
    return request.dont_filter;
}

/* Where an entry is, and what it is about. */
typedef struct origin {
    creel_value fingerprint, at_ms, part, number;
} origin;

static void note_children(creel__db *db, creel__part *part, creel__journal_entry *entry,
                          const origin *from)
{
    creel__fingerprint_bytes bytes;
    creel__queued child;
    creel__span request;

    while (creel__child_read(&entry->children, &child.fingerprint, &request) &&
           creel__queued_read(request, &child)) {
        creel_value fingerprint = sql_fingerprint(child.fingerprint, &bytes);

        CREEL__RUN(db,
                   "INSERT INTO creel_ways VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                   " SET parent = ?2, depth = ?3, at_ms = ?4, request = ?5"
                   " WHERE (?3, ?4) < (depth, at_ms)",
                   fingerprint, from->fingerprint, sql_int(child.depth), from->at_ms,
                   sql_blob(request));
        if (entry->kind == CREEL__ROOT_ENTRY)
            part->roots_digest = creel__roots_digest(part->roots_digest, child.fingerprint);
        else if (is_unfiltered(&child))
            CREEL__RUN(db, "INSERT INTO creel_unfiltered VALUES (?, ?, ?, ?)", fingerprint,
                       from->fingerprint, from->part, from->number);
    }
}

/* The second reading only chooses again, now that the incomplete outcomes are known. */
static void read_journal(creel__db *db, creel__part *part, int64_t index, bool is_second)
{
    static const int ranks[CREEL__ROOT_ENTRY + 1] = {[CREEL__SKIPPED] = 2, [CREEL__FAILED] = 4};
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        &part->db, "SELECT number, entry, request, at_ms FROM creel_journal ORDER BY number");
    creel__journal_entry entry;

    for (int64_t number = 0; !db->error && creel__journal_next(&part->db, row, &number, &entry);) {
        creel__fingerprint_bytes own, claim;
        creel_value fingerprint = entry.kind == CREEL__ROOT_ENTRY
                                      ? sql_text(NULL)
                                      : sql_fingerprint(entry.fingerprint, &own);
        int64_t at_ms = sqlite3_column_int64(row, 3), rank = ranks[entry.kind];

        if (is_second)
            rank += creel__db_int(
                db, CREEL__SQL(
                        db, "SELECT count(*) FROM creel_incomplete WHERE part = ? AND number = ?",
                        sql_int(index), sql_int(number)));
        if (entry.kind == CREEL__PENDING)
            CREEL__RUN(db,
                       "INSERT INTO creel_retried VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
                       " SET attempts = ?2, due_ms = ?3 WHERE ?2 > attempts",
                       fingerprint, sql_int(entry.attempts), sql_int(entry.due_ms));
        else
            CREEL__RUN(
                db,
                "INSERT INTO creel_chosen VALUES (?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE"
                " SET rank = ?2, at_ms = ?3, part = ?4, number = ?5, old_id = ?6, claim = ?7"
                " WHERE (?2, ?3) < (rank, at_ms)",
                fingerprint, sql_int(rank), sql_int(at_ms), sql_int(index), sql_int(number),
                sql_id(sqlite3_column_int64(row, 2)),
                entry.claims_url ? sql_fingerprint(entry.claim, &claim) : sql_text(NULL));
        if (!is_second)
            note_children(db, part, &entry,
                          &(origin){fingerprint, sql_int(at_ms), sql_int(index), sql_int(number)});
    }
}

/* A dead worker's outcome is the earlier, but only the later one's dont-filter requests may have
 * been fetched. To choose the earlier would throw their results away. */
static void choose_outcomes(creel__merging *merging)
{
    creel__db *db = &merging->file->db;

    for (size_t i = 0; i < merging->parts.count; i++)
        read_journal(db, &merging->parts.list[i], (int64_t)i, false);
    creel__db_exec(db, "%s", find_incomplete);
    if (!creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT EXISTS (SELECT 1 FROM creel_incomplete)")))
        return;
    creel__db_exec(db, "DELETE FROM creel_chosen");
    for (size_t i = 0; i < merging->parts.count; i++)
        read_journal(db, &merging->parts.list[i], (int64_t)i, true);
}

/* The request's id in the merged file, or 0 if another outcome of it was chosen. */
static int64_t new_id(creel__db *db, int64_t part, int64_t old_id)
{
    return creel__db_int(db,
                         CREEL__SQL(db,
                                    "SELECT id FROM creel_chosen JOIN creel_ids USING (fingerprint)"
                                    " WHERE part = ? AND old_id = ?",
                                    sql_int(part), sql_int(old_id)));
}

static sqlite3_stmt *prepare_insert(creel__db *db, const char *table, int columns)
{
    creel__buffer sql = {0};

    creel__buffer_printf(&sql, "INSERT INTO %s VALUES (?", table);
    while (--columns > 0)
        creel__buffer_add_text(&sql, ", ?");
    creel__buffer_add_char(&sql, ')');

    sqlite3_stmt *insert = creel__db_prepare(db, creel__buffer_text(&sql));
    creel__buffer_free(&sql);
    return insert;
}

/* Copies the rows that belong to a chosen outcome or to no request. Where `key` is not the column
 * "id", rows get new ids of their own. */
static void copy_rows(creel__merging *merging, size_t index, const char *table, const char *key)
{
    creel__db *db = &merging->file->db, *from = &merging->parts.list[index].db;
    sqlite3_stmt *row = creel__db_prepare(
        from, creel__arena_printf(merging->arena, "SELECT %s, * FROM %s", key, table));
    int columns = sqlite3_column_count(row) - 1, key_at = 0, id_at = 0;
    sqlite3_stmt *insert = prepare_insert(db, table, columns);

    for (int i = 1; i <= columns; i++) {
        if (strcmp(sqlite3_column_name(row, i), key) == 0)
            key_at = i;
        else if (strcmp(sqlite3_column_name(row, i), "id") == 0)
            id_at = i;
    }
    while (!db->error && creel__db_row(from, row)) {
        int64_t old_id = sqlite3_column_int64(row, 0);
        creel_value id = sql_id(old_id ? new_id(db, (int64_t)index, old_id) : 0);

        if (old_id && !id.integer)
            continue;
        for (int i = 1; i <= columns; i++) {
            if (i == key_at || i == id_at)
                creel__db_bind_value(db, insert, i, i == key_at ? &id : NULL);
            else if (sqlite3_bind_value(insert, i, sqlite3_column_value(row, i)) != SQLITE_OK)
                creel__db_fail_sqlite(db);
        }
        creel__db_run(db, insert);
    }
    sqlite3_finalize(insert);
    sqlite3_finalize(row);
}

static void add_counters(creel__db *db, creel__db *from)
{
    sqlite3_stmt *row = CREEL__PLAIN_SQL(from, "SELECT name, value FROM creel_counters");

    while (creel__db_row(from, row))
        CREEL__RUN(db,
                   "INSERT INTO creel_counters VALUES (1, ?, ?)"
                   " ON CONFLICT DO UPDATE SET value = value + ?2",
                   sql_text(creel__column_text(row, 0)), sql_int(sqlite3_column_int64(row, 1)));
}

static void copy_part(creel__merging *merging, size_t index)
{
    static const char *const by_request[] = {"creel_settled", "creel_shelf",   "creel_hops",
                                             "creel_anchors", "creel_bodies",  "creel_problems",
                                             "creel_spares",  "creel_captures"};

    copy_rows(merging, index, "creel_found", "id");
    for (size_t i = 0; i < CREEL__COUNT(by_request); i++)
        copy_rows(merging, index, by_request[i], "request");
    copy_rows(merging, index, "creel_warc_files", "NULL");
    add_counters(&merging->file->db, &merging->parts.list[index].db);
}

static void queue_the_unsettled(creel__file *file)
{
    creel__db *db = &file->db;
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT id, fingerprint, request, attempts, due_ms FROM creel_ids JOIN creel_ways"
            " USING (fingerprint) LEFT JOIN creel_retried USING (fingerprint)"
            " WHERE NOT EXISTS (SELECT 1 FROM creel_chosen WHERE creel_chosen.fingerprint = "
            "creel_ids.fingerprint)");

    while (creel__db_row(db, row)) {
        creel__queued request = {.id = sqlite3_column_int64(row, 0),
                                 .fingerprint = creel__column_fingerprint(db, row, 1),
                                 .attempts = (uint32_t)sqlite3_column_int64(row, 3),
                                 .due_ms = sqlite3_column_int64(row, 4)};

        if (creel__queued_read(creel__column_bytes(row, 2), &request))
            creel__queue_add(file, &request);
    }
}

#define REPEATS " IN (SELECT id FROM creel_chosen JOIN creel_ids USING (fingerprint) WHERE repeats)"

static void link_requests(creel__db *db)
{
    creel__db_exec(db,
                   "UPDATE creel_found SET parent = (SELECT id FROM creel_ways JOIN creel_ids"
                   " ON creel_ids.fingerprint = creel_ways.parent"
                   " WHERE creel_ways.fingerprint = creel_found.fingerprint);"
                   "UPDATE creel_settled SET state = %d, code = %Q, error = 'already stored',"
                   " claim = NULL, content_hash = NULL WHERE request" REPEATS ";"
                   "DELETE FROM creel_anchors WHERE request" REPEATS,
                   CREEL__SKIPPED, creel_code_name(CREEL_DROPPED));
}

/* In the order that they were scraped, as one crawl would have. Returns how many were dropped. */
static int64_t write_items(creel__merging *merging)
{
    creel__file *file = merging->file;
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        &file->db,
        "SELECT part, number, id, at_ms FROM creel_chosen LEFT JOIN creel_ids USING (fingerprint)"
        " WHERE NOT repeats ORDER BY at_ms, part, number");
    creel__seen claimed = {0};
    int64_t dropped = 0;

    while (creel__db_row(&file->db, row)) {
        creel__db *from = &merging->parts.list[sqlite3_column_int64(row, 0)].db;
        creel__outcome outcome = {.request.id = sqlite3_column_int64(row, 2),
                                  .at_ms = sqlite3_column_int64(row, 3)};
        sqlite3_stmt *entry = CREEL__SQL(from, "SELECT items FROM creel_journal WHERE number = ?",
                                         sql_int(sqlite3_column_int64(row, 1)));
        creel__span packed =
            creel__db_row(from, entry) ? creel__column_bytes(entry, 0) : creel__span_of(NULL);

        while (packed.len && !from->error) {
            const creel_item *item = creel__item_unpack(&outcome.arena, &packed);

            if (!item)
                creel__db_fail(from, "is damaged: an item in its journal cannot be read");
            else if (creel__seen_claim_keys(&claimed, item))
                creel__file_write_item(file, &outcome, item);
            else
                dropped++;
        }
        sqlite3_reset(entry);
        creel__arena_clear(&outcome.arena);
    }
    creel__seen_clear(&claimed);
    return dropped;
}

/* Counters of work, such as downloads, are sums. Those of results must match the rows. */
static void recount(creel__file *file, int64_t dropped_items)
{
    creel__db *db = &file->db;
    creel__tally *tally = &file->tally;

    for (int state = CREEL__DONE; state <= CREEL__SKIPPED; state++)
        tally->requests[state] =
            creel__db_int(db, CREEL__SQL(db, "SELECT count(*) FROM creel_settled WHERE state = ?",
                                         sql_int(state)));
    tally->errors = creel__db_int(
        db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM creel_problems WHERE level = 'error'"));
    tally->warnings = creel__db_int(
        db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM creel_problems WHERE level != 'error'"));
    creel__db_exec(
        db,
        "DELETE FROM creel_counters WHERE name GLOB 'requests/failed/*';"
        "REPLACE INTO creel_counters VALUES (1, 'requests/done', %lld),"
        " (1, 'requests/failed', %lld), (1, 'requests/skipped', %lld), (1, 'items/scraped', %lld);"
        "REPLACE INTO creel_counters SELECT 1, 'requests/failed/' || code, count(*)"
        " FROM creel_settled WHERE state = %d GROUP BY code;"
        "REPLACE INTO creel_counters SELECT 1, 'requests/dropped/already stored', count(*)"
        " FROM creel_settled WHERE error = 'already stored';"
        "INSERT INTO creel_counters VALUES (1, 'items/dropped/duplicate', %lld)"
        " ON CONFLICT DO UPDATE SET value = value + excluded.value;"
        "DELETE FROM creel_counters WHERE value = 0",
        (long long)tally->requests[CREEL__DONE], (long long)tally->requests[CREEL__FAILED],
        (long long)tally->requests[CREEL__SKIPPED], (long long)tally->items, CREEL__FAILED,
        (long long)dropped_items);
}

void creel__merge_rows(creel__merging *merging)
{
    creel__file *file = merging->file;
    creel__db *db = &file->db;

    creel__db_exec(db, "%s", work_tables);
    choose_outcomes(merging);
    creel__db_exec(db, "%s", number_requests);
    for (size_t i = 0; i < merging->parts.count; i++)
        copy_part(merging, i);
    queue_the_unsettled(file);
    link_requests(db);
    recount(file, write_items(merging));
}
