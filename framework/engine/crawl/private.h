/* private.h: the crawl from the inside. */
#ifndef CREEL_ENGINE_CRAWL_PRIVATE_H
#define CREEL_ENGINE_CRAWL_PRIVATE_H

#include "engine/crawl/crawl.h"
#include "engine/crawl/limits.h"

/* tick.c */
typedef struct creel__ticker {
    struct event *tick, *due, *heartbeat;
    creel_deferred *drained;
    creel__entry *suspect; /* that runs alone, or will */
    enum {
        CREEL__SUSPECT_WAITS,
        CREEL__SUSPECT_COMMITS,
        CREEL__SUSPECT_RUNS
    } suspect_step;
    creel__effort effort;
    double beat_at, loop_cpu_at, cpu_at; /* at the last heartbeat */
    bool ticking, tick_wanted;
} creel__ticker;

/* waiting.c: the latest survey, and what of it is in the file, as JSON. */
typedef struct creel__survey {
    creel__arena arena;
    const creel_value *waiting;
    double taken_at, proxies_at;
    char *stored_waiting, *stored_proxies;
    bool writer_was_behind;
} creel__survey;

struct creel_crawl {
    creel__jobs *jobs; /* first, as job.h asks; NULL if the crawl never ran */
    creel__setup setup;
    creel__control control;
    creel__limits limits;
    creel__arena arena;
    creel__ticker ticker;
    creel__survey survey;

    creel__writer *writer;
    creel__ledger *ledger;
    creel__hosts *hosts;
    creel__scheduler *scheduler;
    creel__frontier *frontier;

    const creel_value *finished_sources; /* a map */
    const char *reason, *source_failure;
    bool at_limit;
    double short_since; /* of memory */
    double grace_until; /* for jobs that outlast a stop */
    creel_deferred *ended;
};

/* crawl.c: these two are the control's. */
void creel__crawl_wake(creel_crawl *crawl);
CREEL_PRINTF(3, 4)
void creel__crawl_end(creel_crawl *crawl, creel__ending ending, const char *format, ...);

/* ending.c */
/* End the crawl if it has reached a limit: of the counts, or of time and memory. */
void creel__crawl_check_counts(creel_crawl *crawl);
void creel__crawl_check_resources(creel_crawl *crawl);

/* waiting.c */
/* Takes a new survey, if it is time for one. */
void creel__survey_take(creel_crawl *crawl);
/* Stores the proxies' last state, and that nothing waits any more. */
void creel__survey_end(creel_crawl *crawl);

/* tick.c */
void creel__tick_start(creel_crawl *crawl);
void creel__tick_stop(creel_crawl *crawl);
/* From a coroutine: waits until no job is left, and either nothing is pending or the crawl is
 * ending. */
void creel__crawl_drain(creel_crawl *crawl);

/* sources.c: runs the start sources, one after another. */
void creel__sources_start(creel_crawl *crawl);

#endif
