/* list_cells.h: where the cells of one record in a list of URLs begin and end. */
#ifndef CREEL_APP_INPUTS_LIST_CELLS_H
#define CREEL_APP_INPUTS_LIST_CELLS_H

#include "base/buffer.h"

/* Those less likely to be part of a URL come first. */
#define CREEL__DELIMITERS "\t;,|"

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
/* Whether it begins with "http://" or "https://". */
bool creel__has_web_scheme(creel__span cell);
/* Of the first delimiter of any kind; or else the line's length. */
size_t creel__delimiter_place(creel__span line);
/* Where a line's URL ends, if more cells clearly follow it; or else the line's length. */
size_t creel__first_cell_length(creel__span line);
/* The first delimiter in the line that may begin another cell, or 0. One between numbers, as in
 * "?ids=1,2", or before a parameter, as in ";id=7", is the URL's own. */
char creel__doubtful_delimiter(creel__span line);

#endif
