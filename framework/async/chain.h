/* chain.h: Deferreds from the inside.
 *
 * References point from cause to effect. Whoever will fire a Deferred holds it, and it holds those
 * that wait for it. So a chain runs to its end after its maker has let go, and one that can never
 * fire is noticed when its last reference goes. */
#ifndef CREEL_ASYNC_CHAIN_H
#define CREEL_ASYNC_CHAIN_H

#include "async/result.h"

typedef struct creel__step creel__step;

/* Something that takes a Deferred's results ahead of its steps, and answers each with the next
 * Deferred to wait for. A suspended coroutine is one. It clears the `driver` field when it ends. */
typedef struct creel__driver {
    creel_deferred *(*resume)(struct creel__driver *driver, CREEL_TAKES const creel_result *result);
    bool cancelled;
} creel__driver;

struct creel_deferred {
    size_t references;          /* 0 for creel_pass, which is never written to */
    const creel_result *result; /* the latest; NULL until fired */
    creel__step *first, *last;
    creel__driver *driver;

    creel_deferred *inner;   /* what it waits for; not a reference */
    creel__step *link;       /* its place among the steps of `inner` */
    creel_deferred *resumer; /* while running: the chain to go back to */
    size_t waiter_count;
    uintptr_t waiters_xor; /* so, with one waiter, its address */

    creel_cancel_fn *cancel;
    void *data;
    creel_free_fn *free_data;

    bool running;
    bool handled;          /* the result was passed on */
    bool cancel_next_wait; /* it was cancelled while running */
    bool ignore_late_fire;
};

static inline bool creel__deferred_settled(const creel_deferred *deferred)
{
    return deferred->result && !deferred->first && !deferred->inner && !deferred->driver &&
           !deferred->running;
}

/* A Deferred, never creel_pass, that has fired with `result`. */
creel_deferred *creel__deferred_fired(CREEL_TAKES const creel_result *result);
/* Fires `deferred` unless it has fired; a cancellation may have come first. */
void creel__deferred_offer(creel_deferred *deferred, CREEL_TAKES const creel_result *result);
/* Cancels a Deferred whose result nobody wants. */
void creel__deferred_discard(CREEL_TAKES creel_deferred *deferred);
/* A Deferred with the same result, on which steps can be chained unseen by other holders. */
creel_deferred *creel__deferred_follow(CREEL_TAKES creel_deferred *deferred);

/* Makes `deferred`, which has fired, take its next result from `inner`. */
void creel__chain_adopt(creel_deferred *deferred, CREEL_TAKES creel_deferred *inner);
/* Ends the wait of `deferred` with `result`, without running it. */
void creel__chain_stop_waiting(creel_deferred *deferred, const creel_result *result);
/* Runs the steps of `data`, a Deferred that has fired, as far as they go. */
void creel__chain_run(CREEL_TAKES void *data);

#endif
