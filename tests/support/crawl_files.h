/* crawl_files.h: crawl files and outcomes for tests of storage, with no engine. */
#ifndef CREEL_TESTS_CRAWL_FILES_H
#define CREEL_TESTS_CRAWL_FILES_H

#include "storage/file/crawl_file.h"
#include "storage/query/reader.h"
#include "support/unit.h"

#define CRAWL_DB "crawl.db"
#define AT_MS 1700000000123 /* 2023-11-14T22:13:20.123Z */

/* A test that runs in a new, empty folder. */
#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)
int enter_new_folder(void **state);
int remove_folder(void **state);

/* Memory that lasts until the end of the test; all text that is returned here is in it. */
creel__arena *test_arena(void);
/* The names in the folder, sorted and separated by spaces. */
const char *folder_listing(void);
creel__span file_bytes(const char *path);
void save_file(const char *path, creel__span bytes);
bool file_contains(const char *path, const char *text);

/* The options that make or reopen CRAWL_DB. */
creel__file_options crawl_options(void);
/* These fail the test if they fail. `run` may be NULL. */
creel__file *open_crawl(void);
creel__file *start_crawl(const creel__run_options *run);
void stop_crawl(creel__file *file, bool finished);

/* A GET for http://a.test/ID, whose fingerprint is made from the id. */
creel__queued page(int64_t id);
/* These outcomes are in the test's arena. The first settles no request. */
creel__outcome *outcome_with_children(const creel__queued *children, size_t count);
creel__outcome *outcome_of(creel__queued request, creel__state state);
#define QUEUE(...)                                              \
    outcome_with_children((const creel__queued[]){__VA_ARGS__}, \
                          CREEL__COUNT(((const creel__queued[]){__VA_ARGS__})))
creel_item *add_item(creel__outcome *outcome, const char *type, const char *json);
void write_outcome(creel__file *file, const creel__outcome *outcome);
void commit_crawl(creel__file *file);

/* The result through a reader: "|" between columns, ";" between rows, blobs in base64. */
const char *query_file(const char *path, const char *sql);
#define assert_query(sql, expected) assert_string_equal(query_file(CRAWL_DB, sql), expected)
const creel__summary *crawl_summary(void);
/* As another program would. */
void change_file(const char *path, const char *sql);

void assert_mentions(const char *text, const char *part);

#endif
