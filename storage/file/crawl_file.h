/* crawl_file.h: the crawl file, held by the one process that may write it.
 *
 * A run is: open, look (recipe, finished, callbacks), start, hand the store to the engine, stop,
 * close. Until the start, a file that was already there is not changed. One thread at a time may
 * use a file. Where a call returns false, creel__file_error names the file and the cause. */
#ifndef CREEL_STORAGE_FILE_CRAWL_FILE_H
#define CREEL_STORAGE_FILE_CRAWL_FILE_H

#include "engine/commit/store.h"
#include "storage/query/findings.h"
#include "storage/warc/archive.h"

#include <creel/plugin.h>

typedef struct creel__file creel__file;

typedef struct creel__file_options {
    const char *path;
    bool create; /* make it if it is missing or empty; `spider` must then be given */
    /* And replace a crawl that is there; any other file is still refused. The new crawl is a draft
     * beside the old one, until the store is told that it has opened. */
    bool fresh;
    bool fresh_if_drafted; /* the same, if a run that was given `fresh` left its draft behind */
    /* A file that holds another spider's crawl, or other start URLs, is refused. Either may be NULL
     * to accept any. The URLs end with NULL; their order and repeats do not matter. */
    const char *spider;
    const char *const *start_urls;
} creel__file_options;

/* On NULL, `*error` names the cause and the caller frees it. */
creel__file *creel__file_open(const creel__file_options *options, char **error);
/* Gives up an open transaction, and releases the lock. Accepts NULL. */
void creel__file_close(creel__file *file);
/* Closes it, and deletes it if this open created it. */
void creel__file_discard(creel__file *file);

const char *creel__file_error(const creel__file *file);
bool creel__file_is_new(const creel__file *file);
/* Whether it has yet to replace the old crawl. Closing it then deletes it. */
bool creel__file_is_draft(const creel__file *file);
const char *creel__file_spider(const creel__file *file);
/* The map that the last start was given; NULL if there was none, or the file was stripped. */
const creel_value *creel__file_recipe(const creel__file *file);
/* The name of the shared crawl that the file is a worker's for, or NULL. */
const char *creel__file_shared_crawl(creel__file *file);
/* From 1. */
int64_t creel__file_pass(const creel__file *file);
bool creel__file_finished(const creel__file *file);
/* How many items of this pass are held back by `max_items`. A finished pass can have some: start
 * it with a higher limit to release them. */
int64_t creel__file_held_items(const creel__file *file);
/* The callbacks and errbacks that pending requests name, ending with NULL; NULL on an error. */
const char **creel__file_queued_callbacks(creel__file *file);

typedef struct creel__run_options {
    const creel_value *recipe; /* a map, without secrets; NULL keeps the one that is there */
    bool again;                /* begin a new pass, if this one is finished */
    bool limit_ends_pass;      /* or if a limit stopped its last run */
    creel_tables tables;       /* as the spider declared them */
    /* Items past this many in the pass are held back, unseen, until a run with a higher limit.
     * 0 for no limit. */
    int64_t max_items;
    const char *shared_crawl; /* its name, if the file is a worker's; or NULL */
    const char *replay_path;  /* the crawl file that find_response reads, or NULL for this one */
    creel__archive_options archive;
} creel__run_options;

/* Applies the options and adds a row to creel_runs, all or nothing. */
bool creel__file_start(creel__file *file, const creel__run_options *options);
/* For the engine, between the start and the stop. */
creel__store *creel__file_store(creel__file *file);
/* Puts an earlier recipe back, for a run that never opened. The stop commits it. */
void creel__file_restore_recipe(creel__file *file, const creel_value *recipe);
/* How many requests and items the pass has settled. */
int64_t creel__file_progress(const creel__file *file);
/* Whether the pass's run before this one was stopped by a limit, or by the spider. */
bool creel__file_was_stopped(creel__file *file);
/* Judges the pass when the engine is done with it. The stop commits the findings. */
creel__findings creel__file_review(creel__file *file, creel__arena *arena,
                                   const creel__expectations *expected);
/* Completes the run's row. `ending` is one word, such as "interrupted"; `reason` may be NULL. After
 * the store has failed it writes nothing, and returns false. */
bool creel__file_stop(creel__file *file, bool pass_finished, const char *ending,
                      const char *reason);

/* Upkeep, on a file that is open and not started. */

/* Queues this pass's failed requests again, and those in a crowd: all, or those for which
 * `condition`, SQL over the columns of creel_requests, is true. */
bool creel__file_retry(creel__file *file, const char *condition, int64_t *queued);
/* Deletes all but the last `keep` passes (at least 1), and gives their room back. */
bool creel__file_prune(creel__file *file, int64_t keep, int64_t *pruned);

/* Writes a copy of the crawl at `path`, which may be running, that holds no secrets. `copy_path`
 * must not exist. On false, `*error` names the cause and the caller frees it. */
bool creel__file_strip(const char *path, const char *copy_path, char **error);

#endif
