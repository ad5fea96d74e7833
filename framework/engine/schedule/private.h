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

/* A link that knows which list it is in. */
typedef struct creel__place {
    creel__link link;
    creel__list *list;
} creel__place;

/* Moves it to the end of `list`, unless it is there already. NULL takes it out. */
static inline void creel__place_in(creel__place *place, creel__list *list)
{
    if (place->list == list)
        return;
    if (place->list)
        creel__list_remove(place->list, &place->link);
    if (list)
        creel__list_add(list, &place->link);
    place->list = list;
}

/* The local frontier's account of one host's requests that are not in memory. */
typedef struct creel__account {
    creel__backlog spilled; /* those that may start; `depth` is the host's present level */
    creel__backlog *deeper; /* in no order */
    uint32_t deeper_count;
    bool refilling, counting;
    /* While a refill is under way: the highest priority that has left memory or not entered it. */
    bool spilled_meanwhile;
    int32_t priority_meanwhile;
    creel__place turn;
} creel__account;

typedef enum creel__queue_state {
    CREEL__QUEUE_CLOSED,
    CREEL__QUEUE_KNOCKING, /* its host is being asked for a place in the working set */
    CREEL__QUEUE_OPEN
} creel__queue_state;

/* One host's requests. A port other than the default has a queue of its own, so that an outage
 * there holds up nothing else. */
typedef struct creel__queue {
    const char *name;
    creel__scheduler *scheduler;
    creel__heap waiting;
    creel__list entries;
    uint32_t entry_count;
    uint32_t delayed;     /* those that are not yet due */
    uint32_t downloading; /* taken, and not yet through the downloader middlewares */
    uint32_t blocked;     /* those of them that wait for the host */
    uint32_t concurrency;
    int32_t least_priority; /* no waiting entry has less */
    creel__place turn;

    creel__queue_state state;
    creel__stay stay;
    uint32_t stint_starts;
    int64_t opened_ms;
    bool had_stint; /* it has used one up */
    bool kept_open;

    creel__account account;
} creel__queue;

struct creel__scheduler {
    creel__host_gate gate;
    creel__table queues;
    creel__queue *recent;
    /* Queues that may start a request. The open ones have started none yet, have none under way, or
     * have some. The closed ones are next, with their hosts told so, or later. */
    creel__list fresh, idle, busy, next, later;
    size_t open_count, next_count;
    creel__heap delayed;
    size_t entry_count, entry_bytes;
    int64_t now_ms;
};

/* A copy of `request` that belongs to no scheduler yet; any thread may make one. */
creel__entry *creel__entry_new(const creel__queued *request);

/* NULL if there is none. */
creel__queue *creel__scheduler_find(creel__scheduler *scheduler, const char *name);
/* Made if it is new. */
creel__queue *creel__scheduler_queue(creel__scheduler *scheduler, const char *name);
void creel__scheduler_add(creel__scheduler *scheduler, creel__queue *queue,
                          CREEL_TAKES creel__entry *entry);
/* Frees the waiting entries with less than that priority, and describes them. */
creel__backlog creel__queue_evict(creel__queue *queue, int64_t priority);
/* Brings it into the working set ahead of its turn. */
void creel__queue_open(creel__queue *queue);
/* Call it when its account has changed. Frees it if it has no entry and its account is empty. */
void creel__queue_review(creel__queue *queue);

#endif
