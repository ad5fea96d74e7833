/* local.h: the local frontier from the inside.
 *
 * Every request is written to the store, and is in one of three conditions besides. It may be an
 * entry in the scheduler. It may be counted in the account of its host's queue. Or its host has no
 * queue in memory, and it is dormant: only the total of those is known. */
#ifndef CREEL_ENGINE_SCHEDULE_LOCAL_H
#define CREEL_ENGINE_SCHEDULE_LOCAL_H

#include "engine/schedule/private.h"

typedef struct creel__local {
    creel__frontier base;
    int64_t last_id, pending;
    bool by_level;

    /* window.c */
    size_t window;
    size_t promised; /* room for the refills under way */
    size_t refills, spilled_hosts;
    creel__list open_low, closed_low; /* queues that need a refill */
    bool closed_was_refilled;         /* most recently */
    creel__list held;                 /* queues whose next level waits for the start sources */
    size_t held_count;

    /* dormant.c */
    int64_t dormant;
    char *swept_to; /* the last host that the sweep has passed, or NULL */
    size_t questions;
    bool sweep_has_cause; /* `dormant` has changed since the sweep began */
} creel__local;

/* window.c */
/* Puts a new request in the scheduler, or in the queue's account. */
void creel__window_add(creel__local *local, creel__queue *queue, const creel__queued *request);
/* Puts requests that are in the store in the queue's account. */
void creel__window_count(creel__local *local, creel__queue *queue, creel__backlog level);
/* Takes the queue to its next level if that is due, and has it refilled if it is low. `leaving` of
 * its entries are about to be released. */
void creel__window_review(creel__local *local, creel__queue *queue, uint32_t leaving);
/* Empties the queue and its account, and returns how many requests they held. */
int64_t creel__window_forget(creel__local *local, creel__queue *queue);
void creel__window_feed(creel__local *local);

/* dormant.c */
/* The queue for a new request, or NULL if the request has become dormant. */
creel__queue *creel__dormant_queue_for(creel__local *local, const char *host);
/* Gives the host a queue at once. Every request that is dormant must be with the writer. */
creel__queue *creel__dormant_wake(creel__local *local, const char *host);
/* Makes a queue that has had its stint dormant, if others need its place. It may be freed. */
void creel__dormant_retire(creel__local *local, creel__queue *queue);
void creel__dormant_feed(creel__local *local);

#endif
