/* output.c: what a callback made, through the spider middlewares and the pipeline.
 *
 * Requests go one at a time. Items may wait side by side, and are stored in the order emitted. */
#include "engine/crawl/crawl.h"

#include "base/clock.h"

#include <xxhash.h>

enum {
    MOST_WAITING_ITEMS = 100
};

static void apply_to_request(creel__job *job, const creel_result *result)
{
    creel_request **req = &job->requests.list[job->next_request];
    const char *reason = creel_result_message(result);

    if (creel_result_ok(result) || creel__job_doomed(job))
        return;
    if (creel_result_code(result) != CREEL_DROPPED)
        creel__job_report(job, CREEL_ERROR, creel_result_code(result),
                          creel_format("not following %s: %s", (*req)->url.text, reason), NULL);
    else
        creel__job_count_by(job, "requests/dropped/", reason);
    CREEL__SIGNAL(job->crawl, CREEL_REQUEST_DROPPED, .request = *req, .reason = reason);
    job->requests.list[job->next_request] = NULL;
}

static void resume_requests(creel__wait *wait, const creel_result *result)
{
    creel__job *job = CREEL__CONTAINER(wait, creel__job, wait);

    apply_to_request(job, result);
    creel__job_output(job);
}

static bool is_duplicate(const creel__job *job, const creel_request *req)
{
    return !req->dont_filter && creel__seen_get(&job->crawl->frontier->seen,
                                                creel__request_fingerprint(req)) != CREEL__UNSEEN;
}

/* The next stage that wants to see the request, or NULL. */
static creel_stage *next_stage(creel__job *job, const creel_request *req)
{
    const creel__chain *chain = &job->crawl->chains[CREEL__ON_FOLLOW];
    creel_stage *stage = creel__chain_next(chain, &job->index);

    if (stage && stage->as.spider_middleware.skips_duplicates && is_duplicate(job, req)) {
        while (stage && stage->as.spider_middleware.skips_duplicates)
            stage = creel__chain_next(chain, &job->index);
    }
    return stage;
}

/* Stops early to wait for a hook. */
static void pass_requests(creel__job *job)
{
    creel__call call = {.hook = CREEL__ON_FOLLOW, .response = job->response};

    job->wait.resume = resume_requests;
    while (job->next_request < job->requests.count) {
        call.request = job->requests.list[job->next_request];
        call.stage = call.request && job->response ? next_stage(job, call.request) : NULL;
        if (!call.stage) {
            job->next_request++;
            job->index = 0;
            continue;
        }

        const creel_result *result = creel__wait_for(&job->wait, creel__job_call(job, &call));
        if (!result)
            return;
        apply_to_request(job, result);
        creel__result_unref(result);
    }
}

static void apply_to_item(creel__passage *passage, const creel_result *result)
{
    creel__job *job = passage->job;
    const char *reason = creel_result_message(result);

    if (creel_result_ok(result) || creel__job_doomed(job))
        return;
    passage->dropped = true;
    if (creel_result_code(result) == CREEL_DROPPED) {
        creel__job_count_by(job, "items/dropped/", reason);
        CREEL__SIGNAL(job->crawl, CREEL_ITEM_DROPPED, .item = passage->item, .reason = reason);
    } else {
        job->where = job->crawl->chains[CREEL__ON_ITEM].list[passage->index - 1]->as.head.name;
        job->crawl->totals.failed_items++;
        creel__job_count(job, "items/failed", 1);
        creel__job_report(job, CREEL_ERROR, creel_result_code(result), reason, passage->item);
        CREEL__SIGNAL(job->crawl, CREEL_ITEM_FAILED, .item = passage->item, .reason = reason);
    }
}

static void pass_item(creel__passage *passage)
{
    creel__job *job = passage->job;
    const creel__chain *chain = &job->crawl->chains[CREEL__ON_ITEM];
    creel__call call = {.hook = CREEL__ON_ITEM, .item = passage->item};

    while (!passage->dropped && !creel__job_doomed(job) &&
           (call.stage = creel__chain_next(chain, &passage->index))) {
        if (!job->busy_since)
            job->busy_since = creel__now();

        const creel_result *result = creel__wait_for(&passage->wait, creel__job_call(job, &call));
        if (!result)
            return;
        apply_to_item(passage, result);
        creel__result_unref(result);
    }
    job->waiting_passages--;
}

static void resume_item(creel__wait *wait, const creel_result *result)
{
    creel__passage *passage = CREEL__CONTAINER(wait, creel__passage, wait);
    creel__job *job = passage->job;
    bool nested = job->in_output;

    job->in_output = true;
    apply_to_item(passage, result);
    pass_item(passage);
    job->in_output = nested;
    creel__job_output(job);
}

static bool can_go_on(const creel__job *job)
{
    bool has_request = job->next_request < job->requests.count && !job->wait.deferred;
    bool has_item =
        job->next_passage < job->passages.count && job->waiting_passages < MOST_WAITING_ITEMS;

    return (has_request || has_item) && !creel__job_doomed(job);
}

void creel__job_output(creel__job *job)
{
    /* One item's hook can fire what another waits for; the outer call carries on for both. */
    if (job->in_output)
        return;
    if (!job->began_output)
        job->index = 0;
    job->began_output = job->in_output = true;
    while (can_go_on(job)) {
        if (job->next_request < job->requests.count && !job->wait.deferred) {
            pass_requests(job);
        } else {
            job->waiting_passages++;
            pass_item(job->passages.list[job->next_passage++]);
        }
    }
    job->in_output = false;
    if (!job->wait.deferred && !job->waiting_passages)
        creel__job_submit(job);
}

creel_item *creel__job_add_item(creel__job *job, const char *type, size_t first_stage)
{
    /* A task's outcome can leave before its items do. */
    creel_item *item =
        creel__item_new(job->kind == CREEL__PAGE ? &job->outcome->arena : job->arena, type);
    creel__passage *passage = creel__arena_alloc(job->arena, sizeof *passage);
    const creel_value *mark =
        job->request ? creel_value_get(job->request->overrides, "decimal_mark") : NULL;

    *passage = (creel__passage){
        .wait.resume = resume_item, .job = job, .item = item, .index = first_stage};
    *CREEL__APPEND(job->arena, job->passages) = passage;
    item->passage = passage;
    item->decimal_mark = mark ? *creel_value_text(mark) : job->crawl->decimal_mark;
    return item;
}

creel_item *creel_item_split(const creel_item *item, const char *type)
{
    const creel__passage *passage = item ? item->passage : NULL;

    return passage ? creel__job_add_item(passage->job, type ? type : item->type, passage->index)
                   : NULL;
}

const creel_response *creel_item_response(const creel_item *item)
{
    return item && item->passage ? ((const creel__passage *)item->passage)->job->response : NULL;
}

bool creel_item_claim(const creel_item *item, const creel_value *key)
{
    const creel__passage *passage = item ? item->passage : NULL;
    creel__buffer bytes = {0};

    if (!passage || !creel__on_loop(__func__))
        return false;

    /* The NUL in front keeps a key from ever reading as a request. */
    creel__buffer_add_char(&bytes, '\0');
    creel__buffer_add(&bytes, item->type, strlen(item->type) + 1);
    creel__value_pack(&bytes, key);

    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.len);
    creel__fingerprint claim = {hash.low64, hash.high64};
    creel_item *claimant = passage->item;

    creel__buffer_free(&bytes);
    if (creel__seen_get(&passage->job->crawl->frontier->seen, claim) != CREEL__UNSEEN)
        return false;
    claimant->claims = creel__arena_extend(item->fields.arena, claimant->claims,
                                           claimant->claim_count, sizeof claim);
    claimant->claims[claimant->claim_count++] = claim;
    return true;
}
