/* transfer.h: a request and its answer, as one message.
 *
 * A transfer owns all that it points to, so it can be handed to another thread. From when it is
 * sent until it comes back, its sender may only read `data` and `sent_at`, and cancel it. */
#ifndef CREEL_NET_TRANSFER_H
#define CREEL_NET_TRANSFER_H

#include "http/headers.h"
#include "net/fault.h"
#include "text/url.h"

typedef struct creel__transfer_options {
    double timeout, connect_timeout, stall_timeout; /* in seconds; 0 for no limit of ours */
    size_t max_body;
    const char *max_body_name; /* static; NULL for "max_body" */
    const char *proxy;         /* NULL for none */
    const char *save_to;       /* the file that takes a 2xx body, or NULL */
    bool http2, verify_tls;
    bool public_only;       /* private addresses are refused */
    bool never_paused;      /* it reads on when the allowance is spent */
    bool follows_redirects; /* so the head of one is enough */
    bool fresh;             /* it uses no cached address and no kept connection */
    bool record_wire;
} creel__transfer_options;

/* As much of the response as came, even if the transfer failed. */
typedef struct creel__answer {
    creel__arena arena; /* holds the headers */
    int status;
    creel__headers headers;
    creel__buffer body; /* with its Content-Encoding, and without chunk framing */
    size_t wire_bytes;
    double latency; /* seconds until the first header line */
} creel__answer;

/* What an archive needs besides the body. The headers are HTTP/1 text, from the request line or
 * status line to the blank line. A proxy's CONNECT, 1xx responses and trailers are left out. */
typedef struct creel__wire {
    creel__buffer request_headers, response_headers;
    const char *peer_address; /* the proxy's, if there is one; NULL if no connection was made */
    int peer_port;
    int64_t started_ms;  /* since 1970 */
    double connect_time; /* seconds from then until the request could be sent */
} creel__wire;

typedef struct creel__transfer {
    creel__arena arena; /* holds the request, the options' text and the error */
    void *data;         /* the sender's */
    creel__url url;
    const char *method;
    struct curl_slist *header_lines;
    creel__span body; /* its data is NULL if none is sent */
    creel__transfer_options options;

    /* From the network to the client. */
    struct creel__trip *trip;
    struct creel__connections *connections;
    struct curl_slist *addresses,
        *connect_to;    /* as CURLOPT_RESOLVE and CURLOPT_CONNECT_TO take them */
    double lookup_time; /* seconds of the timeout that are spent */
    bool closes_connection;

    struct creel__handle *handle; /* the client's, while it runs */
    _Atomic double sent_at;       /* when it last had a connection to write to; 0 until then */

    /* From the client to the network. */
    bool lacked_descriptor; /* it could not connect for that reason alone */
    bool doubts_connection; /* libcurl has kept a connection that may be dead */

    creel__answer answer;
    creel__wire wire; /* empty without `record_wire` */
    creel_code code;
    const char *error;
    creel__fault fault;
    int proxy_status;
    double duration;    /* in seconds */
    bool unreachable;   /* no connection was made */
    bool silent;        /* one was, and it broke or timed out with no answer */
    bool answered;      /* the server sent something */
    bool public_server; /* it answered, and is on the public internet */
} creel__transfer;

/* Copies all of its arguments. */
creel__transfer *creel__transfer_new(const char *method, const creel__url *url,
                                     const creel__headers *headers, creel__span body,
                                     const creel__transfer_options *options);
void creel__transfer_free(creel__transfer *transfer);

/* Notes why the transfer is ending, unless a reason is there already. */
CREEL_PRINTF(3, 4)
void creel__transfer_refuse(creel__transfer *transfer, creel_code code, const char *format, ...);
/* Adds a line, which is borrowed, to the front of a list that lives in the transfer. */
void creel__transfer_prepend(creel__transfer *transfer, struct curl_slist **list, const char *line);

static inline bool creel__transfer_is(const creel__transfer *transfer, const char *method)
{
    return strcmp(transfer->method, method) == 0;
}

static inline bool creel__transfer_may_repeat(const creel__transfer *transfer)
{
    return !creel__transfer_is(transfer, "POST") && !creel__transfer_is(transfer, "PATCH");
}

static inline bool creel__transfer_connects_anew(const creel__transfer *transfer)
{
    return transfer->options.fresh || !creel__transfer_may_repeat(transfer);
}

#endif
