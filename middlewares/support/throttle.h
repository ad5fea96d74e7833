/* throttle.h: how hard to press one host, judged from its answers. Nothing here reads a clock. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_THROTTLE_H
#define CREEL_MIDDLEWARES_SUPPORT_THROTTLE_H

#include <creel/base.h>

typedef struct creel__throttle_bounds {
    int concurrency; /* what the settings allow */
    double longest_delay;
} creel__throttle_bounds;

/* A zeroed one runs at full speed. */
typedef struct creel__throttle {
    int concurrency; /* the verdict, as creel_host_limit takes it */
    double delay;

    double usual_latency; /* 0 until a round has measured it */
    double quickest;      /* of this round; 0 until an answer has come */
    int answers, errors;  /* in this round */
    int stale;            /* answers still to come from before the last slowing */
} creel__throttle;

/* Takes one answer's latency, or an error. True if the verdict has changed. */
bool creel__throttle_observe(creel__throttle *host, const creel__throttle_bounds *bounds,
                             double latency, bool error);

#endif
