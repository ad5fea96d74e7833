/* frontier.h: what is left to fetch, and what has been seen. A frontier feeds the scheduler, which
 * holds the requests that are in memory.
 *
 * All calls are made on the loop thread, and none blocks. Call creel__wake when something changes
 * that the engine did not ask for. */
#ifndef CREEL_ENGINE_SCHEDULE_FRONTIER_H
#define CREEL_ENGINE_SCHEDULE_FRONTIER_H

#include "engine/commit/store.h"
#include "engine/control.h"
#include "engine/hosts/gate.h"
#include "engine/schedule/seen.h"

typedef struct creel__frontier creel__frontier;
typedef struct creel__scheduler creel__scheduler;
/* A request that is in memory: waiting its turn, not yet due, or being worked on. */
typedef struct creel__entry creel__entry;

typedef struct creel__frontier_ops {
    /* Takes an outcome whose children are all new, and gives it to the writer. `entry` is the
     * request that it settles or retries, or NULL; the frontier releases or requeues it. */
    void (*submit)(creel__frontier *frontier, CREEL_TAKES creel__outcome *outcome,
                   creel__entry *entry);
    int64_t (*pending)(const creel__frontier *frontier);

    /* The rest may be NULL. */
    /* Loads what the store knows. */
    creel_deferred *(*open)(creel__frontier *frontier);
    /* Whether the crawl has run out of work; by default, whether nothing is pending. */
    bool (*exhausted)(const creel__frontier *frontier);
    /* Tops the scheduler up, now or soon. */
    void (*feed)(creel__frontier *frontier);
    /* Has the last word on a transfer that this crawl's own limits allow. 0 starts it; otherwise
     * it is asked again in that many seconds, or after creel__hosts_review. */
    double (*admit)(creel__frontier *frontier, const char *host);
    /* Nothing more will be submitted. */
    creel_deferred *(*close)(creel__frontier *frontier);
    void (*free)(creel__frontier *frontier);
} creel__frontier_ops;

struct creel__frontier {
    const creel__frontier_ops *ops;
    /* Requests are seen; the URLs that pages ended on, and items' keys, are claimed. `open` fills
     * it, and the engine keeps it as outcomes are submitted. */
    creel__seen seen;
    /* Other processes work on the crawl too, so duplicate items are kept for the merge to judge. */
    bool shared;
    bool done_elsewhere; /* one of them has had a request succeed */

    /* The crawl sets these before `open`. */
    const creel__control *control;
    creel__scheduler *scheduler;
    creel__hosts *hosts;
    creel__writer *writer;
    /* Runs work that may call creel_start, and fires once its requests are submitted. */
    creel_deferred *(*run_task)(creel_crawl *crawl, const char *name, creel_task_fn *task,
                                void *data);
};

const creel__queued *creel__entry_request(const creel__entry *entry);

/* Adds a copy of the request. */
void creel__scheduler_insert(creel__scheduler *scheduler, const creel__queued *request);
/* What to do with a settled entry: queue it again as its retry says, or free it. */
void creel__scheduler_requeue(creel__scheduler *scheduler, creel__entry *entry,
                              const creel__queued *retry);
void creel__scheduler_release(creel__scheduler *scheduler, creel__entry *entry);
/* Frees the entries that are waiting their turn. */
void creel__scheduler_drop_waiting(creel__scheduler *scheduler);
/* Keeps the entry's host in the working set, since more of its requests may be on their way. False
 * if the host has had its share of that; or else creel__scheduler_let_close must follow. */
bool creel__scheduler_keep_open(const creel__entry *entry);
void creel__scheduler_let_close(creel__scheduler *scheduler, const char *host);
size_t creel__scheduler_count(const creel__scheduler *scheduler);
/* Whether some host is waiting for its turn. */
bool creel__scheduler_has_turns(const creel__scheduler *scheduler);
void creel__scheduler_each_queue(const creel__scheduler *scheduler,
                                 void (*visit)(const char *host, size_t count, size_t concurrency,
                                               void *data),
                                 void *data);
void creel__scheduler_each_request(const creel__scheduler *scheduler,
                                   void (*visit)(const creel__queued *request, void *data),
                                   void *data);

#endif
