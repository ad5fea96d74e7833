/* fetch.c: inner fetches. Each is a job of its own, which skips the frontier and retries in memory.
 * Nothing here waits for backpressure, since the page that holds things up may be waiting for it.
 */
#include "engine/job/private.h"

/* What a fetch's Deferred knows, so that cancelling it reaches the job. */
static void cancel_fetch(creel_deferred *deferred, void *job)
{
    creel__job_cancel(job);
}

static void release_job(void *job)
{
    creel__scope_unref(((creel__job *)job)->scope);
}

static void release_response(void *res)
{
    release_job(creel__job_of(((creel_response *)res)->request->attempt));
}

static void finish(creel__job *job)
{
    creel_deferred *done = job->done;
    const creel_result *failure =
        job->attempt.failure ? creel__result_ref(job->attempt.failure) : NULL;
    bool cancelled = creel__job_must_stop(job);

    job->done = NULL;
    creel__job_submit(job);
    if (cancelled) {
        creel_reject(done, CREEL_CANCELLED, "%s: cancelled", job->request->url.text);
    } else if (failure) {
        creel_reject(done, creel_result_code(failure), "%s: %s", job->request->url.text,
                     creel_result_message(failure));
    } else {
        creel__scope_ref(job->scope);
        creel__resolve_tagged(done, &creel__response_tag, job->response, release_response);
    }
    if (failure)
        creel__result_unref(failure);
    creel_deferred_unref(done);
}

static void after_storing(creel__work *work)
{
    creel__job *job = CREEL__CONTAINER(work, creel__job, work);

    job->on_pool = false;
    creel__job_act(job, finish);
}

static void after_download(creel__job *job);

static void try_again(creel__wait *wait, const creel_result *result)
{
    creel__job *job = CREEL__CONTAINER(wait, creel__job, wait);

    job->request->retries++;
    creel__attempt_start(job, after_download);
}

static void after_download(creel__job *job)
{
    job->response = job->attempt.response;
    if (creel__job_must_stop(job)) {
        finish(job);
    } else if (job->attempt.retry_reason) {
        job->wait.resume = try_again;

        const creel_result *no_wait =
            creel__wait_for(&job->wait, creel_sleep(job->attempt.retry_seconds));
        if (no_wait) {
            creel__result_unref(no_wait);
            finish(job);
        }
    } else if (creel__storing_wanted(job)) {
        creel__job_to_pool(job, creel__storing_run, after_storing);
    } else {
        finish(job);
    }
}

creel_deferred *creel_fetch(const creel_request *req)
{
    if (!req)
        return creel_pass();
    if (!creel__on_loop(__func__))
        return NULL;

    const creel__job *caller = creel__job_current(req->crawl);
    if (!caller)
        return creel_fail_with(CREEL_MISUSE, "creel_fetch needs a running crawl; call it from a "
                                             "callback, a hook or creel_background");

    creel__job *job = creel__job_new(caller->jobs, CREEL__FETCH);
    job->request = creel__request_copy(job->arena, req);
    job->site.url = creel__arena_strdup(job->arena, caller->site.url);
    job->site.fingerprint = caller->site.fingerprint;
    job->page_id = caller->page_id;
    job->request->inner = true;
    job->request->retries = job->request->redirects = 0;
    job->from_public = req->from_public;
    job->outlasts_stop |= caller->outlasts_stop;
    /* All that led here are skipped, or two middlewares that fetch would wait for each other. */
    if (creel__scope_lineage().crawl == req->crawl)
        job->scope->lineage = creel__scope_lineage();
    job->attempt.skipped_stages = job->scope->lineage.skipped_stages;
    creel__scope_ref(job->scope);

    creel_deferred *done = creel_deferred_new(cancel_fetch, job, release_job);
    job->done = creel_deferred_ref(done);
    creel__attempt_start(job, after_download);
    return done;
}

static creel_response *await_success(creel_deferred *fetch, bool required)
{
    const creel_result *result = creel_await(fetch);
    creel_response *res = creel_result_response(result);
    creel_code code = creel_result_code(result);

    if (res && res->status / 100 == 2)
        return res;
    if (res && required)
        creel__scope_fail(CREEL_BAD_STATUS, "%s: HTTP %d", creel_response_url(res), res->status);
    else if (code != CREEL_OK && (required || code == CREEL_MISUSE))
        /* The page itself was wanted, so it fails rather than counting as skipped. */
        creel__scope_fail(code == CREEL_DROPPED ? CREEL_FORBIDDEN : code, "%s",
                          creel_result_message(result));
    creel_response_release(res);
    return NULL;
}

creel_response *creel_await_response(creel_deferred *fetch)
{
    return await_success(fetch, true);
}

creel_response *creel_try_response(creel_deferred *fetch)
{
    return await_success(fetch, false);
}

void creel_response_release(creel_response *res)
{
    if (res && res->request->inner)
        creel__await_release(res);
}
