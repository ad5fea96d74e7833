/* crawl.h: how the layers above set a crawl up, run it and watch it. All on the loop thread.
 *
 * The crawl owns the other modules. It alone decides when work starts and when the run ends. */
#ifndef CREEL_ENGINE_CRAWL_CRAWL_H
#define CREEL_ENGINE_CRAWL_CRAWL_H

#include "engine/job/job.h"

/* The settings that the engine itself reads. */
extern const creel_setting_row *const creel__engine_settings;

/* Where start requests come from. `run` is a coroutine that calls creel_start. Once it has returned
 * without creel_error, a source of that name does not run again in the pass; until then it runs
 * from the top in each run, and can keep its position with creel_state_set_int, which commits with
 * the requests made before the call. A source that fails leaves the crawl unfinished and failed. */
typedef struct creel__source {
    const char *name;
    void (*run)(creel_crawl *crawl, void *data);
    void *data;
} creel__source;

/* A request that the program was working on when it crashed. After one crash it runs alone, with
 * all before it committed; after two it fails without being fetched. */
typedef struct creel__suspect {
    creel__fingerprint fingerprint;
    unsigned crashes;
    const char *cause; /* for its error, such as "SIGSEGV in product" */
} creel__suspect;

/* Filled by whoever starts the crawl, with settings that it has checked. What it points to outlives
 * the crawl. */
typedef struct creel__setup {
    creel__blueprint *blueprint;
    const creel__settings *settings;
    const creel_value *args;       /* a map of text */
    _Atomic bool *args_read;       /* one for each of those, which creel_arg sets */
    const creel__secrets *secrets; /* already learnt, and never NULL */
    const char **start_urls;       /* ends with NULL */
    /* They run one after another, after the spider's start hook or its start URLs. */
    const creel__source *sources;
    size_t source_count;
    const creel__suspect *suspects;
    size_t suspect_count;
    creel__store *store;
    creel__frontier *frontier; /* NULL for the local one; the crawl frees it */
} creel__setup;

creel_crawl *creel__crawl_new(void);
/* Before it is run, or after its Deferred has fired. */
void creel__crawl_free(creel_crawl *crawl);
creel__setup *creel__crawl_setup(creel_crawl *crawl);

/* Succeeds, however the crawl ends, once all is committed and its threads and events are gone. */
CREEL_MUST_USE creel_deferred *creel__crawl_run(creel_crawl *crawl, struct event_base *base);
/* Stops within seconds, as for Ctrl-C. */
void creel__crawl_interrupt(creel_crawl *crawl);

/* The counts are for the whole pass. They are also the counters "requests/done", "requests/failed",
 * "requests/skipped" and "items/scraped". Others are "items/dropped/REASON", "items/failed",
 * "requests/dropped/REASON" (before or after queueing), "requests/failed/CODE", "retries",
 * "downloads", "downloads/bytes", "downloads/status/N", "downloads/failed/CODE", "warnings" and
 * "pages/bad_bytes" (pages that were not valid in their charset). */
typedef struct creel__progress {
    creel__ending ending;
    const char *reason;  /* of the ending, in words */
    bool at_limit;       /* a limit has stopped it, and not the spider */
    bool done_elsewhere; /* another worker has had a request succeed */
    int64_t done, failed, skipped, pending, items;
    int64_t in_flight;
    bool starting; /* a start source is still running */
    /* The default `concurrency` is what has held this run back. */
    bool wants_concurrency;
    /* Why it is waiting, as docs/commands.md describes for `creel status`; lent until the next turn
     * of the loop, and NULL unless it is running. */
    const creel_value *waiting;
} creel__progress;

creel__progress creel__crawl_progress(const creel_crawl *crawl);
/* The CSS and XPath queries that ran in this run and never matched; ends with NULL. */
const char **creel__crawl_unmatched_queries(creel_crawl *crawl);

#endif
