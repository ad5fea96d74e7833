#include "support/unit.h"

#include "middlewares/support/throttle.h"

static const creel__throttle_bounds bounds = {.concurrency = 16, .longest_delay = 5};

static int in_flight(const creel__throttle *host)
{
    return host->concurrency ? host->concurrency : bounds.concurrency;
}

/* Returns how often the verdict changed. */
static int feed(creel__throttle *host, int answers, double latency, bool error)
{
    int changes = 0;

    while (answers--)
        changes += creel__throttle_observe(host, &bounds, latency, error);
    return changes;
}

static void noise_and_a_few_slow_pages_change_nothing(void **state)
{
    creel__throttle host = {0};
    uint64_t seed = 1;

    feed(&host, 8, 0.00005, false);
    for (int i = 0; i < 5000; i++) {
        double latency = i % 3 ? 0.00005 * (double)(1 + next_random(&seed) % 400) : 3;

        assert_int_equal(feed(&host, 1, latency, i % 10 == 0), 0);
    }
}

static void a_host_that_was_always_slow_runs_at_full_speed(void **state)
{
    creel__throttle host = {0};

    assert_int_equal(feed(&host, 1000, 2, false), 0);
}

static void growing_latency_slows_and_relief_restores(void **state)
{
    creel__throttle host = {0};

    feed(&host, 16, 0.05, false);
    assert_int_equal(feed(&host, 16, 1, false), 1);
    assert_int_equal(host.concurrency, 8);
    feed(&host, 30, 1, false);
    assert_true(host.concurrency <= 2);
    feed(&host, 80, 0.05, false);
    assert_true(host.concurrency == 0 && host.delay == 0);
}

static void errors_lead_to_a_bounded_delay_and_back(void **state)
{
    creel__throttle host = {0};

    feed(&host, 500, 0, true);
    assert_true(host.concurrency == 1 && host.delay == bounds.longest_delay);
    feed(&host, 120, 0.01, false);
    assert_true(host.concurrency == 0 && host.delay == 0);
}

static void a_lasting_change_becomes_the_usual(void **state)
{
    creel__throttle host = {0};

    feed(&host, 16, 0.01, false);
    assert_true(feed(&host, 200, 0.5, false) > 0);
    assert_int_equal(in_flight(&host), bounds.concurrency);
    assert_true(host.delay == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_a_few_slow_pages_change_nothing),
        cmocka_unit_test(a_host_that_was_always_slow_runs_at_full_speed),
        cmocka_unit_test(growing_latency_slows_and_relief_restores),
        cmocka_unit_test(errors_lead_to_a_bounded_delay_and_back),
        cmocka_unit_test(a_lasting_change_becomes_the_usual),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
