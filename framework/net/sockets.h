/* sockets.h: the descriptors that libcurl wants watched.
 *
 * A kept connection stays watched between its transfers, which saves two system calls a page. That
 * is safe only for sockets that are opened and closed here. */
#ifndef CREEL_NET_SOCKETS_H
#define CREEL_NET_SOCKETS_H

#include "net/shared.h"

#include <event2/event.h>

typedef struct creel__sockets {
    struct event_base *base;
    event_callback_fn ready;
    void *data;
    creel__descriptors *descriptors; /* counts the sockets that are opened here */
    struct creel__socket **by_fd;
    size_t size;
} creel__sockets;

/* As socket() and close(). Past the limit on descriptors, errno is EMFILE. */
int creel__sockets_open(creel__sockets *sockets, int family, int type, int protocol);
int creel__sockets_close(creel__sockets *sockets, int fd);
/* Has `ready` called for those kinds of event, on any descriptor; 0 for none. */
void creel__sockets_watch(creel__sockets *sockets, int fd, short kinds);
void creel__sockets_clear(creel__sockets *sockets);

#endif
