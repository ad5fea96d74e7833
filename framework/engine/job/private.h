/* private.h: a job from the inside, for the files of this module.
 *
 * A job lives in its scope's arena, so a chained step that outlives it still finds it, closed. It
 * belongs to the loop thread, but for the time that it is on the pool. */
#ifndef CREEL_ENGINE_JOB_PRIVATE_H
#define CREEL_ENGINE_JOB_PRIVATE_H

#include "async/deferred.h"
#include "async/pool.h"
#include "base/list.h"
#include "base/table.h"
#include "engine/job/stage.h"
#include "http/response.h"
#include "text/url_params.h"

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

/* Makes `*held` a reference to `failure`, or NULL, in place of what it was. */
static inline void creel__set_failure(const creel_result **held, const creel_result *failure)
{
    const creel_result *old = *held;

    *held = failure ? creel__result_ref(failure) : NULL;
    if (old)
        creel__result_unref(old);
}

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

    creel__download *download; /* NULL until one is needed */

    size_t packing;                         /* its exchanges that are on the pool */
    void (*after_packing)(creel__job *job); /* what waits for them, or NULL */
} creel__attempt;

/* A change to the spider's state: a packed value, or else an amount to add. */
typedef struct creel__change {
    const char *key;
    creel__span packed;
    int64_t amount;
} creel__change;

/* An item's way through the pipeline. */
typedef struct creel__item_flow {
    creel__wait wait;
    creel__job *job;
    creel_item *item;
    size_t index;
    bool dropped;
} creel__item_flow;

typedef struct creel__query_use {
    const char *query;
    bool matched;
} creel__query_use;

typedef enum creel__job_kind {
    CREEL__PAGE,
    CREEL__FETCH,    /* an inner fetch */
    CREEL__TASK,     /* a hook, a start source or background work */
    CREEL__CATCH_ALL /* the crawl's one job for what belongs to no other */
} creel__job_kind;

/* callback.c: the way through the spider middlewares and the callback, or the task. */
typedef struct creel__handling {
    int step;
    size_t index;
    creel__callback *callback;
    creel_task_fn *task;
    void *task_data;
    const char *source_name; /* if the task is a start source */
    bool caller_reports_failure;
} creel__handling;

/* output.c: what the callback made, on its way through the hooks. */
typedef struct creel__output {
    CREEL__ARRAY(creel_request *) requests; /* NULL where one was dropped */
    CREEL__ARRAY(creel__item_flow *) items;
    size_t next_request, next_item, waiting_items;
    size_t index; /* in the chain, of the request in hand */
    bool begun, running;
} creel__output;

/* draft.c: the rest of what submission puts into the outcome, or does with it. */
typedef struct creel__draft {
    /* These two live in the outcome's arena, and leave with it when a task is flushed. */
    CREEL__ARRAY(creel_request *) starts;
    CREEL__ARRAY(creel__change) changes;
    CREEL__ARRAY(creel__query_use) queries;
    size_t kept_changes, kept_counts; /* what a failure does not take back */
    uint64_t unfiltered;              /* how many dont-filter requests it has scheduled */
    const char *stop_reason, *abort_reason;
    bool needs_flush, submitting;
} creel__draft;

struct creel__job {
    creel__owner owner;
    creel__jobs *jobs;
    creel__job_kind kind;
    creel__link link;
    creel__scope *scope;
    creel__scope *callback_scope;
    creel__arena *arena;     /* the callback's, once there is one; it lasts until the job closes */
    creel__outcome *outcome; /* NULL once it is closed */
    creel_deferred *done;    /* of a fetch or a task */

    creel__crash_site site; /* the page that it is, or fetches for */
    int64_t page_id;        /* likewise; 0 if there is none */
    creel__entry *entry;
    CREEL__ARRAY(creel__host *) hosts; /* of its hops, whose stages' data must stay in memory */
    creel_request *request;
    creel_response *response;
    const creel_result *failure;
    size_t held_bytes; /* of the body budget */
    creel__wait wait;
    const char *storing_failure; /* why the response or its links could not be kept, or NULL */
    creel__work work;

    creel__attempt attempt;
    creel__handling handling;
    creel__output output;
    creel__draft draft;

    _Atomic(const char *) where; /* the stage whose hook is running, or the callback */
    const char *surveyed_where;  /* what that was at the last creel__jobs_explain */
    _Atomic double busy_since;   /* 0 unless the watchdog should watch */
    bool on_pool, cancelled, downloaded, from_public;
    bool outlasts_stop; /* it closes the crawl, or asked for the stop */
};

typedef struct creel__handler {
    creel_signal signal;
    creel_signal_fn *function;
    void *data;
} creel__handler;

struct creel__jobs {
    creel__job_context context;
    creel__arena arena;
    creel__pool *pool;
    struct creel__watchdog *watchdog;
    size_t memory_limit;
    char decimal_mark;
    creel__param_rules params;
    bool store_bodies, store_links;

    pthread_mutex_t lock; /* guards the next two */
    creel__list open;     /* all but the catch-all */
    unsigned problems_logged;

    creel__job *catch_all; /* NULL once nothing more can be submitted */
    creel__job_load load;
    creel__totals totals;
    creel__table queries;
    CREEL__ARRAY(creel__handler) handlers;
    bool needs_flush, spider_opened;

    /* decompress.c */
    size_t decoding;
    creel__list packed_bodies; /* that wait for the pool */
    creel__list large_bodies;  /* that wait for room */
    bool decoding_large;
};

static inline creel__jobs *creel__jobs_of(const creel_crawl *crawl)
{
    return crawl ? *(creel__jobs *const *)crawl : NULL;
}

static inline const creel__control *creel__job_control(const creel__job *job)
{
    return job->jobs->context.control;
}

static inline const creel__chain *creel__job_chain(const creel__job *job, creel__hook hook)
{
    return &job->jobs->context.blueprint->chains[hook];
}

static inline creel__seen *creel__job_seen(const creel__job *job)
{
    return &job->jobs->context.frontier->seen;
}

static inline creel__job *creel__job_of(const creel__attempt *attempt)
{
    return CREEL__CONTAINER(attempt, creel__job, attempt);
}

/* Each file below uses only those before it. */

/* draft.c */
/* `name` must last until the outcome is written, unless `copy` is set. */
void creel__job_add_count(creel__job *job, const char *name, bool copy, int64_t amount);
void creel__job_count(creel__job *job, const char *name, int64_t amount);
void creel__job_count_by(creel__job *job, const char *prefix, const char *suffix);
/* Has a task flushed once it next waits. */
void creel__job_flush_soon(creel__job *job);
/* Takes back the rows, requests, state and counts of a callback. */
void creel__job_take_back(creel__job *job);

/* job.c */
creel__job *creel__job_new(creel__jobs *jobs, creel__job_kind kind);
/* Ends the job, discarding any outcome that it still has. */
void creel__job_close(creel__job *job);
/* Whether it must give up: it is cancelled, or the crawl is stopping. */
bool creel__job_must_stop(const creel__job *job);
/* The open job that the running code works for, or NULL. */
creel__job *creel__job_running(void);
/* The job that the running code began under, even if it has moved on, while its crawl runs. */
const creel__job *creel__job_behind(void);
/* The same as creel__job_running, or else the crawl's catch-all job. NULL if the crawl is not
 * running.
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

/* Runs `run` on the pool, and then `done` on the loop. */
void creel__job_to_pool(creel__job *job, void (*run)(creel__work *work),
                        void (*done)(creel__work *work));

/* identity.c */
/* Applies strip_params and keep_params. */
void creel__strip_params(const creel__jobs *jobs, creel_request *req);
/* Makes the request's URL, stripped likewise, the one that the page claims. */
void creel__job_claim(creel__job *job, const creel_request *req);

/* signals.c */
void creel__signal_send(const creel_event *event);
#define CREEL__SIGNAL(job, the_signal, ...)                                                     \
    do {                                                                                        \
        if ((job)->jobs->handlers.count)                                                        \
            creel__signal_send(&(creel_event){                                                  \
                .signal = (the_signal), .crawl = creel__job_control(job)->crawl, __VA_ARGS__}); \
    } while (0)

/* archiving.c: adds the exchange to the outcome of the job `data`, and has the pool pack it. */
void creel__job_archive(void *data, CREEL_TAKES creel__exchange *exchange);

/* attempt.c */
/* `ended` runs in the job's scope, perhaps before this returns. */
void creel__attempt_start(creel__job *job, void (*ended)(creel__job *job));
/* It will end soon, with its outcome discarded. */
void creel__job_cancel(creel__job *job);

/* decompress.c */
void creel__decompress_pump(creel__jobs *jobs);

/* state.c: applies the job's changes, and puts the new values in its outcome. */
void creel__state_apply(creel__job *job);

/* stats.c */
void creel__queries_apply(creel__job *job);

/* submit.c */
/* Submits the outcome and closes the job. */
void creel__job_submit(creel__job *job);
/* Submits a task's start requests, state and counts so far; it carries on with a new outcome. */
void creel__job_flush(creel__job *job);

/* output.c: takes the job's requests and items through their hooks, and submits it. */
void creel__job_output(creel__job *job);
creel_item *creel__job_add_item(creel__job *job, const char *type, size_t first_stage);

/* follow.c: as creel_follow, for a link that is resolved already. It borrows the URL's text from
 * the response's arena or the current scope's. */
creel_request *creel__follow_url(creel_response *res, const creel__url *url,
                                 creel_callback *callback);

/* rules.c: follows the links that the rules take. Runs after the callback, on its thread and in its
 * scope. */
void creel__rules_apply(const creel_rules *rules, creel_response *res);

/* stored.c: what store_bodies and store_links keep. `run` is for the pool. */
bool creel__storing_wanted(const creel__job *job);
void creel__storing_run(creel__work *work);
/* Marks a result that holds a response. */
extern const creel__tag creel__response_tag;

/* callback.c */
/* Takes a downloaded page from the spider middlewares to submission. */
void creel__page_process(creel__job *job);
/* The same for a task, which has no page. Fires once its outcome is submitted. */
CREEL_MUST_USE creel_deferred *creel__task_run(creel__jobs *jobs, const char *name,
                                               creel__handling handling, creel_free_fn *free_data);

/* watchdog.c */
struct creel__watchdog *creel__watchdog_new(creel__jobs *jobs);
void creel__watchdog_free(struct creel__watchdog *watchdog);

#endif
