/* crawl.h: the crawl from the inside. */
#ifndef CREEL_ENGINE_CRAWL_CRAWL_H
#define CREEL_ENGINE_CRAWL_CRAWL_H

#include "engine/commit/secrets.h"
#include "engine/commit/writer.h"
#include "engine/hosts/hosts.h"
#include "engine/schedule/frontier.h"

#include <pthread.h>

typedef struct creel__callback {
    const char *name;
    creel_callback *function; /* NULL for the one named "", which only applies the rules */
    unsigned uses;            /* the derived forms that it last used */
    creel__meter meter;
} creel__callback;

typedef struct creel__handler {
    creel_signal signal;
    creel_signal_fn *function;
    void *data;
} creel__handler;

/* Settings that are read for every page. A limit of 0 is none. */
typedef struct creel__limits {
    size_t concurrency, per_host;
    double delay, delay_spread;
    uint32_t depth; /* UINT32_MAX for none */
    int64_t pages, items, errors, memory;
    double deadline;
} creel__limits;

typedef struct creel__totals {
    int64_t done, failed, skipped, items, failed_items;
} creel__totals;

#define CREEL__SOURCES_SPACE "pass/sources"

struct creel_crawl {
    creel__setup setup;
    creel__arena arena; /* the loop thread's */
    creel_spider spider;
    void *spider_data;
    creel_rules rules;
    CREEL__ARRAY(creel__callback) callbacks;
    creel__chain stages, chains[CREEL__HOOK_COUNT];
    CREEL__ARRAY(creel__handler) handlers;
    creel__limits limits;
    creel__secrets secrets;
    char decimal_mark;
    bool store_bodies, store_links;

    struct event_base *base;
    struct event *tick, *due, *heartbeat;
    creel__writer *writer;
    creel__pool *pool;
    creel__downloader *downloader;
    creel__frontier *frontier;
    struct creel__watchdog *watchdog;
    creel__scheduler scheduler;
    creel__hosts hosts;
    creel__budget budget;

    /* Guards what other threads read: the next three. Only the loop changes them. */
    pthread_mutex_t lock;
    creel__list jobs; /* all but the loose one */
    creel__table counts, state;
    creel__totals totals;
    creel__table queries, finished_sources;
    creel__job *loose;
    size_t downloading, parked, processing; /* pages */
    size_t decoding;
    creel__list large_bodies; /* that wait to be decompressed */
    creel__entry *suspect;    /* that runs alone, or will */
    bool suspect_started;
    int64_t scheduled; /* in this run */
    unsigned problems_logged;

    _Atomic creel__ending ending;
    const char *reason, *failure, *source_failure;
    double short_since; /* of memory */
    double grace_until; /* for jobs that outlast a stop */
    creel_deferred *quiet, *ended;
    bool loaded, opened, starting, closing, in_tick, tick_wanted, unflushed, short_of_memory,
        decoding_large;
};

/* crawl.c */
/* The first ending stands. */
CREEL_PRINTF(3, 4)
void creel__crawl_end(creel_crawl *crawl, creel__ending ending, const char *format, ...);

/* tick.c */
/* Has the crawl look, soon, at what can go on. */
void creel__crawl_wake(creel_crawl *crawl);
void creel__tick_start(creel_crawl *crawl);
void creel__tick_stop(creel_crawl *crawl);
/* Fires when no job is left, and either nothing is pending or the crawl is ending. */
CREEL_MUST_USE creel_deferred *creel__crawl_quiet(creel_crawl *crawl);

/* limits.c */
void creel__limits_configure(creel_crawl *crawl);
/* End the crawl if it has reached one: of the counts, or of time and memory. */
void creel__limits_check_counts(creel_crawl *crawl);
void creel__limits_check_resources(creel_crawl *crawl);
/* Sets `failure` if the crawl, which has ended, is not what was asked for. */
void creel__limits_judge(creel_crawl *crawl);

/* spider.c */
/* Reads the declaration. Returns NULL, or what is wrong with it. */
const char *creel__spider_configure(creel_crawl *crawl);
creel__callback *creel__callback_named(const creel_crawl *crawl, const char *name);
/* The name of `function`, or of the first callback for NULL. If it is not listed, fails the running
 * callback and gives NULL. */
const char *creel__callback_name(const creel_crawl *crawl, creel_callback *function);

/* start.c: runs the start sources, one after another. */
void creel__sources_start(creel_crawl *crawl);

/* keys.c: queues a key for writing, apart from any page. */
void creel__keys_put(creel_crawl *crawl, const char *space, const char *key,
                     const creel_value *value);
/* Succeeds with the value of that key, or for NULL with a map of all; read it with
 * creel_result_value. */
CREEL_MUST_USE creel_deferred *creel__keys_read(creel_crawl *crawl, const char *space,
                                                const char *key);

/* stats.c, state.c: fill the tables from the store. */
CREEL_MUST_USE creel_deferred *creel__counts_load(creel_crawl *crawl);
void creel__state_load(creel_crawl *crawl, const creel_value *values);
void creel__queries_apply(creel__job *job);

/* signals.c */
void creel__signal_send(const creel_event *event);
#define CREEL__SIGNAL(the_crawl, the_signal, ...)                                           \
    do {                                                                                    \
        if ((the_crawl)->handlers.count)                                                    \
            creel__signal_send(                                                             \
                &(creel_event){.signal = (the_signal), .crawl = (the_crawl), __VA_ARGS__}); \
    } while (0)

/* decompress.c */
void creel__decompress_pump(creel_crawl *crawl);

/* fetch.c: a fired Deferred that lends the response, which may be NULL. */
CREEL_MUST_USE creel_deferred *creel__lend_response(creel_response *res);

/* watchdog.c */
struct creel__watchdog *creel__watchdog_new(creel_crawl *crawl);
void creel__watchdog_free(struct creel__watchdog *watchdog);

#endif
