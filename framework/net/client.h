/* client.h: libcurl's multi interface on one event loop. It knows nothing of hosts' limits.
 *
 * A client shares no memory with its owner. Each call after the setup, and each event, is a one-way
 * message that returns nothing, so a queue between two threads can carry it. */
#ifndef CREEL_NET_CLIENT_H
#define CREEL_NET_CLIENT_H

#include "net/transfer.h"

#include <event2/event.h>

typedef struct creel__client creel__client;

typedef struct creel__client_config {
    long max_connections, dns_cache_seconds;
    const char *ca_file, *client_cert, *client_key, *client_key_password; /* each may be NULL */

    void *owner;
    /* The host's name has been looked up. This event and the next come from inside libcurl, so
     * they may only take note. */
    void (*resolved)(void *owner, void *transfer_data);
    /* The bodies of the running transfers now take that much memory. */
    void (*buffered)(void *owner, size_t bytes);
    /* Gives a transfer back, exactly once. */
    void (*ended)(void *owner, CREEL_TAKES creel__transfer *transfer);
} creel__client_config;

/* Flow control: transfers pause while their bodies and `held` together are over `limit`. */
typedef struct creel__allowance {
    size_t limit;
    size_t held; /* by bodies outside this client */
    /* The oldest transfer reads on regardless, since waiting might free nothing. */
    bool oldest_must_finish;
} creel__allowance;

/* Copies the config. The allowance starts with no limit. */
creel__client *creel__client_new(struct event_base *base, const creel__client_config *config);
/* Part of the setup: takes HOST=ADDRESS in place of a lookup. False if `entry` is not that. */
bool creel__client_fix_address(creel__client *client, const char *entry);
/* No transfer may be running. */
void creel__client_free(creel__client *client);

/* The transfer never comes back before this returns. */
void creel__client_send(creel__client *client, CREEL_TAKES creel__transfer *transfer);
/* Has it come back as CREEL_CANCELLED, perhaps before this returns. Does nothing to one that has
 * ended, so a cancellation may cross the answer, as long as the transfer is not freed yet. */
void creel__client_cancel(creel__client *client, creel__transfer *transfer);
void creel__client_allow(creel__client *client, creel__allowance allowance);
/* Resumes the paused transfers that the allowance has room for. */
void creel__client_resume(creel__client *client);
/* Gives back idle handles. */
void creel__client_shed(creel__client *client);

#endif
