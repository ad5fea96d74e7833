/* diff.h: how the rows of one pass differ from those of another. */
#ifndef CREEL_STORAGE_QUERY_DIFF_H
#define CREEL_STORAGE_QUERY_DIFF_H

#include "storage/query/reader.h"

typedef struct creel__diff {
    const char *table;      /* NULL for every table of results */
    const char *const *key; /* columns, in place of the table's key; ends with NULL; may be NULL */
    const char *const *ignore; /* columns that are not compared; likewise */
    int64_t from, to;          /* passes; 0 is filled in with the latest, and the one before `to` */
    /* Filled in: why the last run of that pass failed, in the arena; NULL if it did not. */
    const char *from_failure, *to_failure;
} creel__diff;

/* A query for creel__reader_query, in the arena; or NULL, and creel__reader_error says why.
 *
 * Its columns are table, change, key, field, old, new and url. `change` is "new", "changed", "gone"
 * or "unreachable". A changed row has a line for each field that differs; any other has one line,
 * with no field and the whole row as JSON. */
const char *creel__diff_query(creel__reader *reader, creel__arena *arena, creel__diff *diff);

#endif
