#include "support/crawl_files.h"

#include <glob.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static creel__arena arena;

creel__arena *test_arena(void)
{
    return &arena;
}

int enter_new_folder(void **state)
{
    /* In memory where that is possible, since these tests sync thousands of times. */
    char *folder = creel__arena_printf(&arena, "%s/creel-test-XXXXXX",
                                       access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");

    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int remove_folder(void **state)
{
    glob_t names;

    if (glob("*", 0, NULL, &names) == 0)
        for (size_t i = 0; i < names.gl_pathc; i++)
            unlink(names.gl_pathv[i]);
    globfree(&names);

    int result = chdir("/") || rmdir(*state) ? -1 : 0;
    creel__arena_clear(&arena);
    return result;
}

const char *folder_listing(void)
{
    creel__buffer listing = {0};
    glob_t names;

    if (glob("*", 0, NULL, &names) == 0)
        for (size_t i = 0; i < names.gl_pathc; i++)
            creel__buffer_printf(&listing, "%s%s", i ? " " : "", names.gl_pathv[i]);
    globfree(&names);
    return creel__buffer_move(&listing, &arena);
}

creel__span file_bytes(const char *path)
{
    creel__buffer bytes = {0};

    assert_true(creel__buffer_read_file(&bytes, path));

    size_t len = bytes.len;
    return (creel__span){creel__buffer_move(&bytes, &arena), len};
}

void save_file(const char *path, creel__span bytes)
{
    FILE *out = fopen(path, "wb");

    assert_non_null(out);
    assert_int_equal(fwrite(bytes.data, 1, bytes.len, out), bytes.len);
    fclose(out);
}

bool file_contains(const char *path, const char *text)
{
    creel__span bytes = file_bytes(path);

    return memmem(bytes.data, bytes.len, text, strlen(text)) != NULL;
}

creel__file_options crawl_options(void)
{
    static const char *const urls[] = {"http://a.test/1", "http://b.test/", NULL};

    return (creel__file_options){
        .path = CRAWL_DB, .create = true, .spider = "shop", .start_urls = urls};
}

creel__file *open_crawl(void)
{
    creel__file_options options = crawl_options();
    char *error = NULL;
    creel__file *file = creel__file_open(&options, &error);

    if (!file)
        fail_msg("%s", error);
    return file;
}

static void check(const creel__file *file, bool succeeded)
{
    if (!succeeded)
        fail_msg("%s", creel__file_error(file));
}

creel__file *start_crawl(const creel__run_options *run)
{
    creel__file *file = open_crawl();

    check(file, creel__file_start(file, run ? run : &(creel__run_options){0}));
    return file;
}

void stop_crawl(creel__file *file, bool finished)
{
    check(file, creel__file_stop(file, finished, finished ? "finished" : "stopped", NULL));
    creel__file_close(file);
}

creel__queued page(int64_t id)
{
    return (creel__queued){.id = id,
                           .fingerprint = {(uint64_t)id, ~(uint64_t)id},
                           .url = creel__arena_printf(&arena, "http://a.test/%lld", (long long)id),
                           .host = "a.test",
                           .method = "GET",
                           .callback = "parse"};
}

creel__outcome *outcome_of(creel__queued request, creel__state state)
{
    creel__outcome *outcome = creel__arena_zalloc(&arena, sizeof *outcome);

    outcome->request = request;
    outcome->request.packed = (creel__span){0};
    outcome->request.attempts++;
    outcome->state = state;
    outcome->status = state == CREEL__DONE ? 200 : 0;
    outcome->at_ms = AT_MS;
    return outcome;
}

creel__outcome *outcome_with_children(const creel__queued *children, size_t count)
{
    creel__outcome *outcome = outcome_of((creel__queued){0}, CREEL__DONE);

    for (size_t i = 0; i < count; i++)
        *CREEL__APPEND(&arena, outcome->children) = children[i];
    return outcome;
}

creel_item *add_item(creel__outcome *outcome, const char *type, const char *json)
{
    const char *error = NULL;
    const creel_value *fields = creel__json_parse(&arena, creel__span_of(json), NULL, &error);
    creel_item *item = creel__item_new(&arena, type);

    assert_non_null(fields);
    CREEL_EACH(field, creel_value_members(fields))
        creel_item_set_value(item, field->key, field);
    *CREEL__APPEND(&arena, outcome->items) = item;
    return item;
}

void write_outcome(creel__file *file, const creel__outcome *outcome)
{
    creel__store *store = creel__file_store(file);

    check(file, store->results->write(store, outcome));
}

void commit_crawl(creel__file *file)
{
    creel__store *store = creel__file_store(file);

    check(file, store->results->commit(store));
}

static creel__reader *open_reader(const char *path)
{
    char *error = NULL;
    creel__reader *reader = creel__reader_open(path, &error);

    if (!reader)
        fail_msg("%s", error);
    return reader;
}

const char *query_file(const char *path, const char *sql)
{
    creel__reader *reader = open_reader(path);
    creel__rows *rows = creel__reader_query(reader, sql, NULL);
    creel__buffer out = {0};

    for (size_t count = 0; rows && creel__rows_next(rows); count++) {
        for (size_t i = 0; i < creel__rows_width(rows); i++) {
            creel_value value = creel__rows_value(rows, i);

            creel__buffer_add_text(&out, i ? "|" : count ? ";" : "");
            if (value.type == CREEL_TEXT)
                creel__buffer_add(&out, value.bytes.data, value.bytes.len);
            else
                creel__json_write(&out, &value);
        }
    }
    if (!creel__rows_close(rows))
        fail_msg("%s: %s", sql, creel__reader_error(reader));
    creel__reader_close(reader);
    return creel__buffer_move(&out, &arena);
}

const creel__summary *crawl_summary(void)
{
    creel__reader *reader = open_reader(CRAWL_DB);
    const creel__summary *summary = creel__reader_summary(reader, &arena);

    if (!summary)
        fail_msg("%s", creel__reader_error(reader));
    creel__reader_close(reader);
    return summary;
}

void change_file(const char *path, const char *sql)
{
    sqlite3 *db;

    if (sqlite3_open(path, &db) != SQLITE_OK ||
        sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(db));
    sqlite3_close(db);
}

void assert_mentions(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text ? text : "(nothing)");
}
