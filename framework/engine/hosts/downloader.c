/* downloader.c: joins libcurl's sockets and timer to the event loop. */
#include "async/timer.h"
#include "base/meter.h"
#include "engine/hosts/transfer.h"

#include <pthread.h>
#include <stdlib.h>

static void on_ready(evutil_socket_t fd, short what, void *data)
{
    CREEL__METER(&creel__meters.network);
    creel__downloader *downloader = data;
    int flags = (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);
    int ignored;

    curl_multi_socket_action(downloader->multi, fd < 0 ? CURL_SOCKET_TIMEOUT : fd, flags, &ignored);
    for (const CURLMsg *message; (message = curl_multi_info_read(downloader->multi, &ignored));) {
        char *transfer = NULL;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        creel__transfer_finish((creel__transfer *)transfer, message->data.result);
    }
}

static int set_timer(CURLM *multi, long wait_ms, void *data)
{
    const creel__downloader *downloader = data;

    if (wait_ms < 0)
        event_del(downloader->timer);
    else
        creel__timer_set(downloader->timer, (double)wait_ms / 1000);
    return 0;
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *data, void *unused)
{
    creel__downloader *downloader = data;
    int kinds = (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);

    creel__sockets_watch(&downloader->sockets, fd, (short)kinds);
    return 0;
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

creel__downloader *creel__downloader_new(struct event_base *base, const creel__settings *settings,
                                         creel__budget *budget, char **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    creel__downloader *downloader = creel__malloc(sizeof *downloader);

    pthread_once(&once, start_libcurl);
    *downloader =
        (creel__downloader){.base = base,
                            .settings = settings,
                            .budget = budget,
                            .multi = curl_multi_init(),
                            .share = curl_share_init(),
                            .sockets = {.base = base, .ready = on_ready, .data = downloader},
                            .timer = evtimer_new(base, on_ready, downloader)};
    curl_share_setopt(downloader->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    curl_multi_setopt(downloader->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(downloader->multi, CURLMOPT_SOCKETDATA, downloader);
    curl_multi_setopt(downloader->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(downloader->multi, CURLMOPT_TIMERDATA, downloader);
    *error = creel__downloader_configure(downloader);
    if (*error) {
        creel__downloader_free(downloader);
        return NULL;
    }
    return downloader;
}

void creel__downloader_shed(creel__downloader *downloader)
{
    for (creel__link *link; (link = creel__list_pop(&downloader->spare));)
        creel__transfer_free(CREEL__CONTAINER(link, creel__transfer, link));
}

void creel__downloader_free(creel__downloader *downloader)
{
    if (!downloader)
        return;
    creel__downloader_shed(downloader);
    curl_multi_cleanup(downloader->multi);
    curl_share_cleanup(downloader->share);
    creel__sockets_clear(&downloader->sockets);
    event_free(downloader->timer);
    curl_slist_free_all(downloader->fixed_addresses);
    free(downloader);
}
