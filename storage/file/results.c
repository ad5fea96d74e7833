/* results.c: writes outcomes. Whatever can be summed waits in memory, and is written once a commit.
 */
#include "storage/file/file.h"

#include "base/clock.h"
#include "storage/file/body.h"
#include "storage/file/journal.h"
#include "storage/file/logins.h"
#include "storage/file/rate.h"

static creel_value shown(creel__file *file, const char *text)
{
    return sql_text(creel__without_logins(&file->scratch, text));
}

static void hold_item(creel__file *file, const creel__outcome *outcome, const creel_item *item)
{
    creel__buffer packed = {0};

    creel__value_pack(&packed, &item->fields);
    CREEL__RUN(&file->db,
               "INSERT INTO creel_held(pass, request, at_ms, type, fields) VALUES (?, ?, ?, ?, ?)",
               sql_int(file->tally.pass), sql_id(outcome->request.id), sql_int(outcome->at_ms),
               sql_text(item->type), sql_blob((creel__span){packed.data, packed.len}));
    creel__buffer_free(&packed);
    file->tally.held++;
}

void creel__file_write_item(creel__file *file, const creel__outcome *outcome,
                            const creel_item *item)
{
    creel__fingerprint_bytes bytes;
    int64_t row = 0;

    if (!item->auxiliary && file->max_items && file->tally.items >= file->max_items) {
        hold_item(file, outcome, item);
    } else {
        row = creel__items_add(&file->items, item->type, &item->fields, outcome->request.id,
                               outcome->at_ms);
        file->tally.items += !item->auxiliary;
    }
    for (size_t i = 0; i < item->claim_count; i++)
        CREEL__RUN(&file->db, "INSERT INTO creel_claims VALUES (?, ?, ?, ?)",
                   sql_fingerprint(item->claims[i], &bytes), sql_id(outcome->request.id),
                   sql_text(item->type), sql_id(row));
}

/* Hops and links belong to a request's last attempt, so those of a retry are left out. */
static void write_hops_and_links(creel__file *file, const creel__outcome *outcome)
{
    int64_t request = outcome->request.id;

    for (size_t i = 0; i < outcome->redirects.count; i++) {
        const creel__redirect *hop = &outcome->redirects.list[i];

        CREEL__RUN(&file->db, "INSERT INTO creel_hops VALUES (?, ?, ?, ?, ?)", sql_int(request),
                   sql_int((int64_t)i + 1), shown(file, hop->from_url), shown(file, hop->to_url),
                   sql_id(hop->status));
    }
    for (size_t i = 0; i < outcome->links.count; i++) {
        const creel__stored_link *link = &outcome->links.list[i];

        CREEL__RUN(&file->db, "INSERT INTO creel_anchors VALUES (?, ?, ?, ?, ?)", sql_int(request),
                   sql_int((int64_t)i + 1), shown(file, link->url), shown(file, link->text),
                   sql_int(link->nofollow));
    }
}

static void write_problem(creel__file *file, const creel__outcome *outcome,
                          const creel__problem *problem)
{
    bool is_error = problem->level == CREEL_ERROR;

    CREEL__RUN(&file->db, "INSERT INTO creel_problems VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
               sql_int(file->tally.pass), sql_id(outcome->request.id), sql_int(outcome->at_ms),
               sql_text(is_error ? "error" : "warning"),
               sql_text(problem->code ? creel_code_name(problem->code) : NULL),
               sql_text(problem->where), shown(file, problem->message), shown(file, problem->item));
    file->tally.errors += is_error;
    file->tally.warnings += !is_error;
}

static void write_put(creel__db *db, const creel__put *put)
{
    if (put->value.data)
        CREEL__RUN(db,
                   "INSERT INTO creel_keys VALUES (?, ?, ?)"
                   " ON CONFLICT (space, key) DO UPDATE SET value = excluded.value",
                   sql_text(put->space), sql_text(put->key), sql_blob(put->value));
    else
        CREEL__RUN(db, "DELETE FROM creel_keys WHERE space = ? AND key = ?", sql_text(put->space),
                   sql_text(put->key));
}

static void add_count(creel__file *file, const creel__count *count)
{
    creel__table_entry *entry = creel__table_put(&file->counts, count->name, strlen(count->name));

    if (!entry->value)
        entry->value = creel__arena_zalloc(&file->scratch, sizeof(int64_t));

    int64_t *sum = entry->value;
    *sum = (int64_t)((uint64_t)*sum + (uint64_t)count->amount);
}

static void flush_counts(creel__file *file)
{
    for (creel__table_entry *entry = NULL; (entry = creel__table_next(&file->counts, entry));)
        CREEL__RUN(&file->db,
                   "INSERT INTO creel_counters VALUES (?, ?, ?)"
                   " ON CONFLICT (pass, name) DO UPDATE SET value = value + excluded.value",
                   sql_int(file->tally.pass), sql_text(entry->key),
                   sql_int(*(const int64_t *)entry->value));
    creel__table_clear(&file->counts, NULL);
}

static bool write_outcome(creel__store *store, const creel__outcome *outcome)
{
    creel__file *file = creel__file_of(store);

    if (!creel__file_sound(file) || !creel__db_begin(&file->db))
        return creel__file_sound(file);
    if (outcome->journal_number)
        creel__journal_add(file, outcome);
    if (outcome->request.id) {
        creel__queue_settle(file, outcome);
        if (outcome->state != CREEL__PENDING)
            write_hops_and_links(file, outcome);
    }
    for (size_t i = 0; i < outcome->children.count; i++)
        creel__queue_add(file, &outcome->children.list[i]);
    for (size_t i = 0; i < outcome->items.count; i++)
        creel__file_write_item(file, outcome, outcome->items.list[i]);
    for (size_t i = 0; i < outcome->responses.count; i++)
        creel__responses_add(file, outcome->request.id, &outcome->responses.list[i]);
    for (size_t i = 0; i < outcome->exchanges.count; i++)
        creel__archive_add(file->archive, outcome->exchanges.list[i]);
    for (size_t i = 0; i < outcome->problems.count; i++)
        write_problem(file, outcome, &outcome->problems.list[i]);
    for (size_t i = 0; i < outcome->puts.count; i++)
        write_put(&file->db, &outcome->puts.list[i]);
    for (size_t i = 0; i < outcome->counts.count; i++)
        add_count(file, &outcome->counts.list[i]);
    return creel__file_sound(file);
}

static void mark_rate(creel__file *file)
{
    int64_t now_ms = creel__wall_ms();

    if (file->run && file->marked_second != now_ms / 1000) {
        file->marked_second = now_ms / 1000;
        creel__rate_mark(&file->db, now_ms);
    }
}

bool creel__file_commit(creel__file *file)
{
    creel__db *db = &file->db;

    if (!creel__file_sound(file) || sqlite3_get_autocommit(db->handle))
        return creel__file_sound(file);
    creel__archive_sync(file->archive);
    flush_counts(file);
    mark_rate(file);
    creel__tally_save(file);
    creel__arena_clear(&file->scratch);
    if (creel__db_commit(db) && !file->committed) {
        file->committed = true;
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
        creel__db_exec(db, "PRAGMA synchronous = NORMAL"); /* off while a file is being created */
    }
    return creel__file_sound(file);
}

static bool commit(creel__store *store)
{
    creel__file *file = creel__file_of(store);
    bool committed = creel__file_commit(file);

    if (committed)
        creel__db_start_writeback(&file->db);
    return committed;
}

static bool each_count(creel__store *store, void (*visit)(const creel__count *count, void *data),
                       void *data)
{
    creel__file *file = creel__file_of(store);

    flush_counts(file);

    sqlite3_stmt *row =
        CREEL__SQL(&file->db, "SELECT name, value FROM creel_counters WHERE pass = ?",
                   sql_int(file->tally.pass));
    while (creel__db_row(&file->db, row))
        visit(&(creel__count){creel__column_text(row, 0), sqlite3_column_int64(row, 1)}, data);
    return creel__file_sound(file);
}

static void shed(creel__store *store)
{
    creel__file *file = creel__file_of(store);

    sqlite3_db_release_memory(file->db.handle);
    if (file->replay.handle)
        sqlite3_db_release_memory(file->replay.handle);
}

/* Whether there were any. */
static bool visit_keys(creel__db *db, const char *space, const char *key,
                       void (*visit)(const creel__put *entry, void *data), void *data)
{
    sqlite3_stmt *row =
        key ? CREEL__SQL(db, "SELECT key, value FROM creel_keys WHERE space = ? AND key = ?",
                         sql_text(space), sql_text(key))
            : CREEL__SQL(db, "SELECT key, value FROM creel_keys WHERE space = ? ORDER BY key",
                         sql_text(space));
    bool any = false;

    for (; creel__db_row(db, row); any = true)
        visit(&(creel__put){space, creel__column_text(row, 0), creel__column_bytes(row, 1)}, data);
    return any;
}

static bool each_key(creel__store *store, const char *space, const char *key,
                     void (*visit)(const creel__put *entry, void *data), void *data)
{
    creel__file *file = creel__file_of(store);

    /* Downloaded files are not among the stored responses, so a replay needs the record of them. */
    if (!visit_keys(&file->db, space, key, visit, data) && file->replay.handle &&
        strcmp(space, "files") == 0)
        visit_keys(&file->replay, space, key, visit, data);
    return creel__file_sound(file);
}

static void pack_exchange(const creel__store *store, creel__exchange *exchange)
{
    creel__archive_pack(CREEL__CONTAINER(store, const creel__file, store)->archive, exchange);
}

const creel__result_ops creel__file_results = {
    .write = write_outcome,
    .commit = commit,
    .each_count = each_count,
    .pack_body = creel__body_pack,
    .find_response = creel__responses_find,
    .shed = shed,
    .opened = creel__file_take_place,
    .pack_exchange = pack_exchange,
};

const creel__key_ops creel__file_keys = {.each = each_key};
