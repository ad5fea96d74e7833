/* deferred.h: results that come later.
 *
 * A Deferred fires once, with a result: a success, which may hold a pointer, or a failure. Steps
 * chained to it run in order, each on the result of the one before. Deferreds are counted; a
 * function that returns one gives the caller a reference, and chaining, awaiting or returning one
 * from a hook uses that reference up. They belong to the thread that runs the event loop.
 * A NULL Deferred counts as creel_pass(). */
#ifndef CREEL_DEFERRED_H
#define CREEL_DEFERRED_H

#include <creel/base.h>

struct event_base;

/* A step borrows its result until it returns; what these lend lasts as long as the result. */
CREEL_API bool creel_result_ok(const creel_result *result);
CREEL_API creel_code creel_result_code(const creel_result *result);
/* Why it failed; NULL for a success. */
CREEL_API const char *creel_result_message(const creel_result *result);
/* The pointer given to creel_succeed or creel_resolve. */
CREEL_API void *creel_result_data(const creel_result *result);
/* The value given to creel_succeed_value. */
CREEL_API const creel_value *creel_result_value(const creel_result *result);
/* The results that creel_all or creel_all_settled gathered, in order, for CREEL_EACH. */
CREEL_API const creel_result **creel_result_members(const creel_result *result);

/* Deferreds that have fired already. creel_pass allocates nothing. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_pass(void);
CREEL_API CREEL_MUST_USE creel_deferred *creel_succeed(CREEL_TAKES void *data,
                                                       creel_free_fn *free_data);
CREEL_API CREEL_MUST_USE creel_deferred *creel_succeed_value(const creel_value *value);
CREEL_API CREEL_MUST_USE CREEL_PRINTF(1, 2) creel_deferred *creel_fail(const char *format, ...);
CREEL_API CREEL_MUST_USE
    CREEL_PRINTF(2, 3) creel_deferred *creel_fail_with(creel_code code, const char *format, ...);
/* Turns a request or an item away on purpose. Drops are counted by `reason`, and are not errors. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_drop(const char *reason);
/* A Deferred with the same result as one that a step or an await was given. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_forward(const creel_result *result);

/* Stops the work behind a Deferred that is being cancelled. */
typedef void creel_cancel_fn(creel_deferred *deferred, void *data);

/* An unfired Deferred. Whoever will fire it keeps a reference of their own. `cancel` may be NULL;
 * one firing after a cancellation is then ignored. `data` lives as long as the Deferred. */
CREEL_API CREEL_MUST_USE creel_deferred *
creel_deferred_new(creel_cancel_fn *cancel, CREEL_TAKES void *data, creel_free_fn *free_data);
CREEL_API creel_deferred *creel_deferred_ref(creel_deferred *deferred);
/* Chained steps still run. A failure that nobody handled is logged with the last reference. */
CREEL_API void creel_deferred_unref(CREEL_TAKES creel_deferred *deferred);
CREEL_API void creel_resolve(creel_deferred *deferred, CREEL_TAKES void *data,
                             creel_free_fn *free_data);
CREEL_API CREEL_PRINTF(3, 4) void creel_reject(creel_deferred *deferred, creel_code code,
                                               const char *format, ...);
/* Cancels what the Deferred is waiting for; it then fails with CREEL_CANCELLED. */
CREEL_API void creel_cancel(creel_deferred *deferred);

/* A step returns a Deferred whose result replaces the one it was given, or NULL to keep that. */
typedef creel_deferred *creel_step_fn(const creel_result *result, void *data);

/* Chain a step for success, for failure, or for both. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_then(CREEL_TAKES creel_deferred *deferred,
                                                    creel_step_fn *step, CREEL_TAKES void *data,
                                                    creel_free_fn *free_data);
CREEL_API CREEL_MUST_USE creel_deferred *creel_catch(CREEL_TAKES creel_deferred *deferred,
                                                     creel_step_fn *step, CREEL_TAKES void *data,
                                                     creel_free_fn *free_data);
CREEL_API CREEL_MUST_USE creel_deferred *creel_both(CREEL_TAKES creel_deferred *deferred,
                                                    creel_step_fn *step, CREEL_TAKES void *data,
                                                    creel_free_fn *free_data);

CREEL_API CREEL_MUST_USE creel_deferred *creel_sleep(double seconds);
/* Cancels the steps chained so far if they take longer, and fails with CREEL_TIMEOUT. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_timeout(CREEL_TAKES creel_deferred *deferred,
                                                       double seconds);
/* Fire when the descriptor is ready. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_readable(int fd);
CREEL_API CREEL_MUST_USE creel_deferred *creel_writable(int fd);

/* Runs on another thread, and may block. Returns NULL, or the reason it failed. */
typedef const char *creel_blocking_fn(void *data);
/* Succeeds with `data`, which the result then owns. */
CREEL_API CREEL_MUST_USE creel_deferred *
creel_in_thread(creel_blocking_fn *work, CREEL_TAKES void *data, creel_free_fn *free_data);

/* Each consumes the `count` Deferreds, though not the array; cancelling the whole cancels them all.
 * creel_all fails with the first failure, and creel_first takes the first success; both then cancel
 * the rest. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_all(CREEL_TAKES creel_deferred *const *members,
                                                   size_t count);
CREEL_API CREEL_MUST_USE creel_deferred *
creel_all_settled(CREEL_TAKES creel_deferred *const *members, size_t count);
CREEL_API CREEL_MUST_USE creel_deferred *creel_first(CREEL_TAKES creel_deferred *const *members,
                                                     size_t count);

/* Work that returns a Deferred for its own result. */
typedef creel_deferred *creel_task_fn(void *data);

/* Starts `task` at once as a coroutine, which may await. Cancelling reaches what it awaits. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_spawn(creel_task_fn *task, CREEL_TAKES void *data,
                                                     creel_free_fn *free_data);
/* Waits, while the loop runs other work. The result lives until the coroutine ends. */
CREEL_API const creel_result *creel_await(CREEL_TAKES creel_deferred *deferred);
CREEL_API bool creel_can_await(void);
/* Lets go of an awaited result early, so that a long loop does not pile them up. */
CREEL_API void creel_result_release(CREEL_TAKES const creel_result *awaited);

/* Limits how much runs at once. Waiters are served in order; freeing it cancels them. */
typedef struct creel_semaphore creel_semaphore;

CREEL_API CREEL_MUST_USE creel_semaphore *creel_semaphore_new(size_t tokens);
CREEL_API void creel_semaphore_free(CREEL_TAKES creel_semaphore *semaphore);
/* Succeeds once the caller holds a token, which it must then release. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_semaphore_acquire(creel_semaphore *semaphore);
CREEL_API void creel_semaphore_release(creel_semaphore *semaphore);
/* Spawns `task` once it has a token, and releases the token however the task ends. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_semaphore_run(creel_semaphore *semaphore,
                                                             creel_task_fn *task,
                                                             CREEL_TAKES void *data,
                                                             creel_free_fn *free_data);

/* Runs a task once while all who need its result wait. Freeing it cancels them. */
typedef struct creel_once creel_once;

CREEL_API CREEL_MUST_USE creel_once *creel_once_new(creel_task_fn *task, CREEL_TAKES void *data,
                                                    creel_free_fn *free_data);
CREEL_API void creel_once_free(CREEL_TAKES creel_once *once);
/* The task's result, spawning the task if need be. A success is remembered and a failure is not.
 * The task is cancelled only when all its waiters are. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_once_get(creel_once *once);
/* How many times the task has succeeded, which names the result that was given out last. */
CREEL_API int64_t creel_once_version(const creel_once *once);
/* Forgets the result if it is still that version, so late news of an older one changes nothing. */
CREEL_API void creel_once_reset(creel_once *once, int64_t version);

/* First in, first out, with room for `capacity` items. Freeing it cancels all who wait. */
typedef struct creel_queue creel_queue;

CREEL_API CREEL_MUST_USE creel_queue *creel_queue_new(size_t capacity);
CREEL_API void creel_queue_free(CREEL_TAKES creel_queue *queue);
/* Succeeds once there was room for the item. Cancelling before then withdraws it. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_queue_put(creel_queue *queue, CREEL_TAKES void *data,
                                                         creel_free_fn *free_data);
/* Succeeds with the oldest item, which the result owns; with NULL once closed and empty. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_queue_get(creel_queue *queue);
/* Says that nothing more will be put. */
CREEL_API void creel_queue_close(creel_queue *queue);

#endif
