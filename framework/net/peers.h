/* peers.h: the hosts that may have connections open, and the lane that each one is on. */
#ifndef CREEL_NET_PEERS_H
#define CREEL_NET_PEERS_H

#include "base/table.h"
#include "net/lane.h"

typedef struct creel__peer {
    const char *name;  /* NULL once it is closing: it then takes no more transfers */
    creel__lane *lane; /* NULL until its first transfer has an address */
    size_t users;
    uint64_t sent;
    creel__link link;
    creel__work close;
    creel__connections connections; /* the lane's */
} creel__peer;

/* Zeroed, it is empty. */
typedef struct creel__peers {
    creel__table table;
    creel__list idle;    /* least recently used first */
    size_t placed, busy; /* those with a lane, and those with users */
} creel__peers;

creel__peer *creel__peers_use(creel__peers *peers, creel__span name);
void creel__peers_release(creel__peers *peers, creel__peer *peer);
void creel__peers_place(creel__peers *peers, creel__peer *peer, creel__lane *lane);
/* Its connections close when its last user has gone. NULL is harmless. */
void creel__peers_close(creel__peers *peers, creel__peer *peer);
/* False if none is idle. */
bool creel__peers_close_oldest(creel__peers *peers);
/* None may have users. */
void creel__peers_clear(creel__peers *peers);

static inline creel__peer *creel__peers_find(const creel__peers *peers, creel__span name)
{
    return creel__table_get(&peers->table, name.data, name.len);
}

#endif
