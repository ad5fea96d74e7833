/* store.h: storage as the engine knows it: results, the queue's backing, and keys.
 *
 * Every call blocks and is made on the writer thread, but for the two that pack. Reads see all that
 * was written before them, committed or not. A call that returns false ends the crawl: `error` says
 * why, nothing more is written, and the open transaction is given up. All is for the current pass,
 * and what a visitor is given is lent for that call. */
#ifndef CREEL_ENGINE_COMMIT_STORE_H
#define CREEL_ENGINE_COMMIT_STORE_H

#include "engine/commit/outcome.h"

#include <creel/deferred.h>

#include <stdatomic.h>

typedef struct creel__store creel__store;

typedef struct creel__result_ops {
    /* Opens a transaction if none is open; waits while another program locks the file. */
    bool (*write)(creel__store *store, const creel__outcome *outcome);
    /* Does nothing when no transaction is open. */
    bool (*commit)(creel__store *store);
    bool (*each_count)(creel__store *store, void (*visit)(const creel__count *count, void *data),
                       void *data);
    /* The body as it is stored. Pure; any thread may call it. `charset` is how the crawl read it.
     */
    creel__span (*pack_body)(creel__arena *arena, creel__span body, const char *charset);
    /* The latest stored response from an earlier pass (or from the file being replayed) that was
     * asked for, or else ended, at that fingerprint. Its status stays 0 if there is none. */
    bool (*find_response)(creel__store *store, creel__fingerprint fingerprint, creel__arena *arena,
                          creel__stored_response *found);
    /* Memory is short: give back caches. */
    void (*shed)(creel__store *store);
    /* Every open hook has succeeded, so the crawl will begin. May be NULL. */
    bool (*opened)(creel__store *store);
    /* Sets the exchange's `packed`. Any thread may call it, if the store `archives`. */
    void (*pack_exchange)(const creel__store *store, creel__exchange *exchange);
} creel__result_ops;

/* Some of a host's pending requests. */
typedef struct creel__backlog {
    int64_t count;
    uint32_t depth;
    int32_t top_priority;
} creel__backlog;

typedef struct creel__pending_query {
    const char *host;
    uint32_t max_depth;
    const int64_t *skip_ids; /* sorted */
    size_t skip_count;
    size_t limit; /* not counting those skipped */
} creel__pending_query;

typedef struct creel__queue_ops {
    /* The fingerprint of every request, claimed URL and item claim; the last two as `claimed`.
     * `*last_id` becomes the highest request id of any pass. */
    bool (*each_fingerprint)(creel__store *store,
                             void (*visit)(creel__fingerprint fingerprint, bool claimed,
                                           void *data),
                             void *data, int64_t *last_id);
    bool (*count_pending)(creel__store *store, int64_t *count);
    /* The first `limit` hosts with requests pending whose names sort after `after`, in order. */
    bool (*each_host)(creel__store *store, const char *after, size_t limit,
                      void (*visit)(const char *host, void *data), void *data);
    /* All that one host has pending: for each depth, or else as a whole, with a depth of 0. */
    bool (*each_backlog)(creel__store *store, const char *host, bool by_depth,
                         void (*visit)(const creel__backlog *backlog, void *data), void *data);
    /* By falling priority and then rising id, whether due or not. */
    bool (*each_pending)(creel__store *store, const creel__pending_query *query,
                         void (*visit)(const creel__queued *request, void *data), void *data);
} creel__queue_ops;

typedef struct creel__key_ops {
    /* Visits that key of the space if it is there, or all its keys when `key` is NULL. */
    bool (*each)(creel__store *store, const char *space, const char *key,
                 void (*visit)(const creel__put *entry, void *data), void *data);
} creel__key_ops;

struct creel__store {
    const creel__result_ops *results;
    const creel__queue_ops *queue; /* only the local frontier needs these */
    const creel__key_ops *keys;
    const char *scratch_path; /* a scratch file's name may begin so; NULL if there is no place */
    bool archives;
    const char *error;
    atomic_bool
        stop_waiting; /* set from any thread: a wait for another program's lock should fail soon */
};

/* The way to the store from the loop. Outcomes and questions share a queue, so a question sees
 * every outcome submitted before it. After a failure nothing more is written. */
typedef struct creel__writer creel__writer;

void creel__writer_submit(creel__writer *writer, CREEL_TAKES creel__outcome *outcome);
/* Why the store failed, or NULL. */
const char *creel__writer_error(creel__writer *writer);

/* Runs on the writer thread; false if the store failed. */
typedef bool creel__question_fn(creel__store *store, void *data);
/* Succeeds with `data`, which the result then owns, or fails with the store's error. */
CREEL_MUST_USE creel_deferred *creel__writer_ask(creel__writer *writer,
                                                 creel__question_fn *question,
                                                 CREEL_TAKES void *data, creel_free_fn *free_data);
/* Succeeds once all that was submitted is committed. */
CREEL_MUST_USE creel_deferred *creel__writer_commit(creel__writer *writer);

#endif
