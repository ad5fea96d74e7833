/* ending.c: the conditions that end a crawl early, and those that make its end a failure. */
#include "engine/crawl/private.h"

#include "base/clock.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

void creel__crawl_check_counts(creel_crawl *crawl)
{
    if (!crawl->control.opened)
        return;

    bool work_left = crawl->control.starting || !creel__frontier_exhausted(crawl->frontier);
    const char *name =
        creel__limit_reached(&crawl->limits, creel__jobs_totals(crawl->jobs), work_left);

    if (name)
        creel__crawl_end(crawl, CREEL__STOPPED, "reached %s=%" PRId64, name,
                         creel_value_int(creel_setting(crawl, name), 0));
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

static creel__memory_verdict judge_memory(const creel_crawl *crawl)
{
    creel__job_load load = creel__jobs_load(crawl->jobs);

    return creel__memory_judge(&crawl->limits, resident_bytes(),
                               crawl->control.short_of_memory ? creel__now() - crawl->short_since
                                                              : 0,
                               load.downloading + load.processing);
}

static void check_memory(creel_crawl *crawl)
{
    creel__memory_verdict verdict = judge_memory(crawl);

    if (verdict != CREEL__MEMORY_ENOUGH) {
        creel_deferred_unref(creel__writer_ask(crawl->writer, shed_store, NULL, NULL));
        creel__hosts_shed(crawl->hosts);
#ifdef __GLIBC__
        malloc_trim(0);
#endif
        verdict = judge_memory(crawl);
    }
    if (verdict != CREEL__MEMORY_ENOUGH && !crawl->control.short_of_memory) {
        creel_log(CREEL_DEBUG, "near memory_limit: taking no new work");
        crawl->short_since = creel__now();
    }
    crawl->control.short_of_memory = verdict != CREEL__MEMORY_ENOUGH;
    if (verdict == CREEL__MEMORY_SPENT)
        creel__crawl_end(crawl, CREEL__ABORTED,
                         "it needs more than memory_limit (%" PRId64
                         " MB); resume it with a higher one",
                         crawl->limits.memory >> 20);
}

void creel__crawl_check_resources(creel_crawl *crawl)
{
    if (!creel__running(&crawl->control) || !crawl->control.opened)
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

void creel__crawl_judge(creel_crawl *crawl)
{
    const creel__totals *totals = creel__jobs_totals(crawl->jobs);

    if (crawl->control.ending == CREEL__ABORTED || crawl->control.ending == CREEL__NEVER_OPENED)
        crawl->failure = crawl->reason;
    else if (crawl->control.ending == CREEL__INTERRUPTED)
        crawl->failure = NULL;
    else if (crawl->control.ending == CREEL__FINISHED && !totals->done && !totals->items &&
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
