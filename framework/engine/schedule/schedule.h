/* schedule.h: which queued request starts next.
 *
 * Requests start on a working set of hosts, so that connections are used again. A host leaves it
 * when it has nothing left, or has had a long stint. Within a host, higher priority goes first, and
 * then the older. The scheduler reads no clock. */
#ifndef CREEL_ENGINE_SCHEDULE_SCHEDULE_H
#define CREEL_ENGINE_SCHEDULE_SCHEDULE_H

#include "engine/schedule/frontier.h"

/* The frontier in the crawl's own store, with a window of it in memory. */
creel__frontier *creel__local_frontier_new(void);

static inline bool creel__frontier_exhausted(const creel__frontier *frontier)
{
    return frontier->ops->exhausted ? frontier->ops->exhausted(frontier)
                                    : !frontier->ops->pending(frontier);
}

creel__scheduler *creel__scheduler_new(const creel__host_gate *gate);
/* Tells the gate nothing, so the hosts may be gone by then. */
void creel__scheduler_free(creel__scheduler *scheduler);
/* Lets in the entries that are due, and returns when the next is, or 0. */
int64_t creel__scheduler_advance(creel__scheduler *scheduler, int64_t now_ms);
/* The requests that are not yet due, from index 0 and roughly the soonest first; then NULL. */
const creel__queued *creel__scheduler_delayed(const creel__scheduler *scheduler, size_t index);
/* The next request to start, or NULL. It counts against its host until it has been downloaded. */
creel__entry *creel__scheduler_take(creel__scheduler *scheduler);

/* What becomes of a taken entry. A host gives one request until its limit is known, and none while
 * one of them is waiting for it. */
void creel__scheduler_set_limit(creel__scheduler *scheduler, const creel__entry *entry,
                                uint32_t concurrency);
void creel__scheduler_set_waiting(creel__scheduler *scheduler, const creel__entry *entry,
                                  bool waiting);
void creel__scheduler_downloaded(creel__scheduler *scheduler, const creel__entry *entry);

#endif
