/* deferred.h: results that come later.
 *
 * A Deferred fires once, with a result. The result is a success, which may hold a pointer, or a
 * failure, which has a code and a message. You can chain steps to a Deferred, or await it in a
 * coroutine. docs/deferreds.md has examples.
 *
 * Deferreds are counted. A function that returns one gives you a reference. You use that reference
 * up when you chain a step to it, await it, or return it from a hook. A NULL Deferred counts as
 * creel_pass().
 *
 * Deferreds belong to the thread that runs the event loop. So in a parallel callback, whatever
 * would wait or start a coroutine fails with CREEL_MISUSE.
 *
 * A step borrows its result until it returns. What you read from a result lasts as long as the
 * result. */
#ifndef CREEL_DEFERRED_H
#define CREEL_DEFERRED_H

#include <creel/base.h>

struct event_base;

/* Returns whether the result is a success. NULL gives false. */
CREEL_API bool creel_result_ok(const creel_result *result);

/* Returns the code of a failure, or CREEL_OK for a success. NULL gives CREEL_FAILED. */
CREEL_API creel_code creel_result_code(const creel_result *result);

/* Returns the message of a failure, or NULL for a success. */
CREEL_API const char *creel_result_message(const creel_result *result);

/* Returns the pointer that was given to creel_succeed, creel_resolve, creel_in_thread or
 * creel_queue_put. The result still owns it. Any other result gives NULL. */
CREEL_API void *creel_result_data(const creel_result *result);

/* Returns the value of a success that holds one, such as that of creel_succeed_value,
 * creel_store_get or creel_run. Any other result gives NULL. */
CREEL_API const creel_value *creel_result_value(const creel_result *result);

/* Returns an array of the results that creel_all or creel_all_settled gathered, in the order of
 * their Deferreds. Any other result gives NULL. */
CREEL_API const creel_result **creel_result_members(const creel_result *result);

/* Returns a Deferred that has already succeeded, with nothing. A hook returns it to say "carry on".
 * It allocates no memory. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_pass(void);

/* Returns a Deferred that has already succeeded with `data`. The result owns `data`; read it with
 * creel_result_data. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_succeed(CREEL_TAKES void *data,
                                                       creel_free_fn *free_data);

/* Returns a Deferred that has already succeeded with a copy of `value`; read it with
 * creel_result_value. A NULL value gives an empty success. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_succeed_value(const creel_value *value);

/* Returns a Deferred that has already failed, with the code CREEL_FAILED and this message. */
CREEL_API CREEL_MUST_USE CREEL_PRINTF(1, 2) creel_deferred *creel_fail(const char *format, ...);

/* Returns a Deferred that has already failed, with this code and message. CREEL_OK counts as
 * CREEL_FAILED. */
CREEL_API CREEL_MUST_USE
    CREEL_PRINTF(2, 3) creel_deferred *creel_fail_with(creel_code code, const char *format, ...);

/* Returns a Deferred that has already failed with CREEL_DROPPED. A hook returns it to turn a
 * request or an item away on purpose. Drops are not errors, and are counted by `reason`. A NULL
 * reason is "dropped". */
CREEL_API CREEL_MUST_USE creel_deferred *creel_drop(const char *reason);

/* Returns a Deferred that has already fired with `result`. Use it to pass on what a step or an
 * await was given. NULL gives an empty success. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_forward(const creel_result *result);

/* Stops the work behind a Deferred that is being cancelled. It may fire the Deferred itself, but
 * must see to it that nothing fires it later. */
typedef void creel_cancel_fn(creel_deferred *deferred, void *data);

/* Returns a Deferred that has not fired. Whoever will fire it must keep a reference of their own,
 * from creel_deferred_ref. `cancel` is called with `data` if the Deferred is cancelled, and `data`
 * lives as long as the Deferred. If `cancel` is NULL, one firing after a cancellation is
 * ignored. */
CREEL_API CREEL_MUST_USE creel_deferred *
creel_deferred_new(creel_cancel_fn *cancel, CREEL_TAKES void *data, creel_free_fn *free_data);

/* Takes one more reference to a Deferred, and returns the Deferred. NULL gives NULL. */
CREEL_API creel_deferred *creel_deferred_ref(creel_deferred *deferred);

/* Drops a reference. That cancels nothing, and chained steps still run. When the last reference
 * goes, a failure that nobody handled is logged, unless it is a drop or a cancellation. Steps that
 * are still waiting for it to fire then get a CREEL_MISUSE failure. */
CREEL_API void creel_deferred_unref(CREEL_TAKES creel_deferred *deferred);

/* Fires a Deferred with a success that owns `data`. You keep your reference. Firing a Deferred
 * twice fails the running callback. */
CREEL_API void creel_resolve(creel_deferred *deferred, CREEL_TAKES void *data,
                             creel_free_fn *free_data);

/* Fires a Deferred with a failure. You keep your reference. Firing a Deferred twice fails the
 * running callback. */
CREEL_API CREEL_PRINTF(3, 4) void creel_reject(creel_deferred *deferred, creel_code code,
                                               const char *format, ...);

/* Cancels the work that a Deferred is waiting for, so that it fails with CREEL_CANCELLED. You keep
 * your reference. It does nothing to a Deferred that has finished, or to NULL. */
CREEL_API void creel_cancel(creel_deferred *deferred);

/* A step of a chain. It returns NULL to keep the result that it was given. Or it returns a
 * Deferred, and the chain waits for that one and goes on with its result. A step cannot await. */
typedef creel_deferred *creel_step_fn(const creel_result *result, void *data);

/* Adds a step that runs if the Deferred succeeds, and returns the chain. A failure passes the step
 * by. If the Deferred has fired already, the step runs at once. `data` is released after the step's
 * turn, even if the step did not run. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_then(CREEL_TAKES creel_deferred *deferred,
                                                    creel_step_fn *step, CREEL_TAKES void *data,
                                                    creel_free_fn *free_data);

/* Adds a step that runs if the Deferred fails, and returns the chain. The step recovers by
 * returning a success. In other ways it is like creel_then. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_catch(CREEL_TAKES creel_deferred *deferred,
                                                     creel_step_fn *step, CREEL_TAKES void *data,
                                                     creel_free_fn *free_data);

/* Adds a step that runs whether the Deferred succeeds or fails, and returns the chain. In other
 * ways it is like creel_then. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_both(CREEL_TAKES creel_deferred *deferred,
                                                    creel_step_fn *step, CREEL_TAKES void *data,
                                                    creel_free_fn *free_data);

/* Returns a Deferred that succeeds after that many seconds. With 0 or less, it just lets the loop
 * run other work. It fails with CREEL_MISUSE if this thread has no event loop. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_sleep(double seconds);

/* Puts a time limit on a Deferred and on the steps chained to it so far, and returns the chain. If
 * they take longer, they are cancelled, and the chain fails with CREEL_TIMEOUT. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_timeout(CREEL_TAKES creel_deferred *deferred,
                                                       double seconds);

/* Returns a Deferred that succeeds when `fd` can be read without blocking. You still own `fd`. A
 * regular file is always ready. The Deferred fails if `fd` is not open or cannot be watched. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_readable(int fd);

/* Returns a Deferred that succeeds when `fd` can be written without blocking. In other ways it is
 * like creel_readable. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_writable(int fd);

/* Work for creel_in_thread. It runs on another thread and may block, but must not use Deferreds. It
 * returns NULL if it succeeded, or else the reason why it failed, which Creel copies. */
typedef const char *creel_blocking_fn(void *data);

/* Runs `work(data)` on one of up to 16 threads. The Deferred succeeds with `data`, which the result
 * then owns, or fails with the reason that `work` returned.
 *
 * Cancelling fails the Deferred at once, but work that has begun runs to its end. So `data` must
 * not point into a coroutine's stack. */
CREEL_API CREEL_MUST_USE creel_deferred *
creel_in_thread(creel_blocking_fn *work, CREEL_TAKES void *data, creel_free_fn *free_data);

/* Returns a Deferred that succeeds once all `count` members have; read their results with
 * creel_result_members. If a member fails, the whole fails with that failure, and the other members
 * are cancelled.
 *
 * It consumes the members, but not the array. Cancelling the whole cancels every member. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_all(CREEL_TAKES creel_deferred *const *members,
                                                   size_t count);

/* Returns a Deferred that succeeds once all `count` members have fired, whether they succeeded or
 * failed. Read their results with creel_result_members. It consumes and cancels its members as
 * creel_all does. */
CREEL_API CREEL_MUST_USE creel_deferred *
creel_all_settled(CREEL_TAKES creel_deferred *const *members, size_t count);

/* Returns a Deferred that succeeds with the first member to succeed, and then cancels the others.
 * If all fail, it fails as `members[0]` did. With no members it fails with CREEL_MISUSE. It
 * consumes and cancels its members as creel_all does. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_first(CREEL_TAKES creel_deferred *const *members,
                                                     size_t count);

/* The body of a coroutine. It may await, and it returns a Deferred for its own result. NULL is an
 * empty success. */
typedef creel_deferred *creel_task_fn(void *data);

/* Starts `task(data)` at once as a coroutine, and returns a Deferred for its result. `data` is
 * released when that result is known. Cancelling the Deferred cancels whatever the task is
 * awaiting. It fails with CREEL_MISUSE if the process has 16,384 coroutines already. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_spawn(creel_task_fn *task, CREEL_TAKES void *data,
                                                     creel_free_fn *free_data);

/* Suspends the running coroutine until the Deferred has its result, while the loop runs other work.
 * It returns the result, which is never NULL and lives until the coroutine ends.
 *
 * Once the coroutine has been cancelled, every await gives a CREEL_CANCELLED failure at once. Where
 * awaiting is not allowed, it cancels the Deferred, gives a CREEL_MISUSE failure, and fails the
 * running callback. */
CREEL_API const creel_result *creel_await(CREEL_TAKES creel_deferred *deferred);

/* Returns whether creel_await is allowed here. It is allowed in a coroutine, but not in a step, a
 * signal's handler or a parallel callback. */
CREEL_API bool creel_can_await(void);

/* Lets go of a result that this coroutine awaited, so that a long loop does not pile them up. What
 * you read from the result goes with it. */
CREEL_API void creel_result_release(CREEL_TAKES const creel_result *awaited);

/* Limits how many tasks run at once. Each needs one of its tokens, and those that wait get theirs
 * in order of asking. */
typedef struct creel_semaphore creel_semaphore;

/* Returns a semaphore with that many tokens, which you free with creel_semaphore_free. With no
 * tokens, every acquire fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_semaphore *creel_semaphore_new(size_t tokens);

/* Frees a semaphore, and cancels all who wait for a token. Tasks that are running carry on. NULL is
 * harmless. */
CREEL_API void creel_semaphore_free(CREEL_TAKES creel_semaphore *semaphore);

/* Returns a Deferred that succeeds once you hold a token. You must then give it back with
 * creel_semaphore_release. A NULL semaphore fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_semaphore_acquire(creel_semaphore *semaphore);

/* Gives a token back, and the first waiter gets it. Releasing more tokens than were acquired fails
 * the running callback. */
CREEL_API void creel_semaphore_release(creel_semaphore *semaphore);

/* Waits for a token, starts `task(data)` as a coroutine, and returns a Deferred for its result. The
 * token is released however the task ends. A NULL semaphore fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_semaphore_run(creel_semaphore *semaphore,
                                                             creel_task_fn *task,
                                                             CREEL_TAKES void *data,
                                                             creel_free_fn *free_data);

/* Runs a task once, such as a login, for all who need its result. */
typedef struct creel_once creel_once;

/* Returns a once for `task(data)`, which you free with creel_once_free. The task does not start
 * until creel_once_get is called. */
CREEL_API CREEL_MUST_USE creel_once *creel_once_new(creel_task_fn *task, CREEL_TAKES void *data,
                                                    creel_free_fn *free_data);

/* Frees a once. If its task is running, the task and all who wait for it are cancelled. NULL is
 * harmless. */
CREEL_API void creel_once_free(CREEL_TAKES creel_once *once);

/* Returns a Deferred for the task's result, and starts the task as a coroutine if need be. A
 * success is remembered for later callers. After a failure, the next caller starts the task again.
 * The task is cancelled only when all its waiters are.
 *
 * The Deferred fails with CREEL_MISUSE if `once` is NULL, or if the task asks for its own
 * result. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_once_get(creel_once *once);

/* Returns how many times the task has succeeded. That number identifies the latest result, for
 * creel_once_reset. */
CREEL_API int64_t creel_once_version(const creel_once *once);

/* Forgets the remembered result, so that the next creel_once_get runs the task again. It does
 * nothing if the task has succeeded again since `version`. So many requests can report one expired
 * token, and it is renewed only once. */
CREEL_API void creel_once_reset(creel_once *once, int64_t version);

/* Passes items from producers to consumers, first in and first out. */
typedef struct creel_queue creel_queue;

/* Returns a queue with room for `capacity` items, which you free with creel_queue_free. With a
 * capacity of 0, each put waits for a get. */
CREEL_API CREEL_MUST_USE creel_queue *creel_queue_new(size_t capacity);

/* Frees a queue and the items in it, and cancels all who wait on it. NULL is harmless. */
CREEL_API void creel_queue_free(CREEL_TAKES creel_queue *queue);

/* Adds `data` to the queue, and returns a Deferred that succeeds once there was room for it.
 * Cancelling before then withdraws the item. It fails with CREEL_MISUSE if the queue is closed or
 * NULL. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_queue_put(creel_queue *queue, CREEL_TAKES void *data,
                                                         creel_free_fn *free_data);

/* Returns a Deferred that succeeds with the oldest item, once there is one. The result owns the
 * item; read it with creel_result_data, which gives NULL when the queue is closed and empty. A NULL
 * queue fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_queue_get(creel_queue *queue);

/* Says that nothing more will be put. Consumers get the items that are left, and then NULL. */
CREEL_API void creel_queue_close(creel_queue *queue);

#endif
