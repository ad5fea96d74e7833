/* merge.c: checks the files, and makes the merged one in a single transaction.
 *
 * The merged file records how much of each worker's journal it holds. That is how a second merge
 * knows that there is nothing to do, or that the file can be made anew without loss. */
#include "storage/merge/merge.h"

#include "base/clock.h"
#include "storage/merge/merging.h"
#include "storage/search/search.h"

#include <stdlib.h>

/* Keeps the first error; NULL is none. Returns whether all is still well. */
static bool check(creel__merging *merging, const char *error)
{
    if (!merging->error)
        merging->error = creel__arena_strdup(merging->arena, error);
    return !merging->error;
}

static bool open_part(creel__merging *merging, const char *path)
{
    creel__part *part = CREEL__APPEND(merging->arena, merging->parts);
    creel__db *db = &part->db;

    *part = (creel__part){0};
    if (!creel__db_open(db, path, false) || !creel__db_exec(db, "BEGIN"))
        return check(merging, db->error);

    int format = creel__schema_read(db);
    if (!format || !creel__worker_read(db, merging->arena, &part->worker))
        creel__db_fail(db, "is not a worker's part of a shared crawl");

    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(db, "SELECT spider FROM creel_crawl WHERE spider NOT NULL");
    if (creel__db_row(db, row))
        part->spider = creel__arena_strdup(merging->arena, creel__column_text(row, 0));
    else
        creel__db_fail(db, "is damaged: it does not say whose crawl it is");
    sqlite3_reset(row);

    const creel__part *first = merging->parts.list;
    if (!db->error && (strcmp(part->worker.crawl, first->worker.crawl) != 0 ||
                       strcmp(part->spider, first->spider) != 0))
        creel__db_fail(db, "is part of the crawl \"%s\" by %s, but %s is part of \"%s\" by %s",
                       part->worker.crawl, part->spider, first->db.path, first->worker.crawl,
                       first->spider);
    return check(merging, db->error);
}

/* Of two copies of one worker's file, the later comes first. */
static int compare_parts(const void *one, const void *other)
{
    const creel__worker_row *left = &((const creel__part *)one)->worker;
    const creel__worker_row *right = &((const creel__part *)other)->worker;
    int order = strcmp(left->id, right->id);

    return order ? order
                 : (left->last_entry < right->last_entry) - (left->last_entry > right->last_entry);
}

static bool open_parts(creel__merging *merging, const char *const *paths)
{
    size_t kept = 0;

    CREEL_EACH(path, paths) {
        if (!open_part(merging, path))
            return false;
    }
    if (!merging->parts.count) {
        check(merging, "there is no file to merge");
        return false;
    }
    qsort(merging->parts.list, merging->parts.count, sizeof(creel__part), compare_parts);
    for (size_t i = 0; i < merging->parts.count; i++) {
        creel__part *part = &merging->parts.list[i];

        if (kept && strcmp(part->worker.id, merging->parts.list[kept - 1].worker.id) == 0)
            creel__db_close(&part->db);
        else
            merging->parts.list[kept++] = *part;
    }
    merging->parts.count = kept;
    return true;
}

static creel__part *part_of(const creel__merging *merging, const char *worker)
{
    for (size_t i = 0; worker && i < merging->parts.count; i++) {
        if (strcmp(merging->parts.list[i].worker.id, worker) == 0)
            return &merging->parts.list[i];
    }
    return NULL;
}

/* Changes when a worker journals anything, and when it finishes. */
static int64_t progress_of(creel__part *part)
{
    return 2 * part->worker.last_entry +
           creel__db_int(&part->db,
                         CREEL__PLAIN_SQL(&part->db, "SELECT max(finished) FROM creel_tallies"));
}

/* Whether the open file is this very merge. Fails unless it is that, or safe to replace. */
static bool is_up_to_date(creel__merging *merging)
{
    creel__db *db = &merging->file->db;
    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(db, "SELECT key, value FROM creel_keys WHERE space = 'merged/workers'");
    size_t held = 0, same = 0;

    for (; creel__db_row(db, row); held++) {
        creel__part *part = part_of(merging, creel__column_text(row, 0));
        int64_t progress = sqlite3_column_int64(row, 1);

        if (!part || part->worker.last_entry < progress / 2)
            creel__db_fail(db, "holds a merge with results that these files lack; name another");
        else
            same += progress_of(part) == progress;
    }
    if (!held)
        return creel__db_fail(db, "holds a crawl that is not a merge; the first name is the file "
                                  "to make");
    if (same == merging->parts.count)
        return !db->error;
    if (creel__db_int(
            db, CREEL__PLAIN_SQL(db, "SELECT (SELECT count(*) FROM creel_run_log) > 1 OR EXISTS"
                                     " (SELECT 1 FROM sqlite_schema WHERE name NOT GLOB 'creel_*'"
                                     " AND name NOT GLOB 'sqlite_*'"
                                     " AND name NOT IN (SELECT table_name FROM creel_types))")))
        creel__db_fail(db, "has been changed since it was merged; name another file");
    return false;
}

static const char *const *names_in(creel__arena *arena, const creel_value *list)
{
    CREEL__ARRAY(const char *) names = {0};

    CREEL_EACH(name, creel_value_members(list)) {
        if (name->type == CREEL_TEXT)
            *CREEL__APPEND(arena, names) = name->bytes.data;
    }
    *CREEL__APPEND(arena, names) = NULL;
    return names.list;
}

static void declare_tables(creel__merging *merging, const creel_value *described)
{
    creel__arena *arena = merging->arena;
    CREEL__ARRAY(creel_table) tables = {0};

    CREEL_EACH(table, creel_value_members(described))
        *CREEL__APPEND(arena, tables) =
            (creel_table){.name = creel_value_text(creel_value_get(table, "name")),
                          .key = names_in(arena, creel_value_get(table, "key")),
                          .indexes = names_in(arena, creel_value_get(table, "indexes"))};
    creel__items_declare(&merging->file->items,
                         (creel_tables){sizeof(creel_table), tables.count, tables.list});
}

static void remove_members(creel__arena *arena, const creel_value *map, const char *prefix)
{
    CREEL_EACH(member, creel_value_members(creel__value_copy(arena, map))) {
        if (member->key && strncmp(member->key, prefix, strlen(prefix)) == 0)
            creel_value_remove((creel_value *)map, member->key);
    }
}

/* The command of a worker that had start requests, without Redis, so that `resume` works. */
static void copy_command(creel__merging *merging)
{
    creel__part *model = merging->parts.list;

    while (!model->roots_digest && model + 1 < merging->parts.list + merging->parts.count)
        model++;

    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(&model->db, "SELECT start_urls, start_hash, recipe FROM creel_crawl");
    if (!creel__db_row(&model->db, row))
        return;

    creel__span stored = creel__column_bytes(row, 2);
    const creel_value *recipe = creel__value_unpack(merging->arena, &stored);
    creel__buffer packed = {0};

    remove_members(merging->arena, creel_value_get(recipe, "settings"), "redis");
    remove_members(merging->arena, creel_value_get(recipe, "withheld"), "setting/redis");
    if (recipe)
        creel__value_pack(&packed, recipe);
    CREEL__RUN(&merging->file->db,
               "UPDATE creel_crawl SET start_urls = ?, start_hash = ?, recipe = ?",
               sql_text(creel__column_text(row, 0)), sql_blob(creel__column_bytes(row, 1)),
               sql_blob((creel__span){packed.data, packed.len}));
    creel__buffer_free(&packed);
    sqlite3_reset(row);
}

/* Returns whether any worker saw the crawl finish. */
static bool record_parts(creel__merging *merging)
{
    creel__db *db = &merging->file->db;
    bool finished = false;

    for (size_t i = 0; i < merging->parts.count; i++) {
        creel__part *part = &merging->parts.list[i];
        int64_t progress = progress_of(part);
        sqlite3_stmt *row = CREEL__PLAIN_SQL(
            &part->db, "SELECT key, value FROM creel_keys WHERE space = 'pass/sources'");

        /* A worker without start requests has finished its empty source, which says nothing. */
        while (creel__db_row(&part->db, row)) {
            if (part->roots_digest)
                CREEL__RUN(db, "REPLACE INTO creel_keys VALUES ('pass/sources', ?, ?)",
                           sql_text(creel__column_text(row, 0)),
                           sql_blob(creel__column_bytes(row, 1)));
        }
        CREEL__RUN(db, "INSERT INTO creel_keys VALUES ('merged/workers', ?, ?)",
                   sql_text(part->worker.id), sql_int(progress));
        finished |= progress % 2;
    }
    return finished;
}

static bool has_roots(const creel__merging *merging, int64_t digest)
{
    bool found = digest == 0;

    for (size_t i = 0; i < merging->parts.count; i++)
        found |= merging->parts.list[i].roots_digest == digest;
    return found;
}

/* Returns whether one of them had start requests that none of the files has. */
static bool list_absent_workers(const creel__merging *merging, creel__merge_report *report)
{
    CREEL__ARRAY(const char *) names = {0};
    creel__table listed = {0};
    bool lacks_roots = false;

    for (size_t i = 0; i < merging->parts.count; i++) {
        CREEL_EACH(other, creel_value_members(merging->parts.list[i].worker.roster)) {
            const char *name = creel_value_text(creel_value_get(other, "name"));

            if (!other->key || !name || part_of(merging, other->key))
                continue;

            creel__table_entry *slot = creel__table_put(&listed, other->key, strlen(other->key));
            if (!slot->value)
                slot->value = (void *)(*CREEL__APPEND(merging->arena, names) = name);
            lacks_roots |=
                !has_roots(merging, creel_value_int(creel_value_get(other, "last_digest"), 0));
        }
    }
    *CREEL__APPEND(merging->arena, names) = NULL;
    report->absent_workers = names.list;
    creel__table_clear(&listed, NULL);
    return lacks_roots;
}

static void fill_file(creel__merging *merging, creel__merge_report *report)
{
    creel__file *file = merging->file;

    CREEL__RUN(&file->db, "INSERT INTO creel_run_log(pass, version, started_ms) VALUES (1, ?, ?)",
               sql_text(CREEL_VERSION), sql_int(creel__wall_ms()));
    file->run = sqlite3_last_insert_rowid(file->db.handle);
    declare_tables(merging, merging->parts.list->worker.tables);
    creel__merge_rows(merging);
    copy_command(merging);

    bool finished = record_parts(merging) && !file->tally.requests[CREEL__PENDING];

    finished &= !list_absent_workers(merging, report);
    for (size_t i = 0; i < merging->parts.count; i++)
        check(merging, merging->parts.list[i].db.error);
    if (merging->error)
        return;
    creel__file_review(file, merging->arena,
                       &(creel__expectations){.max_failed = INT64_MAX, .finished = finished});
    creel__file_stop(file, finished, finished ? "finished" : "stopped", "merged");
}

/* In the new merge's transaction, so that the earlier one outlives a failure or a kill. */
static void empty_file(creel__merging *merging)
{
    creel__file *file = merging->file;
    creel__db *db = &file->db;
    CREEL__ARRAY(const char *) steps = {0};

    creel__db_begin(db);

    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT printf(iif(name IN (SELECT table_name FROM creel_types), 'DROP TABLE \"%w\"',"
            " 'DELETE FROM \"%w\"'), name) FROM sqlite_schema"
            " WHERE type = 'table' AND name != 'creel_crawl'");
    while (creel__db_row(db, row))
        *CREEL__APPEND(merging->arena, steps) =
            creel__arena_strdup(merging->arena, creel__column_text(row, 0));
    for (size_t i = 0; i < steps.count; i++)
        creel__db_exec(db, "%s", steps.list[i]);
    creel__db_exec(db, "INSERT INTO creel_tallies(pass, first_request) VALUES (1, 1)");
    creel__tally_load(file, 0);
    creel__search_forget(db->path);
}

static void make_file(creel__merging *merging, const char *path, creel__merge_report *report)
{
    creel__file_options options = {.path = path};
    char *error = NULL;

    /* If it is there and cannot be opened, the second try says why. */
    merging->file = creel__file_open(&options, &error);
    free(error);
    if (merging->file) {
        report->unchanged = is_up_to_date(merging);
        if (report->unchanged) {
            list_absent_workers(merging, report);
        } else if (check(merging, merging->file->db.error)) {
            empty_file(merging);
            fill_file(merging, report);
        }
        return;
    }
    error = NULL;
    options.create = true;
    options.spider = merging->parts.list->spider;
    merging->file = creel__file_open(&options, &error);
    if (merging->file && !creel__file_is_new(merging->file))
        creel__db_fail(&merging->file->db, "was made by another program meanwhile");
    else if (check(merging, error))
        fill_file(merging, report);
    free(error);
}

bool creel__merge(creel__arena *arena, const char *path, const char *const *parts,
                  creel__merge_report *report)
{
    creel__merging merging = {.arena = arena};

    *report = (creel__merge_report){0};
    if (open_parts(&merging, parts))
        make_file(&merging, path, report);
    if (merging.file) {
        const creel__tally *tally = &merging.file->tally;

        check(&merging, merging.file->db.error);
        report->pending = tally->requests[CREEL__PENDING];
        report->done = tally->requests[CREEL__DONE];
        report->failed = tally->requests[CREEL__FAILED];
        report->skipped = tally->requests[CREEL__SKIPPED];
        report->items = tally->items;
        report->finished = tally->finished;
    }
    creel__file_close(merging.file);
    for (size_t i = 0; i < merging.parts.count; i++)
        creel__db_close(&merging.parts.list[i].db);
    report->error = merging.error;
    return !report->error;
}
