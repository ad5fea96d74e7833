/* lookup.c: finds every address that a transfer needs, so that libcurl never looks a name up. */
#include "async/timer.h"
#include "http/request.h"
#include "net/query_line.h"
#include "net/trip.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>

static const char *part_of(CURLU *url, CURLUPart which, creel__arena *arena)
{
    char *part = NULL;

    curl_url_get(url, which, &part, 0);

    const char *copy = creel__arena_strdup(arena, part);
    curl_free(part);
    return copy;
}

/* Returns its scheme, or "" for a URL that libcurl will refuse in its turn. */
static const char *add_proxy(creel__trip *trip)
{
    creel__arena *arena = &trip->transfer->arena;
    CURLU *url = curl_url();
    const char *scheme = "";

    if (curl_url_set(url, CURLUPART_URL, trip->transfer->options.proxy,
                     CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME) == CURLUE_OK) {
        const char *port = part_of(url, CURLUPART_PORT, arena);

        scheme = part_of(url, CURLUPART_SCHEME, arena);
        trip->stops[trip->stop_count++] =
            (creel__stop){creel__span_of(part_of(url, CURLUPART_HOST, arena)),
                          port                           ? (unsigned)strtoul(port, NULL, 10)
                          : strcmp(scheme, "https") == 0 ? 443
                                                         : 1080,
                          .is_proxy = true};
    }
    curl_url_cleanup(url);
    return scheme;
}

creel__span creel__lookup_plan(creel__trip *trip)
{
    creel__transfer *transfer = trip->transfer;
    const creel__stop host = {.host = creel__url_host(&transfer->url), .port = transfer->url.port};

    if (!transfer->options.proxy) {
        trip->stops[trip->stop_count++] = host;
        return host.host;
    }

    const char *scheme = add_proxy(trip);
    const char *fixed = creel__resolver_fixed(trip->network->resolver, host.host);

    if (fixed)
        creel__transfer_prepend(transfer, &transfer->connect_to,
                                creel__arena_printf(&transfer->arena, "%.*s::%s:",
                                                    (int)host.host.len, host.host.data, fixed));
    else if (strcmp(scheme, "socks4") == 0 || strcmp(scheme, "socks5") == 0)
        trip->stops[trip->stop_count++] = host;
    /* Without a tunnel, one connection to the proxy serves every host. */
    else if (!transfer->url.secure && strncmp(scheme, "http", strlen("http")) == 0)
        return creel__span_of(transfer->options.proxy);
    return host.host;
}

static double patience_of(const creel__transfer_options *options)
{
    return fmin(options->timeout > 0 ? options->timeout : INFINITY,
                options->connect_timeout > 0 ? options->connect_timeout : INFINITY);
}

static void on_timer(evutil_socket_t fd, short what, void *data)
{
    creel__trip *trip = data;
    creel__transfer *transfer = trip->transfer;
    creel__span host = trip->stops[trip->stops_found].host;

    if (!transfer->code) {
        transfer->fault = CREEL__RESOLVER_FAULT;
        creel__transfer_refuse(transfer, CREEL_TIMEOUT, "no name server answered for %.*s in %g s",
                               (int)host.len, host.data, patience_of(&transfer->options));
    }
    transfer->unreachable = true;
    transfer->duration = trip->waiting_since ? creel__now() - trip->waiting_since : 0;
    creel__trip_end(trip);
}

static void set_timer(creel__trip *trip, double seconds)
{
    if (!trip->timer)
        trip->timer = evtimer_new(trip->network->base, on_timer, trip);
    creel__timer_set(trip->timer, seconds);
}

static void refuse(creel__trip *trip, const creel__stop *stop, const creel__name *name)
{
    creel__transfer *transfer = trip->transfer;
    int len = (int)stop->host.len;

    if (name->state == CREEL__NAME_FAILED) {
        transfer->fault = CREEL__RESOLVER_FAULT;
        creel__transfer_refuse(transfer, CREEL_NO_CONNECTION, "cannot look up %.*s: %s", len,
                               stop->host.data, name->error);
    } else if (stop->is_proxy) {
        transfer->fault = CREEL__PROXY_FAULT;
        creel__transfer_refuse(transfer, CREEL_NO_CONNECTION, "Could not resolve proxy: %.*s", len,
                               stop->host.data);
    } else {
        transfer->fault = CREEL__HOST_FAULT;
        creel__transfer_refuse(transfer, CREEL_NO_SUCH_HOST, "Could not resolve host: %.*s", len,
                               stop->host.data);
    }
    set_timer(trip, 0);
}

static bool take_name(creel__trip *trip, const creel__name *name)
{
    creel__transfer *transfer = trip->transfer;
    const creel__stop *stop = &trip->stops[trip->stops_found];
    creel__span host = stop->host;

    if (name->state != CREEL__NAME_FOUND) {
        refuse(trip, stop, name);
        return false;
    }
    /* An address in the URL needs no entry. */
    if (strncmp(name->addresses, host.data, host.len) != 0 || name->addresses[host.len])
        creel__transfer_prepend(transfer, &transfer->addresses,
                                creel__arena_printf(&transfer->arena, "%.*s:%u:%s", (int)host.len,
                                                    host.data, stop->port, name->addresses));
    trip->stops_found++;
    return true;
}

static void on_answered(creel__name_waiter *waiter, const creel__name *name)
{
    creel__trip *trip = CREEL__CONTAINER(waiter, creel__trip, waiter);

    if (take_name(trip, name))
        creel__lookup_start(trip);
}

static void on_asked(creel__name_waiter *waiter, double silence)
{
    creel__trip *trip = CREEL__CONTAINER(waiter, creel__trip, waiter);

    if (trip->waiting_since)
        return;
    trip->waiting_since = creel__now();
    set_timer(trip, creel__query_wait(patience_of(&trip->transfer->options), silence));
}

void creel__lookup_start(creel__trip *trip)
{
    trip->waiter.asked = on_asked;
    trip->waiter.answered = on_answered;
    trip->waiter.distrusts_cache = trip->transfer->options.fresh;
    while (trip->stops_found < trip->stop_count) {
        const creel__name name = creel__resolver_look_up(
            trip->network->resolver, trip->stops[trip->stops_found].host, &trip->waiter);

        if (name.state == CREEL__NAME_PENDING || !take_name(trip, &name))
            return;
    }
    if (trip->waiting_since) {
        event_del(trip->timer);
        trip->transfer->lookup_time = creel__now() - trip->waiting_since;
    }
    creel__admission_request(trip);
}

/* The host may have moved. Or one family's lookup failed, which c-ares does not report if the other
 * had addresses, and this machine has no route to those. */
void creel__lookup_end(creel__trip *trip)
{
    creel__resolver_stop_waiting(&trip->waiter);
    if (trip->transfer->unreachable && trip->stops_found)
        creel__resolver_doubt(trip->network->resolver, trip->stops[0].host);
}
