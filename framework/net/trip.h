/* trip.h: what the network's files share. A trip is one transfer's way through the network: it
 * finds its addresses, waits for a descriptor, runs on its host's lane, and is given back. */
#ifndef CREEL_NET_TRIP_H
#define CREEL_NET_TRIP_H

#include "net/network.h"
#include "net/peers.h"

#include <semaphore.h>

struct creel__network {
    struct event_base *base;
    creel__arena arena; /* holds the config's text */
    creel__network_config config;
    creel__shared shared;
    creel__resolver *resolver;
    creel__lanes lanes;
    creel__peers peers;
    creel__mailbox *returns; /* from the threads */
    size_t awaited;          /* messages that will come through it */

    /* admission.c */
    creel__list queued; /* for a descriptor */
    struct event *admit;
    size_t claimed, most_claimed; /* descriptors, by the transfers that are on lanes */
    double stuck_since;           /* when there was none to be had even with nothing open, or 0 */
    bool backing_off, warned;
};

/* A name that must be looked up before a transfer can start. */
typedef struct creel__stop {
    creel__span host;
    unsigned port;
    bool is_proxy;
} creel__stop;

typedef struct creel__trip {
    creel__network *network;
    creel__transfer *transfer;
    creel__span peer_name;
    creel__peer *peer; /* NULL while it waits for a descriptor */
    creel__link link;
    struct event *timer; /* made when first needed */

    /* lookup.c */
    creel__name_waiter waiter;
    creel__stop stops[2];
    unsigned stop_count, stops_found;
    double waiting_since;

    /* trip.c */
    creel__work send, back, cancel, cancel_back;
    sem_t *cancel_taken;
    unsigned messages_away;
    bool cancelled;
} creel__trip;

/* trip.c */
void creel__trip_dispatch(creel__trip *trip);
/* Gives the transfer back. */
void creel__trip_end(creel__trip *trip);
creel__returned_fn creel__trip_returned;

/* lookup.c */
/* Reads the proxy's URL, and returns the name of the peer that the transfer's connection is for. */
creel__span creel__lookup_plan(creel__trip *trip);
/* Goes on to admission, or else ends the trip from the loop. */
void creel__lookup_start(creel__trip *trip);
void creel__lookup_end(creel__trip *trip);

/* admission.c */
void creel__admission_open(creel__network *network);
/* Dispatches the trip once there is a descriptor for it. */
void creel__admission_request(creel__trip *trip);
/* The trip is back from its lane. True if it found no descriptor, and has been queued again. */
bool creel__admission_release(creel__trip *trip);

#endif
