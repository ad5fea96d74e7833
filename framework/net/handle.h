/* handle.h: what the client's files share. A handle runs one transfer at a time. */
#ifndef CREEL_NET_HANDLE_H
#define CREEL_NET_HANDLE_H

#include "base/list.h"
#include "net/client.h"
#include "net/sockets.h"

#include <curl/curl.h>
#include <stdio.h>

struct creel__client {
    struct event_base *base;
    creel__arena arena; /* holds the config's text */
    creel__client_config config;
    CURLM *multi;
    CURLSH *share;
    struct event *timer;
    struct curl_slist *fixed_addresses; /* for CURLOPT_CONNECT_TO */
    creel__list running;                /* oldest first */
    creel__list spare;
    creel__sockets sockets;
    creel__allowance allowance;
    size_t buffered_bytes;
    size_t promised_bytes; /* to large bodies that have begun, for the rest of them */
    size_t paused;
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
        FILE *file;
        double started, deadline, last_byte, paused_at;
        size_t header_bytes, expected_bytes, promised_bytes;
        bool connected, headers_done, public_server, refused_address;
    } run;
} creel__handle;

/* handle_options.c */
void creel__handle_configure(creel__handle *handle);
void creel__handle_configure_transfer(creel__handle *handle);

/* handle.c */
void creel__handle_finish(creel__handle *handle, CURLcode result);
void creel__handle_free(creel__handle *handle);

/* receive.c */
void creel__handle_listen(creel__handle *handle);
/* Notes why we are ending the transfer, unless a reason is there already. */
CREEL_PRINTF(3, 4)
void creel__transfer_refuse(creel__transfer *transfer, creel_code code, const char *format, ...);
/* Whether the transfer may take more of the allowance. */
bool creel__handle_has_room(const creel__handle *handle);
/* False if a private address is off limits to the transfer. */
bool creel__handle_may_reach(creel__handle *handle, bool private_address);

#endif
