/* transfer.h: what the downloader's files share. */
#ifndef CREEL_NET_TRANSFER_H
#define CREEL_NET_TRANSFER_H

#include "engine/hosts/downloader.h"
#include "engine/hosts/sockets.h"

#include <stdio.h>

/* The settings that a request may override. */
typedef struct creel__transfer_options {
    double timeout, connect_timeout, stall_timeout;
    size_t max_body;
    const char *proxy; /* NULL for none */
    bool http2, verify_tls, allow_private;
} creel__transfer_options;

struct creel__downloader {
    struct event_base *base;
    const creel__settings *settings;
    creel__budget *budget;
    CURLM *multi;
    CURLSH *share;
    struct event *timer;
    struct curl_slist *fixed_addresses; /* for CURLOPT_CONNECT_TO */
    creel__transfer_options options;
    creel__list running; /* oldest first */
    creel__list spare;
    creel__sockets sockets;
    size_t paused;
};

/* It keeps its easy handle and its timer from one request to the next. */
struct creel__transfer {
    creel__downloader *downloader;
    creel__link link;
    CURL *easy;
    struct event *timer;
    char curl_error[CURL_ERROR_SIZE];
    bool customised; /* the handle has options that a plain GET must undo */

    struct creel__transfer_run {
        const creel_request *request;
        const creel__transfer_events *events;
        void *data;
        creel__transfer_options options;
        creel_response *response;
        FILE *file;
        creel_code code; /* of our own reason for ending it */
        const char *message;
        double started, deadline, last_byte, paused_at;
        size_t header_bytes, expected_bytes, promised_bytes, charged_bytes;
        bool connected, headers_done, public_server, refused_address;
    } run;
};

/* transfer_options.c */
creel__transfer_options creel__transfer_options_of(const creel_request *req);
/* NULL, or what is wrong with the connection settings; the caller frees it. */
char *creel__downloader_configure(creel__downloader *downloader);
void creel__transfer_configure_handle(creel__transfer *transfer);
void creel__transfer_configure_request(creel__transfer *transfer);

/* transfer.c */
void creel__transfer_finish(creel__transfer *transfer, CURLcode result);
void creel__transfer_free(creel__transfer *transfer);

/* receive.c */
void creel__transfer_listen(creel__transfer *transfer);
/* Notes why we are ending the transfer, unless a reason is there already. */
CREEL_PRINTF(3, 4)
void creel__transfer_refuse(creel__transfer *transfer, creel_code code, const char *format, ...);
/* Whether the transfer may take more of the budget. */
bool creel__transfer_has_budget(const creel__transfer *transfer);
/* False if a private address is off limits to the transfer. */
bool creel__transfer_may_reach(creel__transfer *transfer, bool private_address);

#endif
