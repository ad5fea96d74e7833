/* private.h: the scheduler from the inside, which the local frontier shares. */
#ifndef CREEL_ENGINE_SCHEDULE_PRIVATE_H
#define CREEL_ENGINE_SCHEDULE_PRIVATE_H

#include "base/list.h"
#include "base/table.h"
#include "engine/schedule/schedule.h"

struct creel__entry {
    creel__queued request;
    struct creel__queue *queue;
    creel__link link; /* in its queue's `entries` */
    size_t bytes;
    char text[];
};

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
    uint32_t blocked;     /* those of them that wait for the host */
    uint32_t concurrency;
    creel__link turn;

    /* The frontier's account of this host's requests that are not in memory. */
    int64_t spilled;
    int32_t spilled_priority;
    bool refilling;
    creel__link refill_turn;
} creel__queue;

struct creel__scheduler {
    creel__table queues;
    creel__queue *recent;
    creel__list turns;
    creel__heap delayed;
    size_t entry_count, entry_bytes;
};

/* A copy of `request` that belongs to no scheduler yet; any thread may make one. */
creel__entry *creel__entry_new(const creel__queued *request);

/* Made if it is new. */
creel__queue *creel__scheduler_queue(creel__scheduler *scheduler, const char *name);
void creel__scheduler_add(creel__scheduler *scheduler, creel__queue *queue,
                          CREEL_TAKES creel__entry *entry);

#endif
