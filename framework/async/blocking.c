/* blocking.c: creel_in_thread. Its threads are apart from the engine's, so a plugin that blocks
 * never holds up parsing. */
#include "async/chain.h"
#include "async/loop.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 16
};

typedef struct job {
    creel__loop_wait wait;
    creel__work work;
    creel__loop *loop;
    creel__scope *scope; /* kept, since `data` may point into it */
    creel_blocking_fn *run;
    void *data;
    creel_free_fn *free_data;
    char *error;
    atomic_bool cancelled;
} job;

static void run_job(creel__work *work)
{
    job *self = CREEL__CONTAINER(work, job, work);

    if (self->cancelled || !self->run)
        return;

    creel__scope *scope = creel__scope_new(NULL);
    creel__scope *previous = creel__scope_enter(scope);
    const char *error = self->run(self->data);
    self->error = creel__strdup(error ? error : scope->failure);
    creel__scope_enter(previous);
    creel__scope_unref(scope);
}

static void end_job(creel__work *work)
{
    job *self = CREEL__CONTAINER(work, job, work);
    creel_deferred *deferred = self->wait.deferred;
    const creel_result *success = creel__success_new(NULL, self->data, self->free_data);

    /* The loop is left alone from here on: a step may detach it. */
    creel__list_remove(self->wait.list, &self->wait.place);
    if (--self->loop->thread_jobs == 0)
        creel__mailbox_listen(creel__pool_mailbox(self->loop->threads), false);

    if (!self->cancelled && self->error)
        creel_reject(deferred, CREEL_FAILED, "%s", self->error);
    else if (!self->cancelled)
        creel__fire_with(deferred, success);
    creel__result_unref(success);
    free(self->error);
    creel__scope_unref(self->scope);
    creel_deferred_unref(deferred);
}

static void cancel_job(creel_deferred *deferred, void *data)
{
    job *self = data;

    self->cancelled = true;
    creel__list_remove(self->wait.list, &self->wait.place);
}

static creel_deferred *withdraw_job(creel__loop_wait *wait)
{
    cancel_job(wait->deferred, CREEL__CONTAINER(wait, job, wait));
    return creel_deferred_ref(wait->deferred);
}

creel_deferred *creel_in_thread(creel_blocking_fn *work, void *data, creel_free_fn *free_data)
{
    const creel_result *refusal;
    creel__loop *loop = creel__loop_current(&refusal);

    if (loop && !loop->threads)
        loop->threads = creel__pool_new_blocking(loop->base, MAX_THREADS);
    if (!loop || !loop->threads) {
        creel_deferred *failure = loop ? creel_fail("cannot start a thread: %s", strerror(errno))
                                       : creel_forward(refusal);

        if (free_data)
            free_data(data);
        return failure;
    }

    job *self = creel__malloc(sizeof *self);
    creel_deferred *deferred = creel_deferred_new(cancel_job, self, free);
    *self = (job){.wait = {.deferred = creel_deferred_ref(deferred), .withdraw = withdraw_job},
                  .work = {.run = run_job, .done = end_job},
                  .loop = loop,
                  .scope = creel__scope_ref(creel__scope_current()),
                  .run = work,
                  .data = data,
                  .free_data = free_data};
    creel__loop_add_wait(loop, &self->wait);
    if (loop->thread_jobs++ == 0)
        creel__mailbox_listen(creel__pool_mailbox(loop->threads), true);
    creel__pool_submit(loop->threads, &self->work);
    return deferred;
}
