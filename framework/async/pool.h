/* pool.h: threads for pure work, and the way back to the loop. Hand-overs are batched both ways. */
#ifndef CREEL_ASYNC_POOL_H
#define CREEL_ASYNC_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct event_base;

/* Starts a joinable thread with asynchronous signals blocked, SIGPIPE among them, and with an
 * alternate stack on which a crash handler can run. False, with errno set, if it could not. */
bool creel__thread_start(pthread_t *thread, void *(*run)(void *), void *data, const char *name);

/* When all cores are busy, a batching thread that is woken waits its turn, and then finds more to
 * do than if it had displaced its waker. Started threads batch. These two are for the calling one.
 * The first says whether it changed anything; a policy that the user chose is left alone. */
bool creel__thread_begin_batching(void);
void creel__thread_end_batching(void);
/* Makes the calling thread that much nicer, for good. */
void creel__thread_give_way(int steps);

/* Embedded in whatever is handed over; the owner keeps it alive until `done` has run. */
typedef struct creel__work {
    struct creel__work *next;
    void (*run)(struct creel__work *work);  /* on a pool thread */
    void (*done)(struct creel__work *work); /* back on the loop */
} creel__work;

/* Lets any thread have `done` run on the loop, in the order posted. It works on a base that was
 * made without libevent's locking, and keeps the loop running for as long as it exists. */
typedef struct creel__mailbox creel__mailbox;
/* NULL, with errno set, when descriptors have run out; likewise a new pool. */
creel__mailbox *creel__mailbox_new(struct event_base *base);
void creel__mailbox_post(creel__mailbox *mailbox, creel__work *work);
/* Whether it listens, and so keeps the loop running. What is posted meanwhile waits. */
void creel__mailbox_listen(creel__mailbox *mailbox, bool listening);
/* Runs `done` for whatever still waits in it. It may be freed from inside a `done`. */
void creel__mailbox_free(creel__mailbox *mailbox);

typedef struct creel__pool creel__pool;
/* Threads start as work needs them, with asynchronous signals blocked. */
creel__pool *creel__pool_new(struct event_base *base, size_t max_threads);
/* From the loop thread. The caller bounds how much it has handed over. */
void creel__pool_submit(creel__pool *pool, creel__work *work);
/* Whether enough work is waiting to keep every thread busy. */
bool creel__pool_is_full(creel__pool *pool);
/* A pool for work that blocks: each piece gets a thread at once, up to the limit. */
creel__pool *creel__pool_new_blocking(struct event_base *base, size_t max_threads);
creel__mailbox *creel__pool_mailbox(const creel__pool *pool);
/* Waits for the work that remains and runs its `done`, which may not submit more. It may be freed
 * from inside a `done`. */
void creel__pool_free(creel__pool *pool);

/* The cores that this thread may run on; at least 1. */
size_t creel__core_count(void);

/* Gives the calling thread a stack for signal handlers. NULL if a sanitizer has done so already. */
void *creel__handler_stack_new(void);
void creel__handler_stack_free(void *stack);

#endif
