/* watch.c: Deferreds for time and for descriptors. */
#include "async/chain.h"
#include "async/loop.h"

#include <errno.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const double LONGEST_SECONDS = 1e9; /* 31 years, which fits any time_t */

/* While its event is set, a watch holds a reference to its Deferred. */
typedef struct watch {
    creel__loop_wait wait;
    struct event *event;
    double seconds;
    bool expired;
} watch;

/* Returns the reference that the watch held, if it still held one. */
static creel_deferred *disarm(creel__loop_wait *wait)
{
    watch *self = CREEL__CONTAINER(wait, watch, wait);

    if (!self->event)
        return NULL;
    event_free(self->event);
    self->event = NULL;
    creel__list_remove(self->wait.list, &self->wait.place);
    return self->wait.deferred;
}

/* Waits for `what` on `fd`; if that is 0, for the watch's seconds. */
static bool arm(watch *self, creel__loop *loop, int fd, short what, event_callback_fn callback)
{
    double seconds = self->seconds > LONGEST_SECONDS ? LONGEST_SECONDS : self->seconds;
    int64_t micros = seconds > 0 ? (int64_t)(seconds * 1e6 + 0.5) : 0;
    struct timeval delay = {micros / 1000000, micros % 1000000};

    creel_deferred_ref(self->wait.deferred);
    self->wait.withdraw = disarm;
    creel__loop_add_wait(loop, &self->wait);
    self->event = event_new(loop->base, fd, what, callback, self);
    if (!self->event)
        abort(); /* out of memory */
    /* The host's base may count from when this turn of the loop began. */
    event_base_update_cache_time(loop->base);
    return event_add(self->event, what ? NULL : &delay) == 0;
}

static void on_ready(evutil_socket_t fd, short what, void *data)
{
    creel_deferred *deferred = disarm(data);

    creel__deferred_offer(deferred, &creel__empty_success);
    creel_deferred_unref(deferred);
}

static void stop_watching(creel_deferred *deferred, void *data)
{
    creel_deferred_unref(disarm(data));
}

static creel_deferred *wait_for(int fd, short what, double seconds)
{
    const creel_result *refusal;
    creel__loop *loop = creel__loop_current(&refusal);
    struct stat status;

    if (!loop)
        return creel_forward(refusal);
    if (what && fstat(fd, &status) != 0)
        return creel_fail("cannot wait for descriptor %d: %s", fd, strerror(errno));
    if (what && S_ISREG(status.st_mode))
        return wait_for(-1, 0, 0); /* a file is always ready, and epoll refuses it */

    watch *self = creel__calloc(sizeof *self);
    creel_deferred *deferred = self->wait.deferred = creel_deferred_new(stop_watching, self, free);
    self->seconds = seconds;
    if (!arm(self, loop, fd, what, on_ready)) {
        creel_reject(deferred, CREEL_FAILED, "cannot wait for descriptor %d: %s", fd,
                     strerror(errno));
        stop_watching(deferred, self);
    }
    return deferred;
}

creel_deferred *creel_sleep(double seconds)
{
    return wait_for(-1, 0, seconds);
}

creel_deferred *creel_readable(int fd)
{
    return wait_for(fd, EV_READ, 0);
}

creel_deferred *creel_writable(int fd)
{
    return wait_for(fd, EV_WRITE, 0);
}

static void on_expiry(evutil_socket_t fd, short what, void *data)
{
    watch *self = data;
    creel_deferred *deferred = disarm(&self->wait);

    self->expired = true;
    creel_cancel(deferred);
    creel_deferred_unref(deferred);
}

static creel_deferred *end_timeout(const creel_result *result, void *data)
{
    watch *self = data;

    creel_deferred_unref(disarm(&self->wait));
    if (self->expired && result->code == CREEL_CANCELLED)
        return creel_fail_with(CREEL_TIMEOUT, "timed out after %g s", self->seconds);
    return NULL;
}

creel_deferred *creel_timeout(creel_deferred *deferred, double seconds)
{
    if (!deferred || creel__deferred_settled(deferred))
        return deferred ? deferred : creel_pass();

    const creel_result *refusal;
    creel__loop *loop = creel__loop_current(&refusal);
    if (!loop) {
        creel__deferred_discard(deferred);
        return creel_forward(refusal);
    }

    watch *self = creel__calloc(sizeof *self);
    self->wait.deferred = deferred;
    self->seconds = seconds;
    arm(self, loop, -1, 0, on_expiry);
    return creel_both(deferred, end_timeout, self, free);
}
