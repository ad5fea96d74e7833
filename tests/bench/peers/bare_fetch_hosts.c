/* bare_fetch_hosts.c: the limit for many hosts. Usage: bare_fetch_hosts LIST CA_FILE
 *
 * Fetches each host's robots.txt and five pages on one verified connection, with libcurl and
 * libevent on one thread. It knows every address, and unpacks, parses and stores nothing.
 *
 * Built with FINDS_LINKS, it also unpacks each page and resolves its links, as any crawler must. */
#ifdef FINDS_LINKS
#include "extract/links.h"
#include "http/decode.h"
#endif

#include <curl/curl.h>
#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    AT_ONCE = 64,
    PAGES = 5
};

typedef struct visit {
    CURL *easy;
    struct curl_slist *address;
    int host, page; /* -1 is robots.txt */
#ifdef FINDS_LINKS
    creel__buffer body;
#endif
} visit;

static CURLM *multi;
static struct event_base *base;
static struct event *timer;
static FILE *list;
static int in_flight;
static char scheme[6];

static size_t receive(char *data, size_t size, size_t count, void *v)
{
#ifdef FINDS_LINKS
    creel__buffer_add(&((visit *)v)->body, data, size * count);
#endif
    return size * count;
}

static void find_links(visit *v)
{
#ifdef FINDS_LINKS
    creel__buffer page = {0};
    creel__arena arena = {0};
    creel__url url;
    creel__link_resolver resolver = {.page_url = &url, .base = &url};
    creel__link_scan scan;
    const char *error, *address;

    curl_easy_getinfo(v->easy, CURLINFO_EFFECTIVE_URL, &address);
    if (!creel__url_split(address, &url) ||
        creel__decode_content((creel__span){v->body.data, v->body.len}, "gzip", 0, &page, &error))
        abort();
    creel__html_scan(&arena, (creel__span){page.data, page.len}, false, &scan);
    if (v->page >= 0 && creel__resolve_scan(&resolver, &arena, &scan).count < PAGES)
        abort();
    creel__arena_clear(&arena);
    creel__buffer_free(&page);
    v->body.len = 0;
#endif
}

static int next_host(visit *v)
{
    char address[64], number[10];

    do {
        if (fscanf(list, " %5[a-z]://h%9[0-9].%*s", scheme, number) != 2)
            return 0;
        v->host = (int)strtol(number, NULL, 10);
    } while (v->host % 20 == 19);
    snprintf(address, sizeof address, "::127.%d.%d.%d:", 1 + (v->host >> 16), v->host >> 8 & 255,
             v->host & 255);
    curl_slist_free_all(v->address);
    v->address = curl_slist_append(NULL, address);
    curl_easy_setopt(v->easy, CURLOPT_CONNECT_TO, v->address);
    v->page = -1;
    return 1;
}

static void start_next(visit *v)
{
    char url[64];

    if (++v->page >= PAGES && !next_host(v))
        return;
    if (v->page < 0)
        snprintf(url, sizeof url, "%s://h%d.web.test/robots.txt", scheme, v->host);
    else
        snprintf(url, sizeof url, "%s://h%d.web.test/page%d.html", scheme, v->host, v->page);
    curl_easy_setopt(v->easy, CURLOPT_URL, url);
    curl_easy_setopt(v->easy, CURLOPT_FORBID_REUSE, (long)(v->page == PAGES - 1));
    curl_multi_add_handle(multi, v->easy);
    in_flight++;
}

static void on_ready(int fd, short what, void *unused)
{
    int ignored;
    int flags = (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);

    curl_multi_socket_action(multi, fd, flags, &ignored);
    for (CURLMsg *message; (message = curl_multi_info_read(multi, &ignored));) {
        char *v;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &v);
        curl_multi_remove_handle(multi, message->easy_handle);
        in_flight--;
        find_links((visit *)v);
        start_next((visit *)v);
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
    static visit visits[AT_ONCE];

    list = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!list) {
        fputs("usage: bare_fetch_hosts LIST CA_FILE\n", stderr);
        return 2;
    }
    curl_global_init(CURL_GLOBAL_ALL);
    multi = curl_multi_init();
    base = event_base_new();
    timer = evtimer_new(base, on_ready, NULL);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 4L * AT_ONCE);
    for (visit *v = visits; v < visits + AT_ONCE; v++) {
        *v = (visit){.easy = curl_easy_init(), .page = PAGES};
        curl_easy_setopt(v->easy, CURLOPT_PRIVATE, v);
        curl_easy_setopt(v->easy, CURLOPT_WRITEFUNCTION, receive);
        curl_easy_setopt(v->easy, CURLOPT_WRITEDATA, v);
        curl_easy_setopt(v->easy, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(v->easy, CURLOPT_BUFFERSIZE, 65536L);
        curl_easy_setopt(v->easy, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
        curl_easy_setopt(v->easy, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(v->easy, CURLOPT_CAINFO, argv[2]);
        start_next(v);
    }
    return event_base_dispatch(base);
}
