/* once.c: one run of a task serves everyone who asks while it lasts, and afterwards.
 *
 * Two tasks can come to need each other, as when a token is fetched from a host whose robots.txt is
 * waiting for that token. The one that would close the circle gets a spare run instead. That run
 * inherits its lineage, so its fetches skip the middleware that is waiting. */
#include "async/line.h"
#include "async/loop.h"

#include <stdlib.h>

/* One run of the task. It outlives its place in the creel_once if it is slow to be cancelled. */
typedef struct attempt {
    creel__line line;
    creel_once *once;
    creel_deferred *deferred; /* NULL until the task first suspends */
    uint64_t id;
    creel__link place;
} attempt;

struct creel_once {
    size_t references; /* the owner's, and one for each attempt */
    creel_task_fn *task;
    void *data;
    creel_free_fn *free_data;
    const creel_result *remembered;
    int64_t version;
    attempt *current, *spare;
};

static _Thread_local creel__list live_attempts;
static _Thread_local uint64_t last_id;

CREEL__MISUSE(no_once, "creel_once_get was given NULL; make a creel_once with creel_once_new");
CREEL__MISUSE(asks_itself, "the task of a creel_once asked for its own result; do the task's work "
                           "without calling creel_once_get");

creel_once *creel_once_new(creel_task_fn *task, void *data, creel_free_fn *free_data)
{
    creel_once *once = creel__malloc(sizeof *once);

    *once = (creel_once){.references = 1, .task = task, .data = data, .free_data = free_data};
    return once;
}

static void unref(creel_once *once)
{
    if (--once->references)
        return;
    creel__result_unref(once->remembered);
    if (once->free_data)
        once->free_data(once->data);
    free(once);
}

static void forget_attempt(const attempt *self)
{
    if (self->once->current == self)
        self->once->current = NULL;
    if (self->once->spare == self)
        self->once->spare = NULL;
}

static void abandon(creel__line *line)
{
    attempt *self = CREEL__CONTAINER(line, attempt, line);

    forget_attempt(self);
    creel_cancel(self->deferred);
}

void creel_once_free(creel_once *once)
{
    if (!once)
        return;
    while (once->current || once->spare) {
        attempt *running = once->current ? once->current : once->spare;
        creel_deferred *task = creel_deferred_ref(running->deferred);

        forget_attempt(running);
        creel__line_answer_all(&running->line, &creel__cancellation);
        creel_cancel(task);
        creel_deferred_unref(task);
    }
    unref(once);
}

static creel_deferred *run_task(void *data)
{
    attempt *self = data;
    const creel_once *once = self->once;

    creel__scope_current()->lineage.once_run = self->id;
    return once->task ? once->task(once->data) : NULL;
}

static creel_deferred *end_attempt(const creel_result *result, void *data)
{
    attempt *self = data;
    creel_once *once = self->once;

    if (once->current == self && result->code == CREEL_OK) {
        once->remembered = creel__result_ref(result);
        once->version++;
    }
    forget_attempt(self);
    creel__list_remove(&live_attempts, &self->place);
    creel__line_answer_all(&self->line, result);
    creel_deferred_unref(self->deferred);
    free(self);
    unref(once);
    return creel_pass();
}

static creel_deferred *begin_attempt(creel_once *once, attempt **slot)
{
    attempt *self = *slot = creel__calloc(sizeof *self);

    once->references++;
    self->once = once;
    self->id = ++last_id;
    creel__list_add(&live_attempts, &self->place);
    creel__line_init(&self->line);
    self->line.on_abandoned = abandon;

    creel_deferred *first = creel__line_join(&self->line, NULL);
    self->deferred = creel_spawn(run_task, self, NULL);
    creel_deferred_unref(creel_both(creel_deferred_ref(self->deferred), end_attempt, self, NULL));
    return first;
}

/* Whether the attempt `id` is the attempt `other`, or one that it waits for, however indirectly. */
static bool holds_up(uint64_t id, const void *other)
{
    if (id == ((const attempt *)other)->id)
        return true;
    for (creel__link *place = id ? live_attempts.first : NULL; place; place = place->next) {
        const attempt *self = CREEL__CONTAINER(place, attempt, place);

        if (self->id == id)
            return creel__line_any(&self->line, holds_up, other);
    }
    return false;
}

creel_deferred *creel_once_get(creel_once *once)
{
    const creel_result *refusal = creel__line_refusal();

    if (refusal || !once)
        return creel_forward(refusal ? refusal : &no_once);
    if (once->remembered)
        return creel_forward(once->remembered);
    if (!once->current)
        return begin_attempt(once, &once->current);

    uint64_t asker = creel__scope_lineage().once_run;
    if (!holds_up(asker, once->current))
        return creel__line_join(&once->current->line, NULL);
    if (asker == once->current->id || (once->spare && holds_up(asker, once->spare)))
        return creel_forward(&asks_itself);
    return once->spare ? creel__line_join(&once->spare->line, NULL)
                       : begin_attempt(once, &once->spare);
}

int64_t creel_once_version(const creel_once *once)
{
    return once ? once->version : 0;
}

void creel_once_reset(creel_once *once, int64_t version)
{
    const creel_result *refusal = creel__refuse_if_parallel();

    if (refusal) {
        creel__report_misuse(refusal);
    } else if (once && once->version == version) {
        const creel_result *stale = once->remembered;

        once->remembered = NULL;
        creel__result_unref(stale);
    }
}
