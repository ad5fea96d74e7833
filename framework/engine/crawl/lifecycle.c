/* lifecycle.c: a run from beginning to end: load, open, crawl until idle, close, commit. */
#include "engine/crawl/private.h"

#include "async/loop.h"
#include "async/timer.h"
#include "base/scope.h"

#include <math.h>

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
    else if (creel__running(&crawl->control))
        creel__crawl_end(crawl, CREEL__ABORTED, "%s", creel_result_message(result));
    return NULL;
}

/* A coroutine of its own, so that what it reads is freed when it ends. */
static creel_deferred *load(void *data)
{
    creel_crawl *crawl = data;

    require(crawl, creel__ledger_load(crawl->ledger));
    creel__jobs_open(crawl->jobs);

    const creel_result *sources =
        require(crawl, creel__ledger_read(crawl->ledger, CREEL__SOURCES_SPACE, NULL));
    if (sources)
        crawl->finished_sources = creel__value_copy(&crawl->arena, creel_result_value(sources));
    require(crawl, creel__hosts_open(crawl->hosts, crawl->ledger));
    if (crawl->frontier->ops->open)
        require(crawl, crawl->frontier->ops->open(crawl->frontier));
    crawl->control.loaded = true;
    return NULL;
}

static creel_deferred *run_idle_hooks(void *jobs)
{
    creel__hooks_idle(jobs);
    return NULL;
}

static bool tell_store_of_opening(creel__store *store, void *unused)
{
    return !store->results->opened || store->results->opened(store);
}

static void crawl_until_idle(creel_crawl *crawl)
{
    crawl->control.opened = true;
    creel_deferred_unref(creel__writer_ask(crawl->writer, tell_store_of_opening, NULL, NULL));
    creel__hooks_announce(crawl->jobs, CREEL_CRAWL_OPENED, NULL);
    creel__sources_start(crawl);
    creel__crawl_drain(crawl);
    if (crawl->source_failure && creel__running(&crawl->control))
        creel__crawl_end(crawl, CREEL__ABORTED, "%s", crawl->source_failure);
    while (creel__running(&crawl->control)) {
        int64_t scheduled = creel__jobs_load(crawl->jobs).scheduled;

        creel_await(creel_spawn(run_idle_hooks, crawl->jobs, NULL));
        creel__crawl_drain(crawl);
        if (creel__jobs_load(crawl->jobs).scheduled == scheduled)
            creel__crawl_end(crawl, CREEL__FINISHED, "finished");
    }
}

static void close_all(creel_crawl *crawl)
{
    creel__crawl_drain(crawl);
    crawl->control.closing = true;
    if (crawl->control.ending != CREEL__INTERRUPTED)
        crawl->grace_until = INFINITY;
    else
        crawl->grace_until += 1;
    creel__hooks_close(crawl->jobs, &crawl->reason, creel__crawl_drain);
}

static creel_deferred *live(void *data)
{
    creel_crawl *crawl = data;
    creel__frontier *frontier = crawl->frontier;

    creel_await(creel_spawn(load, crawl, NULL));
    creel__hooks_open(crawl->jobs);
    if (creel__running(&crawl->control))
        crawl_until_idle(crawl);
    close_all(crawl);
    if (crawl->control.ending == CREEL__FINISHED && !creel__frontier_exhausted(frontier)) {
        crawl->control.ending = CREEL__STOPPED;
        crawl->reason = "a close hook scheduled more requests";
    }
    if (frontier->ops->close)
        require(crawl, frontier->ops->close(frontier));

    creel__survey_end(crawl);
    creel__jobs_close(crawl->jobs);
    creel__tick_stop(crawl);
    require(crawl, creel__writer_commit(crawl->writer));
    return NULL;
}

/* Called by the loop itself, so that none of what it frees is in use further up the stack. */
static void tear_down(evutil_socket_t fd, short what, void *data)
{
    creel_crawl *crawl = data;
    creel_deferred *ended = crawl->ended;

    creel__jobs_stop(crawl->jobs);
    creel__hosts_free(crawl->hosts);
    crawl->hosts = NULL;
    creel__writer_free(crawl->writer);
    if (crawl->control.base)
        creel__loop_leave(crawl);
    creel_resolve(ended, NULL, NULL);
    creel_deferred_unref(ended);
}

static creel_deferred *tear_down_soon(const creel_result *result, void *data)
{
    creel_crawl *crawl = data;

    event_base_once(crawl->control.base, -1, EV_TIMEOUT, tear_down, crawl, NULL);
    return NULL;
}

static double admit(void *data, const char *host)
{
    creel__frontier *frontier = data;

    return frontier->ops->admit(frontier, host);
}

/* Returns NULL, or what stands in the way. */
static const char *configure(creel_crawl *crawl, struct event_base *base)
{
    const creel__setup *setup = &crawl->setup;
    int64_t depth = creel_value_int(creel_setting(crawl, "depth_limit"), UINT32_MAX);

    if (!creel__loop_attach(base))
        return "this thread already runs crawls on another event loop";
    crawl->control.base = base;
    crawl->control.settings = setup->settings;
    crawl->control.depth_limit = depth < UINT32_MAX ? (uint32_t)depth : UINT32_MAX;
    crawl->limits = creel__limits_read(setup->settings, creel__now());
    crawl->frontier = setup->frontier ? setup->frontier : creel__local_frontier_new();

    creel__hosts_options options = {&crawl->control, crawl->limits.body_budget,
                                    crawl->frontier->ops->admit ? admit : NULL, crawl->frontier,
                                    setup->store->scratch_path};
    const char *problem = NULL;

    crawl->hosts = creel__hosts_new(&options, &crawl->arena, &problem);
    return problem ? problem : creel__blueprint_finish(setup->blueprint, crawl);
}

static void connect_modules(creel_crawl *crawl)
{
    const creel__setup *setup = &crawl->setup;
    creel__frontier *frontier = crawl->frontier;
    const creel__host_gate gate = creel__hosts_gate(crawl->hosts);

    crawl->writer = creel__writer_new(crawl->control.base, setup->store, on_writer_changed, crawl);
    crawl->ledger = creel__ledger_new(crawl->writer, setup->secrets);
    crawl->scheduler = creel__scheduler_new(&gate);
    frontier->control = &crawl->control;
    frontier->scheduler = crawl->scheduler;
    frontier->hosts = crawl->hosts;
    frontier->writer = crawl->writer;
    frontier->run_task = creel__task_start;
    crawl->jobs = creel__jobs_new(&(creel__job_context){.control = &crawl->control,
                                                        .blueprint = setup->blueprint,
                                                        .secrets = setup->secrets,
                                                        .store = setup->store,
                                                        .writer = crawl->writer,
                                                        .ledger = crawl->ledger,
                                                        .hosts = crawl->hosts,
                                                        .scheduler = crawl->scheduler,
                                                        .frontier = frontier,
                                                        .submitted = creel__crawl_check_counts});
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
        connect_modules(crawl);
        creel__tick_start(crawl);
        creel_deferred_unref(
            creel_both(creel_spawn(live, crawl, NULL), tear_down_soon, crawl, NULL));
    }
    creel__scope_enter(previous);
    creel__scope_unref(scope);
    return ended;
}
