/* shared.h: all that the clients of one network have in common. Any thread may use it. */
#ifndef CREEL_NET_SHARED_H
#define CREEL_NET_SHARED_H

#include "net/transfer.h"

#include <pthread.h>
#include <stdatomic.h>

/* Flow control: transfers pause while their bodies and `held` together are over `limit`. */
typedef struct creel__allowance {
    atomic_size_t limit, held;
    atomic_bool one_must_finish; /* waiting might free nothing, so one transfer reads on */
    const creel__transfer *_Atomic overdrawn; /* which one, until it has been given back */
    atomic_size_t buffered;                   /* by transfers that have not been given back */
    atomic_size_t promised; /* to large bodies that have begun, for the rest of them */
    atomic_size_t paused;   /* transfers */
} creel__allowance;

typedef struct creel__descriptors {
    size_t limit;
    atomic_size_t open;
} creel__descriptors;

typedef struct creel__shared {
    size_t max_connections;
    const char *ca_file, *client_cert, *client_key, *client_key_password; /* each may be NULL */
    creel__allowance allowance;
    creel__descriptors descriptors;

    pthread_mutex_t trust_lock; /* the authorities are read when a connection first needs them */
    struct x509_store_st *trust;
    char *trust_error;
} creel__shared;

#endif
