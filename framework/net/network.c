/* network.c: the network's life, and what concerns all of its transfers. */
#include "net/trip.h"

#include <openssl/x509_vfy.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 64,
    UNREAD_SENDS_FOR_A_THREAD = 16,
    DESCRIPTORS_FOR_A_THREAD = 128 /* it takes about eight for itself */
};

static size_t most_threads(const creel__network *network)
{
    size_t affordable = network->shared.descriptors.limit / DESCRIPTORS_FOR_A_THREAD;
    size_t wanted = (size_t)network->config.threads;

    if (network->config.threads < 0)
        wanted = creel__core_count() > 1 ? creel__core_count() : 0;
    wanted = wanted < affordable ? wanted : affordable;
    return wanted < MOST_THREADS ? wanted : MOST_THREADS;
}

creel__network *creel__network_new(struct event_base *base, const creel__network_config *config)
{
    creel__network *network = creel__malloc(sizeof *network);
    creel__arena *arena = &network->arena;
    creel__shared *shared = &network->shared;

    *network = (creel__network){.base = base,
                                .config = *config,
                                .shared = {.max_connections = config->max_connections,
                                           .allowance.limit = SIZE_MAX,
                                           .trust_lock = PTHREAD_MUTEX_INITIALIZER},
                                .resolver = creel__resolver_new(base, config->dns_cache_seconds),
                                .returns = creel__mailbox_new(base)};
    shared->ca_file = creel__arena_strdup(arena, config->ca_file);
    shared->client_cert = creel__arena_strdup(arena, config->client_cert);
    shared->client_key = creel__arena_strdup(arena, config->client_key);
    shared->client_key_password = creel__arena_strdup(arena, config->client_key_password);
    if (network->returns)
        creel__mailbox_listen(network->returns, false);
    creel__admission_open(network);
    network->lanes = (creel__lanes){.shared = shared,
                                    .returned = creel__trip_returned,
                                    .owner = network,
                                    .most_threads = network->returns ? most_threads(network) : 0,
                                    .follows_load = config->threads < 0};
    creel__lanes_open(&network->lanes, base);
    return network;
}

void creel__network_free(creel__network *network)
{
    creel__lanes_stop(&network->lanes);
    creel__mailbox_free(network->returns);
    creel__peers_clear(&network->peers);
    creel__lanes_close(&network->lanes);
    creel__resolver_free(network->resolver);
    event_free(network->admit);
    X509_STORE_free(network->shared.trust);
    free(network->shared.trust_error);
    creel__arena_clear(&network->arena);
    free(network);
}

creel__resolver *creel__network_resolver(const creel__network *network)
{
    return network->resolver;
}

void creel__network_close_host(creel__network *network, const char *host)
{
    creel__peers_close(&network->peers, creel__peers_find(&network->peers, creel__span_of(host)));
}

void creel__network_shed(creel__network *network)
{
    creel__lanes_shed(&network->lanes);
}

void creel__network_allow(creel__network *network, size_t limit, size_t held, bool one_must_finish)
{
    creel__allowance *allowance = &network->shared.allowance;

    if (allowance->limit != limit)
        allowance->limit = limit;
    if (allowance->held != held)
        allowance->held = held;
    if (allowance->one_must_finish != one_must_finish)
        allowance->one_must_finish = one_must_finish;
}

void creel__network_resume(creel__network *network)
{
    if (network->shared.allowance.paused)
        creel__lanes_resume(&network->lanes);
}

bool creel__network_is_behind(const creel__network *network)
{
    return network->lanes.unread_sends > UNREAD_SENDS_FOR_A_THREAD * network->lanes.thread_count;
}

bool creel__network_lacked_descriptors(const creel__network *network)
{
    return network->warned;
}

size_t creel__network_buffered(const creel__network *network)
{
    return network->shared.allowance.buffered;
}
