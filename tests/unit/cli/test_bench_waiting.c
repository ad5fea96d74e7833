#include "support/unit.h"

#include "cli/commands/bench_waiting.h"

#include <string.h>

static void says_when_a_crawl_mostly_waits(void **state)
{
    creel__arena arena = {0};

    assert_non_null(strstr(creel__bench_waiting_note(&arena, 0.1, 5),
                           "fills 2.0% of the run. The rest is waiting"));
    assert_non_null(strstr(creel__bench_waiting_note(&arena, 0.99, 4), "The rest is waiting"));
    creel__arena_clear(&arena);
}

static void a_busy_crawl_gets_no_note(void **state)
{
    creel__arena arena = {0};

    assert_string_equal(creel__bench_waiting_note(&arena, 1, 4), "");
    /* Several threads can work for longer than the run lasts. */
    assert_string_equal(creel__bench_waiting_note(&arena, 7, 4), "");
    assert_string_equal(creel__bench_waiting_note(&arena, 0, 0), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(says_when_a_crawl_mostly_waits),
        cmocka_unit_test(a_busy_crawl_gets_no_note),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
