/* own_text.h: tells a string literal in Creel's own code from any other text.
 *
 * A release may add a setting or a stage with a name that some plugin already uses. Both then ask
 * for it through the same public functions, and where the name is written shows whose is meant. */
#ifndef CREEL_BASE_OWN_TEXT_H
#define CREEL_BASE_OWN_TEXT_H

#include <stdbool.h>

bool creel__is_own_text(const char *text);

#endif
