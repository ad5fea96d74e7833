#include "support/unit.h"

#include "net/query_line.h"

#include <math.h>

enum {
    QUERIES = 2000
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
    return creel__query_line_ended(&self->line, &self->queries[index], CREEL__QUERY_REFUSED, now);
}

/* Sends all that may go, and ends each of those in the same way. Returns how many there were. */
static size_t round_trip(fixture *self, creel__query_end end, double now)
{
    creel__query *sent[QUERIES];
    size_t count = 0;

    for (creel__query *query; (query = creel__query_line_next(&self->line, now));)
        sent[count++] = query;
    for (size_t i = 0; i < count; i++)
        creel__query_line_ended(&self->line, sent[i], end, now);
    return count;
}

static void grow_fully(fixture *self)
{
    join(self, QUERIES, true);
    for (int i = 0; i < 4; i++)
        round_trip(self, CREEL__QUERY_ANSWERED, 1);
}

static void a_burst_goes_out_as_answers_come(void **state)
{
    fixture self = {0};

    join(&self, QUERIES, true);
    assert_int_equal(send_all(&self, 1), 64);
    assert_int_equal(send_all(&self, 1.05), 0);
    assert_false(
        creel__query_line_ended(&self.line, &self.queries[9], CREEL__QUERY_ANSWERED, 1.05));
    assert_ptr_equal(creel__query_line_next(&self.line, 1.05), &self.queries[64]);
    assert_int_equal(send_all(&self, 1.05), 0);
}

static void slow_names_make_way(void **state)
{
    fixture self = {0};

    join(&self, QUERIES, true);
    send_all(&self, 1);
    assert_int_equal(send_all(&self, 1.11), 64);
    creel__query_line_ended(&self.line, &self.queries[0], CREEL__QUERY_ANSWERED, 1.12);
    assert_int_equal(send_all(&self, 1.12), 0);
}

static void only_a_failure_in_a_crowd_is_repeated_and_not_for_ever(void **state)
{
    fixture self = {0};
    int repeats = 0;

    join(&self, 65, true);
    send_all(&self, 1);
    send_all(&self, 1.2);
    send_all(&self, 1.6); /* the first ones are overdue */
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

static void abandoned_queries_are_part_of_the_crowd(void **state)
{
    fixture self = {.line.abandoned_count = 64};

    join(&self, 1, true);
    send_all(&self, 1);
    assert_true(refuse(&self, 0, 1));
}

static void a_name_that_failed_before_is_not_repeated(void **state)
{
    fixture self = {0};

    join(&self, 65, false);
    send_all(&self, 1);
    send_all(&self, 1.2);
    assert_false(refuse(&self, 64, 1.2));
}

static void new_names_wait_while_many_are_refused(void **state)
{
    fixture self = {0};

    join(&self, QUERIES, true);
    send_all(&self, 1);
    send_all(&self, 1.15);
    for (size_t i = 64; i < 128; i++)
        assert_true(refuse(&self, i, 1.15));
    assert_int_equal(send_all(&self, 1.35), 0);
    assert_ptr_equal(creel__query_line_next(&self.line, 1.45), &self.queries[64]);
}

static void an_overdue_query_gets_one_more_turn(void **state)
{
    fixture self = {0};

    join(&self, 1, true);
    send_all(&self, 1);
    assert_int_equal(send_all(&self, 1.4), 0);
    assert_false(self.queries[0].overdue);
    assert_int_equal(send_all(&self, 1.6), 1);
    assert_true(self.queries[0].overdue);
    assert_int_equal(send_all(&self, 9), 0);
    assert_false(creel__query_line_ended(&self.line, self.queries, CREEL__QUERY_UNANSWERED, 9));
    assert_true(creel__query_line_is_empty(&self.line));
}

static void a_second_sending_that_is_refused_is_repeated_but_not_for_ever(void **state)
{
    fixture self = {0};
    int seconds = 0;

    join(&self, 1, true);
    send_all(&self, 1);
    for (; seconds < 100 && send_all(&self, 2 + seconds); seconds++)
        creel__query_line_second_refused(&self.line, self.queries, 2 + seconds);
    assert_int_equal(seconds, 9);
}

static void the_limit_grows_while_answers_come(void **state)
{
    static const size_t expected[] = {64, 80, 112, 224, 256, 256};
    fixture self = {0};

    join(&self, QUERIES, true);
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_int_equal(round_trip(&self, CREEL__QUERY_ANSWERED, 1), expected[i]);
}

static void broken_names_lower_the_limit_only_for_a_moment(void **state)
{
    fixture self = {0};

    grow_fully(&self);
    for (size_t i = 0; i < 256; i++)
        assert_ptr_equal(creel__query_line_next(&self.line, 1), &self.queries[480 + i]);
    for (size_t i = 0; i < 256; i++)
        creel__query_line_ended(&self.line, &self.queries[480 + i],
                                i < 250 ? CREEL__QUERY_ANSWERED : CREEL__QUERY_REFUSED, 1);
    assert_int_equal(round_trip(&self, CREEL__QUERY_ANSWERED, 1), 64);
    assert_int_equal(round_trip(&self, CREEL__QUERY_ANSWERED, 1), 80);
}

static void the_limit_stays_down_after_sound_names_were_lost_or_refused(void **state)
{
    for (creel__query_end end = CREEL__QUERY_OVERTAKEN; end <= CREEL__QUERY_REFUSED; end++) {
        fixture self = {0};

        grow_fully(&self);
        assert_int_equal(round_trip(&self, end, 1), 256);
        for (int second = 2; second <= 10; second++)
            assert_int_equal(round_trip(&self, CREEL__QUERY_ANSWERED, second), 64);
        round_trip(&self, CREEL__QUERY_ANSWERED, 30);
        assert_int_equal(round_trip(&self, CREEL__QUERY_ANSWERED, 30), 80);
    }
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
        cmocka_unit_test(abandoned_queries_are_part_of_the_crowd),
        cmocka_unit_test(a_name_that_failed_before_is_not_repeated),
        cmocka_unit_test(new_names_wait_while_many_are_refused),
        cmocka_unit_test(an_overdue_query_gets_one_more_turn),
        cmocka_unit_test(a_second_sending_that_is_refused_is_repeated_but_not_for_ever),
        cmocka_unit_test(the_limit_grows_while_answers_come),
        cmocka_unit_test(broken_names_lower_the_limit_only_for_a_moment),
        cmocka_unit_test(the_limit_stays_down_after_sound_names_were_lost_or_refused),
        cmocka_unit_test(earlier_silence_shortens_the_wait),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
