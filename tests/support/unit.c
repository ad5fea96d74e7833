#include "support/unit.h"

#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char *read_vector(const char *relative_path, size_t *len)
{
    const char *folder = getenv("CREEL_VECTORS");
    creel__buffer bytes = {0};
    char path[4096];

    if (!folder || access(folder, R_OK) != 0) {
        print_message("skipped: no public test data in $CREEL_VECTORS\n");
        skip();
    }
    snprintf(path, sizeof path, "%s/%s", folder, relative_path);
    if (!creel__buffer_read_file(&bytes, path))
        fail_msg("cannot read %s", path);
    if (len)
        *len = bytes.len;
    return creel__buffer_take(&bytes);
}

uint64_t next_random(uint64_t *state)
{
    uint64_t mixed = (*state += 0x9e3779b97f4a7c15u);

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9u;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebu;
    return mixed ^ mixed >> 31;
}
