#include "app/inputs/repeated_rows.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    FIRST_SLOTS = 1 << 10,
    MOST_SLOTS = 1 << 20,
    MOST_PROBES = 64
};

typedef struct creel__first_row {
    uint64_t url; /* 0 in a free slot */
    uint32_t cells, line;
} first_row;

/* The URL's slot, or a free one, or else that of a URL which must make way. */
static first_row *slot_for(creel__repeated_rows *rows, uint64_t url)
{
    size_t mask = rows->capacity - 1;

    for (size_t i = 0; i < MOST_PROBES; i++) {
        first_row *slot = &rows->slots[(url + i) & mask];

        if (!slot->url || slot->url == url)
            return slot;
    }
    rows->has_forgotten = true;
    return &rows->slots[url & mask];
}

static void grow(creel__repeated_rows *rows)
{
    first_row *old = rows->slots;
    size_t old_capacity = rows->capacity;

    rows->capacity = old_capacity ? 2 * old_capacity : FIRST_SLOTS;
    rows->slots = creel__calloc(rows->capacity * sizeof *rows->slots);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].url)
            *slot_for(rows, old[i].url) = old[i];
    }
    free(old);
}

static uint32_t hash_cells(const creel_value *cells)
{
    creel__buffer packed = {0};

    creel__value_pack(&packed, cells);

    uint32_t hash = (uint32_t)XXH3_64bits(packed.data, packed.len);

    creel__buffer_free(&packed);
    return hash;
}

int64_t creel__repeated_rows_add(creel__repeated_rows *rows, creel__fingerprint url,
                                 const creel_value *cells, int64_t line)
{
    first_row row = {url.low ? url.low : 1, hash_cells(cells), (uint32_t)line};

    if (3 * rows->used >= rows->capacity && rows->capacity < MOST_SLOTS)
        grow(rows);

    first_row *slot = slot_for(rows, row.url);

    if (slot->url != row.url) {
        rows->used += !slot->url;
        *slot = row;
    }
    if (slot->cells == row.cells)
        return 0;
    rows->count++;
    return slot->line;
}

void creel__repeated_rows_clear(creel__repeated_rows *rows)
{
    free(rows->slots);
    *rows = (creel__repeated_rows){0};
}
