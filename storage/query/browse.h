/* browse.h: the queries behind the dashboard's tables. They are plain text with nothing to bind, so
 * that a user can take one over and change it. */
#ifndef CREEL_STORAGE_QUERY_BROWSE_H
#define CREEL_STORAGE_QUERY_BROWSE_H

#include "storage/query/reader.h"

typedef struct creel__browse {
    const char *table;
    /* Each of these may be NULL. */
    const char *column, *value; /* only rows with that value; requests also have a "cause" */
    const char *search;         /* only rows with this text in some column */
    const char *sort;           /* a column */
    bool descending;
    int64_t offset, limit;
} creel__browse;

/* Keeps to the latest pass, where the table has passes. On NULL, the reader has the error. */
const char *creel__browse_query(creel__reader *reader, creel__arena *arena,
                                const creel__browse *browse);
/* From now on even a large sort makes no temporary file, and no query can name a C pointer. */
void creel__reader_confine(creel__reader *reader);
/* Removes the empty side files that readers leave when they overlap or are killed. */
void creel__tidy_after_readers(const char *path);

#endif
