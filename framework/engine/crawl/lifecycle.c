/* lifecycle.c: a run from beginning to end: load, open, crawl until idle, close, commit. */
#include "engine/crawl/crawl.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

static void on_writer_changed(void *data)
{
    creel_crawl *crawl = data;
    const char *error = creel__writer_error(crawl->writer);

    if (error)
        creel__crawl_end(crawl, CREEL__ABORTED, "%s", error);
    creel__crawl_wake(crawl);
}

/* Ends the crawl unless the awaited work succeeds. */
static const creel_result *require(creel_crawl *crawl, creel_deferred *work)
{
    const creel_result *result = creel_await(work);

    if (creel_result_ok(result))
        return result;
    if (creel__writer_error(crawl->writer))
        on_writer_changed(crawl);
    else if (crawl->ending == CREEL__RUNNING)
        creel__crawl_end(crawl, CREEL__ABORTED, "%s", creel_result_message(result));
    return NULL;
}

static const creel_value *stored_keys(creel_crawl *crawl, const char *space)
{
    const creel_result *result = require(crawl, creel__keys_read(crawl, space, NULL));

    return result ? creel_result_value(result) : NULL;
}

/* A coroutine of its own, so that what it reads is freed when it ends. */
static creel_deferred *load(void *data)
{
    creel_crawl *crawl = data;

    require(crawl, creel__counts_load(crawl));
    creel__state_load(crawl, stored_keys(crawl, CREEL__STATE_SPACE));
    CREEL_EACH(source, creel_value_members(stored_keys(crawl, CREEL__SOURCES_SPACE)))
        creel__table_put(&crawl->finished_sources, source->key, strlen(source->key))->value = crawl;
    CREEL_EACH(host, creel_value_members(stored_keys(crawl, CREEL__ANSWERED_SPACE)))
        creel__outages_remember(&crawl->hosts, host->key, creel_value_text(host));
    require(crawl, crawl->frontier->ops->open(crawl->frontier, crawl));
    crawl->loaded = true;
    return NULL;
}

static creel_deferred *call_stage(void *call)
{
    return creel__job_call(creel__job_running(), call);
}

static creel_deferred *call_spider(void *data)
{
    creel_crawl_hook *hook = *(creel_crawl_hook **)data;

    hook(creel__job_running()->crawl);
    return NULL;
}

static creel_deferred *send_signal(void *event)
{
    creel__signal_send(event);
    return NULL;
}

static void run_hook(creel_crawl *crawl, const char *name, creel__hook hook, creel_task_fn *call,
                     void *data)
{
    creel_deferred *done = creel__task_start(crawl, name, hook == CREEL__ON_OPEN, call, data, NULL);

    if (hook == CREEL__ON_OPEN)
        require(crawl, done);
    else
        creel_await(done);
}

static void run_stage_hook(creel_stage *stage, creel__hook hook)
{
    run_hook(stage->crawl, stage->as.head.name, hook, call_stage,
             &(creel__call){.stage = stage, .hook = hook});
}

static void announce(creel_crawl *crawl, creel_signal signal)
{
    if (crawl->handlers.count)
        creel_await(creel__task_start(crawl, "signal", false, send_signal,
                                      &(creel_event){signal, crawl, .reason = crawl->reason},
                                      NULL));
}

static void open_tier(creel_crawl *crawl, creel__tier tier)
{
    for (size_t i = 0; i < crawl->stages.count && crawl->ending == CREEL__RUNNING; i++) {
        creel_stage *stage = crawl->stages.list[i];

        if (stage->tier != tier)
            continue;
        if (stage->as.head.open)
            run_stage_hook(stage, CREEL__ON_OPEN);
        stage->opened = true;
    }
}

/* Returns whether the spider's open hook was reached. */
static bool open_all(creel_crawl *crawl)
{
    for (creel__tier tier = 0; tier < CREEL__TIER_COUNT; tier++)
        open_tier(crawl, tier);
    if (crawl->ending != CREEL__RUNNING)
        return false;
    if (crawl->spider.open)
        run_hook(crawl, "open", CREEL__ON_OPEN, call_spider, &crawl->spider.open);
    return true;
}

static creel_deferred *run_idle_hooks(void *data)
{
    creel_crawl *crawl = data;
    size_t index = 0;

    announce(crawl, CREEL_CRAWL_IDLE);
    if (crawl->spider.idle)
        run_hook(crawl, "idle", CREEL__ON_IDLE, call_spider, &crawl->spider.idle);
    for (creel_stage *stage; (stage = creel__chain_next(&crawl->chains[CREEL__ON_IDLE], &index));)
        run_stage_hook(stage, CREEL__ON_IDLE);
    return NULL;
}

static void crawl_until_idle(creel_crawl *crawl)
{
    crawl->opened = true;
    announce(crawl, CREEL_CRAWL_OPENED);
    creel__sources_start(crawl);
    creel_await(creel__crawl_quiet(crawl));
    if (crawl->source_failure && crawl->ending == CREEL__RUNNING)
        creel__crawl_end(crawl, CREEL__ABORTED, "%s", crawl->source_failure);
    while (crawl->ending == CREEL__RUNNING) {
        int64_t scheduled = crawl->scheduled;

        creel_await(creel_spawn(run_idle_hooks, crawl, NULL));
        creel_await(creel__crawl_quiet(crawl));
        if (crawl->scheduled == scheduled)
            creel__crawl_end(crawl, CREEL__FINISHED, "finished");
    }
}

static void close_tier(creel_crawl *crawl, creel__tier tier)
{
    const creel__chain *chain = &crawl->chains[CREEL__ON_CLOSE];

    for (size_t i = 0; i < chain->count; i++) {
        if (chain->list[i]->opened && chain->list[i]->tier == tier) {
            run_stage_hook(chain->list[i], CREEL__ON_CLOSE);
            chain->list[i]->disabled = true;
        }
    }
    creel_await(creel__crawl_quiet(crawl));
}

static void close_all(creel_crawl *crawl, bool spider_opened)
{
    creel_await(creel__crawl_quiet(crawl));
    crawl->closing = true;
    if (crawl->ending != CREEL__INTERRUPTED)
        crawl->grace_until = INFINITY;
    else
        crawl->grace_until += 1;
    if (spider_opened && crawl->spider.close)
        run_hook(crawl, "close", CREEL__ON_CLOSE, call_spider, &crawl->spider.close);
    announce(crawl, CREEL_CRAWL_CLOSED);
    creel_await(creel__crawl_quiet(crawl));
    for (creel__tier tier = CREEL__TIER_COUNT; tier-- > 0;)
        close_tier(crawl, tier);
}

static creel_deferred *live(void *data)
{
    creel_crawl *crawl = data;
    creel__frontier *frontier = crawl->frontier;

    creel_await(creel_spawn(load, crawl, NULL));

    bool spider_opened = open_all(crawl);
    if (crawl->ending == CREEL__RUNNING)
        crawl_until_idle(crawl);
    close_all(crawl, spider_opened);
    if (crawl->ending == CREEL__FINISHED && !frontier->ops->exhausted(frontier)) {
        crawl->ending = CREEL__STOPPED;
        crawl->reason = "a close hook scheduled more requests";
    }
    if (frontier->ops->close)
        require(crawl, frontier->ops->close(frontier));

    /* From here on nothing more can be submitted. */
    creel__job_flush(crawl->loose);
    creel__job_close(crawl->loose);
    crawl->loose = NULL;
    creel__tick_stop(crawl);
    require(crawl, creel__writer_commit(crawl->writer));
    return NULL;
}

/* Called by the loop itself, so that none of what it frees is in use further up the stack. */
static void tear_down(evutil_socket_t fd, short what, void *data)
{
    creel_crawl *crawl = data;
    creel_deferred *ended = crawl->ended;

    creel__watchdog_free(crawl->watchdog);
    creel__hosts_clear(&crawl->hosts);
    creel__downloader_free(crawl->downloader);
    if (crawl->pool)
        creel__pool_free(crawl->pool);
    creel__writer_free(crawl->writer);
    creel__scheduler_clear(&crawl->scheduler);
    creel__limits_judge(crawl);
    if (crawl->base)
        creel__loop_leave(crawl);
    creel_resolve(ended, NULL, NULL);
    creel_deferred_unref(ended);
}

static creel_deferred *tear_down_soon(const creel_result *result, void *data)
{
    creel_crawl *crawl = data;

    event_base_once(crawl->base, -1, EV_TIMEOUT, tear_down, crawl, NULL);
    return NULL;
}

static size_t thread_count(const creel_crawl *crawl)
{
    int64_t threads = creel_value_int(creel_setting(crawl, "threads"), 0);
    cpu_set_t cores;

    if (threads > 0)
        return (size_t)threads;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1
               ? (size_t)CPU_COUNT(&cores)
               : 1;
}

/* Returns NULL, or what stands in the way. */
static const char *configure(creel_crawl *crawl, struct event_base *base)
{
    static const char *(*const steps[])(creel_crawl *) = {
        creel__hosts_configure, creel__spider_configure, creel__chains_build};
    char *error = NULL;

    if (!creel__loop_attach(base))
        return "this thread already runs crawls on another event loop";
    crawl->base = base;
    creel__limits_configure(crawl);
    crawl->secrets = *crawl->setup.secrets;
    for (size_t i = 0; i < CREEL__COUNT(steps); i++) {
        const char *problem = steps[i](crawl);

        if (problem)
            return problem;
    }
    crawl->downloader = creel__downloader_new(base, crawl->setup.settings, &crawl->budget, &error);
    creel__arena_defer(&crawl->arena, free, error);
    return error;
}

creel_deferred *creel__crawl_run(creel_crawl *crawl, struct event_base *base)
{
    creel__scope *scope = creel__scope_new(NULL), *previous = creel__scope_enter(scope);
    creel_deferred *ended = creel_deferred_new(NULL, NULL, NULL);
    const char *problem = configure(crawl, base);

    crawl->ended = creel_deferred_ref(ended);
    if (problem) {
        creel__crawl_end(crawl, CREEL__NEVER_OPENED, "%s", problem);
        event_base_once(base, -1, EV_TIMEOUT, tear_down, crawl, NULL);
    } else {
        crawl->frontier =
            crawl->setup.frontier ? crawl->setup.frontier : creel__local_frontier_new();
        crawl->writer = creel__writer_new(base, crawl->setup.store, on_writer_changed, crawl);
        crawl->pool = creel__pool_new(base, thread_count(crawl));
        crawl->watchdog = creel__watchdog_new(crawl);
        crawl->loose = creel__job_new(crawl, CREEL__LOOSE);
        creel__tick_start(crawl);
        creel_deferred_unref(
            creel_both(creel_spawn(live, crawl, NULL), tear_down_soon, crawl, NULL));
    }
    creel__scope_enter(previous);
    creel__scope_unref(scope);
    return ended;
}
