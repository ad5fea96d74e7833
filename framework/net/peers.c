#include "net/peers.h"

#include "base/meter.h"

#include <stdlib.h>

static void on_close(creel__work *message)
{
    CREEL__METER(&creel__meters.network);
    creel__peer *peer = CREEL__CONTAINER(message, creel__peer, close);

    creel__connections_close(&peer->connections);
    free(peer);
}

creel__peer *creel__peers_use(creel__peers *peers, creel__span name)
{
    creel__table_entry *slot = creel__table_put(&peers->table, name.data, name.len);
    creel__peer *peer = slot->value;

    if (!peer) {
        slot->value = peer = creel__malloc(sizeof *peer);
        *peer = (creel__peer){.name = slot->key, .close.done = on_close};
    }
    creel__list_remove(&peers->idle, &peer->link);
    peers->busy += !peer->users++;
    return peer;
}

void creel__peers_release(creel__peers *peers, creel__peer *peer)
{
    if (--peer->users)
        return;
    peers->busy--;
    if (peer->name && peer->lane)
        creel__list_add(&peers->idle, &peer->link);
    else
        creel__peers_close(peers, peer);
}

void creel__peers_place(creel__peers *peers, creel__peer *peer, creel__lane *lane)
{
    peer->lane = lane;
    peers->placed++;
}

void creel__peers_close(creel__peers *peers, creel__peer *peer)
{
    if (!peer)
        return;
    if (peer->name)
        creel__table_remove(&peers->table, peer->name, strlen(peer->name));
    peer->name = NULL;
    if (peer->users)
        return;
    creel__list_remove(&peers->idle, &peer->link);
    peers->placed -= peer->lane != NULL;
    if (peer->lane)
        creel__lane_post(peer->lane, &peer->close);
    else
        free(peer);
}

bool creel__peers_close_oldest(creel__peers *peers)
{
    if (!peers->idle.first)
        return false;
    creel__peers_close(peers, CREEL__CONTAINER(peers->idle.first, creel__peer, link));
    return true;
}

void creel__peers_clear(creel__peers *peers)
{
    while (peers->idle.first)
        creel__peers_close_oldest(peers);
    creel__table_clear(&peers->table, NULL);
}
