/* timeline.h: throughput and latency over the runs of a pass, in a bounded number of intervals.
 * Time between runs is left out. A zeroed timeline is empty. */
#ifndef CREEL_STORAGE_FILE_TIMELINE_H
#define CREEL_STORAGE_FILE_TIMELINE_H

#include "base/value.h"

typedef struct creel__timeline {
    struct creel__timeline_run *runs;
    size_t run_count, interval_count;
    int64_t width_ms, requests;
} creel__timeline;

/* Runs are added in order of time, before any request. */
void creel__timeline_add_run(creel__timeline *timeline, int64_t started_ms);
/* `latency_us` is 0 for a request that had no response. Requests may come in any order. */
void creel__timeline_add(creel__timeline *timeline, int64_t at_ms, int64_t latency_us, bool failed);
/* Notes that the crawl was still going at that time. */
void creel__timeline_reach(creel__timeline *timeline, int64_t at_ms);
/* Widens intervals that hold too few requests to show a trend. */
void creel__timeline_smooth(creel__timeline *timeline);
/* Sets "timeline", and "median" and "p95" for the latency of the whole pass in seconds. */
void creel__timeline_report(const creel__timeline *timeline, creel_value *report);
void creel__timeline_clear(creel__timeline *timeline);

#endif
