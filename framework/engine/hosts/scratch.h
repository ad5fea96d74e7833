/* scratch.h: records by name, in a file that has no name of its own and ends with the process.
 * A record costs 8 to 24 bytes of memory. */
#ifndef CREEL_ENGINE_HOSTS_SCRATCH_H
#define CREEL_ENGINE_HOSTS_SCRATCH_H

#include "base/buffer.h"

/* Zeroed but for `path`, it is empty. The first record makes the file. */
typedef struct creel__scratch {
    const char *path; /* what the file's name begins with, for the moment that it has one */
    int fd;
    uint64_t size;
    struct creel__scratch_slot *slots; /* NULL until there is a file */
    size_t count, capacity;
} creel__scratch;

/* Replaces the record of that name. On false errno says why, and the old record is void. */
bool creel__scratch_put(creel__scratch *scratch, const char *name, creel__span record);
/* Replaces the contents of `record`. False if there is none, or it cannot be read. */
bool creel__scratch_get(const creel__scratch *scratch, const char *name, creel__buffer *record);
void creel__scratch_clear(creel__scratch *scratch);

#endif
