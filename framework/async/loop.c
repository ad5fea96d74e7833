#include "async/loop.h"

#include "async/fiber.h"

#include <stdlib.h>

CREEL__MISUSE(no_loop, "no event loop is running on this thread; wait from a callback or hook, or "
                       "after starting a crawl on your own loop");
CREEL__MISUSE(in_parallel, "a parallel callback cannot use the event loop; do this in a stage, or "
                           "remove .parallel from the spider");

static _Thread_local creel__loop *attached;

const creel_result *creel__refuse_if_parallel(void)
{
    const creel__scope *scope = creel__scope_current();

    return scope && scope->parallel ? &in_parallel : NULL;
}

creel__loop *creel__loop_current(const creel_result **refusal)
{
    *refusal = creel__refuse_if_parallel();
    if (!*refusal && !attached)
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

void creel__loop_detach(void)
{
    creel__loop *loop = attached;

    if (!loop || --loop->attachments)
        return;
    attached = NULL; /* first, so that cancelled chains cannot start new waits on it */
    for (creel__loop_wait *wait; (wait = (void *)loop->waits.first);) {
        creel_deferred *deferred = wait->withdraw(wait);

        creel_cancel(deferred);
        creel_deferred_unref(deferred);
    }
    creel__pool_free(loop->threads);
    free(loop);
    creel__fibers_trim();
}
