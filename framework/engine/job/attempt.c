/* attempt.c: the chain of downloader middlewares, and what their hooks can return.
 *
 * Hooks edit a copy of the request, so what they add is never stored and never follows a redirect.
 */
#include "engine/job/private.h"

#include <stdlib.h>

enum {
    MOST_HOPS = 100
};

static const creel__tag answer_tag = {"answer"}, replace_tag = {"replacement"},
                        retry_tag = {"retry"};

typedef struct retry {
    double seconds;
    char reason[];
} retry;

static void fail(creel__attempt *attempt, creel_code code, const char *message)
{
    const creel_result *failure = creel__deferred_take(creel_fail_with(code, "%s", message));

    creel__set_failure(&attempt->failure, failure);
    creel__result_unref(failure);
}

static void enter(creel__attempt *attempt, creel__hook hook)
{
    attempt->hook = hook;
    attempt->index = 0;
}

static void drop_response(creel__attempt *attempt)
{
    /* The response lasts as long as the job, but twenty redirects need not hold twenty bodies. */
    if (attempt->response)
        creel_response_set_body(attempt->response, NULL, 0);
    attempt->response = NULL;
    creel__job_hold(creel__job_of(attempt), 0);
}

static void begin_hop(creel__attempt *attempt, const creel_request *hop)
{
    creel__job *job = creel__job_of(attempt);

    drop_response(attempt);
    creel__set_failure(&attempt->failure, NULL);
    attempt->hop = hop;
    attempt->request = creel__request_copy(&job->scope->arena, hop);
    attempt->request->attempt = attempt;
    attempt->request->original = job->request;
    attempt->request->from_public = job->from_public;
    *CREEL__APPEND(&job->scope->arena, job->hosts) =
        creel__hosts_ref(job->jobs->context.hosts, creel_request_host(attempt->request));
    enter(attempt, CREEL__ON_REQUEST);
}

static void accept_response(creel__attempt *attempt, creel_response *res)
{
    if (res->request != attempt->request)
        attempt->hop = res->request; /* a stored response, which ended somewhere else */
    attempt->response = res;
    creel__set_failure(&attempt->failure, NULL);
    if (creel__job_of(attempt)->kind == CREEL__PAGE)
        creel__job_hold(creel__job_of(attempt), res->body.len);
    if (attempt->hook != CREEL__ON_RESPONSE)
        enter(attempt, CREEL__ON_RESPONSE);
}

/* These three return whether the chain goes on. */
static bool follow_replacement(creel__attempt *attempt, creel_request *next)
{
    creel__outcome *outcome = creel__job_of(attempt)->outcome;
    creel__arena *arena = &outcome->arena;

    if (attempt->hop->redirects >= MOST_HOPS) {
        fail(attempt, CREEL_BAD_REDIRECT, "the request was replaced 100 times");
        return false;
    }
    next->redirects = attempt->hop->redirects + 1;
    next->retries = attempt->hop->retries;
    next->depth = attempt->hop->depth;
    next->inner = attempt->hop->inner;
    *CREEL__APPEND(arena, outcome->redirects) = (creel__redirect){
        creel__arena_strdup(arena, attempt->hop->url.text),
        creel__arena_strdup(arena, next->url.text), creel_response_status(attempt->response)};
    begin_hop(attempt, next);
    return true;
}

static bool plan_retry(creel__attempt *attempt, const retry *plan)
{
    creel__job *job = creel__job_of(attempt);
    creel_code code = CREEL_FAILED;

    if (attempt->failure)
        code = creel_result_code(attempt->failure);
    else if (attempt->response)
        code = attempt->response->status / 100 == 2 ? CREEL_BAD_CONTENT : CREEL_BAD_STATUS;
    fail(attempt, code, plan->reason);
    if (job->request->retries <
        creel_value_int(creel_request_setting(attempt->request, "retries"), 0)) {
        attempt->retry_reason = creel_result_message(attempt->failure);
        attempt->retry_seconds = plan->seconds;
        creel__job_count(job, "retries", 1);
    }
    return false;
}

static bool apply(creel__attempt *attempt, const creel_result *result)
{
    void *verdict;

    if (!creel_result_ok(result)) {
        creel__set_failure(&attempt->failure, result);
        if (attempt->hook != CREEL__ON_REQUEST)
            return false;
        enter(attempt, CREEL__ON_ERROR);
    } else if ((verdict = creel__result_tagged(result, &answer_tag))) {
        accept_response(attempt, verdict);
    } else if ((verdict = creel__result_tagged(result, &replace_tag))) {
        return follow_replacement(attempt, verdict);
    } else if ((verdict = creel__result_tagged(result, &retry_tag))) {
        return plan_retry(attempt, verdict);
    }
    return true;
}

static void end(creel__job *job)
{
    if (job->attempt.packing) {
        job->attempt.after_packing = end;
        return;
    }
    job->scope->lineage.skipped_stages = job->attempt.skipped_stages;
    if (!job->attempt.failure || creel_result_code(job->attempt.failure) != CREEL_FAILED)
        job->where = NULL; /* only a middleware's own failure is put down to it */
    job->downloaded = true;
    job->attempt.ended(job);
}

static void advance(creel__job *job);

static void on_waiting(void *data, bool waiting)
{
    const creel__job *job = data;

    if (job->entry) {
        job->jobs->load.waiting += waiting ? 1 : -1;
        creel__scheduler_set_waiting(job->jobs->context.scheduler, job->entry, waiting);
    }
}

static void signal_sent(creel__job *job)
{
    CREEL__SIGNAL(job, CREEL_REQUEST_SENT, .request = job->attempt.request);
}

static void on_sent(void *job)
{
    creel__job_act(job, signal_sent);
}

static void on_transferred(void *data, const creel_response *res, creel_code code,
                           bool public_server)
{
    creel__job *job = data;

    job->from_public |= public_server;
    creel__job_count(job, "downloads", 1);
    if (!res) {
        creel__job_count_by(job, "downloads/failed/", creel_code_name(code));
        return;
    }

    int status = res->status;
    char digits[] = {'0' + status / 100 % 10, '0' + status / 10 % 10, '0' + status % 10, '\0'};

    creel__job_count(job, "downloads/bytes", (int64_t)res->wire_bytes);
    creel__job_count_by(job, "downloads/status/", digits);
}

static void on_ended(void *data, creel__download_verdict verdict, creel_response *res,
                     creel_code code, const char *message)
{
    creel__job *job = data;
    creel__attempt *attempt = &job->attempt;

    if (verdict == CREEL__SEND_AGAIN) {
        attempt->repeated = true;
        begin_hop(attempt, attempt->hop);
    } else if (res) {
        accept_response(attempt, creel__job_adopt(job, res));
    } else {
        fail(attempt, code, message);
        enter(attempt, CREEL__ON_ERROR);
    }
    creel__job_act(job, verdict == CREEL__GIVEN_UP ? end : advance);
}

static void download(creel__job *job)
{
    static const creel__download_events events = {on_waiting, on_sent, on_transferred, on_ended,
                                                  creel__job_archive};
    creel__attempt *attempt = &job->attempt;

    if (!attempt->download)
        attempt->download =
            creel__download_new(job->jobs->context.hosts, &job->scope->arena, &events, job);
    creel__download_start(attempt->download, attempt->request);
}

static void advance(creel__job *job)
{
    creel__attempt *attempt = &job->attempt;

    for (bool goes_on = true; goes_on && !creel__job_must_stop(job);) {
        creel_stage *stage =
            creel__chain_next(creel__job_chain(job, attempt->hook), &attempt->index);

        if (!stage && attempt->hook == CREEL__ON_REQUEST) {
            job->scope->lineage.skipped_stages = attempt->skipped_stages;
            job->where = NULL;
            download(job);
            return;
        }
        if (!stage)
            break;
        if (stage->bit & attempt->skipped_stages)
            continue;

        creel__call call = {stage, attempt->hook, attempt->request, attempt->response,
                            .failure = attempt->failure};
        const creel_result *result = creel__wait_for(&attempt->wait, creel__job_call(job, &call));
        if (!result)
            return;
        goes_on = apply(attempt, result);
        creel__result_unref(result);
    }
    end(job);
}

static void resume(creel__wait *wait, const creel_result *result)
{
    creel__attempt *attempt = CREEL__CONTAINER(wait, creel__attempt, wait);

    creel__job_act(creel__job_of(attempt), apply(attempt, result) ? advance : end);
}

void creel__attempt_start(creel__job *job, void (*ended)(creel__job *job))
{
    creel__attempt *attempt = &job->attempt;

    attempt->wait.resume = resume;
    attempt->ended = ended;
    attempt->retry_reason = NULL;
    job->downloaded = false;
    job->outcome->redirects.count = 0;
    begin_hop(attempt, job->request);
    creel__job_act(job, advance);
}

bool creel_request_is_repeat(const creel_request *req)
{
    return req && (req->retries > 0 || (req->attempt && req->attempt->repeated));
}

static void cancel_attempt(creel__attempt *attempt)
{
    if (attempt->wait.deferred)
        creel_cancel(attempt->wait.deferred);
    else if (attempt->download && creel__download_cancel(attempt->download))
        end(creel__job_of(attempt));
}

static void cancel_waits(creel__job *job)
{
    job->cancelled = true;
    if (job->on_pool)
        return;
    if (job->wait.deferred)
        creel_cancel(job->wait.deferred);
    else if (job->request && !job->downloaded)
        cancel_attempt(&job->attempt);
    for (size_t i = 0; job->outcome && !job->on_pool && i < job->output.items.count; i++) {
        if (job->output.items.list[i]->wait.deferred)
            creel_cancel(job->output.items.list[i]->wait.deferred);
    }
}

void creel__job_cancel(creel__job *job)
{
    if (job->outcome)
        creel__job_act(job, cancel_waits);
}

static creel__attempt *running_attempt(void)
{
    creel__job *job = creel__job_running();

    return job && job->request && !job->downloaded ? &job->attempt : NULL;
}

static creel_deferred *misplaced(const char *function)
{
    return creel_fail_with(
        CREEL_MISUSE,
        "%s is for a downloader middleware's hooks; from a callback, use creel_follow", function);
}

creel_response *creel_response_new(const creel_request *req, int status)
{
    if (!req)
        return NULL;
    if (req->attempt && req->attempt == running_attempt())
        return creel__job_adopt(creel__job_of(req->attempt), creel__response_new(req, status));
    creel__scope_fail(
        CREEL_MISUSE,
        "creel_response_new takes the request that a downloader middleware's hook was given");
    return NULL;
}

creel_deferred *creel_answer(creel_response *res)
{
    const creel__attempt *attempt = running_attempt();

    if (!attempt)
        return misplaced("creel_answer");
    if (!res)
        return creel_pass();
    if (res->request->attempt != attempt) {
        /* From an inner fetch, so it may not outlive the hook. */
        creel_response *own = creel_response_new(attempt->request, res->status);

        for (uint32_t i = 0; i < res->headers.count; i++)
            creel_response_add_header(own, res->headers.list[i].name, res->headers.list[i].value);
        creel_response_set_body(own, res->body.data, res->body.len);
        res = own;
    }
    return creel__succeed_tagged(&answer_tag, res, NULL);
}

creel_deferred *creel_replace(creel_request *next)
{
    if (!running_attempt())
        return misplaced("creel_replace");
    return next ? creel__succeed_tagged(&replace_tag, next, NULL) : creel_pass();
}

creel_deferred *creel_retry(double seconds, const char *reason)
{
    if (!running_attempt())
        return misplaced("creel_retry");

    size_t size = strlen(reason = reason ? reason : "retried by a middleware") + 1;
    retry *plan = creel__malloc(sizeof *plan + size);

    plan->seconds = seconds > 0 ? (seconds < 1e9 ? seconds : 1e9) : 0;
    memcpy(plan->reason, reason, size);
    return creel__succeed_tagged(&retry_tag, plan, free);
}

creel_request *creel_request_redirect(const creel_request *req, const char *link)
{
    if (!req || !link)
        return NULL;

    creel_request *next = creel__request_copy(req->arena, req->attempt ? req->attempt->hop : req);
    return creel__request_aim(next, &req->url, link) ? next : NULL;
}
