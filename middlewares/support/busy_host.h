/* busy_host.h: the delay for a host that says it is busy. Nothing here reads a clock. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_BUSY_HOST_H
#define CREEL_MIDDLEWARES_SUPPORT_BUSY_HOST_H

#include <stdbool.h>

/* A zeroed one runs at full speed. */
typedef struct creel__busy_host {
    double delay; /* in multiples of retry_wait */
    double slowed_at;
} creel__busy_host;

/* These take a refusal or another answer to a request, and say whether the delay was set anew. */
bool creel__busy_host_refused(creel__busy_host *host, double sent_at, double now,
                              double retry_wait);
bool creel__busy_host_answered(creel__busy_host *host, double sent_at);

#endif
