/* shipping.c: from the file to Redis. New entries and a replay go the same way: the writer commits,
 * and reads what follows the last entry that Redis has heard. */
#include "storage/redis/worker.h"

#include "base/clock.h"
#include "storage/file/journal.h"

#include <math.h>
#include <stdlib.h>

/* Each shipment costs a sync of the disk, so they are frequent only when work is short. */
static const double busy_seconds = 0.05, starved_seconds = 0.005;

typedef struct creel__shipment {
    creel__worker *worker;
    int64_t first, count;
    creel__buffer entries;
} creel__shipment;

void creel__shipping_clear(creel__worker *worker)
{
    if (worker->shipment)
        creel__buffer_free(&worker->shipment->entries);
    free(worker->shipment);
    worker->shipment = NULL;
}

static bool commit_and_read(creel__store *store, void *data)
{
    creel__shipment *shipment = data;
    creel__file *file = creel__file_of(store);

    if (creel__file_commit(file))
        shipment->count = creel__journal_read(file, shipment->first, &shipment->entries);
    return creel__file_sound(file);
}

static creel_deferred *finish_reading(const creel_result *result, void *data)
{
    creel__shipment *shipment = data;
    creel__worker *worker = shipment->worker;

    if (!creel_result_ok(result))
        shipment->count = 0; /* the writer's failure ends the crawl */
    worker->reading = false;
    worker->shipment = shipment;
    creel__session_nudge(worker);
    return creel_pass();
}

double creel__shipping_due(const creel__worker *worker)
{
    if (worker->reading || worker->heard >= worker->last_entry ||
        creel__writer_error(worker->base.writer))
        return INFINITY;
    if (worker->shipment || worker->leaving || worker->heard < worker->shippable)
        return 0;
    return worker->read_at + (worker->starved ? starved_seconds : busy_seconds) - creel__now();
}

void creel__shipping_prepare(creel__worker *worker)
{
    if (worker->shipment || creel__shipping_due(worker) > 0)
        return;

    creel__shipment *shipment = creel__malloc(sizeof *shipment);

    *shipment = (creel__shipment){.worker = worker, .first = worker->heard + 1};
    worker->reading = true;
    worker->read_at = creel__now();
    worker->shippable = worker->last_entry;
    creel_deferred_unref(
        creel_both(creel__writer_ask(worker->base.writer, commit_and_read, shipment, NULL),
                   finish_reading, shipment, NULL));
}

void creel__shipping_ask(creel__worker *worker, creel__redis_exchange *exchange)
{
    const creel__shipment *shipment = worker->shipment;

    creel_value_set_int(exchange->call, "first_entry", worker->heard + 1);
    exchange->last_sent = worker->heard;
    if (shipment && shipment->count && shipment->first == worker->heard + 1) {
        exchange->bytes = (creel__span){shipment->entries.data, shipment->entries.len};
        exchange->last_sent += shipment->count;
    }
}

void creel__shipping_take(creel__worker *worker)
{
    if (worker->shipment &&
        (!worker->shipment->count || worker->shipment->first != worker->heard + 1))
        creel__shipping_clear(worker);
}

typedef struct saving {
    creel__arena arena;
    const creel_value *roster;
} saving;

static bool save_roster(creel__store *store, void *data)
{
    creel__worker_save_roster(creel__file_of(store), ((const saving *)data)->roster);
    return creel__file_commit(creel__file_of(store));
}

static void free_saving(void *data)
{
    creel__arena_clear(&((saving *)data)->arena);
    free(data);
}

static creel_deferred *leave_to_the_engine(const creel_result *result, void *unused)
{
    return creel_pass();
}

void creel__roster_save(creel__worker *worker, const creel_value *roster)
{
    saving *self = creel__calloc(sizeof *self);

    creel__arena_clear(&worker->roster_arena);
    worker->roster = creel__value_copy(&worker->roster_arena, roster);
    self->roster = creel__value_copy(&self->arena, roster);
    creel_deferred_unref(
        creel_catch(creel__writer_ask(worker->base.writer, save_roster, self, free_saving),
                    leave_to_the_engine, NULL, NULL));
}
