/* file.h: an open crawl file from the inside, for the parts of storage/ that write it. */
#ifndef CREEL_STORAGE_FILE_FILE_H
#define CREEL_STORAGE_FILE_FILE_H

#include "storage/file/crawl_file.h"
#include "storage/file/crowds.h"
#include "storage/file/items.h"
#include "storage/file/lock.h"
#include "storage/file/schema.h"
#include "storage/query/traps.h"

/* The pass's row of creel_tallies, as it will be at the next commit. */
typedef struct creel__tally {
    int64_t pass, first_request;
    bool finished;
    int64_t requests[CREEL__SKIPPED + 1]; /* by state */
    int64_t items, held, warnings, errors;
} creel__tally;

struct creel__file {
    creel__store store;
    creel__db db;
    creel__db replay; /* not open unless another file is being replayed */
    creel__lock lock;
    creel__arena arena;   /* lasts until the close */
    creel__arena scratch; /* cleared by each commit */

    const char *spider;
    const creel_value *recipe;
    bool created, stripped;
    char *replaced_path; /* while this is a draft: the crawl whose place it will take */
    bool is_worker;
    bool committed; /* since it was opened */
    int64_t run;    /* its row in creel_run_log; 0 before the start */
    int64_t max_items;
    int64_t marked_second; /* see rate.h */

    creel__tally tally;
    creel__table counts; /* name to int64_t in `scratch`: what the next commit adds */
    creel__items items;
    creel__crowds crowds;
    creel__archive *archive; /* NULL unless this run writes one */
    creel__traps *traps;     /* of the URLs that this run has found; NULL before the start */
    bool traps_are_whole;    /* this run began the pass */
    bool warned_of_trap, has_orphans;
    bool responses_indexed, queue_indexed_by_depth;
    double waiting_since, give_up_at; /* of the present wait for another program's lock */
    bool warned_of_wait;
};

static inline creel__file *creel__file_of(creel__store *store)
{
    return CREEL__CONTAINER(store, creel__file, store);
}

/* Ends each call of the store's: passes on the error, and is false if there is one. */
static inline bool creel__file_sound(creel__file *file)
{
    file->store.error = file->db.error ? file->db.error : file->replay.error;
    return !file->store.error;
}

/* crawl_file.c: a draft takes the place of the crawl that it replaces. */
bool creel__file_take_place(creel__store *store);

/* runs.c */
/* Reads that pass's tally, or the latest one's for 0. */
void creel__tally_load(creel__file *file, int64_t pass);
void creel__tally_save(creel__file *file);
/* Fails if the file is a stripped copy, whose requests are no longer whole. */
bool creel__file_can_crawl(creel__file *file);

/* results.c */
extern const creel__result_ops creel__file_results;
extern const creel__key_ops creel__file_keys;
bool creel__file_commit(creel__file *file);
/* Of the outcome it reads only the request's id and the time. */
void creel__file_write_item(creel__file *file, const creel__outcome *outcome,
                            const creel_item *item);

/* queue.c */
extern const creel__queue_ops creel__file_queue;
void creel__queue_add(creel__file *file, const creel__queued *request);
void creel__queue_settle(creel__file *file, const creel__outcome *outcome);

/* responses.c */
void creel__responses_find_orphans(creel__file *file);
void creel__responses_add(creel__file *file, int64_t request,
                          const creel__stored_response *response);
bool creel__responses_find(creel__store *store, creel__fingerprint fingerprint, creel__arena *arena,
                           creel__stored_response *found);

#endif
