/* lift.c: results that carry their own copy of a value. */
#include "async/deferred.h"
#include "base/value.h"

#include <stdlib.h>

typedef struct held_value {
    creel__arena arena;
    const creel_value *value;
} held_value;

static const creel__tag value_tag = {"value"};

static void free_held(void *data)
{
    held_value *held = data;

    creel__arena_clear(&held->arena);
    free(held);
}

creel_deferred *creel_succeed_value(const creel_value *value)
{
    if (!value)
        return creel_pass();

    held_value *held = creel__calloc(sizeof *held);
    held->value = creel__value_copy(&held->arena, value);
    return creel__succeed_tagged(&value_tag, held, free_held);
}

const creel_value *creel_result_value(const creel_result *result)
{
    const held_value *held = creel__result_tagged(result, &value_tag);

    return held ? held->value : NULL;
}
