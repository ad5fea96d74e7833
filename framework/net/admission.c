/* admission.c: keeps the connections within max_connections and the process's descriptors.
 *
 * Idle hosts are closed to make room. A transfer that still finds no descriptor has sent nothing
 * new, so it is queued again, and its timeout starts over. */
#include "async/timer.h"
#include "net/trip.h"

#include <dirent.h>
#include <sys/resource.h>

enum {
    RESERVED = 16, /* for the crawl file, name servers and plugins, with a sixteenth of the rest */
    FEWEST = 4,
    CLOSED_AT_ONCE = 2 /* since a thread takes a moment to close one */
};

static const double back_off_seconds = 0.02, patience_seconds = 10;

static size_t count_open(void)
{
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;

    if (!folder)
        return 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static size_t process_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < INT32_MAX ? limit.rlim_cur
                                                                               : INT32_MAX;
}

static size_t need_of(const creel__trip *trip)
{
    return trip->transfer->options.save_to ? 2 : 1;
}

static bool has_room(const creel__network *network, const creel__trip *trip)
{
    return !network->backing_off && network->claimed + need_of(trip) <= network->most_claimed;
}

static bool has_too_many_open(const creel__network *network)
{
    return network->shared.descriptors.open > network->shared.max_connections;
}

static void admit(creel__trip *trip)
{
    creel__network *network = trip->network;
    creel__peers *peers = &network->peers;

    if (!trip->peer)
        trip->peer = creel__peers_use(peers, trip->peer_name);
    for (int i = 0; i < CLOSED_AT_ONCE; i++) {
        if (peers->placed + !trip->peer->lane > network->shared.max_connections ||
            has_too_many_open(network))
            creel__peers_close_oldest(peers);
    }
    /* A POST never reuses a connection, so those that it leaves would pile up. */
    trip->transfer->closes_connection =
        (has_too_many_open(network) && !peers->idle.first) ||
        (trip->peer->sent && creel__transfer_connects_anew(trip->transfer));
    network->claimed += need_of(trip);
    creel__trip_dispatch(trip);
}

static void on_admit(evutil_socket_t fd, short what, void *data)
{
    creel__network *network = data;

    network->backing_off = false;
    while (network->queued.first &&
           has_room(network, CREEL__CONTAINER(network->queued.first, creel__trip, link)))
        admit(CREEL__CONTAINER(creel__list_pop(&network->queued), creel__trip, link));
}

void creel__admission_open(creel__network *network)
{
    size_t most = process_limit(), taken = count_open() + RESERVED + most / 16;
    size_t limit = most > taken + FEWEST ? most - taken : FEWEST;

    network->admit = evtimer_new(network->base, on_admit, network);
    network->shared.descriptors.limit = limit;
    /* The rest is for idle connections, and for trying two addresses at once. */
    network->most_claimed = limit - limit / 4;
    if (network->shared.max_connections > limit - limit / 8)
        network->shared.max_connections = limit - limit / 8;
}

static void queue(creel__trip *trip)
{
    creel__network *network = trip->network;

    if (!network->warned)
        creel_log(CREEL_WARNING,
                  "this process may open only %zu files, so requests are waiting for one another; "
                  "`ulimit -n` raises the limit",
                  process_limit());
    network->warned = true;
    /* Its host counts as idle, or the connections of those who wait would take every descriptor. */
    creel__peers_release(&network->peers, trip->peer);
    trip->peer = NULL;
    creel__list_add(&network->queued, &trip->link);
}

void creel__admission_request(creel__trip *trip)
{
    if (!trip->network->queued.first && has_room(trip->network, trip))
        admit(trip);
    else
        queue(trip);
}

/* Whether something else has held every descriptor for so long that waiting is no use. */
static bool is_hopeless(creel__network *network)
{
    if (network->shared.descriptors.open) {
        network->stuck_since = 0;
        return false;
    }
    if (!network->stuck_since)
        network->stuck_since = creel__now();
    return creel__now() - network->stuck_since > patience_seconds;
}

bool creel__admission_release(creel__trip *trip)
{
    creel__network *network = trip->network;
    creel__transfer *transfer = trip->transfer;
    bool again = transfer->lacked_descriptor && !trip->cancelled && !is_hopeless(network);

    network->claimed -= need_of(trip);
    if (!transfer->lacked_descriptor)
        network->stuck_since = 0;
    if (again) {
        transfer->lacked_descriptor = false;
        transfer->code = CREEL_OK;
        transfer->fault = CREEL__NO_FAULT;
        transfer->error = NULL;
        /* Its own host's idle connections, to other ports or proxies, may be what is in the way. */
        if (!creel__peers_close_oldest(&network->peers))
            creel__peers_close(&network->peers, trip->peer);
        network->backing_off = true;
        queue(trip);
    }
    if (network->queued.first && !evtimer_pending(network->admit, NULL))
        creel__timer_set(network->admit, network->backing_off ? back_off_seconds : 0);
    return again;
}
