/* scratch.c: the index holds only part of each name's hash, so the file settles which name it is.
 */
#include "engine/hosts/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    UNIT = 32, /* records begin at multiples of this, from 1 */
    FIRST_CAPACITY = 1024
};

typedef struct creel__scratch_slot {
    uint32_t hash, unit; /* `unit` is 0 in a free slot */
} slot;

/* In the file, followed by the record. */
typedef struct header {
    XXH128_hash_t name;
    uint32_t len, room;
} header;

static XXH128_hash_t hash_of(const char *name)
{
    /* An address that moves with each run keeps a site from choosing names that collide. */
    return XXH3_128bits_withSeed(name, strlen(name), (uintptr_t)&hash_of);
}

static off_t offset_of(const slot *at)
{
    return (off_t)at->unit * UNIT;
}

/* The name's slot, with its header read; or else a free one. */
static slot *find(const creel__scratch *scratch, XXH128_hash_t name, header *found)
{
    for (size_t i = (uint32_t)name.low64;; i++) {
        slot *at = &scratch->slots[i & (scratch->capacity - 1)];

        if (!at->unit ||
            (at->hash == (uint32_t)name.low64 &&
             pread(scratch->fd, found, sizeof *found, offset_of(at)) == sizeof *found &&
             XXH128_isEqual(found->name, name)))
            return at;
    }
}

static void grow(creel__scratch *scratch)
{
    size_t capacity = scratch->capacity ? scratch->capacity * 2 : FIRST_CAPACITY;
    slot *slots = creel__calloc(capacity * sizeof *slots);

    for (size_t i = 0; i < scratch->capacity; i++) {
        size_t at = scratch->slots[i].hash;

        if (!scratch->slots[i].unit)
            continue;
        while (slots[at & (capacity - 1)].unit)
            at++;
        slots[at & (capacity - 1)] = scratch->slots[i];
    }
    free(scratch->slots);
    scratch->slots = slots;
    scratch->capacity = capacity;
}

static bool make_file(creel__scratch *scratch)
{
    char *path = creel__asprintf("%s-hosts-XXXXXX", scratch->path);

    scratch->fd = mkostemp(path, O_CLOEXEC);
    scratch->size = UNIT;
    if (scratch->fd >= 0)
        unlink(path);
    free(path);
    return scratch->fd >= 0;
}

bool creel__scratch_put(creel__scratch *scratch, const char *name, creel__span record)
{
    if (!scratch->slots && !make_file(scratch))
        return false;
    if (scratch->count >= scratch->capacity - scratch->capacity / 4)
        grow(scratch);

    header old, head = {.name = hash_of(name), .len = (uint32_t)record.len};
    slot *at = find(scratch, head.name, &old);
    bool fits = at->unit && old.room >= record.len;
    uint64_t offset = fits ? (uint64_t)offset_of(at) : scratch->size;
    size_t len = sizeof head + record.len;
    const struct iovec parts[] = {{&head, sizeof head}, {(void *)record.data, record.len}};

    head.room = fits ? old.room : (uint32_t)((len + UNIT - 1) / UNIT * UNIT - sizeof head);
    errno = ENOSPC; /* which is what a short write means */
    if (offset / UNIT > UINT32_MAX ||
        pwritev(scratch->fd, parts, CREEL__COUNT(parts), (off_t)offset) != (ssize_t)len)
        return false;
    if (!fits)
        scratch->size += sizeof head + head.room;
    scratch->count += !at->unit;
    *at = (slot){(uint32_t)head.name.low64, (uint32_t)(offset / UNIT)};
    return true;
}

bool creel__scratch_get(const creel__scratch *scratch, const char *name, creel__buffer *record)
{
    header head;
    const slot *at = scratch->count ? find(scratch, hash_of(name), &head) : NULL;

    if (!at || !at->unit)
        return false;
    record->len = 0;
    if (pread(scratch->fd, creel__buffer_reserve(record, head.len), head.len,
              offset_of(at) + (off_t)sizeof head) != (ssize_t)head.len)
        return false;
    record->len = head.len;
    return true;
}

void creel__scratch_clear(creel__scratch *scratch)
{
    if (scratch->slots)
        close(scratch->fd);
    free(scratch->slots);
    *scratch = (creel__scratch){.path = scratch->path};
}
