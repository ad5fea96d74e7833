/* job.h: one piece of work, and the outcome that it is building.
 *
 * A job lives in its scope's arena, so a chained step that outlives it still finds it, closed. It
 * belongs to the loop thread, but for the time that it is away on the pool. */
#ifndef CREEL_ENGINE_JOB_JOB_H
#define CREEL_ENGINE_JOB_JOB_H

#include "async/deferred.h"
#include "async/pool.h"
#include "engine/job/stage.h"
#include "engine/schedule/scheduler.h"
#include "http/response.h"

typedef struct creel__job creel__job;

/* Where a state machine waits for a hook. */
typedef struct creel__wait {
    creel_deferred *deferred; /* NULL unless it is waiting */
    /* Called in the scope that waited; the result is lent. */
    void (*resume)(struct creel__wait *wait, const creel_result *result);
} creel__wait;

/* The result, which the caller unrefs, if there is one already; or else NULL, and `resume` gets it
 * later. A failure that the hook left on the current scope replaces its result. */
const creel_result *creel__wait_for(creel__wait *wait, CREEL_TAKES creel_deferred *deferred);

/* A request's way through the downloader middlewares, redirects included. */
typedef struct creel__attempt {
    creel__wait wait;
    void (*ended)(creel__job *job);
    uint64_t skipped_stages;
    const creel_request *hop; /* the original, or where a redirect has led */
    creel_request *request;   /* the copy of it that middlewares edit */
    creel__hook hook;
    size_t index;
    bool repeated; /* it has started over because of an outage */

    /* How it ended: to be retried, with a failure, or else with a response. */
    const char *retry_reason;
    double retry_seconds;
    const creel_result *failure;
    creel_response *response;

    struct creel__host *host;
    struct creel__transfer *transfer;
    struct creel__outage *probing;
    const creel_request *stand_in; /* what that probe sends, if not the request itself */
    creel_code silence;            /* a failure that may yet be put down to an outage */
    const char *silence_message;
    bool excused; /* one has been */
    creel__list *parked_in;
    creel__link parked;
} creel__attempt;

/* A change to the spider's state: a packed value, or else an amount to add. */
typedef struct creel__change {
    const char *key;
    creel__span packed;
    int64_t amount;
} creel__change;

/* An item's way through the pipeline. */
typedef struct creel__passage {
    creel__wait wait;
    creel__job *job;
    creel_item *item;
    size_t index;
    bool dropped;
} creel__passage;

typedef struct creel__query_use {
    const char *query;
    bool matched;
} creel__query_use;

typedef enum creel__job_kind {
    CREEL__PAGE,
    CREEL__FETCH, /* an inner fetch */
    CREEL__TASK,  /* a hook, a start source or background work */
    CREEL__LOOSE  /* the crawl's one job for what belongs to no other */
} creel__job_kind;

struct creel__job {
    creel__owner owner;
    creel_crawl *crawl;
    creel__job_kind kind;
    creel__link link;
    creel__scope *scope;
    creel__scope *callback_scope;
    creel__arena *arena;     /* the callback's, once there is one; it lasts until the job closes */
    creel__outcome *outcome; /* NULL once it is closed */
    creel_deferred *done;    /* of a fetch or a task */

    creel__crash_site site; /* the page that it is, or fetches for */
    creel__entry *entry;
    creel_request *request;
    creel__attempt attempt;
    creel_response *response;
    size_t held_bytes; /* of the body budget */

    creel__wait wait;
    creel__work work;
    int step;
    size_t index;
    const creel_result *failure;
    struct creel__callback *callback;
    creel_task_fn *task;
    void *task_data;
    const char *source_name; /* if the task is a start source */

    CREEL__ARRAY(creel_request *) requests; /* NULL where one was dropped */
    CREEL__ARRAY(creel__passage *) passages;
    CREEL__ARRAY(creel__query_use) queries;
    size_t next_request, next_passage, waiting_passages;
    /* These two live in the outcome's arena, and leave with it when a task is flushed. */
    CREEL__ARRAY(creel_request *) starts;
    CREEL__ARRAY(creel__change) changes;
    size_t kept_changes, kept_counts; /* what a failure does not take back */
    uint64_t unfiltered;              /* how many dont-filter requests it has scheduled */
    const char *stop_reason, *abort_reason;

    _Atomic(const char *) where; /* the stage whose hook is running, or the callback */
    _Atomic double busy_since;   /* 0 unless the watchdog should watch */
    bool away, cancelled, downloaded, from_public, unflushed;
    bool began_output, in_output, submitting;
    bool outlasts_stop; /* it closes the crawl, or asked for the stop */
    bool quiet;         /* its failure is reported by whoever waits for it */
};

static inline creel__job *creel__job_of(const creel__attempt *attempt)
{
    return CREEL__CONTAINER(attempt, creel__job, attempt);
}

/* job.c */
creel__job *creel__job_new(creel_crawl *crawl, creel__job_kind kind);
/* Ends the job, discarding any outcome that it still has. */
void creel__job_close(creel__job *job);
/* It will end soon, with its outcome discarded. */
void creel__job_cancel(creel__job *job);
/* Whether it must give up: it is cancelled, or the crawl is stopping. */
bool creel__job_doomed(const creel__job *job);
/* The open job that the running code works for, or NULL. */
creel__job *creel__job_running(void);
/* The job that the running code began under, even if it has moved on, while its crawl runs. */
const creel__job *creel__job_behind(void);
/* The same as creel__job_running, or else the crawl's loose job. NULL if the crawl is not running.
 */
creel__job *creel__job_current(const creel_crawl *crawl);
/* Runs `action` in the job's scope, which outlives the call even if the job closes. */
void creel__job_act(creel__job *job, void (*action)(creel__job *job));
/* Calls a stage's hook for the job. */
creel_deferred *creel__job_call(creel__job *job, const creel__call *call);
/* Logs it, and records it in creel_errors. `item` may be NULL. */
void creel__job_report(creel__job *job, creel_level level, creel_code code, const char *message,
                       const creel_item *item);
/* The job owns the response from now on. */
creel_response *creel__job_adopt(creel__job *job, creel_response *res);
/* Sets how much of the body budget the job holds. */
void creel__job_hold(creel__job *job, size_t bytes);
/* False, having failed the running callback, if that is parallel. */
bool creel__on_loop(const char *function);

/* attempt.c: `ended` runs in the job's scope, perhaps before this returns. */
void creel__attempt_start(creel__job *job, void (*ended)(creel__job *job));
void creel__attempt_cancel(creel__attempt *attempt);
/* How the wait for a transfer ends: it is over, it must begin again, or it failed for good. */
void creel__attempt_downloaded(creel__attempt *attempt, creel_response *res, creel_code code,
                               const char *message);
void creel__attempt_repeat(creel__attempt *attempt);
void creel__attempt_give_up(creel__attempt *attempt, creel_code code, const char *message);
/* Puts the attempt in a list of those that wait, or with NULL takes it out. */
void creel__attempt_park(creel__attempt *attempt, creel__list *list);

/* page.c */
void creel__page_start(creel_crawl *crawl, creel__entry *entry, const creel__suspect *suspect);

/* callback.c */
/* Takes a downloaded page from the spider middlewares to submission. */
void creel__page_process(creel__job *job);
/* The same for a task, which has no page. Fires once its outcome is submitted. */
CREEL_MUST_USE creel_deferred *creel__task_start(creel_crawl *crawl, const char *name, bool quiet,
                                                 creel_task_fn *task, CREEL_TAKES void *data,
                                                 creel_free_fn *free_data);
/* Runs `run` on the pool, and then `done` on the loop. */
void creel__job_send_away(creel__job *job, void (*run)(creel__work *work),
                          void (*done)(creel__work *work));

/* output.c: takes the job's requests and items through their hooks, and submits it. */
void creel__job_output(creel__job *job);
creel_item *creel__job_add_item(creel__job *job, const char *type, size_t first_stage);

/* archive.c: what store_bodies and store_links keep. Then calls the job's `work.done`. */
bool creel__archive_wanted(const creel__job *job);
void creel__archive_run(creel__work *work);

/* submit.c */
/* Submits the outcome and closes the job. */
void creel__job_submit(creel__job *job);
/* Submits a task's start requests, state and counts so far; it carries on with a new outcome. */
void creel__job_flush(creel__job *job);
/* Has that done once the task next waits. */
void creel__job_flush_soon(creel__job *job);
/* Takes back the rows, requests, state and counts of a callback. */
void creel__job_take_back(creel__job *job);

/* stats.c: `name` must last until the outcome is written. */
void creel__job_count(creel__job *job, const char *name, int64_t amount);
void creel__job_count_by(creel__job *job, const char *prefix, const char *suffix);
void creel__counts_apply(creel_crawl *crawl, const creel__outcome *outcome);

/* state.c: applies the job's changes, and puts the new values in its outcome. */
void creel__state_apply(creel__job *job);

#endif
