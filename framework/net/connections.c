/* connections.c: which sockets a transfer may open or reuse.
 *
 * Over TLS a connection may turn out to carry many streams, so one transfer makes it while the
 * others queue. libcurl's PIPEWAIT does not do that after a GOAWAY, and keeps doing it for servers
 * that are known not to multiplex. */
#include "async/timer.h"
#include "net/address.h"
#include "net/handle.h"

#include <errno.h>
#include <openssl/ssl.h>

enum {
    MOST_SENDS = 100,
    MOST_FRUITLESS_SENDS = 2 /* in a row, while the host answered nothing else either */
};

CURLSH *creel__connections_share(creel__connections *connections)
{
    if (!connections->share) {
        connections->share = curl_share_init();
        curl_share_setopt(connections->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
        curl_share_setopt(connections->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS);
        curl_share_setopt(connections->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    }
    return connections->share;
}

void creel__connections_close(creel__connections *connections)
{
    if (connections->share)
        curl_share_cleanup(connections->share);
    *connections = (creel__connections){0};
}

static bool may_multiplex(const creel__handle *handle)
{
    const creel__transfer *transfer = handle->transfer;

    return transfer->url.secure && transfer->options.http2 && !handle->run.connects_alone &&
           transfer->connections->tls_protocol != CREEL__HTTP1 &&
           handle->run.fruitless_sends <= MOST_FRUITLESS_SENDS && handle->run.sends < MOST_SENDS &&
           !creel__transfer_connects_anew(transfer);
}

static bool should_queue(const creel__handle *handle)
{
    const creel__transfer *ours = handle->transfer;
    const creel__handle *opener = ours->connections->opener;

    if (!opener || opener == handle || !may_multiplex(handle))
        return false;

    const creel__transfer *theirs = opener->transfer;
    const char *proxy = ours->options.proxy, *their_proxy = theirs->options.proxy;

    return ours->url.port == theirs->url.port &&
           (proxy && their_proxy ? strcmp(proxy, their_proxy) == 0 : proxy == their_proxy);
}

static creel__handle *queued_at(creel__link *link)
{
    return CREEL__CONTAINER(link, creel__handle, run.queue_link);
}

bool creel__connections_queue(creel__handle *handle)
{
    if (!should_queue(handle))
        return false;

    creel__list *queued = &handle->transfer->connections->queued;
    creel__list younger = {0};

    /* A server that takes only the first few streams must not refuse the same ones every time. */
    while (queued->last && queued_at(queued->last)->run.started > handle->run.started) {
        creel__link *last = queued->last;

        creel__list_remove(queued, last);
        creel__list_add(&younger, last);
    }
    creel__list_add(queued, &handle->run.queue_link);
    for (creel__link *link; (link = younger.last);) {
        creel__list_remove(&younger, link);
        creel__list_add(queued, link);
    }
    return true;
}

static void release_queue(creel__connections *connections, bool will_multiplex)
{
    connections->opener = NULL;
    for (creel__link *link; (link = creel__list_pop(&connections->queued));) {
        creel__handle *handle = queued_at(link);

        handle->run.released = true;
        handle->run.connects_alone = !will_multiplex;
        event_active(handle->timer, EV_TIMEOUT, 0);
    }
}

void creel__connections_leave(creel__handle *handle)
{
    creel__connections *connections = handle->transfer->connections;

    creel__list_remove(&connections->queued, &handle->run.queue_link);
    if (connections->opener == handle)
        release_queue(connections, false);
}

/* libcurl does not say which streams a GOAWAY left unprocessed, so any that were lost with their
 * connection before a byte of the answer are sent again. */
bool creel__connections_try_again(creel__handle *handle, CURLcode result)
{
    const creel__transfer *transfer = handle->transfer;
    const struct creel__handle_run *run = &handle->run;

    if (result == CURLE_OK || transfer->code || transfer->answered)
        return false;
    return run->deferred || (run->multiplexed && run->fruitless_sends < MOST_FRUITLESS_SENDS &&
                             run->sends < MOST_SENDS && creel__transfer_may_repeat(transfer) &&
                             (result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR ||
                              result == CURLE_HTTP2 || result == CURLE_GOT_NOTHING));
}

bool creel__handle_may_reach(creel__handle *handle, bool private_address)
{
    handle->run.public_server = !private_address;
    if (!private_address || !handle->transfer->options.public_only)
        return true;
    handle->run.refused_address = true;
    return false;
}

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    creel__handle *handle = data;
    struct creel__handle_run *run = &handle->run;
    creel__connections *connections = handle->transfer->connections;

    run->multiplexed = false;
    if (!handle->transfer->options.proxy &&
        !creel__handle_may_reach(handle, creel__address_is_private(&address->addr)))
        return CURL_SOCKET_BAD;
    if (run->deferred || should_queue(handle)) {
        run->deferred = true;
        return CURL_SOCKET_BAD;
    }
    if (!connections->opener && may_multiplex(handle))
        connections->opener = handle;
    if (address->family == AF_INET)
        memcpy(&run->last_ipv4, &address->addr, sizeof run->last_ipv4);

    int fd = creel__sockets_open(&handle->client->sockets, address->family, address->socktype,
                                 address->protocol);
    run->lacked_descriptor |= fd < 0 && (errno == EMFILE || errno == ENFILE);
    return fd;
}

static int close_socket(void *sockets, curl_socket_t fd)
{
    return creel__sockets_close(sockets, fd);
}

static void learn_protocol(creel__handle *handle)
{
    const struct curl_tlssessioninfo *session = NULL;
    const unsigned char *name;
    unsigned len;

    curl_easy_getinfo(handle->easy, CURLINFO_TLS_SSL_PTR, &session);
    if (!session || session->backend != CURLSSLBACKEND_OPENSSL || !session->internals)
        return;
    SSL_get0_alpn_selected(session->internals, &name, &len);
    handle->run.multiplexed = len == 2 && memcmp(name, "h2", 2) == 0;
    handle->transfer->connections->tls_protocol =
        handle->run.multiplexed ? CREEL__HTTP2 : CREEL__HTTP1;
}

static void count_send(struct creel__handle_run *run, uint64_t answers)
{
    run->fruitless_sends =
        run->sends && answers == run->answers_seen ? run->fruitless_sends + 1 : 0;
    run->answers_seen = answers;
    run->sends++;
}

/* Also runs for a connection that is reused, which another request may have been allowed to open.
 */
static int on_connected(void *data, char *remote_ip, char *local_ip, int remote_port,
                        int local_port)
{
    creel__handle *handle = data;
    creel__transfer *transfer = handle->transfer;

    if (!transfer->options.proxy &&
        !creel__handle_may_reach(handle, creel__host_is_private(creel__span_of(remote_ip))))
        return CURL_PREREQFUNC_ABORT;
    handle->run.connected = true;
    transfer->sent_at = creel__now();
    handle->run.lacked_descriptor = handle->run.connects_alone = false;
    count_send(&handle->run, transfer->connections->answers);
    if (transfer->url.secure && transfer->options.http2)
        learn_protocol(handle);
    if (transfer->connections->opener == handle)
        release_queue(transfer->connections, handle->run.multiplexed);
    if (transfer->options.record_wire) {
        transfer->wire.request_headers.len = 0; /* of a CONNECT, or a try on a dead connection */
        transfer->wire.peer_address = creel__arena_strdup(&transfer->arena, remote_ip);
        transfer->wire.peer_port = remote_port;
        transfer->wire.connect_time = creel__now() - handle->run.started;
    }
    return CURL_PREREQFUNC_OK;
}

void creel__handle_watch_connections(creel__handle *handle)
{
    curl_easy_setopt(handle->easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle->easy, CURLOPT_OPENSOCKETDATA, handle);
    curl_easy_setopt(handle->easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(handle->easy, CURLOPT_CLOSESOCKETDATA, &handle->client->sockets);
    curl_easy_setopt(handle->easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(handle->easy, CURLOPT_PREREQDATA, handle);
}
