/* output.c: what a callback made, through the spider middlewares and the pipeline.
 *
 * Requests go one at a time. Items may wait side by side, and are stored in the order emitted. */
#include "engine/job/private.h"

#include "base/clock.h"
#include "extract/query.h"
#include "extract/values.h"

#include <xxhash.h>

enum {
    MOST_WAITING_ITEMS = 100,
    REQUESTS_AHEAD = 8
};

static void apply_to_request(creel__job *job, const creel_result *result)
{
    creel_request **req = &job->output.requests.list[job->output.next_request];
    const char *reason = creel_result_message(result);

    if (creel_result_ok(result) || creel__job_must_stop(job))
        return;
    if (creel_result_code(result) != CREEL_DROPPED)
        creel__job_report(job, CREEL_ERROR, creel_result_code(result),
                          creel_format("not following %s: %s", (*req)->url.text, reason), NULL);
    else
        creel__job_count_by(job, "requests/dropped/", reason);
    CREEL__SIGNAL(job, CREEL_REQUEST_DROPPED, .request = *req, .reason = reason);
    job->output.requests.list[job->output.next_request] = NULL;
}

static void resume_requests(creel__wait *wait, const creel_result *result)
{
    creel__job *job = CREEL__CONTAINER(wait, creel__job, wait);

    apply_to_request(job, result);
    creel__job_output(job);
}

static bool is_duplicate(const creel__job *job, const creel_request *req)
{
    return !req->dont_filter &&
           creel__seen_get(creel__job_seen(job), creel__request_fingerprint(req)) != CREEL__UNSEEN;
}

/* The next stage that wants to see the request, or NULL. */
static creel_stage *next_stage(creel__job *job, const creel_request *req)
{
    const creel__chain *chain = creel__job_chain(job, CREEL__ON_FOLLOW);
    creel_stage *stage = creel__chain_next(chain, &job->output.index);

    if (stage && stage->as.spider_middleware.skips_duplicates && is_duplicate(job, req)) {
        while (stage && stage->as.spider_middleware.skips_duplicates)
            stage = creel__chain_next(chain, &job->output.index);
    }
    return stage;
}

/* A parallel callback's requests are in another core's cache. */
static void expect_request(const creel__job *job, size_t index)
{
    const creel_request *req =
        index < job->output.requests.count ? job->output.requests.list[index] : NULL;

    if (req) {
        __builtin_prefetch(&req->fingerprint);
        __builtin_prefetch(&req->dont_filter);
    }
}

/* Stops early to wait for a hook. */
static void pass_requests(creel__job *job)
{
    creel__call call = {.hook = CREEL__ON_FOLLOW, .response = job->response};

    job->wait.resume = resume_requests;
    while (job->output.next_request < job->output.requests.count) {
        call.request = job->output.requests.list[job->output.next_request];
        call.stage = call.request && job->response ? next_stage(job, call.request) : NULL;
        if (!call.stage) {
            expect_request(job, job->output.next_request + REQUESTS_AHEAD);
            job->output.next_request++;
            job->output.index = 0;
            continue;
        }

        const creel_result *result = creel__wait_for(&job->wait, creel__job_call(job, &call));
        if (!result)
            return;
        apply_to_request(job, result);
        creel__result_unref(result);
    }
}

static void apply_to_item(creel__item_flow *flow, const creel_result *result)
{
    creel__job *job = flow->job;
    const char *reason = creel_result_message(result);

    if (creel_result_ok(result) || creel__job_must_stop(job))
        return;
    flow->dropped = true;
    if (creel_result_code(result) == CREEL_DROPPED) {
        creel__job_count_by(job, "items/dropped/", reason);
        CREEL__SIGNAL(job, CREEL_ITEM_DROPPED, .item = flow->item, .reason = reason);
    } else {
        job->where = creel__job_chain(job, CREEL__ON_ITEM)->list[flow->index - 1]->as.head.name;
        job->jobs->totals.failed_items++;
        creel__job_count(job, "items/failed", 1);
        creel__job_report(job, CREEL_ERROR, creel_result_code(result), reason, flow->item);
        CREEL__SIGNAL(job, CREEL_ITEM_FAILED, .item = flow->item, .reason = reason);
    }
}

static void pass_item(creel__item_flow *flow)
{
    creel__job *job = flow->job;
    const creel__chain *chain = creel__job_chain(job, CREEL__ON_ITEM);
    creel__call call = {.hook = CREEL__ON_ITEM, .item = flow->item};

    while (!flow->dropped && !creel__job_must_stop(job) &&
           (call.stage = creel__chain_next(chain, &flow->index))) {
        if (!job->busy_since)
            job->busy_since = creel__now();

        const creel_result *result = creel__wait_for(&flow->wait, creel__job_call(job, &call));
        if (!result)
            return;
        apply_to_item(flow, result);
        creel__result_unref(result);
    }
    job->output.waiting_items--;
}

static void resume_item(creel__wait *wait, const creel_result *result)
{
    creel__item_flow *flow = CREEL__CONTAINER(wait, creel__item_flow, wait);
    creel__job *job = flow->job;
    bool nested = job->output.running;

    job->output.running = true;
    apply_to_item(flow, result);
    pass_item(flow);
    job->output.running = nested;
    creel__job_output(job);
}

static bool can_go_on(const creel__job *job)
{
    bool has_request = job->output.next_request < job->output.requests.count && !job->wait.deferred;
    bool has_item = job->output.next_item < job->output.items.count &&
                    job->output.waiting_items < MOST_WAITING_ITEMS;

    return (has_request || has_item) && !creel__job_must_stop(job);
}

void creel__job_output(creel__job *job)
{
    /* One item's hook can fire what another waits for; the outer call carries on for both. */
    if (job->output.running)
        return;
    job->output.begun = job->output.running = true;
    while (can_go_on(job)) {
        if (job->output.next_request < job->output.requests.count && !job->wait.deferred) {
            pass_requests(job);
        } else {
            job->output.waiting_items++;
            pass_item(job->output.items.list[job->output.next_item++]);
        }
    }
    job->output.running = false;
    if (!job->wait.deferred && !job->output.waiting_items)
        creel__job_submit(job);
}

static void complete_conventions(creel__conventions *how)
{
    const creel__job *job =
        ((const creel__item_flow *)((const creel_item *)how->source)->flow)->job;
    const creel_value *order = creel__control_setting(job->jobs->context.control, "date_order");

    if (job->response) {
        creel__conventions page =
            creel__page_conventions(creel_response_match(job->response)->page);

        page.is_data = how->is_data;
        *how = creel__conventions_complete(&page);
    } else {
        how->date_order = creel__chosen_convention(order);
        how->now = time(NULL);
    }
}

creel_item *creel__job_add_item(creel__job *job, const char *type, size_t first_stage)
{
    /* A task's outcome can leave before its items do. */
    creel_item *item =
        creel__item_new(job->kind == CREEL__PAGE ? &job->outcome->arena : job->arena, type);
    creel__item_flow *flow = creel__arena_alloc(job->arena, sizeof *flow);
    const creel_value *mark =
        job->request ? creel_value_get(job->request->overrides, "decimal_mark") : NULL;

    *flow = (creel__item_flow){
        .wait.resume = resume_item, .job = job, .item = item, .index = first_stage};
    *CREEL__APPEND(job->arena, job->output.items) = flow;
    item->flow = flow;
    item->decimal_mark = mark ? creel__chosen_convention(mark) : job->jobs->decimal_mark;
    item->complete_conventions = complete_conventions;
    return item;
}

creel_item *creel_item_split(const creel_item *item, const char *type)
{
    const creel__item_flow *flow = item ? item->flow : NULL;

    return flow ? creel__job_add_item(flow->job, type ? type : item->type, flow->index) : NULL;
}

const creel_response *creel_item_response(const creel_item *item)
{
    return item && item->flow ? ((const creel__item_flow *)item->flow)->job->response : NULL;
}

bool creel_item_claim(const creel_item *item, const creel_value *key)
{
    const creel__item_flow *flow = item ? item->flow : NULL;
    creel__buffer bytes = {0};

    if (!flow || !creel__on_loop(__func__))
        return false;

    /* The NUL in front keeps a key from ever reading as a request. */
    creel__buffer_add_char(&bytes, '\0');
    creel__buffer_add(&bytes, item->type, strlen(item->type) + 1);
    creel__value_pack(&bytes, key);

    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.len);
    creel__fingerprint claim = {hash.low64, hash.high64};
    creel_item *claimant = flow->item;

    creel__buffer_free(&bytes);
    if (creel__seen_get(creel__job_seen(flow->job), claim) != CREEL__UNSEEN)
        return false;
    claimant->claims = creel__arena_extend(item->fields.arena, claimant->claims,
                                           claimant->claim_count, sizeof claim);
    claimant->claims[claimant->claim_count++] = claim;
    return true;
}
