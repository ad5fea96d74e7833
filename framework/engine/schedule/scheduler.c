/* scheduler.c: the queued requests that are in memory, and whose turn it is.
 *
 * A free slot goes first to an open host with nothing under way, then to a new host, and only then
 * to a host that is busy already. So a crawl of many hosts needs one connection for each, and the
 * working set grows just as far as it takes to fill the slots. */
#include "engine/schedule/heap.h"

#include <stdlib.h>

enum {
    /* So few hosts can all keep their connections, and simply take turns. */
    FEW_HOSTS = 16,
    /* After a stint a host goes to the back, so that large ones cannot keep the others out. */
    STINT_STARTS = 64,
    STINT_MS = 30000
};

creel__entry *creel__entry_new(const creel__queued *request)
{
    const char *texts[] = {request->url, request->method, request->callback, request->errback};
    size_t lens[CREEL__COUNT(texts)], bytes = sizeof(creel__entry) + request->packed.len;

    for (size_t i = 0; i < CREEL__COUNT(texts); i++)
        bytes += lens[i] = texts[i] ? strlen(texts[i]) + 1 : 0;

    creel__entry *entry = creel__malloc(bytes);
    char *at = entry->text;

    *entry = (creel__entry){.request = *request, .bytes = bytes};
    for (size_t i = 0; i < CREEL__COUNT(texts); at += lens[i++])
        texts[i] = texts[i] ? memcpy(at, texts[i], lens[i]) : NULL;
    entry->request.url = texts[0];
    entry->request.method = texts[1];
    entry->request.callback = texts[2];
    entry->request.errback = texts[3];
    entry->request.host = NULL;
    if (request->packed.len)
        entry->request.packed.data = memcpy(at, request->packed.data, request->packed.len);
    return entry;
}

static bool may_start(const creel__queue *queue)
{
    return queue->waiting.count && !queue->blocked && queue->downloading < queue->concurrency;
}

static void place(creel__queue *queue, creel__list *list)
{
    creel__scheduler *scheduler = queue->scheduler;

    scheduler->next_count -= queue->turn.list == &scheduler->next;
    creel__place_in(&queue->turn, list);
    scheduler->next_count += list == &scheduler->next;
}

static void line_up(creel__queue *queue)
{
    creel__scheduler *scheduler = queue->scheduler;

    if (!may_start(queue) || queue->state == CREEL__QUEUE_KNOCKING)
        place(queue, NULL);
    else if (queue->state == CREEL__QUEUE_OPEN && !queue->stint_starts)
        place(queue, &scheduler->fresh);
    else if (queue->state == CREEL__QUEUE_OPEN)
        place(queue, queue->downloading ? &scheduler->busy : &scheduler->idle);
    else if (queue->turn.list != &scheduler->next)
        place(queue, &scheduler->later);
}

static void on_admitted(creel__stay *stay)
{
    creel__queue *queue = CREEL__CONTAINER(stay, creel__queue, stay);

    queue->state = CREEL__QUEUE_OPEN;
    queue->stint_starts = 0;
    queue->opened_ms = queue->scheduler->now_ms;
    queue->scheduler->open_count++;
    line_up(queue);
}

void creel__queue_open(creel__queue *queue)
{
    const creel__host_gate *gate = &queue->scheduler->gate;

    if (queue->state != CREEL__QUEUE_CLOSED)
        return;
    queue->state = CREEL__QUEUE_KNOCKING;
    place(queue, NULL);
    gate->enter(gate->hosts, queue->name, &queue->stay);
}

static void close_queue(creel__queue *queue)
{
    const creel__host_gate *gate = &queue->scheduler->gate;

    if (queue->state == CREEL__QUEUE_CLOSED)
        return;
    queue->scheduler->open_count -= queue->state == CREEL__QUEUE_OPEN;
    queue->state = CREEL__QUEUE_CLOSED;
    gate->leave(gate->hosts, &queue->stay);
}

creel__queue *creel__scheduler_find(creel__scheduler *scheduler, const char *name)
{
    if (!scheduler->recent || strcmp(scheduler->recent->name, name) != 0)
        scheduler->recent = creel__table_get(&scheduler->queues, name, strlen(name));
    return scheduler->recent;
}

creel__queue *creel__scheduler_queue(creel__scheduler *scheduler, const char *name)
{
    if (creel__scheduler_find(scheduler, name))
        return scheduler->recent;

    creel__table_entry *slot = creel__table_put(&scheduler->queues, name, strlen(name));
    creel__queue *queue = slot->value = creel__malloc(sizeof *queue);

    /* The first request to start learns the host's real limit. */
    *queue = (creel__queue){.name = slot->key,
                            .scheduler = scheduler,
                            .concurrency = 1,
                            .least_priority = INT32_MAX,
                            .stay.admitted = on_admitted};
    return scheduler->recent = queue;
}

static void free_queue(void *data)
{
    creel__queue *queue = data;

    for (creel__link *link; (link = creel__list_pop(&queue->entries));)
        free(CREEL__CONTAINER(link, creel__entry, link));
    free(queue->waiting.entries);
    free(queue->account.deeper);
    free(queue);
}

void creel__queue_review(creel__queue *queue)
{
    creel__scheduler *scheduler = queue->scheduler;
    const creel__account *account = &queue->account;
    bool expects_more =
        account->spilled.count || account->refilling || account->counting || queue->kept_open;

    if (queue->entry_count == queue->delayed && !expects_more)
        close_queue(queue);
    line_up(queue);
    if (!queue->entry_count && !expects_more && !account->deeper_count) {
        scheduler->recent = NULL;
        free_queue(creel__table_remove(&scheduler->queues, queue->name, strlen(queue->name)));
    }
}

static void make_waiting(creel__entry *entry)
{
    creel__queue *queue = entry->queue;

    if (entry->request.priority < queue->least_priority)
        queue->least_priority = entry->request.priority;
    heap_push(&queue->waiting, entry, more_urgent);
    line_up(queue);
}

static void enqueue(creel__scheduler *scheduler, creel__entry *entry)
{
    if (entry->request.due_ms) {
        entry->queue->delayed++;
        heap_push(&scheduler->delayed, entry, due_sooner);
    } else {
        make_waiting(entry);
    }
}

void creel__scheduler_requeue(creel__scheduler *scheduler, creel__entry *entry,
                              const creel__queued *retry)
{
    entry->request.due_ms = retry->due_ms;
    entry->request.attempts = retry->attempts;
    enqueue(scheduler, entry);
    creel__queue_review(entry->queue);
}

void creel__scheduler_add(creel__scheduler *scheduler, creel__queue *queue, creel__entry *entry)
{
    entry->queue = queue;
    entry->request.host = queue->name;
    creel__list_add(&queue->entries, &entry->link);
    queue->entry_count++;
    scheduler->entry_count++;
    scheduler->entry_bytes += entry->bytes;
    enqueue(scheduler, entry);
}

void creel__scheduler_insert(creel__scheduler *scheduler, const creel__queued *request)
{
    creel__scheduler_add(scheduler, creel__scheduler_queue(scheduler, request->host),
                         creel__entry_new(request));
}

static creel__queue *first_of(const creel__list *list)
{
    return list->first ? CREEL__CONTAINER(list->first, creel__queue, turn.link) : NULL;
}

/* The closed queue whose turn it is, or NULL. Those behind it are announced to their hosts. */
static creel__queue *next_to_open(creel__scheduler *scheduler)
{
    const creel__host_gate *gate = &scheduler->gate;

    for (creel__queue *queue;
         scheduler->next_count <= gate->foresight && (queue = first_of(&scheduler->later));) {
        place(queue, &scheduler->next);
        gate->expect(gate->hosts, queue->name);
    }
    return scheduler->next.first && gate->may_enter(gate->hosts) ? first_of(&scheduler->next)
                                                                 : NULL;
}

static creel__queue *choose(creel__scheduler *scheduler)
{
    bool has_few = scheduler->open_count - !!scheduler->fresh.first < FEW_HOSTS;

    if (scheduler->idle.first && !has_few)
        return first_of(&scheduler->idle);
    for (creel__queue *queue; !scheduler->fresh.first && (queue = next_to_open(scheduler));)
        creel__queue_open(queue);
    return first_of(scheduler->fresh.first  ? &scheduler->fresh
                    : scheduler->idle.first ? &scheduler->idle
                                            : &scheduler->busy);
}

creel__entry *creel__scheduler_take(creel__scheduler *scheduler)
{
    creel__queue *queue = choose(scheduler);

    if (!queue)
        return NULL;

    creel__entry *entry = heap_pop(&queue->waiting, more_urgent);

    queue->downloading++;
    place(queue, NULL);
    if (++queue->stint_starts == STINT_STARTS || scheduler->now_ms - queue->opened_ms >= STINT_MS) {
        queue->had_stint = true;
        close_queue(queue);
    }
    line_up(queue);
    return entry;
}

void creel__scheduler_set_limit(creel__scheduler *scheduler, const creel__entry *entry,
                                uint32_t concurrency)
{
    entry->queue->concurrency = concurrency;
    line_up(entry->queue);
}

void creel__scheduler_set_waiting(creel__scheduler *scheduler, const creel__entry *entry,
                                  bool waiting)
{
    entry->queue->blocked += waiting ? 1 : -1;
    line_up(entry->queue);
}

void creel__scheduler_downloaded(creel__scheduler *scheduler, const creel__entry *entry)
{
    entry->queue->downloading--;
    line_up(entry->queue);
}

static void free_entry(creel__entry *entry)
{
    creel__queue *queue = entry->queue;

    creel__list_remove(&queue->entries, &entry->link);
    queue->entry_count--;
    queue->scheduler->entry_count--;
    queue->scheduler->entry_bytes -= entry->bytes;
    free(entry);
}

void creel__scheduler_release(creel__scheduler *scheduler, creel__entry *entry)
{
    creel__queue *queue = entry->queue;

    free_entry(entry);
    creel__queue_review(queue);
}

creel__backlog creel__queue_evict(creel__queue *queue, int64_t priority)
{
    creel__backlog evicted = {.top_priority = INT32_MIN};
    uint32_t count = queue->waiting.count;

    if (queue->least_priority >= priority)
        return evicted;
    queue->least_priority = INT32_MAX;
    queue->waiting.count = 0;
    /* The heap is built anew in the part of its array that has been read. */
    for (uint32_t i = 0; i < count; i++) {
        creel__entry *entry = queue->waiting.entries[i];

        if (entry->request.priority >= priority) {
            make_waiting(entry);
            continue;
        }
        if (entry->request.priority > evicted.top_priority)
            evicted.top_priority = entry->request.priority;
        evicted.count++;
        free_entry(entry);
    }
    line_up(queue);
    return evicted;
}

void creel__scheduler_drop_waiting(creel__scheduler *scheduler)
{
    for (creel__table_entry *slot = creel__table_next(&scheduler->queues, NULL), *next; slot;
         slot = next) {
        next = creel__table_next(&scheduler->queues, slot);
        creel__queue_evict(slot->value, INT64_MAX);
        creel__queue_review(slot->value);
    }
}

bool creel__scheduler_keep_open(const creel__entry *entry)
{
    creel__queue *queue = entry->queue;

    queue->kept_open |= queue->state == CREEL__QUEUE_OPEN && !queue->had_stint;
    return queue->kept_open && !queue->had_stint;
}

void creel__scheduler_let_close(creel__scheduler *scheduler, const char *host)
{
    creel__queue *queue = creel__scheduler_find(scheduler, host);

    queue->kept_open = false;
    creel__queue_review(queue);
}

int64_t creel__scheduler_advance(creel__scheduler *scheduler, int64_t now_ms)
{
    creel__heap *delayed = &scheduler->delayed;

    scheduler->now_ms = now_ms;
    while (delayed->count && delayed->entries[0]->request.due_ms <= now_ms) {
        creel__entry *entry = heap_pop(delayed, due_sooner);

        entry->queue->delayed--;
        make_waiting(entry);
    }
    return delayed->count ? delayed->entries[0]->request.due_ms : 0;
}

const creel__queued *creel__scheduler_delayed(const creel__scheduler *scheduler, size_t index)
{
    return index < scheduler->delayed.count ? &scheduler->delayed.entries[index]->request : NULL;
}

const creel__queued *creel__entry_request(const creel__entry *entry)
{
    return &entry->request;
}

size_t creel__scheduler_count(const creel__scheduler *scheduler)
{
    return scheduler->entry_count;
}

bool creel__scheduler_has_turns(const creel__scheduler *scheduler)
{
    return scheduler->fresh.first || scheduler->idle.first || scheduler->busy.first ||
           scheduler->next.first || scheduler->later.first;
}

void creel__scheduler_each_queue(const creel__scheduler *scheduler,
                                 void (*visit)(const char *host, size_t count, size_t concurrency,
                                               void *data),
                                 void *data)
{
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&scheduler->queues, at));) {
        const creel__queue *queue = at->value;

        visit(queue->name, queue->entry_count, queue->concurrency, data);
    }
}

void creel__scheduler_each_request(const creel__scheduler *scheduler,
                                   void (*visit)(const creel__queued *request, void *data),
                                   void *data)
{
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&scheduler->queues, at));) {
        const creel__queue *queue = at->value;

        for (const creel__link *link = queue->entries.first; link; link = link->next)
            visit(&CREEL__CONTAINER(link, creel__entry, link)->request, data);
    }
}

creel__scheduler *creel__scheduler_new(const creel__host_gate *gate)
{
    creel__scheduler *scheduler = creel__calloc(sizeof *scheduler);

    scheduler->gate = *gate;
    return scheduler;
}

void creel__scheduler_free(creel__scheduler *scheduler)
{
    if (!scheduler)
        return;
    creel__table_clear(&scheduler->queues, free_queue);
    free(scheduler->delayed.entries);
    free(scheduler);
}
