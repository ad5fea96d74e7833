/* tick.c: the one place that decides what goes on next. Everything else only wakes it, so a burst
 * of events costs one look, and nothing starts work from inside other work. */
#include "engine/crawl/crawl.h"

#include "async/timer.h"

#include <stdlib.h>

static const double heartbeat_seconds = 0.1, memory_check_seconds = 0.01;

enum {
    LEAST_PROCESSING = 16,
    /* Requests that wait out a host's delay hold no slot, but do hold memory. */
    MOST_PARKED = 5000,
    /* Starting many at once makes their bodies come in a burst, for which the pool then waits. */
    MOST_STARTS_PER_TICK = 4
};

void creel__crawl_wake(creel_crawl *crawl)
{
    if (crawl->tick_wanted || !crawl->tick)
        return;
    crawl->tick_wanted = true;
    /* From inside a tick, by way of a timer, or the loop would never get back to its sockets. */
    if (crawl->in_tick)
        creel__timer_set(crawl->tick, 0);
    else
        event_active(crawl->tick, EV_TIMEOUT, 0);
}

/* Runs `action` on each job that is there now; it may close any of them. */
static void each_job(creel_crawl *crawl, void (*action)(creel__job *job))
{
    creel__arena arena = {0};
    CREEL__ARRAY(creel__job *) jobs = {0};

    for (creel__link *link = crawl->jobs.first; link; link = link->next) {
        creel__job *job = CREEL__CONTAINER(link, creel__job, link);

        creel__scope_ref(job->scope);
        *CREEL__APPEND(&arena, jobs) = job;
    }
    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.list[i]->outcome)
            action(jobs.list[i]);
        creel__scope_unref(jobs.list[i]->scope);
    }
    creel__arena_clear(&arena);
}

static void flush_if_needed(creel__job *job)
{
    if (job->unflushed && !job->began_output &&
        (job->kind == CREEL__LOOSE || !creel__job_doomed(job)))
        creel__job_act(job, creel__job_flush);
}

static void cancel_if_due(creel__job *job)
{
    if (!job->outlasts_stop || creel__now() >= job->crawl->grace_until)
        creel__job_cancel(job);
}

static bool has_room(creel_crawl *crawl)
{
    const creel__limits *limits = &crawl->limits;
    size_t most_processing =
        limits->concurrency > LEAST_PROCESSING ? limits->concurrency : LEAST_PROCESSING;
    /* A page that waits for the robots.txt of a host that is down is not itself parked. */
    size_t most_downloading = limits->concurrency + crawl->hosts.outages.count * limits->per_host;
    int64_t pages = (int64_t)(crawl->downloading + crawl->processing);

    return crawl->ending == CREEL__RUNNING && !crawl->suspect && !crawl->short_of_memory &&
           crawl->hosts.active < limits->concurrency &&
           crawl->downloading - crawl->parked < most_downloading && crawl->parked < MOST_PARKED &&
           crawl->processing < most_processing &&
           crawl->budget.downloading + crawl->budget.held <= crawl->budget.limit &&
           (!limits->pages || crawl->totals.done + pages < limits->pages) &&
           !creel__writer_behind(crawl->writer);
}

static const creel__suspect *suspect_of(const creel_crawl *crawl, const creel__entry *entry)
{
    for (size_t i = 0; i < crawl->setup.suspect_count; i++) {
        const creel__suspect *suspect = &crawl->setup.suspects[i];

        if (memcmp(&suspect->fingerprint, &entry->request.fingerprint,
                   sizeof suspect->fingerprint) == 0)
            return suspect;
    }
    return NULL;
}

static creel_deferred *start_suspect(const creel_result *result, void *data)
{
    creel_crawl *crawl = data;

    if (crawl->ending == CREEL__RUNNING)
        creel__page_start(crawl, crawl->suspect, NULL);
    return NULL;
}

static void start_pages(creel_crawl *crawl)
{
    size_t started = 0;

    for (creel__entry *entry;
         has_room(crawl) && (entry = creel__scheduler_take(&crawl->scheduler));) {
        const creel__suspect *suspect = suspect_of(crawl, entry);

        if (suspect && suspect->crashes == 1)
            crawl->suspect = entry;
        else
            creel__page_start(crawl, entry, suspect);
        if (++started == MOST_STARTS_PER_TICK) {
            creel__crawl_wake(crawl);
            break;
        }
    }
    if (crawl->suspect && !crawl->suspect_started && !crawl->downloading && !crawl->processing) {
        crawl->suspect_started = true;
        creel_deferred_unref(
            creel_then(creel__writer_commit(crawl->writer), start_suspect, crawl, NULL));
    }
}

static void run_crawl(creel_crawl *crawl)
{
    if (crawl->scheduler.delayed.count) {
        int64_t now_ms = creel__wall_ms(),
                due_ms = creel__scheduler_advance(&crawl->scheduler, now_ms);

        if (due_ms)
            creel__timer_set(crawl->due, (double)(due_ms - now_ms) / 1000);
    }
    creel__limits_check_counts(crawl);
    start_pages(crawl);
    crawl->frontier->ops->feed(crawl->frontier);
}

static bool is_quiet(const creel_crawl *crawl)
{
    if (crawl->jobs.first || crawl->decoding || crawl->starting || crawl->unflushed)
        return false;
    return crawl->ending != CREEL__RUNNING || crawl->frontier->ops->exhausted(crawl->frontier);
}

static void on_tick(evutil_socket_t fd, short what, void *data)
{
    CREEL__METER(&creel__meters.engine);
    creel_crawl *crawl = data;

    crawl->tick_wanted = false;
    crawl->in_tick = true;
    if (crawl->unflushed) {
        crawl->unflushed = false;
        each_job(crawl, flush_if_needed);
        flush_if_needed(crawl->loose);
    }
    if (crawl->ending != CREEL__RUNNING)
        each_job(crawl, cancel_if_due);
    creel__hosts_pump(crawl);
    creel__downloader_review_budget(crawl->downloader);
    creel__decompress_pump(crawl);
    if (crawl->opened && crawl->ending == CREEL__RUNNING)
        run_crawl(crawl);
    if (crawl->quiet && is_quiet(crawl)) {
        creel_deferred *quiet = crawl->quiet;

        crawl->quiet = NULL;
        creel_resolve(quiet, NULL, NULL);
        creel_deferred_unref(quiet);
    }
    crawl->in_tick = false;
}

static void on_timer(evutil_socket_t fd, short what, void *crawl)
{
    creel__crawl_wake(crawl);
}

static void on_heartbeat(evutil_socket_t fd, short what, void *data)
{
    creel_crawl *crawl = data;

    creel__limits_check_resources(crawl);
    creel__crawl_wake(crawl);
    creel__timer_set(crawl->heartbeat,
                     crawl->limits.memory ? memory_check_seconds : heartbeat_seconds);
}

void creel__tick_start(creel_crawl *crawl)
{
    crawl->tick = evtimer_new(crawl->base, on_tick, crawl);
    crawl->due = evtimer_new(crawl->base, on_timer, crawl);
    crawl->heartbeat = evtimer_new(crawl->base, on_heartbeat, crawl);
    creel__timer_set(crawl->heartbeat, heartbeat_seconds);
}

void creel__tick_stop(creel_crawl *crawl)
{
    if (!crawl->tick)
        return;
    event_free(crawl->tick);
    event_free(crawl->due);
    event_free(crawl->heartbeat);
    crawl->tick = NULL;
}

creel_deferred *creel__crawl_quiet(creel_crawl *crawl)
{
    crawl->quiet = creel_deferred_new(NULL, NULL, NULL);
    creel__crawl_wake(crawl);
    return creel_deferred_ref(crawl->quiet);
}
