#include "cli/memory_store.h"

typedef struct memory_store {
    creel__store base;
    creel__arena arena;  /* the writer thread's */
    creel_value *spaces; /* a map of maps of blobs */
} memory_store;

static bool keep_keys(creel__store *store, const creel__outcome *outcome)
{
    creel_value *spaces = ((memory_store *)store)->spaces;

    for (size_t i = 0; i < outcome->puts.count; i++) {
        const creel__put *put = &outcome->puts.list[i];

        /* Each crawl is a pass of its own, and the engine holds its state while it runs. */
        if (strncmp(put->space, "pass/", 5) == 0)
            continue;

        creel_value *space = (creel_value *)creel_value_get(spaces, put->space);

        if (!space)
            space = creel_value_set_map(spaces, put->space);
        if (put->value.data)
            creel_value_set_blob(space, put->key, put->value.data, put->value.len);
        else
            creel_value_remove(space, put->key);
    }
    return true;
}

static bool each_key(creel__store *store, const char *space, const char *key,
                     void (*visit)(const creel__put *entry, void *data), void *data)
{
    const creel_value *keys = creel_value_get(((memory_store *)store)->spaces, space);
    const creel_value *one[] = {key ? creel_value_get(keys, key) : NULL, NULL};

    CREEL_EACH(entry, key ? one : creel_value_members(keys))
        visit(&(creel__put){space, entry->key, entry->bytes}, data);
    return true;
}

/* The rest is how an empty crawl answers. */

static bool commit(creel__store *store)
{
    return true;
}

static bool each_count(creel__store *store, void (*visit)(const creel__count *count, void *data),
                       void *data)
{
    return true;
}

static creel__span pack_body(creel__arena *arena, creel__span body, const char *charset)
{
    return creel__span_of(NULL);
}

static bool find_response(creel__store *store, creel__fingerprint fingerprint, creel__arena *arena,
                          creel__stored_response *found)
{
    return true;
}

static void shed(creel__store *store)
{
}

static void clear(void *store)
{
    creel__arena_clear(&((memory_store *)store)->arena);
}

creel__store *creel__memory_store_new(creel__arena *arena)
{
    static const creel__result_ops results = {.write = keep_keys,
                                              .commit = commit,
                                              .each_count = each_count,
                                              .pack_body = pack_body,
                                              .find_response = find_response,
                                              .shed = shed};
    static const creel__key_ops keys = {.each = each_key};
    memory_store *store = creel__arena_zalloc(arena, sizeof *store);

    store->base.results = &results;
    store->base.keys = &keys;
    store->spaces = creel__container_new(&store->arena, CREEL_MAP);
    creel__arena_defer(arena, clear, store);
    return &store->base;
}
