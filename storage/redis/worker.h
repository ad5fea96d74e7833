/* worker.h: the Redis frontier from the inside.
 *
 * One coroutine talks to Redis. Each exchange carries all that has piled up: journal entries, the
 * wish for leases, and hosts' permits. Everything else only takes note, and nudges it. */
#ifndef CREEL_STORAGE_REDIS_WORKER_H
#define CREEL_STORAGE_REDIS_WORKER_H

#include "base/table.h"
#include "storage/redis/client.h"

typedef struct creel__worker {
    creel__frontier base;
    creel__fleet_options options;
    creel__arena arena;
    const char *id, *name;

    /* session.c */
    creel__redis redis;
    creel_deferred *session, *nap;
    struct event *alarm;
    char token[48];
    unsigned joins;
    bool joined, nudged, warned, leaving, ended;
    double give_up_at; /* while it leaves */
    creel__arena roster_arena;
    const creel_value *roster;
    int64_t roster_version;
    int64_t pending; /* in the whole fleet */
    bool finished;

    /* shipping.c: entry numbers */
    int64_t last_entry, heard;
    int64_t replay_to;        /* the last when it joined */
    int64_t shippable;        /* the last when the file was last read */
    int64_t last_start_entry; /* -1 while its start sources run */
    struct creel__shipment *shipment;
    bool reading;
    double read_at;

    /* leases.c */
    int64_t last_id;
    size_t window, slots, per_host, refill_below;
    creel__table rates; /* by host, how many were settled lately */
    size_t rate;
    double rates_fade_at;
    bool starved;
    creel__table kept_open; /* by host, the journal entry that may have more of its requests */

    /* permits.c */
    creel__table permits; /* by host */
    bool permits_urgent;

    /* inbox.c */
    creel__arena inbox_arena;
    CREEL__ARRAY(creel__span) inbox;
    int64_t inbox_entry; /* the journal's last once it had them all; -1 until then */
} creel__worker;

/* One exchange with Redis. */
typedef struct creel__redis_exchange {
    creel__arena arena;
    double sent_at;
    creel_value *call;
    creel__span bytes;
    int64_t last_sent; /* the journal entry that Redis will then have heard */
    size_t wanted, urls_sent;
    CREEL__ARRAY(struct creel__permit *) asked;
    const creel_value *answer;
} creel__redis_exchange;

static inline int64_t creel__answered(const creel_value *map, const char *key)
{
    return creel_value_int(creel_value_get(map, key), 0);
}

/* session.c */
/* From a coroutine: joins the crawl and starts the session, or fails with the cause. */
CREEL_MUST_USE creel_deferred *creel__session_open(creel__worker *worker);
/* Tells Redis the rest of the journal and gives the leases back, if Redis answers soon. */
CREEL_MUST_USE creel_deferred *creel__session_close(creel__worker *worker);
/* Has the next exchange come at once. */
void creel__session_nudge(creel__worker *worker);

/* In these four files, `ask` adds to the call, `take` reads the answer, and `due` gives the seconds
 * until an exchange is needed. */

/* shipping.c */
/* Commits and reads the entries that Redis has not heard, if it is time to. */
void creel__shipping_prepare(creel__worker *worker);
void creel__shipping_ask(creel__worker *worker, creel__redis_exchange *exchange);
/* Frees the shipment unless it is what Redis needs next. */
void creel__shipping_take(creel__worker *worker);
double creel__shipping_due(const creel__worker *worker);
void creel__shipping_clear(creel__worker *worker);
void creel__roster_save(creel__worker *worker, const creel_value *roster);

/* leases.c */
void creel__leases_ask(creel__worker *worker, creel__redis_exchange *exchange);
void creel__leases_take(creel__worker *worker, const creel__redis_exchange *exchange,
                        const redisReply *leases);
void creel__leases_settle(creel__worker *worker, creel__entry *entry);
/* Drops those that are not begun, and gives the others' fingerprints. */
creel__span creel__leases_keep_begun(creel__worker *worker, creel__arena *arena);

/* permits.c */
double creel__permits_admit(creel__frontier *frontier, const char *name);
void creel__permits_ask(creel__worker *worker, creel__redis_exchange *exchange);
void creel__permits_take(creel__worker *worker, const creel__redis_exchange *exchange);
double creel__permits_due(const creel__worker *worker);
/* Redis may have forgotten them. */
void creel__permits_revoke(creel__worker *worker);
void creel__permits_clear(creel__worker *worker);

/* inbox.c */
void creel__inbox_ask(creel__worker *worker, creel__redis_exchange *exchange);
void creel__inbox_take(creel__worker *worker, const creel__redis_exchange *exchange,
                       const redisReply *urls);

#endif
