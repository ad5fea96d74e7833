/* queue.c: requests in the file. The queue holds only those that are pending, in the order in which
 * each host's are wanted, so a refill costs the same however long the crawl has run. */
#include "storage/file/file.h"

#include "storage/file/logins.h"

#include <stdlib.h>

enum {
    /* A refill that passes over this many deeper requests makes an index by depth worth its cost.
     */
    MAX_PASSED_OVER = 20000,
    URLS_BETWEEN_TRAP_CHECKS = 64
};

#define THAT_REQUEST " WHERE host = ?1 AND priority = ?2 AND request = ?3"
#define QUEUED_COLUMNS \
    "SELECT request, depth, priority, errback, attempts, due_ms, url_with_login, packed"

static void watch_for_traps(creel__file *file, const char *url, const creel__queued *request)
{
    creel__traps_note(file->traps, url, request->depth);
    if (file->warned_of_trap || request->id % URLS_BETWEEN_TRAP_CHECKS)
        return;

    const char *trap = creel__traps_describe(file->traps, &file->scratch);
    if (trap)
        creel_log(CREEL_WARNING, "so far, %s", trap);
    file->warned_of_trap = trap != NULL;
}

void creel__queue_add(creel__file *file, const creel__queued *request)
{
    const char *url = creel__without_logins(&file->scratch, request->url);
    creel_value host = sql_text(request->host), callback = sql_text(request->callback);
    creel__fingerprint_bytes bytes;

    CREEL__RUN(&file->db, "INSERT INTO creel_found VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               sql_int(request->id), sql_fingerprint(request->fingerprint, &bytes),
               sql_int(file->tally.pass), sql_id(request->parent), sql_int(request->depth),
               sql_int(request->priority), sql_text(request->method), callback, host,
               sql_text(url));
    CREEL__RUN(&file->db, "INSERT INTO creel_queue VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", host,
               sql_int(request->priority), sql_int(request->id), sql_int(request->depth), callback,
               sql_text(request->errback), sql_int(request->attempts), sql_int(request->due_ms),
               sql_text(url == request->url ? NULL : request->url), sql_blob(request->packed));
    file->tally.requests[CREEL__PENDING]++;
    if (file->traps)
        watch_for_traps(file, url, request);
}

void creel__queue_settle(creel__file *file, const creel__outcome *outcome)
{
    const creel__queued *request = &outcome->request;
    creel_value host = sql_text(request->host), priority = sql_int(request->priority);
    creel_value id = sql_int(request->id), none = {.type = CREEL_NULL};
    creel__db *db = &file->db;
    creel__fingerprint_bytes bytes;

    if (outcome->state == CREEL__FAILED)
        CREEL__RUN(db, "INSERT INTO creel_shelf SELECT * FROM creel_queue" THAT_REQUEST, host,
                   priority, id);
    if (outcome->state == CREEL__PENDING)
        CREEL__RUN(db, "UPDATE creel_queue SET attempts = ?4, due_ms = ?5" THAT_REQUEST, host,
                   priority, id, sql_int(request->attempts), sql_int(request->due_ms));
    else
        CREEL__RUN(db, "DELETE FROM creel_queue" THAT_REQUEST, host, priority, id);
    /* Going on would store its rows twice. */
    if (sqlite3_changes(db->handle) != 1)
        creel__db_fail(db, "was given a result for request %lld, which is not pending",
                       (long long)request->id);

    CREEL__RUN(db, "REPLACE INTO creel_settled VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
               outcome->claims_url ? sql_fingerprint(outcome->claim, &bytes) : none,
               sql_int(outcome->state), sql_id(outcome->status), sql_int(request->attempts),
               sql_int(outcome->at_ms), sql_id((int64_t)(outcome->latency * 1e6)),
               outcome->status ? sql_int(outcome->bytes) : none, sql_text(outcome->content_hash),
               sql_text(creel__without_logins(&file->scratch, outcome->final_url)),
               sql_text(outcome->code ? creel_code_name(outcome->code) : NULL),
               sql_text(creel__without_logins(&file->scratch, outcome->error)));
    file->tally.requests[CREEL__PENDING]--;
    file->tally.requests[outcome->state]++;
    creel__crowds_note(&file->crowds, db, outcome,
                       file->tally.requests[CREEL__DONE] + file->tally.requests[CREEL__SKIPPED]);
}

static bool each_fingerprint(creel__store *store,
                             void (*visit)(creel__fingerprint fingerprint, bool claimed,
                                           void *data),
                             void *data, int64_t *last_id)
{
    static const struct {
        const char *sql;
        bool claimed;
    } sources[] = {
        {"SELECT fingerprint FROM creel_found WHERE id >= ?", false},
        {"SELECT claim FROM creel_settled WHERE request >= ? AND claim NOT NULL", true},
        {"SELECT fingerprint FROM creel_claims WHERE ?", true},
    };
    creel__file *file = creel__file_of(store);
    creel__db *db = &file->db;
    creel_value first = sql_int(file->tally.first_request);

    for (size_t i = 0; i < CREEL__COUNT(sources); i++) {
        sqlite3_stmt *row = CREEL__SQL(db, sources[i].sql, first);

        while (creel__db_row(db, row))
            visit(creel__column_fingerprint(db, row, 0), sources[i].claimed, data);
    }
    *last_id = creel__db_int(
        db, CREEL__SQL(db, "SELECT max(? - 1, coalesce(max(id), 0)) FROM creel_found", first));
    return creel__file_sound(file);
}

static bool count_pending(creel__store *store, int64_t *count)
{
    creel__file *file = creel__file_of(store);

    *count =
        creel__db_int(&file->db, CREEL__PLAIN_SQL(&file->db, "SELECT count(*) FROM creel_queue"));
    return creel__file_sound(file);
}

/* One seek for each host, however many requests it has. */
static bool each_host(creel__store *store, const char *after, size_t limit,
                      void (*visit)(const char *host, void *data), void *data)
{
    creel__file *file = creel__file_of(store);
    sqlite3_stmt *row =
        CREEL__SQL(&file->db,
                   "WITH RECURSIVE hosts(name) AS (SELECT ?1 UNION ALL"
                   " SELECT (SELECT min(host) FROM creel_queue WHERE host > name) FROM hosts"
                   " WHERE name NOT NULL LIMIT ?2 OFFSET 1) SELECT name FROM hosts"
                   " WHERE name NOT NULL",
                   sql_text(after), sql_int((int64_t)limit));

    while (creel__db_row(&file->db, row))
        visit(creel__column_text(row, 0), data);
    return creel__file_sound(file);
}

static bool each_backlog(creel__store *store, const char *host, bool by_depth,
                         void (*visit)(const creel__backlog *backlog, void *data), void *data)
{
    creel__file *file = creel__file_of(store);
    sqlite3_stmt *row = CREEL__SQL(
        &file->db,
        by_depth
            ? "SELECT count(*), depth, max(priority) FROM creel_queue WHERE host = ? GROUP BY depth"
            : "SELECT count(*), 0, max(priority) FROM creel_queue WHERE host = ? GROUP BY host",
        sql_text(host));

    while (creel__db_row(&file->db, row))
        visit(&(creel__backlog){sqlite3_column_int64(row, 0),
                                (uint32_t)sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2)},
              data);
    return creel__file_sound(file);
}

static int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

static void visit_queued(creel__db *db, const char *host, sqlite3_stmt *row,
                         void (*visit)(const creel__queued *request, void *data), void *data)
{
    int64_t id = sqlite3_column_int64(row, 0);
    const char *url_with_login = creel__column_text(row, 6);
    sqlite3_stmt *found = CREEL__SQL(db,
                                     "SELECT fingerprint, parent, method, callback, url"
                                     " FROM creel_found WHERE id = ? AND url NOT NULL",
                                     sql_int(id));

    if (!creel__db_row(db, found)) {
        creel__db_fail(db, "is damaged: queued request %lld is missing", (long long)id);
        return;
    }
    visit(&(creel__queued){.id = id,
                           .fingerprint = creel__column_fingerprint(db, found, 0),
                           .parent = sqlite3_column_int64(found, 1),
                           .method = creel__column_text(found, 2),
                           .callback = creel__column_text(found, 3),
                           .url = url_with_login ? url_with_login : creel__column_text(found, 4),
                           .host = host,
                           .depth = (uint32_t)sqlite3_column_int64(row, 1),
                           .priority = sqlite3_column_int(row, 2),
                           .errback = creel__column_text(row, 3),
                           .attempts = (uint32_t)sqlite3_column_int64(row, 4),
                           .due_ms = sqlite3_column_int64(row, 5),
                           .packed = creel__column_bytes(row, 7)},
          data);
    sqlite3_reset(found);
}

/* A depth limit works on one level at a time, and then the index gives that level in order. */
static sqlite3_stmt *pending_rows(creel__file *file, const creel__pending_query *query)
{
    creel__db *db = &file->db;
    creel_value host = sql_text(query->host), depth = sql_int(query->max_depth);

    if (file->queue_indexed_by_depth &&
        !creel__db_int(db, CREEL__SQL(db,
                                      "SELECT 1 FROM creel_queue INDEXED BY creel_queue_by_depth"
                                      " WHERE host = ? AND depth < ?",
                                      host, depth)))
        return CREEL__SQL(db,
                          QUEUED_COLUMNS " FROM creel_queue INDEXED BY creel_queue_by_depth"
                                         " WHERE host = ? AND depth = ?"
                                         " ORDER BY priority DESC, request",
                          host, depth);
    return CREEL__SQL(
        db, QUEUED_COLUMNS " FROM creel_queue WHERE host = ? ORDER BY priority DESC, request",
        host);
}

static bool each_pending(creel__store *store, const creel__pending_query *query,
                         void (*visit)(const creel__queued *request, void *data), void *data)
{
    creel__file *file = creel__file_of(store);
    creel__db *db = &file->db;
    sqlite3_stmt *row = pending_rows(file, query);
    size_t given = 0, passed_over = 0;

    while (given < query->limit && creel__db_row(db, row)) {
        int64_t id = sqlite3_column_int64(row, 0);

        if (sqlite3_column_int64(row, 1) > query->max_depth) {
            passed_over++;
        } else if (!query->skip_count ||
                   !bsearch(&id, query->skip_ids, query->skip_count, sizeof id, compare_ids)) {
            visit_queued(db, query->host, row, visit, data);
            given++;
        }
    }
    sqlite3_reset(row);
    /* A refill that came up short was the host's last of this level, and will not be repeated. */
    if (passed_over > MAX_PASSED_OVER && given == query->limit && !file->queue_indexed_by_depth)
        file->queue_indexed_by_depth =
            creel__db_exec(db, "CREATE INDEX IF NOT EXISTS creel_queue_by_depth"
                               " ON creel_queue(host, depth, priority DESC, request)");
    return creel__file_sound(file);
}

const creel__queue_ops creel__file_queue = {
    .each_fingerprint = each_fingerprint,
    .count_pending = count_pending,
    .each_host = each_host,
    .each_backlog = each_backlog,
    .each_pending = each_pending,
};

const char **creel__file_queued_callbacks(creel__file *file)
{
    /* Most rows name the same callback as the first, and comparing costs less than DISTINCT. */
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        &file->db,
        "SELECT * FROM (SELECT callback, errback FROM creel_queue LIMIT 1) UNION"
        " SELECT callback, errback FROM creel_queue"
        " WHERE callback != (SELECT callback FROM creel_queue LIMIT 1) OR errback NOT NULL");
    CREEL__ARRAY(const char *) names = {0};
    creel__table listed = {0};

    while (creel__db_row(&file->db, row)) {
        for (int column = 0; column < 2; column++) {
            creel__span name = creel__column_bytes(row, column);
            size_t before = listed.count;

            if (name.len && creel__table_put(&listed, name.data, name.len) && listed.count > before)
                *CREEL__APPEND(&file->arena, names) =
                    creel__arena_copy(&file->arena, name.data, name.len);
        }
    }
    *CREEL__APPEND(&file->arena, names) = NULL;
    creel__table_clear(&listed, NULL);
    return file->db.error ? NULL : names.list;
}
