/* busy_host.c: each refusal doubles the delay and each other answer shrinks it, so it settles where
 * about one request in four is refused, or returns to none. */
#include "busy_host.h"

#include <math.h>

#define FIRST_DELAY 0.125
#define LONGEST_DELAY 4.0
#define NEGLIGIBLE_DELAY 0.02
#define RECOVERY 0.8

bool creel__busy_host_refused(creel__busy_host *host, double sent_at, double now, double retry_wait)
{
    /* Requests that were already under way at the last step say nothing about the new pace. */
    if (sent_at <= host->slowed_at + host->delay * retry_wait)
        return false;
    host->delay = fmin(fmax(host->delay * 2, FIRST_DELAY), LONGEST_DELAY);
    host->slowed_at = now;
    return true;
}

bool creel__busy_host_answered(creel__busy_host *host, double sent_at)
{
    if (host->delay == 0 || sent_at <= host->slowed_at)
        return false;
    host->delay *= RECOVERY;
    if (host->delay < NEGLIGIBLE_DELAY)
        host->delay = 0;
    return true;
}
