/* limits.c: the conditions that end a crawl early, and those that make its end a failure. */
#include "engine/crawl/crawl.h"

#include "base/clock.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

/* Of memory_limit: where the crawl stops taking new work, and where it stops. */
static const double near_limit = 0.85, at_limit = 0.95;
/* How long the writer gets to give its memory back. */
static const double shedding_seconds = 0.1;

static int64_t number(const creel_crawl *crawl, const char *name)
{
    return creel_value_int(creel_setting(crawl, name), 0);
}

void creel__limits_configure(creel_crawl *crawl)
{
    int64_t depth = creel_value_int(creel_setting(crawl, "depth_limit"), UINT32_MAX);
    double seconds = creel_value_real(creel_setting(crawl, "max_time"), 0);

    crawl->limits = (creel__limits){
        .concurrency = (size_t)number(crawl, "concurrency"),
        .per_host = (size_t)number(crawl, "concurrency_per_host"),
        .delay = creel_value_real(creel_setting(crawl, "delay"), 0),
        .delay_spread = creel_value_real(creel_setting(crawl, "delay_spread"), 0),
        .depth = depth < UINT32_MAX ? (uint32_t)depth : UINT32_MAX,
        .pages = number(crawl, "max_pages"),
        .items = number(crawl, "max_items"),
        .errors = number(crawl, "max_errors"),
        .memory = number(crawl, "memory_limit"),
        .deadline = seconds > 0 ? creel__now() + seconds : 0,
    };
    crawl->budget.limit =
        number(crawl, "body_budget") > 0 ? (size_t)number(crawl, "body_budget") : SIZE_MAX;
    if (crawl->limits.memory && crawl->budget.limit > (size_t)crawl->limits.memory / 4)
        crawl->budget.limit = (size_t)crawl->limits.memory / 4;
    crawl->store_bodies = creel_value_bool(creel_setting(crawl, "store_bodies"), false);
    crawl->store_links = creel_value_bool(creel_setting(crawl, "store_links"), false);
    crawl->decimal_mark = *creel_value_text(creel_setting(crawl, "decimal_mark"));
}

static bool reached(creel_crawl *crawl, const char *name, int64_t count, int64_t limit)
{
    if (limit && count >= limit)
        creel__crawl_end(crawl, CREEL__STOPPED, "reached %s=%" PRId64, name, limit);
    return crawl->ending != CREEL__RUNNING;
}

void creel__limits_check_counts(creel_crawl *crawl)
{
    const creel__totals *totals = &crawl->totals;
    const creel__limits *limits = &crawl->limits;

    if (!crawl->opened || (!limits->pages && !limits->items && !limits->errors))
        return;

    /* A crawl that has just run out of work is finished, unless items are being held back. */
    bool work_left = crawl->starting || !crawl->frontier->ops->exhausted(crawl->frontier);
    if (!reached(crawl, "max_items", totals->items - !work_left, limits->items) && work_left &&
        !reached(crawl, "max_pages", totals->done, limits->pages))
        reached(crawl, "max_errors", totals->failed + totals->failed_items, limits->errors);
}

static int64_t resident_bytes(void)
{
    creel__buffer statm = {0};
    const char *resident = creel__buffer_read_file(&statm, "/proc/self/statm")
                               ? strchr(creel__buffer_text(&statm), ' ')
                               : NULL;
    int64_t pages = resident ? strtoll(resident, NULL, 10) : 0;

    creel__buffer_free(&statm);
    return pages * sysconf(_SC_PAGESIZE);
}

static bool shed_store(creel__store *store, void *unused)
{
    store->results->shed(store);
    return true;
}

static void check_memory(creel_crawl *crawl)
{
    int64_t limit = crawl->limits.memory, near = (int64_t)((double)limit * near_limit);
    bool was_short = crawl->short_of_memory;

    if (resident_bytes() >= near) {
        creel_deferred_unref(creel__writer_ask(crawl->writer, shed_store, NULL, NULL));
        creel__downloader_shed(crawl->downloader);
#ifdef __GLIBC__
        malloc_trim(0);
#endif
    }

    int64_t used = resident_bytes();
    crawl->short_of_memory = used >= near;
    if (!crawl->short_of_memory)
        return;
    if (!was_short) {
        creel_log(CREEL_DEBUG, "near memory_limit: taking no new work");
        crawl->short_since = creel__now();
    }

    bool nothing_to_free = !(crawl->downloading + crawl->processing) &&
                           creel__now() - crawl->short_since >= shedding_seconds;
    if ((double)used >= (double)limit * at_limit || nothing_to_free)
        creel__crawl_end(crawl, CREEL__ABORTED,
                         "it needs more than memory_limit (%" PRId64
                         " MB); resume it with a higher one",
                         limit >> 20);
}

void creel__limits_check_resources(creel_crawl *crawl)
{
    if (crawl->ending != CREEL__RUNNING || !crawl->opened)
        return;
    if (crawl->limits.deadline && creel__now() >= crawl->limits.deadline)
        creel__crawl_end(crawl, CREEL__STOPPED, "reached max_time");
    else if (crawl->limits.memory)
        check_memory(crawl);
}

const char *creel__shortfall(creel__arena *arena, const creel__settings *settings, int64_t items,
                             int64_t failed)
{
    int64_t least_items = creel_value_int(creel__settings_get(settings, "min_items"), 0);
    int64_t most_failed = creel_value_int(creel__settings_get(settings, "max_failed"), INT64_MAX);

    if (items < least_items)
        return creel__arena_printf(
            arena, "%" PRId64 " items were stored, but min_items is %" PRId64, items, least_items);
    if (failed > most_failed)
        return creel__arena_printf(arena, "%" PRId64 " requests failed, but max_failed is %" PRId64,
                                   failed, most_failed);
    return NULL;
}

void creel__limits_judge(creel_crawl *crawl)
{
    const creel__totals *totals = &crawl->totals;

    if (crawl->ending == CREEL__ABORTED || crawl->ending == CREEL__NEVER_OPENED)
        crawl->failure = crawl->reason;
    else if (crawl->ending == CREEL__INTERRUPTED)
        crawl->failure = NULL;
    else if (crawl->ending == CREEL__FINISHED && !totals->done && !totals->items &&
             !crawl->frontier->done_elsewhere && totals->failed + totals->skipped)
        crawl->failure = totals->failed > creel_stats_get(crawl, "requests/failed/failed") +
                                              creel_stats_get(crawl, "requests/failed/misuse") +
                                              creel_stats_get(crawl, "requests/failed/crash") ||
                                 !totals->failed
                             ? "no start URL could be fetched"
                             : "every page failed";
    else
        crawl->failure = creel__shortfall(&crawl->arena, creel__crawl_setup(crawl)->settings,
                                          totals->items, totals->failed);
}
