/* bare_fetch.c: the limit. Downloads a list of URLs with libcurl and libevent on one thread, and
 * throws the bodies away: no parsing, no queue, no storage.
 *
 * Usage: bare_fetch LIST CONCURRENCY CA_FILE
 * Unless CA_FILE is empty, it asks for HTTP/2 and gzip, and decompresses. */
#include <curl/curl.h>
#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>

static CURLM *multi;
static struct event_base *base;
static struct event *timer;
static FILE *list;
static int in_flight, failures;

static size_t discard(char *data, size_t size, size_t count, void *unused)
{
    return size * count;
}

static void start_next(CURL *easy)
{
    char url[2048];
    if (fscanf(list, "%2047s", url) != 1)
        return;
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_multi_add_handle(multi, easy);
    in_flight++;
}

static void on_ready(int fd, short what, void *unused)
{
    int ignored;
    int flags = (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);
    curl_multi_socket_action(multi, fd, flags, &ignored);
    for (CURLMsg *message; (message = curl_multi_info_read(multi, &ignored));) {
        CURL *easy = message->easy_handle;
        failures += message->data.result != CURLE_OK;
        curl_multi_remove_handle(multi, easy);
        in_flight--;
        start_next(easy);
    }
    if (in_flight == 0)
        event_base_loopbreak(base);
}

static int set_timer(CURLM *unused, long ms, void *data)
{
    struct timeval wait = {ms / 1000, ms % 1000 * 1000};
    return ms < 0 ? evtimer_del(timer) : evtimer_add(timer, &wait);
}

static int watch(CURL *easy, curl_socket_t fd, int what, void *unused, void *old)
{
    struct event *event = NULL;
    if (old)
        event_free(old);
    if (what != CURL_POLL_REMOVE) {
        int kinds = (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);
        event = event_new(base, fd, (short)(kinds | EV_PERSIST), on_ready, NULL);
        event_add(event, NULL);
    }
    curl_multi_assign(multi, fd, event);
    return 0;
}

int main(int argc, char **argv)
{
    list = argc == 4 ? fopen(argv[1], "r") : NULL;
    if (!list) {
        fputs("usage: bare_fetch LIST CONCURRENCY CA_FILE\n", stderr);
        return 2;
    }
    curl_global_init(CURL_GLOBAL_ALL);
    multi = curl_multi_init();
    base = event_base_new();
    timer = evtimer_new(base, on_ready, NULL);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        CURL *easy = curl_easy_init();
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
        curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 65536L);
        if (*argv[3]) {
            curl_easy_setopt(easy, CURLOPT_CAINFO, argv[3]);
            curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
            curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
            curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
        }
        start_next(easy);
    }
    return event_base_dispatch(base) < 0 || failures;
}
