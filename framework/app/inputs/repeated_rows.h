/* repeated_rows.h: finds the rows of a list that have an earlier row's URL but other values. A URL
 * is fetched once, so those values reach no item.
 *
 * It keeps hashes, in at most 16 MB. When that is nearly full, new URLs displace old ones. */
#ifndef CREEL_APP_INPUTS_REPEATED_ROWS_H
#define CREEL_APP_INPUTS_REPEATED_ROWS_H

#include "base/value.h"

/* A zeroed one is empty. */
typedef struct creel__repeated_rows {
    struct creel__first_row *slots;
    size_t capacity, used;
    int64_t count;      /* of the rows that were found */
    bool has_forgotten; /* so it may have missed some */
} creel__repeated_rows;

/* Returns the line of the first row with this URL if its cells were different, or else 0. */
int64_t creel__repeated_rows_add(creel__repeated_rows *rows, creel__fingerprint url,
                                 const creel_value *cells, int64_t line);
void creel__repeated_rows_clear(creel__repeated_rows *rows);

#endif
