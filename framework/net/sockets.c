#include "net/sockets.h"

#include "base/memory.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct creel__socket {
    struct event event;
    const creel__sockets *sockets;
    short wanted, watched;
    bool ours;
} creel__socket;

static creel__socket *socket_at(creel__sockets *sockets, int fd)
{
    if ((size_t)fd >= sockets->size) {
        size_t size = 2 * (size_t)fd + 16;

        sockets->by_fd = creel__realloc(sockets->by_fd, size * sizeof *sockets->by_fd);
        memset(sockets->by_fd + sockets->size, 0, (size - sockets->size) * sizeof *sockets->by_fd);
        sockets->size = size;
    }
    if (!sockets->by_fd[fd]) {
        sockets->by_fd[fd] = creel__calloc(sizeof **sockets->by_fd);
        sockets->by_fd[fd]->sockets = sockets;
    }
    return sockets->by_fd[fd];
}

static void unwatch(creel__socket *self)
{
    if (self->watched)
        event_del(&self->event);
    self->watched = 0;
}

static void on_event(evutil_socket_t fd, short what, void *data)
{
    creel__socket *self = data;

    if (self->wanted)
        self->sockets->ready(fd, what, self->sockets->data);
    else
        unwatch(self); /* the server has closed it, which libcurl will see for itself */
}

int creel__sockets_open(creel__sockets *sockets, int family, int type, int protocol)
{
    int fd = -1;

    if (sockets->descriptors->open++ < sockets->descriptors->limit)
        fd = socket(family, type | SOCK_CLOEXEC, protocol);
    else
        errno = EMFILE;
    if (fd >= 0)
        socket_at(sockets, fd)->ours = true;
    else
        sockets->descriptors->open--;
    return fd;
}

int creel__sockets_close(creel__sockets *sockets, int fd)
{
    creel__socket *self = socket_at(sockets, fd);

    unwatch(self);
    sockets->descriptors->open -= self->ours;
    self->ours = false;
    return close(fd);
}

void creel__sockets_watch(creel__sockets *sockets, int fd, short kinds)
{
    creel__socket *self = socket_at(sockets, fd);

    self->wanted = kinds;
    if (kinds == self->watched || (!kinds && self->ours && self->watched == EV_READ))
        return;
    unwatch(self);
    if (kinds) {
        event_assign(&self->event, sockets->base, fd, (short)(kinds | EV_PERSIST), on_event, self);
        event_add(&self->event, NULL);
        self->watched = kinds;
    }
}

void creel__sockets_clear(creel__sockets *sockets)
{
    for (size_t fd = 0; fd < sockets->size; fd++) {
        if (sockets->by_fd[fd])
            unwatch(sockets->by_fd[fd]);
        free(sockets->by_fd[fd]);
    }
    free(sockets->by_fd);
}
