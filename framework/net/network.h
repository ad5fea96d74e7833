/* network.h: takes transfers and gives them back, all on the caller's loop. It finds their
 * addresses, keeps within the process's descriptors, and uses threads when the load calls for them.
 * It knows nothing of hosts' limits. */
#ifndef CREEL_NET_NETWORK_H
#define CREEL_NET_NETWORK_H

#include "net/resolver.h"
#include "net/transfer.h"

typedef struct creel__network creel__network;

typedef struct creel__network_config {
    size_t max_connections;
    int64_t threads; /* negative for as many as the load needs */
    double dns_cache_seconds;
    const char *ca_file, *client_cert, *client_key, *client_key_password; /* each may be NULL */

    void *owner;
    /* Gives a transfer back, exactly once. */
    void (*ended)(void *owner, CREEL_TAKES creel__transfer *transfer);
} creel__network_config;

/* Copies the config. Bodies start with no limit. */
creel__network *creel__network_new(struct event_base *base, const creel__network_config *config);
/* Every transfer must have ended or been cancelled. The cancelled ones come back during this. */
void creel__network_free(creel__network *network);
creel__resolver *creel__network_resolver(const creel__network *network);

/* The transfer never comes back before this returns. */
void creel__network_send(creel__network *network, CREEL_TAKES creel__transfer *transfer);
/* Has it come back as CREEL_CANCELLED, perhaps before this returns. Its `save_to` file is not
 * touched afterwards. The transfer must not have come back yet. */
void creel__network_cancel(creel__transfer *transfer);
/* Closes the host's connections, once the transfers that have been sent to it have ended. */
void creel__network_close_host(creel__network *network, const char *host);
/* Gives back idle handles. */
void creel__network_shed(creel__network *network);

/* Transfers pause while their bodies and `held` together are over `limit`. With `one_must_finish`,
 * one of them reads on regardless, since waiting might free nothing. */
void creel__network_allow(creel__network *network, size_t limit, size_t held, bool one_must_finish);
/* Resumes the paused transfers that there is now room for. */
void creel__network_resume(creel__network *network);
/* Whether the threads have so many transfers yet to begin that more would only wait. Nothing says
 * when that ends. */
bool creel__network_is_behind(const creel__network *network);
/* Whether any transfer has had to wait for a file descriptor. */
bool creel__network_lacked_descriptors(const creel__network *network);
/* The memory in the bodies of transfers that have not come back. */
size_t creel__network_buffered(const creel__network *network);

#endif
