/* semaphore.c: a released token goes straight to the first waiter, so nobody can push in. */
#include "async/line.h"
#include "async/loop.h"

#include <stdlib.h>

struct creel_semaphore {
    size_t references; /* the owner's, and one for each creel_semaphore_run */
    size_t tokens, held;
    creel__line line;
};

typedef struct guarded_task {
    creel_semaphore *semaphore;
    creel_task_fn *task;
    void *data;
    creel_free_fn *free_data;
    bool has_token;
} guarded_task;

CREEL__MISUSE(no_tokens, "a semaphore has no tokens; give creel_semaphore_new at least 1");
CREEL__MISUSE(not_held, "a semaphore was released more often than acquired; release once for each "
                        "acquire that succeeded, or use creel_semaphore_run");

creel_semaphore *creel_semaphore_new(size_t tokens)
{
    creel_semaphore *semaphore = creel__malloc(sizeof *semaphore);

    *semaphore = (creel_semaphore){.references = 1, .tokens = tokens};
    creel__line_init(&semaphore->line);
    return semaphore;
}

static void unref(creel_semaphore *semaphore)
{
    if (semaphore && --semaphore->references == 0)
        free(semaphore);
}

void creel_semaphore_free(creel_semaphore *semaphore)
{
    while (semaphore && !creel__line_empty(&semaphore->line))
        creel__line_answer_all(&semaphore->line, &creel__cancellation);
    unref(semaphore);
}

creel_deferred *creel_semaphore_acquire(creel_semaphore *semaphore)
{
    const creel_result *refusal = creel__line_refusal();

    if (refusal || !semaphore || !semaphore->tokens)
        return creel_forward(refusal ? refusal : &no_tokens);
    if (semaphore->held == semaphore->tokens)
        return creel__line_join(&semaphore->line, NULL);
    semaphore->held++;
    return creel_pass();
}

static void give_back(creel_semaphore *semaphore)
{
    if (!semaphore->held)
        creel__report_misuse(&not_held);
    else if (creel__line_empty(&semaphore->line))
        semaphore->held--;
    else
        creel__line_answer(creel__line_next(&semaphore->line, NULL), &creel__empty_success);
}

void creel_semaphore_release(creel_semaphore *semaphore)
{
    const creel_result *refusal = creel__refuse_if_parallel();

    if (refusal)
        creel__report_misuse(refusal);
    else if (semaphore)
        give_back(semaphore);
}

static creel_deferred *start_guarded(const creel_result *result, void *data)
{
    guarded_task *self = data;

    self->has_token = true;
    return creel_spawn(self->task, self->data, NULL);
}

static void end_guarded(void *data)
{
    guarded_task *self = data;

    if (self->free_data)
        self->free_data(self->data);
    if (self->has_token)
        give_back(self->semaphore);
    unref(self->semaphore);
    free(self);
}

creel_deferred *creel_semaphore_run(creel_semaphore *semaphore, creel_task_fn *task, void *data,
                                    creel_free_fn *free_data)
{
    guarded_task *self = creel__malloc(sizeof *self);

    *self = (guarded_task){.task = task, .data = data, .free_data = free_data};
    if (semaphore && !creel__refuse_if_parallel()) {
        self->semaphore = semaphore;
        semaphore->references++;
    }
    return creel_both(creel_then(creel_semaphore_acquire(semaphore), start_guarded, self, NULL),
                      NULL, self, end_guarded);
}
