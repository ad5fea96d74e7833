/* gate.h: the hosts as the scheduler sees them, and a frontier that shares their limits with other
 * workers. */
#ifndef CREEL_ENGINE_HOSTS_GATE_H
#define CREEL_ENGINE_HOSTS_GATE_H

#include "base/list.h"

#include <stdint.h>

typedef struct creel__hosts creel__hosts;

/* A host's time in the scheduler's working set, for which it keeps its connections. */
typedef struct creel__stay {
    void (*admitted)(struct creel__stay *stay); /* the scheduler's; the rest is the hosts' */
    struct creel__host *host;
    creel__list *waiting_in;
    creel__link link;
} creel__stay;

/* An `authority` is a host's name, with its port unless that is the default. */
typedef struct creel__host_gate {
    creel__hosts *hosts;
    size_t foresight; /* how many hosts to announce before their turn */
    void (*expect)(creel__hosts *hosts, const char *authority);
    bool (*may_enter)(const creel__hosts *hosts);
    /* The stay is admitted before this returns, or later; `leave` ends it either way. */
    void (*enter)(creel__hosts *hosts, const char *authority, creel__stay *stay);
    void (*leave)(creel__hosts *hosts, creel__stay *stay);
} creel__host_gate;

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
