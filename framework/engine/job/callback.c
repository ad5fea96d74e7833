/* callback.c: a downloaded page, through the spider middlewares and its callback or errback.
 * A task takes the same way from the callback on. */
#include "engine/job/private.h"

#include "base/clock.h"

/* What the job's `wait` is for. */
enum {
    STEP_INPUT,
    STEP_CALLBACK,
    STEP_RECOVERY
};

static void run_input_hooks(creel__job *job);
static void run_error_hooks(creel__job *job);
static void start_callback(creel__job *job);

static bool gave_up(creel__job *job)
{
    if (!creel__job_must_stop(job))
        return false;
    if (!job->failure)
        job->failure =
            creel__deferred_take(creel_fail_with(CREEL_CANCELLED, "the crawl is stopping"));
    creel__job_close(job);
    return true;
}

static void record_failure(creel__job *job)
{
    creel__outcome *outcome = job->outcome;

    outcome->code = creel_result_code(job->failure);
    outcome->error = creel__arena_strdup(&outcome->arena, creel_result_message(job->failure));
    outcome->state = outcome->code == CREEL_DROPPED ? CREEL__SKIPPED : CREEL__FAILED;
    outcome->claims_url = false;
    if (outcome->code != CREEL_DROPPED && !job->handling.caller_reports_failure)
        creel__job_report(job, CREEL_ERROR, outcome->code, outcome->error, NULL);
}

static void begin_recovery(creel__job *job)
{
    job->handling.index = 0;
    run_error_hooks(job);
}

/* The request has failed before its callback could run. */
static void handle_failure(creel__job *job, bool in_spider)
{
    if (job->request->errback) {
        record_failure(job);
        job->response->error = creel__arena_strdup(&job->response->arena, job->outcome->error);
        job->response->error_code = job->outcome->code;
        job->handling.callback =
            creel__callback_named(job->jobs->context.blueprint, job->request->errback);
        creel__set_failure(&job->failure, NULL);
        start_callback(job);
    } else if (in_spider) {
        begin_recovery(job);
    } else {
        record_failure(job);
        creel__job_output(job);
    }
}

static void end_callback(creel__job *job)
{
    const creel__control *control = creel__job_control(job);

    if (job->draft.abort_reason)
        control->end(control->crawl, CREEL__ABORTED, "%s", job->draft.abort_reason);
    if (gave_up(job))
        return;
    if (job->response) {
        job->handling.callback->uses = job->response->derived.used;
        if (job->response->derived.text.damaged)
            creel__job_count(job, "pages/bad_bytes", 1);
    }
    if (!job->failure) {
        creel__job_output(job);
        return;
    }
    if (job->kind == CREEL__TASK)
        creel__job_flush(job);
    creel__job_take_back(job);
    begin_recovery(job);
}

/* Returns whether more hooks of the same kind should run. */
static bool apply(creel__job *job, const creel_result *result)
{
    bool ok = creel_result_ok(result);

    creel__set_failure(&job->failure, ok ? NULL : result);
    if (job->handling.step == STEP_INPUT && ok)
        return true;
    if (job->handling.step == STEP_RECOVERY && !ok)
        return true;
    if (job->handling.step == STEP_CALLBACK) {
        end_callback(job);
    } else if (gave_up(job)) {
        return false;
    } else if (job->handling.step == STEP_INPUT) {
        if (creel_result_code(result) == CREEL_BAD_STATUS)
            job->where = NULL;
        handle_failure(job, true);
    } else {
        creel__job_output(job);
    }
    return false;
}

static void resume(creel__wait *wait, const creel_result *result)
{
    creel__job *job = CREEL__CONTAINER(wait, creel__job, wait);

    if (apply(job, result))
        (job->handling.step == STEP_INPUT ? run_input_hooks : run_error_hooks)(job);
}

/* As apply; false too if the result comes later. */
static bool wait_and_apply(creel__job *job, int step, creel_deferred *deferred)
{
    job->handling.step = step;
    job->wait.resume = resume;

    const creel_result *result = creel__wait_for(&job->wait, deferred);
    bool goes_on = result && apply(job, result);

    if (result)
        creel__result_unref(result);
    return goes_on;
}

static void run_error_hooks(creel__job *job)
{
    const creel__chain *chain = creel__job_chain(job, CREEL__ON_SPIDER_ERROR);

    for (creel__call call = {.hook = CREEL__ON_SPIDER_ERROR, .response = job->response};
         !gave_up(job);) {
        if (!job->response || !(call.stage = creel__chain_next(chain, &job->handling.index))) {
            record_failure(job);
            creel__job_output(job);
            return;
        }
        call.failure = job->failure;
        /* Not through creel__job_call: the failure stays with the place that it came from. */
        if (!wait_and_apply(job, STEP_RECOVERY, creel__stage_call(&call)))
            return;
    }
}

static void run_input_hooks(creel__job *job)
{
    const creel__chain *chain = creel__job_chain(job, CREEL__ON_INPUT);

    for (creel__call call = {.hook = CREEL__ON_INPUT, .response = job->response}; !gave_up(job);) {
        if (!(call.stage = creel__chain_next(chain, &job->handling.index))) {
            start_callback(job);
            return;
        }
        if (!wait_and_apply(job, STEP_INPUT, creel__job_call(job, &call)))
            return;
    }
}

static creel_deferred *run_callback(void *data)
{
    creel__job *job = data;

    if (job->handling.task)
        return job->handling.task(job->handling.task_data);

    creel__callback *callback = job->handling.callback;
    CREEL__METER(&callback->meter);

    job->busy_since = creel__now();
    if (callback->function)
        callback->function(job->response);
    else if (callback->bound)
        callback->bound(job->response, callback->data);
    if (job->request->follow_rules && !job->response->error)
        creel__rules_apply(&job->jobs->context.blueprint->spider.rules, job->response);
    return NULL;
}

static void spawn_callback(creel__job *job)
{
    if (gave_up(job))
        return;

    creel_deferred *ended = creel__spawn_in(job->callback_scope, run_callback, job);
    wait_and_apply(job, STEP_CALLBACK,
                   job->handling.task ? ended
                                      : creel__profile_wait(&job->handling.callback->meter, ended));
}

static void end_parallel_callback(creel__job *job)
{
    const creel__scope *scope = job->callback_scope;

    if (scope->failure)
        job->failure =
            creel__deferred_take(creel_fail_with(scope->failure_code, "%s", scope->failure));
    end_callback(job);
}

/* On the pool: a parallel callback, or else the forms that the callback is likely to ask for. */
static void work_on_pool(creel__work *work)
{
    CREEL__METER(&creel__meters.engine);
    creel__job *job = CREEL__CONTAINER(work, creel__job, work);

    if (!creel__running(creel__job_control(job)))
        return;

    creel__scope *previous = creel__scope_enter(job->callback_scope);
    if (job->jobs->context.blueprint->spider.parallel) {
        run_callback(job);
        for (size_t i = 0; i < job->output.requests.count; i++)
            creel__request_fingerprint(job->output.requests.list[i]);
        job->busy_since = 0;
    } else {
        creel__response_prepare(job->response, (unsigned)job->handling.step);
    }
    /* Last, when the body is in this core's cache. */
    if (job->response->status / 100 == 2)
        creel_response_hash(job->response);
    creel__scope_enter(previous);
}

static void come_back(creel__work *work)
{
    creel__job *job = CREEL__CONTAINER(work, creel__job, work);

    job->on_pool = false;
    job->callback_scope->parallel = false;
    creel__job_hold(job, job->response->body.len + job->response->arena.bytes);
    creel__job_act(job, job->jobs->context.blueprint->spider.parallel ? end_parallel_callback
                                                                      : spawn_callback);
}

static void start_callback(creel__job *job)
{
    job->callback_scope = creel__scope_new(job->scope);
    job->arena = &job->callback_scope->arena;
    if (job->handling.task) {
        spawn_callback(job);
        return;
    }
    job->where = job->handling.callback->name;
    if (job->jobs->context.blueprint->spider.parallel || job->handling.callback->uses) {
        job->handling.step = (int)job->handling.callback->uses;
        job->callback_scope->parallel = true;
        creel__job_to_pool(job, work_on_pool, come_back);
    } else {
        spawn_callback(job);
    }
}

static void enter_spider(creel__job *job)
{
    const creel__outcome *outcome = job->outcome;

    job->draft.kept_changes = job->draft.changes.count;
    job->draft.kept_counts = outcome->counts.count;
    if (gave_up(job))
        return;
    if (job->failure) {
        handle_failure(job, false);
    } else if (outcome->claims_url &&
               creel__seen_get(creel__job_seen(job), outcome->claim) == CREEL__CLAIMED) {
        creel__job_submit(job); /* which will skip it */
    } else {
        CREEL__SIGNAL(job, CREEL_RESPONSE_RECEIVED, .request = job->response->request,
                      .response = job->response);
        run_input_hooks(job);
    }
}

static void after_storing(creel__work *work)
{
    creel__job *job = CREEL__CONTAINER(work, creel__job, work);

    job->on_pool = false;
    if (job->storing_failure && !job->failure) {
        job->outcome->links.count = 0;
        job->failure =
            creel__deferred_take(creel_fail_with(CREEL_TOO_LARGE, "%s", job->storing_failure));
    }
    creel__job_act(job, enter_spider);
}

void creel__page_process(creel__job *job)
{
    if (creel__storing_wanted(job))
        creel__job_to_pool(job, creel__storing_run, after_storing);
    else
        enter_spider(job);
}

creel_deferred *creel__task_run(creel__jobs *jobs, const char *name, creel__handling handling,
                                creel_free_fn *free_data)
{
    const creel__job *starter = creel__job_running();
    creel__job *job = creel__job_new(jobs, CREEL__TASK);
    creel_deferred *done = creel_deferred_new(NULL, NULL, NULL);

    job->done = creel_deferred_ref(done);
    job->from_public = starter && starter->from_public;
    if (creel__scope_lineage().crawl == jobs->context.control->crawl)
        job->scope->lineage.skipped_stages = creel__scope_lineage().skipped_stages;
    job->where = name;
    job->handling = handling;
    if (free_data)
        creel__arena_defer(job->arena, free_data, handling.task_data);
    creel__job_act(job, start_callback);
    return done;
}
