/* lane.h: a client, on the caller's loop or on a thread of its own. Either way it is told things by
 * messages, which it takes in the order they were posted. */
#ifndef CREEL_NET_LANE_H
#define CREEL_NET_LANE_H

#include "async/pool.h"
#include "net/client.h"

typedef struct creel__lane {
    creel__client *client; /* for the messages' use */
    size_t transfers;      /* the owner's count */

    /* A lane on a thread. */
    creel__mailbox *inbox;
    struct event_base *base;
    pthread_t thread;
    creel__work resume, shed, stop;
    atomic_bool resume_posted, shed_posted;
    double cpu_seconds; /* when the load was last measured */
} creel__lane;

/* The lanes of one network. There are no threads until the load calls for them. */
typedef struct creel__lanes {
    creel__shared *shared;
    creel__returned_fn *returned; /* called on the lane's own thread */
    void *owner;
    size_t most_threads;
    bool follows_load; /* otherwise all the threads are used from the start */

    creel__lane local;
    creel__lane **threads;
    size_t thread_count;
    bool loop_batches; /* because of these threads */
    double measured_at, process_cpu_seconds;
    unsigned overloads;         /* the measurements in a row that called for a thread */
    size_t sent;                /* since then */
    atomic_size_t unread_sends; /* posted, and not yet taken by their lanes */
} creel__lanes;

/* The first five fields must be set. */
void creel__lanes_open(creel__lanes *lanes, struct event_base *base);
/* Counts a transfer, and starts a thread if the lanes are overloaded. */
void creel__lanes_note_send(creel__lanes *lanes, size_t busy_hosts);
/* The lane for a new host. */
creel__lane *creel__lanes_choose(creel__lanes *lanes);
void creel__lanes_resume(creel__lanes *lanes);
void creel__lanes_shed(creel__lanes *lanes);
/* Waits for the threads to take all of their messages and end. Later ones run on the caller. */
void creel__lanes_stop(creel__lanes *lanes);
void creel__lanes_close(creel__lanes *lanes);

/* Has the message's `done` run where the client is, perhaps before this returns. */
static inline void creel__lane_post(creel__lane *lane, creel__work *message)
{
    if (lane->inbox)
        creel__mailbox_post(lane->inbox, message);
    else
        message->done(message);
}

#endif
