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
        creel_start(worker->crawl, worker->inbox.list[i].data, NULL);
    return NULL;
}

static creel_deferred *journal_urls(void *data)
{
    creel__worker *worker = data;
    creel_crawl *crawl = worker->crawl;

    /* A stop discards the task's last requests; and the warnings about bad URLs need the commit. */
    if (creel_result_ok(
            creel_await(creel__task_start(crawl, "inbox", false, start_urls, worker, NULL))) &&
        crawl->ending == CREEL__RUNNING &&
        creel_result_ok(creel_await(creel__writer_commit(crawl->writer))))
        worker->inbox_entry = worker->last_entry;
    else
        forget_urls(worker);
    creel__session_nudge(worker);
    return NULL;
}

void creel__inbox_ask(creel__worker *worker, creel__exchange *exchange)
{
    const creel_crawl *crawl = worker->crawl;

    if (worker->inbox_entry >= 0 && worker->inbox_entry <= exchange->last_sent)
        exchange->urls_sent = worker->inbox.count;
    creel_value_set_bool(exchange->call, "reads_inbox",
                         exchange->urls_sent == worker->inbox.count && crawl->opened &&
                             crawl->ending == CREEL__RUNNING);
}

void creel__inbox_take(creel__worker *worker, const creel__exchange *exchange,
                       const redisReply *urls)
{
    creel__arena *arena = &worker->inbox_arena;

    if (exchange->urls_sent)
        forget_urls(worker);
    if (!urls->elements || worker->inbox.count || worker->crawl->ending != CREEL__RUNNING)
        return;
    for (size_t i = 0; i < urls->elements; i++) {
        const redisReply *url = urls->element[i];

        *CREEL__APPEND(arena, worker->inbox) =
            (creel__span){creel__arena_copy(arena, url->str, url->len), url->len};
    }
    worker->inbox_entry = -1;
    creel_deferred_unref(creel_spawn(journal_urls, worker, NULL));
}
