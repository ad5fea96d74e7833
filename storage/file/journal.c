/* journal.c: the two tables that make a crawl file a worker's.
 *
 * A worker's requests are those that it settled. The links that it found are only in its journal,
 * since any worker may fetch them. */
#include "storage/file/journal.h"

enum {
    BATCH_ENTRIES = 1000,
    BATCH_BYTES = 256 * 1024
};

static void add_names(creel_value *list, const char *const *names)
{
    CREEL_EACH(name, names)
        creel_value_set_text(list, NULL, name);
}

static const creel_value *describe_tables(creel__arena *arena, creel_tables tables)
{
    creel_value *list = creel__container_new(arena, CREEL_LIST);

    for (size_t i = 0; i < tables.count; i++) {
        creel_table table = {0};

        memcpy(&table, (const char *)tables.rows + i * tables.row_size,
               tables.row_size < sizeof table ? tables.row_size : sizeof table);

        creel_value *map = creel_value_set_map(list, NULL);
        creel_value_set_text(map, "name", table.name);
        add_names(creel_value_set_list(map, "key"), table.key);
        add_names(creel_value_set_list(map, "indexes"), table.indexes);
    }
    return list;
}

static void save_value(creel__db *db, const char *sql, const creel_value *value)
{
    creel__buffer packed = {0};

    creel__value_pack(&packed, value);
    CREEL__RUN(db, sql, sql_blob((creel__span){packed.data, packed.len}));
    creel__buffer_free(&packed);
}

void creel__journal_begin(creel__file *file, const char *crawl, creel_tables tables)
{
    CREEL__RUN(&file->db,
               "INSERT INTO creel_worker(id, crawl) SELECT lower(hex(randomblob(8))), ?"
               " WHERE NOT EXISTS (SELECT 1 FROM creel_worker)",
               sql_text(crawl));
    save_value(&file->db, "UPDATE creel_worker SET tables = ?",
               describe_tables(&file->scratch, tables));
}

void creel__worker_save_roster(creel__file *file, const creel_value *roster)
{
    if (creel__db_begin(&file->db))
        save_value(&file->db, "UPDATE creel_worker SET roster = ?", roster);
}

static const creel_value *read_value(creel__db *db, creel__arena *arena, creel__span packed)
{
    const creel_value *value = packed.len ? creel__value_unpack(arena, &packed) : NULL;

    if (packed.len)
        creel__db_fail(db, "is damaged: its record of the shared crawl cannot be read");
    return value;
}

bool creel__worker_read(creel__db *db, creel__arena *arena, creel__worker_row *worker)
{
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT id, crawl, tables, roster, (SELECT max(number) FROM creel_journal)"
            " FROM creel_worker WHERE id NOT NULL AND crawl NOT NULL");

    if (!creel__db_row(db, row))
        return false;
    *worker = (creel__worker_row){.id = creel__arena_strdup(arena, creel__column_text(row, 0)),
                                  .crawl = creel__arena_strdup(arena, creel__column_text(row, 1)),
                                  .tables = read_value(db, arena, creel__column_bytes(row, 2)),
                                  .roster = read_value(db, arena, creel__column_bytes(row, 3)),
                                  .last_entry = sqlite3_column_int64(row, 4)};
    sqlite3_reset(row);
    return !db->error;
}

const char *creel__file_shared_crawl(creel__file *file)
{
    creel__worker_row worker;

    return creel__worker_read(&file->db, &file->arena, &worker) ? worker.crawl : NULL;
}

void creel__journal_add(creel__file *file, const creel__outcome *outcome)
{
    creel__buffer items = {0};

    for (size_t i = 0; i < outcome->items.count; i++)
        creel__item_pack(&items, outcome->items.list[i]);
    CREEL__RUN(&file->db, "INSERT INTO creel_journal VALUES (?, ?, ?, ?, ?)",
               sql_int(outcome->journal_number), sql_id(outcome->request.id),
               sql_int(outcome->at_ms), sql_blob(outcome->journal_entry),
               sql_blob((creel__span){items.data, items.len}));
    creel__buffer_free(&items);
    if (outcome->request.id)
        creel__queue_add(file, &outcome->request);
}

bool creel__journal_next(creel__db *db, sqlite3_stmt *row, int64_t *number,
                         creel__journal_entry *entry)
{
    if (!creel__db_row(db, row))
        return false;
    if (sqlite3_column_int64(row, 0) == ++*number &&
        creel__entry_read(creel__column_bytes(row, 1), entry))
        return true;
    sqlite3_reset(row);
    return creel__db_fail(db, "is damaged: entry %lld of its journal cannot be read",
                          (long long)*number);
}

static sqlite3_stmt *entries_from(creel__db *db, int64_t first)
{
    return CREEL__SQL(db,
                      "SELECT number, entry FROM creel_journal WHERE number >= ? ORDER BY number",
                      sql_int(first));
}

int64_t creel__journal_recall(creel__file *file, creel__seen *seen)
{
    creel__db *db = &file->db;
    sqlite3_stmt *row = entries_from(db, 1);
    creel__journal_entry entry;
    creel__fingerprint child;
    creel__span request;

    for (int64_t number = 0; creel__journal_next(db, row, &number, &entry);) {
        if (entry.claims_url)
            creel__seen_raise(seen, entry.claim, CREEL__CLAIMED);
        while (creel__child_read(&entry.children, &child, &request))
            creel__seen_raise(seen, child, CREEL__SEEN);
    }
    return creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT max(id) FROM creel_found"));
}

int64_t creel__journal_read(creel__file *file, int64_t first, creel__buffer *out)
{
    sqlite3_stmt *row = entries_from(&file->db, first);
    creel__journal_entry entry;
    int64_t count = 0;

    for (int64_t number = first - 1; count < BATCH_ENTRIES && out->len < BATCH_BYTES &&
                                     creel__journal_next(&file->db, row, &number, &entry);
         count++) {
        creel__span bytes = creel__column_bytes(row, 1);

        creel__buffer_add(out, bytes.data, bytes.len);
    }
    sqlite3_reset(row);
    return count;
}
