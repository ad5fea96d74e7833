/* start.c: start requests, and how they are held back when the crawl is behind. */
#include "engine/job/private.h"

enum {
    BATCH_REQUESTS = 500,
    BATCH_BYTES = 512 * 1024
};

static const double behind_seconds = 0.005;

static void flush_and_yield(creel__job *job)
{
    creel__job_flush(job);
    if (!creel_can_await())
        return;
    creel_await(creel_sleep(0));
    while (!creel__job_must_stop(job) && (creel__writer_behind(job->jobs->context.writer) ||
                                          creel__job_control(job)->short_of_memory))
        creel_await(creel_sleep(behind_seconds));
}

creel_request *creel_start(creel_crawl *crawl, const char *url, creel_callback *callback)
{
    creel__job *job = url ? creel__job_current(crawl) : NULL;
    creel__url resolved;

    if (!job)
        return NULL;
    if (job->request || job->draft.submitting) /* on a page it is one more link */
        return creel_follow(NULL, url, callback);
    if (!creel__job_must_stop(job) &&
        (job->draft.starts.count >= BATCH_REQUESTS || job->outcome->arena.bytes >= BATCH_BYTES))
        flush_and_yield(job);

    const char *name = creel__callback_name(job->jobs->context.blueprint, callback);
    if (!name || !job->outcome || creel__job_must_stop(job))
        return NULL;

    creel__arena *arena = &job->outcome->arena;
    if (!creel__url_resolve(arena, NULL, creel__span_of(url), NULL, &resolved)) {
        creel_warn("\"%s\" is not an http or https URL", url);
        return NULL;
    }

    creel_request *req = creel__request_new(arena, &resolved);
    req->crawl = crawl;
    req->settings = creel__job_control(job)->settings;
    req->callback = name;
    req->follow_rules = job->jobs->context.blueprint->spider.rules.count > 0;
    req->from_public = job->from_public;
    req->scheduled = true;
    *CREEL__APPEND(arena, job->draft.starts) = req;
    creel__job_flush_soon(job);
    return req;
}
