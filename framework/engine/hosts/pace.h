/* pace.h: how soon a host's next request may start. Nothing here reads a clock or draws a number.
 */
#ifndef CREEL_ENGINE_HOSTS_PACE_H
#define CREEL_ENGINE_HOSTS_PACE_H

#include <math.h>
#include <stdbool.h>

typedef struct creel__pace {
    double set_delay, spread; /* by the settings */
    double stage_delay;       /* the strictest of the stages' */
    double drawn_delay;       /* set_delay, spread at random for the next request */
    double last_start, paused_until;
} creel__pace;

static inline creel__pace creel__pace_new(double delay, double spread)
{
    return (creel__pace){.set_delay = delay, .spread = spread, .last_start = -INFINITY};
}

/* Seconds until the next request may start; 0 or less for at once. */
static inline double creel__pace_wait(const creel__pace *pace, double now)
{
    return fmax(pace->paused_until, pace->last_start + fmax(pace->drawn_delay, pace->stage_delay)) -
           now;
}

/* Holds a server's pace to the limits of one of its hosts, whose request is next. */
static inline void creel__pace_follow(creel__pace *server, const creel__pace *host)
{
    server->set_delay = host->set_delay;
    server->stage_delay = host->stage_delay;
    server->paused_until = fmax(server->paused_until, host->paused_until);
}

static inline bool creel__pace_has_delay(const creel__pace *pace)
{
    return pace->set_delay > 0 || pace->drawn_delay > 0 || pace->stage_delay > 0;
}

/* The delay runs from when a request is sent, which may be long after it started. */
static inline void creel__pace_sent(creel__pace *pace, double time)
{
    pace->last_start = fmax(pace->last_start, time);
}

/* A request starts. `random` is from 0 to 1. */
static inline void creel__pace_start(creel__pace *pace, double now, double random)
{
    pace->last_start = now;
    pace->drawn_delay = pace->set_delay * (1 + pace->spread * (2 * random - 1));
}

#endif
