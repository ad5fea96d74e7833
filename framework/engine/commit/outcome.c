#include "engine/commit/outcome.h"

#include <stdlib.h>

creel__outcome *creel__outcome_new(void)
{
    creel__outcome *outcome = creel__malloc(sizeof *outcome);

    *outcome = (creel__outcome){0};
    return outcome;
}

void creel__outcome_free(creel__outcome *outcome)
{
    if (!outcome)
        return;
    creel__arena_clear(&outcome->arena);
    free(outcome);
}

creel__span creel__packed(creel__arena *arena, const creel_value *value)
{
    creel__buffer packed = {0};

    creel__value_pack(&packed, value);
    return creel__buffer_move_span(&packed, arena);
}

void creel__outcome_put(creel__outcome *outcome, const char *space, const char *key,
                        const creel_value *value)
{
    creel__arena *arena = &outcome->arena;
    creel__put *put = CREEL__APPEND(arena, outcome->puts);

    *put = (creel__put){.space = creel__arena_strdup(arena, space),
                        .key = creel__arena_strdup(arena, key)};
    if (value)
        put->value = creel__packed(arena, value);
}
