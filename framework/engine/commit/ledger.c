/* ledger.c: the counters, the spider's state, and keys that are written apart from any page. */
#include "engine/commit/commit.h"

#include "base/clock.h"
#include "base/table.h"

#include <pthread.h>
#include <stdlib.h>

struct creel__ledger {
    creel__writer *writer;
    const creel__secrets *secrets;
    pthread_mutex_t lock; /* parallel callbacks read the tables */
    creel__table counts, state;
};

typedef struct packed_value {
    size_t len;
    char bytes[];
} packed_value;

creel__ledger *creel__ledger_new(creel__writer *writer, const creel__secrets *secrets)
{
    creel__ledger *ledger = creel__malloc(sizeof *ledger);

    *ledger = (creel__ledger){.writer = writer, .secrets = secrets};
    pthread_mutex_init(&ledger->lock, NULL);
    return ledger;
}

void creel__ledger_free(creel__ledger *ledger)
{
    if (!ledger)
        return;
    creel__table_clear(&ledger->counts, free);
    creel__table_clear(&ledger->state, free);
    pthread_mutex_destroy(&ledger->lock);
    free(ledger);
}

static void add_count(const creel__count *count, void *data)
{
    creel__ledger *ledger = data;
    creel__table_entry *slot = creel__table_put(&ledger->counts, count->name, strlen(count->name));

    if (!slot->value)
        slot->value = creel__calloc(sizeof(int64_t));
    *(int64_t *)slot->value += count->amount;
}

void creel__ledger_enter(creel__ledger *ledger, creel__outcome *outcome)
{
    creel__mask_outcome(ledger->secrets, outcome);
    pthread_mutex_lock(&ledger->lock);
    for (size_t i = 0; i < outcome->counts.count; i++)
        add_count(&outcome->counts.list[i], ledger);
    pthread_mutex_unlock(&ledger->lock);
    outcome->at_ms = creel__wall_ms();
}

int64_t creel__ledger_count(creel__ledger *ledger, const char *name)
{
    pthread_mutex_lock(&ledger->lock);
    const int64_t *found = creel__table_get(&ledger->counts, name, strlen(name));
    int64_t total = found ? *found : 0;
    pthread_mutex_unlock(&ledger->lock);
    return total;
}

static void keep_state(creel__ledger *ledger, const char *key, creel__span packed)
{
    packed_value *value = creel__malloc(sizeof *value + packed.len);

    value->len = packed.len;
    memcpy(value->bytes, packed.data, packed.len);
    pthread_mutex_lock(&ledger->lock);
    creel__table_entry *slot = creel__table_put(&ledger->state, key, strlen(key));
    free(slot->value);
    slot->value = value;
    pthread_mutex_unlock(&ledger->lock);
}

void creel__ledger_set_state(creel__ledger *ledger, creel__outcome *outcome, const char *key,
                             creel__span packed)
{
    keep_state(ledger, key, packed);
    *CREEL__APPEND(&outcome->arena, outcome->puts) = (creel__put){CREEL__STATE_SPACE, key, packed};
}

creel_value *creel__ledger_state(creel__ledger *ledger, creel__arena *arena, const char *key)
{
    pthread_mutex_lock(&ledger->lock);
    const packed_value *found = creel__table_get(&ledger->state, key, strlen(key));
    creel_value *value =
        found ? creel__value_unpack(arena, &(creel__span){found->bytes, found->len}) : NULL;
    pthread_mutex_unlock(&ledger->lock);
    return value;
}

void creel__ledger_put(creel__ledger *ledger, const char *space, const char *key,
                       const creel_value *value)
{
    creel__outcome *outcome = creel__outcome_new();

    creel__outcome_put(outcome, space, key, value);
    creel__ledger_enter(ledger, outcome);
    creel__writer_submit(ledger->writer, outcome);
}

typedef struct reading {
    creel__arena arena;
    const creel__secrets *secrets;
    const char *space, *key;
    creel_value *found;
} reading;

static void keep_entry(const creel__put *entry, void *data)
{
    const reading *self = data;
    creel__span packed = entry->value;
    creel__arena scratch = {0};
    creel_value *value = creel__value_unpack(&scratch, &packed);

    creel__mask_value(self->secrets, CREEL__RESTORE, &scratch, value);
    if (value)
        creel_value_set_value(self->found,
                              creel__mask_text(self->secrets, CREEL__RESTORE, &scratch, entry->key),
                              value);
    else
        creel_log(CREEL_WARNING, "the stored value of \"%s\" in %s is damaged, and is left out",
                  entry->key, self->space);
    creel__arena_clear(&scratch);
}

static bool read_keys(creel__store *store, void *data)
{
    reading *self = data;

    return store->keys->each(store, self->space,
                             creel__mask_text(self->secrets, CREEL__MARK, &self->arena, self->key),
                             keep_entry, self);
}

static void free_reading(void *data)
{
    creel__arena_clear(&((reading *)data)->arena);
    free(data);
}

static creel_deferred *give_value(const creel_result *result, void *unused)
{
    const reading *self = creel_result_data(result);
    const creel_value *value = self->key ? creel_value_get(self->found, self->key) : self->found;

    return value ? creel_succeed_value(value) : creel_pass();
}

creel_deferred *creel__ledger_read(creel__ledger *ledger, const char *space, const char *key)
{
    reading *self = creel__calloc(sizeof *self);

    self->secrets = ledger->secrets;
    self->space = creel__arena_strdup(&self->arena, space);
    self->key = creel__arena_strdup(&self->arena, key);
    self->found = creel__container_new(&self->arena, CREEL_MAP);
    return creel_then(creel__writer_ask(ledger->writer, read_keys, self, free_reading), give_value,
                      NULL, NULL);
}

static bool read_counts(creel__store *store, void *data)
{
    creel__ledger *ledger = data;

    pthread_mutex_lock(&ledger->lock);
    bool read = store->results->each_count(store, add_count, ledger);
    pthread_mutex_unlock(&ledger->lock);
    return read;
}

static creel_deferred *keep_stored_state(const creel_result *result, void *ledger)
{
    creel__arena scratch = {0};

    CREEL_EACH(value, creel_value_members(creel_result_value(result)))
        keep_state(ledger, creel_value_key(value), creel__packed(&scratch, value));
    creel__arena_clear(&scratch);
    return creel_pass();
}

static creel_deferred *read_state(const creel_result *result, void *ledger)
{
    return creel_then(creel__ledger_read(ledger, CREEL__STATE_SPACE, NULL), keep_stored_state,
                      ledger, NULL);
}

creel_deferred *creel__ledger_load(creel__ledger *ledger)
{
    return creel_then(creel__writer_ask(ledger->writer, read_counts, ledger, NULL), read_state,
                      ledger, NULL);
}
