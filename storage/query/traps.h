/* traps.h: notices when one parameter or pattern makes most of a crawl's URLs.
 *
 * Most of an ordinary site is one pattern too, such as /p/N or ?id=N. So a parameter counts only
 * where it multiplies pages that are there without it, and a pattern only as an endless calendar or
 * as a sort order. It takes a fixed amount of memory, and does no I/O. */
#ifndef CREEL_STORAGE_QUERY_TRAPS_H
#define CREEL_STORAGE_QUERY_TRAPS_H

#include "base/memory.h"

typedef struct creel__traps creel__traps;

/* Free it with free(). */
creel__traps *creel__traps_new(void);
/* Each distinct URL, in the order found. Those at depth 0 were asked for, and are no trap's. */
void creel__traps_note(creel__traps *traps, const char *url, uint32_t depth);
/* A sentence, in the arena, that names the trap and what would stop it; NULL if there is none. */
const char *creel__traps_describe(const creel__traps *traps, creel__arena *arena);

#endif
