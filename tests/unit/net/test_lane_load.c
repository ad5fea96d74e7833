#include "support/unit.h"

#include "net/lane_load.h"

static bool wants(size_t threads, double lanes_cpu, double process_cpu, size_t cores)
{
    return creel__lane_load_wants_thread(&(creel__lane_load){.seconds = 1,
                                                             .lanes_cpu_seconds = lanes_cpu,
                                                             .process_cpu_seconds = process_cpu,
                                                             .threads = threads,
                                                             .cores = cores,
                                                             .busy_hosts = 100});
}

static void a_loop_with_time_to_spare_gets_no_thread(void **state)
{
    assert_false(wants(0, 0.3, 0.35, 8));
    assert_true(wants(0, 0.5, 0.55, 8));
}

static void no_thread_starts_when_parsing_needs_the_cores(void **state)
{
    assert_false(wants(0, 0.6, 1.6, 2));
    assert_true(wants(0, 0.6, 1.6, 4));
    assert_true(wants(0, 0.9, 1.2, 2));
}

static void threads_are_added_while_they_are_busy_on_average(void **state)
{
    assert_true(wants(2, 1.6, 2.4, 8));
    assert_false(wants(3, 1.6, 2.4, 8));
}

static void a_few_hosts_get_no_thread(void **state)
{
    creel__lane_load load = {.seconds = 1,
                             .lanes_cpu_seconds = 1,
                             .process_cpu_seconds = 1,
                             .cores = 8,
                             .busy_hosts = 3};

    assert_false(creel__lane_load_wants_thread(&load));
    load.busy_hosts = 4;
    assert_true(creel__lane_load_wants_thread(&load));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_with_time_to_spare_gets_no_thread),
        cmocka_unit_test(no_thread_starts_when_parsing_needs_the_cores),
        cmocka_unit_test(threads_are_added_while_they_are_busy_on_average),
        cmocka_unit_test(a_few_hosts_get_no_thread),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
