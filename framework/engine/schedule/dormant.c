/* dormant.c: the hosts that have requests in the store and nothing in memory.
 *
 * Only so many hosts have a queue. When some have left, a sweep through the store, in the order of
 * the hosts' names, finds the next ones. A queue that is made while any request is dormant begins
 * with a census of its host. The writer answers that from all that was submitted before the
 * question, and whatever is submitted later goes to the queue, so each request is counted once. */
#include "engine/schedule/local.h"

#include <stdlib.h>

enum {
    LEAST_QUEUES = 64,
    LARGEST_SWEEP = 1000
};

static size_t most_queues(const creel__local *local)
{
    return local->window / 2 > LEAST_QUEUES ? local->window / 2 : LEAST_QUEUES;
}

static size_t sweep_size(const creel__local *local)
{
    return most_queues(local) / 8 < LARGEST_SWEEP ? most_queues(local) / 8 : LARGEST_SWEEP;
}

/* Held queues do not count, or an endless start source would fill every place with them. */
static bool has_places(const creel__local *local, size_t count)
{
    return local->base.scheduler->queues.count - local->held_count + count <= most_queues(local);
}

static void add_dormant(creel__local *local, int64_t count)
{
    local->dormant += count;
    local->sweep_has_cause |= count != 0;
}

typedef struct finding {
    creel__queue *queue;
    creel__backlog level;
} finding;

/* A sweep or a census. */
typedef struct question {
    creel__local *local;
    creel__arena arena;
    CREEL__ARRAY(const char *) names;
    CREEL__ARRAY(creel__queue *) queues;
    CREEL__ARRAY(finding) findings;
    creel__queue *counted; /* just now */
} question;

static question *question_new(creel__local *local)
{
    question *self = creel__calloc(sizeof *self);

    self->local = local;
    return self;
}

static void free_question(void *data)
{
    creel__arena_clear(&((question *)data)->arena);
    free(data);
}

static void ask(question *self, creel__question_fn *read,
                creel_deferred *(*finish)(const creel_result *result, void *unused))
{
    self->local->questions++;
    creel_deferred_unref(
        creel_then(creel__writer_ask(self->local->base.writer, read, self, free_question), finish,
                   NULL, NULL));
}

static void keep_backlog(const creel__backlog *backlog, void *data)
{
    question *self = data;

    *CREEL__APPEND(&self->arena, self->findings) = (finding){self->counted, *backlog};
}

static bool read_census(creel__store *store, void *data)
{
    question *self = data;

    for (size_t i = 0; i < self->queues.count; i++) {
        self->counted = self->queues.list[i];
        if (!store->queue->each_backlog(store, self->counted->name, self->local->by_level,
                                        keep_backlog, self))
            return false;
    }
    return true;
}

static creel_deferred *finish_census(const creel_result *result, void *unused)
{
    const question *self = creel_result_data(result);
    creel__local *local = self->local;

    for (size_t i = 0; i < self->findings.count; i++) {
        const finding *found = &self->findings.list[i];

        add_dormant(local, -found->level.count);
        creel__window_count(local, found->queue, found->level);
    }
    for (size_t i = 0; i < self->queues.count; i++) {
        self->queues.list[i]->account.counting = false;
        creel__window_review(local, self->queues.list[i], 0);
        creel__queue_review(self->queues.list[i]);
    }
    local->questions--;
    creel__wake(local->base.control);
    return NULL;
}

static void enrol(question *census, const char *host)
{
    creel__scheduler *scheduler = census->local->base.scheduler;

    if (creel__scheduler_find(scheduler, host))
        return;

    creel__queue *queue = creel__scheduler_queue(scheduler, host);

    queue->account.counting = true;
    *CREEL__APPEND(&census->arena, census->queues) = queue;
}

creel__queue *creel__dormant_wake(creel__local *local, const char *host)
{
    if (local->dormant && !creel__scheduler_find(local->base.scheduler, host)) {
        question *census = question_new(local);

        enrol(census, host);
        ask(census, read_census, finish_census);
    }
    return creel__scheduler_queue(local->base.scheduler, host);
}

creel__queue *creel__dormant_queue_for(creel__local *local, const char *host)
{
    creel__queue *queue = creel__scheduler_find(local->base.scheduler, host);

    if (queue)
        return queue;
    if (!local->dormant && has_places(local, 1))
        return creel__scheduler_queue(local->base.scheduler, host);
    add_dormant(local, 1);
    return NULL;
}

void creel__dormant_retire(creel__local *local, creel__queue *queue)
{
    const creel__account *account = &queue->account;

    if (!local->dormant || has_places(local, sweep_size(local)) || !queue->had_stint ||
        queue->state != CREEL__QUEUE_CLOSED || queue->entry_count > queue->waiting.count ||
        account->refilling || account->counting)
        return;
    add_dormant(local, creel__window_forget(local, queue));
    creel__queue_review(queue);
}

static void keep_name(const char *host, void *data)
{
    question *self = data;

    *CREEL__APPEND(&self->arena, self->names) = creel__arena_strdup(&self->arena, host);
}

static bool read_sweep(creel__store *store, void *data)
{
    question *self = data;
    const creel__local *local = self->local;

    return store->queue->each_host(store, local->swept_to ? local->swept_to : "", sweep_size(local),
                                   keep_name, self);
}

static creel_deferred *finish_sweep(const creel_result *result, void *unused)
{
    const question *self = creel_result_data(result);
    creel__local *local = self->local;
    question *census = question_new(local);

    for (size_t i = 0; i < self->names.count; i++)
        enrol(census, self->names.list[i]);
    free(local->swept_to);
    local->swept_to = self->names.count == sweep_size(local)
                          ? creel__strdup(self->names.list[self->names.count - 1])
                          : NULL;
    local->questions--;
    ask(census, read_census, finish_census);
    return NULL;
}

void creel__dormant_feed(creel__local *local)
{
    const creel__control *control = local->base.control;

    if (!local->dormant || local->questions || !has_places(local, sweep_size(local)))
        return;
    if (!local->swept_to && !local->sweep_has_cause) {
        control->end(control->crawl, CREEL__ABORTED,
                     "the queue was changed by another program; run the crawl again");
        return;
    }
    local->sweep_has_cause &= local->swept_to != NULL;
    ask(question_new(local), read_sweep, finish_sweep);
}
