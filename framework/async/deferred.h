/* deferred.h: what the engine needs of Deferreds beyond the public header. */
#ifndef CREEL_ASYNC_DEFERRED_H
#define CREEL_ASYNC_DEFERRED_H

#include "base/scope.h"

#include <creel/deferred.h>

/* Says what a success holds; compared by address. creel_result_data gives NULL for tagged data. */
typedef struct creel__tag {
    const char *name;
} creel__tag;

CREEL_MUST_USE creel_deferred *creel__succeed_tagged(const creel__tag *tag, CREEL_TAKES void *data,
                                                     creel_free_fn *free_data);
void creel__resolve_tagged(creel_deferred *deferred, const creel__tag *tag, CREEL_TAKES void *data,
                           creel_free_fn *free_data);
/* The data of a success with this tag, or NULL. */
void *creel__result_tagged(const creel_result *result, const creel__tag *tag);
/* Fires `deferred` with an existing result. */
void creel__fire_with(creel_deferred *deferred, const creel_result *result);
const creel_result *creel__result_ref(const creel_result *result);
void creel__result_unref(const creel_result *result);

/* The result of a Deferred that has nothing left to run or wait for, or NULL. It counts as handled,
 * and the caller gets a reference to it. The Deferred is consumed only if there is a result. */
const creel_result *creel__deferred_take(creel_deferred *deferred);

/* Like creel_spawn, but runs in `scope`, to which it takes a reference, and not in a new child of
 * the current one. A coroutine whose scope has failed fails with that, whatever it returns. */
CREEL_MUST_USE creel_deferred *creel__spawn_in(creel__scope *scope, creel_task_fn *task,
                                               void *data);
/* Lets go of an awaited result whose data is `data`, before the running coroutine ends. */
void creel__await_release(const void *data);
/* Whether the running coroutine has been cancelled. */
bool creel__coroutine_cancelled(void);

/* Makes `base` this thread's loop, for timers and descriptors. Calls nest, with the same base;
 * false if the thread already has another. */
bool creel__loop_attach(struct event_base *base);
/* The last one cancels the timers, descriptor waits and creel_in_thread calls that remain, and
 * waits for blocking work that has begun. */
void creel__loop_detach(void);
/* Cancels those that were begun for this crawl, which is about to be freed, and detaches. */
void creel__loop_leave(const void *crawl);

/* How many Deferreds this thread has made and not freed. */
size_t creel__deferred_count(void);

#endif
