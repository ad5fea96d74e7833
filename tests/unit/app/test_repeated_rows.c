#include "app/inputs/repeated_rows.h"
#include "support/unit.h"

#include <xxhash.h>

static int64_t add(creel__repeated_rows *rows, int64_t url, int64_t id, int64_t line)
{
    creel_value cells = {.type = CREEL_INT, .integer = id};

    return creel__repeated_rows_add(rows, (creel__fingerprint){XXH3_64bits(&url, sizeof url), 0},
                                    &cells, line);
}

static void a_long_list_fills_the_table_and_near_repeats_are_still_found(void **state)
{
    creel__repeated_rows rows = {0};
    int64_t line = 1;

    for (; line <= 400000; line++)
        assert_int_equal(add(&rows, line, 1, line), 0);
    assert_false(rows.has_forgotten);
    assert_int_equal(add(&rows, 7, 1, line), 0);
    assert_int_equal(add(&rows, 7, 2, line), 7);
    for (; line <= 1100000; line++)
        assert_int_equal(add(&rows, line, 1, line), 0);
    assert_true(rows.has_forgotten);
    assert_int_equal(rows.capacity, 1 << 20);
    assert_int_equal(add(&rows, line - 1, 2, line), line - 1);
    assert_int_equal(rows.count, 2);
    creel__repeated_rows_clear(&rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_list_fills_the_table_and_near_repeats_are_still_found),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
