/* items.h: items as rows. Each type is a table and each field a column, made when first met. */
#ifndef CREEL_STORAGE_FILE_ITEMS_H
#define CREEL_STORAGE_FILE_ITEMS_H

#include "storage/file/db.h"

#include <creel/plugin.h>

/* Zeroed but for `db`, it is ready. Every call needs an open transaction. */
typedef struct creel__items {
    creel__db *db;
    int64_t pass; /* flush before changing it */
    creel__arena arena;
    creel__table declared;             /* type to creel_table */
    creel__table tables;               /* type to creel__item_table */
    struct creel__item_table *changed; /* a list of those with something to flush */
    int64_t second;                    /* that `time` was last written for */
    char time[sizeof "2000-01-01T00:00:00.000Z"];
} creel__items;

/* Copies the declarations, and gives the tables that exist their indexes. */
void creel__items_declare(creel__items *items, creel_tables tables);
/* Makes the declared tables that no item has, so that queries on them work. */
void creel__items_create_declared(creel__items *items);
/* Stores the item, and returns the _id of the row that it made or updated. */
int64_t creel__items_add(creel__items *items, const char *type, const creel_value *fields,
                         int64_t request, int64_t at_ms);
/* Writes the row counts, and what is known of each field. */
void creel__items_flush(creel__items *items);
/* After a flush: lets go of the connection. Tables are read again when they are next needed. */
void creel__items_forget_tables(creel__items *items);
void creel__items_free(creel__items *items);

#endif
