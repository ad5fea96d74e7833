/* window.c: which of the requests of the hosts in memory are in memory too.
 *
 * One that finds no room in the window is only counted, as "spilled", and read back when its host
 * runs low. No waiting entry has a lower priority than a spilled request of its host. Half of the
 * window is kept for hosts that have little in it, so a slow host with a huge queue cannot starve
 * the others, and the last quarter is kept for the working set.
 *
 * Under a depth limit each host has one level in the window, and gets the next when that has
 * settled. */
#include "engine/schedule/local.h"

#include <stdlib.h>

enum {
    SMALL_SHARE = 8,
    LARGEST_REFILL = 2000,
    MOST_REFILLS = 256,
    BYTES_PER_ENTRY = 1024 /* the window is full, too, when its entries average this */
};

static size_t used(const creel__local *local)
{
    const creel__scheduler *scheduler = local->base.scheduler;
    size_t by_bytes = scheduler->entry_bytes / BYTES_PER_ENTRY;

    return (by_bytes > scheduler->entry_count ? by_bytes : scheduler->entry_count) +
           local->promised;
}

static size_t room_for_closed(const creel__local *local)
{
    return local->window - local->window / 4;
}

/* How many of a host's requests to hold while others of them are spilled. */
static size_t share(const creel__local *local, const creel__queue *queue)
{
    size_t even = local->window / 2 / (local->spilled_hosts ? local->spilled_hosts : 1);
    size_t least = 2 * (size_t)queue->concurrency;

    if (even > LARGEST_REFILL)
        even = LARGEST_REFILL;
    return even > least ? even : least;
}

static void place(creel__local *local, creel__queue *queue, creel__list *list)
{
    local->held_count -= queue->account.turn.list == &local->held;
    creel__place_in(&queue->account.turn, list);
    local->held_count += list == &local->held;
}

static creel__queue *pop(creel__local *local, const creel__list *list)
{
    creel__queue *queue = CREEL__CONTAINER(list->first, creel__queue, account.turn.link);

    place(local, queue, NULL);
    return queue;
}

static void join_levels(creel__backlog *level, creel__backlog more)
{
    if (!level->count || more.top_priority > level->top_priority)
        level->top_priority = more.top_priority;
    level->count += more.count;
}

static void add_spilled(creel__local *local, creel__account *account, creel__backlog more)
{
    if (!more.count)
        return;
    if (!account->spilled_meanwhile || more.top_priority > account->priority_meanwhile)
        account->priority_meanwhile = more.top_priority;
    account->spilled_meanwhile = true;
    local->spilled_hosts += !account->spilled.count;
    join_levels(&account->spilled, more);
}

static void spill_below(creel__local *local, creel__queue *queue, int64_t priority)
{
    add_spilled(local, &queue->account, creel__queue_evict(queue, priority));
}

void creel__window_count(creel__local *local, creel__queue *queue, creel__backlog level)
{
    creel__account *account = &queue->account;
    uint32_t at = 0;

    if (!local->by_level || level.depth <= account->spilled.depth) {
        spill_below(local, queue, level.top_priority);
        add_spilled(local, account, level);
        return;
    }
    while (at < account->deeper_count && account->deeper[at].depth != level.depth)
        at++;
    if (at == account->deeper_count) {
        account->deeper =
            creel__realloc(account->deeper, ++account->deeper_count * sizeof *account->deeper);
        account->deeper[at] = (creel__backlog){.depth = level.depth};
    }
    join_levels(&account->deeper[at], level);
}

static bool has_room(const creel__local *local, const creel__queue *queue, int32_t priority)
{
    const creel__backlog *spilled = &queue->account.spilled;
    size_t room = queue->state == CREEL__QUEUE_OPEN ? local->window : room_for_closed(local);

    if (spilled->count) /* it would jump the queue */
        return priority > spilled->top_priority && used(local) < room;
    return used(local) < (queue->entry_count < SMALL_SHARE ? room : local->window / 2);
}

void creel__window_add(creel__local *local, creel__queue *queue, const creel__queued *request)
{
    bool is_due = !local->by_level || request->depth <= queue->account.spilled.depth;

    if (is_due && !has_room(local, queue, request->priority))
        spill_below(local, queue, request->priority);
    if (is_due && has_room(local, queue, request->priority))
        creel__scheduler_add(local->base.scheduler, queue, creel__entry_new(request));
    else
        creel__window_count(local, queue, (creel__backlog){1, request->depth, request->priority});
    creel__window_review(local, queue, 0);
}

static void next_level(creel__local *local, creel__account *account)
{
    creel__backlog *least = account->deeper;

    for (uint32_t i = 1; i < account->deeper_count; i++) {
        if (account->deeper[i].depth < least->depth)
            least = &account->deeper[i];
    }
    account->spilled.depth = least->depth;
    add_spilled(local, account, *least);
    *least = account->deeper[--account->deeper_count];
}

void creel__window_review(creel__local *local, creel__queue *queue, uint32_t leaving)
{
    const creel__control *control = local->base.control;
    creel__account *account = &queue->account;
    size_t entries = queue->entry_count - leaving;
    creel__list *list = NULL;

    if (account->refilling || account->counting)
        return;
    if (!entries && !account->spilled.count && account->deeper_count) {
        /* A start source may yet name a page that has been found as a link. */
        if (!control->opened || control->starting)
            list = &local->held;
        else
            next_level(local, account);
    }
    if (account->spilled.count && entries <= share(local, queue) / 2)
        list = queue->state == CREEL__QUEUE_OPEN ? &local->open_low : &local->closed_low;
    place(local, queue, list);
}

int64_t creel__window_forget(creel__local *local, creel__queue *queue)
{
    creel__account *account = &queue->account;

    spill_below(local, queue, INT64_MAX);

    int64_t count = account->spilled.count;

    local->spilled_hosts -= count > 0;
    account->spilled.count = 0;
    while (account->deeper_count)
        count += account->deeper[--account->deeper_count].count;
    place(local, queue, NULL);
    return count;
}

typedef struct refill {
    creel__local *local;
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

/* Leaves out what has been outranked while it was being read. */
static void take_entries(refill *self)
{
    creel__account *account = &self->queue->account;
    int32_t floor = account->spilled_meanwhile ? account->priority_meanwhile : INT32_MIN;

    while (self->entries.first) {
        creel__entry *entry = CREEL__CONTAINER(self->entries.first, creel__entry, link);

        if (entry->request.priority < floor)
            break;
        creel__list_pop(&self->entries);
        account->spilled.count--;
        account->spilled.top_priority = entry->request.priority;
        creel__scheduler_add(self->local->base.scheduler, self->queue, entry);
    }
}

static creel_deferred *finish_refill(const creel_result *result, void *unused)
{
    refill *self = creel_result_data(result);
    creel__local *local = self->local;
    creel__queue *queue = self->queue;

    take_entries(self);
    if (self->found < self->query.limit)
        local->base.control->end(
            local->base.control->crawl, CREEL__ABORTED,
            "the queue for %s was changed by another program; run the crawl again", queue->name);
    local->promised -= self->query.limit;
    local->refills--;
    local->spilled_hosts -= !queue->account.spilled.count;
    queue->account.refilling = false;
    creel__window_review(local, queue, 0);
    creel__queue_review(queue);
    creel__wake(local->base.control);
    return NULL;
}

/* What is in memory now is left out. The rest cannot enter memory in any other way, so no request
 * is read twice, whatever settles before the answer comes. */
static void start_refill(creel__local *local, creel__queue *queue)
{
    creel__account *account = &queue->account;
    size_t limit = share(local, queue), count = 0;
    refill *self = creel__malloc(sizeof *self + queue->entry_count * sizeof *self->skip_ids);

    if (limit > local->window - used(local))
        limit = local->window - used(local);
    if (limit > (size_t)account->spilled.count)
        limit = (size_t)account->spilled.count;
    *self = (refill){local, queue,
                     .query = {queue->name, local->by_level ? account->spilled.depth : UINT32_MAX,
                               self->skip_ids, queue->entry_count, limit}};
    for (const creel__link *link = queue->entries.first; link; link = link->next)
        self->skip_ids[count++] = CREEL__CONTAINER(link, creel__entry, link)->request.id;
    account->refilling = true;
    account->spilled_meanwhile = false;
    local->promised += limit;
    local->refills++;
    creel_deferred_unref(
        creel_then(creel__writer_ask(local->base.writer, read_pending, self, free_refill),
                   finish_refill, NULL, NULL));
}

/* Open and closed queues take turns. A closed one may use the working set's quarter only when no
 * other is in line to open. */
static creel__queue *next_to_refill(creel__local *local)
{
    const creel__scheduler *scheduler = local->base.scheduler;
    bool closed_may =
        local->closed_low.first && (used(local) < room_for_closed(local) ||
                                    (!scheduler->next.first && !scheduler->later.first));

    if (!closed_may && !local->open_low.first)
        return NULL;
    local->closed_was_refilled =
        closed_may && (!local->open_low.first || !local->closed_was_refilled);
    return pop(local, local->closed_was_refilled ? &local->closed_low : &local->open_low);
}

void creel__window_feed(creel__local *local)
{
    while (local->held.first && !local->base.control->starting)
        creel__window_review(local, pop(local, &local->held), 0);
    for (creel__queue *queue; local->refills < MOST_REFILLS && used(local) < local->window &&
                              (queue = next_to_refill(local));)
        start_refill(local, queue);
}
