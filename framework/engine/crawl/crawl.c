/* crawl.c: the crawl as plugins and the layers above see it. lifecycle.c runs it. */
#include "engine/crawl/crawl.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

/* How long, after a stop, the work that outlasts it may take. */
static const double grace_seconds = 3;

creel_crawl *creel__crawl_new(void)
{
    creel_crawl *crawl = creel__calloc(sizeof *crawl);

    pthread_mutex_init(&crawl->lock, NULL);
    crawl->grace_until = INFINITY;
    return crawl;
}

void creel__crawl_free(creel_crawl *crawl)
{
    if (!crawl)
        return;

    creel__frontier *frontier = crawl->frontier ? crawl->frontier : crawl->setup.frontier;
    if (frontier)
        frontier->ops->free(frontier);
    creel__table_clear(&crawl->counts, free);
    creel__table_clear(&crawl->state, free);
    creel__table_clear(&crawl->queries, NULL);
    creel__table_clear(&crawl->finished_sources, NULL);
    creel__arena_clear(&crawl->arena);
    pthread_mutex_destroy(&crawl->lock);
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

void *creel_crawl_data(const creel_crawl *crawl)
{
    return crawl ? crawl->spider_data : NULL;
}

void creel__crawl_end(creel_crawl *crawl, creel__ending ending, const char *format, ...)
{
    va_list args;

    if (ending != CREEL__FINISHED)
        crawl->grace_until = fmin(crawl->grace_until, creel__now() + grace_seconds);
    creel__crawl_wake(crawl);
    /* Only a failure overrules how a crawl was ending, and only one that was ending well. */
    if (crawl->ending != CREEL__RUNNING &&
        (ending != CREEL__ABORTED || crawl->ending == CREEL__ABORTED ||
         crawl->ending == CREEL__NEVER_OPENED))
        return;
    va_start(args, format);
    crawl->reason = creel__arena_vprintf(&crawl->arena, format, args);
    va_end(args);
    crawl->ending = ending == CREEL__ABORTED && !crawl->opened ? CREEL__NEVER_OPENED : ending;
}

void creel__crawl_interrupt(creel_crawl *crawl)
{
    if (crawl->setup.store)
        crawl->setup.store->stop_waiting = true;
    creel__crawl_end(crawl, CREEL__INTERRUPTED, "interrupted");
}

void creel_stop(creel_crawl *crawl, const char *reason)
{
    creel__job *job = creel__job_current(crawl);

    if (!job)
        return;
    reason = reason ? reason : "stopped by the spider";
    if (job->kind == CREEL__PAGE && job->downloaded) {
        job->stop_reason = creel__arena_strdup(job->arena, reason);
        return;
    }
    job->outlasts_stop |= job->kind == CREEL__TASK;
    creel__crawl_end(crawl, CREEL__STOPPED, "%s", reason);
}

void creel_abort(creel_crawl *crawl, const char *format, ...)
{
    creel__job *job = creel__job_current(crawl);
    va_list args;

    if (!job)
        return;
    va_start(args, format);
    char *reason = creel__vasprintf(format, args);
    va_end(args);
    if (job->away)
        job->abort_reason = creel__arena_strdup(job->arena, reason);
    else
        creel__crawl_end(crawl, CREEL__ABORTED, "%s", reason);
    free(reason);
}

bool creel_stopping(const creel_crawl *crawl)
{
    return !crawl || crawl->ending != CREEL__RUNNING;
}

static creel_deferred *already_recorded(const creel_result *result, void *unused)
{
    return creel_pass();
}

void creel_background(creel_crawl *crawl, creel_task_fn *task, void *data, creel_free_fn *free_data)
{
    if (crawl && crawl->loose && task && creel__on_loop(__func__))
        creel_deferred_unref(
            creel_catch(creel__task_start(crawl, "background work", false, task, data, free_data),
                        already_recorded, NULL, NULL));
    else if (free_data)
        free_data(data);
}

creel__progress creel__crawl_progress(const creel_crawl *crawl)
{
    const creel__totals *totals = &crawl->totals;
    int64_t limit = crawl->limits.items;

    return (creel__progress){
        .ending = crawl->ending,
        .reason = crawl->reason,
        .failure = crawl->failure,
        .done = totals->done,
        .failed = totals->failed,
        .skipped = totals->skipped,
        .pending = crawl->loaded ? crawl->frontier->ops->pending(crawl->frontier) : 0,
        .items = limit && totals->items > limit ? limit : totals->items,
        .in_flight = (int64_t)crawl->hosts.active,
        .starting = crawl->starting,
    };
}
