/* table.h: a hash table from bytes to pointers. A zeroed table is empty. */
#ifndef CREEL_BASE_TABLE_H
#define CREEL_BASE_TABLE_H

#include <creel/base.h>

typedef struct creel__table_entry {
    struct creel__table_entry *next;
    void *value;
    uint32_t hash, key_len;
    char key[]; /* the table's own copy, with a NUL after it */
} creel__table_entry;

typedef struct creel__table {
    creel__table_entry **buckets;
    size_t bucket_count, count;
} creel__table;

/* The value under the key, or NULL. */
void *creel__table_get(const creel__table *table, const void *key, size_t len);
/* The key's entry, added with a NULL value if it is new. It stays put until it is removed. */
creel__table_entry *creel__table_put(creel__table *table, const void *key, size_t len);
/* Returns the value that the key had, or NULL. */
void *creel__table_remove(creel__table *table, const void *key, size_t len);
/* The entry after `entry`, or the first one after NULL, in no useful order. */
creel__table_entry *creel__table_next(const creel__table *table, const creel__table_entry *entry);
/* `free_value` may be NULL. */
void creel__table_clear(creel__table *table, creel_free_fn *free_value);

#endif
