/* client.h: libcurl's multi interface on one event loop. Only that loop's thread may call it. */
#ifndef CREEL_NET_CLIENT_H
#define CREEL_NET_CLIENT_H

#include "base/list.h"
#include "net/shared.h"

#include <event2/event.h>

typedef struct creel__client creel__client;

/* The connections to one host, which all belong to one client. Zeroed, there are none.
 *
 * Each host has a libcurl share of its own for its connections, addresses and TLS sessions. libcurl
 * scans those for every transfer, and has no other way to close a connection that is idle. */
typedef struct creel__connections {
    void *share;
    enum {
        CREEL__UNKNOWN_PROTOCOL,
        CREEL__HTTP1,
        CREEL__HTTP2
    } tls_protocol;
    struct creel__handle *opener; /* it is making a connection that others may be able to share */
    creel__list queued;           /* the handles that wait for that, oldest first */
    uint64_t answers;
} creel__connections;

/* Gives a transfer back, exactly once. Its body still counts in the allowance. */
typedef void creel__returned_fn(void *owner, CREEL_TAKES creel__transfer *transfer);

creel__client *creel__client_new(struct event_base *base, creel__shared *shared,
                                 creel__returned_fn *returned, void *owner);
/* No transfer may be running, and no connection open. */
void creel__client_free(creel__client *client);

/* The transfer never comes back before this returns. */
void creel__client_send(creel__client *client, CREEL_TAKES creel__transfer *transfer);
/* Has it come back as CREEL_CANCELLED before this returns. Does nothing to one that has ended, so a
 * cancellation may cross the answer, as long as the transfer is not freed yet. */
void creel__client_cancel(creel__transfer *transfer);
/* Resumes the paused transfers that the allowance has room for. */
void creel__client_resume(creel__client *client);
/* Gives back idle handles. */
void creel__client_shed(creel__client *client);
/* No transfer may be using them. */
void creel__connections_close(creel__connections *connections);

#endif
