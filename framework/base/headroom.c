#include "base/headroom.h"

#include "base/buffer.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Of the limit. It lies below the share at which the crawl stops taking new work. */
static const double usable_share = 0.8;

/* The largest grant of each live scope. What has been granted may not be resident yet, and two
 * threads must not both be given the same room. */
static atomic_size_t promised;

size_t creel__resident_bytes(void)
{
    creel__buffer statm = {0};
    const char *resident = creel__buffer_read_file(&statm, "/proc/self/statm")
                               ? strchr(creel__buffer_text(&statm), ' ')
                               : NULL;
    size_t pages = resident ? strtoull(resident, NULL, 10) : 0;

    creel__buffer_free(&statm);
    return pages * (size_t)sysconf(_SC_PAGESIZE);
}

size_t creel__headroom(void)
{
    const creel__scope *scope = creel__scope_current();

    if (!scope || !scope->lineage.memory_limit)
        return SIZE_MAX;

    size_t usable = (size_t)((double)scope->lineage.memory_limit * usable_share);
    size_t used = creel__resident_bytes() + (promised - scope->promised);

    return usable > used ? usable - used : 0;
}

void creel__refuse_memory(const char *what)
{
    creel__scope_fail(CREEL_TOO_LARGE,
                      "the page needs more than memory_limit (%zu MB) allows for %s",
                      creel__scope_lineage().memory_limit >> 20, what);
}

static void withdraw_promise(void *scope)
{
    promised -= ((const creel__scope *)scope)->promised;
}

bool creel__ask_for_memory(size_t bytes, const char *what)
{
    creel__scope *scope = creel__scope_current();

    if (!scope || !scope->lineage.memory_limit)
        return true;
    if (scope->failure && scope->failure_code == CREEL_TOO_LARGE)
        return false;
    if (bytes > scope->promised) {
        if (!scope->promised)
            creel__arena_defer(&scope->arena, withdraw_promise, scope);
        promised += bytes - scope->promised;
        scope->promised = bytes;
    }
    if (bytes <= creel__headroom())
        return true;
#ifdef __GLIBC__
    if (malloc_trim(0) && bytes <= creel__headroom())
        return true;
#endif
    /* A token amount stays, since zero would mean that no withdrawal has been arranged. */
    promised -= scope->promised - 1;
    scope->promised = 1;
    creel__refuse_memory(what);
    return false;
}
