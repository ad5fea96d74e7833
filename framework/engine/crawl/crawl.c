/* crawl.c: the crawl as plugins and the layers above see it. lifecycle.c runs it. */
#include "engine/crawl/private.h"

#include "async/timer.h"

#include <math.h>
#include <stdlib.h>

/* How long, after a stop, the work that outlasts it may take. */
static const double grace_seconds = 3;

_Static_assert(offsetof(creel_crawl, jobs) == 0, "the job module finds itself there");

creel_crawl *creel__crawl_new(void)
{
    creel_crawl *crawl = creel__calloc(sizeof *crawl);

    crawl->control =
        (creel__control){.crawl = crawl, .wake = creel__crawl_wake, .end = creel__crawl_end};
    crawl->grace_until = INFINITY;
    return crawl;
}

void creel__crawl_free(creel_crawl *crawl)
{
    if (!crawl)
        return;

    creel__frontier *frontier = crawl->frontier ? crawl->frontier : crawl->setup.frontier;
    if (frontier)
        creel__seen_clear(&frontier->seen);
    if (frontier && frontier->ops->free)
        frontier->ops->free(frontier);
    creel__jobs_free(crawl->jobs);
    creel__scheduler_free(crawl->scheduler);
    creel__ledger_free(crawl->ledger);
    creel__arena_clear(&crawl->arena);
    free(crawl);
}

creel__setup *creel__crawl_setup(creel_crawl *crawl)
{
    return &crawl->setup;
}

const char *creel_arg(const creel_crawl *crawl, const char *name)
{
    const creel_value *args = crawl && name ? crawl->setup.args : NULL;

    for (size_t i = 0; args && i < args->count; i++) {
        if (strcmp(args->members[i]->key, name) == 0) {
            crawl->setup.args_read[i] = true;
            return creel_value_text(args->members[i]);
        }
    }
    return NULL;
}

const creel_value *creel_setting(const creel_crawl *crawl, const char *name)
{
    return crawl && name ? creel__settings_get(crawl->setup.settings, name) : NULL;
}

const char **creel_start_urls(const creel_crawl *crawl)
{
    return crawl ? crawl->setup.start_urls : NULL;
}

void creel__crawl_wake(creel_crawl *crawl)
{
    if (crawl->ticker.tick_wanted || !crawl->ticker.tick)
        return;
    crawl->ticker.tick_wanted = true;
    /* From inside a tick, by way of a timer, or the loop would never get back to its sockets. */
    if (crawl->ticker.ticking)
        creel__timer_set(crawl->ticker.tick, 0);
    else
        event_active(crawl->ticker.tick, EV_TIMEOUT, 0);
}

void creel__crawl_end(creel_crawl *crawl, creel__ending ending, const char *format, ...)
{
    va_list args;

    if (ending != CREEL__FINISHED)
        crawl->grace_until = fmin(crawl->grace_until, creel__now() + grace_seconds);
    creel__crawl_wake(crawl);
    /* Only a failure overrules how a crawl was ending, and only one that was ending well. */
    if (!creel__running(&crawl->control) &&
        (ending != CREEL__ABORTED || crawl->control.ending == CREEL__ABORTED ||
         crawl->control.ending == CREEL__NEVER_OPENED))
        return;
    va_start(args, format);
    crawl->reason = creel__arena_vprintf(&crawl->arena, format, args);
    va_end(args);
    crawl->control.ending =
        ending == CREEL__ABORTED && !crawl->control.opened ? CREEL__NEVER_OPENED : ending;
}

void creel__crawl_interrupt(creel_crawl *crawl)
{
    if (crawl->setup.store)
        crawl->setup.store->stop_waiting = true;
    creel__crawl_end(crawl, CREEL__INTERRUPTED, "interrupted");
}

bool creel_stopping(const creel_crawl *crawl)
{
    return !crawl || !creel__running(&crawl->control);
}

creel__progress creel__crawl_progress(const creel_crawl *crawl)
{
    const creel__totals *totals = creel__jobs_totals(crawl->jobs);
    int64_t limit = crawl->limits.items;

    return (creel__progress){
        .ending = crawl->control.ending,
        .reason = crawl->reason,
        .at_limit = crawl->at_limit && crawl->control.ending == CREEL__STOPPED,
        .done_elsewhere = crawl->control.loaded && crawl->frontier->done_elsewhere,
        .done = totals->done,
        .failed = totals->failed,
        .skipped = totals->skipped,
        .pending = crawl->control.loaded ? crawl->frontier->ops->pending(crawl->frontier) : 0,
        .items = limit && totals->items > limit ? limit : totals->items,
        .in_flight = crawl->hosts ? (int64_t)creel__hosts_active(crawl->hosts) : 0,
        .starting = crawl->control.starting,
        .waiting = crawl->survey.waiting,
        .wants_concurrency =
            crawl->limits.default_concurrency && creel__concurrency_binds(&crawl->ticker.effort),
    };
}

const char **creel__crawl_unmatched_queries(creel_crawl *crawl)
{
    return crawl->jobs ? creel__jobs_unmatched_queries(crawl->jobs, &crawl->arena) : NULL;
}
