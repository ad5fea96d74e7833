/* meter.h: what each thread's time is being spent on.
 *
 * A thread charges one meter at a time, so a block inside another is not counted twice. Unless
 * metering is on, a block costs a branch that is never taken. */
#ifndef CREEL_BASE_METER_H
#define CREEL_BASE_METER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct creel__meter {
    _Atomic int64_t working_ns;
    double waiting; /* seconds, summed over all that waited; the loop thread's */
} creel__meter;

/* Each stage and each callback has a meter too. */
extern struct creel__meters {
    bool on; /* set before any other thread starts */
    creel__meter engine, network, parsing, storage;
} creel__meters;

/* Charges `meter` from now on, or nothing for NULL. Returns the one to restore. */
creel__meter *creel__meter_enter(creel__meter *meter);

static inline bool creel__metering(void)
{
    return __builtin_expect(creel__meters.on, 0);
}

typedef struct creel__metered {
    bool is_timing;
    creel__meter *outer;
} creel__metered;

static inline creel__metered creel__metered_begin(creel__meter *meter)
{
    return creel__metering() ? (creel__metered){true, creel__meter_enter(meter)}
                             : (creel__metered){0};
}

static inline void creel__metered_end(const creel__metered *block)
{
    if (block->is_timing)
        creel__meter_enter(block->outer);
}

/* Charges the rest of the enclosing block to `meter`. */
#define CREEL__METER(meter)                                                                   \
    const creel__metered metered_block __attribute__((cleanup(creel__metered_end), unused)) = \
        creel__metered_begin(meter)

#endif
