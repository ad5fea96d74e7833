/* timer.h: timers and timed waits, in seconds. */
#ifndef CREEL_ASYNC_TIMER_H
#define CREEL_ASYNC_TIMER_H

#include "base/clock.h"

#include <event2/event.h>
#include <pthread.h>

static inline void creel__timer_set(struct event *timer, double seconds)
{
    const double year = 365 * 24 * 3600.0;
    /* Rounded up, so that it does not fire before its time and have to be set again. */
    int64_t micros = seconds > 0 ? (int64_t)((seconds < year ? seconds : year) * 1e6) + 1 : 0;

    evtimer_add(timer, &((struct timeval){micros / 1000000, micros % 1000000}));
}

static inline void creel__cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t monotonic;

    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

static inline void creel__cond_wait_for(pthread_cond_t *cond, pthread_mutex_t *lock, double seconds)
{
    int64_t nanos = (int64_t)((creel__now() + seconds) * 1e9);

    pthread_cond_timedwait(cond, lock, &(struct timespec){nanos / 1000000000, nanos % 1000000000});
}

#endif
