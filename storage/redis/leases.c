/* leases.c: how much work to take. Too little leaves slots idle while Redis answers; too much keeps
 * work from other workers. So a worker holds two rounds of requests, or what it has lately settled
 * in a tenth to a fifth of a second if that is more: in all, and of each host.
 *
 * A page's links come back by way of Redis. Its host stays in the working set until Redis has heard
 * of them, and they are leased ahead of their turn, while the connection is open. */
#include "storage/redis/worker.h"

#include "base/clock.h"
#include "storage/file/journal.h"

enum {
    MOST_AT_ONCE = 2000,
    /* A lease is the fingerprint, Redis's serial number, the attempts so far and the request. */
    ATTEMPTS_AT = 16 + 6,
    REQUEST_AT = ATTEMPTS_AT + 4
};

static const double half_life_seconds = 0.1;

static size_t larger(size_t one, size_t other)
{
    return one > other ? one : other;
}

static size_t smaller(size_t one, size_t other)
{
    return one < other ? one : other;
}

static void fade_rates(creel__worker *worker)
{
    creel__table *rates = &worker->rates;

    if (creel__now() < worker->rates_fade_at)
        return;
    worker->rates_fade_at = creel__now() + half_life_seconds;
    worker->rate /= 2;
    for (creel__table_entry *slot = creel__table_next(rates, NULL), *next; slot; slot = next) {
        next = creel__table_next(rates, slot);
        if (!(slot->value = (void *)((uintptr_t)slot->value / 2)))
            creel__table_remove(rates, slot->key, slot->key_len);
    }
}

void creel__leases_settle(creel__worker *worker, creel__entry *entry)
{
    const char *host = creel__entry_request(entry)->host;
    creel__table_entry *slot = creel__table_put(&worker->rates, host, strlen(host));

    slot->value = (void *)((uintptr_t)slot->value + 1);
    worker->rate++;
    if (creel__scheduler_keep_open(entry))
        creel__table_put(&worker->kept_open, host, strlen(host))->value =
            (void *)(uintptr_t)worker->last_entry;
    creel__scheduler_release(worker->base.scheduler, entry);
}

static size_t count_allowed(const creel__worker *worker)
{
    const creel__control *control = worker->base.control;
    size_t held = creel__scheduler_count(worker->base.scheduler);

    if (!control->opened || !creel__running(control) || control->short_of_memory ||
        held >= worker->window)
        return 0;
    return smaller(worker->window - held, 2 * MOST_AT_ONCE);
}

static size_t count_wanted(const creel__worker *worker)
{
    size_t held = creel__scheduler_count(worker->base.scheduler), slots = worker->slots;
    size_t active = creel__hosts_active(worker->base.hosts);
    size_t target = larger(2 * slots, worker->rate);

    /* What it holds is waiting for slow hosts, and other hosts could use the free slots. */
    if (!creel__scheduler_has_turns(worker->base.scheduler) && !worker->permits_urgent &&
        active < slots)
        target = larger(target, held + slots - active);
    return target <= held ? 0 : smaller(target - held, MOST_AT_ONCE);
}

typedef struct room_survey {
    const creel__table *rates;
    creel_value *room;
    int64_t full_hosts;
} room_survey;

static void describe_queue(const char *host, size_t count, size_t concurrency, void *data)
{
    room_survey *survey = data;
    size_t most =
        larger(2 * concurrency, (uintptr_t)creel__table_get(survey->rates, host, strlen(host)));

    creel_value_set_int(survey->room, host, (int64_t)most - (int64_t)count);
    survey->full_hosts += most <= count;
}

/* Returns how many hosts it has no room for. */
static int64_t describe_room(const creel__worker *worker, creel_value *room, size_t first_room)
{
    room_survey survey = {&worker->rates, room, 0};

    for (const creel__table_entry *slot = NULL; (slot = creel__table_next(survey.rates, slot));) {
        if ((uintptr_t)slot->value > first_room)
            creel_value_set_int(room, slot->key, (int64_t)(uintptr_t)slot->value);
    }
    creel__scheduler_each_queue(worker->base.scheduler, describe_queue, &survey);
    return survey.full_hosts;
}

static bool is_sent(const creel__table_entry *kept, const creel__redis_exchange *exchange)
{
    return (int64_t)(uintptr_t)kept->value <= exchange->last_sent;
}

void creel__leases_ask(creel__worker *worker, creel__redis_exchange *exchange)
{
    creel_value *call = exchange->call, *connected = creel_value_set_list(call, "connected");
    size_t first_room = worker->per_host, most = count_allowed(worker);

    fade_rates(worker);
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&worker->kept_open, at));) {
        if (is_sent(at, exchange))
            creel_value_set_text(connected, NULL, at->key);
    }
    exchange->wanted = smaller(count_wanted(worker), most);
    if (!exchange->wanted && !creel_value_count(connected))
        most = 0;
    creel_value_set_int(call, "want", (int64_t)exchange->wanted);
    creel_value_set_int(call, "most", (int64_t)most);
    if (!most)
        return;
    creel_value_set_int(call, "slots", (int64_t)worker->slots);
    creel_value_set_int(call, "first_room", (int64_t)first_room);
    creel_value_set_int(call, "full_hosts",
                        describe_room(worker, creel_value_set_map(call, "room"), first_room));
}

static void let_hosts_close(creel__worker *worker, const creel__redis_exchange *exchange)
{
    creel__table *kept = &worker->kept_open;

    for (creel__table_entry *at = creel__table_next(kept, NULL), *next; at; at = next) {
        next = creel__table_next(kept, at);
        if (is_sent(at, exchange)) {
            creel__scheduler_let_close(worker->base.scheduler, at->key);
            creel__table_remove(kept, at->key, at->key_len);
        }
    }
}

static bool add_lease(creel__worker *worker, const redisReply *lease)
{
    creel__queued request = {.id = ++worker->last_id};
    creel__fingerprint_bytes bytes;

    if (lease->type != REDIS_REPLY_STRING || lease->len < REQUEST_AT ||
        !creel__queued_read((creel__span){lease->str + REQUEST_AT, lease->len - REQUEST_AT},
                            &request))
        return false;
    memcpy(&bytes, lease->str, sizeof bytes);
    memcpy(&request.attempts, lease->str + ATTEMPTS_AT, sizeof request.attempts);
    request.fingerprint = (creel__fingerprint){le64toh(bytes.words[0]), le64toh(bytes.words[1])};
    request.attempts = le32toh(request.attempts);
    creel__scheduler_insert(worker->base.scheduler, &request);
    return true;
}

void creel__leases_take(creel__worker *worker, const creel__redis_exchange *exchange,
                        const redisReply *leases)
{
    const creel__control *control = worker->base.control;

    for (size_t i = 0; i < leases->elements; i++) {
        if (!add_lease(worker, leases->element[i]))
            control->end(control->crawl, CREEL__ABORTED, "a request in Redis is damaged");
    }
    let_hosts_close(worker, exchange);

    size_t held = creel__scheduler_count(worker->base.scheduler);

    worker->starved = leases->elements < exchange->wanted && held < worker->slots;
    /* After an empty answer, asking again is left to the clock. */
    if (leases->elements || !exchange->wanted)
        worker->refill_below = held - held / 3;
    else
        worker->refill_below = 0;
}

static void add_fingerprint(const creel__queued *request, void *buffer)
{
    creel__fingerprint_bytes bytes;

    sql_fingerprint(request->fingerprint, &bytes);
    creel__buffer_add(buffer, &bytes, sizeof bytes);
}

creel__span creel__leases_keep_begun(creel__worker *worker, creel__arena *arena)
{
    creel__buffer begun = {0};

    creel__scheduler_drop_waiting(worker->base.scheduler);
    creel__scheduler_each_request(worker->base.scheduler, add_fingerprint, &begun);
    return creel__buffer_move_span(&begun, arena);
}
