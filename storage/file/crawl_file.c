/* crawl_file.c: opening and closing. A file that is refused is left exactly as it was.
 *
 * A new file's tables are committed together with its first run, so a kill at any moment leaves
 * either a whole crawl file or an empty database, which counts as no file. */
#include "storage/file/file.h"

#include "base/clock.h"
#include "storage/file/logins.h"
#include "storage/search/search.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define DRAFT_SUFFIX "-creel-draft"

enum {
    PAGE_BYTES = 16384, /* half as fast again as 4096 */
    CACHE_KB = 8192,
    CHECKPOINT_PAGES = (32 << 20) / PAGE_BYTES, /* each checkpoint costs two syncs */
    KEPT_LOG_BYTES = 64 << 20,
    /* A larger file would be slow to resume, so its damage is found as it is read. */
    CHECKED_BYTES = 16 << 20,
    SHOWN_START_URLS = 3,
    /* Waits for another program's lock, in seconds. */
    WARN_AFTER = 2,
    WAIT_BEFORE_START = 30,
    WAIT_WHEN_STOPPING = 1
};

static int wait_for_lock(void *data, int tries)
{
    creel__file *file = data;
    double now = creel__now();

    if (!tries) {
        file->waiting_since = now;
        file->give_up_at = file->run ? 0 : now + WAIT_BEFORE_START;
        file->warned_of_wait = false;
    }
    if (atomic_load(&file->store.stop_waiting) &&
        (!file->give_up_at || file->give_up_at > now + WAIT_WHEN_STOPPING))
        file->give_up_at = now + WAIT_WHEN_STOPPING;
    if (file->give_up_at && now >= file->give_up_at)
        return 0;
    if (!file->warned_of_wait && now - file->waiting_since >= WARN_AFTER) {
        creel_log(CREEL_WARNING, "%s is locked by another program; waiting", file->db.path);
        file->warned_of_wait = true;
    }
    sqlite3_sleep(tries < 20 ? tries + 1 : 20);
    return 1;
}

typedef struct start_urls {
    creel__fingerprint hash;
    const char *shown;
} start_urls;

static start_urls describe_start_urls(creel__arena *arena, const char *const *urls)
{
    creel__fingerprint sum = {0};
    creel__table distinct = {0};
    creel__buffer shown = {0};

    CREEL_EACH(given, urls) {
        /* A new password does not make it another crawl, and no hash of one is kept. */
        const char *url = creel__without_logins(arena, given);
        size_t before = distinct.count;

        creel__table_put(&distinct, url, strlen(url));
        if (distinct.count == before)
            continue;

        XXH128_hash_t hash = XXH3_128bits(url, strlen(url));
        sum = (creel__fingerprint){sum.low + hash.low64, sum.high + hash.high64};
        if (before < SHOWN_START_URLS)
            creel__buffer_printf(&shown, "%s%s", before ? ", " : "", url);
    }
    if (distinct.count > SHOWN_START_URLS)
        creel__buffer_printf(&shown, " and %zu more", distinct.count - SHOWN_START_URLS);
    if (!distinct.count)
        creel__buffer_add_text(&shown, "none");
    creel__table_clear(&distinct, NULL);
    return (start_urls){sum, creel__buffer_move(&shown, arena)};
}

static void remove_database(const char *path)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};
    char *real = creel__side_path(path, "");

    creel__search_forget(path);
    /* The database goes first: without its log it would pass for an older state of the crawl. */
    for (size_t i = 0; i < CREEL__COUNT(suffixes); i++) {
        char *side = creel__asprintf("%s%s", real, suffixes[i]);

        unlink(side);
        free(side);
    }
    free(real);
}

static bool fail_before_opening(creel__file *file, const char *path, const char *problem)
{
    file->db.path = creel__strdup(path);
    return creel__db_fail(&file->db, "%s", problem);
}

static bool fail_with_errno(creel__file *file, const char *path, const char *verb)
{
    return fail_before_opening(
        file, path, creel__arena_printf(&file->arena, "cannot be %s: %s", verb, strerror(errno)));
}

/* Leaves `*format` 0 for a file with nothing in it. */
static bool connect_to(creel__file *file, const char *path, bool create, int *format)
{
    creel__db *db = &file->db;

    if (create && access(path, F_OK) != 0) {
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

        if (fd < 0)
            return fail_with_errno(file, path, "created");
        close(fd);
        file->created = true;
    }

    bool has_log = creel__side_size(path, "-wal") > 0;
    if (!creel__db_open(db, path, true))
        return false;
    sqlite3_busy_handler(db->handle, wait_for_lock, file);
    /* Until we commit, even closing must not move a killed crawl's log into the file. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    *format = creel__schema_format(db);
    return !db->error;
}

/* Deleted rows are overwritten, so that a finished request leaves no credentials behind. */
static bool configure(creel__db *db)
{
    return creel__db_exec(db,
                          "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                          "PRAGMA cache_size = -%d; PRAGMA wal_autocheckpoint = %d;"
                          "PRAGMA journal_size_limit = %d",
                          CACHE_KB, CHECKPOINT_PAGES, KEPT_LOG_BYTES);
}

static bool create_tables(creel__file *file, const creel__file_options *options)
{
    start_urls urls = describe_start_urls(&file->arena, options->start_urls);
    creel__db *db = &file->db;
    creel__fingerprint_bytes hash;

    if (!options->create)
        return creel__db_fail(db, "holds no crawl yet");
    file->created = true;
    if (creel__side_size(db->path, "") == 0) {
        /* The log is switched on by writing one page, which needs no journal of its own. */
        creel__db_exec(db, "PRAGMA page_size = %d; PRAGMA journal_mode = MEMORY", PAGE_BYTES);
        configure(db); /* again, for the cache's size is kept in pages */
    }
    if (chmod(db->path, 0600) != 0 && errno != EPERM)
        return creel__db_fail(db, "cannot be made private: %s", strerror(errno));
    /* The first commit goes to a new log, whose checksums protect it without a sync. */
    creel__db_exec(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
    creel__schema_upgrade(db, 0);
    creel__db_exec(db, "INSERT INTO creel_tallies(pass, first_request) VALUES (1, 1)");
    return CREEL__RUN(
        db, "INSERT INTO creel_crawl(spider, start_urls, start_hash) VALUES (?, ?, ?)",
        sql_text(options->spider), sql_text(urls.shown), sql_fingerprint(urls.hash, &hash));
}

static bool check_for_damage(creel__db *db)
{
    if (creel__side_size(db->path, "") + creel__side_size(db->path, "-wal") > CHECKED_BYTES)
        return true;
    if (creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT quick_check != 'ok'"
                                               " FROM pragma_quick_check LIMIT 1")))
        creel__db_fail(db, "is damaged: it fails SQLite's integrity check");
    return !db->error;
}

static void check_identity(creel__file *file, const creel__file_options *options, sqlite3_stmt *row)
{
    static const char advice[] = "use another --db, or --fresh to overwrite it";
    creel__db *db = &file->db;

    if (options->spider && strcmp(options->spider, file->spider) != 0)
        creel__db_fail(db, "holds a crawl by the spider \"%s\", not \"%s\"; %s", file->spider,
                       options->spider, advice);
    if (!options->start_urls)
        return;

    creel__fingerprint held = creel__column_fingerprint(db, row, 2);
    creel__fingerprint given = describe_start_urls(&file->arena, options->start_urls).hash;
    if (held.low != given.low || held.high != given.high)
        creel__db_fail(db, "holds a crawl with other start URLs (%s); %s",
                       creel__column_bytes(row, 1).data, advice);
}

static bool load(creel__file *file, const creel__file_options *options)
{
    creel__db *db = &file->db;
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT spider, start_urls, start_hash, recipe, stripped FROM creel_crawl"
            " WHERE spider NOT NULL AND start_urls NOT NULL");

    if (!creel__db_row(db, row))
        return creel__db_fail(db, "is damaged: it does not say whose crawl it is");

    creel__span recipe = creel__column_bytes(row, 3);
    file->spider = creel__arena_strdup(&file->arena, creel__column_text(row, 0));
    file->stripped = sqlite3_column_int(row, 4);
    if (recipe.len && !(file->recipe = creel__value_unpack(&file->arena, &recipe)))
        creel__db_fail(db, "is damaged: its record of the command cannot be read");
    check_identity(file, options, row);
    sqlite3_reset(row);
    creel__tally_load(file, 0);
    return !db->error;
}

static bool open_file(creel__file *file, const creel__file_options *options)
{
    const char *path = options->path;
    creel__db *db = &file->db;
    int format = 0;

    if (!options->create && access(path, F_OK) != 0)
        return fail_with_errno(file, path, "opened");
    if (!creel__lock_take(&file->lock, path))
        return errno == EAGAIN ? fail_before_opening(file, path, "is in use by another crawl")
                               : fail_with_errno(file, path, "written");

    char *draft = creel__side_path(path, DRAFT_SUFFIX);
    bool drafted = access(draft, F_OK) == 0;
    bool fresh = options->fresh || (options->fresh_if_drafted && drafted);

    creel__arena_defer(&file->arena, free, draft);
    if (drafted)
        remove_database(draft);

    bool readable = connect_to(file, path, options->create, &format);
    if (fresh && (readable ? format > 0 : creel__schema_is_ours(db))) {
        /* The old crawl's archive is kept, and nothing could repair it later. */
        if (readable && format > 1)
            creel__archive_cut(db, NULL);
        creel__db_close(db);
        file->replaced_path = creel__arena_strdup(&file->arena, path);
        if (connect_to(file, draft, true, &format) && format)
            return creel__db_fail(db, "cannot be removed to start afresh");
    }
    if (!configure(db))
        return false;
    if (format ? !check_for_damage(db) || !creel__schema_upgrade(db, format)
               : !create_tables(file, options))
        return false;
    return load(file, options);
}

creel__file *creel__file_open(const creel__file_options *options, char **error)
{
    creel__file *file = creel__calloc(sizeof *file);

    file->store.results = &creel__file_results;
    file->store.queue = &creel__file_queue;
    file->store.keys = &creel__file_keys;
    file->store.scratch_path = creel__arena_strdup(&file->arena, options->path);
    file->items.db = &file->db;
    if (open_file(file, options))
        return file;
    *error = creel__strdup(file->db.error);
    creel__file_close(file);
    return NULL;
}

/* SQLite finds its log by the file's name, so the draft is closed for the renaming. */
bool creel__file_take_place(creel__store *store)
{
    creel__file *file = creel__file_of(store);
    const char *path = file->replaced_path;
    creel__db *db = &file->db;
    int format;

    if (!path || !creel__file_commit(file))
        return creel__file_sound(file);

    char *draft = creel__strdup(db->path), *real = creel__side_path(path, "");
    creel__items_forget_tables(&file->items);
    creel__db_close(db);
    if (creel__side_size(draft, "-wal") > 0) {
        fail_before_opening(file, draft, "could not be completed, so the old crawl was kept");
    } else {
        remove_database(real);
        if (rename(draft, real) != 0) {
            fail_with_errno(file, draft, "renamed");
        } else {
            file->replaced_path = NULL;
            if (connect_to(file, path, false, &format) && configure(db) && file->is_worker)
                creel__db_exec(db, "PRAGMA synchronous = FULL");
        }
    }
    free(draft);
    free(real);
    return creel__file_sound(file);
}

static void close_file(creel__file *file, bool remove)
{
    char *path = creel__strdup(file->db.path);

    creel__items_free(&file->items);
    creel__crowds_free(&file->crowds);
    free(file->traps);
    creel__archive_close(file->archive);
    creel__db_close(&file->replay);
    creel__db_close(&file->db);
    if (remove || file->replaced_path)
        remove_database(path);
    creel__lock_release(&file->lock);
    creel__table_clear(&file->counts, NULL);
    creel__arena_clear(&file->scratch);
    creel__arena_clear(&file->arena);
    free(path);
    free(file);
}

void creel__file_close(creel__file *file)
{
    if (file)
        close_file(file, file->created && !file->committed);
}

void creel__file_discard(creel__file *file)
{
    if (file)
        close_file(file, file->created);
}

const char *creel__file_error(const creel__file *file)
{
    return file->db.error ? file->db.error : file->replay.error;
}

bool creel__file_is_draft(const creel__file *file)
{
    return file->replaced_path != NULL;
}

bool creel__file_is_new(const creel__file *file)
{
    return file->created;
}

const char *creel__file_spider(const creel__file *file)
{
    return file->spider;
}

const creel_value *creel__file_recipe(const creel__file *file)
{
    return file->recipe;
}

creel__store *creel__file_store(creel__file *file)
{
    return &file->store;
}
