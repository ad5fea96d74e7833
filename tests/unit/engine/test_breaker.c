#include "support/unit.h"

#include "engine/hosts/breaker.h"

static creel__breaker opened_at(double now)
{
    creel__breaker breaker = {0};

    assert_true(creel__breaker_trip(&breaker, now));
    return breaker;
}

static void a_doubt_is_probed_at_once_and_opens_only_if_that_fails(void **state)
{
    creel__breaker breaker = {0};

    creel__breaker_doubt(&breaker, 5);
    assert_false(creel__breaker_is_open(&breaker));
    assert_float_equal(creel__breaker_due(&breaker, true, 30), 5, 1e-9);
    assert_false(creel__breaker_overdue(&breaker, 1000, 30, 0));
    assert_true(creel__breaker_probe_failed(&breaker, 7));
    assert_float_equal(creel__breaker_due(&breaker, true, 30), 7.25, 1e-9);
}

static void probes_back_off_and_the_last_comes_at_the_limit(void **state)
{
    static const double expected[] = {0.25, 0.75, 1.75, 3.75, 7.75, 15.75, 25.75, 30};
    creel__breaker breaker = opened_at(0);

    for (int i = 0; i < 8; i++) {
        double now = creel__breaker_due(&breaker, true, 30);

        assert_float_equal(now, expected[i], 1e-9);
        assert_int_equal(creel__breaker_overdue(&breaker, now, 30, 0), i == 7);
        assert_false(creel__breaker_probe_failed(&breaker, now));
    }
}

static void one_that_nobody_waits_for_is_probed_less_often(void **state)
{
    creel__breaker breaker = opened_at(0);

    for (int i = 0; i < 2000; i++)
        creel__breaker_probe_failed(&breaker, 100);
    assert_float_equal(creel__breaker_due(&breaker, true, 300), 110, 1e-9);
    assert_float_equal(creel__breaker_due(&breaker, false, 300), 160, 1e-9);
}

static void patience_lasts_for_the_probes_that_are_asked_for(void **state)
{
    creel__breaker breaker = opened_at(0);

    for (int i = 0; i < 3; i++) {
        assert_int_equal(creel__breaker_overdue(&breaker, 1000, 1, 2), i == 2);
        creel__breaker_probe_failed(&breaker, 1000);
    }
}

static void retry_after_holds_the_probe_back(void **state)
{
    creel__breaker breaker = opened_at(0);

    breaker.not_before = 20;
    assert_float_equal(creel__breaker_due(&breaker, true, 300), 20, 1e-9);
}

/* Rows are states, and columns are doubt, trip, failed probe and close. */
static void each_event_leads_to_one_state(void **state)
{
    enum {
        C = CREEL__BREAKER_CLOSED,
        D = CREEL__BREAKER_DOUBTED,
        O = CREEL__BREAKER_OPEN,
        G = CREEL__BREAKER_GIVEN_UP
    };
    static const int next[4][4] = {
        [C] = {D, O, O, C}, [D] = {D, O, O, C}, [O] = {O, O, O, C}, [G] = {G, G, G, C}};

    for (int from = C; from <= G; from++) {
        creel__breaker after[4];

        for (int event = 0; event < 4; event++)
            after[event] = (creel__breaker){.state = (creel__breaker_state)from, .opened_at = 1};
        creel__breaker_doubt(&after[0], 9);
        assert_int_equal(creel__breaker_trip(&after[1], 9), from < O);
        assert_int_equal(creel__breaker_probe_failed(&after[2], 9), from < O);
        creel__breaker_close(&after[3]);
        for (int event = 0; event < 4; event++)
            assert_int_equal(after[event].state, next[from][event]);
        /* Further failures never put the limit off. */
        assert_float_equal(after[1].opened_at, from < O ? 9 : 1, 1e-9);
        assert_float_equal(after[2].opened_at, from < O ? 9 : 1, 1e-9);
    }
}

static void one_that_was_given_up_is_probed_rarely(void **state)
{
    creel__breaker breaker = opened_at(0);

    creel__breaker_give_up(&breaker);
    creel__breaker_probe_failed(&breaker, 1000);
    assert_false(creel__breaker_overdue(&breaker, 1000, 1, 0));
    assert_float_equal(creel__breaker_due(&breaker, true, 1), 1060, 1e-9);
}

static int errors_until_check(creel__error_streak *streak, bool last_try)
{
    int count = 1;

    while (!creel__streak_add(streak, true, last_try))
        count++;
    return count;
}

static void checks_grow_rarer_while_they_find_the_host_well(void **state)
{
    creel__error_streak streak = {0};

    for (int expected = 4; expected <= 32; expected *= 2) {
        assert_int_equal(errors_until_check(&streak, false), expected);
        creel__streak_check_passed(&streak);
    }
}

static void a_last_try_is_checked_early_but_only_once(void **state)
{
    creel__error_streak streak = {0};

    assert_int_equal(errors_until_check(&streak, true), 2);
    creel__streak_check_passed(&streak);
    assert_int_equal(errors_until_check(&streak, true), 8);

    /* Its earlier tries were in another run. */
    assert_true(creel__streak_add(&(creel__error_streak){0}, false, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_doubt_is_probed_at_once_and_opens_only_if_that_fails),
        cmocka_unit_test(probes_back_off_and_the_last_comes_at_the_limit),
        cmocka_unit_test(one_that_nobody_waits_for_is_probed_less_often),
        cmocka_unit_test(patience_lasts_for_the_probes_that_are_asked_for),
        cmocka_unit_test(retry_after_holds_the_probe_back),
        cmocka_unit_test(each_event_leads_to_one_state),
        cmocka_unit_test(one_that_was_given_up_is_probed_rarely),
        cmocka_unit_test(checks_grow_rarer_while_they_find_the_host_well),
        cmocka_unit_test(a_last_try_is_checked_early_but_only_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
