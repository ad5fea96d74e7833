/* profile.c: where a crawl's time went. */
#include "engine/job/stage.h"

#include "async/deferred.h"
#include "base/clock.h"
#include "base/scope.h"

#include <stdlib.h>

typedef struct timed_wait {
    creel__meter *meter;
    double began;
} timed_wait;

static creel_deferred *end_wait(const creel_result *result, void *data)
{
    const timed_wait *wait = data;

    wait->meter->waiting += creel__now() - wait->began;
    return NULL;
}

creel_deferred *creel__profile_time_wait(creel__meter *meter, creel_deferred *deferred)
{
    if (!deferred || deferred == creel_pass())
        return deferred;

    const creel_result *result = creel__deferred_take(deferred);
    if (result) {
        deferred = creel_forward(result);
        creel__result_unref(result);
        return deferred;
    }

    timed_wait *wait = creel__malloc(sizeof *wait);
    *wait = (timed_wait){meter, creel__now()};
    return creel_both(deferred, end_wait, wait, free);
}

static void read_meter(creel_value *parts, const char *kind, const char *name,
                       const creel__meter *meter)
{
    if (!meter->working_ns)
        return;

    creel_value *part =
        creel_value_set_map(parts, creel__arena_printf(creel__scope_arena(), "%s%s", kind, name));
    creel_value_set_real(part, "working", (double)meter->working_ns / 1e9);
    creel_value_set_real(part, "waiting", meter->waiting);
}

void creel__profile_read(const creel__blueprint *blueprint, creel_value *parts)
{
    read_meter(parts, "network", "", &creel__meters.network);
    read_meter(parts, "parsing", "", &creel__meters.parsing);
    for (size_t i = 0; i < blueprint->callbacks.count; i++) {
        const creel__callback *callback = &blueprint->callbacks.list[i];

        read_meter(parts, "callback ", *callback->name ? callback->name : "(rules)",
                   &callback->meter);
    }
    for (size_t i = 0; i < blueprint->stages.count; i++) {
        const creel_stage *stage = blueprint->stages.list[i];

        read_meter(parts, "stage ", stage->as.head.name, &stage->meter);
    }
    read_meter(parts, "storage", "", &creel__meters.storage);
    read_meter(parts, "engine", "", &creel__meters.engine);
}
