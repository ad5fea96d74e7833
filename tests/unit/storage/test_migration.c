/* Whatever fails while a file of release 1.0 is migrated, and at whichever write, the file stays
 * whole in one format or the other, and the next run migrates it. */
#include "storage/file/schema.h"
#include "support/crawl_files.h"
#include "support/faulty_disk.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

/* The first was closed in order. The second was killed, and all that it holds is in its log. */
static struct old_file {
    const char *name;
    creel__buffer database, log;
} old_files[] = {{.name = "stopped"}, {.name = "c-killed"}};

static void unpack(creel__buffer *bytes, const char *name, const char *suffix)
{
    char *path = creel__asprintf("releases/1.0/files/%s%s.gz", name, suffix), piece[16384];
    gzFile packed = gzopen(path, "rb");

    for (int len; (len = gzread(packed, piece, sizeof piece)) > 0;)
        creel__buffer_add(bytes, piece, (size_t)len);
    gzclose(packed);
    free(path);
}

static void restore(const struct old_file *old)
{
    unlink(CRAWL_DB "-wal");
    unlink(CRAWL_DB "-shm");
    save_file(CRAWL_DB, (creel__span){old->database.data, old->database.len});
    if (old->log.len)
        save_file(CRAWL_DB "-wal", (creel__span){old->log.data, old->log.len});
}

typedef struct contents {
    int format;
    uint64_t cells, digest;
} contents;

/* Of what the file holds in either format. */
static contents read_contents(void)
{
    /* Any run, even one that fetches nothing, leaves a mark of its rate. */
    static const char keys[] = "creel_keys WHERE space != 'pass/rate'";
    static const char *const tables[] = {"note",
                                         "creel_requests",
                                         "creel_queue",
                                         "creel_shelf",
                                         keys,
                                         "creel_responses",
                                         "creel_passes",
                                         "creel_redirects",
                                         "creel_columns",
                                         "creel_errors",
                                         "creel_stats",
                                         "pragma_integrity_check"};
    contents found = {0};
    creel__db db = {0};

    assert_true(creel__db_open(&db, CRAWL_DB, false));
    found.format = creel__schema_format(&db);
    for (size_t i = 0; i < CREEL__COUNT(tables); i++) {
        const char *query = creel__arena_printf(test_arena(), "SELECT * FROM %s", tables[i]);
        sqlite3_stmt *row;

        assert_int_equal(sqlite3_prepare_v2(db.handle, query, -1, &row, NULL), SQLITE_OK);
        while (creel__db_row(&db, row)) {
            for (int column = 0; column < sqlite3_column_count(row); column++, found.cells++) {
                creel__span cell = creel__column_bytes(row, column);

                found.digest = XXH64(cell.data, cell.len, found.digest);
            }
        }
        sqlite3_finalize(row);
    }
    assert_null(db.error);
    creel__db_close(&db);
    return found;
}

/* A run that fetches nothing. */
static bool migrate(void)
{
    char *error = NULL;
    creel__file *file = creel__file_open(&(creel__file_options){.path = CRAWL_DB}, &error);
    bool sound = file && creel__file_start(file, &(creel__run_options){0}) &&
                 creel__file_stop(file, false, "stopped", NULL);

    creel__file_close(file);
    free(error);
    return sound;
}

/* False once `at` is past the last write. */
static bool migrate_with_fault(disk_fault fault, unsigned at)
{
    if (fault != DISK_KILL) {
        faulty_disk_begin(fault, at);
        migrate();

        bool struck = faulty_disk_struck();
        faulty_disk_end(at);
        return struck;
    }

    int status;
    pid_t child = fork();

    if (!child) {
        faulty_disk_begin(fault, at);
        _exit(!migrate());
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return status != 0;
}

static void fail_at_each_write(disk_fault fault)
{
    for (size_t i = 0; i < CREEL__COUNT(old_files); i++) {
        unsigned left_old = 0, left_new = 0;

        restore(&old_files[i]);
        contents before = read_contents();
        assert_true(before.format == 1 && before.cells > 200);
        for (unsigned at = 1; migrate_with_fault(fault, at); at++) {
            contents after = read_contents();

            ++*(after.format == 1 ? &left_old : &left_new);
            assert_int_equal(after.digest, before.digest);
            assert_true(migrate());
            after = read_contents();
            assert_int_equal(after.format, CREEL__FORMAT);
            assert_int_equal(after.digest, before.digest);
            restore(&old_files[i]);
        }
        assert_true(left_old > 10 && left_new > 0);
    }
}

static void kill_9(void **state)
{
    fail_at_each_write(DISK_KILL);
}

static void a_full_disk(void **state)
{
    fail_at_each_write(DISK_FULL);
}

static void a_power_loss(void **state)
{
    fail_at_each_write(DISK_POWER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(kill_9),
        FOLDER_TEST(a_full_disk),
        FOLDER_TEST(a_power_loss),
    };

    for (size_t i = 0; i < CREEL__COUNT(old_files); i++) {
        unpack(&old_files[i].database, old_files[i].name, ".db");
        unpack(&old_files[i].log, old_files[i].name, ".db-wal");
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
