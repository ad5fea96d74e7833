/* archiving.c: has the pool pack a job's exchanges for the archive.
 *
 * An attempt does not end until they are packed. So a slow pool holds back the downloads, a saved
 * file is read before its caller can move it, and the records leave with the job's outcome. */
#include "engine/job/private.h"

typedef struct packing {
    creel__work work;
    creel__job *job;
    creel__exchange *exchange;
} packing;

static void pack(creel__work *work)
{
    CREEL__METER(&creel__meters.storage);
    const packing *self = (packing *)work;
    const creel__store *store = self->job->jobs->context.store;

    store->results->pack_exchange(store, self->exchange);
    creel__buffer_free(&self->exchange->payload);
}

static void after_packing(creel__work *work)
{
    creel__job *job = ((packing *)work)->job;
    void (*next)(creel__job * job) = job->attempt.after_packing;

    if (--job->attempt.packing || !next)
        return;
    job->attempt.after_packing = NULL;
    creel__job_act(job, next);
}

void creel__job_archive(void *data, creel__exchange *exchange)
{
    creel__job *job = data;
    creel__outcome *outcome = job->outcome;

    if (!job->jobs->context.store->archives) {
        creel__exchange_free(exchange);
        return;
    }

    packing *self = creel__arena_alloc(&job->scope->arena, sizeof *self);

    *self = (packing){{.run = pack, .done = after_packing}, job, exchange};
    exchange->request = job->page_id;
    exchange->inner = job->kind == CREEL__FETCH;
    creel__arena_defer(&outcome->arena, creel__exchange_free, exchange);
    *CREEL__APPEND(&outcome->arena, outcome->exchanges) = exchange;
    job->attempt.packing++;
    creel__pool_submit(job->jobs->pool, &self->work);
}
