/* local_frontier.c: the queue in the crawl's own store, with a window of it in memory. */
#include "engine/schedule/local.h"

#include "text/url.h"

#include <stdlib.h>

/* The host that a page was redirected to has a connection open, so its links go next. Returns that
 * host's queue, or NULL. */
static creel__queue *follow_redirect(creel__local *local, const creel__outcome *outcome)
{
    creel__url url;

    if (!outcome->final_url || !creel__url_split(outcome->final_url, &url))
        return NULL;

    size_t len = url.path_start - url.host_start;

    for (size_t i = 0; i < outcome->children.count; i++) {
        const char *host = outcome->children.list[i].host;

        if (strncmp(host, url.text + url.host_start, len) == 0 && !host[len])
            return creel__dormant_wake(local, host);
    }
    return NULL;
}

/* Whether the entry, which is settling, is the last of its host's level, with no other level in the
 * account. Its links can then be the next level without a visit to the store. */
static bool ends_last_level(const creel__local *local, const creel__entry *entry)
{
    const creel__account *account = &entry->queue->account;

    return entry->queue->entry_count == 1 && !account->spilled.count && !account->deeper_count &&
           !account->counting && entry->request.depth == account->spilled.depth &&
           !local->base.control->starting;
}

static void settle(creel__local *local, creel__entry *entry)
{
    creel__queue *queue = entry->queue;
    bool outlives_entry = queue->entry_count > 1 || queue->account.spilled.count;

    local->pending--;
    creel__window_review(local, queue, 1);
    creel__scheduler_release(local->base.scheduler, entry);
    if (outlives_entry)
        creel__dormant_retire(local, queue);
}

static void submit(creel__frontier *frontier, creel__outcome *outcome, creel__entry *entry)
{
    creel__local *local = (creel__local *)frontier;
    bool settles = entry && outcome->state != CREEL__PENDING;
    creel__queue *redirected = follow_redirect(local, outcome);

    if (redirected && !redirected->had_stint)
        creel__queue_open(redirected);
    if (settles && local->by_level && ends_last_level(local, entry))
        entry->queue->account.spilled.depth++;
    for (size_t i = 0; i < outcome->children.count; i++) {
        creel__queued *child = &outcome->children.list[i];
        creel__queue *queue = creel__dormant_queue_for(local, child->host);

        child->id = ++local->last_id;
        local->pending++;
        if (queue)
            creel__window_add(local, queue, child);
    }
    if (redirected)
        creel__queue_review(redirected);
    if (settles)
        settle(local, entry);
    else if (entry)
        creel__scheduler_requeue(frontier->scheduler, entry, &outcome->request);
    creel__writer_submit(frontier->writer, outcome);
}

/* Each fingerprint goes in when the next has been read, by when its slot has reached the cache. */
typedef struct loading {
    creel__seen *seen;
    creel__fingerprint last;
    creel__sighting sighting;
} loading;

static void keep_fingerprint(creel__fingerprint fingerprint, bool claimed, void *data)
{
    loading *self = data;

    creel__seen_expect(self->seen, fingerprint);
    creel__seen_raise(self->seen, self->last, self->sighting);
    *self = (loading){self->seen, fingerprint, claimed ? CREEL__CLAIMED : CREEL__SEEN};
}

/* Nothing else touches the frontier until this is answered. */
static bool read_store(creel__store *store, void *data)
{
    creel__local *local = data;
    loading load = {.seen = &local->base.seen, .sighting = CREEL__UNSEEN};
    bool read = store->queue->each_fingerprint(store, keep_fingerprint, &load, &local->last_id) &&
                store->queue->count_pending(store, &local->pending);

    creel__seen_raise(load.seen, load.last, load.sighting);
    local->dormant = local->pending;
    local->sweep_has_cause = true;
    return read;
}

static creel_deferred *open_frontier(creel__frontier *frontier)
{
    creel__local *local = (creel__local *)frontier;
    int64_t window = creel_value_int(creel__control_setting(frontier->control, "queue_window"), 0);

    local->window = window < 2 ? 2 : (size_t)window;
    local->by_level = frontier->control->depth_limit != UINT32_MAX;
    return creel__writer_ask(frontier->writer, read_store, local, NULL);
}

static void feed(creel__frontier *frontier)
{
    creel__window_feed((creel__local *)frontier);
    creel__dormant_feed((creel__local *)frontier);
}

static int64_t pending(const creel__frontier *frontier)
{
    return ((const creel__local *)frontier)->pending;
}

static void free_frontier(creel__frontier *frontier)
{
    free(((creel__local *)frontier)->swept_to);
    free(frontier);
}

creel__frontier *creel__local_frontier_new(void)
{
    static const creel__frontier_ops ops = {.open = open_frontier,
                                            .submit = submit,
                                            .feed = feed,
                                            .pending = pending,
                                            .free = free_frontier};
    creel__local *local = creel__calloc(sizeof *local);

    local->base.ops = &ops;
    return &local->base;
}
