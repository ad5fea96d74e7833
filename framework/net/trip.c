/* trip.c: a transfer's way to its lane and back. It is given back only when no message about it is
 * left in any queue, so that its owner can free it. */
#include "net/trip.h"

#include "base/meter.h"

enum {
    SENDS_WORTH_A_MOVE = 100 /* to a thread, which costs the host new connections */
};

void creel__trip_end(creel__trip *trip)
{
    creel__network *network = trip->network;
    creel__allowance *allowance = &network->shared.allowance;
    creel__transfer *transfer = trip->transfer;
    size_t bytes = transfer->answer.body.len;
    bool was_overdrawn = allowance->overdrawn == transfer;

    creel__lookup_end(trip);
    creel__list_remove(&network->queued, &trip->link);
    if (trip->timer)
        event_free(trip->timer);
    if (trip->cancelled) {
        transfer->code = CREEL_CANCELLED;
        transfer->error = "cancelled";
    }
    if (transfer->doubts_connection)
        creel__peers_close(&network->peers, trip->peer);
    if (trip->peer)
        creel__peers_release(&network->peers, trip->peer);

    /* The body counts until the owner has said that it holds it, or a thread could take its room.
     */
    network->config.ended(network->config.owner, transfer);
    allowance->buffered -= bytes;
    if (was_overdrawn)
        allowance->overdrawn = NULL;
}

static void expect_message(creel__trip *trip)
{
    trip->messages_away++;
    if (trip->peer->lane->base && !trip->network->awaited++)
        creel__mailbox_listen(trip->network->returns, true);
}

static void take_message(creel__trip *trip)
{
    creel__network *network = trip->network;
    bool from_thread = trip->peer->lane->base != NULL;

    if (from_thread && !--network->awaited)
        creel__mailbox_listen(network->returns, false);
    if (--trip->messages_away)
        return;
    trip->peer->lane->transfers--;
    if (creel__admission_release(trip))
        return;

    bool unannounced = trip->cancelled && from_thread;

    creel__trip_end(trip);
    if (unannounced) /* the owner has no reason to look at the room that this made */
        creel__network_resume(network);
}

static void on_back(creel__work *message)
{
    take_message(CREEL__CONTAINER(message, creel__trip, back));
}

static void on_cancel_back(creel__work *message)
{
    take_message(CREEL__CONTAINER(message, creel__trip, cancel_back));
}

void creel__trip_returned(void *owner, creel__transfer *transfer)
{
    creel__trip *trip = transfer->trip;

    if (trip->peer->lane->base)
        creel__mailbox_post(trip->network->returns, &trip->back);
    else
        take_message(trip);
}

static void on_send(creel__work *message)
{
    CREEL__METER(&creel__meters.network);
    const creel__trip *trip = CREEL__CONTAINER(message, creel__trip, send);

    trip->network->lanes.unread_sends--;
    creel__client_send(trip->peer->lane->client, trip->transfer);
}

static void on_cancel(creel__work *message)
{
    creel__trip *trip = CREEL__CONTAINER(message, creel__trip, cancel);

    creel__client_cancel(trip->transfer);
    if (trip->cancel_taken)
        sem_post(trip->cancel_taken);
    creel__mailbox_post(trip->network->returns, &trip->cancel_back);
}

void creel__trip_dispatch(creel__trip *trip)
{
    creel__network *network = trip->network;
    creel__peer *peer = trip->peer;

    creel__lanes_note_send(&network->lanes, network->peers.busy);
    if (!peer->lane)
        creel__peers_place(&network->peers, peer, creel__lanes_choose(&network->lanes));
    /* A host from before the first thread would otherwise load the loop for as long as it lasts. */
    if (++peer->sent > SENDS_WORTH_A_MOVE && network->lanes.thread_count && !peer->lane->base)
        creel__peers_close(&network->peers, peer);
    peer->lane->transfers++;
    network->lanes.unread_sends++;
    trip->transfer->connections = &peer->connections;
    expect_message(trip);
    creel__lane_post(peer->lane, &trip->send);
}

void creel__network_send(creel__network *network, creel__transfer *transfer)
{
    creel__trip *trip = creel__arena_alloc(&transfer->arena, sizeof *trip);

    *trip = (creel__trip){.network = network,
                          .transfer = transfer,
                          .send.done = on_send,
                          .back.done = on_back,
                          .cancel.done = on_cancel,
                          .cancel_back.done = on_cancel_back};
    transfer->trip = trip;
    trip->peer_name = creel__lookup_plan(trip);
    trip->peer = creel__peers_use(&network->peers, trip->peer_name);
    creel__lookup_start(trip);
}

static void cancel_on_thread(creel__trip *trip)
{
    sem_t taken;

    expect_message(trip);
    if (!trip->transfer->options.save_to) {
        creel__lane_post(trip->peer->lane, &trip->cancel);
        return;
    }
    /* The caller is about to remove the file, or to have another transfer write it. */
    sem_init(&taken, 0, 0);
    trip->cancel_taken = &taken;
    creel__lane_post(trip->peer->lane, &trip->cancel);
    while (sem_wait(&taken) != 0)
        continue;
    trip->cancel_taken = NULL;
    sem_destroy(&taken);
}

void creel__network_cancel(creel__transfer *transfer)
{
    creel__trip *trip = transfer->trip;

    if (trip->cancelled)
        return;
    trip->cancelled = true;
    if (!trip->messages_away)
        creel__trip_end(trip);
    else if (trip->peer->lane->base)
        cancel_on_thread(trip);
    else
        creel__client_cancel(transfer);
}
