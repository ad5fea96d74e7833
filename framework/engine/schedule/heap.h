/* heap.h: binary heaps of entries, by urgency or by due time. */
#ifndef CREEL_ENGINE_SCHEDULE_HEAP_H
#define CREEL_ENGINE_SCHEDULE_HEAP_H

#include "engine/schedule/private.h"

typedef bool before_fn(const creel__entry *one, const creel__entry *other);

static inline bool more_urgent(const creel__entry *one, const creel__entry *other)
{
    if (one->request.priority != other->request.priority)
        return one->request.priority > other->request.priority;
    return one->request.id < other->request.id;
}

static inline bool due_sooner(const creel__entry *one, const creel__entry *other)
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

#endif
