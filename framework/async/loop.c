#include "async/loop.h"

#include "async/fiber.h"

#include <stdlib.h>

CREEL__MISUSE(no_loop, "no event loop is running on this thread; wait from a callback or hook, or "
                       "after starting a crawl on your own loop");
CREEL__MISUSE(in_parallel, "a parallel callback cannot use the event loop; do this in a stage, or "
                           "remove .parallel from the spider");

static _Thread_local creel__loop *attached;
/* The crawl whose waits are being cancelled, and which must start no new ones. */
static _Thread_local const void *leaving;

const creel_result *creel__refuse_if_parallel(void)
{
    const creel__scope *scope = creel__scope_current();

    return scope && scope->parallel ? &in_parallel : NULL;
}

creel__loop *creel__loop_current(const creel_result **refusal)
{
    *refusal = creel__refuse_if_parallel();
    if (!*refusal && (!attached || (leaving && creel__scope_lineage().crawl == leaving)))
        *refusal = &no_loop;
    return *refusal ? NULL : attached;
}

bool creel__loop_attach(struct event_base *base)
{
    if (!base || (attached && attached->base != base))
        return false;
    if (!attached) {
        attached = creel__calloc(sizeof *attached);
        attached->base = base;
    }
    attached->attachments++;
    return true;
}

void creel__loop_add_wait(creel__loop *loop, creel__loop_wait *wait)
{
    wait->list = &loop->waits;
    wait->crawl = creel__scope_lineage().crawl;
    creel__list_add(wait->list, &wait->place);
}

static void cancel_waits(const creel__list *waits)
{
    for (creel__loop_wait *wait; (wait = (void *)waits->first);) {
        creel_deferred *deferred = wait->withdraw(wait);

        creel_cancel(deferred);
        creel_deferred_unref(deferred);
    }
}

void creel__loop_leave(const void *crawl)
{
    creel__list own = {0};

    for (creel__link *place = attached->waits.first, *next; place; place = next) {
        creel__loop_wait *wait = (void *)place;

        next = place->next;
        if (wait->crawl == crawl) {
            creel__list_remove(wait->list, place);
            wait->list = &own;
            creel__list_add(&own, place);
        }
    }

    const void *outer = leaving;
    leaving = crawl;
    cancel_waits(&own);
    leaving = outer;
    creel__loop_detach();
}

void creel__loop_detach(void)
{
    creel__loop *loop = attached;

    if (!loop || --loop->attachments)
        return;
    attached = NULL; /* first, so that cancelled chains cannot start new waits on it */
    cancel_waits(&loop->waits);
    creel__pool_free(loop->threads);
    free(loop);
    creel__fibers_trim();
}
