#include "support/unit.h"

#include "engine/crawl/limits.h"

static void pages_that_wait_for_their_host_leave_room(void **state)
{
    const creel__limits limits = {.concurrency = 10, .per_host = 2};

    assert_true(creel__limits_have_room(&limits, &(creel__job_load){.downloading = 9}, 0, 9, 0));
    assert_false(creel__limits_have_room(&limits, &(creel__job_load){.downloading = 10}, 0, 9, 0));
    assert_true(creel__limits_have_room(
        &limits, &(creel__job_load){.downloading = 50, .waiting = 45}, 0, 5, 0));
    assert_true(creel__limits_have_room(&limits, &(creel__job_load){.downloading = 11}, 0, 0, 1));
    assert_true(creel__limits_have_room(
        &limits, &(creel__job_load){.downloading = 12, .waiting_fetches = 3}, 0, 0, 0));
    assert_false(creel__limits_have_room(&limits, &(creel__job_load){.backlogged = true}, 0, 0, 0));
    assert_false(creel__limits_have_room(&limits, &(creel__job_load){0}, 0, 10, 0));
    assert_false(creel__limits_have_room(&limits, &(creel__job_load){.processing = 16}, 0, 0, 0));
}

static void no_more_pages_start_than_max_pages_needs(void **state)
{
    const creel__limits limits = {.concurrency = 10, .pages = 5};
    const creel__job_load load = {.downloading = 1, .processing = 1};

    assert_true(creel__limits_have_room(&limits, &load, 2, 1, 0));
    assert_false(creel__limits_have_room(&limits, &load, 3, 1, 0));
}

static void a_limit_met_by_the_last_page_is_not_a_stop(void **state)
{
    const creel__limits limits = {.pages = 5, .items = 3, .errors = 2};

    assert_string_equal(creel__limit_reached(&limits, &(creel__totals){.done = 5}, true),
                        "max_pages");
    assert_string_equal(
        creel__limit_reached(&limits, &(creel__totals){.failed = 1, .failed_items = 1}, true),
        "max_errors");
    assert_null(
        creel__limit_reached(&limits, &(creel__totals){.done = 5, .items = 3, .failed = 2}, false));
    assert_string_equal(creel__limit_reached(&limits, &(creel__totals){.items = 4}, false),
                        "max_items");
}

static void memory_is_short_before_it_is_spent(void **state)
{
    const creel__limits limits = {.memory = 1000};

    assert_int_equal(creel__memory_judge(&limits, 840, 0, 1), CREEL__MEMORY_ENOUGH);
    assert_int_equal(creel__memory_judge(&limits, 860, 5, 1), CREEL__MEMORY_SHORT);
    assert_int_equal(creel__memory_judge(&limits, 860, 0.05, 0), CREEL__MEMORY_SHORT);
    assert_int_equal(creel__memory_judge(&limits, 860, 5, 0), CREEL__MEMORY_SPENT);
    assert_int_equal(creel__memory_judge(&limits, 960, 0, 1), CREEL__MEMORY_SPENT);
}

static void concurrency_binds_only_with_cpu_time_to_spare(void **state)
{
    creel__effort effort = {0};

    creel__effort_add(&effort, 0.5, true, 0.1, 0.1);
    assert_false(creel__concurrency_binds(&effort));
    creel__effort_add(&effort, 1, true, 0.9, 0.1);
    creel__effort_add(&effort, 1, true, 0.1, 0.9);
    assert_false(creel__concurrency_binds(&effort));
    creel__effort_add(&effort, 1, true, 0.1, 0.1);
    assert_true(creel__concurrency_binds(&effort));
    creel__effort_add(&effort, 2, false, 0, 0);
    assert_false(creel__concurrency_binds(&effort));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_that_wait_for_their_host_leave_room),
        cmocka_unit_test(no_more_pages_start_than_max_pages_needs),
        cmocka_unit_test(a_limit_met_by_the_last_page_is_not_a_stop),
        cmocka_unit_test(memory_is_short_before_it_is_spent),
        cmocka_unit_test(concurrency_binds_only_with_cpu_time_to_spare),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
