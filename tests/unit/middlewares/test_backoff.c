#include "support/unit.h"

#include "middlewares/support/backoff.h"
#include "middlewares/support/busy_host.h"

static void waits_double_up_to_the_longest(void **state)
{
    static const double expected[] = {2, 4, 8, 16, 30, 30};

    for (int retries = 0; retries < 6; retries++)
        assert_true(creel__backoff_seconds(2, 30, retries, 0.5) == expected[retries]);
    assert_true(creel__backoff_seconds(2, 30, 100000, 1) == 30);
}

static void waits_vary_but_each_is_longer_than_the_last(void **state)
{
    assert_true(creel__backoff_seconds(4, 300, 0, 0) == 3);
    assert_true(creel__backoff_seconds(4, 300, 0, 1) == 5);
    assert_true(creel__backoff_seconds(4, 300, 1, 0) == 6);
}

static void a_burst_of_refusals_is_one_step(void **state)
{
    creel__busy_host host = {0};

    for (int i = 0; i < 6; i++)
        assert_int_equal(creel__busy_host_refused(&host, 10, 11 + i, 8), i == 0);
    assert_true(host.delay == 0.125);
    assert_false(creel__busy_host_refused(&host, 11.9, 20, 8));
    assert_true(creel__busy_host_refused(&host, 12.1, 20, 8));
    assert_true(host.delay == 0.25);
}

static void a_busy_host_has_a_bounded_delay_and_recovers(void **state)
{
    creel__busy_host host = {0};
    int answers = 0;

    for (int now = 10; now <= 200; now += 10)
        assert_true(creel__busy_host_refused(&host, now - 1, now, 1));
    assert_false(creel__busy_host_answered(&host, 199));
    assert_true(host.delay == 4);
    while (answers < 100 && creel__busy_host_answered(&host, 201))
        answers++;
    assert_int_equal(answers, 24);
    assert_true(host.delay == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_double_up_to_the_longest),
        cmocka_unit_test(waits_vary_but_each_is_longer_than_the_last),
        cmocka_unit_test(a_burst_of_refusals_is_one_step),
        cmocka_unit_test(a_busy_host_has_a_bounded_delay_and_recovers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
