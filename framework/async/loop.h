/* loop.h: the event loop that this thread's Deferreds wait on. */
#ifndef CREEL_ASYNC_LOOP_H
#define CREEL_ASYNC_LOOP_H

#include "async/pool.h"
#include "async/result.h"
#include "base/list.h"

typedef struct creel__loop {
    struct event_base *base;
    size_t attachments;
    creel__list waits;    /* of creel__loop_wait */
    creel__pool *threads; /* for creel_in_thread; made at its first use */
    size_t thread_jobs;
} creel__loop;

/* A Deferred that depends on the loop, and is cancelled if the loop goes first. */
typedef struct creel__loop_wait {
    creel__link place;
    creel__list *list; /* its loop's */
    const void *crawl; /* that it was begun for, or NULL */
    creel_deferred *deferred;
    /* Takes it off the loop, and returns a reference to the Deferred. */
    creel_deferred *(*withdraw)(struct creel__loop_wait *wait);
} creel__loop_wait;

void creel__loop_add_wait(creel__loop *loop, creel__loop_wait *wait);
/* The misuse to fail with if this is a parallel callback, or NULL. */
const creel_result *creel__refuse_if_parallel(void);
/* This thread's loop; or NULL, and the misuse to fail with. */
creel__loop *creel__loop_current(const creel_result **refusal);

#endif
