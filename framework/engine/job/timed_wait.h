/* timed_wait.h: charges the time that a Deferred takes to a meter. */
#ifndef CREEL_ENGINE_JOB_TIMED_WAIT_H
#define CREEL_ENGINE_JOB_TIMED_WAIT_H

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

#endif
