/* downloader.h: the engine's side of a transfer. It knows nothing of hosts' limits. */
#ifndef CREEL_ENGINE_HOSTS_DOWNLOADER_H
#define CREEL_ENGINE_HOSTS_DOWNLOADER_H

#include "base/list.h"
#include "http/exchange.h"
#include "http/response.h"
#include "net/fault.h"
#include "net/resolver.h"

#include <event2/event.h>

typedef struct creel__downloader creel__downloader;
typedef struct creel__transfer creel__transfer;

/* How a transfer ended. */
typedef struct creel__transfer_end {
    creel_response *response; /* the receiver's to free; NULL on failure */
    creel_code code;
    const char *message;
    /* "No such name" is CREEL_NO_SUCH_HOST and the host's fault. A resolver's failure is
     * CREEL_NO_CONNECTION or CREEL_TIMEOUT. A plain 407 is a response, with the proxy's fault. */
    creel__fault fault;
    int proxy_status;   /* the proxy's refusal of a CONNECT, or 407 for any refused login; or 0 */
    bool unreachable;   /* no connection was made */
    bool silent;        /* one was, and it broke or timed out with no answer */
    bool answered;      /* the server sent something */
    bool public_server; /* it is on the public internet */
    double sent_at;     /* as creel__transfer_sent_at */
} creel__transfer_end;

typedef struct creel__transfer_events {
    void (*ended)(void *data, const creel__transfer_end *end);
    /* With `warc` set, just before the end of one that was answered. May be NULL. */
    void (*recorded)(void *data, CREEL_TAKES creel__exchange *exchange);
} creel__transfer_events;

/* The bodies in flight, which share one budget. */
typedef struct creel__budget {
    size_t limit;
    size_t downloading; /* the downloader's count */
    size_t held;        /* the engine's count, of pages that are downloaded and will be let go */
    size_t waiting_fetches; /* inner fetches that are waiting for a slot */
} creel__budget;

/* On NULL, `*error` names the bad setting; the caller frees it. */
creel__downloader *creel__downloader_new(struct event_base *base, const creel__settings *settings,
                                         creel__budget *budget, char **error);
/* No transfer may be running. */
void creel__downloader_free(creel__downloader *downloader);
/* Call it when the budget's `held` has fallen. */
void creel__downloader_review_budget(creel__downloader *downloader);
/* As creel__network_is_behind. */
bool creel__downloader_is_behind(const creel__downloader *downloader);
/* As creel__network_lacked_descriptors. */
bool creel__downloader_lacked_descriptors(const creel__downloader *downloader);
/* Gives back idle handles. */
void creel__downloader_shed(creel__downloader *downloader);

/* Closes the host's connections: at once if they are idle, or else when the transfers that are now
 * running have ended. So a call just after a start marks that request as the host's last. */
void creel__downloader_close_host(creel__downloader *downloader, const char *host);
/* What is known of the name; if nothing is, this begins a lookup. A transfer does that by itself,
 * but holds its slot meanwhile. Do not ask for a host that is reached through a proxy. */
creel__name creel__downloader_look_up(creel__downloader *downloader, const char *host);
size_t creel__downloader_slow_lookups(const creel__downloader *downloader);
/* Has `looked_up` called from the loop whenever a name has ceased to be pending. */
void creel__downloader_watch_names(creel__downloader *downloader, creel__looked_up_fn *looked_up,
                                   void *data);

/* The request must stay as it is until the end, which never comes before this returns. */
creel__transfer *creel__transfer_start(creel__downloader *downloader, const creel_request *req,
                                       const creel__transfer_events *events, void *data);
/* When the request went out, after its lookup and its handshakes; 0 if it has not. */
double creel__transfer_sent_at(const creel__transfer *transfer);
/* Ends it with no event. */
void creel__transfer_cancel(creel__transfer *transfer);

#endif
