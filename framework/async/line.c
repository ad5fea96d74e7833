#include "async/line.h"

#include "async/chain.h"
#include "async/loop.h"

#include <stdlib.h>

/* Owned by its Deferred, to which the line holds a reference. */
typedef struct waiter {
    creel__link place;
    creel__line *line; /* NULL once it is about to be answered */
    creel_deferred *deferred;
    const creel_result *load;
    uint64_t once_run;
} waiter;

void creel__line_init(creel__line *line)
{
    *line = (creel__line){0};
}

bool creel__line_empty(const creel__line *line)
{
    return !line->waiters.first;
}

static void leave(creel_deferred *deferred, void *data)
{
    waiter *self = data;
    creel__line *line = self->line;

    if (!line)
        return;
    creel__list_remove(&line->waiters, &self->place);
    if (line->on_abandoned && creel__line_empty(line))
        line->on_abandoned(line);
    creel__result_unref(self->load);
    creel_deferred_unref(deferred);
}

creel_deferred *creel__line_join(creel__line *line, const creel_result *load)
{
    waiter *self = creel__malloc(sizeof *self);

    *self = (waiter){.line = line, .deferred = creel_deferred_new(leave, self, free), .load = load};
    self->once_run = creel__scope_lineage().once_run;
    creel__list_add(&line->waiters, &self->place);
    return creel_deferred_ref(self->deferred);
}

bool creel__line_any(const creel__line *line, bool (*test)(uint64_t once_run, const void *data),
                     const void *data)
{
    for (const creel__link *place = line->waiters.first; place; place = place->next) {
        if (test(((const waiter *)place)->once_run, data))
            return true;
    }
    return false;
}

creel_deferred *creel__line_next(creel__line *line, const creel_result **load)
{
    waiter *self = (void *)line->waiters.first;

    creel__list_remove(&line->waiters, &self->place);
    self->line = NULL;
    if (load)
        *load = self->load;
    return self->deferred;
}

void creel__line_answer(creel_deferred *deferred, const creel_result *result)
{
    creel__deferred_offer(deferred, creel__result_ref(result));
    creel_deferred_unref(deferred);
}

void creel__line_answer_all(creel__line *line, const creel_result *result)
{
    creel__list leaving = {0};
    waiter *self;

    while ((self = (void *)line->waiters.first)) {
        creel__list_remove(&line->waiters, &self->place);
        creel__list_add(&leaving, &self->place);
        self->line = NULL;
    }
    while ((self = (void *)leaving.first)) {
        creel__list_remove(&leaving, &self->place);
        creel__result_unref(self->load);
        creel__line_answer(self->deferred, result);
    }
}

const creel_result *creel__line_refusal(void)
{
    if (creel_can_await() && creel__coroutine_cancelled())
        return &creel__cancellation;
    return creel__refuse_if_parallel();
}
