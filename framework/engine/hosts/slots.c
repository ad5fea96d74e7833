/* slots.c: a request takes a slot after its request hooks, and gives it back when its transfer
 * ends. Hosts with requests waiting take turns at the crawl's own limit.
 *
 * Where several hosts count as one, the slots, the pace and the line are their server's, and each
 * request holds those to the limits of its own host. */
#include "engine/hosts/private.h"

#include "async/timer.h"

/* A request that takes longer may never be sent, and the others do not wait for it. */
static const double usual_connect_seconds = 1;

static void on_host_timer(evutil_socket_t fd, short what, void *host)
{
    creel__host_review(host);
}

static void review_in(creel__host *host, double seconds)
{
    if (!host->timer)
        host->timer = evtimer_new(host->hosts->options.control->base, on_host_timer, host);
    creel__timer_set(host->timer, seconds);
}

/* Whether it has a pause that is not its server's. It is reviewed when that ends. */
static bool pauses_alone(creel__host *host)
{
    double pause = host->cut_off ? host->pace.paused_until - creel__now() : 0;

    if (pause > 0)
        review_in(host, pause);
    return pause > 0;
}

/* Whether the host's requests stay out of its server's line for now, where they would hold up the
 * other hosts. It is reviewed when that ends. */
static bool waits_alone(creel__host *host)
{
    const creel__host *server = creel__server_of(host);

    if (!server || server == host)
        return !server;
    return pauses_alone(host) ||
           (creel__pace_has_delay(&host->pace) && creel__host_awaits_name(host));
}

/* A request that is still connecting will be sent now at the earliest. */
static void note_sends(creel__host *server, double now)
{
    for (creel__link *link = server->running.first; link; link = link->next) {
        const creel__download *download = CREEL__CONTAINER(link, creel__download, running);
        double sent_at = creel__transfer_sent_at(download->transfer);

        creel__pace_sent(&server->pace,
                         sent_at ? sent_at
                                 : fmin(now, download->started_at + usual_connect_seconds));
    }
}

/* If only time stands in the way, this sets the server's timer. */
static bool has_slot(const creel__host *host)
{
    const creel__hosts_options *options = &host->hosts->options;
    creel__host *server = host->server;

    server->concurrency = host->concurrency;
    creel__pace_follow(&server->pace, &host->pace);
    if (server->active >= server->concurrency)
        return false;

    double now = creel__now();

    if (creel__pace_has_delay(&server->pace))
        note_sends(server, now);

    double wait = creel__pace_wait(&server->pace, now);

    if (wait <= 0 && options->admit)
        wait = options->admit(options->admit_data, server->name);
    if (wait <= 0)
        return true;
    review_in(server, wait);
    return false;
}

static void release_slot(creel__download *download, double sent_at)
{
    creel__host *server = download->host->server;

    download->transfer = NULL;
    if (sent_at)
        creel__pace_sent(&server->pace, sent_at);
    creel__list_remove(&server->running, &download->running);
    server->active--;
    download->hosts->active--;
    creel__host_review(server);
}

static void on_ended(void *data, const creel__transfer_end *end)
{
    creel__download *download = data;

    download->host->cut_off = end->unreachable && download->hosts->grouping == CREEL__BY_DOMAIN;
    release_slot(download, end->sent_at);
    download->transferred(download, end);
}

/* A probe that stands in for the request asks for a page that the archive has already. */
static void on_recorded(void *data, creel__exchange *exchange)
{
    const creel__download *download = data;

    if (download->stand_in || !download->events->recorded)
        creel__exchange_free(exchange);
    else
        download->events->recorded(download->data, exchange);
}

static double draw(creel__hosts *hosts)
{
    hosts->random = hosts->random * 6364136223846793005u + 1442695040888963407u;
    return (double)(hosts->random >> 11) / 0x1p53;
}

void creel__slots_wait_in(creel__download *download, creel__list *list)
{
    bool was_waiting = download->waiting_in != NULL, waits = list != NULL;

    if (was_waiting)
        creel__list_remove(download->waiting_in, &download->link);
    if (waits)
        creel__list_add(list, &download->link);
    download->waiting_in = list;
    if (waits == was_waiting)
        return;
    if (download->request->inner)
        download->hosts->budget.waiting_fetches += waits - was_waiting;
    download->events->waiting(download->data, waits);
}

static void note_route(creel__hosts *hosts, const creel_request *req)
{
    const char *proxy =
        req->overrides ? creel_value_text(creel_request_setting(req, "proxy")) : NULL;

    if (proxy && *proxy && strcmp(proxy, "none") != 0)
        hosts->has_proxy = true;
    else
        hosts->went_direct = true;
}

static void send_request(creel__download *download)
{
    static const creel__transfer_events events = {.ended = on_ended, .recorded = on_recorded};
    creel__hosts *hosts = download->hosts;
    creel__host *host = download->host;

    host->connected = true;
    host->server->active++;
    hosts->active++;
    note_route(hosts, download->request);
    download->started_at = creel__now();
    creel__pace_start(&host->server->pace, download->started_at, draw(hosts));
    download->transfer = creel__transfer_start(
        hosts->downloader, download->stand_in ? download->stand_in : download->request, &events,
        download);
    creel__list_add(&host->server->running, &download->running);
    if (!download->stand_in)
        download->events->sent(download->data);
}

void creel__slots_request(creel__download *download)
{
    const creel__hosts *hosts = download->hosts;
    creel__host *host = download->host, *server = waits_alone(host) ? NULL : host->server;

    if (server && !server->waiting.first && !hosts->turns.first &&
        hosts->active < hosts->concurrency && has_slot(host)) {
        creel__slots_wait_in(download, NULL);
        send_request(download);
    } else {
        creel__slots_wait_in(download, server ? &server->waiting : &host->waiting);
        creel__host_review(server ? server : host);
    }
}

static creel__download *first_waiting(const creel__host *host)
{
    return CREEL__CONTAINER(host->waiting.first, creel__download, link);
}

void creel__slots_pump(creel__hosts *hosts)
{
    while (hosts->turns.first && hosts->active < hosts->concurrency) {
        creel__host *host = CREEL__CONTAINER(creel__list_pop(&hosts->turns), creel__host, turn);

        /* Requests move from a host's own line to its server's, and back if they must. */
        while (host->server != host && host->waiting.first && !waits_alone(host))
            creel__slots_request(first_waiting(host));
        while (host->server == host && host->waiting.first &&
               pauses_alone(first_waiting(host)->host))
            creel__slots_wait_in(first_waiting(host), &first_waiting(host)->host->waiting);
        if (host->server == host && host->waiting.first && has_slot(first_waiting(host)->host)) {
            creel__download *download = first_waiting(host);

            creel__slots_wait_in(download, NULL);
            if (host->waiting.first)
                creel__list_add(&hosts->turns, &host->turn);
            send_request(download);
        }
    }
}

void creel__slots_cancel(creel__download *download)
{
    creel__slots_wait_in(download, NULL);
    if (download->transfer) {
        double sent_at = creel__transfer_sent_at(download->transfer);

        creel__transfer_cancel(download->transfer);
        release_slot(download, sent_at);
    }
}
