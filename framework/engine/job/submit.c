/* submit.c: the moment at which a job's private work becomes the crawl's.
 *
 * Nothing here waits, so the seen set, the state and the counters change in exactly the order that
 * outcomes reach the file. */
#include "engine/job/private.h"

#include "base/clock.h"

#include <xxhash.h>

/* Equal for the same child of the same parent in any run, so a resumed crawl does not repeat it. */
static creel__fingerprint unfiltered_fingerprint(const creel__job *job, const creel_request *req,
                                                 uint64_t position)
{
    creel__fingerprint own = creel__request_fingerprint(req),
                       parent = job->outcome->request.fingerprint;
    const uint64_t words[] = {own.low, own.high, parent.low, parent.high, position};
    XXH128_hash_t hash = XXH3_128bits(words, sizeof words);

    return (creel__fingerprint){hash.low64, hash.high64};
}

static void add_child(creel__job *job, const creel_request *req, creel__fingerprint fingerprint,
                      creel__buffer *scratch)
{
    creel__outcome *outcome = job->outcome;
    creel__arena *arena = &outcome->arena;
    const creel__url *url = &req->url;
    const creel__secrets *secrets = job->jobs->context.secrets;
    creel_request *masked = secrets->count ? creel__request_copy(arena, req) : NULL;

    creel__mask_request(secrets, CREEL__MARK, masked);
    scratch->len = 0;
    creel__request_pack(scratch, masked ? masked : req);
    *CREEL__APPEND(arena, outcome->children) = (creel__queued){
        .parent = outcome->request.id,
        .fingerprint = fingerprint,
        .url = creel__mask_text(secrets, CREEL__MARK, arena,
                                creel__arena_copy(arena, url->text, url->len)),
        .host = creel__arena_copy(arena, url->text + url->host_start,
                                  url->path_start - url->host_start),
        .method = strcmp(req->method, "GET") == 0 ? "GET" : creel__arena_strdup(arena, req->method),
        .callback = req->callback,
        .errback = req->errback,
        .packed = {scratch->len ? creel__arena_copy(arena, scratch->data, scratch->len) : NULL,
                   scratch->len},
        .priority = req->priority,
        .depth = req->depth,
    };
    job->jobs->load.scheduled++;
    CREEL__SIGNAL(job, CREEL_REQUEST_SCHEDULED, .request = req);
}

static void add_children(creel__job *job, creel_request *const *requests, size_t count)
{
    creel__buffer scratch = {0};
    int64_t duplicates = 0;

    for (size_t i = 0; i < count; i++) {
        creel_request *req = requests[i];

        if (!req)
            continue;
        if (req->depth > creel__job_control(job)->depth_limit) {
            creel__job_count(job, "requests/dropped/depth", 1);
            continue;
        }
        creel__strip_params(job->jobs, req);

        creel__fingerprint fingerprint =
            req->dont_filter ? unfiltered_fingerprint(job, req, job->draft.unfiltered++)
                             : creel__request_fingerprint(req);
        /* Only a start source is run again; other tasks mean each request that they make. */
        while (req->dont_filter && job->kind != CREEL__PAGE && !job->handling.source_name &&
               creel__seen_get(creel__job_seen(job), fingerprint) != CREEL__UNSEEN)
            fingerprint =
                unfiltered_fingerprint(job, req, fingerprint.low + (uint64_t)creel__wall_ms());
        if (creel__seen_raise(creel__job_seen(job), fingerprint, CREEL__SEEN) == CREEL__UNSEEN) {
            add_child(job, req, fingerprint, &scratch);
        } else {
            duplicates++;
            CREEL__SIGNAL(job, CREEL_REQUEST_DROPPED, .request = req, .reason = "duplicate");
        }
    }
    if (duplicates)
        creel__job_count(job, "requests/dropped/duplicate", duplicates);
    creel__buffer_free(&scratch);
}

static creel_item *copy_item(creel__arena *arena, const creel_item *item)
{
    creel_item *copy = creel__item_new(arena, item->type);

    copy->fields = *creel__value_copy(arena, &item->fields);
    copy->claims = (creel__fingerprint *)creel__arena_copy(
        arena, item->claims, item->claim_count * sizeof *item->claims);
    copy->claim_count = item->claim_count;
    copy->auxiliary = item->auxiliary;
    return copy;
}

static void add_items(creel__job *job)
{
    creel__outcome *outcome = job->outcome;
    int64_t results = 0;

    for (size_t i = 0; i < job->output.items.count; i++) {
        creel_item *item = job->output.items.list[i]->item;

        if (job->output.items.list[i]->dropped)
            continue;
        if (!job->jobs->context.frontier->shared &&
            !creel__seen_claim_keys(creel__job_seen(job), item)) {
            creel__job_count(job, "items/dropped/duplicate", 1);
            CREEL__SIGNAL(job, CREEL_ITEM_DROPPED, .item = item, .reason = "duplicate");
            continue;
        }
        *CREEL__APPEND(&outcome->arena, outcome->items) =
            job->kind == CREEL__PAGE ? item : copy_item(&outcome->arena, item);
        results += !item->auxiliary;
        CREEL__SIGNAL(job, CREEL_ITEM_SCRAPED, .item = item);
    }
    if (results)
        creel__job_count(job, "items/scraped", results);
    job->jobs->totals.items += results;
}

static void claim_url(creel__job *job)
{
    creel__outcome *outcome = job->outcome;

    if (!outcome->claims_url ||
        creel__seen_raise(creel__job_seen(job), outcome->claim, CREEL__CLAIMED) != CREEL__CLAIMED)
        return;
    creel__job_take_back(job);
    outcome->state = CREEL__SKIPPED;
    outcome->code = CREEL_DROPPED;
    outcome->error = "already stored";
    outcome->claims_url = false;
    outcome->links.count = 0;
    if (outcome->exchanges.count)
        outcome->exchanges.list[outcome->exchanges.count - 1]->repeats_page = true;
}

static void settle_request(creel__job *job)
{
    creel__outcome *outcome = job->outcome;

    claim_url(job);
    if (outcome->state == CREEL__DONE) {
        job->jobs->totals.done++;
        creel__job_count(job, "requests/done", 1);
        if (outcome->status / 100 == 2)
            outcome->content_hash =
                creel__arena_strdup(&outcome->arena, creel_response_hash(job->response));
    } else if (outcome->state == CREEL__FAILED) {
        job->jobs->totals.failed++;
        creel__job_count(job, "requests/failed", 1);
        creel__job_count_by(job, "requests/failed/", creel_code_name(outcome->code));
        CREEL__SIGNAL(job, CREEL_REQUEST_FAILED, .request = job->request,
                      .response = job->attempt.response, .reason = outcome->error);
    } else if (outcome->state == CREEL__SKIPPED) {
        job->jobs->totals.skipped++;
        creel__job_count(job, "requests/skipped", 1);
        creel__job_count_by(job, "requests/dropped/", outcome->error);
        CREEL__SIGNAL(job, CREEL_REQUEST_DROPPED, .request = job->request,
                      .reason = outcome->error);
    }
}

static bool is_empty(const creel__outcome *outcome)
{
    return !outcome->request.id && !outcome->children.count && !outcome->items.count &&
           !outcome->problems.count && !outcome->puts.count && !outcome->counts.count &&
           !outcome->responses.count && !outcome->exchanges.count;
}

static void hand_over(creel__job *job)
{
    creel__frontier *frontier = job->jobs->context.frontier;
    creel__outcome *outcome = job->outcome;

    add_children(job, job->draft.starts.list, job->draft.starts.count);
    creel__state_apply(job);
    creel__ledger_enter(job->jobs->context.ledger, outcome);
    job->outcome = NULL;
    job->draft.starts.count = job->draft.changes.count = job->draft.kept_changes =
        job->draft.kept_counts = 0;
    job->draft.needs_flush = false;
    if (is_empty(outcome))
        creel__outcome_free(outcome);
    else
        frontier->ops->submit(frontier, outcome, job->entry);
    job->entry = NULL;
    creel__wake(creel__job_control(job));
}

void creel__job_submit(creel__job *job)
{
    const creel__control *control = creel__job_control(job);

    if (!creel__job_must_stop(job)) {
        job->draft.submitting = true;
        if (job->entry)
            settle_request(job);
        add_items(job);
        add_children(job, job->output.requests.list, job->output.requests.count);
        /* With its last requests. One that was cut short, by its own wish too, will run again. */
        if (job->handling.source_name && !job->failure && creel__running(control))
            creel__outcome_put(job->outcome, CREEL__SOURCES_SPACE, job->handling.source_name,
                               &(creel_value){.type = CREEL_BOOL, .integer = true});
        creel__queries_apply(job);
        hand_over(job);
        if (job->draft.stop_reason)
            control->end(control->crawl, CREEL__STOPPED, "%s", job->draft.stop_reason);
        job->jobs->context.submitted(control->crawl);
    }
    creel__job_close(job);
}

void creel__job_flush(creel__job *job)
{
    creel__outcome *next = creel__outcome_new();
    CREEL__ARRAY(creel__change) held = {0};

    /* Rows and followed links wait for the task's end, and its state must not claim them sooner. */
    if (job->output.items.count || job->output.requests.count) {
        for (size_t i = 0; i < job->draft.changes.count; i++) {
            creel__change change = job->draft.changes.list[i];

            change.key = creel__arena_strdup(&next->arena, change.key);
            if (change.packed.data)
                change.packed.data =
                    creel__arena_copy(&next->arena, change.packed.data, change.packed.len);
            *CREEL__APPEND(&next->arena, held) = change;
        }
        job->draft.changes.count = 0;
    }
    job->draft.submitting = true;
    hand_over(job);
    job->draft.submitting = false;
    job->outcome = next;
    job->draft.changes.list = held.list;
    job->draft.changes.count = held.count;
}
