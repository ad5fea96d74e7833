/* throttle.c: answers are judged in rounds, by the quickest of each.
 *
 * A few slow pages leave the quickest answer alone, while a queue at the server delays every one.
 * A bad round halves the concurrency, and from one at a time doubles a delay; a good round takes a
 * step back. If the host stays slow whatever we do, its new latency becomes the usual one. */
#include "throttle.h"

#include <math.h>

#define ROUND 8
#define TOO_MANY_ERRORS 3
/* Latency counts as grown at twice the usual plus this, which no jitter of a fast host reaches. */
#define NOISE_SECONDS 0.1
#define SHORTEST_DELAY 0.05
#define LATENCY_SMOOTHING 0.125

static void slow_down(creel__throttle *host, const creel__throttle_bounds *bounds)
{
    int in_flight = host->concurrency ? host->concurrency : bounds->concurrency;

    host->stale = in_flight - 1;
    host->concurrency = in_flight > 1 ? in_flight / 2 : 1;
    if (in_flight <= 1)
        host->delay = fmin(fmax(2 * fmax(host->delay, host->quickest), SHORTEST_DELAY),
                           bounds->longest_delay);
}

static void speed_up(creel__throttle *host, const creel__throttle_bounds *bounds)
{
    if (host->delay > 0) {
        host->delay /= 4;
        if (host->delay < fmax(SHORTEST_DELAY, host->quickest))
            host->delay = 0;
    } else if (host->concurrency > 0) {
        host->concurrency += (host->concurrency + 1) / 2;
        if (host->concurrency >= bounds->concurrency)
            host->concurrency = 0;
    }
}

static void end_round(creel__throttle *host, const creel__throttle_bounds *bounds)
{
    bool lagging =
        host->usual_latency > 0 && host->quickest > 2 * host->usual_latency + NOISE_SECONDS;

    if (lagging || host->errors >= TOO_MANY_ERRORS)
        slow_down(host, bounds);
    else
        speed_up(host, bounds);

    if (host->usual_latency == 0 || (host->quickest > 0 && host->quickest < host->usual_latency))
        host->usual_latency = host->quickest;
    else if (host->quickest > 0)
        host->usual_latency += (host->quickest - host->usual_latency) * LATENCY_SMOOTHING;
    host->quickest = 0;
    host->answers = host->errors = 0;
}

bool creel__throttle_observe(creel__throttle *host, const creel__throttle_bounds *bounds,
                             double latency, bool error)
{
    const creel__throttle before = *host;

    if (host->stale > 0) {
        host->stale--;
        return false;
    }
    if (error)
        host->errors++;
    else if (host->quickest == 0 || latency < host->quickest)
        host->quickest = latency;
    if (++host->answers == ROUND)
        end_round(host, bounds);
    return host->concurrency != before.concurrency || host->delay != before.delay;
}
