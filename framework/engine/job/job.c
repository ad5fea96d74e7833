/* job.c: a job's life, and how running code finds the job that it works for. */
#include "engine/job/private.h"

#include "base/log.h"

enum {
    MOST_WARNINGS_PER_OUTCOME = 100,
    MOST_PROBLEMS_LOGGED = 100,
    MOST_QUERIES_PER_JOB = 64
};

static const creel_result *scope_failure(void)
{
    creel__scope *scope = creel__scope_current();
    const char *message = scope->failure;

    scope->failure = NULL;
    return message ? creel__deferred_take(creel_fail_with(scope->failure_code, "%s", message))
                   : NULL;
}

static creel_deferred *resume_waiter(const creel_result *result, void *data)
{
    creel__wait *wait = data;
    creel_deferred *deferred = wait->deferred;
    const creel_result *failure = scope_failure();

    wait->deferred = NULL;
    wait->resume(wait, failure ? failure : result);
    if (failure)
        creel__result_unref(failure);
    creel_deferred_unref(deferred);
    return creel_pass();
}

static creel_deferred *ignore_failure(const creel_result *result, void *unused)
{
    return creel_pass();
}

const creel_result *creel__wait_for(creel__wait *wait, creel_deferred *deferred)
{
    const creel_result *failure = scope_failure();

    if (failure) {
        /* At once, or the failure would be put down to whichever hook ends next. */
        deferred = creel_catch(deferred, ignore_failure, NULL, NULL);
        creel_cancel(deferred);
        creel_deferred_unref(deferred);
        return failure;
    }

    const creel_result *result = creel__deferred_take(deferred ? deferred : creel_pass());
    if (!result) {
        wait->deferred = creel_deferred_ref(deferred);
        creel_deferred_unref(creel_both(deferred, resume_waiter, wait, NULL));
    }
    return result;
}

static void on_warning(creel__owner *owner, const char *message)
{
    creel__job *job = creel__job_running();

    if (job)
        creel__job_report(job, CREEL_WARNING, CREEL_OK, message, NULL);
    else
        creel_log(CREEL_WARNING, "%s", message);
}

static void on_query(creel__owner *owner, const char *query, bool matched)
{
    creel__job *job = creel__job_running();

    if (!job)
        return;
    for (size_t i = 0; i < job->draft.queries.count; i++) {
        if (strcmp(job->draft.queries.list[i].query, query) == 0) {
            job->draft.queries.list[i].matched |= matched;
            return;
        }
    }
    if (job->draft.queries.count < MOST_QUERIES_PER_JOB)
        *CREEL__APPEND(job->arena, job->draft.queries) =
            (creel__query_use){creel__arena_strdup(job->arena, query), matched};
}

static void on_count(creel__owner *owner, const char *name, int64_t amount)
{
    creel__job *job = creel__job_running();

    if (job)
        creel__job_count(job, name, amount);
}

creel__job *creel__job_new(creel__jobs *jobs, creel__job_kind kind)
{
    creel__scope *scope = creel__scope_new(jobs->catch_all ? jobs->catch_all->scope : NULL);
    creel__job *job = creel__arena_alloc(&scope->arena, sizeof *job);

    *job = (creel__job){.owner = {on_warning, on_query, on_count},
                        .jobs = jobs,
                        .kind = kind,
                        .scope = scope,
                        .arena = &scope->arena,
                        .outcome = creel__outcome_new(),
                        .outlasts_stop = jobs->context.control->closing};
    scope->owner = &job->owner;
    scope->lineage = (creel__lineage){
        .crawl = jobs->context.control->crawl,
        .memory_limit = kind == CREEL__PAGE || kind == CREEL__FETCH ? jobs->memory_limit : 0};
    if (kind != CREEL__CATCH_ALL) {
        pthread_mutex_lock(&jobs->lock);
        creel__list_add(&jobs->open, &job->link);
        pthread_mutex_unlock(&jobs->lock);
    }
    return job;
}

void creel__job_close(creel__job *job)
{
    creel__jobs *jobs = job->jobs;

    pthread_mutex_lock(&jobs->lock);
    creel__list_remove(&jobs->open, &job->link);
    pthread_mutex_unlock(&jobs->lock);
    creel__outcome_free(job->outcome);
    job->outcome = NULL;
    creel__job_hold(job, 0);
    while (job->hosts.count)
        creel__host_unref(job->hosts.list[--job->hosts.count]);
    jobs->load.processing -= job->kind == CREEL__PAGE;
    if (job->done) {
        if (job->failure)
            creel__fire_with(job->done, job->failure);
        else
            creel_resolve(job->done, NULL, NULL);
        creel_deferred_unref(job->done);
        job->done = NULL;
    }
    if (job->failure)
        creel__result_unref(job->failure);
    if (job->attempt.failure)
        creel__result_unref(job->attempt.failure);
    creel__wake(creel__job_control(job));
    creel__scope_unref(job->callback_scope);
    creel__scope_unref(job->scope);
}

void creel__job_act(creel__job *job, void (*action)(creel__job *job))
{
    creel__scope *scope = creel__scope_ref(job->scope);
    creel__scope *previous = creel__scope_enter(scope);

    action(job);
    creel__scope_enter(previous);
    creel__scope_unref(scope);
}

bool creel__job_must_stop(const creel__job *job)
{
    return job->cancelled || (!creel__running(creel__job_control(job)) && !job->outlasts_stop);
}

static creel__job *job_in(const creel__scope *scope)
{
    bool is_job = scope && scope->owner && scope->owner->warn == on_warning;

    return is_job ? (creel__job *)scope->owner : NULL;
}

creel__job *creel__job_running(void)
{
    const creel__scope *scope = creel__scope_current();
    creel__job *job = job_in(scope);

    /* A step that a hook left behind can run on the loop while its job is on the pool. */
    return job && (scope->parallel || (!job->on_pool && job->outcome)) ? job : NULL;
}

const creel__job *creel__job_behind(void)
{
    const creel__job *job = creel__job_running();

    if (job || !(job = job_in(creel__scope_current())))
        return job;
    /* Each job's scope keeps the catch-all's, and that job closes last. */
    return job_in(job->scope->parent ? job->scope->parent : job->scope)->outcome ? job : NULL;
}

creel__job *creel__job_current(const creel_crawl *crawl)
{
    const creel__jobs *jobs = creel__jobs_of(crawl);
    creel__job *job = creel__job_running();

    if (!jobs)
        return NULL;
    return job && job->jobs == jobs ? job : jobs->catch_all;
}

creel__crash_site creel__current_site(void)
{
    const creel__job *job = job_in(creel__scope_current());

    return job ? (creel__crash_site){job->site.url, job->where, job->site.fingerprint}
               : (creel__crash_site){0};
}

bool creel__on_loop(const char *function)
{
    const creel__scope *scope = creel__scope_current();

    if (scope && scope->parallel) {
        creel__scope_fail(CREEL_MISUSE,
                          "%s cannot be used in a parallel callback; use creel_follow, or take "
                          ".parallel off the spider",
                          function);
        return false;
    }
    return true;
}

creel_deferred *creel__job_call(creel__job *job, const creel__call *call)
{
    creel__scope_current()->lineage.skipped_stages = job->attempt.skipped_stages | call->stage->bit;
    atomic_store_explicit(&job->where, call->stage->as.head.name, memory_order_relaxed);
    return creel__stage_call(call);
}

static void log_problem(const creel__job *job, creel_level level, const char *message)
{
    const char *url = job->request ? job->request->url.text : NULL, *where = job->where;

    if (!creel__log_enabled(level))
        return;
    pthread_mutex_lock(&job->jobs->lock);
    unsigned before = job->jobs->problems_logged;
    job->jobs->problems_logged += before <= MOST_PROBLEMS_LOGGED;
    pthread_mutex_unlock(&job->jobs->lock);

    if (before == MOST_PROBLEMS_LOGGED)
        creel_log(level, "further problems are recorded only in the table creel_errors");
    creel_log(before < MOST_PROBLEMS_LOGGED ? level : CREEL_DEBUG, "%s%s%s%s%s", url ? url : "",
              url ? ": " : "", where ? where : "", where ? ": " : "", message);
}

void creel__job_report(creel__job *job, creel_level level, creel_code code, const char *message,
                       const creel_item *item)
{
    creel__outcome *outcome = job->outcome;
    creel__buffer json = {0};
    /* The site's failures are a crawl's daily bread; the spider's own need attention. */
    bool spiders_fault = code == CREEL_FAILED || code == CREEL_MISUSE || code == CREEL_CRASHED;

    creel__job_flush_soon(job);
    if (level == CREEL_WARNING) {
        creel__job_count(job, "warnings", 1);
        if (job->kind == CREEL__PAGE && outcome->problems.count >= MOST_WARNINGS_PER_OUTCOME)
            return;
    }
    log_problem(job, spiders_fault ? level : CREEL_WARNING, message);
    if (item)
        creel__json_write(&json, &item->fields);
    *CREEL__APPEND(&outcome->arena, outcome->problems) =
        (creel__problem){level, code, creel__arena_strdup(&outcome->arena, job->where),
                         creel__arena_strdup(&outcome->arena, message),
                         item ? creel__buffer_move(&json, &outcome->arena) : NULL};
}

static void free_response(void *res)
{
    creel__response_free(res);
}

creel_response *creel__job_adopt(creel__job *job, creel_response *res)
{
    creel__arena_defer(&job->scope->arena, free_response, res);
    return res;
}

void creel__job_hold(creel__job *job, size_t bytes)
{
    creel__hosts_hold(job->jobs->context.hosts, job->held_bytes, bytes);
    job->held_bytes = bytes;
}

void creel__job_to_pool(creel__job *job, void (*run)(creel__work *work),
                        void (*done)(creel__work *work))
{
    job->on_pool = true;
    job->work = (creel__work){.run = run, .done = done};
    creel__pool_submit(job->jobs->pool, &job->work);
}
