/* queue.c: getters wait only while the queue is empty, and putters only while it is full. An item
 * is held as the result that its getter will be given. */
#include "async/chain.h"
#include "async/line.h"
#include "async/loop.h"

#include <stdlib.h>

typedef struct entry {
    creel__link place;
    const creel_result *item;
} entry;

struct creel_queue {
    creel__list entries;
    size_t count, capacity;
    creel__line getters, putters;
    bool closed;
};

CREEL__MISUSE(no_queue, "a queue is NULL; make one with creel_queue_new");
CREEL__MISUSE(put_when_closed,
              "an item was put in a closed queue; call creel_queue_close after the last put");

creel_queue *creel_queue_new(size_t capacity)
{
    creel_queue *queue = creel__calloc(sizeof *queue);

    queue->capacity = capacity;
    creel__line_init(&queue->getters);
    creel__line_init(&queue->putters);
    return queue;
}

static void push(creel_queue *queue, CREEL_TAKES const creel_result *item)
{
    entry *newest = creel__malloc(sizeof *newest);

    *newest = (entry){.item = item};
    creel__list_add(&queue->entries, &newest->place);
    queue->count++;
}

static const creel_result *pop(creel_queue *queue)
{
    entry *oldest = (void *)queue->entries.first;
    const creel_result *item = oldest->item;

    creel__list_remove(&queue->entries, &oldest->place);
    free(oldest);
    queue->count--;
    return item;
}

void creel_queue_free(creel_queue *queue)
{
    if (!queue)
        return;
    queue->closed = true; /* so that the cancelled cannot wait again */
    creel__line_answer_all(&queue->getters, &creel__cancellation);
    creel__line_answer_all(&queue->putters, &creel__cancellation);
    while (queue->count)
        creel__result_unref(pop(queue));
    free(queue);
}

creel_deferred *creel_queue_put(creel_queue *queue, void *data, creel_free_fn *free_data)
{
    const creel_result *item = creel__success_new(NULL, data, free_data);
    const creel_result *refusal = creel__line_refusal();

    if (refusal || !queue || queue->closed) {
        creel__result_unref(item);
        return creel_forward(refusal ? refusal : queue ? &put_when_closed : &no_queue);
    }
    if (!creel__line_empty(&queue->getters)) {
        creel__line_answer(creel__line_next(&queue->getters, NULL), item);
        creel__result_unref(item);
    } else if (queue->count < queue->capacity) {
        push(queue, item);
    } else {
        return creel__line_join(&queue->putters, item);
    }
    return creel_pass();
}

creel_deferred *creel_queue_get(creel_queue *queue)
{
    const creel_result *refusal = creel__line_refusal();
    creel_deferred *putter = NULL;

    if (refusal || !queue)
        return creel_forward(refusal ? refusal : &no_queue);
    if (!creel__line_empty(&queue->putters)) {
        const creel_result *item;

        putter = creel__line_next(&queue->putters, &item);
        push(queue, item);
    }
    if (!queue->count)
        return queue->closed ? creel_pass() : creel__line_join(&queue->getters, NULL);

    creel_deferred *oldest = creel__deferred_fired(pop(queue));
    if (putter)
        creel__line_answer(putter, &creel__empty_success);
    return oldest;
}

void creel_queue_close(creel_queue *queue)
{
    const creel_result *refusal = creel__refuse_if_parallel();

    if (refusal) {
        creel__report_misuse(refusal);
    } else if (queue) {
        queue->closed = true;
        creel__line_answer_all(&queue->getters, &creel__empty_success);
    }
}
