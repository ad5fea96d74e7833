/* store_speed.c: what the crawl file costs, with no network or engine.
 *
 *   store_speed FILE [PAGES [PENDING]]
 *
 * Queues PENDING requests, and then settles PAGES of them, each with one child and an item of six
 * fields. Times are of this process's CPU, so other work on the machine matters little. */
#include "base/clock.h"
#include "storage/file/crawl_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    OUTCOMES_PER_COMMIT = 10000,
    REFILL = 1000
};

static creel__file *file;
static creel__store *store;

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void check(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", creel__file_error(file));
        exit(1);
    }
}

static void start(const char *path, bool fresh)
{
    char *error;

    file = creel__file_open(
        &(creel__file_options){.path = path, .create = true, .fresh = fresh, .spider = "bench"},
        &error);
    if (!file) {
        fprintf(stderr, "%s\n", error);
        exit(1);
    }
    store = creel__file_store(file);
    check(creel__file_queued_callbacks(file) && creel__file_start(file, &(creel__run_options){0}) &&
          store->results->opened(store));
}

static void stop(void)
{
    check(creel__file_stop(file, false, "stopped", NULL));
    creel__file_close(file);
}

static creel__queued request(int64_t id)
{
    return (creel__queued){.id = id,
                           .parent = id / 2,
                           .fingerprint = {(uint64_t)id * 0x9e3779b97f4a7c15u, (uint64_t)id},
                           .url = "https://shop.example/catalogue/a-product-with-a-name/123456",
                           .host = "shop.example",
                           .method = "GET",
                           .callback = "parse_product",
                           .packed = creel__span_of("Referer https://shop.example/page/1234"),
                           .depth = 3};
}

static creel_item *product(creel__arena *arena)
{
    creel_item *item = creel__item_new(arena, "product");

    creel_item_set_text(item, "url", request(1).url);
    creel_item_set_text(item, "name", "A product with a name");
    creel_item_set_text(item, "sku", "00123456");
    creel_item_set_real(item, "price", 19.99);
    creel_item_set_int(item, "stock", 12);
    creel_item_set_text(item, "description", "Something about the product, in about a line.");
    return item;
}

static void write_all(int64_t pages, int64_t pending)
{
    creel__count counts[] = {
        {"requests/done", 1}, {"items/scraped", 1}, {"downloads", 1}, {"downloads/bytes", 9000}};
    char hash[33];
    creel__queued child;
    creel__outcome outcome = {.children = {&child, 1}};
    creel_item *item = product(&outcome.arena);
    double began = cpu_seconds();

    for (int64_t id = 1; id <= pending + pages; id++) {
        if (id == pending + 1) {
            printf("queue       %9.0f requests/s\n", (double)pending / (cpu_seconds() - began));
            began = cpu_seconds();
            outcome = (creel__outcome){.arena = outcome.arena,
                                       .state = CREEL__DONE,
                                       .status = 200,
                                       .claims_url = true,
                                       .latency = 0.01,
                                       .bytes = 9000,
                                       .content_hash = hash,
                                       .children = {&child, 1},
                                       .items = {&item, 1},
                                       .counts = {counts, CREEL__COUNT(counts)}};
        }
        if (id > pending)
            outcome.request = request(id - pending);
        child = request(id);
        snprintf(hash, sizeof hash, "%032llx", (long long)id);
        outcome.at_ms = creel__wall_ms();
        check(store->results->write(store, &outcome));
        if (id % OUTCOMES_PER_COMMIT == 0)
            check(store->results->commit(store));
    }
    stop();
    printf("write       %9.0f outcomes/s\n", (double)pages / (cpu_seconds() - began));
    creel__arena_clear(&outcome.arena);
}

static void take_fingerprint(creel__fingerprint fingerprint, bool claimed, void *data)
{
}

static void take_backlog(const creel__backlog *backlog, void *data)
{
}

static void take_request(const creel__queued *queued, void *data)
{
}

int main(int argc, char **argv)
{
    int64_t pages = argc > 2 ? atoll(argv[2]) : 1000000,
            pending = argc > 3 ? atoll(argv[3]) : 10000;
    creel__pending_query query = {
        .host = request(1).host, .max_depth = UINT32_MAX, .limit = REFILL};
    struct rusage usage;
    int64_t last_id;

    if (argc < 2 || pages < 1 || pending < 1) {
        fprintf(stderr, "usage: %s FILE [PAGES [PENDING]]\n", argv[0]);
        return 2;
    }

    double began = creel__now();
    start(argv[1], true);
    stop();
    printf("create      %9.1f ms on the clock, with the close\n", (creel__now() - began) * 1e3);

    start(argv[1], true);
    write_all(pages, pending);

    began = cpu_seconds();
    start(argv[1], false);
    check(store->queue->each_fingerprint(store, take_fingerprint, NULL, &last_id) &&
          store->queue->each_backlog(store, query.host, false, take_backlog, NULL));
    if (last_id != pages + pending) {
        fprintf(stderr, "the file lacks some of the requests that were written\n");
        return 1;
    }
    printf("resume      %9.2f s per million requests\n",
           (cpu_seconds() - began) * 1e6 / (double)last_id);

    began = cpu_seconds();
    check(store->queue->each_pending(store, &query, take_request, NULL));
    printf("refill      %9.1f ms for %d\n", (cpu_seconds() - began) * 1e3, REFILL);
    creel__file_close(file);
    getrusage(RUSAGE_SELF, &usage);
    printf("peak memory %9ld MB\n", usage.ru_maxrss / 1024);
    return 0;
}
