/* clock.h: the time. It is all inline, so built-in stages may include it. */
#ifndef CREEL_BASE_CLOCK_H
#define CREEL_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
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

/* Seconds since 1970. */
static inline double creel__wall_seconds(void)
{
    return creel__seconds_on(CLOCK_REALTIME);
}

/* Milliseconds since 1970, for times that outlive the process. */
static inline int64_t creel__wall_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

typedef struct creel__utc {
    char text[48];
} creel__utc;

/* As in 2024-05-01T12:00:00Z, or with milliseconds 2024-05-01T12:00:00.000Z. */
static inline creel__utc creel__utc_of(int64_t wall_ms, bool with_ms)
{
    time_t seconds = (time_t)(wall_ms / 1000);
    struct tm parts;
    creel__utc utc;
    size_t len = strftime(utc.text, sizeof utc.text, "%FT%T", gmtime_r(&seconds, &parts));

    if (with_ms)
        snprintf(utc.text + len, sizeof utc.text - len, ".%03dZ", (int)(wall_ms % 1000));
    else
        snprintf(utc.text + len, sizeof utc.text - len, "Z");
    return utc;
}

#endif
