/* job.h: runs the spider's and the stages' code, one job at a time.
 *
 * A job is a page, an inner fetch or a task (a hook or background work). All that it causes stays
 * private until it is submitted, in one step that never waits; a cancelled job leaves nothing. This
 * module also holds the public functions that such code calls. */
#ifndef CREEL_ENGINE_JOB_JOB_H
#define CREEL_ENGINE_JOB_JOB_H

#include "engine/hosts/hosts.h"
#include "engine/job/blueprint.h"
#include "engine/schedule/schedule.h"

/* All of a crawl's jobs. A creel_crawl begins with a pointer to this, which is how the public
 * functions find it. */
typedef struct creel__jobs creel__jobs;

/* What jobs work with. It outlives them. */
typedef struct creel__job_context {
    const creel__control *control;
    creel__blueprint *blueprint;
    const creel__secrets *secrets;
    const creel__store *store;
    creel__writer *writer;
    creel__ledger *ledger;
    creel__hosts *hosts;
    creel__scheduler *scheduler;
    creel__frontier *frontier;
    void (*submitted)(creel_crawl *crawl); /* a job has been */
} creel__job_context;

/* For the whole pass. */
typedef struct creel__totals {
    int64_t done, failed, skipped, items, failed_items;
} creel__totals;

typedef struct creel__job_load {
    size_t downloading;     /* pages that are not yet through the downloader middlewares */
    size_t waiting;         /* those of them that wait for their host */
    size_t processing;      /* pages that are through */
    size_t waiting_fetches; /* inner fetches that wait for their host */
    int64_t scheduled;      /* requests, in this run */
    bool backlogged;        /* bodies are waiting for the pool to have room */
    bool idle;              /* no job is left, and nothing waits to be submitted */
} creel__job_load;

/* What the calling thread is working on. */
typedef struct creel__crash_site {
    const char *url;   /* of the page; NULL outside one */
    const char *where; /* the callback, hook or stage, or NULL */
    creel__fingerprint fingerprint;
} creel__crash_site;

/* Safe in a signal handler. */
creel__crash_site creel__current_site(void);

/* Makes the blueprint ready to run. Returns NULL, or what is wrong with it. */
const char *creel__blueprint_finish(creel__blueprint *blueprint, creel_crawl *crawl);

/* Their life: new, open, close, stop and free. Between the last two they can only be asked. */
creel__jobs *creel__jobs_new(const creel__job_context *context);
/* Reads the totals from the ledger, which is loaded. */
void creel__jobs_open(creel__jobs *jobs);
/* None may be left. From now on nothing can be submitted. */
void creel__jobs_close(creel__jobs *jobs);
/* Ends their threads. */
void creel__jobs_stop(creel__jobs *jobs);
void creel__jobs_free(creel__jobs *jobs);

/* With a `failure`, the page fails as crashed without being fetched. */
void creel__page_start(creel__jobs *jobs, creel__entry *entry, const char *failure);
/* Fires once the task's outcome is submitted. A failure is recorded, and passed on. */
CREEL_MUST_USE creel_deferred *creel__task_start(creel_crawl *crawl, const char *name,
                                                 creel_task_fn *task, void *data);
/* The same for a start source, whose failure is only passed on. If it succeeds, its name is put in
 * CREEL__SOURCES_SPACE with its last requests. */
CREEL_MUST_USE creel_deferred *creel__source_start(creel_crawl *crawl, const char *name,
                                                   creel_task_fn *task, void *data);
#define CREEL__SOURCES_SPACE "pass/sources"

/* Submits what running tasks have made so far, and starts work that waited for memory. */
void creel__jobs_pump(creel__jobs *jobs);
/* Jobs that close the crawl, or that asked for the stop, are spared unless `all` is set. */
void creel__jobs_cancel(creel__jobs *jobs, bool all);

/* From a coroutine: these run the hooks of the spider and the stages. A failed open hook ends the
 * crawl. `drain` waits until no job is left, and a close hook's failure can change `*reason`. */
void creel__hooks_open(creel__jobs *jobs);
void creel__hooks_idle(creel__jobs *jobs);
void creel__hooks_close(creel__jobs *jobs, const char *const *reason,
                        void (*drain)(creel_crawl *crawl));
void creel__hooks_announce(creel__jobs *jobs, creel_signal signal, const char *reason);

const creel__totals *creel__jobs_totals(const creel__jobs *jobs);
/* What each job waits for. A stage or a callback is named if a page was with it at the last call
 * too. */
void creel__jobs_explain(creel__jobs *jobs, creel__wait_visitor *visit, void *data);
creel__job_load creel__jobs_load(const creel__jobs *jobs);
/* The CSS and XPath queries that ran in this run and never matched; ends with NULL. */
const char **creel__jobs_unmatched_queries(const creel__jobs *jobs, creel__arena *arena);
/* When creel__meters.on was set for a crawl that has ended: sets a map of "working" and "waiting"
 * seconds in `parts` for each of "network", "parsing", "callback NAME", "stage NAME", "storage" and
 * "engine" that took any. */
void creel__profile_read(const creel__blueprint *blueprint, creel_value *parts);

#endif
