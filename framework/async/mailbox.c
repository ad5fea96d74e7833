/* mailbox.c: posts go on a lock-free stack, which the loop takes whole. The eventfd is written once
 * and stays readable until the loop finds nothing more, so a busy loop costs no system calls. */
#include "async/pool.h"
#include "base/memory.h"
#include "base/meter.h"

#include <event2/event.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct creel__mailbox {
    creel__work *_Atomic newest;
    atomic_bool signalled;
    atomic_uint posting; /* threads inside creel__mailbox_post, whose work may be done already */
    int fd;

    /* The loop's own. */
    struct event *event;
    creel__work *batch; /* taken and not yet done, oldest first */
    bool *freed;        /* during a delivery: where to say that the mailbox is gone */
};

static void signal_loop(creel__mailbox *mailbox)
{
    if (!mailbox->signalled && !atomic_exchange(&mailbox->signalled, true))
        eventfd_write(mailbox->fd, 1);
}

void creel__mailbox_post(creel__mailbox *mailbox, creel__work *work)
{
    creel__work *newest = mailbox->newest;

    mailbox->posting++;
    do
        work->next = newest;
    while (!atomic_compare_exchange_weak(&mailbox->newest, &newest, work));
    signal_loop(mailbox);
    mailbox->posting--;
}

static void take_batch(creel__mailbox *mailbox)
{
    for (creel__work *work = atomic_exchange(&mailbox->newest, NULL), *older; work; work = older) {
        older = work->next;
        work->next = mailbox->batch;
        mailbox->batch = work;
    }
}

static void deliver_one(creel__mailbox *mailbox)
{
    creel__work *work = mailbox->batch;

    mailbox->batch = work->next;
    work->done(work);
}

/* One batch a turn, so that busy threads do not starve the sockets. */
static void on_signal(evutil_socket_t fd, short what, void *data)
{
    CREEL__METER(&creel__meters.engine);
    creel__mailbox *mailbox = data;
    bool freed = false;
    eventfd_t count;

    mailbox->freed = &freed;
    take_batch(mailbox);
    while (mailbox->batch) {
        deliver_one(mailbox);
        if (freed)
            return;
    }
    mailbox->freed = NULL;

    if (mailbox->newest)
        return;
    eventfd_read(fd, &count);
    mailbox->signalled = false;
    if (mailbox->newest)
        signal_loop(mailbox);
}

creel__mailbox *creel__mailbox_new(struct event_base *base)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (fd < 0)
        return NULL;

    creel__mailbox *mailbox = creel__calloc(sizeof *mailbox);
    mailbox->fd = fd;
    mailbox->event = event_new(base, fd, EV_READ | EV_PERSIST, on_signal, mailbox);
    creel__mailbox_listen(mailbox, true);
    return mailbox;
}

void creel__mailbox_listen(creel__mailbox *mailbox, bool listening)
{
    if (listening)
        event_add(mailbox->event, NULL);
    else
        event_del(mailbox->event);
}

void creel__mailbox_free(creel__mailbox *mailbox)
{
    if (!mailbox)
        return;
    while (mailbox->batch || mailbox->newest) {
        if (!mailbox->batch)
            take_batch(mailbox);
        if (mailbox->batch)
            deliver_one(mailbox);
    }
    while (mailbox->posting)
        sched_yield();
    if (mailbox->freed)
        *mailbox->freed = true;
    event_free(mailbox->event);
    close(mailbox->fd);
    free(mailbox);
}
