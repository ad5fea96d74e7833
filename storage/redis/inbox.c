/* inbox.c: URLs that other programs push. They start as a start source's do, and stay on the list
 * until the step in which Redis hears the journal entries that hold them. */
#include "storage/redis/worker.h"

static void forget_urls(creel__worker *worker)
{
    creel__arena_clear(&worker->inbox_arena);
    worker->inbox.list = NULL;
    worker->inbox.count = 0;
}

static creel_deferred *start_urls(void *data)
{
    const creel__worker *worker = data;

    for (size_t i = 0; i < worker->inbox.count; i++)
        creel_start(worker->base.control->crawl, worker->inbox.list[i].data, NULL);
    return NULL;
}

static creel_deferred *journal_urls(void *data)
{
    creel__worker *worker = data;
    const creel__control *control = worker->base.control;

    /* A stop discards the task's last requests; and the warnings about bad URLs need the commit. */
    if (creel_result_ok(
            creel_await(worker->base.run_task(control->crawl, "inbox", start_urls, worker))) &&
        creel__running(control) &&
        creel_result_ok(creel_await(creel__writer_commit(worker->base.writer))))
        worker->inbox_entry = worker->last_entry;
    else
        forget_urls(worker);
    creel__session_nudge(worker);
    return NULL;
}

void creel__inbox_ask(creel__worker *worker, creel__redis_exchange *exchange)
{
    const creel__control *control = worker->base.control;

    if (worker->inbox_entry >= 0 && worker->inbox_entry <= exchange->last_sent)
        exchange->urls_sent = worker->inbox.count;
    creel_value_set_bool(exchange->call, "reads_inbox",
                         exchange->urls_sent == worker->inbox.count && control->opened &&
                             creel__running(control));
}

void creel__inbox_take(creel__worker *worker, const creel__redis_exchange *exchange,
                       const redisReply *urls)
{
    creel__arena *arena = &worker->inbox_arena;

    if (exchange->urls_sent)
        forget_urls(worker);
    if (!urls->elements || worker->inbox.count || !creel__running(worker->base.control))
        return;
    for (size_t i = 0; i < urls->elements; i++) {
        const redisReply *url = urls->element[i];

        *CREEL__APPEND(arena, worker->inbox) =
            (creel__span){creel__arena_copy(arena, url->str, url->len), url->len};
    }
    worker->inbox_entry = -1;
    creel_deferred_unref(creel_spawn(journal_urls, worker, NULL));
}
