#include "support/unit.h"

#include "engine/hosts/pace.h"

static void the_first_request_does_not_wait(void **state)
{
    creel__pace pace = creel__pace_new(10, 0.5);

    assert_true(creel__pace_wait(&pace, 0) <= 0);
}

static void chance_spreads_the_delay_both_ways(void **state)
{
    creel__pace pace = creel__pace_new(10, 0.5);

    creel__pace_start(&pace, 100, 0);
    assert_float_equal(creel__pace_wait(&pace, 101), 4, 1e-9);
    creel__pace_start(&pace, 100, 1);
    assert_float_equal(creel__pace_wait(&pace, 101), 14, 1e-9);
}

static void the_strictest_of_delay_stage_and_pause_holds(void **state)
{
    creel__pace pace = creel__pace_new(1, 0);

    creel__pace_start(&pace, 100, 0.3);
    pace.stage_delay = 3;
    assert_float_equal(creel__pace_wait(&pace, 100), 3, 1e-9);
    pace.paused_until = 160;
    assert_float_equal(creel__pace_wait(&pace, 100), 60, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_request_does_not_wait),
        cmocka_unit_test(chance_spreads_the_delay_both_ways),
        cmocka_unit_test(the_strictest_of_delay_stage_and_pause_holds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
