#include "support/crawl_files.h"
#include "support/unit.h"

#include "engine/hosts/scratch.h"

#include <errno.h>
#include <stdio.h>

static const char *name_of(int number)
{
    return creel__arena_printf(test_arena(), "h%d.test", number);
}

/* Its length goes up and down from round to round. */
static creel__span record_of(int number, int round)
{
    return creel__span_of(
        creel__arena_printf(test_arena(), "%*d", (number + round * 37) % 100, number + round));
}

static void the_latest_record_of_each_name_comes_back(void **state)
{
    creel__scratch scratch = {.path = P_tmpdir "/creel"};
    creel__buffer record = {0};

    assert_false(creel__scratch_get(&scratch, "h0.test", &record));
    for (int round = 0; round < 4; round++) {
        for (int number = 0; number < 3000; number++)
            assert_true(creel__scratch_put(&scratch, name_of(number), record_of(number, round)));
        for (int number = 0; number < 3000; number++) {
            assert_true(creel__scratch_get(&scratch, name_of(number), &record));
            assert_string_equal(creel__buffer_text(&record), record_of(number, round).data);
        }
    }
    assert_false(creel__scratch_get(&scratch, name_of(3000), &record));
    assert_int_equal(scratch.count, 3000);
    creel__buffer_free(&record);
    creel__scratch_clear(&scratch);
}

static void a_host_that_leaves_often_does_not_grow_the_file(void **state)
{
    creel__scratch scratch = {.path = P_tmpdir "/creel"};

    assert_true(creel__scratch_put(&scratch, "a", creel__span_of("first")));

    uint64_t size = scratch.size;

    assert_true(creel__scratch_put(&scratch, "a", creel__span_of("other")));
    assert_int_equal(scratch.size, size);
    creel__scratch_clear(&scratch);
}

static void a_folder_that_is_missing_is_the_cause(void **state)
{
    creel__scratch scratch = {.path = "no such folder/crawl.db"};

    assert_false(creel__scratch_put(&scratch, "a", creel__span_of("record")));
    assert_int_equal(errno, ENOENT);
    creel__scratch_clear(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_latest_record_of_each_name_comes_back),
        cmocka_unit_test(a_host_that_leaves_often_does_not_grow_the_file),
        cmocka_unit_test(a_folder_that_is_missing_is_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
