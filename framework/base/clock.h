/* clock.h: the time. */
#ifndef CREEL_BASE_CLOCK_H
#define CREEL_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline double creel__seconds_on(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Seconds on a clock that never jumps. */
static inline double creel__now(void)
{
    return creel__seconds_on(CLOCK_MONOTONIC);
}

/* Milliseconds since 1970, for times that outlive the process. */
static inline int64_t creel__wall_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#endif
