/* Opening, refusing, locking and reading a crawl file. */
#include "storage/file/schema.h"
#include "support/crawl_files.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void make_crawl(void)
{
    creel__file *file = start_crawl(NULL);

    write_outcome(file, QUEUE(page(1), page(2)));
    stop_crawl(file, false);
}

static void assert_refused(creel__file_options options, const char *cause)
{
    creel__span before = file_bytes(options.path);
    const char *listing = folder_listing();
    char *error = NULL;

    assert_null(creel__file_open(&options, &error));
    assert_mentions(error, options.path);
    assert_mentions(error, cause);
    free(error);

    creel__span after = file_bytes(options.path);
    assert_true(before.len == after.len && memcmp(before.data, after.data, after.len) == 0);
    assert_string_equal(folder_listing(), listing);
}

static creel__file_options fresh_options(void)
{
    creel__file_options options = crawl_options();

    options.fresh = true;
    return options;
}

static void assert_fresh_replaces_it(void)
{
    creel__file_options options = fresh_options();
    char *error = NULL;
    creel__file *file = creel__file_open(&options, &error);

    assert_true(file && creel__file_is_new(file));
    assert_true(creel__file_start(file, &(creel__run_options){0}));
    assert_true(creel__file_store(file)->results->opened(creel__file_store(file)));
    stop_crawl(file, false);
    assert_query("SELECT count(*) FROM creel_requests", "0");
}

static void a_new_file_is_private_marked_and_alone(void **state)
{
    creel_value *recipe = creel__container_new(test_arena(), CREEL_MAP);
    struct stat status;

    creel_value_set_text(recipe, "spider", "shop.c");
    creel__file *file = start_crawl(&(creel__run_options){.recipe = recipe});
    CREEL_EACH(path, CREEL_LIST(CRAWL_DB, CRAWL_DB "-wal", CRAWL_DB "-shm")) {
        assert_int_equal(stat(path, &status), 0);
        assert_int_equal(status.st_mode & 0777, 0600);
    }
    stop_crawl(file, true);
    assert_query("SELECT * FROM pragma_application_id, pragma_user_version", "1131570540|2");
    assert_string_equal(folder_listing(), CRAWL_DB);

    file = open_crawl();
    assert_true(creel__file_finished(file) && !creel__file_is_new(file));
    assert_string_equal(creel_value_text(creel_value_get(creel__file_recipe(file), "spider")),
                        "shop.c");
    creel__file_discard(file);
    assert_string_equal(folder_listing(), CRAWL_DB);
}

static void a_file_that_was_never_used_is_removed(void **state)
{
    creel__file_close(open_crawl());
    assert_string_equal(folder_listing(), "");
    creel__file_discard(start_crawl(NULL));
    assert_string_equal(folder_listing(), "");
}

static void any_name_is_only_a_name(void **state)
{
    CREEL_EACH(name, CREEL_LIST(":memory:", "file:x?mode=memory", "50%25 #1.db", "爬.db")) {
        creel__file_options options = crawl_options();
        char *error = NULL;

        options.path = name;
        creel__file *file = creel__file_open(&options, &error);
        assert_true(file && creel__file_start(file, &(creel__run_options){0}));
        stop_crawl(file, true);
        assert_string_equal(query_file(name, "SELECT count(*) FROM creel_runs"), "1");
        assert_string_equal(folder_listing(), name);
        unlink(name);
    }
}

static void a_second_crawl_is_refused_under_any_name(void **state)
{
    creel__file_options linked = fresh_options();

    make_crawl();
    assert_int_equal(symlink(CRAWL_DB, linked.path = "link.db"), 0);

    creel__file *file = open_crawl();
    assert_refused(crawl_options(), "in use by another crawl");
    assert_refused(linked, "in use by another crawl");
    creel__file_close(file);
}

static void another_crawls_file_is_refused(void **state)
{
    creel__file_options options = crawl_options();
    char *error = NULL;

    make_crawl();
    options.start_urls = CREEL_LIST("http://b.test/", "http://u:p@a.test/1", "http://b.test/");
    creel__file *file = creel__file_open(&options, &error);
    assert_non_null(file);
    creel__file_close(file);

    options.start_urls = CREEL_LIST("http://b.test/");
    assert_refused(options, "other start URLs (http://a.test/1, http://b.test/)");
    options.spider = "news";
    assert_refused(options, "by the spider \"shop\", not \"news\"");
    assert_fresh_replaces_it();
}

static void a_refusal_leaves_a_killed_crawls_log_alone(void **state)
{
    creel__file_options options = crawl_options();
    pid_t child = fork();

    if (!child) {
        start_crawl(NULL);
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_false(crawl_summary()->running);
    assert_int_equal(unlink(CRAWL_DB "-lock"), 0);
    options.spider = "news";
    assert_refused(options, "by the spider");
}

static void other_files_are_refused_even_with_fresh(void **state)
{
    CREEL_EACH(text, CREEL_LIST("\n", "notes", creel__arena_printf(test_arena(), "%9000s", "x"))) {
        save_file(CRAWL_DB, creel__span_of(text));
        assert_refused(fresh_options(), "is not a crawl file");
    }
    unlink(CRAWL_DB);
    change_file(CRAWL_DB, "PRAGMA journal_mode = WAL; CREATE TABLE accounts(n)");
    assert_refused(fresh_options(), "another program's SQLite database");
}

static void a_newer_file_is_refused(void **state)
{
    make_crawl();
    change_file(CRAWL_DB, "PRAGMA user_version = 99");
    assert_refused(crawl_options(), "newer Creel: it has format 99");
    assert_fresh_replaces_it();
}

static void a_damaged_file_is_refused(void **state)
{
    make_crawl();

    creel__span whole = file_bytes(CRAWL_DB);
    char *blotted = creel__arena_copy(test_arena(), whole.data, whole.len);
    memset(blotted + whole.len / 2, 0x55, whole.len / 4);
    save_file(CRAWL_DB, (creel__span){blotted, whole.len});
    assert_refused(crawl_options(), "is damaged");
    save_file(CRAWL_DB, (creel__span){whole.data, whole.len / 2});
    assert_refused(crawl_options(), "is damaged");
    assert_fresh_replaces_it();
}

static void a_migration_is_all_or_nothing(void **state)
{
    const char *steps[] = {NULL, "ALTER TABLE creel_found ADD COLUMN note DEFAULT 'new'",
                           "nonsense"};
    creel__db db = {0};

    make_crawl();
    assert_true(creel__db_open(&db, CRAWL_DB, true));
    assert_false(creel__schema_migrate(&db, steps, 1, 3));
    creel__db_close(&db);
    assert_query("SELECT count(*), user_version FROM creel_requests, pragma_user_version", "2|2");

    assert_true(creel__db_open(&db, CRAWL_DB, true));
    assert_true(creel__schema_migrate(&db, steps, 1, 2) && creel__db_commit(&db));
    assert_int_equal(
        creel__db_int(&db,
                      CREEL__PLAIN_SQL(&db, "SELECT count(*) * user_version FROM creel_requests"
                                            " JOIN creel_found USING (id), pragma_user_version"
                                            " WHERE note = 'new'")),
        4);
    creel__db_close(&db);
}

static void a_reader_sees_what_later_steps_add(void **state)
{
    const char *steps[] = {"CREATE TABLE creel_hops(request, hop, from_url, to_url, status)",
                           "ALTER TABLE creel_hops ADD COLUMN note DEFAULT 'new';"
                           "CREATE TABLE creel_later(n)"};
    creel__db db = {0};

    make_crawl();
    change_file(CRAWL_DB, "INSERT INTO creel_hops VALUES (1, 9, 'a', 'b', 301)");

    creel__span before = file_bytes(CRAWL_DB);
    assert_true(creel__db_open(&db, CRAWL_DB, false) && creel__schema_show(&db, steps, 1, 2));
    assert_int_equal(creel__db_int(&db, CREEL__PLAIN_SQL(&db, "SELECT max(hop) FROM creel_hops"
                                                              " LEFT JOIN creel_later"
                                                              " WHERE note = 'new' AND n IS NULL")),
                     9);
    creel__db_close(&db);
    assert_memory_equal(file_bytes(CRAWL_DB).data, before.data, before.len);
}

static creel__reader *open_reader(void)
{
    char *error = NULL;
    creel__reader *reader = creel__reader_open(CRAWL_DB, &error);

    assert_non_null(reader);
    return reader;
}

static void a_long_query_holds_nothing_up(void **state)
{
    make_crawl();

    creel__reader *reader = open_reader();
    creel__rows *rows = creel__reader_query(reader, "SELECT id FROM creel_requests", NULL);
    assert_true(creel__rows_next(rows));

    creel__file *file = start_crawl(NULL);
    write_outcome(file, QUEUE(page(3)));
    stop_crawl(file, false);
    assert_query("SELECT count(*) FROM creel_requests", "3");
    assert_true(creel__rows_next(rows));
    assert_false(creel__rows_next(rows));
    assert_true(creel__rows_close(rows));
    creel__reader_close(reader);
}

static void *unlock_soon(void *other)
{
    usleep(50000);
    sqlite3_exec(other, "COMMIT", NULL, NULL, NULL);
    return NULL;
}

static void another_programs_lock_is_waited_for_until_told_to_stop(void **state)
{
    creel__file *file = start_crawl(NULL);
    creel__store *store = creel__file_store(file);
    pthread_t thread;
    sqlite3 *other;

    assert_int_equal(sqlite3_open(CRAWL_DB, &other), SQLITE_OK);
    assert_int_equal(sqlite3_exec(other, "BEGIN EXCLUSIVE; CREATE TABLE t(n)", NULL, NULL, NULL),
                     0);
    assert_int_equal(pthread_create(&thread, NULL, unlock_soon, other), 0);
    write_outcome(file, QUEUE(page(1)));
    commit_crawl(file);
    pthread_join(thread, NULL);

    assert_int_equal(sqlite3_exec(other, "BEGIN EXCLUSIVE", NULL, NULL, NULL), SQLITE_OK);
    atomic_store(&store->stop_waiting, true);
    assert_false(store->results->write(store, QUEUE(page(2))));
    assert_string_equal(store->error, "crawl.db is locked by another program");
    sqlite3_close(other);
    creel__file_close(file);
    assert_query("SELECT id, (SELECT count(*) FROM t) FROM creel_requests", "1|0");
}

static const char *query_error(creel__reader *reader, const char *sql)
{
    creel__rows *rows = creel__reader_query(reader, sql, NULL);

    while (rows && creel__rows_next(rows))
        continue;
    return creel__rows_close(rows) ? NULL : creel__reader_error(reader);
}

static void a_reader_only_reads(void **state)
{
    make_crawl();

    creel__span before = file_bytes(CRAWL_DB);
    creel__reader *reader = open_reader();
    CREEL_EACH(sql, CREEL_LIST("DELETE FROM creel_found", "CREATE TEMP TABLE t(n)", "VACUUM",
                               "VACUUM INTO 'copy.db'", "ATTACH 'other.db' AS other", "BEGIN",
                               "PRAGMA user_version = 7", "PRAGMA journal_mode = DELETE",
                               "PRAGMA wal_checkpoint", "PRAGMA temp_store_directory = '.'"))
        assert_mentions(query_error(reader, sql), "read-only");
    assert_mentions(query_error(reader, "SELECT \"misspelt\" FROM creel_requests"),
                    "no such column");
    assert_mentions(query_error(reader, "SELECT 1; SELECT 2"), "only one statement");
    assert_mentions(query_error(reader, " -- nothing"), "empty");
    assert_null(query_error(reader, "PRAGMA table_info(creel_requests); /* a */ ; -- b"));

    creel__reader_limit_time(reader, 0.01);
    assert_mentions(query_error(reader, "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
                                        " LIMIT 1e9) SELECT count(*) FROM n"),
                    "time limit");
    creel__reader_close(reader);
    assert_memory_equal(file_bytes(CRAWL_DB).data, before.data, before.len);
    assert_string_equal(folder_listing(), CRAWL_DB);
}

static void a_file_is_read_in_a_folder_that_cannot_be_written(void **state)
{
    enum {
        NOBODY = 65534
    };
    bool is_root = geteuid() == 0; /* whom modes do not bind */

    make_crawl();
    assert_true(chmod(CRAWL_DB, 0444) == 0 && chmod(".", 0555) == 0);
    if (is_root && seteuid(NOBODY) != 0)
        skip();

    const char *count = query_file(CRAWL_DB, "SELECT count(*) FROM creel_requests");
    assert_true(!is_root || seteuid(0) == 0);
    assert_int_equal(chmod(".", 0700), 0);
    assert_string_equal(count, "2");
}

static void a_killed_crawl_is_read_in_a_folder_that_cannot_be_written(void **state)
{
    bool is_root = geteuid() == 0;
    creel__file *file = start_crawl(NULL);

    write_outcome(file, QUEUE(page(1), page(2), page(3)));
    assert_true(creel__file_store(file)->results->commit(creel__file_store(file)));

    creel__span database = file_bytes(CRAWL_DB), log = file_bytes(CRAWL_DB "-wal");
    creel__file_close(file);
    save_file("copy.db", database);
    save_file("copy.db-wal", log);
    assert_true(chmod("copy.db", 0444) == 0 && chmod("copy.db-wal", 0444) == 0 &&
                chmod(".", 0555) == 0);
    if (is_root && seteuid(65534) != 0)
        skip();

    char *error = NULL;
    creel__reader *reader = creel__reader_open("copy.db", &error);
    const creel__summary *summary = reader ? creel__reader_summary(reader, test_arena()) : NULL;

    creel__reader_close(reader);
    assert_true(!is_root || seteuid(0) == 0);
    assert_int_equal(chmod(".", 0700), 0);
    assert_null(error);
    assert_int_equal(summary ? summary->pending : 0, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_new_file_is_private_marked_and_alone),
        FOLDER_TEST(a_file_that_was_never_used_is_removed),
        FOLDER_TEST(any_name_is_only_a_name),
        FOLDER_TEST(a_second_crawl_is_refused_under_any_name),
        FOLDER_TEST(another_crawls_file_is_refused),
        FOLDER_TEST(a_refusal_leaves_a_killed_crawls_log_alone),
        FOLDER_TEST(other_files_are_refused_even_with_fresh),
        FOLDER_TEST(a_newer_file_is_refused),
        FOLDER_TEST(a_damaged_file_is_refused),
        FOLDER_TEST(a_migration_is_all_or_nothing),
        FOLDER_TEST(a_reader_sees_what_later_steps_add),
        FOLDER_TEST(a_long_query_holds_nothing_up),
        FOLDER_TEST(another_programs_lock_is_waited_for_until_told_to_stop),
        FOLDER_TEST(a_reader_only_reads),
        FOLDER_TEST(a_file_is_read_in_a_folder_that_cannot_be_written),
        FOLDER_TEST(a_killed_crawl_is_read_in_a_folder_that_cannot_be_written),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
