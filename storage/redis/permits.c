/* permits.c: the fleet's per-host limits, for every transfer.
 *
 * Redis lends a worker some of a host's slots, which it uses again and again without asking. Where
 * there is a delay, each transfer also needs a ticket: a start time of its own. */
#include "storage/redis/worker.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

/* How often Redis hears of a host whose slots are short, and of one whose are not. */
static const double short_seconds = 0.04, content_seconds = 0.2;
/* A ticket that is used late would start too close to the next one. */
static const double least_leeway_seconds = 0.01, leeway_of_gap = 0.1;

typedef struct creel__permit {
    const char *host;
    double gap; /* the host's, when it was last looked at */
    uint32_t slots;
    uint32_t wanted; /* when Redis was last told */
    uint32_t peak;   /* of transfers at once, since then */
    bool blocked;    /* since then */
    bool paced;
    double ticket; /* 0 for none */
    double expires, report_at;
} creel__permit;

static creel__host_load look_at_host(const creel__worker *worker, creel__permit *permit)
{
    creel__host_load host = creel__hosts_load(worker->base.hosts, permit->host);

    permit->gap = host.gap;
    return host;
}

static bool has_ticket(creel__permit *permit, double now)
{
    if (now > permit->ticket + fmax(least_leeway_seconds, leeway_of_gap * permit->gap))
        permit->ticket = 0;
    return permit->ticket != 0;
}

static double block(creel__worker *worker, creel__permit *permit, bool asking_helps)
{
    if (asking_helps) {
        permit->report_at = 0;
        worker->permits_urgent = true;
        creel__session_nudge(worker);
    }
    permit->blocked = true;
    return INFINITY;
}

double creel__permits_admit(creel__frontier *frontier, const char *name)
{
    creel__worker *worker = (creel__worker *)frontier;
    creel__table_entry *slot = creel__table_put(&worker->permits, name, strlen(name));
    creel__permit *permit = slot->value;
    double now = creel__now();

    if (!permit) {
        permit = slot->value = creel__calloc(sizeof *permit);
        permit->host = slot->key;
    }

    creel__host_load host = look_at_host(worker, permit);
    if (now >= permit->expires)
        permit->slots = 0;
    if (host.active >= permit->slots)
        return block(worker, permit, permit->wanted < host.concurrency);
    if (permit->paced || host.gap > 0) {
        if (!has_ticket(permit, now))
            return block(worker, permit, true);
        if (permit->ticket > now)
            return permit->ticket - now;
        permit->ticket = 0;
    }
    if (permit->peak <= host.active)
        permit->peak = host.active + 1;
    return 0;
}

static int64_t in_ms(double seconds)
{
    return (int64_t)ceil(fmin(fmax(seconds, 0), 1e7) * 1000);
}

static uint32_t count_wanted(const creel__worker *worker, creel__permit *permit, double now)
{
    creel__host_load host = look_at_host(worker, permit);

    if (worker->leaving)
        return 0;
    return permit->blocked || has_ticket(permit, now) ? host.concurrency : permit->peak;
}

static void describe(const creel__worker *worker, creel__permit *permit, creel_value *ask,
                     double now)
{
    creel__host_load host = look_at_host(worker, permit);

    permit->wanted = count_wanted(worker, permit, now);
    if (permit->slots > permit->wanted)
        permit->slots = permit->wanted;
    creel_value_set_text(ask, "host", permit->host);
    creel_value_set_int(ask, "want", permit->wanted);
    creel_value_set_int(ask, "held", permit->slots > host.active ? permit->slots : host.active);
    creel_value_set_int(ask, "active", host.active);
    creel_value_set_int(ask, "limit", host.concurrency);
    creel_value_set_int(ask, "delay_ms", in_ms(host.least_gap));
    creel_value_set_int(ask, "gap_ms", in_ms(host.gap));
    creel_value_set_int(ask, "pause_ms", in_ms(host.paused_until - now));
    creel_value_set_bool(ask, "ticket", permit->blocked && !has_ticket(permit, now));
    permit->blocked = false;
    permit->peak = host.active;
    permit->report_at = INFINITY;
}

void creel__permits_ask(creel__worker *worker, creel__redis_exchange *exchange)
{
    creel_value *hosts = creel_value_set_list(exchange->call, "hosts");

    for (const creel__table_entry *at = NULL; (at = creel__table_next(&worker->permits, at));) {
        creel__permit *permit = at->value;

        /* A little early, so that hosts come to share exchanges. */
        if (worker->leaving || permit->report_at <= exchange->sent_at + short_seconds / 2) {
            describe(worker, permit, creel_value_set_map(hosts, NULL), exchange->sent_at);
            *CREEL__APPEND(&exchange->arena, exchange->asked) = permit;
        }
    }
    worker->permits_urgent = false;
}

static void take_grant(const creel__worker *worker, creel__permit *permit, const creel_value *grant,
                       double now)
{
    uint32_t active = look_at_host(worker, permit).active;
    const creel_value *wait = creel_value_get(grant, "wait_ms");
    uint32_t slots = (uint32_t)creel__answered(grant, "slots");
    bool is_lowered = slots < permit->slots;

    /* A ticket keeps its slot, or a long delay could outlast every turn at the host. */
    if (!is_lowered || !has_ticket(permit, now))
        permit->slots = slots;
    else if (permit->slots > active)
        permit->slots = active + 1;
    if (wait)
        permit->ticket = now + (double)creel_value_int(wait, 0) / 1000;
    permit->paced = creel__answered(grant, "paced");
    permit->blocked = false; /* the engine asks again, if it still waits */
    permit->report_at =
        now + (is_lowered || slots < permit->wanted ? short_seconds : content_seconds);
}

void creel__permits_take(creel__worker *worker, const creel__redis_exchange *exchange)
{
    const creel_value *grants = creel_value_get(exchange->answer, "grants");
    double now = creel__now();

    for (size_t i = 0; i < exchange->asked.count; i++) {
        creel__permit *permit = exchange->asked.list[i];

        creel__hosts_review(worker->base.hosts, permit->host);
        take_grant(worker, permit, i < creel_value_count(grants) ? grants->members[i] : NULL, now);
        permit->expires = exchange->sent_at + worker->options.lease_seconds;
        if (!permit->wanted)
            free(creel__table_remove(&worker->permits, permit->host, strlen(permit->host)));
    }
}

double creel__permits_due(const creel__worker *worker)
{
    double soonest = INFINITY;

    for (const creel__table_entry *at = NULL; (at = creel__table_next(&worker->permits, at));)
        soonest = fmin(soonest, ((const creel__permit *)at->value)->report_at);
    return soonest - creel__now();
}

void creel__permits_revoke(creel__worker *worker)
{
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&worker->permits, at));) {
        creel__permit *permit = at->value;

        permit->slots = 0;
        permit->ticket = permit->report_at = 0;
    }
}

void creel__permits_clear(creel__worker *worker)
{
    creel__table_clear(&worker->permits, free);
}
