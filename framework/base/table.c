#include "base/table.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL /* the keys are short, and a call costs as much as the hash */
#include <xxhash.h>

static uint32_t hash_of(const void *key, size_t len)
{
    /* An address that moves with each run keeps a site from choosing keys that collide. */
    return (uint32_t)XXH3_64bits_withSeed(key, len, (uintptr_t)&hash_of);
}

static creel__table_entry **find(const creel__table *table, const void *key, size_t len,
                                 uint32_t hash)
{
    creel__table_entry **link = &table->buckets[hash & (table->bucket_count - 1)];

    while (*link && ((*link)->hash != hash || (*link)->key_len != len ||
                     memcmp((*link)->key, key, len) != 0))
        link = &(*link)->next;
    return link;
}

static void grow(creel__table *table)
{
    size_t count = table->bucket_count ? table->bucket_count * 2 : 16;
    creel__table_entry **buckets = creel__calloc(count * sizeof *buckets);

    for (size_t i = 0; i < table->bucket_count; i++) {
        for (creel__table_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    }
    free(table->buckets);
    table->buckets = buckets;
    table->bucket_count = count;
}

void *creel__table_get(const creel__table *table, const void *key, size_t len)
{
    const creel__table_entry *entry =
        table->count ? *find(table, key, len, hash_of(key, len)) : NULL;

    return entry ? entry->value : NULL;
}

creel__table_entry *creel__table_put(creel__table *table, const void *key, size_t len)
{
    if (table->count >= table->bucket_count)
        grow(table);

    uint32_t hash = hash_of(key, len);
    creel__table_entry **link = find(table, key, len, hash);

    if (!*link) {
        creel__table_entry *entry = creel__malloc(sizeof *entry + len + 1);

        *entry = (creel__table_entry){.hash = hash, .key_len = (uint32_t)len};
        memcpy(entry->key, key, len);
        entry->key[len] = '\0';
        *link = entry;
        table->count++;
    }
    return *link;
}

void *creel__table_remove(creel__table *table, const void *key, size_t len)
{
    if (!table->count)
        return NULL;

    creel__table_entry **link = find(table, key, len, hash_of(key, len));
    creel__table_entry *entry = *link;

    if (!entry)
        return NULL;

    void *value = entry->value;
    *link = entry->next;
    table->count--;
    free(entry);
    return value;
}

creel__table_entry *creel__table_next(const creel__table *table, const creel__table_entry *entry)
{
    if (entry && entry->next)
        return entry->next;
    for (size_t i = entry ? (entry->hash & (table->bucket_count - 1)) + 1 : 0;
         i < table->bucket_count; i++) {
        if (table->buckets[i])
            return table->buckets[i];
    }
    return NULL;
}

void creel__table_clear(creel__table *table, creel_free_fn *free_value)
{
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (creel__table_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            if (free_value)
                free_value(entry->value);
            free(entry);
        }
    }
    free(table->buckets);
    *table = (creel__table){0};
}
