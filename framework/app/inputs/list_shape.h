/* list_shape.h: works out from its first lines whether a list of URLs is a table, and which of its
 * columns to fetch. */
#ifndef CREEL_APP_INPUTS_LIST_SHAPE_H
#define CREEL_APP_INPUTS_LIST_SHAPE_H

#include "app/inputs/url_list.h"

typedef CREEL__ARRAY(creel__span) creel__cells;

typedef enum creel__record_end {
    CREEL__WHOLE_RECORD,
    CREEL__NEEDS_MORE,
    CREEL__BAD_QUOTES
} creel__record_end;

/* Splits the record at the start of `text`; `*len` leaves out its line end. */
creel__record_end creel__record_split(creel__arena *arena, creel__span text, char delimiter,
                                      creel__cells *row, size_t *len);
/* How many line breaks the record's cells hold. */
int64_t creel__inner_line_ends(creel__span record);
/* Where a line's URL ends, if more cells clearly follow it; or else the line's length. */
size_t creel__first_cell_length(creel__span line);
/* The first delimiter in the line that may begin another cell, or 0. One between numbers, as in
 * "?ids=1,2", or before a parameter, as in ";id=7", is the URL's own. */
char creel__doubtful_delimiter(creel__span line);

/* Fills in the list's format, or the batch's failure. `start` is the list from its beginning.
 * Until it has seen enough lines it does neither. */
void creel__list_survey(creel__url_list *list, creel__span start, bool at_end,
                        creel__url_batch *batch);

#endif
