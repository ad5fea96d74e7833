/* runs.c: passes, and the runs that work on them. A pass is one whole crawl of the site; it takes
 * as many runs as it is stopped and resumed. */
#include "storage/file/file.h"

#include "base/clock.h"
#include "storage/file/journal.h"
#include "storage/file/logins.h"

void creel__tally_load(creel__file *file, int64_t pass)
{
    creel__db *db = &file->db;
    creel__tally *tally = &file->tally;
    sqlite3_stmt *row = CREEL__SQL(
        db,
        "SELECT pending, done, failed, skipped, pass, first_request, finished, items, held,"
        " warnings, errors FROM creel_tallies WHERE ?1 IN (0, pass) ORDER BY pass DESC LIMIT 1",
        sql_int(pass));

    if (!creel__db_row(db, row)) {
        creel__db_fail(db, "is damaged: the record of a pass is missing");
        return;
    }

    int column = 0;
    for (; column <= CREEL__SKIPPED; column++)
        tally->requests[column] = sqlite3_column_int64(row, column);
    tally->pass = sqlite3_column_int64(row, column++);
    tally->first_request = sqlite3_column_int64(row, column++);
    tally->finished = sqlite3_column_int(row, column++);
    tally->items = sqlite3_column_int64(row, column++);
    tally->held = sqlite3_column_int64(row, column++);
    tally->warnings = sqlite3_column_int64(row, column++);
    tally->errors = sqlite3_column_int64(row, column);
    sqlite3_reset(row);
    file->items.pass = tally->pass;
}

void creel__tally_save(creel__file *file)
{
    const creel__tally *tally = &file->tally;

    creel__items_flush(&file->items);
    CREEL__RUN(&file->db,
               "UPDATE creel_tallies SET finished = ?, pending = ?, done = ?, failed = ?,"
               " skipped = ?, items = ?, held = ?, warnings = ?, errors = ? WHERE pass = ?",
               sql_int(tally->finished), sql_int(tally->requests[CREEL__PENDING]),
               sql_int(tally->requests[CREEL__DONE]), sql_int(tally->requests[CREEL__FAILED]),
               sql_int(tally->requests[CREEL__SKIPPED]), sql_int(tally->items),
               sql_int(tally->held), sql_int(tally->warnings), sql_int(tally->errors),
               sql_int(tally->pass));
}

int64_t creel__file_pass(const creel__file *file)
{
    return file->tally.pass;
}

bool creel__file_finished(const creel__file *file)
{
    return file->tally.finished;
}

int64_t creel__file_held_items(const creel__file *file)
{
    return file->tally.held;
}

int64_t creel__file_progress(const creel__file *file)
{
    const creel__tally *tally = &file->tally;

    return tally->requests[CREEL__DONE] + tally->requests[CREEL__FAILED] +
           tally->requests[CREEL__SKIPPED] + tally->items;
}

bool creel__file_was_stopped(creel__file *file)
{
    return creel__db_int(&file->db, CREEL__SQL(&file->db,
                                               "SELECT ending = 'stopped' FROM creel_run_log"
                                               " WHERE pass = ? AND id < ? ORDER BY id DESC",
                                               sql_int(file->tally.pass), sql_int(file->run)));
}

bool creel__file_can_crawl(creel__file *file)
{
    return !file->stripped ||
           creel__db_fail(&file->db, "is a stripped copy, which can be read but not carried on");
}

/* Moves the loaded pass's held items into their tables, oldest first, as far as the limit allows.
 */
static void release_held_items(creel__file *file)
{
    creel__db *db = &file->db;
    creel__tally *tally = &file->tally;
    int64_t last = 0;
    sqlite3_stmt *row;

    /* One query to an item: adding a column would end a query that stayed open. */
    while ((!file->max_items || tally->items < file->max_items) &&
           creel__db_row(db, row = CREEL__SQL(db,
                                              "SELECT id, request, at_ms, type, fields"
                                              " FROM creel_held WHERE id > ? AND pass = ? LIMIT 1",
                                              sql_int(last), sql_int(tally->pass)))) {
        int64_t request = sqlite3_column_int64(row, 1), at_ms = sqlite3_column_int64(row, 2);
        const char *type = creel__arena_strdup(&file->scratch, creel__column_text(row, 3));
        creel__span packed = creel__column_bytes(row, 4);
        const creel_value *fields = creel__value_unpack(&file->scratch, &packed);

        last = sqlite3_column_int64(row, 0);
        sqlite3_reset(row);
        if (type && creel_value_type(fields) == CREEL_MAP)
            creel__items_add(&file->items, type, fields, request, at_ms);
        else
            creel__db_fail(db, "is damaged: an item that was held back cannot be read");
        CREEL__RUN(db, "DELETE FROM creel_held WHERE id = ?", sql_int(last));
        creel__arena_clear(&file->scratch);
        tally->items++;
        tally->held--;
    }
}

static void release_in_every_pass(creel__file *file)
{
    creel__db *db = &file->db;
    int64_t pass = 0;

    while ((pass = creel__db_int(
                db, CREEL__SQL(db, "SELECT min(pass) FROM creel_tallies WHERE held AND pass > ?",
                               sql_int(pass))))) {
        creel__tally_load(file, pass);
        release_held_items(file);
        creel__tally_save(file);
    }
    creel__tally_load(file, 0);
}

static void begin_pass(creel__file *file)
{
    creel__db_exec(&file->db, "DELETE FROM creel_queue; DELETE FROM creel_shelf;"
                              "DELETE FROM creel_claims;"
                              "UPDATE creel_spares SET errback = NULL, url_with_login = NULL,"
                              " packed = NULL WHERE coalesce(url_with_login, packed) NOT NULL;"
                              "DELETE FROM creel_keys WHERE space GLOB 'pass/*'");
    CREEL__RUN(&file->db,
               "INSERT INTO creel_tallies(pass, first_request)"
               " SELECT ?, max(?, coalesce(max(id) + 1, 1)) FROM creel_found",
               sql_int(file->tally.pass + 1), sql_int(file->tally.first_request));
    creel__tally_load(file, 0);
}

static void save_recipe(creel__file *file, const creel_value *recipe)
{
    creel__buffer packed = {0};

    creel__value_pack(&packed, recipe);
    CREEL__RUN(&file->db, "UPDATE creel_crawl SET recipe = ?",
               sql_blob((creel__span){packed.data, packed.len}));
    creel__buffer_free(&packed);
    file->recipe = creel__value_copy(&file->arena, recipe);
}

static bool open_replay(creel__db *db, const char *path)
{
    if (creel__db_open(db, path, false) &&
        (!creel__schema_read(db) ||
         !creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT EXISTS (SELECT 1 FROM creel_bodies)"))))
        creel__db_fail(db, "holds no responses to replay; crawl with -s store_bodies=true");
    return !db->error;
}

static bool at_limit(creel__db *db)
{
    return creel__db_int(
        db, CREEL__PLAIN_SQL(db, "SELECT EXISTS (SELECT 1 FROM creel_run_log"
                                 " WHERE id = (SELECT max(id) FROM creel_run_log) AND at_limit)"));
}

bool creel__file_start(creel__file *file, const creel__run_options *options)
{
    creel__db *db = &file->db;

    if (!creel__file_can_crawl(file) ||
        (options->replay_path && !open_replay(&file->replay, options->replay_path)))
        return creel__file_sound(file);
    creel__db_begin(db);
    file->max_items = options->max_items;
    if (options->shared_crawl)
        creel__journal_begin(file, options->shared_crawl, options->tables);
    else
        creel__items_declare(&file->items, options->tables);
    release_in_every_pass(file);
    if (options->again && (file->tally.finished || (options->limit_ends_pass && at_limit(db))))
        begin_pass(file);
    CREEL__RUN(db, "DELETE FROM creel_findings WHERE pass = ?", sql_int(file->tally.pass));
    file->is_worker = options->shared_crawl != NULL;
    file->traps = creel__traps_new();
    file->traps_are_whole =
        !creel__db_int(db, CREEL__SQL(db, "SELECT 1 FROM creel_found WHERE id >= ?",
                                      sql_int(file->tally.first_request)));
    if (!file->traps_are_whole)
        creel__responses_find_orphans(file);
    if (options->recipe)
        save_recipe(file, options->recipe);
    file->tally.finished = false;
    CREEL__RUN(db, "INSERT INTO creel_run_log(pass, version, started_ms) VALUES (?, ?, ?)",
               sql_int(file->tally.pass), sql_text(CREEL_VERSION), sql_int(creel__wall_ms()));
    file->run = sqlite3_last_insert_rowid(db->handle);
    file->archive = creel__archive_open(
        db, &options->archive,
        &(creel__archive_run){file->spider, file->tally.pass, file->run,
                              .expects_other_files = file->is_worker || !file->created});
    file->store.archives = file->archive != NULL;
    /* A copy that another tool made may have lost its log mode. */
    if (creel__file_commit(file))
        creel__db_exec(db, "PRAGMA journal_mode = WAL");
    /* What other workers have been told must survive a power cut. */
    if (options->shared_crawl)
        creel__db_exec(db, "PRAGMA synchronous = FULL");
    return creel__file_sound(file);
}

void creel__file_restore_recipe(creel__file *file, const creel_value *recipe)
{
    if (creel__file_sound(file) && creel__db_begin(&file->db))
        save_recipe(file, recipe);
}

creel__findings creel__file_review(creel__file *file, creel__arena *arena,
                                   const creel__expectations *expected)
{
    creel__db *db = &file->db;

    if (!creel__file_sound(file) || !creel__db_begin(db))
        return (creel__findings){0};
    creel__items_create_declared(&file->items);
    creel__tally_save(file);

    creel__findings findings =
        creel__findings_make(db, arena, expected, file->traps_are_whole ? file->traps : NULL);
    for (size_t i = 0; i < findings.count; i++) {
        const creel__finding *finding = &findings.list[i];

        CREEL__RUN(db, "INSERT INTO creel_findings VALUES (NULL, ?, ?, ?, ?)",
                   sql_int(file->tally.pass), sql_text(finding->kind), sql_int(finding->fails),
                   sql_text(finding->message));
    }
    CREEL__RUN(db, "UPDATE creel_run_log SET at_limit = ? WHERE id = ?",
               sql_int(expected->at_limit), sql_int(file->run));
    return findings;
}

bool creel__file_stop(creel__file *file, bool pass_finished, const char *ending, const char *reason)
{
    if (!creel__file_sound(file) || !creel__db_begin(&file->db))
        return false;
    file->tally.finished = pass_finished;
    if (pass_finished) {
        creel__tally_save(file);
        creel__crowds_trim(&file->db);
    }
    creel__items_create_declared(&file->items);
    CREEL__RUN(&file->db,
               "UPDATE creel_run_log SET stopped_ms = ?, ending = ?, reason = ? WHERE id = ?",
               sql_int(creel__wall_ms()), sql_text(ending),
               sql_text(creel__without_logins(&file->scratch, reason)), sql_int(file->run));
    return creel__file_commit(file);
}
