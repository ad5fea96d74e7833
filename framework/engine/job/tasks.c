/* tasks.c: jobs that have no page, and how running code stops the crawl. */
#include "engine/job/private.h"

#include <stdlib.h>

creel_deferred *creel__task_start(creel_crawl *crawl, const char *name, creel_task_fn *task,
                                  void *data)
{
    return creel__task_run(creel__jobs_of(crawl), name,
                           (creel__handling){.task = task, .task_data = data}, NULL);
}

creel_deferred *creel__source_start(creel_crawl *crawl, const char *name, creel_task_fn *task,
                                    void *data)
{
    creel__handling handling = {
        .task = task, .task_data = data, .source_name = name, .caller_reports_failure = true};

    return creel__task_run(creel__jobs_of(crawl), "start", handling, NULL);
}

static creel_deferred *already_recorded(const creel_result *result, void *unused)
{
    return creel_pass();
}

void creel_background(creel_crawl *crawl, creel_task_fn *task, void *data, creel_free_fn *free_data)
{
    creel__jobs *jobs = creel__jobs_of(crawl);
    creel__handling handling = {.task = task, .task_data = data};

    if (jobs && jobs->catch_all && task && creel__on_loop(__func__))
        creel_deferred_unref(
            creel_catch(creel__task_run(jobs, "background work", handling, free_data),
                        already_recorded, NULL, NULL));
    else if (free_data)
        free_data(data);
}

void creel_stop(creel_crawl *crawl, const char *reason)
{
    creel__job *job = creel__job_current(crawl);

    if (!job)
        return;
    reason = reason ? reason : "stopped by the spider";
    if (job->kind == CREEL__PAGE && job->downloaded) {
        job->draft.stop_reason = creel__arena_strdup(job->arena, reason);
        return;
    }
    job->outlasts_stop |= job->kind == CREEL__TASK;
    creel__job_control(job)->end(crawl, CREEL__STOPPED, "%s", reason);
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
    if (job->on_pool)
        job->draft.abort_reason = creel__arena_strdup(job->arena, reason);
    else
        creel__job_control(job)->end(crawl, CREEL__ABORTED, "%s", reason);
    free(reason);
}
