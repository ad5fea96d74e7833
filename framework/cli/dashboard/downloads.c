/* downloads.c: a whole result, passed from a worker to the browser as fast as the browser takes it.
 *
 * A browser writes straight to disk only what it fetches as a link, and a link cannot carry the
 * key. So the page posts its question, and gets a ticket that is good for one GET. The ticket is
 * given once the first rows are there, so that the page itself can show why a query is wrong. */
#include "cli/dashboard/worker.h"

#include "base/log.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http_struct.h>
#include <stdlib.h>

enum {
    MOST_AT_ONCE = 4,
    HELD_BYTES = 256 << 10,
    /* A worker that waits keeps a running crawl from emptying its log, so it cannot wait for ever.
     */
    PATIENCE_SECONDS = 60,
    GONE = 410
};

static const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};

typedef struct download {
    creel__link link;
    creel__dashboard *dashboard;
    creel__worker worker;
    enum {
        PREPARING, /* `request` is the POST */
        OFFERED,   /* there is none */
        SENDING    /* it is the GET */
    } stage;
    struct evhttp_request *request;
    struct evhttp_connection *connection; /* while sending */
    struct event *expiry;
    bool is_writing; /* the client has not yet taken the last piece */
    int outcome;     /* the worker's HTTP status; 0 while it runs */
    char ticket[CREEL__KEY_DIGITS + 1];
} download;

static struct evbuffer *unsent(const download *its)
{
    return bufferevent_get_input(its->worker.output);
}

static void discard(download *its)
{
    creel__dashboard *dashboard = its->dashboard;

    creel__worker_free(&its->worker);
    event_free(its->expiry);
    creel__list_remove(&dashboard->downloads, &its->link);
    if (!--dashboard->download_count && !dashboard->query_count)
        creel__tidy_after_readers(dashboard->path);
    free(its);
}

/* Without the last, empty chunk, no client takes what it has for the whole file. */
static void break_off(download *its)
{
    evhttp_connection_set_closecb(its->connection, NULL, NULL);
    evhttp_connection_free(its->connection);
    discard(its);
}

static void send_more(download *its);

static void on_written(struct evhttp_connection *connection, void *data)
{
    download *its = data;

    its->is_writing = false;
    send_more(its);
}

static void send_more(download *its)
{
    if (its->is_writing)
        return;
    if (evbuffer_get_length(unsent(its))) {
        its->is_writing = true;
        evhttp_send_reply_chunk_with_cb(its->request, unsent(its), on_written, its);
        if (!its->outcome)
            bufferevent_enable(its->worker.output, EV_READ);
    } else if (its->outcome == HTTP_OK) {
        evhttp_connection_set_closecb(its->connection, NULL, NULL);
        evhttp_send_reply_end(its->request);
        discard(its);
    } else if (its->outcome) {
        creel_log(CREEL_ERROR, "a download was broken off: %s", its->worker.message);
        break_off(its);
    }
}

static void on_expiry(evutil_socket_t socket, short what, void *data)
{
    discard(data);
}

static void offer(download *its)
{
    char *json = creel__asprintf("{\"ticket\":\"%s\"}", its->ticket);

    creel__worker_forget_client(&its->worker);
    creel__dashboard_send_json(its->request, HTTP_OK, creel__span_of(json));
    free(json);
    its->request = NULL;
    its->stage = OFFERED;
    event_add(its->expiry, &patience);
}

static void on_output(struct bufferevent *output, void *data)
{
    download *its = data;
    bool is_full = evbuffer_get_length(unsent(its)) >= HELD_BYTES;

    if (is_full)
        bufferevent_disable(output, EV_READ);
    if (its->stage == SENDING)
        send_more(its);
    else if (its->stage == PREPARING && is_full)
        offer(its);
}

static void end_output(download *its, bool is_whole)
{
    its->outcome = creel__worker_wait(&its->worker, is_whole);
    if (its->stage == SENDING) {
        send_more(its);
    } else if (its->stage == PREPARING && its->outcome == HTTP_OK) {
        offer(its);
    } else if (its->stage == PREPARING) {
        creel__dashboard_refuse(its->request, its->outcome, "%s", its->worker.message);
        discard(its);
    }
}

static void on_output_end(struct bufferevent *output, short what, void *data)
{
    end_output(data, what & BEV_EVENT_EOF);
}

void creel__dashboard_prepare_download(creel__dashboard *dashboard, struct evhttp_request *request)
{
    download *its = creel__malloc(sizeof *its);

    *its = (download){.dashboard = dashboard, .stage = PREPARING, .request = request};
    if (dashboard->download_count == MOST_AT_ONCE) {
        creel__dashboard_refuse(request, HTTP_SERVUNAVAIL, "%d downloads are running already",
                                MOST_AT_ONCE);
    } else if (!creel__dashboard_make_key(its->ticket)) {
        creel__dashboard_refuse(request, HTTP_INTERNAL, "cannot make a ticket: %s",
                                strerror(errno));
    } else if (creel__worker_start(&its->worker, dashboard, request, creel__dashboard_export)) {
        its->expiry = evtimer_new(dashboard->base, on_expiry, its);
        bufferevent_setcb(its->worker.output, on_output, NULL, on_output_end, its);
        bufferevent_enable(its->worker.output, EV_READ);
        creel__list_add(&dashboard->downloads, &its->link);
        dashboard->download_count++;
        return;
    }
    free(its);
}

static download *offered_for(const creel__dashboard *dashboard, struct evhttp_request *request)
{
    const char *ticket = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));

    for (creel__link *link = dashboard->downloads.first; link && ticket; link = link->next) {
        download *its = CREEL__CONTAINER(link, download, link);

        if (its->stage == OFFERED && creel__dashboard_key_is(its->ticket, ticket))
            return its;
    }
    return NULL;
}

static void on_client_gone(struct evhttp_connection *connection, void *data)
{
    download *its = data;

    /* libevent has let go of a request whose reply is unfinished, and this call frees it. */
    if (!evhttp_request_get_connection(its->request))
        evhttp_send_reply_end(its->request);
    discard(its);
}

void creel__dashboard_download(creel__dashboard *dashboard, struct evhttp_request *request)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    download *its = offered_for(dashboard, request);

    if (!its) {
        creel__dashboard_refuse(request, GONE, "the ticket is wrong, used or out of date");
        return;
    }
    /* HTTP/1.0 has no chunks, so half a file would end just as a whole one does. */
    if (request->major == 1 && request->minor == 0) {
        creel__dashboard_refuse(request, HTTP_BADREQUEST, "a download needs HTTP/1.1");
        return;
    }
    event_del(its->expiry);
    its->stage = SENDING;
    its->request = request;
    its->connection = evhttp_request_get_connection(request);
    evhttp_connection_set_closecb(its->connection, on_client_gone, its);
    /* The client has no more to say, and its silence must not time the download out. */
    bufferevent_set_timeouts(evhttp_connection_get_bufferevent(its->connection), NULL, &patience);
    creel__dashboard_add_headers(request, "application/octet-stream");
    evhttp_add_header(headers, "Content-Disposition", "attachment");
    evhttp_add_header(headers, "Connection", "close");
    evhttp_send_reply_start(request, HTTP_OK, NULL);
    send_more(its);
}

void creel__dashboard_end_downloads(creel__dashboard *dashboard)
{
    for (creel__link *link = dashboard->downloads.first, *next; link; link = next) {
        download *its = CREEL__CONTAINER(link, download, link);

        next = link->next;
        if (its->stage == SENDING)
            break_off(its);
        else if (its->stage == PREPARING)
            end_output(its, false);
        else
            discard(its);
    }
}
