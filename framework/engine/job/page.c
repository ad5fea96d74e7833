/* page.c: a queued request, from the scheduler to the end of its download. */
#include "engine/job/private.h"

#include "base/clock.h"

static void describe(creel__outcome *outcome, const creel__queued *queued)
{
    outcome->request = *queued;
    outcome->request.packed = (creel__span){0};
    outcome->request.attempts++;
    outcome->request.due_ms = 0;
}

/* The entry can be freed before the outcome is written, so the outcome gets its own text. Until the
 * download ends it borrows the entry's, since thousands of pages may be waiting for servers. */
static void copy_description(creel__outcome *outcome, const creel__queued *queued,
                             const creel__callback *callback)
{
    creel__arena *arena = &outcome->arena;

    outcome->request.url = creel__arena_strdup(arena, queued->url);
    outcome->request.host = creel__arena_strdup(arena, queued->host);
    outcome->request.method = creel__arena_strdup(arena, queued->method);
    outcome->request.callback =
        callback ? callback->name : creel__arena_strdup(arena, queued->callback);
    outcome->request.errback = creel__arena_strdup(arena, queued->errback);
    if (queued->packed.len)
        outcome->packed_request = (creel__span){
            creel__arena_copy(arena, queued->packed.data, queued->packed.len), queued->packed.len};
}

/* Returns NULL, or why the stored request cannot be used. */
static const char *restore_request(creel__job *job)
{
    const creel__queued *queued = creel__entry_request(job->entry);
    const creel__callback *errback =
        creel__callback_named(job->jobs->context.blueprint, queued->errback);
    const creel__secrets *secrets = job->jobs->context.secrets;
    creel__url url;

    if (!creel__url_split(creel__mask_text(secrets, CREEL__RESTORE, job->arena, job->site.url),
                          &url))
        return "the queued URL is damaged";

    creel_request *req = job->request = creel__request_new(job->arena, &url);
    req->crawl = creel__job_control(job)->crawl;
    req->settings = creel__job_control(job)->settings;
    req->method = creel__arena_strdup(job->arena, queued->method);
    req->priority = queued->priority;
    req->depth = queued->depth;
    req->retries = queued->attempts;
    if (!job->handling.callback || (queued->errback && !errback))
        return "its callback is not in the spider's list";
    req->callback = job->handling.callback->name;
    req->errback = errback ? errback->name : NULL;
    if (!creel__request_unpack(req, queued->packed))
        return "the queued request is damaged";
    creel__mask_request(secrets, CREEL__RESTORE, req);
    req->fingerprint = queued->fingerprint;
    req->has_fingerprint = !req->dont_filter;
    job->from_public = req->from_public;
    creel_request_host(req);
    return NULL;
}

static void leave_downloader(creel__job *job)
{
    copy_description(job->outcome, creel__entry_request(job->entry), job->handling.callback);
    job->jobs->load.downloading--;
    job->jobs->load.processing++;
    job->downloaded = true;
    creel__scheduler_downloaded(job->jobs->context.scheduler, job->entry);
    creel__wake(creel__job_control(job));
}

static void submit_retry(creel__job *job)
{
    creel__outcome *outcome = job->outcome;

    outcome->state = CREEL__PENDING;
    outcome->code = creel_result_code(job->attempt.failure);
    outcome->error = creel__arena_strdup(&outcome->arena, job->attempt.retry_reason);
    outcome->redirects.count = 0;
    outcome->request.due_ms = creel__wall_ms() + (int64_t)(job->attempt.retry_seconds * 1000) + 1;
    creel_log(CREEL_DEBUG, "%s: %s; trying again in %.3g s", outcome->request.url, outcome->error,
              job->attempt.retry_seconds);
    creel__job_submit(job);
}

static void after_download(creel__job *job)
{
    const creel__attempt *attempt = &job->attempt;
    creel__outcome *outcome = job->outcome;

    leave_downloader(job);
    if (creel__job_must_stop(job)) {
        creel__job_close(job);
        return;
    }
    if (attempt->response) {
        outcome->status = attempt->response->status;
        outcome->latency = attempt->response->latency;
        outcome->bytes = (int64_t)attempt->response->body.len;
    }
    if (attempt->retry_reason) {
        submit_retry(job);
        return;
    }
    if (attempt->hop != job->request)
        outcome->final_url = creel__arena_strdup(&outcome->arena, attempt->hop->url.text);
    outcome->state = CREEL__DONE;
    outcome->claims_url = !job->request->dont_filter && strcmp(job->request->method, "GET") == 0;
    if (outcome->claims_url)
        creel__job_claim(job, attempt->hop);
    job->failure = attempt->failure ? creel__result_ref(attempt->failure) : NULL;
    job->response = attempt->response
                        ? attempt->response
                        : creel__job_adopt(job, creel__response_new(attempt->request, 0));
    creel__page_process(job);
}

static void fail_unfetched(creel__job *job, creel_code code, const char *message)
{
    creel__outcome *outcome = job->outcome;

    leave_downloader(job);
    outcome->state = CREEL__FAILED;
    outcome->code = code;
    outcome->error = creel__arena_strdup(&outcome->arena, message);
    creel__job_report(job, CREEL_ERROR, code, message, NULL);
    creel__job_act(job, creel__job_submit);
}

void creel__page_start(creel__jobs *jobs, creel__entry *entry, const char *failure)
{
    const creel__job_context *context = &jobs->context;
    const creel__queued *queued = creel__entry_request(entry);
    creel__job *job = creel__job_new(jobs, CREEL__PAGE);

    jobs->load.downloading++;
    job->entry = entry;
    job->page_id = queued->id;
    job->site.url = creel__arena_strdup(job->arena, queued->url);
    job->site.fingerprint = queued->fingerprint;
    job->handling.callback = creel__callback_named(context->blueprint, queued->callback);
    describe(job->outcome, queued);

    const char *damage = restore_request(job);
    if (damage) {
        fail_unfetched(job, CREEL_FAILED, damage);
    } else if (failure) {
        fail_unfetched(job, CREEL_CRASHED, failure);
    } else {
        creel__scheduler_set_limit(
            context->scheduler, entry,
            creel__hosts_load(context->hosts, job->request->host).concurrency);
        creel__attempt_start(job, after_download);
    }
}
