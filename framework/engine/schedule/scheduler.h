/* scheduler.h: the queued requests that are in memory, and whose turn it is.
 *
 * Hosts take turns; within one, higher priority goes first, and then the older. */
#ifndef CREEL_ENGINE_SCHEDULE_SCHEDULER_H
#define CREEL_ENGINE_SCHEDULE_SCHEDULER_H

#include "base/list.h"
#include "base/table.h"
#include "engine/commit/outcome.h"

/* A request that is in memory: waiting its turn, not yet due, or being worked on. */
typedef struct creel__entry {
    creel__queued request;
    struct creel__queue *queue;
    creel__link link; /* in its queue's `entries` */
    size_t bytes;
    char text[];
} creel__entry;

typedef struct creel__heap {
    creel__entry **entries;
    uint32_t count, capacity;
} creel__heap;

/* One host's requests. A port other than the default has a queue of its own, so that an outage
 * there holds up nothing else. */
typedef struct creel__queue {
    const char *name;
    creel__heap waiting;
    creel__list entries;
    uint32_t entry_count;
    uint32_t downloading; /* taken, and not yet through the downloader middlewares */
    uint32_t parked;      /* those of them that wait for the host */
    uint32_t concurrency;
    creel__link turn;

    /* The frontier's account of this host's requests that are not in memory. */
    int64_t spilled;
    int32_t spilled_priority;
    bool refilling;
    creel__link hunger;
} creel__queue;

typedef struct creel__scheduler {
    creel__table queues;
    creel__queue *recent;
    creel__list turns;
    creel__heap delayed;
    size_t entry_count, entry_bytes;
} creel__scheduler;

/* A copy of `request` that belongs to no scheduler yet; any thread may make one. */
creel__entry *creel__entry_new(const creel__queued *request);

/* Made if it is new. */
creel__queue *creel__scheduler_queue(creel__scheduler *scheduler, const char *name);
void creel__scheduler_add(creel__scheduler *scheduler, creel__queue *queue,
                          CREEL_TAKES creel__entry *entry);
/* The next request to start, or NULL. It counts in its queue's `downloading`. */
creel__entry *creel__scheduler_take(creel__scheduler *scheduler);
/* Call it after lowering a queue's `downloading` or `parked`. */
void creel__scheduler_review(creel__scheduler *scheduler, creel__queue *queue);
/* What to do with a taken entry: queue it again for its due time, or free it. Its queue goes too,
 * if nothing is left of that. */
void creel__scheduler_requeue(creel__scheduler *scheduler, creel__entry *entry);
void creel__scheduler_release(creel__scheduler *scheduler, creel__entry *entry);
/* Frees the entries that are waiting their turn. */
void creel__scheduler_drop_waiting(creel__scheduler *scheduler);
/* Lets in the entries that are due, and returns when the next is, or 0. */
int64_t creel__scheduler_advance(creel__scheduler *scheduler, int64_t now_ms);
void creel__scheduler_clear(creel__scheduler *scheduler);

#endif
