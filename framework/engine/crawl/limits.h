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
    bool default_concurrency;
} creel__limits;

creel__limits creel__limits_read(const creel__settings *settings, double now);

/* `transfers` are running, and `outages` is how many hosts are down. */
bool creel__limits_have_room(const creel__limits *limits, const creel__job_load *load, int64_t done,
                             size_t transfers, size_t outages);
/* Whether `concurrency` alone would keep another page from starting. */
bool creel__limits_slots_full(const creel__limits *limits, const creel__job_load *load,
                              size_t transfers, size_t outages);

/* Seconds since the crawl opened. */
typedef struct creel__effort {
    double seconds;
    double held_back;        /* with every slot taken, a request ready, and CPU time to spare */
    bool lacked_descriptors; /* so more slots would not have helped */
} creel__effort;

/* Adds a stretch of time, in which the loop and the whole process used those shares of the CPU time
 * that was open to them. */
void creel__effort_add(creel__effort *effort, double seconds, bool wanted_slots, double loop_share,
                       double process_share);
/* Whether a higher `concurrency` would have made the run much quicker. */
bool creel__concurrency_binds(const creel__effort *effort);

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
