/* hooks.c: the open, idle and close hooks of the spider and the stages. Each runs as a task. */
#include "engine/job/private.h"

static creel_deferred *call_stage(void *call)
{
    return creel__job_call(creel__job_running(), call);
}

static creel_deferred *call_spider(void *data)
{
    creel_crawl_hook *hook = *(creel_crawl_hook **)data;

    hook(creel__job_control(creel__job_running())->crawl);
    return NULL;
}

static creel_deferred *send_signal(void *event)
{
    creel__signal_send(event);
    return NULL;
}

static void run_hook(creel__jobs *jobs, const char *name, creel__hook hook, creel_task_fn *call,
                     void *data)
{
    const creel__control *control = jobs->context.control;
    bool opens = hook == CREEL__ON_OPEN;
    creel__handling handling = {.task = call, .task_data = data, .caller_reports_failure = opens};
    const creel_result *result = creel_await(creel__task_run(jobs, name, handling, NULL));
    const char *store_error = creel__writer_error(jobs->context.writer);

    if (opens && !creel_result_ok(result) && (store_error || creel__running(control)))
        control->end(control->crawl, CREEL__ABORTED, "%s",
                     store_error ? store_error : creel_result_message(result));
}

static void run_stage_hook(creel__jobs *jobs, creel_stage *stage, creel__hook hook)
{
    run_hook(jobs, stage->as.head.name, hook, call_stage,
             &(creel__call){.stage = stage, .hook = hook});
}

void creel__hooks_announce(creel__jobs *jobs, creel_signal signal, const char *reason)
{
    creel_event event = {signal, jobs->context.control->crawl, .reason = reason};

    if (jobs->handlers.count)
        creel_await(creel__task_start(event.crawl, "signal", send_signal, &event));
}

void creel__hooks_open(creel__jobs *jobs)
{
    const creel__control *control = jobs->context.control;
    creel__blueprint *blueprint = jobs->context.blueprint;

    for (creel__tier tier = 0; tier < CREEL__TIER_COUNT; tier++) {
        for (size_t i = 0; i < blueprint->stages.count && creel__running(control); i++) {
            creel_stage *stage = blueprint->stages.list[i];

            if (stage->tier == tier && stage->as.head.open)
                run_stage_hook(jobs, stage, CREEL__ON_OPEN);
            stage->opened |= stage->tier == tier;
        }
    }
    jobs->spider_opened = creel__running(control);
    if (jobs->spider_opened && blueprint->spider.open)
        run_hook(jobs, "open", CREEL__ON_OPEN, call_spider, &blueprint->spider.open);
}

void creel__hooks_idle(creel__jobs *jobs)
{
    creel__blueprint *blueprint = jobs->context.blueprint;
    size_t index = 0;

    creel__hooks_announce(jobs, CREEL_CRAWL_IDLE, NULL);
    if (blueprint->spider.idle)
        run_hook(jobs, "idle", CREEL__ON_IDLE, call_spider, &blueprint->spider.idle);
    for (creel_stage *stage;
         (stage = creel__chain_next(&blueprint->chains[CREEL__ON_IDLE], &index));)
        run_stage_hook(jobs, stage, CREEL__ON_IDLE);
}

void creel__hooks_close(creel__jobs *jobs, const char *const *reason,
                        void (*drain)(creel_crawl *crawl))
{
    creel_crawl *crawl = jobs->context.control->crawl;
    creel__blueprint *blueprint = jobs->context.blueprint;
    const creel__chain *chain = &blueprint->chains[CREEL__ON_CLOSE];

    if (jobs->spider_opened && blueprint->spider.close)
        run_hook(jobs, "close", CREEL__ON_CLOSE, call_spider, &blueprint->spider.close);
    creel__hooks_announce(jobs, CREEL_CRAWL_CLOSED, *reason);
    drain(crawl);
    for (creel__tier tier = CREEL__TIER_COUNT; tier-- > 0;) {
        for (size_t i = 0; i < chain->count; i++) {
            if (chain->list[i]->opened && chain->list[i]->tier == tier) {
                run_stage_hook(jobs, chain->list[i], CREEL__ON_CLOSE);
                chain->list[i]->disabled = true;
            }
        }
        drain(crawl);
    }
}
