/* headroom.h: keeps one large page from taking the process past `memory_limit`.
 *
 * Code that a page can make take much memory asks here first. On a refusal the current scope has
 * failed, so only that page is lost. With no limit, and for small amounts, the answer is yes. */
#ifndef CREEL_BASE_HEADROOM_H
#define CREEL_BASE_HEADROOM_H

#include "base/scope.h"

enum {
    CREEL__UNASKED_BYTES = 2 << 20
};

size_t creel__resident_bytes(void);
/* How much more the current scope may take; SIZE_MAX with no limit. */
size_t creel__headroom(void);
/* `what` ends the sentence "the page needs more than memory_limit allows for ...". */
void creel__refuse_memory(const char *what);
bool creel__ask_for_memory(size_t bytes, const char *what);

static inline bool creel__may_take(size_t bytes, const char *what)
{
    return bytes < CREEL__UNASKED_BYTES || creel__ask_for_memory(bytes, what);
}

/* For what grows a little at a time. It asks again each time that the arena has grown by a step. */
static inline bool creel__arena_may_grow(creel__arena *arena, const char *what)
{
    if (arena->bytes < arena->granted + CREEL__UNASKED_BYTES)
        return true;
    if (!creel__ask_for_memory(CREEL__UNASKED_BYTES, what))
        return false;
    arena->granted = arena->bytes;
    return true;
}

#endif
