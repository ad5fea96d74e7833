#include "support/unit.h"

#include "engine/hosts/breaker.h"

static void probes_back_off_and_the_last_comes_at_the_limit(void **state)
{
    static const double expected[] = {0.25, 0.5, 1, 2, 4, 8, 10, 4.25};
    creel__breaker breaker = creel__breaker_open(false);
    double now = 0;

    for (int i = 0; i < 8; i++) {
        assert_float_equal(breaker.back_off, expected[i], 1e-9);
        now += breaker.back_off;
        assert_int_equal(creel__breaker_probe_failed(&breaker, now, false, 30), i == 7);
    }
}

static void silence_is_asked_in_every_way_before_patience_ends(void **state)
{
    static const creel__probe expected[] = {CREEL__PROBE_ROBOTS_TXT, CREEL__PROBE_KNOWN_PAGE,
                                            CREEL__PROBE_OWN_URL};
    creel__breaker breaker = creel__breaker_open(true);

    for (int i = 0; i < 3; i++) {
        assert_int_equal(creel__breaker_probe(&breaker, true), expected[i]);
        assert_int_equal(creel__breaker_probe_failed(&breaker, 1000, true, 1), i == 2);
    }
}

static void a_host_that_was_given_up_is_probed_rarely(void **state)
{
    creel__breaker breaker = creel__breaker_open(false);

    creel__breaker_give_up(&breaker);
    assert_false(creel__breaker_probe_failed(&breaker, 1000, false, 1));
    assert_float_equal(breaker.back_off, 60, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_back_off_and_the_last_comes_at_the_limit),
        cmocka_unit_test(silence_is_asked_in_every_way_before_patience_ends),
        cmocka_unit_test(a_host_that_was_given_up_is_probed_rarely),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
