/* once.c: one run of a task serves everyone who asks while it lasts, and afterwards. */
#include "async/line.h"
#include "async/loop.h"

#include <stdlib.h>

/* One run of the task. It outlives its place in the creel_once if it is slow to be cancelled. */
typedef struct attempt {
    creel__line line;
    creel_once *once;
    creel_deferred *deferred;  /* NULL until the task first suspends */
    const creel__scope *scope; /* the task's */
} attempt;

struct creel_once {
    size_t references; /* the owner's, and one for each attempt */
    creel_task_fn *task;
    void *data;
    creel_free_fn *free_data;
    const creel_result *remembered;
    int64_t version;
    attempt *current;
};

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

static void abandon(creel__line *line)
{
    attempt *self = CREEL__CONTAINER(line, attempt, line);

    self->once->current = NULL;
    creel_cancel(self->deferred);
}

void creel_once_free(creel_once *once)
{
    if (!once)
        return;
    while (once->current) {
        attempt *running = once->current;
        creel_deferred *task = creel_deferred_ref(running->deferred);

        once->current = NULL;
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

    self->scope = creel__scope_current();
    return once->task ? once->task(once->data) : NULL;
}

static creel_deferred *end_attempt(const creel_result *result, void *data)
{
    attempt *self = data;
    creel_once *once = self->once;

    if (once->current == self) {
        once->current = NULL;
        if (result->code == CREEL_OK) {
            once->remembered = creel__result_ref(result);
            once->version++;
        }
    }
    creel__line_answer_all(&self->line, result);
    creel_deferred_unref(self->deferred);
    free(self);
    unref(once);
    return creel_pass();
}

static creel_deferred *begin_attempt(creel_once *once)
{
    attempt *self = once->current = creel__calloc(sizeof *self);

    once->references++;
    self->once = once;
    creel__line_init(&self->line);
    self->line.deserted = abandon;

    creel_deferred *first = creel__line_join(&self->line, NULL);
    self->deferred = creel_spawn(run_task, self, NULL);
    creel_deferred_unref(creel_both(creel_deferred_ref(self->deferred), end_attempt, self, NULL));
    return first;
}

creel_deferred *creel_once_get(creel_once *once)
{
    const creel_result *refusal = creel__line_refusal();

    if (refusal || !once)
        return creel_forward(refusal ? refusal : &no_once);
    if (once->remembered)
        return creel_forward(once->remembered);
    if (!once->current)
        return begin_attempt(once);
    if (once->current->scope == creel__scope_current())
        return creel_forward(&asks_itself);
    return creel__line_join(&once->current->line, NULL);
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
