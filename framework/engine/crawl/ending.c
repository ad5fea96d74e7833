/* ending.c: the conditions that end a crawl early. */
#include "engine/crawl/private.h"

#include "base/clock.h"
#include "base/headroom.h"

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

    if (!name)
        return;
    crawl->at_limit |= creel__running(&crawl->control);
    creel__crawl_end(crawl, CREEL__STOPPED, "reached %s=%" PRId64, name,
                     creel_value_int(creel_setting(crawl, name), 0));
}

static bool shed_store(creel__store *store, void *unused)
{
    store->results->shed(store);
    return true;
}

static creel__memory_verdict judge_memory(const creel_crawl *crawl)
{
    creel__job_load load = creel__jobs_load(crawl->jobs);

    return creel__memory_judge(&crawl->limits, (int64_t)creel__resident_bytes(),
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
    if (crawl->limits.deadline && creel__now() >= crawl->limits.deadline) {
        crawl->at_limit = true;
        creel__crawl_end(crawl, CREEL__STOPPED, "reached max_time");
    } else if (crawl->limits.memory) {
        check_memory(crawl);
    }
}
