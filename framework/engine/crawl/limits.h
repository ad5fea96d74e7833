/* limits.h: whether a crawl may start another page, and whether it must end. Nothing here reads a
 * clock or measures anything. */
#ifndef CREEL_ENGINE_CRAWL_LIMITS_H
#define CREEL_ENGINE_CRAWL_LIMITS_H

#include "engine/job/job.h"

/* A limit of 0 is none. */
typedef struct creel__limits {
    size_t concurrency, per_host, body_budget;
    int64_t pages, items, errors, memory;
    double deadline;
} creel__limits;

creel__limits creel__limits_read(const creel__settings *settings, double now);

/* `transfers` are running, and `outages` is how many hosts are down. */
bool creel__limits_have_room(const creel__limits *limits, const creel__job_load *load, int64_t done,
                             size_t transfers, size_t outages);
/* The name of the setting whose count has been reached, or NULL. */
const char *creel__limit_reached(const creel__limits *limits, const creel__totals *totals,
                                 bool work_left);

typedef enum creel__memory_verdict {
    CREEL__MEMORY_ENOUGH,
    CREEL__MEMORY_SHORT, /* take no new work, and give back what is idle */
    CREEL__MEMORY_SPENT
} creel__memory_verdict;

/* `short_seconds` is how long memory has been short, and `pages` how many are in hand. */
creel__memory_verdict creel__memory_judge(const creel__limits *limits, int64_t used,
                                          double short_seconds, size_t pages);

#endif
