/* lane_load.h: whether another network thread would make a crawl faster. Nothing here reads a
 * clock.
 */
#ifndef CREEL_NET_LANE_LOAD_H
#define CREEL_NET_LANE_LOAD_H

#include <stdbool.h>
#include <stddef.h>

/* What was measured over a short time. */
typedef struct creel__lane_load {
    double seconds;
    double lanes_cpu_seconds; /* of the network threads, or of the loop while there are none */
    double process_cpu_seconds;
    size_t threads, cores, busy_hosts;
} creel__lane_load;

bool creel__lane_load_wants_thread(const creel__lane_load *load);

#endif
