/* keys.c: keys in the crawl file that are written apart from any page, such as a stage's own. */
#include "engine/crawl/crawl.h"

#include "base/clock.h"

#include <stdlib.h>

void creel__keys_put(creel_crawl *crawl, const char *space, const char *key,
                     const creel_value *value)
{
    creel__outcome *outcome = creel__outcome_new();

    creel__outcome_put(outcome, space, key, value);
    creel__mask_outcome(&crawl->secrets, outcome);
    outcome->at_ms = creel__wall_ms();
    crawl->frontier->ops->submit(crawl->frontier, outcome, NULL);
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

creel_deferred *creel__keys_read(creel_crawl *crawl, const char *space, const char *key)
{
    reading *self = creel__calloc(sizeof *self);

    self->secrets = &crawl->secrets;
    self->space = creel__arena_strdup(&self->arena, space);
    self->key = creel__arena_strdup(&self->arena, key);
    self->found = creel__container_new(&self->arena, CREEL_MAP);
    return creel_then(creel__writer_ask(crawl->writer, read_keys, self, free_reading), give_value,
                      NULL, NULL);
}

static bool can_store(const creel_stage *self, const char *function)
{
    return self && self->crawl->loose && creel__on_loop(function);
}

void creel_store_put(creel_stage *self, const char *key, const creel_value *value)
{
    if (key && can_store(self, __func__))
        creel__keys_put(self->crawl, self->as.head.name, key, value);
}

creel_deferred *creel_store_get(creel_stage *self, const char *key)
{
    return key && can_store(self, __func__) ? creel__keys_read(self->crawl, self->as.head.name, key)
                                            : creel_pass();
}

creel_deferred *creel_store_all(creel_stage *self)
{
    return can_store(self, __func__) ? creel__keys_read(self->crawl, self->as.head.name, NULL)
                                     : creel_pass();
}
