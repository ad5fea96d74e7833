#include "base/meter.h"

#include "base/clock.h"

#include <stdatomic.h>

struct creel__meters creel__meters;

static _Thread_local creel__meter *current;
static _Thread_local double since;

/* By the wall clock: a thread's CPU clock takes a system call, and misses code that blocks. */
creel__meter *creel__meter_enter(creel__meter *meter)
{
    creel__meter *previous = current;

    if (meter == previous)
        return previous;

    double now = creel__now();
    if (previous)
        atomic_fetch_add_explicit(&previous->working_ns, (int64_t)((now - since) * 1e9),
                                  memory_order_relaxed);
    current = meter;
    since = now;
    return previous;
}
