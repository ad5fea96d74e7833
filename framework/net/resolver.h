/* resolver.h: host names to addresses, through c-ares and a bounded cache, on one event loop. */
#ifndef CREEL_NET_RESOLVER_H
#define CREEL_NET_RESOLVER_H

#include "base/buffer.h"
#include "base/list.h"

#include <event2/event.h>

typedef struct creel__resolver creel__resolver;

typedef enum creel__name_state {
    CREEL__NAME_PENDING,
    CREEL__NAME_FOUND,
    CREEL__NAME_MISSING, /* there is no such name, or it has no address */
    CREEL__NAME_FAILED   /* no name server said either way */
} creel__name_state;

/* Its text is lent until the next call or event. */
typedef struct creel__name {
    creel__name_state state;
    /* If found: such as "10.0.0.1,[::1]", best first, and the lowest of them, which stays the same
     * when a name server rotates its answers. */
    const char *addresses, *lowest_address;
    const char *error; /* if failed */
} creel__name;

/* Embedded in what waits for a name. */
typedef struct creel__name_waiter {
    /* The lookup has had its turn. Earlier ones of the name went unanswered for `silence`. */
    void (*asked)(struct creel__name_waiter *waiter, double silence);
    void (*answered)(struct creel__name_waiter *waiter, const creel__name *name);
    bool distrusts_cache;
    creel__list *list; /* NULL unless it is waiting */
    creel__link link;
} creel__name_waiter;

typedef void creel__looked_up_fn(void *data, const char *host);

creel__resolver *creel__resolver_new(struct event_base *base, double cache_seconds);
/* Nothing may be waiting. */
void creel__resolver_free(creel__resolver *resolver);
/* Takes HOST=ADDRESS in place of a lookup. False if `entry` is not that. */
bool creel__resolver_fix(creel__resolver *resolver, const char *entry);
/* The address that was given for the host in that way, or NULL. */
const char *creel__resolver_fixed(const creel__resolver *resolver, creel__span host);
/* Has `looked_up` called from the loop whenever a name has ceased to be pending. */
void creel__resolver_watch(creel__resolver *resolver, creel__looked_up_fn *looked_up, void *data);

/* Begins a lookup unless the answer is known. While the name is pending, `waiter` waits for it. It
 * may be NULL; if it is not, an earlier failure does not count as an answer. */
creel__name creel__resolver_look_up(creel__resolver *resolver, creel__span host,
                                    creel__name_waiter *waiter);
void creel__resolver_stop_waiting(creel__name_waiter *waiter);
/* The host's addresses could not be reached, so they are not to be used for long. */
void creel__resolver_doubt(creel__resolver *resolver, creel__span host);
/* How many lookups have been sent, and have had no prompt answer. */
size_t creel__resolver_slow_lookups(const creel__resolver *resolver);

#endif
