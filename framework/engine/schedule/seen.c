/* seen.c: open addressing at 20 to 25 bytes a fingerprint.
 *
 * The low byte of a fingerprint picks its shard, so a slot uses that byte for the sighting. */
#include "engine/schedule/seen.h"

#include <stdlib.h>

static const uint64_t sighting_bits = CREEL__SEEN_SHARDS - 1;

static uint64_t home(const struct creel__seen_shard *shard, creel__fingerprint fingerprint)
{
    return (fingerprint.high >> 32) * shard->capacity >> 32;
}

/* The fingerprint's slot, or the empty one where it would go. */
static creel__fingerprint *find(const struct creel__seen_shard *shard, creel__fingerprint wanted)
{
    for (uint64_t at = home(shard, wanted);; at = at + 1 == shard->capacity ? 0 : at + 1) {
        creel__fingerprint *slot = &shard->slots[at];

        if (!slot->low || (slot->high == wanted.high && (slot->low ^ wanted.low) <= sighting_bits))
            return slot;
    }
}

static void grow(struct creel__seen_shard *shard)
{
    struct creel__seen_shard old = *shard;

    shard->capacity = old.capacity + old.capacity / 4 + 16;
    shard->slots = creel__calloc(shard->capacity * sizeof *shard->slots);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].low)
            *find(shard, old.slots[i]) = old.slots[i];
    }
    free(old.slots);
}

creel__sighting creel__seen_get(const creel__seen *seen, creel__fingerprint fingerprint)
{
    const struct creel__seen_shard *shard = &seen->shards[fingerprint.low & sighting_bits];

    return shard->count ? (creel__sighting)(find(shard, fingerprint)->low & sighting_bits)
                        : CREEL__UNSEEN;
}

creel__sighting creel__seen_raise(creel__seen *seen, creel__fingerprint fingerprint,
                                  creel__sighting sighting)
{
    struct creel__seen_shard *shard = &seen->shards[fingerprint.low & sighting_bits];

    if (shard->count >= shard->capacity / 5 * 4)
        grow(shard);

    creel__fingerprint *slot = find(shard, fingerprint);
    creel__sighting before = (creel__sighting)(slot->low & sighting_bits);

    if (before < sighting) {
        *slot = (creel__fingerprint){.low = (fingerprint.low & ~sighting_bits) | sighting,
                                     .high = fingerprint.high};
        shard->count += before == CREEL__UNSEEN;
    }
    return before;
}

void creel__seen_expect(const creel__seen *seen, creel__fingerprint fingerprint)
{
    const struct creel__seen_shard *shard = &seen->shards[fingerprint.low & sighting_bits];

    if (shard->slots)
        __builtin_prefetch(&shard->slots[home(shard, fingerprint)]);
}

void creel__seen_clear(creel__seen *seen)
{
    for (size_t i = 0; i < CREEL__SEEN_SHARDS; i++)
        free(seen->shards[i].slots);
    *seen = (creel__seen){0};
}
