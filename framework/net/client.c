/* client.c: joins libcurl's sockets and timer to the event loop. */
#include "async/timer.h"
#include "base/meter.h"
#include "net/handle.h"

#include <pthread.h>
#include <stdlib.h>

static void on_ready(evutil_socket_t fd, short what, void *data)
{
    CREEL__METER(&creel__meters.network);
    creel__client *client = data;
    int flags = (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);
    int ignored;

    curl_multi_socket_action(client->multi, fd < 0 ? CURL_SOCKET_TIMEOUT : fd, flags, &ignored);
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &ignored));) {
        char *handle = NULL;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &handle);
        creel__handle_done((creel__handle *)handle, message->data.result);
    }
}

static int set_timer(CURLM *multi, long wait_ms, void *data)
{
    const creel__client *client = data;

    if (wait_ms < 0)
        event_del(client->timer);
    else
        creel__timer_set(client->timer, (double)wait_ms / 1000);
    return 0;
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *data, void *unused)
{
    creel__client *client = data;
    int kinds = (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);

    creel__sockets_watch(&client->sockets, fd, (short)kinds);
    return 0;
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

creel__client *creel__client_new(struct event_base *base, creel__shared *shared,
                                 creel__returned_fn *returned, void *owner)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    creel__client *client = creel__malloc(sizeof *client);

    pthread_once(&once, start_libcurl);
    *client = (creel__client){.base = base,
                              .shared = shared,
                              .returned = returned,
                              .owner = owner,
                              .multi = curl_multi_init(),
                              .sockets = {.base = base,
                                          .ready = on_ready,
                                          .data = client,
                                          .descriptors = &shared->descriptors},
                              .timer = evtimer_new(base, on_ready, client)};
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)shared->max_connections);
    return client;
}

void creel__client_shed(creel__client *client)
{
    for (creel__link *link; (link = creel__list_pop(&client->spare));)
        creel__handle_free(CREEL__CONTAINER(link, creel__handle, link));
}

void creel__client_free(creel__client *client)
{
    if (!client)
        return;
    creel__client_shed(client);
    curl_multi_cleanup(client->multi);
    creel__sockets_clear(&client->sockets);
    event_free(client->timer);
    free(client);
}
