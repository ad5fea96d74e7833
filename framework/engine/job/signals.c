/* signals.c: tells listeners what the crawl does. A listener's failure is only logged. */
#include "engine/job/private.h"

void creel_on(creel_crawl *crawl, creel_signal signal, creel_signal_fn *handler, void *data,
              creel_free_fn *free_data)
{
    creel__jobs *jobs = creel__jobs_of(crawl);

    if (!jobs || !handler || !creel__on_loop(__func__)) {
        if (free_data)
            free_data(data);
        return;
    }
    *CREEL__APPEND(&jobs->arena, jobs->handlers) = (creel__handler){signal, handler, data};
    if (free_data)
        creel__arena_defer(&jobs->arena, free_data, data);
}

/* A step, so that a listener cannot await even when a coroutine sends the signal. */
static creel_deferred *call_listeners(const creel_result *result, void *data)
{
    const creel_event *event = data;
    const creel__jobs *jobs = creel__jobs_of(event->crawl);
    creel__scope *scope = creel__scope_current();

    for (size_t i = 0; i < jobs->handlers.count; i++) {
        const creel__handler *handler = &jobs->handlers.list[i];

        if (handler->signal == event->signal)
            handler->function(event, handler->data);
        if (scope->failure)
            creel_log(CREEL_ERROR, "a signal's handler failed: %s", scope->failure);
        scope->failure = NULL;
    }
    return NULL;
}

void creel__signal_send(const creel_event *event)
{
    const creel__jobs *jobs = creel__jobs_of(event->crawl);
    size_t first = 0;

    while (first < jobs->handlers.count && jobs->handlers.list[first].signal != event->signal)
        first++;
    if (first == jobs->handlers.count)
        return;

    creel__scope *scope = creel__scope_new(creel__scope_current());
    creel__scope *previous = creel__scope_enter(scope);

    creel_deferred_unref(creel_then(creel_pass(), call_listeners, (void *)event, NULL));
    creel__scope_enter(previous);
    creel__scope_unref(scope);
}
