/* browse.h: the queries behind the dashboard's tables. They are plain text with nothing to bind, so
 * that a user can take one over and change it. */
#ifndef CREEL_STORAGE_QUERY_BROWSE_H
#define CREEL_STORAGE_QUERY_BROWSE_H

#include "storage/query/diff.h"

typedef struct creel__browse {
    const char *table;
    creel__diff *diff; /* in place of a table: the lines that `creel diff` would print */
    /* Each of these may be NULL. */
    const char *column, *value; /* only rows with that value; requests also have a "cause" */
    const char *unfilled;       /* only rows that have nothing in this column */
    const char *search;         /* only rows with this text in some column */
    const char *sort;           /* a column */
    bool descending;
} creel__browse;

/* The rows that were chosen, in the parts of a query. */
typedef struct creel__listing {
    const char *source;
    const char *clauses; /* WHERE and ORDER BY */
    const char *key;     /* the integer column that tells its rows apart, or NULL */
    const char *doubt;   /* why the lines of a diff may not be real, or NULL */
} creel__listing;

/* Keeps to the latest pass, where the table has passes. On false, the reader has the error. */
bool creel__browse_listing(creel__reader *reader, creel__arena *arena, const creel__browse *browse,
                           creel__listing *listing);
/* A `limit` of 0 takes every row. */
const char *creel__listing_query(creel__arena *arena, const creel__listing *listing, int64_t offset,
                                 int64_t limit);
/* These two need a key. The first gives the keys of the first rows. The second gives the rows that
 * have those keys, in that order, even if they no longer belong to the listing. */
const char *creel__listing_keys_query(creel__arena *arena, const creel__listing *listing,
                                      int64_t limit);
const char *creel__listing_rows_query(creel__arena *arena, const creel__listing *listing,
                                      const int64_t *keys, size_t count);
/* Gives each value of the column, and how many rows have it. */
const char *creel__listing_counts_query(creel__arena *arena, const creel__listing *listing,
                                        const char *column);

/* The way back from a request to its start URL, as step, id, url, state and status. The request
 * itself is step 0. Of a long way it leaves out the middle. */
const char *creel__trail_query(creel__arena *arena, int64_t request);

/* From now on no query can name a C pointer. A large sort makes a temporary file only if it may. */
void creel__reader_confine(creel__reader *reader, bool may_sort_on_disk);
/* Removes the empty side files that readers leave when they overlap or are killed. */
void creel__tidy_after_readers(const char *path);

#endif
