/* nearest.h: the known word that a mistyped one was probably meant to be. */
#ifndef CREEL_BASE_NEAREST_H
#define CREEL_BASE_NEAREST_H

#include "base/memory.h"

/* Set `typed`, zero the rest, and offer each known word. */
typedef struct creel__nearest {
    const char *typed;
    const char *best; /* NULL while nothing is near enough */
    size_t distance;
} creel__nearest;

/* Borrows `known`. Of equally near words the first is kept. */
void creel__nearest_offer(creel__nearest *nearest, const char *known);
/* The end of an error message: "; did you mean PREFIXword?", or "" when nothing is near. */
const char *creel__nearest_hint(const creel__nearest *nearest, creel__arena *arena,
                                const char *prefix);

#endif
