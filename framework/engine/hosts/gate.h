/* gate.h: the hosts as a frontier sees them, when it shares their limits with other workers. */
#ifndef CREEL_ENGINE_HOSTS_GATE_H
#define CREEL_ENGINE_HOSTS_GATE_H

#include <stddef.h>
#include <stdint.h>

typedef struct creel__hosts creel__hosts;

typedef struct creel__host_load {
    uint32_t active, concurrency; /* transfers now, and at most */
    double gap;                   /* seconds that the next transfer must be left alone for */
    double least_gap;             /* the shortest that chance can make that */
    double paused_until;
} creel__host_load;

creel__host_load creel__hosts_load(creel__hosts *hosts, const char *name);
/* The transfers that are running, to any host. */
size_t creel__hosts_active(const creel__hosts *hosts);
/* Has the host's waiting requests looked at again, soon. */
void creel__hosts_review(creel__hosts *hosts, const char *name);

#endif
