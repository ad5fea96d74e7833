/* breaker.h: the circuit breaker of a host that has stopped answering: what to probe, how often,
 * and when patience ends. Nothing here reads a clock. */
#ifndef CREEL_ENGINE_HOSTS_BREAKER_H
#define CREEL_ENGINE_HOSTS_BREAKER_H

#include <stdbool.h>

/* While probes meet silence, they take turns at what they ask for. */
typedef enum creel__probe {
    CREEL__PROBE_OWN_URL,
    CREEL__PROBE_ROBOTS_TXT,
    CREEL__PROBE_KNOWN_PAGE,
    CREEL__PROBE_KINDS
} creel__probe;

typedef struct creel__breaker {
    double since;      /* it was confirmed */
    double back_off;   /* seconds from a failed probe to the next */
    unsigned silences; /* in a row */
    bool confirmed;    /* the trouble is not just one URL's */
    bool gave_up;      /* requests fail at once, but for a rare probe */
} creel__breaker;

/* `silent` says that the failure was a reset or a timeout, on a connection that was made. */
creel__breaker creel__breaker_open(bool silent);
/* `met_silence` is of the request that the probe is sent for. */
creel__probe creel__breaker_probe(const creel__breaker *breaker, bool met_silence);
/* Returns whether the host has now been down for `limit` seconds, in every way of asking. */
bool creel__breaker_probe_failed(creel__breaker *breaker, double now, bool silent, double limit);
void creel__breaker_give_up(creel__breaker *breaker);

#endif
