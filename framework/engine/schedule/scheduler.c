/* scheduler.c: the queued requests that are in memory, and whose turn it is. */
#include "engine/schedule/private.h"

#include <stdlib.h>

typedef bool before_fn(const creel__entry *one, const creel__entry *other);

static bool more_urgent(const creel__entry *one, const creel__entry *other)
{
    if (one->request.priority != other->request.priority)
        return one->request.priority > other->request.priority;
    return one->request.id < other->request.id;
}

static bool due_sooner(const creel__entry *one, const creel__entry *other)
{
    return one->request.due_ms < other->request.due_ms;
}

static inline void heap_push(creel__heap *heap, creel__entry *entry, before_fn *before)
{
    if (heap->count == heap->capacity) {
        heap->capacity = heap->capacity * 2 + 3;
        heap->entries = creel__realloc(heap->entries, heap->capacity * sizeof *heap->entries);
    }

    uint32_t at = heap->count++;
    for (; at && before(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
}

static inline creel__entry *heap_pop(creel__heap *heap, before_fn *before)
{
    creel__entry *top = heap->entries[0], *last = heap->entries[--heap->count];
    uint32_t at = 0;

    for (uint32_t child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && before(heap->entries[child + 1], heap->entries[child]))
            child++;
        if (!before(heap->entries[child], last))
            break;
        heap->entries[at] = heap->entries[child];
    }
    heap->entries[at] = last;
    return top;
}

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

creel__queue *creel__scheduler_queue(creel__scheduler *scheduler, const char *name)
{
    if (scheduler->recent && strcmp(scheduler->recent->name, name) == 0)
        return scheduler->recent;

    creel__table_entry *slot = creel__table_put(&scheduler->queues, name, strlen(name));
    if (!slot->value) {
        creel__queue *queue = creel__malloc(sizeof *queue);

        /* The first request to start learns the host's real limit. */
        *queue = (creel__queue){.name = slot->key, .concurrency = 1};
        slot->value = queue;
    }
    return scheduler->recent = slot->value;
}

static bool may_start(const creel__queue *queue)
{
    return queue->waiting.count && !queue->blocked && queue->downloading < queue->concurrency;
}

static void review(creel__scheduler *scheduler, creel__queue *queue)
{
    if (may_start(queue))
        creel__list_add(&scheduler->turns, &queue->turn);
}

static void make_waiting(creel__scheduler *scheduler, creel__entry *entry)
{
    heap_push(&entry->queue->waiting, entry, more_urgent);
    review(scheduler, entry->queue);
}

static void enqueue(creel__scheduler *scheduler, creel__entry *entry)
{
    if (entry->request.due_ms)
        heap_push(&scheduler->delayed, entry, due_sooner);
    else
        make_waiting(scheduler, entry);
}

void creel__scheduler_requeue(creel__scheduler *scheduler, creel__entry *entry,
                              const creel__queued *retry)
{
    entry->request.due_ms = retry->due_ms;
    entry->request.attempts = retry->attempts;
    enqueue(scheduler, entry);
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

creel__entry *creel__scheduler_take(creel__scheduler *scheduler)
{
    for (creel__link *turn; (turn = creel__list_pop(&scheduler->turns));) {
        creel__queue *queue = CREEL__CONTAINER(turn, creel__queue, turn);

        if (may_start(queue)) {
            creel__entry *entry = heap_pop(&queue->waiting, more_urgent);

            queue->downloading++;
            review(scheduler, queue);
            return entry;
        }
    }
    return NULL;
}

void creel__scheduler_set_limit(creel__scheduler *scheduler, const creel__entry *entry,
                                uint32_t concurrency)
{
    entry->queue->concurrency = concurrency;
    review(scheduler, entry->queue);
}

void creel__scheduler_set_waiting(creel__scheduler *scheduler, const creel__entry *entry,
                                  bool waiting)
{
    entry->queue->blocked += waiting ? 1 : -1;
    review(scheduler, entry->queue);
}

void creel__scheduler_downloaded(creel__scheduler *scheduler, const creel__entry *entry)
{
    entry->queue->downloading--;
    review(scheduler, entry->queue);
}

static void free_queue(void *data)
{
    creel__queue *queue = data;

    for (creel__link *link; (link = creel__list_pop(&queue->entries));)
        free(CREEL__CONTAINER(link, creel__entry, link));
    free(queue->waiting.entries);
    free(queue);
}

void creel__scheduler_release(creel__scheduler *scheduler, creel__entry *entry)
{
    creel__queue *queue = entry->queue;

    creel__list_remove(&queue->entries, &entry->link);
    queue->entry_count--;
    scheduler->entry_count--;
    scheduler->entry_bytes -= entry->bytes;
    free(entry);
    if (!queue->entry_count && !queue->spilled && !queue->refilling) {
        creel__list_remove(&scheduler->turns, &queue->turn);
        scheduler->recent = NULL;
        free_queue(creel__table_remove(&scheduler->queues, queue->name, strlen(queue->name)));
    }
}

void creel__scheduler_drop_waiting(creel__scheduler *scheduler)
{
    for (creel__table_entry *slot = creel__table_next(&scheduler->queues, NULL), *next; slot;
         slot = next) {
        creel__heap *waiting = &((creel__queue *)slot->value)->waiting;

        next = creel__table_next(&scheduler->queues, slot);
        /* The last entry may take its queue with it. */
        for (uint32_t left = waiting->count; left; left--)
            creel__scheduler_release(scheduler, waiting->entries[--waiting->count]);
    }
}

int64_t creel__scheduler_advance(creel__scheduler *scheduler, int64_t now_ms)
{
    creel__heap *delayed = &scheduler->delayed;

    while (delayed->count && delayed->entries[0]->request.due_ms <= now_ms)
        make_waiting(scheduler, heap_pop(delayed, due_sooner));
    return delayed->count ? delayed->entries[0]->request.due_ms : 0;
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
    return scheduler->turns.first != NULL;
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

creel__scheduler *creel__scheduler_new(void)
{
    return creel__calloc(sizeof(creel__scheduler));
}

void creel__scheduler_free(creel__scheduler *scheduler)
{
    if (!scheduler)
        return;
    creel__table_clear(&scheduler->queues, free_queue);
    free(scheduler->delayed.entries);
    free(scheduler);
}
