/* pool.c: waking a thread costs about as much as parsing a small page, so the pool wakes few.
 *
 * A worker is woken when a handful of pieces are waiting, or else when a turn of the loop has
 * added none. More join as the backlog grows, or when a piece has waited too long behind a slow
 * one. Only the loop thread wakes or starts workers. */
#include "async/pool.h"

#include "base/memory.h"

#include <errno.h>
#include <event2/event.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum {
    BACKLOG_PER_WORKER = 24,
    STALL_MICROS = 2000
};

struct creel__pool {
    pthread_mutex_t lock;
    creel__work *first, *last;
    size_t submitted, taken; /* ever; the difference is the backlog */
    size_t awake, working;
    bool stopping;
    sem_t wake;
    creel__mailbox *mailbox;

    /* The loop's own. */
    struct event *end_of_turn, *stall_timer;
    bool end_of_turn_armed, stall_timer_armed;
    size_t submitted_before_turn, submitted_before_timer;
    bool blocking;
    size_t thread_count, max_threads;
    pthread_t threads[];
};

/* Runs work until there is none. Called with the lock, and returns with it. */
static void work_off_backlog(creel__pool *pool)
{
    for (creel__work *work; (work = pool->first);) {
        pool->first = work->next;
        pool->taken++;
        pool->working++;
        pthread_mutex_unlock(&pool->lock);
        work->run(work);
        creel__mailbox_post(pool->mailbox, work);
        pthread_mutex_lock(&pool->lock);
        pool->working--;
    }
}

static void *worker_main(void *data)
{
    creel__pool *pool = data;

    for (;;) {
        pthread_mutex_lock(&pool->lock);
        work_off_backlog(pool);
        bool stopping = pool->stopping;
        pool->awake--;
        pthread_mutex_unlock(&pool->lock);
        if (stopping)
            return NULL;
        while (sem_wait(&pool->wake) != 0 && errno == EINTR)
            continue;
    }
}

static void start_worker(creel__pool *pool)
{
    if (creel__thread_start(&pool->threads[pool->thread_count], worker_main, pool,
                            pool->blocking ? "creel-blocking" : "creel-pool")) {
        pool->thread_count++;
        return;
    }
    if (pool->max_threads > pool->thread_count)
        creel_log(CREEL_WARNING, "cannot start a thread: %s; carrying on with %zu", strerror(errno),
                  pool->thread_count);
    pool->max_threads = pool->thread_count;
    pthread_mutex_lock(&pool->lock);
    pool->awake--;
    pthread_mutex_unlock(&pool->lock);
}

/* Has `wanted` workers awake, as far as the limit allows. Releases the lock. */
static void wake_and_unlock(creel__pool *pool, size_t wanted)
{
    size_t asleep = pool->thread_count - pool->awake;

    if (wanted > pool->max_threads)
        wanted = pool->max_threads;

    size_t more = wanted > pool->awake ? wanted - pool->awake : 0;
    pool->awake += more;
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < more; i++) {
        if (i < asleep)
            sem_post(&pool->wake);
        else
            start_worker(pool);
    }
    if (pool->max_threads == 0) { /* the system gave no thread at all */
        pthread_mutex_lock(&pool->lock);
        work_off_backlog(pool);
        pthread_mutex_unlock(&pool->lock);
    }
}

static void arm_stall_timer(creel__pool *pool, size_t backlog)
{
    if (!backlog || pool->stall_timer_armed || pool->max_threads < 2)
        return;
    pool->stall_timer_armed = true;
    pool->submitted_before_timer = pool->submitted;
    event_add(pool->stall_timer, &(struct timeval){.tv_usec = STALL_MICROS});
}

static void on_end_of_turn(evutil_socket_t fd, short what, void *data)
{
    creel__pool *pool = data;

    if (pool->submitted != pool->submitted_before_turn) {
        pool->submitted_before_turn = pool->submitted;
        event_add(pool->end_of_turn, &(struct timeval){0});
        return;
    }
    pool->end_of_turn_armed = false;
    pthread_mutex_lock(&pool->lock);
    size_t backlog = pool->submitted - pool->taken;
    wake_and_unlock(pool, (backlog + BACKLOG_PER_WORKER - 1) / BACKLOG_PER_WORKER);
    arm_stall_timer(pool, backlog);
}

static void on_stall_timer(evutil_socket_t fd, short what, void *data)
{
    creel__pool *pool = data;

    pool->stall_timer_armed = false;
    pthread_mutex_lock(&pool->lock);
    size_t backlog = pool->submitted - pool->taken;
    bool overdue = backlog > pool->submitted - pool->submitted_before_timer;
    wake_and_unlock(pool, overdue ? pool->working + 1 : 0);
    arm_stall_timer(pool, backlog);
}

void creel__pool_submit(creel__pool *pool, creel__work *work)
{
    work->next = NULL;
    pthread_mutex_lock(&pool->lock);
    *(pool->first ? &pool->last->next : &pool->first) = work;
    pool->last = work;

    size_t backlog = ++pool->submitted - pool->taken;
    if (pool->blocking) {
        wake_and_unlock(pool, pool->working + backlog);
        return;
    }
    wake_and_unlock(pool, (backlog + BACKLOG_PER_WORKER / 2) / BACKLOG_PER_WORKER);
    if (!pool->end_of_turn_armed) {
        pool->end_of_turn_armed = true;
        event_active(pool->end_of_turn, 0, 0);
    }
}

bool creel__pool_is_full(creel__pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    bool full = pool->submitted - pool->taken > BACKLOG_PER_WORKER * pool->max_threads;
    pthread_mutex_unlock(&pool->lock);
    return full;
}

creel__pool *creel__pool_new(struct event_base *base, size_t max_threads)
{
    creel__mailbox *mailbox = creel__mailbox_new(base);

    if (!mailbox)
        return NULL;
    if (max_threads == 0)
        max_threads = 1;

    creel__pool *pool = creel__calloc(sizeof *pool + max_threads * sizeof *pool->threads);
    pthread_mutex_init(&pool->lock, NULL);
    sem_init(&pool->wake, 0, 0);
    pool->mailbox = mailbox;
    pool->end_of_turn = event_new(base, -1, 0, on_end_of_turn, pool);
    pool->stall_timer = event_new(base, -1, 0, on_stall_timer, pool);
    pool->max_threads = max_threads;
    return pool;
}

creel__pool *creel__pool_new_blocking(struct event_base *base, size_t max_threads)
{
    creel__pool *pool = creel__pool_new(base, max_threads);

    if (pool)
        pool->blocking = true;
    return pool;
}

creel__mailbox *creel__pool_mailbox(const creel__pool *pool)
{
    return pool->mailbox;
}

void creel__pool_free(creel__pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    wake_and_unlock(pool, pool->first && !pool->thread_count ? 1 : pool->thread_count);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    creel__mailbox_free(pool->mailbox);
    event_free(pool->end_of_turn);
    event_free(pool->stall_timer);
    sem_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
