/* handle.h: what the client's files share. A handle runs one transfer at a time. */
#ifndef CREEL_NET_HANDLE_H
#define CREEL_NET_HANDLE_H

#include "base/list.h"
#include "net/client.h"
#include "net/sockets.h"

#include <curl/curl.h>
#include <netinet/in.h>
#include <stdio.h>

struct creel__client {
    struct event_base *base;
    creel__shared *shared;
    creel__returned_fn *returned;
    void *owner;
    CURLM *multi;
    struct event *timer;
    creel__list running; /* oldest first */
    creel__list spare;
    creel__sockets sockets;
    size_t running_count, paused;
};

/* It keeps its easy handle and its timer from one transfer to the next. */
typedef struct creel__handle {
    creel__client *client;
    creel__link link;
    CURL *easy;
    struct event *timer;
    char curl_error[CURL_ERROR_SIZE];
    creel__transfer *transfer;
    /* What the easy handle was last told, to save telling it again. */
    double connect_timeout;
    bool http2, verify_tls, plain_get;

    struct creel__handle_run {
        double started, deadline, last_byte;
        size_t header_bytes, expected_bytes;
        bool in_multi, headers_done;
        bool complete; /* all of a spilt body has come */

        /* connections.c */
        creel__link queue_link;
        struct sockaddr_in last_ipv4; /* that it tried to connect to */
        uint64_t answers_seen;
        unsigned sends, fruitless_sends;
        bool connected, multiplexed, public_server, refused_address, lacked_descriptor;
        bool deferred; /* it was refused a socket, since another handle is opening one */
        bool released; /* from the queue; its timer will run it */
        bool connects_alone;

        /* body.c */
        FILE *file;
        bool spilling; /* the file is a temporary one */
        double paused_at;
        size_t promised_bytes;
    } run;
} creel__handle;

/* handle.c */
/* libcurl has ended its transfer. */
void creel__handle_done(creel__handle *handle, CURLcode result);
void creel__handle_free(creel__handle *handle);

/* handle_options.c */
void creel__handle_configure(creel__handle *handle);
void creel__handle_configure_transfer(creel__handle *handle);

/* connections.c */
void creel__handle_watch_connections(creel__handle *handle);
/* False if a private address is off limits to the transfer. */
bool creel__handle_may_reach(creel__handle *handle, bool private_address);
CURLSH *creel__connections_share(creel__connections *connections);
/* Queues the handle if a connection that it may be able to share is being made. */
bool creel__connections_queue(creel__handle *handle);
/* It is no longer connecting, or queued. */
void creel__connections_leave(creel__handle *handle);
/* Whether the transfer should start over, as if it had not failed. */
bool creel__connections_try_again(creel__handle *handle, CURLcode result);

/* receive.c */
void creel__handle_listen(creel__handle *handle);

/* body.c */
/* Opens the file that `save_to` names. */
void creel__body_save(creel__handle *handle);
/* False if the transfer has been paused instead. */
bool creel__body_add(creel__handle *handle, const char *bytes, size_t len);
/* Whether the transfer may take more of the allowance. */
bool creel__body_claim_room(const creel__handle *handle);
void creel__body_pause(creel__handle *handle);
/* This also reads a complete body back from its temporary file. */
void creel__body_resume(creel__handle *handle);
void creel__body_end(creel__handle *handle);

/* failure.c */
/* Fills in what became of the transfer. */
void creel__handle_explain(const creel__handle *handle, CURLcode result);

#endif
