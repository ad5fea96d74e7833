/* sources.c: where start requests come from. */
#include "engine/crawl/private.h"

static void run_spider_source(creel_crawl *crawl, void *unused)
{
    const creel_spider *spider = creel__blueprint_spider(crawl->setup.blueprint);

    if (spider->start) {
        spider->start(crawl);
        return;
    }
    CREEL_EACH(url, creel_start_urls(crawl))
        creel_start(crawl, url, NULL);
}

typedef struct source_run {
    creel_crawl *crawl;
    const creel__source *source;
} source_run;

static creel_deferred *run_source(void *data)
{
    const source_run *self = data;

    self->source->run(self->crawl, self->source->data);
    return NULL;
}

static creel_deferred *run_sources(void *data)
{
    static const creel__source spiders = {"start", run_spider_source, NULL};
    creel_crawl *crawl = data;

    for (size_t i = 0; i <= crawl->setup.source_count && creel__running(&crawl->control); i++) {
        const creel__source *source = i ? &crawl->setup.sources[i - 1] : &spiders;

        if (creel_value_get(crawl->finished_sources, source->name))
            continue;

        const creel_result *result = creel_await(
            creel__source_start(crawl, source->name, run_source, &(source_run){crawl, source}));
        if (!creel_result_ok(result) && creel__running(&crawl->control) && !crawl->source_failure)
            crawl->source_failure =
                creel__arena_strdup(&crawl->arena, creel_result_message(result));
    }
    crawl->control.starting = false;
    creel__crawl_wake(crawl);
    return NULL;
}

void creel__sources_start(creel_crawl *crawl)
{
    crawl->control.starting = true;
    creel_deferred_unref(creel_spawn(run_sources, crawl, NULL));
}
