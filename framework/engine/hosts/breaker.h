/* breaker.h: a circuit breaker, and the count of server errors that puts one in doubt. Routes,
 * proxies and our own network all use it. Nothing here reads a clock.
 *
 *     closed --failure--> doubted --failed probe--> open --limit--> given up
 *
 * An answered probe closes it from any state. */
#ifndef CREEL_ENGINE_HOSTS_BREAKER_H
#define CREEL_ENGINE_HOSTS_BREAKER_H

#include <stdbool.h>

typedef enum creel__breaker_state {
    CREEL__BREAKER_CLOSED,
    CREEL__BREAKER_DOUBTED, /* the trouble may be just one request's, and a probe will tell */
    CREEL__BREAKER_OPEN,    /* requests wait behind one probe at a time */
    CREEL__BREAKER_GIVEN_UP /* they wait no longer, and probes are rare */
} creel__breaker_state;

/* Zeroed, it is closed. */
typedef struct creel__breaker {
    creel__breaker_state state;
    unsigned failed_probes; /* since it opened */
    double opened_at;
    double failed_at;  /* the back-off runs from here */
    double not_before; /* no probe is due earlier, as Retry-After asks */
} creel__breaker;

/* A failure that may be the request's own. It changes only a closed breaker. */
void creel__breaker_doubt(creel__breaker *breaker, double now);
/* A failure that leaves no doubt. Returns whether that opened it. */
bool creel__breaker_trip(creel__breaker *breaker, double now);
/* Returns whether that opened it. */
bool creel__breaker_probe_failed(creel__breaker *breaker, double now);
void creel__breaker_give_up(creel__breaker *breaker);
void creel__breaker_close(creel__breaker *breaker);

/* When the next probe may go. One that requests wait for comes sooner, and one comes at `limit`
 * seconds after it opened. */
double creel__breaker_due(const creel__breaker *breaker, bool awaited, double limit);
/* Whether it has been open for `limit` seconds, and for that many probes. */
bool creel__breaker_overdue(const creel__breaker *breaker, double now, double limit,
                            unsigned least_probes);

static inline bool creel__breaker_is_open(const creel__breaker *breaker)
{
    return breaker->state >= CREEL__BREAKER_OPEN;
}

/* A route's 5xx answers in a row. Zeroed, there have been none. */
typedef struct creel__error_streak {
    unsigned length; /* since the last check */
    unsigned checks; /* that found the host well */
} creel__error_streak;

/* Counts one, and returns whether it is time to check a page that has answered. */
bool creel__streak_add(creel__error_streak *streak, bool first_try, bool last_try);
/* That page was well, so the next check comes after twice as many. */
void creel__streak_check_passed(creel__error_streak *streak);

#endif
