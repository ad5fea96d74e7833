/* profile.h: where a crawl's time went, when creel__meters.on was set for it. */
#ifndef CREEL_ENGINE_JOB_PROFILE_H
#define CREEL_ENGINE_JOB_PROFILE_H

#include "base/meter.h"

#include <creel/creel.h>

CREEL_MUST_USE creel_deferred *creel__profile_time_wait(creel__meter *meter,
                                                        CREEL_TAKES creel_deferred *deferred);

/* Passes `deferred` on, and charges the time until it fires to the meter's `waiting`. */
CREEL_MUST_USE static inline creel_deferred *
creel__profile_wait(creel__meter *meter, CREEL_TAKES creel_deferred *deferred)
{
    return creel__metering() ? creel__profile_time_wait(meter, deferred) : deferred;
}

/* Once the crawl has ended: sets a map of "working" and "waiting" seconds in `parts` for each of
 * "network", "parsing", "callback NAME", "stage NAME", "storage" and "engine" that took any. */
void creel__profile_read(const creel_crawl *crawl, creel_value *parts);

#endif
