/* start.c: where start requests come from, and how they are held back when the crawl is behind. */
#include "engine/crawl/crawl.h"

enum {
    BATCH_REQUESTS = 500,
    BATCH_BYTES = 512 * 1024
};

static const double behind_seconds = 0.005;

static void flush_and_yield(creel__job *job)
{
    creel_crawl *crawl = job->crawl;

    creel__job_flush(job);
    if (!creel_can_await())
        return;
    creel_await(creel_sleep(0));
    while (!creel__job_doomed(job) &&
           (creel__writer_behind(crawl->writer) || crawl->short_of_memory))
        creel_await(creel_sleep(behind_seconds));
}

creel_request *creel_start(creel_crawl *crawl, const char *url, creel_callback *callback)
{
    creel__job *job = url ? creel__job_current(crawl) : NULL;
    creel__url resolved;

    if (!job)
        return NULL;
    if (job->request || job->submitting) /* on a page it is one more link */
        return creel_follow(NULL, url, callback);
    if (!creel__job_doomed(job) &&
        (job->starts.count >= BATCH_REQUESTS || job->outcome->arena.bytes >= BATCH_BYTES))
        flush_and_yield(job);

    const char *name = creel__callback_name(crawl, callback);
    if (!name || !job->outcome || creel__job_doomed(job))
        return NULL;

    creel__arena *arena = &job->outcome->arena;
    if (!creel__url_resolve(arena, NULL, creel__span_of(url), NULL, &resolved)) {
        creel_warn("\"%s\" is not an http or https URL", url);
        return NULL;
    }

    creel_request *req = creel__request_new(arena, &resolved);
    req->crawl = crawl;
    req->settings = crawl->setup.settings;
    req->callback = name;
    req->follow_rules = crawl->rules.count > 0;
    req->from_public = job->from_public;
    req->scheduled = true;
    *CREEL__APPEND(arena, job->starts) = req;
    creel__job_flush_soon(job);
    return req;
}

static void run_spider_source(creel_crawl *crawl, void *unused)
{
    if (crawl->spider.start) {
        crawl->spider.start(crawl);
        return;
    }
    CREEL_EACH(url, creel_start_urls(crawl))
        creel_start(crawl, url, NULL);
}

static creel_deferred *run_source(void *data)
{
    const creel__source *source = data;
    creel__job *job = creel__job_running();

    job->source_name = source->name;
    source->run(job->crawl, source->data);
    return NULL;
}

static creel_deferred *run_sources(void *data)
{
    static const creel__source spiders = {"start", run_spider_source, NULL};
    creel_crawl *crawl = data;

    for (size_t i = 0; i <= crawl->setup.source_count && crawl->ending == CREEL__RUNNING; i++) {
        const creel__source *source = i ? &crawl->setup.sources[i - 1] : &spiders;

        if (creel__table_get(&crawl->finished_sources, source->name, strlen(source->name)))
            continue;

        const creel_result *result =
            creel_await(creel__task_start(crawl, "start", true, run_source, (void *)source, NULL));
        if (!creel_result_ok(result) && crawl->ending == CREEL__RUNNING && !crawl->source_failure)
            crawl->source_failure =
                creel__arena_strdup(&crawl->arena, creel_result_message(result));
    }
    crawl->starting = false;
    creel__crawl_wake(crawl);
    return NULL;
}

void creel__sources_start(creel_crawl *crawl)
{
    crawl->starting = true;
    creel_deferred_unref(creel_spawn(run_sources, crawl, NULL));
}
