/* progress.c: how far a crawl has come: a line kept up to date on a terminal, or else logged. */
#include "base/clock.h"
#include "base/log.h"
#include "base/plural.h"
#include "cli/terminal/waiting.h"
#include "cli/terminal/watch.h"

#include <event2/event.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define REDRAW_SECONDS 0.2
/* About how far back the rate looks. */
#define RATE_SECONDS 5.0

struct creel__watch {
    creel_crawl *crawl;
    struct event *timer;
    double sampled_at;
    int64_t settled;       /* at that time; negative until the crawl's counts are known */
    double pages, seconds; /* both fading, so their ratio is the recent rate */
};

const char *creel__grouped(creel__arena *arena, int64_t number)
{
    if (number > -1000 && number < 1000)
        return creel__arena_printf(arena, "%" PRId64, number);
    return creel__arena_printf(arena, "%s,%03d", creel__grouped(arena, number / 1000),
                               abs((int)(number % 1000)));
}

const char *creel__counted(creel__arena *arena, int64_t count, const char *noun)
{
    return creel__arena_printf(arena, "%s %s%s", creel__grouped(arena, count), noun,
                               creel__plural(count));
}

const char *creel__duration(creel__arena *arena, double seconds)
{
    int64_t whole = (int64_t)(fmin(seconds, 1e12) + 0.5);

    if (seconds < 10)
        return creel__arena_printf(arena, seconds < 1 ? "%.2f s" : "%.1f s", seconds);
    if (whole < 60)
        return creel__arena_printf(arena, "%d s", (int)whole);
    if (whole < 3600)
        return creel__arena_printf(arena, "%d min %d s", (int)whole / 60, (int)whole % 60);
    if (whole < 48 * 3600)
        return creel__arena_printf(arena, "%d h %d min", (int)whole / 3600, (int)whole / 60 % 60);
    return creel__arena_printf(arena, "%" PRId64 " days", whole / (24 * 3600));
}

/* Requests settled a second, lately. */
static double sample_rate(creel__watch *watch, const creel__progress *now)
{
    int64_t settled = now->done + now->failed + now->skipped;
    double time = creel__now(), elapsed = time - watch->sampled_at;
    double decay = exp(-elapsed / RATE_SECONDS);

    if (watch->settled >= 0) {
        watch->pages = watch->pages * decay + (double)(settled - watch->settled);
        watch->seconds = watch->seconds * decay + elapsed;
    }
    watch->settled = settled;
    watch->sampled_at = time;
    return watch->seconds > 0 ? watch->pages / watch->seconds : 0;
}

static const char *describe(creel__arena *arena, const creel__progress *now, double rate)
{
    const char *waiting = creel__waiting_phrase(arena, now->waiting, now->in_flight > 0);
    creel__buffer line = {0};

    /* A terminal cuts the line off, and at a standstill the reason is worth more than the rest. */
    if (waiting && creel__console_is_live() && !now->in_flight && rate < 0.5)
        return creel__arena_printf(
            arena, "%s done, %s, %s queued, %s failed", creel__grouped(arena, now->done), waiting,
            creel__grouped(arena, now->pending), creel__grouped(arena, now->failed));
    creel__buffer_printf(&line, "%s done, %s%s queued, %s failed, %s, ",
                         creel__grouped(arena, now->done), creel__grouped(arena, now->pending),
                         now->starting ? "+" : "", creel__grouped(arena, now->failed),
                         creel__counted(arena, now->items, "item"));
    if (rate < 100)
        creel__buffer_printf(&line, "%.1f/s", rate);
    else
        creel__buffer_printf(&line, "%s/s", creel__grouped(arena, (int64_t)rate));
    if (now->pending && rate > 0.005)
        creel__buffer_printf(&line, ", %s left",
                             creel__duration(arena, (double)now->pending / rate));
    if (waiting)
        creel__buffer_printf(&line, ", %s", waiting);
    return creel__buffer_move(&line, arena);
}

static void log_progress(creel__arena *arena, const creel__progress *now, double rate)
{
    creel_value *fields = creel__container_new(arena, CREEL_MAP);

    creel_value_set_text(fields, "event", "progress");
    creel_value_set_int(fields, "done", now->done);
    creel_value_set_int(fields, "pending", now->pending);
    creel_value_set_int(fields, "failed", now->failed);
    creel_value_set_int(fields, "skipped", now->skipped);
    creel_value_set_int(fields, "items", now->items);
    creel_value_set_int(fields, "in_flight", now->in_flight);
    creel_value_set_real(fields, "per_second", round(rate * 100) / 100);
    if (creel_value_count(now->waiting))
        creel_value_set_value(fields, "waiting", now->waiting);
    creel__console_event(CREEL_INFO, fields, describe(arena, now, rate));
}

static void tick(evutil_socket_t fd, short what, void *data)
{
    creel__watch *watch = data;
    creel__progress now = creel__crawl_progress(watch->crawl);
    double rate = sample_rate(watch, &now);
    creel__arena arena = {0};

    if (creel__console_is_live())
        creel__console_status(describe(&arena, &now, rate));
    else
        log_progress(&arena, &now, rate);
    creel__arena_clear(&arena);
}

/* Earlier runs' counts are known only once the crawl has opened, and must not pass for speed. */
static void on_opened(const creel_event *event, void *data)
{
    creel__watch *watch = data;
    creel__progress now = creel__crawl_progress(watch->crawl);

    watch->settled = -1;
    sample_rate(watch, &now);
}

creel__watch *creel__watch_start(struct event_base *base, creel_crawl *crawl, double log_every)
{
    if (!creel__log_enabled(CREEL_INFO))
        return NULL;

    creel__watch *watch = creel__calloc(sizeof *watch);
    double seconds = creel__console_is_live() ? REDRAW_SECONDS : log_every;
    struct timeval period = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)};

    watch->crawl = crawl;
    watch->settled = -1;
    watch->timer = event_new(base, -1, EV_PERSIST, tick, watch);
    event_add(watch->timer, &period);
    creel_on(crawl, CREEL_CRAWL_OPENED, on_opened, watch, NULL);
    return watch;
}

void creel__watch_stop(creel__watch *watch)
{
    if (!watch)
        return;
    creel__console_status(NULL);
    event_free(watch->timer);
    free(watch);
}
