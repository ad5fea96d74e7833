/* slots.c: a request takes a slot after its request hooks, and gives it back when its transfer
 * ends. Hosts with requests waiting take turns at the crawl's own limit. */
#include "engine/hosts/private.h"

#include "async/timer.h"

static void on_host_timer(evutil_socket_t fd, short what, void *host)
{
    creel__host_review(host);
}

/* If only time stands in the way, this sets the host's timer. */
static bool has_slot(creel__host *host)
{
    const creel__hosts_options *options = &host->hosts->options;

    /* libcurl spends a thread on each lookup, even of the same name, so the first goes alone. */
    if (host->active >= (host->resolved ? host->concurrency : 1))
        return false;

    double wait = creel__pace_wait(&host->pace, creel__now());

    if (wait <= 0 && options->admit)
        wait = options->admit(options->admit_data, host->name);
    if (wait <= 0)
        return true;
    if (!host->timer)
        host->timer = evtimer_new(options->control->base, on_host_timer, host);
    creel__timer_set(host->timer, wait);
    return false;
}

static void on_resolved(void *data)
{
    creel__host *host = ((creel__download *)data)->host;

    if (!host->resolved) {
        host->resolved = true;
        creel__host_review(host);
    }
}

static void release_slot(creel__download *download)
{
    download->transfer = NULL;
    download->host->active--;
    download->hosts->active--;
    creel__host_review(download->host);
}

static void on_ended(void *data, const creel__transfer_end *end)
{
    creel__download *download = data;

    release_slot(download);
    download->transferred(download, end);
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

static void send_request(creel__download *download)
{
    static const creel__transfer_events events = {on_resolved, on_ended};
    creel__hosts *hosts = download->hosts;

    download->host->active++;
    hosts->active++;
    creel__pace_start(&download->host->pace, creel__now(), draw(hosts));
    download->transfer = creel__transfer_start(
        hosts->downloader, download->stand_in ? download->stand_in : download->request, &events,
        download);
    if (!download->stand_in)
        download->events->sent(download->data);
}

void creel__slots_request(creel__download *download)
{
    const creel__hosts *hosts = download->hosts;
    creel__host *host = download->host;

    if (!host->waiting.first && !hosts->turns.first && hosts->active < hosts->concurrency &&
        has_slot(host)) {
        creel__slots_wait_in(download, NULL);
        send_request(download);
    } else {
        creel__slots_wait_in(download, &host->waiting);
        creel__host_review(host);
    }
}

void creel__slots_pump(creel__hosts *hosts)
{
    while (hosts->turns.first && hosts->active < hosts->concurrency) {
        creel__host *host = CREEL__CONTAINER(creel__list_pop(&hosts->turns), creel__host, turn);

        if (host->waiting.first && has_slot(host)) {
            creel__download *download =
                CREEL__CONTAINER(host->waiting.first, creel__download, link);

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
        creel__transfer_cancel(download->transfer);
        release_slot(download);
    }
}
