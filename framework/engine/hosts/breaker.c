#include "engine/hosts/breaker.h"

#include <math.h>

/* In seconds. */
static const double first_back_off = 0.25, longest_awaited = 10, longest_back_off = 60;

enum {
    MOST_DOUBLINGS = 8,
    SUSPICIOUS_STREAK = 4
};

void creel__breaker_doubt(creel__breaker *breaker, double now)
{
    if (breaker->state != CREEL__BREAKER_CLOSED)
        return;
    breaker->state = CREEL__BREAKER_DOUBTED;
    breaker->failed_at = now;
}

bool creel__breaker_trip(creel__breaker *breaker, double now)
{
    if (creel__breaker_is_open(breaker))
        return false;
    breaker->state = CREEL__BREAKER_OPEN;
    breaker->opened_at = breaker->failed_at = now;
    return true;
}

bool creel__breaker_probe_failed(creel__breaker *breaker, double now)
{
    if (creel__breaker_trip(breaker, now))
        return true;
    breaker->failed_probes++;
    breaker->failed_at = now;
    return false;
}

void creel__breaker_give_up(creel__breaker *breaker)
{
    breaker->state = CREEL__BREAKER_GIVEN_UP;
}

void creel__breaker_close(creel__breaker *breaker)
{
    *breaker = (creel__breaker){0};
}

static int doublings(unsigned count)
{
    return count < MOST_DOUBLINGS ? (int)count : MOST_DOUBLINGS;
}

double creel__breaker_due(const creel__breaker *breaker, bool awaited, double limit)
{
    double due = breaker->failed_at, deadline = breaker->opened_at + limit;

    if (breaker->state == CREEL__BREAKER_GIVEN_UP) {
        due += longest_back_off;
    } else if (breaker->state == CREEL__BREAKER_OPEN) {
        due += fmin(ldexp(first_back_off, doublings(breaker->failed_probes)),
                    awaited ? longest_awaited : longest_back_off);
        if (breaker->failed_at < deadline)
            due = fmin(due, deadline);
    }
    return fmax(due, breaker->not_before);
}

bool creel__breaker_overdue(const creel__breaker *breaker, double now, double limit,
                            unsigned least_probes)
{
    return breaker->state == CREEL__BREAKER_OPEN && now >= breaker->opened_at + limit &&
           breaker->failed_probes >= least_probes;
}

bool creel__streak_add(creel__error_streak *streak, bool first_try, bool last_try)
{
    streak->length++;
    /* A request that is about to be lost is worth an early check, but broken URLs are not worth one
     * each. Its earlier tries are not in the streak if they were in another run. */
    return streak->length >= (unsigned)SUSPICIOUS_STREAK << doublings(streak->checks) ||
           (last_try && (streak->length > 1 || !first_try) && !streak->checks);
}

void creel__streak_check_passed(creel__error_streak *streak)
{
    *streak = (creel__error_streak){.checks = streak->checks + 1};
}
