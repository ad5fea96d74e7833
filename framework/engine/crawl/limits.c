#include "engine/crawl/limits.h"

/* Of memory_limit: where the crawl stops taking new work, and where it stops. */
static const double near_limit = 0.85, at_limit = 0.95;
/* How long the writer gets to give its memory back. */
static const double shedding_seconds = 0.1;
/* Of the CPU time: with more in use, more requests at once would gain little. */
static const double busy_share = 0.5;
static const double least_held_seconds = 1;

enum {
    LEAST_PROCESSING = 16,
    /* Requests that wait out a host's delay hold no slot, but do hold memory. */
    MOST_WAITING = 5000
};

static int64_t number(const creel__settings *settings, const char *name)
{
    return creel_value_int(creel__settings_get(settings, name), 0);
}

creel__limits creel__limits_read(const creel__settings *settings, double now)
{
    double seconds = creel_value_real(creel__settings_get(settings, "max_time"), 0);
    int64_t budget = number(settings, "body_budget");
    creel__limits limits = {
        .concurrency = (size_t)number(settings, "concurrency"),
        .per_host = (size_t)number(settings, "concurrency_per_host"),
        .body_budget = budget > 0 ? (size_t)budget : SIZE_MAX,
        .pages = number(settings, "max_pages"),
        .items = number(settings, "max_items"),
        .errors = number(settings, "max_errors"),
        .memory = number(settings, "memory_limit"),
        .deadline = seconds > 0 ? now + seconds : 0,
        .default_concurrency =
            creel__settings_find(settings, "concurrency")->origin == CREEL__FROM_DEFAULT,
    };

    if (limits.memory && limits.body_budget > (size_t)limits.memory / 4)
        limits.body_budget = (size_t)limits.memory / 4;
    return limits;
}

bool creel__limits_slots_full(const creel__limits *limits, const creel__job_load *load,
                              size_t transfers, size_t outages)
{
    /* A page that waits for a robots.txt does not count as waiting, even if that waits for its
     * host, or the host is down. */
    size_t most_downloading =
        limits->concurrency + load->waiting_fetches + outages * limits->per_host;

    return transfers >= limits->concurrency ||
           load->downloading - load->waiting >= most_downloading;
}

bool creel__limits_have_room(const creel__limits *limits, const creel__job_load *load, int64_t done,
                             size_t transfers, size_t outages)
{
    size_t most_processing =
        limits->concurrency > LEAST_PROCESSING ? limits->concurrency : LEAST_PROCESSING;
    int64_t pages = (int64_t)(load->downloading + load->processing);

    return !creel__limits_slots_full(limits, load, transfers, outages) && !load->backlogged &&
           load->waiting < MOST_WAITING && load->processing < most_processing &&
           (!limits->pages || done + pages < limits->pages);
}

void creel__effort_add(creel__effort *effort, double seconds, bool wanted_slots, double loop_share,
                       double process_share)
{
    effort->seconds += seconds;
    if (wanted_slots && loop_share < busy_share && process_share < busy_share)
        effort->held_back += seconds;
}

bool creel__concurrency_binds(const creel__effort *effort)
{
    return !effort->lacked_descriptors && effort->held_back >= least_held_seconds &&
           effort->held_back >= effort->seconds / 3;
}

const char *creel__limit_reached(const creel__limits *limits, const creel__totals *totals,
                                 bool work_left)
{
    /* A crawl that has just run out of work is finished, unless items are being held back. */
    if (limits->items && totals->items - !work_left >= limits->items)
        return "max_items";
    if (work_left && limits->pages && totals->done >= limits->pages)
        return "max_pages";
    if (work_left && limits->errors && totals->failed + totals->failed_items >= limits->errors)
        return "max_errors";
    return NULL;
}

creel__memory_verdict creel__memory_judge(const creel__limits *limits, int64_t used,
                                          double short_seconds, size_t pages)
{
    double share = (double)used / (double)limits->memory;

    if (share < near_limit)
        return CREEL__MEMORY_ENOUGH;
    return share >= at_limit || (!pages && short_seconds >= shedding_seconds) ? CREEL__MEMORY_SPENT
                                                                              : CREEL__MEMORY_SHORT;
}
