/* list_shape.h: works out from its first lines whether a list of URLs is a table, and which of its
 * columns to fetch. */
#ifndef CREEL_APP_INPUTS_LIST_SHAPE_H
#define CREEL_APP_INPUTS_LIST_SHAPE_H

#include "app/inputs/url_list.h"

/* Fills in the list's format, or the batch's failure. `start` is the list from its beginning.
 * Until it has seen enough lines it does neither. */
void creel__list_survey(creel__url_list *list, creel__span start, bool at_end,
                        creel__url_batch *batch);

#endif
