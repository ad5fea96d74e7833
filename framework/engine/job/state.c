/* state.c: the spider's durable state. A job keeps a list of its changes until it is submitted. */
#include "engine/crawl/crawl.h"

#include <stdlib.h>

typedef struct stored {
    size_t len;
    char packed[];
} stored;

static void store(creel_crawl *crawl, const char *key, creel__span packed)
{
    stored *value = creel__malloc(sizeof *value + packed.len);

    value->len = packed.len;
    memcpy(value->packed, packed.data, packed.len);
    pthread_mutex_lock(&crawl->lock);
    creel__table_entry *slot = creel__table_put(&crawl->state, key, strlen(key));
    free(slot->value);
    slot->value = value;
    pthread_mutex_unlock(&crawl->lock);
}

void creel__state_load(creel_crawl *crawl, const creel_value *values)
{
    creel__arena scratch = {0};

    CREEL_EACH(value, creel_value_members(values))
        store(crawl, creel_value_key(value), creel__packed(&scratch, value));
    creel__arena_clear(&scratch);
}

static creel_value *submitted_value(const creel_crawl *crawl, creel__arena *arena, const char *key)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)&crawl->lock;

    pthread_mutex_lock(lock);
    const stored *found = creel__table_get(&crawl->state, key, strlen(key));
    creel_value *value =
        found ? creel__value_unpack(arena, &(creel__span){found->packed, found->len}) : NULL;
    pthread_mutex_unlock(lock);
    return value;
}

static creel_value *changed(creel__arena *arena, const creel_value *value,
                            const creel__change *change)
{
    if (change->packed.data)
        return creel__value_unpack(arena, &(creel__span){change->packed.data, change->packed.len});

    creel_value *sum = creel__arena_alloc(arena, sizeof *sum);
    *sum = (creel_value){
        .type = CREEL_INT,
        .integer = (int64_t)((uint64_t)creel_value_int(value, 0) + (uint64_t)change->amount)};
    return sum;
}

const creel_value *creel_state(const creel_crawl *crawl, const char *key)
{
    if (!crawl || !key)
        return NULL;

    const creel__job *job = creel__job_current(crawl);
    creel__arena *arena = creel__scope_arena();
    const creel_value *value = submitted_value(crawl, arena, key);

    for (size_t i = 0; job && i < job->changes.count; i++) {
        if (strcmp(job->changes.list[i].key, key) == 0)
            value = changed(arena, value, &job->changes.list[i]);
    }
    return creel_value_type(value) == CREEL_NULL ? NULL : value;
}

void creel__state_apply(creel__job *job)
{
    creel__outcome *outcome = job->outcome;

    for (size_t i = 0; i < job->changes.count; i++) {
        const creel__change *change = &job->changes.list[i];
        creel__span packed = change->packed;

        if (!packed.data)
            packed = creel__packed(
                &outcome->arena,
                changed(&outcome->arena, submitted_value(job->crawl, &outcome->arena, change->key),
                        change));
        store(job->crawl, change->key, packed);
        *CREEL__APPEND(&outcome->arena, outcome->puts) =
            (creel__put){CREEL__STATE_SPACE, change->key, packed};
    }
}

/* A set replaces the job's last change to the key, and an add joins an add, so a loop stays small.
 */
static void add_change(creel_crawl *crawl, const char *key, const creel_value *value,
                       int64_t amount)
{
    enum {
        LOOK_BACK = 16
    };
    creel__job *job = key ? creel__job_current(crawl) : NULL;

    if (!job)
        return;

    creel__arena *arena = &job->outcome->arena;
    creel__change *change = NULL;

    for (size_t i = job->changes.count;
         !change && i > job->kept_changes && job->changes.count - i < LOOK_BACK; i--) {
        if (strcmp(job->changes.list[i - 1].key, key) == 0)
            change = &job->changes.list[i - 1];
    }
    if (!change || (!value && change->packed.data)) {
        change = CREEL__APPEND(arena, job->changes);
        *change = (creel__change){.key = creel__arena_strdup(arena, key)};
    }
    if (value)
        change->packed = creel__packed(arena, value);
    change->amount = (int64_t)((uint64_t)change->amount + (uint64_t)amount);
    creel__job_flush_soon(job);
}

void creel_state_set_value(creel_crawl *crawl, const char *key, const creel_value *value)
{
    add_change(crawl, key, value ? value : &(creel_value){.type = CREEL_NULL}, 0);
}

void creel_state_set_text(creel_crawl *crawl, const char *key, const char *text)
{
    creel_state_set_value(crawl, key,
                          text ? &(creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(text)}
                               : NULL);
}

void creel_state_set_int(creel_crawl *crawl, const char *key, int64_t number)
{
    creel_state_set_value(crawl, key, &(creel_value){.type = CREEL_INT, .integer = number});
}

void creel_state_add(creel_crawl *crawl, const char *key, int64_t amount)
{
    add_change(crawl, key, NULL, amount);
}
