#include "support/unit.h"

#include "engine/schedule/seen.h"

static creel__fingerprint next_fingerprint(uint64_t *seed)
{
    uint64_t low = next_random(seed);

    return (creel__fingerprint){low, next_random(seed)};
}

static void keeps_every_sighting_as_it_grows(void **state)
{
    enum {
        COUNT = 200000
    };
    creel__seen seen = {0};
    uint64_t seed = 1;
    size_t slots = 0;

    for (int i = 0; i < COUNT; i++)
        assert_int_equal(
            creel__seen_raise(&seen, next_fingerprint(&seed), i % 3 ? CREEL__SEEN : CREEL__CLAIMED),
            CREEL__UNSEEN);
    seed = 1;
    for (int i = 0; i < 2 * COUNT; i++)
        assert_int_equal(creel__seen_get(&seen, next_fingerprint(&seed)), i >= COUNT ? CREEL__UNSEEN
                                                                          : i % 3    ? CREEL__SEEN
                                                                                  : CREEL__CLAIMED);
    for (size_t i = 0; i < CREEL__SEEN_SHARDS; i++)
        slots += seen.shards[i].capacity;
    assert_in_range(slots, COUNT, 2 * COUNT);
    creel__seen_clear(&seen);
}

static void every_bit_counts(void **state)
{
    creel__seen seen = {0};

    assert_int_equal(creel__seen_raise(&seen, (creel__fingerprint){0, 0}, CREEL__SEEN),
                     CREEL__UNSEEN);
    for (int bit = 0; bit < 64; bit++) {
        assert_int_equal(
            creel__seen_raise(&seen, (creel__fingerprint){(uint64_t)1 << bit, 0}, CREEL__SEEN),
            CREEL__UNSEEN);
        assert_int_equal(
            creel__seen_raise(&seen, (creel__fingerprint){0, (uint64_t)1 << bit}, CREEL__SEEN),
            CREEL__UNSEEN);
    }
    assert_int_equal(creel__seen_raise(&seen, (creel__fingerprint){0, 0}, CREEL__CLAIMED),
                     CREEL__SEEN);
    assert_int_equal(creel__seen_raise(&seen, (creel__fingerprint){0, 0}, CREEL__SEEN),
                     CREEL__CLAIMED);
    assert_int_equal(creel__seen_get(&seen, (creel__fingerprint){0, 0}), CREEL__CLAIMED);
    creel__seen_clear(&seen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_every_sighting_as_it_grows),
        cmocka_unit_test(every_bit_counts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
