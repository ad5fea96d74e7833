/* tick.c: the one place that decides what goes on next. Everything else only wakes it, so a burst
 * of events costs one look, and nothing starts work from inside other work. */
#include "engine/crawl/private.h"

#include "async/pool.h"
#include "async/timer.h"
#include "base/meter.h"

#include <stdlib.h>

static const double heartbeat_seconds = 0.1, memory_check_seconds = 0.01;
static const double network_check_seconds = 0.002;

enum {
    /* Starting many at once makes their bodies come in a burst, for which the pool then waits. */
    MOST_STARTS_PER_TICK = 4
};

static bool has_room(const creel_crawl *crawl)
{
    creel__job_load load = creel__jobs_load(crawl->jobs);

    return creel__running(&crawl->control) && !crawl->ticker.suspect &&
           !crawl->control.short_of_memory && !creel__hosts_cut_off(crawl->hosts) &&
           creel__limits_have_room(&crawl->limits, &load, creel__jobs_totals(crawl->jobs)->done,
                                   creel__hosts_active(crawl->hosts),
                                   creel__hosts_outages(crawl->hosts)) &&
           !creel__hosts_over_budget(crawl->hosts) && !creel__writer_behind(crawl->writer);
}

/* While the network's threads are behind, more hosts would only hold more connections open. */
static bool network_keeps_up(const creel_crawl *crawl)
{
    if (!creel__hosts_behind(crawl->hosts))
        return true;
    creel__timer_set(crawl->ticker.due, network_check_seconds);
    return false;
}

static const creel__suspect *suspect_of(const creel_crawl *crawl, const creel__queued *request)
{
    for (size_t i = 0; i < crawl->setup.suspect_count; i++) {
        const creel__suspect *suspect = &crawl->setup.suspects[i];

        if (memcmp(&suspect->fingerprint, &request->fingerprint, sizeof suspect->fingerprint) == 0)
            return suspect;
    }
    return NULL;
}

static creel_deferred *start_suspect(const creel_result *result, void *data)
{
    creel_crawl *crawl = data;

    crawl->ticker.suspect_step = CREEL__SUSPECT_RUNS;
    if (creel__running(&crawl->control))
        creel__page_start(crawl->jobs, crawl->ticker.suspect, NULL);
    return NULL;
}

/* It starts when the other pages have ended and are committed, and they go on when it has ended. */
static void advance_suspect(creel_crawl *crawl)
{
    creel__ticker *ticker = &crawl->ticker;
    creel__job_load load = creel__jobs_load(crawl->jobs);

    if (load.downloading || load.processing)
        return;
    if (ticker->suspect_step == CREEL__SUSPECT_WAITS) {
        ticker->suspect_step = CREEL__SUSPECT_COMMITS;
        creel_deferred_unref(
            creel_then(creel__writer_commit(crawl->writer), start_suspect, crawl, NULL));
    } else if (ticker->suspect_step == CREEL__SUSPECT_RUNS) {
        ticker->suspect_step = CREEL__SUSPECT_WAITS;
        ticker->suspect = NULL;
        creel__crawl_wake(crawl);
    }
}

static void start_pages(creel_crawl *crawl)
{
    size_t started = 0;

    for (creel__entry *entry; has_room(crawl) && network_keeps_up(crawl) &&
                              (entry = creel__scheduler_take(crawl->scheduler));) {
        const creel__suspect *suspect = suspect_of(crawl, creel__entry_request(entry));

        if (suspect && suspect->crashes == 1)
            crawl->ticker.suspect = entry;
        else
            creel__page_start(
                crawl->jobs, entry,
                suspect && suspect->crashes > 1
                    ? creel__arena_printf(&crawl->arena, "crashed twice: %s", suspect->cause)
                    : NULL);
        if (++started == MOST_STARTS_PER_TICK) {
            creel__crawl_wake(crawl);
            break;
        }
    }
    if (crawl->ticker.suspect)
        advance_suspect(crawl);
}

static void run_crawl(creel_crawl *crawl)
{
    int64_t now_ms = creel__wall_ms(), due_ms = creel__scheduler_advance(crawl->scheduler, now_ms);

    if (due_ms)
        creel__timer_set(crawl->ticker.due, (double)(due_ms - now_ms) / 1000);
    creel__crawl_check_counts(crawl);
    start_pages(crawl);
    if (crawl->frontier->ops->feed)
        crawl->frontier->ops->feed(crawl->frontier);
}

static bool is_drained(const creel_crawl *crawl)
{
    if (!creel__jobs_load(crawl->jobs).idle || crawl->control.starting)
        return false;
    return !creel__running(&crawl->control) || creel__frontier_exhausted(crawl->frontier);
}

static void on_tick(evutil_socket_t fd, short what, void *data)
{
    CREEL__METER(&creel__meters.engine);
    creel_crawl *crawl = data;
    creel__ticker *ticker = &crawl->ticker;

    ticker->tick_wanted = false;
    ticker->ticking = true;
    creel__jobs_pump(crawl->jobs);
    if (!creel__running(&crawl->control))
        creel__jobs_cancel(crawl->jobs, creel__now() >= crawl->grace_until);
    creel__hosts_pump(crawl->hosts);
    if (crawl->control.opened && creel__running(&crawl->control))
        run_crawl(crawl);
    if (ticker->drained && is_drained(crawl)) {
        creel_deferred *drained = ticker->drained;

        ticker->drained = NULL;
        creel_resolve(drained, NULL, NULL);
        creel_deferred_unref(drained);
    }
    ticker->ticking = false;
}

static void on_timer(evutil_socket_t fd, short what, void *crawl)
{
    creel__crawl_wake(crawl);
}

static void note_effort(creel_crawl *crawl)
{
    creel__ticker *ticker = &crawl->ticker;
    creel__job_load load = creel__jobs_load(crawl->jobs);
    double now = creel__now(), seconds = now - ticker->beat_at;
    double loop_cpu = creel__seconds_on(CLOCK_THREAD_CPUTIME_ID),
           cpu = creel__seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    bool wanted_slots =
        creel__scheduler_has_turns(crawl->scheduler) &&
        creel__limits_slots_full(&crawl->limits, &load, creel__hosts_active(crawl->hosts),
                                 creel__hosts_outages(crawl->hosts));

    if (ticker->beat_at)
        creel__effort_add(&ticker->effort, seconds, wanted_slots,
                          (loop_cpu - ticker->loop_cpu_at) / seconds,
                          (cpu - ticker->cpu_at) / seconds / (double)creel__core_count());
    ticker->effort.lacked_descriptors = creel__hosts_lacked_descriptors(crawl->hosts);
    ticker->beat_at = now;
    ticker->loop_cpu_at = loop_cpu;
    ticker->cpu_at = cpu;
}

static void on_heartbeat(evutil_socket_t fd, short what, void *data)
{
    creel_crawl *crawl = data;

    if (crawl->control.opened && creel__running(&crawl->control)) {
        note_effort(crawl);
        creel__survey_take(crawl);
    }
    creel__crawl_check_resources(crawl);
    creel__crawl_wake(crawl);
    creel__timer_set(crawl->ticker.heartbeat,
                     crawl->limits.memory ? memory_check_seconds : heartbeat_seconds);
}

void creel__tick_start(creel_crawl *crawl)
{
    crawl->ticker.tick = evtimer_new(crawl->control.base, on_tick, crawl);
    crawl->ticker.due = evtimer_new(crawl->control.base, on_timer, crawl);
    crawl->ticker.heartbeat = evtimer_new(crawl->control.base, on_heartbeat, crawl);
    creel__timer_set(crawl->ticker.heartbeat, heartbeat_seconds);
}

void creel__tick_stop(creel_crawl *crawl)
{
    if (!crawl->ticker.tick)
        return;
    event_free(crawl->ticker.tick);
    event_free(crawl->ticker.due);
    event_free(crawl->ticker.heartbeat);
    crawl->ticker.tick = NULL;
}

void creel__crawl_drain(creel_crawl *crawl)
{
    crawl->ticker.drained = creel_deferred_new(NULL, NULL, NULL);
    creel__crawl_wake(crawl);
    creel_await(creel_deferred_ref(crawl->ticker.drained));
}
