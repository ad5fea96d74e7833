/* jobs.c: all of a crawl's jobs together. */
#include "engine/job/private.h"

#include "text/conventions.h"

#include <stdlib.h>

static size_t thread_count(const creel__control *control)
{
    int64_t threads = creel_value_int(creel__control_setting(control, "threads"), 0);

    return threads > 0 ? (size_t)threads : creel__core_count();
}

creel__jobs *creel__jobs_new(const creel__job_context *context)
{
    const creel__control *control = context->control;
    creel__jobs *jobs = creel__malloc(sizeof *jobs);

    *jobs = (creel__jobs){
        .context = *context,
        .pool = creel__pool_new(control->base, thread_count(control)),
        .memory_limit = (size_t)creel_value_int(creel__control_setting(control, "memory_limit"), 0),
        .decimal_mark = creel__chosen_convention(creel__control_setting(control, "decimal_mark")),
        .params = {creel__control_setting(control, "strip_params"),
                   creel__control_setting(control, "keep_params")},
        .store_bodies = creel_value_bool(creel__control_setting(control, "store_bodies"), false),
        .store_links = creel_value_bool(creel__control_setting(control, "store_links"), false),
    };
    pthread_mutex_init(&jobs->lock, NULL);
    jobs->watchdog = creel__watchdog_new(jobs);
    jobs->catch_all = creel__job_new(jobs, CREEL__CATCH_ALL);
    return jobs;
}

void creel__jobs_open(creel__jobs *jobs)
{
    creel__ledger *ledger = jobs->context.ledger;

    jobs->totals = (creel__totals){
        .done = creel__ledger_count(ledger, "requests/done"),
        .failed = creel__ledger_count(ledger, "requests/failed"),
        .skipped = creel__ledger_count(ledger, "requests/skipped"),
        .items = creel__ledger_count(ledger, "items/scraped"),
        .failed_items = creel__ledger_count(ledger, "items/failed"),
    };
}

void creel__jobs_close(creel__jobs *jobs)
{
    creel__job_flush(jobs->catch_all);
    creel__job_close(jobs->catch_all);
    jobs->catch_all = NULL;
}

void creel__jobs_stop(creel__jobs *jobs)
{
    if (!jobs)
        return;
    creel__watchdog_free(jobs->watchdog);
    if (jobs->pool)
        creel__pool_free(jobs->pool);
}

void creel__jobs_free(creel__jobs *jobs)
{
    if (!jobs)
        return;
    creel__table_clear(&jobs->queries, NULL);
    creel__arena_clear(&jobs->arena);
    pthread_mutex_destroy(&jobs->lock);
    free(jobs);
}

/* Runs `action` on each job that is there now; it may close any of them. */
static void each_job(const creel__jobs *all, void (*action)(creel__job *job))
{
    creel__arena arena = {0};
    CREEL__ARRAY(creel__job *) jobs = {0};

    for (creel__link *link = all->open.first; link; link = link->next) {
        creel__job *job = CREEL__CONTAINER(link, creel__job, link);

        creel__scope_ref(job->scope);
        *CREEL__APPEND(&arena, jobs) = job;
    }
    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.list[i]->outcome)
            action(jobs.list[i]);
        creel__scope_unref(jobs.list[i]->scope);
    }
    creel__arena_clear(&arena);
}

static void flush_if_needed(creel__job *job)
{
    if (job->draft.needs_flush && !job->output.begun &&
        (job->kind == CREEL__CATCH_ALL || !creel__job_must_stop(job)))
        creel__job_act(job, creel__job_flush);
}

void creel__jobs_pump(creel__jobs *jobs)
{
    if (jobs->needs_flush) {
        jobs->needs_flush = false;
        each_job(jobs, flush_if_needed);
        flush_if_needed(jobs->catch_all);
    }
    creel__decompress_pump(jobs);
}

static void cancel_unless_spared(creel__job *job)
{
    if (!job->outlasts_stop)
        creel__job_cancel(job);
}

void creel__jobs_cancel(creel__jobs *jobs, bool all)
{
    each_job(jobs, all ? creel__job_cancel : cancel_unless_spared);
}

/* The bits of the stages that have a fetch under way, which are those that it skips. */
static uint64_t fetching_stages(const creel__jobs *jobs)
{
    uint64_t stages = 0;

    for (creel__link *link = jobs->open.first; link; link = link->next) {
        const creel__job *job = CREEL__CONTAINER(link, creel__job, link);

        if (job->kind == CREEL__FETCH)
            stages |= job->attempt.skipped_stages;
    }
    return stages;
}

/* Whether one of these downloader middlewares holds the job's request. */
static bool is_held_by(const creel__job *job, uint64_t stages)
{
    const creel__attempt *attempt = &job->attempt;

    return attempt->wait.deferred &&
           (creel__job_chain(job, attempt->hook)->list[attempt->index - 1]->bit & stages);
}

/* A middleware that is fetching, as for robots.txt, is not slow itself. If that download is held
 * up, it gives its own reason. */
void creel__jobs_explain(creel__jobs *jobs, creel__wait_visitor *visit, void *data)
{
    uint64_t fetching = fetching_stages(jobs);

    for (creel__link *link = jobs->open.first; link; link = link->next) {
        creel__job *job = CREEL__CONTAINER(link, creel__job, link);
        const char *where =
            job->kind == CREEL__PAGE && !is_held_by(job, fetching) ? job->where : NULL;

        if (job->attempt.download)
            creel__download_explain(job->attempt.download, visit, data);
        if (where && where == job->surveyed_where)
            visit(data, CREEL__WAITS_FOR_STAGE, where, 0);
        job->surveyed_where = where;
    }
}

const creel__totals *creel__jobs_totals(const creel__jobs *jobs)
{
    static const creel__totals none;

    return jobs ? &jobs->totals : &none;
}

creel__job_load creel__jobs_load(const creel__jobs *jobs)
{
    creel__job_load load = jobs->load;

    load.waiting_fetches = creel__hosts_waiting_fetches(jobs->context.hosts);
    load.backlogged = jobs->packed_bodies.first != NULL;
    load.idle = !jobs->open.first && !jobs->decoding && !jobs->needs_flush;
    return load;
}
