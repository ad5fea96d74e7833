/* lane.c: the network threads, and when there should be another. */
#include "net/lane.h"

#include "base/clock.h"
#include "net/lane_load.h"

#include <stdlib.h>

enum {
    FEWEST_SENDS = 64, /* between two measurements */
    /* A thread is never stopped, and a burst of new hosts should not start one. */
    OVERLOADS_IN_A_ROW = 3,
    THREAD_NICENESS = 3
};

static const double shortest_measurement = 0.1;

static void on_resume(creel__work *message)
{
    creel__lane *lane = CREEL__CONTAINER(message, creel__lane, resume);

    lane->resume_posted = false;
    creel__client_resume(lane->client);
}

static void on_shed(creel__work *message)
{
    creel__lane *lane = CREEL__CONTAINER(message, creel__lane, shed);

    lane->shed_posted = false;
    creel__client_shed(lane->client);
}

static void on_stop(creel__work *message)
{
    event_base_loopbreak(CREEL__CONTAINER(message, creel__lane, stop)->base);
}

static void *run_thread(void *lane)
{
    /* When cores are short, the pages that have come are dealt with before more hosts are opened.
     */
    creel__thread_give_way(THREAD_NICENESS);
    event_base_dispatch(((creel__lane *)lane)->base);
    return NULL;
}

static void free_lane(creel__lane *lane)
{
    creel__client_free(lane->client);
    creel__mailbox_free(lane->inbox);
    if (lane->base)
        event_base_free(lane->base);
    free(lane);
}

/* If the system has no thread to give, the lanes that there are carry on. */
static void add_thread(creel__lanes *lanes)
{
    creel__lane *lane = creel__malloc(sizeof *lane);
    struct event_config *config = event_config_new();

    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_PRECISE_TIMER |
                                      EVENT_BASE_FLAG_NO_CACHE_TIME);
    *lane = (creel__lane){.base = event_base_new_with_config(config),
                          .resume.done = on_resume,
                          .shed.done = on_shed,
                          .stop.done = on_stop};
    event_config_free(config);
    if (lane->base && (lane->inbox = creel__mailbox_new(lane->base))) {
        lane->client = creel__client_new(lane->base, lanes->shared, lanes->returned, lanes->owner);
        if (creel__thread_start(&lane->thread, run_thread, lane, "creel-net")) {
            lanes->threads[lanes->thread_count++] = lane;
            /* The loop would now be woken for every answer. */
            lanes->loop_batches |= creel__thread_begin_batching();
            return;
        }
    }
    free_lane(lane);
    lanes->most_threads = lanes->thread_count;
}

/* The seconds that the lane's thread has worked since this was last asked. */
static double take_cpu_seconds(creel__lane *lane)
{
    clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
    double before = lane->cpu_seconds;

    if (lane->inbox)
        pthread_getcpuclockid(lane->thread, &clock);
    lane->cpu_seconds = creel__seconds_on(clock);
    return lane->cpu_seconds - before;
}

void creel__lanes_open(creel__lanes *lanes, struct event_base *base)
{
    lanes->local.client = creel__client_new(base, lanes->shared, lanes->returned, lanes->owner);
    lanes->threads = creel__calloc(lanes->most_threads * sizeof(creel__lane *));
    lanes->measured_at = creel__now();
    lanes->process_cpu_seconds = creel__seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    take_cpu_seconds(&lanes->local);
}

void creel__lanes_note_send(creel__lanes *lanes, size_t busy_hosts)
{
    if (!lanes->follows_load || lanes->thread_count == lanes->most_threads ||
        ++lanes->sent < FEWEST_SENDS)
        return;

    double now = creel__now();

    if (now - lanes->measured_at < shortest_measurement)
        return;

    double process_cpu_seconds = creel__seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    creel__lane_load load = {
        .seconds = now - lanes->measured_at,
        .lanes_cpu_seconds = lanes->thread_count ? 0 : take_cpu_seconds(&lanes->local),
        .process_cpu_seconds = process_cpu_seconds - lanes->process_cpu_seconds,
        .threads = lanes->thread_count,
        .cores = creel__core_count(),
        .busy_hosts = busy_hosts};

    for (size_t i = 0; i < lanes->thread_count; i++)
        load.lanes_cpu_seconds += take_cpu_seconds(lanes->threads[i]);
    lanes->measured_at = now;
    lanes->process_cpu_seconds = process_cpu_seconds;
    lanes->sent = 0;
    lanes->overloads = creel__lane_load_wants_thread(&load) ? lanes->overloads + 1 : 0;
    if (lanes->overloads < OVERLOADS_IN_A_ROW)
        return;
    lanes->overloads = 0;
    add_thread(lanes);
}

creel__lane *creel__lanes_choose(creel__lanes *lanes)
{
    if (!lanes->follows_load && lanes->thread_count < lanes->most_threads)
        add_thread(lanes);

    creel__lane *best = lanes->thread_count ? lanes->threads[0] : &lanes->local;

    for (size_t i = 1; i < lanes->thread_count; i++) {
        if (lanes->threads[i]->transfers <= best->transfers)
            best = lanes->threads[i];
    }
    return best;
}

void creel__lanes_resume(creel__lanes *lanes)
{
    creel__client_resume(lanes->local.client);
    for (size_t i = 0; i < lanes->thread_count; i++) {
        if (!atomic_exchange(&lanes->threads[i]->resume_posted, true))
            creel__lane_post(lanes->threads[i], &lanes->threads[i]->resume);
    }
}

void creel__lanes_shed(creel__lanes *lanes)
{
    creel__client_shed(lanes->local.client);
    for (size_t i = 0; i < lanes->thread_count; i++) {
        if (!atomic_exchange(&lanes->threads[i]->shed_posted, true))
            creel__lane_post(lanes->threads[i], &lanes->threads[i]->shed);
    }
}

void creel__lanes_stop(creel__lanes *lanes)
{
    for (size_t i = 0; i < lanes->thread_count; i++) {
        creel__lane *lane = lanes->threads[i];

        creel__lane_post(lane, &lane->stop);
        pthread_join(lane->thread, NULL);
        creel__mailbox_free(lane->inbox);
        lane->inbox = NULL;
    }
    if (lanes->loop_batches)
        creel__thread_end_batching();
}

void creel__lanes_close(creel__lanes *lanes)
{
    for (size_t i = 0; i < lanes->thread_count; i++)
        free_lane(lanes->threads[i]);
    free(lanes->threads);
    creel__client_free(lanes->local.client);
}
