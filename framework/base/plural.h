/* plural.h: a noun after a count, in a message. It is all inline, so built-in stages may include
 * it. */
#ifndef CREEL_BASE_PLURAL_H
#define CREEL_BASE_PLURAL_H

#include <stdint.h>

/* The ending of a regular noun, as in "%d page%s". */
static inline const char *creel__plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
