/* local_frontier.c: the queue in the crawl's own store, with a window of it in memory.
 *
 * Every request is written to the store. One that finds no room in the window is only counted, as
 * "spilled", and read back when its host runs low. Half of the window is kept for hosts that have
 * little in it, so a slow host with a huge queue cannot starve the others. Under a depth limit the
 * window holds one level, and the next is read only when that has settled. */
#include "engine/schedule/private.h"

#include <stdlib.h>

enum {
    SMALL_SHARE = 8,
    LARGEST_REFILL = 2000,
    MOST_REFILLS = 32,
    BYTES_PER_ENTRY = 1024 /* the window is full, too, when its entries average this */
};

typedef struct local_frontier {
    creel__frontier base;
    size_t window;
    size_t promised; /* room for the refills under way */
    size_t refills, spilled_hosts;
    creel__list running_low;
    int64_t last_id, pending;
    int64_t spilled;
    uint32_t level;
    bool by_level, surveying;
} local_frontier;

static size_t used(const local_frontier *local)
{
    const creel__scheduler *scheduler = local->base.scheduler;
    size_t by_bytes = scheduler->entry_bytes / BYTES_PER_ENTRY;

    return (by_bytes > scheduler->entry_count ? by_bytes : scheduler->entry_count) +
           local->promised;
}

/* How many of a host's requests to hold while others of them are spilled. */
static size_t share(const local_frontier *local, const creel__queue *queue)
{
    size_t even = local->window / 2 / (local->spilled_hosts ? local->spilled_hosts : 1);
    size_t least = 2 * (size_t)queue->concurrency;

    if (even > LARGEST_REFILL)
        even = LARGEST_REFILL;
    return even > least ? even : least;
}

static void refill_if_low(local_frontier *local, creel__queue *queue)
{
    if (queue->spilled && !queue->refilling && queue->entry_count <= share(local, queue) / 2)
        creel__list_add(&local->running_low, &queue->refill_turn);
}

static void add_spilled(local_frontier *local, creel__queue *queue, int64_t count, int32_t priority)
{
    if (!queue->spilled || priority > queue->spilled_priority)
        queue->spilled_priority = priority;
    local->spilled_hosts += !queue->spilled;
    local->spilled += count;
    queue->spilled += count;
    refill_if_low(local, queue);
}

static bool has_room(const local_frontier *local, const creel__queue *queue, int32_t priority)
{
    if (queue->spilled) /* it would jump the queue */
        return priority > queue->spilled_priority && used(local) < local->window;
    return used(local) < (queue->entry_count < SMALL_SHARE ? local->window : local->window / 2);
}

static void add_child(local_frontier *local, creel__queued *child)
{
    child->id = ++local->last_id;
    if (local->pending++ == 0 && local->by_level)
        local->level = 0; /* an idle hook begins anew */
    if (child->depth > local->level)
        return;

    creel__scheduler *scheduler = local->base.scheduler;
    creel__queue *queue = creel__scheduler_queue(scheduler, child->host);

    if (has_room(local, queue, child->priority))
        creel__scheduler_add(scheduler, queue, creel__entry_new(child));
    else
        add_spilled(local, queue, 1, child->priority);
}

static void submit(creel__frontier *frontier, creel__outcome *outcome, creel__entry *entry)
{
    local_frontier *local = (local_frontier *)frontier;
    creel__scheduler *scheduler = local->base.scheduler;

    for (size_t i = 0; i < outcome->children.count; i++)
        add_child(local, &outcome->children.list[i]);
    if (entry && outcome->state == CREEL__PENDING) {
        creel__scheduler_requeue(scheduler, entry, &outcome->request);
    } else if (entry) {
        creel__queue *queue = entry->queue->spilled ? entry->queue : NULL;

        local->pending--;
        creel__scheduler_release(scheduler, entry);
        if (queue)
            refill_if_low(local, queue);
    }
    creel__writer_submit(local->base.writer, outcome);
}

typedef struct refill {
    local_frontier *local;
    creel__queue *queue;
    creel__pending_query query;
    creel__list entries;
    size_t bytes, found;
    int64_t skip_ids[];
} refill;

static void keep_pending(const creel__queued *request, void *data)
{
    refill *self = data;

    /* Requests with large bodies come a few at a time. */
    if (self->found++ == 0 || self->bytes < self->query.limit * BYTES_PER_ENTRY) {
        creel__entry *entry = creel__entry_new(request);

        self->bytes += entry->bytes;
        creel__list_add(&self->entries, &entry->link);
    }
}

static int compare_ids(const void *one, const void *other)
{
    int64_t left = *(const int64_t *)one, right = *(const int64_t *)other;

    return (left > right) - (left < right);
}

static bool read_pending(creel__store *store, void *data)
{
    refill *self = data;

    qsort(self->skip_ids, self->query.skip_count, sizeof *self->skip_ids, compare_ids);
    return store->queue->each_pending(store, &self->query, keep_pending, self);
}

static void free_refill(void *data)
{
    refill *self = data;

    for (creel__link *link; (link = creel__list_pop(&self->entries));)
        free(CREEL__CONTAINER(link, creel__entry, link));
    free(self);
}

static creel_deferred *finish_refill(const creel_result *result, void *unused)
{
    refill *self = creel_result_data(result);
    local_frontier *local = self->local;
    creel__queue *queue = self->queue;
    int64_t taken = 0;

    for (creel__link *link; (link = creel__list_pop(&self->entries)); taken++)
        creel__scheduler_add(local->base.scheduler, queue,
                             CREEL__CONTAINER(link, creel__entry, link));
    if (self->found < self->query.limit)
        local->base.control->end(
            local->base.control->crawl, CREEL__ABORTED,
            "the queue for %s was changed by another program; run the crawl again", queue->name);
    local->promised -= self->query.limit;
    local->refills--;
    local->spilled -= taken;
    queue->spilled -= taken;
    local->spilled_hosts -= !queue->spilled;
    queue->refilling = false;
    refill_if_low(local, queue);
    creel__wake(local->base.control);
    return NULL;
}

/* What is in memory now is left out. The rest cannot enter memory in any other way, so no request
 * is read twice, whatever settles before the answer comes. */
static void start_refill(local_frontier *local, creel__queue *queue)
{
    size_t limit = share(local, queue), count = 0;
    refill *self = creel__malloc(sizeof *self + queue->entry_count * sizeof *self->skip_ids);

    if (limit > local->window - used(local))
        limit = local->window - used(local);
    if (limit > (size_t)queue->spilled)
        limit = (size_t)queue->spilled;
    *self =
        (refill){local, queue,
                 .query = {queue->name, local->level, self->skip_ids, queue->entry_count, limit}};
    for (const creel__link *link = queue->entries.first; link; link = link->next)
        self->skip_ids[count++] = CREEL__CONTAINER(link, creel__entry, link)->request.id;
    queue->refilling = true;
    local->promised += limit;
    local->refills++;
    creel_deferred_unref(
        creel_then(creel__writer_ask(local->base.writer, read_pending, self, free_refill),
                   finish_refill, NULL, NULL));
}

/* What the store says is pending. Asked only while the window is empty and nothing is submitted. */
typedef struct survey {
    local_frontier *local;
    creel__arena arena;
    CREEL__ARRAY(creel__backlog) hosts;
    int64_t pending, last_id;
    uint32_t level;
    bool first;
} survey;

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

static bool read_fingerprints(creel__store *store, survey *self)
{
    loading load = {.seen = &self->local->base.seen, .sighting = CREEL__UNSEEN};
    bool read = store->queue->each_fingerprint(store, keep_fingerprint, &load, &self->last_id);

    creel__seen_raise(load.seen, load.last, load.sighting);
    return read;
}

static void keep_backlog(const creel__backlog *backlog, void *data)
{
    survey *self = data;

    *CREEL__APPEND(&self->arena, self->hosts) = (creel__backlog){
        creel__arena_strdup(&self->arena, backlog->host), backlog->count, backlog->top_priority};
}

static bool read_survey(creel__store *store, void *data)
{
    survey *self = data;
    uint32_t shallowest = 0;

    if (self->first && !read_fingerprints(store, self))
        return false;
    if (!self->local->by_level)
        return store->queue->each_backlog(store, UINT32_MAX, keep_backlog, self);
    if (!store->queue->count_pending(store, &self->pending, &shallowest))
        return false;
    /* A run begins at level 0, since its start sources may have more to add. */
    self->level = self->first ? 0 : shallowest;
    return store->queue->each_backlog(store, self->level, keep_backlog, self);
}

static void free_survey(void *data)
{
    creel__arena_clear(&((survey *)data)->arena);
    free(data);
}

static creel_deferred *finish_survey(const creel_result *result, void *unused)
{
    const survey *self = creel_result_data(result);
    local_frontier *local = self->local;

    local->surveying = false;
    creel__wake(local->base.control);
    if (self->first)
        local->last_id = self->last_id;
    else if (self->last_id != local->last_id)
        return NULL; /* background work added requests meanwhile: ask again when they settle */
    for (size_t i = 0; i < self->hosts.count; i++) {
        const creel__backlog *host = &self->hosts.list[i];

        add_spilled(local, creel__scheduler_queue(local->base.scheduler, host->host), host->count,
                    host->top_priority);
    }
    local->pending = local->by_level ? self->pending : local->spilled;
    local->level = local->by_level ? self->level : UINT32_MAX;
    return NULL;
}

static creel_deferred *start_survey(local_frontier *local, bool first)
{
    survey *self = creel__malloc(sizeof *self);

    *self = (survey){.local = local, .first = first, .last_id = local->last_id};
    local->surveying = true;
    return creel_then(creel__writer_ask(local->base.writer, read_survey, self, free_survey),
                      finish_survey, NULL, NULL);
}

static creel_deferred *open_frontier(creel__frontier *frontier)
{
    local_frontier *local = (local_frontier *)frontier;
    int64_t window = creel_value_int(creel__control_setting(frontier->control, "queue_window"), 0);

    local->window = window < 2 ? 2 : (size_t)window;
    local->by_level = frontier->control->depth_limit != UINT32_MAX;
    return start_survey(local, true);
}

static void feed(creel__frontier *frontier)
{
    local_frontier *local = (local_frontier *)frontier;

    while (local->running_low.first && local->refills < MOST_REFILLS && used(local) < local->window)
        start_refill(local, CREEL__CONTAINER(creel__list_pop(&local->running_low), creel__queue,
                                             refill_turn));
    if (local->pending && !local->spilled && !frontier->scheduler->entry_count &&
        !local->surveying && !frontier->control->starting)
        creel_deferred_unref(start_survey(local, false));
}

static int64_t pending(const creel__frontier *frontier)
{
    return ((const local_frontier *)frontier)->pending;
}

static void free_frontier(creel__frontier *frontier)
{
    free(frontier);
}

creel__frontier *creel__local_frontier_new(void)
{
    static const creel__frontier_ops ops = {.open = open_frontier,
                                            .submit = submit,
                                            .feed = feed,
                                            .pending = pending,
                                            .free = free_frontier};
    local_frontier *local = creel__calloc(sizeof *local);

    local->base.ops = &ops;
    return &local->base;
}
