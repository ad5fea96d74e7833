/* bench_waiting.h: whether a crawl mostly waits. It is inline so that a unit test, which does not
 * link the program, can call it. */
#ifndef CREEL_CLI_COMMANDS_BENCH_WAITING_H
#define CREEL_CLI_COMMANDS_BENCH_WAITING_H

#include "base/memory.h"

/* The note to print below the table of parts, or "" for a busy crawl. */
static inline const char *creel__bench_waiting_note(creel__arena *arena, double working_seconds,
                                                    double run_seconds)
{
    /* With less work than this, what bounds the crawl is not in the table. */
    const double busy_share = 0.25;

    if (working_seconds >= run_seconds * busy_share)
        return "";
    return creel__arena_printf(
        arena,
        "\nThat work fills %.1f%% of the run. The rest is waiting: as shown, or for a host's "
        "delay\nor a free slot. See the settings delay, concurrency_per_host and "
        "autothrottle.\n",
        working_seconds / run_seconds * 100);
}

#endif
