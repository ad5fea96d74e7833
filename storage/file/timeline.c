/* timeline.c: intervals double in width as a crawl goes on. Each keeps latency as a histogram,
 * since two histograms can be joined and two medians cannot. */
#include "storage/file/timeline.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIRST_WIDTH_MS = 25,
    MOST_INTERVALS = 160,
    FEWEST_WHEN_SMOOTHED = 64,
    REQUESTS_FOR_A_TREND = 200,
    /* A bin's middle is within 5% of all that it holds, from 1 microsecond to over an hour. */
    BINS_PER_DOUBLING = 8,
    BINS = 32 * BINS_PER_DOUBLING
};

typedef struct interval {
    int64_t requests, failed, timed;
    uint32_t latencies[BINS];
} interval;

typedef struct creel__timeline_run {
    int64_t started_ms, length_ms;
    interval *intervals;
    size_t count;
} run;

void creel__timeline_add_run(creel__timeline *timeline, int64_t started_ms)
{
    timeline->runs = creel__realloc(timeline->runs, (timeline->run_count + 1) * sizeof(run));
    timeline->runs[timeline->run_count++] = (run){.started_ms = started_ms > 0 ? started_ms : 0};
    timeline->width_ms = FIRST_WIDTH_MS;
}

static void join(interval *sum, const interval *part)
{
    sum->requests += part->requests;
    sum->failed += part->failed;
    sum->timed += part->timed;
    for (size_t i = 0; i < BINS; i++)
        sum->latencies[i] += part->latencies[i];
}

static void widen(creel__timeline *timeline)
{
    timeline->width_ms *= 2;
    timeline->interval_count = 0;
    for (run *each = timeline->runs; each < timeline->runs + timeline->run_count; each++) {
        for (size_t i = 1; i < each->count; i++) {
            if (i % 2)
                join(&each->intervals[i / 2], &each->intervals[i]);
            else
                each->intervals[i / 2] = each->intervals[i];
        }
        each->count = (each->count + 1) / 2;
        timeline->interval_count += each->count;
    }
}

static interval *interval_at(creel__timeline *timeline, int64_t at_ms)
{
    if (!timeline->run_count)
        creel__timeline_add_run(timeline, at_ms);

    run *its = &timeline->runs[timeline->run_count - 1];
    while (its > timeline->runs && its->started_ms > at_ms)
        its--;

    int64_t offset_ms = at_ms > its->started_ms ? at_ms - its->started_ms : 0;
    size_t index;
    while ((index = (size_t)(offset_ms / timeline->width_ms)) >= its->count &&
           timeline->interval_count - its->count + index >= MOST_INTERVALS + timeline->run_count)
        widen(timeline);
    if (index >= its->count) {
        size_t added = index + 1 - its->count;

        its->intervals = creel__realloc(its->intervals, (index + 1) * sizeof(interval));
        memset(its->intervals + its->count, 0, added * sizeof(interval));
        its->count += added;
        timeline->interval_count += added;
    }
    if (offset_ms > its->length_ms)
        its->length_ms = offset_ms;
    return &its->intervals[index];
}

void creel__timeline_add(creel__timeline *timeline, int64_t at_ms, int64_t latency_us, bool failed)
{
    interval *its = interval_at(timeline, at_ms);

    timeline->requests++;
    its->requests++;
    its->failed += failed;
    if (latency_us > 0) {
        its->timed++;
        its->latencies[(size_t)fmin(log2((double)latency_us) * BINS_PER_DOUBLING, BINS - 1)]++;
    }
}

void creel__timeline_reach(creel__timeline *timeline, int64_t at_ms)
{
    interval_at(timeline, at_ms);
}

void creel__timeline_smooth(creel__timeline *timeline)
{
    while (timeline->interval_count > FEWEST_WHEN_SMOOTHED + timeline->run_count &&
           timeline->requests < (int64_t)timeline->interval_count * REQUESTS_FOR_A_TREND)
        widen(timeline);
}

static double latency_at(const interval *of, double share)
{
    int64_t below = 0;
    size_t bin = 0;

    while (bin < BINS - 1 && (double)(below += of->latencies[bin]) < share * (double)of->timed)
        bin++;
    return exp2(((double)bin + 0.5) / BINS_PER_DOUBLING) / 1e6;
}

static void set_latencies(creel_value *map, const interval *of)
{
    if (of->timed) {
        creel_value_set_real(map, "median", latency_at(of, 0.5));
        creel_value_set_real(map, "p95", latency_at(of, 0.95));
    }
}

static void report_run(const run *its, int64_t width_ms, creel_value *points)
{
    for (size_t i = 0; i < its->count; i++) {
        creel_value *point = creel_value_set_map(points, NULL);
        int64_t from_ms = (int64_t)i * width_ms, left_ms = its->length_ms - from_ms;
        interval shown = its->intervals[i];

        /* The last interval is cut short, and alone it would give a wild rate. */
        bool is_last = i + 2 >= its->count;
        if (i + 2 == its->count)
            join(&shown, &its->intervals[++i]);
        creel_value_set_int(point, "at_ms", its->started_ms + from_ms);
        creel_value_set_real(point, "seconds",
                             fmax((double)(is_last ? left_ms : width_ms), 1) / 1e3);
        creel_value_set_bool(point, "starts_run", !from_ms);
        creel_value_set_int(point, "requests", shown.requests);
        creel_value_set_int(point, "failed", shown.failed);
        set_latencies(point, &shown);
    }
}

void creel__timeline_report(const creel__timeline *timeline, creel_value *report)
{
    creel_value *points = creel_value_set_list(report, "timeline");
    interval whole = {0};

    for (size_t at = 0; at < timeline->run_count; at++) {
        const run *each = &timeline->runs[at];

        report_run(each, timeline->width_ms, points);
        for (size_t i = 0; i < each->count; i++)
            join(&whole, &each->intervals[i]);
    }
    set_latencies(report, &whole);
}

void creel__timeline_clear(creel__timeline *timeline)
{
    for (size_t i = 0; i < timeline->run_count; i++)
        free(timeline->runs[i].intervals);
    free(timeline->runs);
    *timeline = (creel__timeline){0};
}
