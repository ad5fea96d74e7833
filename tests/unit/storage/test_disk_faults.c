/* Whatever fails, and at whichever write, the file holds a whole prefix of the outcomes. */
#include "support/crawl_files.h"
#include "support/faulty_disk.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGES = 4,
    PAGES_PER_COMMIT = 2,
    RESUME_EVERY = 10
};

/* Page n finds page n + 1, and changes one of each thing that an outcome can. */
static creel__outcome *outcome_number(int64_t n)
{
    creel__outcome *outcome = outcome_of(n ? page(n) : (creel__queued){0}, CREEL__DONE);
    creel__arena *arena = test_arena();

    *CREEL__APPEND(arena, outcome->children) = page(n + 1);
    *CREEL__APPEND(arena, outcome->counts) = (creel__count){"outcomes", 1};
    *CREEL__APPEND(arena, outcome->puts) = (creel__put){
        "s", "outcomes", creel__span_of(creel__arena_printf(arena, "%lld", (long long)n + 1))};
    creel_item_set_int(add_item(outcome, "t", n == 3 ? "{\"late\":1}" : "{}"), "n", n);
    return outcome;
}

/* Checks that the file is sound and all its parts agree; returns how many outcomes it holds. */
static int64_t whole_outcomes(void)
{
    creel__file *file = open_crawl();
    int64_t count = 0;

    if (!creel__file_is_new(file))
        count = atoll(query_file(CRAWL_DB, "SELECT count(*) FROM creel_requests"));
    if (count) {
        const char *figures = query_file(
            CRAWL_DB,
            "SELECT count(*) FROM t UNION SELECT max(n) + 1 FROM t"
            " UNION SELECT value FROM creel_stats UNION SELECT value + 0 FROM creel_keys"
            " WHERE space != 'pass/rate'"
            " UNION SELECT count(*) + 1 FROM creel_requests WHERE state = 'done'"
            " UNION SELECT request FROM creel_queue UNION SELECT done + 1 FROM creel_passes"
            " UNION SELECT row_count FROM creel_type_rows"
            " UNION SELECT * FROM pragma_integrity_check");

        assert_string_equal(figures,
                            creel__arena_printf(test_arena(), "%lld;ok", (long long)count));
    }
    creel__file_close(file);
    return count;
}

/* Carries the crawl on from outcome `next`. Returns the error, or NULL. */
static const char *crawl(int64_t next, int64_t *committed)
{
    creel__file_options options = crawl_options();
    char *open_error = NULL;
    creel__file *file = creel__file_open(&options, &open_error);
    bool sound = file && creel__file_start(file, &(creel__run_options){0});
    creel__store *store = file ? creel__file_store(file) : NULL;

    for (*committed = next; sound && next <= PAGES; next++) {
        sound = store->results->write(store, outcome_number(next));
        if (sound && next % PAGES_PER_COMMIT == 0 && (sound = store->results->commit(store)))
            *committed = next + 1;
    }
    if (file && creel__file_stop(file, true, "finished", NULL))
        assert_true(sound);

    const char *error =
        creel__arena_strdup(test_arena(), file ? creel__file_error(file) : open_error);
    creel__file_close(file);
    free(open_error);
    return error;
}

static void start_over(void)
{
    unlink(CRAWL_DB);
    unlink(CRAWL_DB "-wal");
    unlink(CRAWL_DB "-shm");
}

/* False once `at` is past the last write. `before` is the file to begin with, if any. */
static bool fail_at(disk_fault fault, unsigned at, creel__span before, const char *message)
{
    int64_t committed, synced = before.len ? 1 : 0;

    start_over();
    if (before.len)
        save_file(CRAWL_DB, before);
    faulty_disk_begin(fault, at);
    const char *error = crawl(synced, &committed);
    bool struck = faulty_disk_struck();
    faulty_disk_end(at);

    int64_t held = whole_outcomes();
    assert_true(held >= (fault == DISK_POWER ? synced : committed));
    if (error)
        assert_mentions(error, message);
    else
        assert_int_equal(committed, PAGES + 1);
    if (at % RESUME_EVERY == 0) {
        assert_null(crawl(held, &committed));
        assert_int_equal(whole_outcomes(), PAGES + 1);
    }
    /* What follows a new file's first outcome is the same as in a file that was there. */
    return struck && (before.len || !held);
}

static void fail_at_each_write(disk_fault fault, const char *message)
{
    creel__file *file = start_crawl(NULL);

    write_outcome(file, outcome_number(0));
    stop_crawl(file, false);

    const creel__span beginnings[] = {file_bytes(CRAWL_DB), {0}};
    for (size_t i = 0; i < CREEL__COUNT(beginnings); i++) {
        unsigned at = 1;

        while (fail_at(fault, at, beginnings[i], message))
            at++;
        assert_true(at > 40);
    }
}

static void a_full_disk(void **state)
{
    fail_at_each_write(DISK_FULL, "crawl.db cannot be written: the disk is full");
}

static void one_io_error(void **state)
{
    fail_at_each_write(DISK_GLITCH, "crawl.db met an I/O error");
}

static void a_power_loss(void **state)
{
    fail_at_each_write(DISK_POWER, "crawl.db");
}

static void kill_9_at_any_write_of_the_creation(void **state)
{
    unsigned left_empty = 0, left_whole = 0;

    for (unsigned at = 1; left_whole < 3; at++) {
        int64_t committed;
        int status;

        start_over();
        pid_t child = fork();
        if (!child) {
            faulty_disk_begin(DISK_KILL, at);
            crawl(0, &committed);
            _exit(0);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);

        creel__file *file = open_crawl();
        left_empty += creel__file_is_new(file);
        left_whole += !creel__file_is_new(file);
        creel__file_close(file);
        if (left_whole || at % RESUME_EVERY == 0) {
            assert_null(crawl(whole_outcomes(), &committed));
            assert_string_equal(folder_listing(), "crawl.db");
        }
    }
    assert_true(left_empty > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_full_disk),
        FOLDER_TEST(one_io_error),
        FOLDER_TEST(a_power_loss),
        FOLDER_TEST(kill_9_at_any_write_of_the_creation),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
