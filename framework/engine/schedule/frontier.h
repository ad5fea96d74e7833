/* frontier.h: what is left to fetch, and what has been seen. It feeds the scheduler.
 *
 * All calls are made on the loop thread, and none blocks. Call creel__crawl_wake when something
 * changes that the engine did not ask for. */
#ifndef CREEL_ENGINE_SCHEDULE_FRONTIER_H
#define CREEL_ENGINE_SCHEDULE_FRONTIER_H

#include "engine/crawl/engine.h"
#include "engine/schedule/scheduler.h"
#include "engine/schedule/seen.h"

struct creel__host;

typedef struct creel__frontier_ops {
    /* Loads what the store knows. */
    creel_deferred *(*open)(creel__frontier *frontier, creel_crawl *crawl);
    /* Takes an outcome whose children are all new, and gives it to the writer. `entry` is the
     * request that it settles or retries, or NULL; the frontier releases or requeues it. */
    void (*submit)(creel__frontier *frontier, CREEL_TAKES creel__outcome *outcome,
                   creel__entry *entry);
    /* Tops the scheduler up, now or soon. */
    void (*feed)(creel__frontier *frontier);
    /* Nothing is pending, in the scheduler or beyond it. */
    bool (*exhausted)(const creel__frontier *frontier);
    int64_t (*pending)(const creel__frontier *frontier);
    /* Has the last word on a transfer that this crawl's own limits allow. 0 starts it; otherwise
     * it is asked again in that many seconds, or after creel__host_review. May be NULL. */
    double (*admit)(creel__frontier *frontier, struct creel__host *host);
    /* Nothing more will be submitted. May be NULL. */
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
};

/* The frontier in the crawl's own store, with a window of it in memory. */
creel__frontier *creel__local_frontier_new(void);

#endif
