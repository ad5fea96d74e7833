/* engine.h: how the layers above set a crawl up, run it and watch it. All on the loop thread. */
#ifndef CREEL_ENGINE_CRAWL_ENGINE_H
#define CREEL_ENGINE_CRAWL_ENGINE_H

#include "base/settings.h"
#include "engine/commit/store.h"
#include "http/secrets.h"
#include "text/url.h"

#include <creel/creel.h>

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

typedef struct creel__frontier creel__frontier;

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
    const creel_spider *spider; /* as the plugin declared it, whatever its size */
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
    void *app;
} creel__setup;

creel_crawl *creel__crawl_new(void);
/* Before it is run, or after its Deferred has fired. */
void creel__crawl_free(creel_crawl *crawl);
creel__setup *creel__crawl_setup(creel_crawl *crawl);
/* `declaration` is the struct for that kind. An `order` of 0 keeps its own. */
void creel__crawl_add_stage(creel_crawl *crawl, creel_kind kind, const void *declaration,
                            int order);
/* The same for one of Creel's own. */
void creel__crawl_add_built_in(creel_crawl *crawl, creel_kind kind, const void *declaration,
                               int order);
/* Whether the spider lists a callback of that name; "" always counts. */
bool creel__spider_has_callback(const creel_spider *spider, const char *name);

/* Succeeds, however the crawl ends, once all is committed and its threads and events are gone. */
CREEL_MUST_USE creel_deferred *creel__crawl_run(creel_crawl *crawl, struct event_base *base);
/* Stops within seconds, as for Ctrl-C. */
void creel__crawl_interrupt(creel_crawl *crawl);

typedef enum creel__ending {
    CREEL__RUNNING,
    CREEL__FINISHED, /* nothing is left to do in this pass */
    CREEL__STOPPED,  /* a limit was reached, or creel_stop called */
    CREEL__INTERRUPTED,
    CREEL__ABORTED,
    CREEL__NEVER_OPENED /* an open hook failed, or the spider is unsound; nothing was fetched */
} creel__ending;

/* The counts are for the whole pass. They are also the counters "requests/done", "requests/failed",
 * "requests/skipped" and "items/scraped". Others are "items/dropped/REASON", "items/failed",
 * "requests/dropped/REASON" (before or after queueing), "requests/failed/CODE", "retries",
 * "downloads", "downloads/bytes", "downloads/status/N", "downloads/failed/CODE", "warnings" and
 * "pages/bad_bytes" (pages that were not valid in their charset). */
typedef struct creel__progress {
    creel__ending ending;
    const char *reason; /* of the ending, in words */
    /* Why the exit status is 1, or NULL. A finished crawl can have one: no start URL could be
     * fetched, or `min_items` or `max_failed` was not kept. */
    const char *failure;
    int64_t done, failed, skipped, pending, items;
    int64_t in_flight;
    bool starting; /* a start source is still running */
} creel__progress;

creel__progress creel__crawl_progress(const creel_crawl *crawl);
/* How those counts break `min_items` or `max_failed`, or NULL. */
const char *creel__shortfall(creel__arena *arena, const creel__settings *settings, int64_t items,
                             int64_t failed);
/* Each counter of the pass, in no order. */
void creel__crawl_each_count(const creel_crawl *crawl,
                             void (*visit)(const creel__count *count, void *data), void *data);
/* The CSS and XPath queries that ran in this run and never matched; ends with NULL. */
const char **creel__crawl_unmatched_queries(creel_crawl *crawl);

/* What the calling thread is working on. */
typedef struct creel__crash_site {
    const char *url;   /* of the page; NULL outside one */
    const char *where; /* the callback, hook or stage, or NULL */
    creel__fingerprint fingerprint;
} creel__crash_site;

/* Safe in a signal handler. */
creel__crash_site creel__current_site(void);

/* For code in this layer that follows links which it has resolved already. As creel_follow, and it
 * borrows the URL's text from the response's arena or the current scope's. */
creel_request *creel__follow_url(creel_response *res, const creel__url *url,
                                 creel_callback *callback);
/* Follows the links that the rules take. Runs after the callback, on its thread and in its scope.
 */
void creel__rules_apply(const creel_rules *rules, creel_response *res);
/* NULL if the rules are sound, or else what is wrong, in the arena. */
const char *creel__rules_check(const creel_rules *rules, creel__arena *arena);

#endif
