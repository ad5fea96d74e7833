#include "support/unit.h"

#include "net/query_line.h"

#include <math.h>

enum {
    QUERIES = 300
};

typedef struct fixture {
    creel__query_line line;
    creel__query queries[QUERIES];
} fixture;

static void join(fixture *self, size_t count, bool may_repeat)
{
    for (size_t i = 0; i < count; i++)
        creel__query_line_join(&self->line, &self->queries[i], may_repeat);
}

static size_t send_all(fixture *self, double now)
{
    size_t count = 0;

    while (creel__query_line_next(&self->line, now))
        count++;
    return count;
}

static bool refuse(fixture *self, size_t index, double now)
{
    return creel__query_line_answered(&self->line, &self->queries[index], true, now);
}

static void a_burst_goes_out_as_answers_come(void **state)
{
    fixture self = {0};

    join(&self, QUERIES, true);
    assert_int_equal(send_all(&self, 1), 64);
    assert_int_equal(send_all(&self, 1.05), 0);
    assert_false(creel__query_line_answered(&self.line, &self.queries[9], false, 1.05));
    assert_ptr_equal(creel__query_line_next(&self.line, 1.05), &self.queries[64]);
    assert_int_equal(send_all(&self, 1.05), 0);
}

static void slow_names_make_way(void **state)
{
    fixture self = {0};

    join(&self, QUERIES, true);
    send_all(&self, 1);
    assert_int_equal(send_all(&self, 1.11), 64);
    creel__query_line_answered(&self.line, &self.queries[0], false, 1.12);
    assert_int_equal(send_all(&self, 1.12), 0);
}

static void only_a_failure_in_a_crowd_is_repeated_and_not_for_ever(void **state)
{
    fixture self = {0};
    int repeats = 0;

    join(&self, 65, true);
    send_all(&self, 1);
    send_all(&self, 2);
    for (; repeats < 100 && refuse(&self, 64, 2 + repeats); repeats++) {
        assert_int_equal(send_all(&self, 2.2 + repeats), 0);
        assert_int_equal(send_all(&self, 2.3 + repeats), 1);
    }
    assert_int_equal(repeats, 8);
    for (size_t i = 0; i < 64; i++) {
        assert_false(creel__query_line_is_empty(&self.line));
        assert_false(refuse(&self, i, 20));
    }
    assert_true(creel__query_line_is_empty(&self.line));
}

static void a_name_that_failed_before_is_not_repeated(void **state)
{
    fixture self = {0};

    join(&self, 65, false);
    send_all(&self, 1);
    send_all(&self, 2);
    assert_false(refuse(&self, 64, 2));
}

static void new_names_wait_while_many_are_refused(void **state)
{
    fixture self = {0};

    join(&self, QUERIES, true);
    send_all(&self, 1);
    send_all(&self, 2);
    for (size_t i = 64; i < 128; i++)
        assert_true(refuse(&self, i, 2));
    assert_int_equal(send_all(&self, 2.2), 0);
    assert_ptr_equal(creel__query_line_next(&self.line, 2.3), &self.queries[64]);
}

static void earlier_silence_shortens_the_wait(void **state)
{
    assert_true(creel__query_wait(10, 0) == 10);
    assert_true(creel__query_wait(20, 15) == 5);
    assert_true(creel__query_wait(10, 15) == 1);
    assert_true(creel__query_wait(0.5, 15) == 0.5);
    assert_true(isinf(creel__query_wait(INFINITY, 15)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_goes_out_as_answers_come),
        cmocka_unit_test(slow_names_make_way),
        cmocka_unit_test(only_a_failure_in_a_crowd_is_repeated_and_not_for_ever),
        cmocka_unit_test(a_name_that_failed_before_is_not_repeated),
        cmocka_unit_test(new_names_wait_while_many_are_refused),
        cmocka_unit_test(earlier_silence_shortens_the_wait),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
