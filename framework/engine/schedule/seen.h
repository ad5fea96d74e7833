/* seen.h: an exact set of fingerprints, each with a mark. A zeroed set is empty. */
#ifndef CREEL_ENGINE_SCHEDULE_SEEN_H
#define CREEL_ENGINE_SCHEDULE_SEEN_H

#include "base/value.h"

enum {
    CREEL__SEEN_SHARDS = 256
};

/* Shards grow one at a time, so growing never needs much extra memory or stalls the loop. */
typedef struct creel__seen {
    struct creel__seen_shard {
        creel__fingerprint *slots;
        uint32_t count, capacity;
    } shards[CREEL__SEEN_SHARDS];
} creel__seen;

/* In rising order. */
typedef enum creel__sighting {
    CREEL__UNSEEN,
    CREEL__SEEN,
    CREEL__CLAIMED
} creel__sighting;

creel__sighting creel__seen_get(const creel__seen *seen, creel__fingerprint fingerprint);
/* Raises the fingerprint to at least `sighting`, and returns what it was. */
creel__sighting creel__seen_raise(creel__seen *seen, creel__fingerprint fingerprint,
                                  creel__sighting sighting);
/* Says that it will soon be looked for, so that its slot is in the cache by then. */
void creel__seen_expect(const creel__seen *seen, creel__fingerprint fingerprint);
void creel__seen_clear(creel__seen *seen);

/* Claims all of the item's keys; or none, and returns false, if one has been seen. */
static inline bool creel__seen_claim_keys(creel__seen *seen, const creel_item *item)
{
    for (size_t i = 0; i < item->claim_count; i++) {
        if (creel__seen_get(seen, item->claims[i]) != CREEL__UNSEEN)
            return false;
    }
    for (size_t i = 0; i < item->claim_count; i++)
        creel__seen_raise(seen, item->claims[i], CREEL__CLAIMED);
    return true;
}

#endif
