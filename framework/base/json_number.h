/* json_number.h: a number in JSON, as an exact integer or as the nearest double. */
#ifndef CREEL_BASE_JSON_NUMBER_H
#define CREEL_BASE_JSON_NUMBER_H

#include "base/value.h"

/* Returns where the number ends, or NULL if none begins at `start`. An integer that needs more than
 * 64 bits becomes text, which is lent from the input. */
const char *creel__json_number(const char *start, const char *end, creel_value *number);

#endif
