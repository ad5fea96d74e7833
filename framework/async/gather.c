/* gather.c: one Deferred for many. The members' failures count as handled. */
#include "async/chain.h"

#include <stdlib.h>

typedef enum rule {
    ALL,
    ALL_SETTLED,
    FIRST
} rule;

typedef struct slot {
    struct group *group;
    creel_deferred *member; /* NULL once it has a result */
} slot;

/* Owned by `whole`, to which each unfinished member holds a reference. */
typedef struct group {
    creel_deferred *whole;
    rule rule;
    bool decided;
    size_t count, unfinished;
    const creel_result **results; /* NULL follows the last */
    slot slots[];
} group;

CREEL__MISUSE(first_of_none, "creel_first was given no Deferreds; check for an empty list first");

static void free_results(void *data)
{
    CREEL_EACH(result, (const creel_result **)data)
        creel__result_unref(result);
    free(data);
}

/* No more results are wanted. Returns those so far, which may have gaps. */
static const creel_result **decide(group *self)
{
    self->decided = true;
    for (size_t i = 0; i < self->count; i++)
        creel_cancel(self->slots[i].member);
    return self->results;
}

static void give_up(group *self)
{
    if (self->decided)
        return;

    const creel_result **results = decide(self);
    for (size_t i = 0; i < self->count; i++)
        creel__result_unref(results[i]);
    free(results);
}

static void cancel_group(creel_deferred *whole, void *data)
{
    give_up(data);
}

static void end_with(group *self, const creel_result *result)
{
    creel__result_ref(result);
    give_up(self);
    creel__deferred_offer(self->whole, result);
}

static void end_with_all(group *self)
{
    creel__deferred_offer(self->whole,
                          creel__success_new(&creel__members_tag, decide(self), free_results));
}

static void record(group *self, size_t index, const creel_result *result)
{
    self->results[index] = creel__result_ref(result);
    self->unfinished--;
    if (self->rule == (result->code == CREEL_OK ? FIRST : ALL))
        end_with(self, result);
    else if (self->unfinished == 0 && self->rule == FIRST)
        end_with(self, self->results[0]);
    else if (self->unfinished == 0)
        end_with_all(self);
}

static creel_deferred *on_member(const creel_result *result, void *data)
{
    slot *place = data;
    group *self = place->group;

    creel_deferred_unref(place->member);
    place->member = NULL;
    if (!self->decided)
        record(self, (size_t)(place - self->slots), result);
    creel_deferred_unref(self->whole);
    return creel_pass();
}

static creel_deferred *gather(rule how, creel_deferred *const *members, size_t count)
{
    if (!members)
        count = 0;
    if (count == 0 && how == FIRST)
        return creel_forward(&first_of_none);

    group *self = creel__malloc(sizeof *self + count * sizeof *self->slots);
    creel_deferred *whole = creel_deferred_new(cancel_group, self, free);
    *self = (group){.whole = whole,
                    .rule = how,
                    .count = count,
                    .unfinished = count,
                    .results = creel__calloc((count + 1) * sizeof *self->results)};

    /* Every slot is filled first: a member that has already failed cancels those after it. */
    for (size_t i = 0; i < count; i++)
        self->slots[i] = (slot){self, creel__deferred_follow(members[i])};
    for (size_t i = 0; i < count; i++) {
        slot *place = &self->slots[i];

        creel_deferred_ref(whole);
        creel_deferred_unref(creel_both(creel_deferred_ref(place->member), on_member, place, NULL));
    }
    if (count == 0)
        end_with_all(self);
    return whole;
}

creel_deferred *creel_all(creel_deferred *const *members, size_t count)
{
    return gather(ALL, members, count);
}

creel_deferred *creel_all_settled(creel_deferred *const *members, size_t count)
{
    return gather(ALL_SETTLED, members, count);
}

creel_deferred *creel_first(creel_deferred *const *members, size_t count)
{
    return gather(FIRST, members, count);
}
