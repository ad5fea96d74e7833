#include "support/async.h"

#include "async/fiber.h"

#include <creel/value.h>
#include <event2/event.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#if defined(CREEL__ASAN) || defined(CREEL__TSAN)
#define LONG_CHAIN 100000 /* still more than a stack holds */
#else
#define LONG_CHAIN 1000000
#endif

static char trace[32];
static int one, two;

/* Adds its letter to the trace. */
static creel_deferred *note(const creel_result *result, void *letter)
{
    strncat(trace, letter, 1);
    return NULL;
}

static void expect_trace(const char *letters)
{
    assert_string_equal(trace, letters);
    trace[0] = '\0';
}

static creel_deferred *give(const creel_result *result, void *deferred)
{
    return deferred;
}

static creel_deferred *recover(const creel_result *result, void *data)
{
    return creel_succeed(data, NULL);
}

static void unref_deferred(void *deferred)
{
    creel_deferred_unref(deferred);
}

static void steps_run_in_order_and_skip_what_does_not_suit(void **state)
{
    creel_deferred *d = creel_then(unfired(), note, "a", count_free);

    d = creel_catch(d, note, "x", count_free);
    d = creel_then(d, give, creel_fail("no %d", 7), NULL);
    d = creel_then(d, note, "y", count_free);
    d = creel_both(d, note, "b", count_free);
    d = creel_catch(d, recover, &two, NULL);
    expect_trace("");
    creel_resolve(d, &one, count_free);
    expect_trace("ab");
    assert_int_equal(freed_count, 5);
    d = creel_then(d, note, "c", NULL);
    expect_trace("c");
    expect_data(d, &two);
}

static void pass_and_null_can_be_chained_without_allocating(void **state)
{
    assert_ptr_equal(creel_then(creel_pass(), note, "a", count_free), creel_pass());
    assert_ptr_equal(creel_catch(NULL, note, "x", count_free), creel_pass());
    expect_trace("a");
    assert_int_equal(freed_count, 2);
    expect_failure(creel_then(NULL, give, creel_drop("dear"), NULL), CREEL_DROPPED, "dear");
    creel_cancel(creel_pass());
    expect_data(creel_timeout(NULL, 0), NULL);
}

static void results_hold_what_they_were_given(void **state)
{
    static const creel__tag tag = {"test"}, other = {"other"};
    const creel_result *tagged = creel__deferred_take(creel__succeed_tagged(&tag, &one, NULL));

    assert_ptr_equal(creel__result_tagged(tagged, &tag), &one);
    assert_null(creel__result_tagged(tagged, &other));
    assert_null(creel_result_data(tagged));
    assert_null(creel_result_message(tagged));
    creel__result_unref(tagged);

    creel__scope *scope = creel__scope_new(NULL), *previous = creel__scope_enter(scope);
    const creel_result *value = creel__deferred_take(creel_succeed_value(creel_value_parse("[4]")));
    creel__scope_enter(previous);
    creel__scope_unref(scope);
    assert_int_equal(creel_value_int(creel_value_at(creel_result_value(value), "/0"), 0), 4);
    creel__result_unref(value);

    assert_false(creel_result_ok(NULL));
    expect_failure(creel_fail_with(CREEL_OK, "odd"), CREEL_FAILED, "odd");
}

static void a_returned_deferred_pauses_the_chain_and_keeps_its_result(void **state)
{
    creel_deferred *inner = unfired();
    creel_deferred *a = creel_then(NULL, give, creel_deferred_ref(inner), NULL);
    creel_deferred *b = creel_then(NULL, give, creel_deferred_ref(inner), NULL);

    a = creel_then(a, note, "a", NULL);
    b = creel_then(b, note, "b", NULL);
    inner = creel_then(inner, note, "i", NULL);
    assert_null(creel__deferred_take(a));
    creel_resolve(inner, &one, count_free);
    expect_trace("abi");
    expect_data(a, &one);
    expect_data(b, &one);
    assert_int_equal(freed_count, 0);
    expect_data(inner, &one);
    assert_int_equal(freed_count, 1);
}

static creel_deferred *note_scope(const creel_result *result, void *seen)
{
    *(creel__scope **)seen = creel__scope_current();
    return NULL;
}

static void a_step_runs_in_the_scope_that_chained_it(void **state)
{
    creel__scope *scope = creel__scope_new(NULL), *seen = NULL;

    creel__arena_defer(&scope->arena, count_free, NULL);
    creel__scope_enter(scope);
    creel_deferred *d = creel_then(unfired(), note_scope, &seen, NULL);
    creel__scope_enter(NULL);
    creel__scope_unref(scope);
    assert_int_equal(freed_count, 0);
    creel_resolve(d, NULL, NULL);
    assert_ptr_equal(seen, scope);
    assert_null(creel__scope_current());
    assert_int_equal(freed_count, 1);
    creel_deferred_unref(d);
}

static void only_real_unhandled_failures_are_logged(void **state)
{
    creel_deferred_unref(creel_drop("dear"));
    creel_deferred_unref(creel_fail_with(CREEL_CANCELLED, "stop"));
    creel_deferred_unref(creel_catch(creel_fail("caught"), recover, NULL, NULL));
    creel_deferred_unref(creel_then(creel_succeed(&one, NULL), give, creel_fail("lost"), NULL));
    expect_logged("lost");
}

static void reject_own_way(creel_deferred *deferred, void *data)
{
    creel_reject(deferred, CREEL_TRUNCATED, "own way");
}

static void cancelling_reaches_the_innermost(void **state)
{
    creel_deferred *inner = creel_deferred_new(reject_own_way, NULL, count_free);
    creel_deferred *outer = creel_then(NULL, give, creel_deferred_ref(inner), NULL);

    creel_cancel(outer);
    creel_cancel(outer);
    expect_failure(outer, CREEL_TRUNCATED, "own way");
    creel_deferred_unref(inner);
    assert_int_equal(freed_count, 1);
}

static void one_late_fire_is_ignored_and_a_second_is_misuse(void **state)
{
    creel_deferred *d = unfired();

    creel_cancel(d);
    creel_resolve(d, &one, count_free);
    assert_int_equal(freed_count, 1);
    creel_resolve(d, &one, count_free);
    expect_logged("fired twice");
    assert_int_equal(freed_count, 2);
    expect_failure(d, CREEL_CANCELLED, "cancelled");
    creel_reject(creel_pass(), CREEL_FAILED, "no");
    expect_logged("fired twice");
}

static creel_deferred *cancel_then_sleep(const creel_result *result, void *own)
{
    creel_cancel(own);
    return creel_sleep(1000);
}

static void cancelling_a_running_step_cancels_what_it_returns(void **state)
{
    creel_deferred *d = unfired();

    d = creel_then(d, cancel_then_sleep, d, NULL);
    creel_resolve(d, NULL, NULL);
    expect_failure(d, CREEL_CANCELLED, "");
}

static creel_deferred *give_later(const creel_result *result, void *place)
{
    return creel_deferred_ref(*(creel_deferred **)place);
}

static void waiting_on_itself_is_misuse(void **state)
{
    for (int round = 0; round < 8; round++) {
        creel_deferred *outer, *d = creel_then(unfired(), give_later, &outer, NULL);
        creel_deferred *bystander = NULL;

        outer = creel_deferred_ref(d);
        for (int i = 0; i < round / 2; i++)
            outer = creel_then(NULL, give, outer, NULL);
        if (round % 2)
            bystander = creel_then(NULL, give, creel_deferred_ref(d), NULL);
        creel_resolve(d, NULL, NULL);
        expect_failure(outer, CREEL_MISUSE, "waiting on itself");
        expect_failure(d, CREEL_MISUSE, "waiting on itself");
        if (bystander)
            expect_failure(bystander, CREEL_MISUSE, "waiting on itself");
    }
}

static void dropping_an_unfired_deferred_fails_its_waiters(void **state)
{
    expect_failure(creel_then(NULL, give, unfired(), NULL), CREEL_MISUSE, "dropped before");
    creel_deferred_unref(unfired());
}

static void a_long_chain_uses_no_stack(void **state)
{
    creel_deferred *d = unfired();

    for (size_t i = 0; i < LONG_CHAIN; i++)
        d = creel_then(d, give, NULL, count_free);
    creel_resolve(d, &one, NULL);
    assert_int_equal(freed_count, LONG_CHAIN);
    expect_data(d, &one);
}

static creel_deferred *nest(creel_deferred *innermost)
{
    creel_deferred *d = creel_deferred_ref(innermost);

    for (size_t i = 0; i < LONG_CHAIN; i++)
        d = creel_then(NULL, give, d, NULL);
    return d;
}

static void deep_nesting_uses_no_stack_to_fire_cancel_or_drop(void **state)
{
    creel_deferred *innermost = unfired(), *outer = nest(innermost);

    creel_resolve(innermost, &one, NULL);
    expect_data(outer, &one);
    creel_deferred_unref(innermost);

    outer = nest(innermost = unfired());
    creel_cancel(outer);
    expect_failure(outer, CREEL_CANCELLED, "");
    creel_deferred_unref(innermost);

    outer = nest(innermost = unfired());
    creel_deferred_unref(innermost);
    expect_failure(outer, CREEL_MISUSE, "dropped before");
}

static creel_deferred *fire_next(const creel_result *result, void *next)
{
    creel__fire_with(next, result);
    return NULL;
}

static void cascades_of_firing_and_freeing_use_no_stack(void **state)
{
    creel_deferred *last = unfired(), *d = creel_deferred_ref(last);

    for (size_t i = 0; i < LONG_CHAIN; i++)
        d = creel_then(unfired(), fire_next, d, unref_deferred);
    creel_resolve(d, &one, NULL);
    creel_deferred_unref(d);
    expect_data(last, &one);

    d = creel_succeed(&one, count_free);
    for (size_t i = 0; i < LONG_CHAIN; i++)
        d = creel_succeed(d, unref_deferred);
    creel_deferred_unref(d);
    assert_int_equal(freed_count, 1);
}

static void deeply_nested_groups_use_no_stack(void **state)
{
    for (int cancel = 0; cancel < 2; cancel++) {
        creel_deferred *innermost = unfired(), *d = creel_deferred_ref(innermost);

        for (size_t i = 0; i < LONG_CHAIN / 5; i++)
            d = creel_all(&d, 1);
        if (cancel) {
            creel_cancel(d);
            expect_failure(d, CREEL_CANCELLED, "");
            expect_failure(innermost, CREEL_CANCELLED, "");
        } else {
            creel_resolve(innermost, &one, count_free);
            creel_deferred_unref(innermost);
            expect_data(d, NULL);
            assert_int_equal(freed_count, 1);
        }
    }
}

static void all_gathers_in_input_order(void **state)
{
    creel_deferred *late = unfired();
    creel_deferred *parts[] = {creel_deferred_ref(late), creel_succeed(&two, NULL), NULL};
    creel_deferred *all = creel_all(parts, 3);

    creel_resolve(late, &one, NULL);
    creel_deferred_unref(late);

    const creel_result *result = creel__deferred_take(all);
    const creel_result **members = creel_result_members(result);
    assert_ptr_equal(creel_result_data(members[0]), &one);
    assert_ptr_equal(creel_result_data(members[1]), &two);
    assert_true(creel_result_ok(members[2]));
    assert_null(members[3]);
    creel__result_unref(result);

    result = creel__deferred_take(creel_all(NULL, 0));
    assert_null(creel_result_members(result)[0]);
    creel__result_unref(result);
}

static void all_fails_fast_and_all_settled_does_not(void **state)
{
    creel_deferred *parts[] = {creel_sleep(1000), creel_fail("early"), creel_fail("late"),
                               creel_sleep(1000)};

    expect_failure(creel_all(parts, 4), CREEL_FAILED, "early");

    creel_deferred *settled =
        creel_all_settled((creel_deferred *[]){creel_fail("bad"), creel_sleep(0)}, 2);
    assert_null(creel__deferred_take(settled));
    run_loop();

    const creel_result *result = creel__deferred_take(settled);
    assert_string_equal(creel_result_message(creel_result_members(result)[0]), "bad");
    assert_true(creel_result_ok(creel_result_members(result)[1]));
    creel__result_unref(result);

    settled = creel_all_settled((creel_deferred *[]){creel_pass(), creel_sleep(1000)}, 2);
    creel_cancel(settled);
    expect_failure(settled, CREEL_CANCELLED, "");
}

static void first_takes_the_first_success(void **state)
{
    creel_deferred *quick = creel_then(creel_sleep(0), recover, &one, NULL);
    creel_deferred *first =
        creel_first((creel_deferred *[]){creel_fail("bad"), creel_sleep(1000), quick}, 3);

    run_loop();
    expect_data(first, &one);
    expect_failure(creel_first((creel_deferred *[]){creel_fail("one"), creel_fail("two")}, 2),
                   CREEL_FAILED, "one");
    expect_failure(creel_first(NULL, 0), CREEL_MISUSE, "no Deferreds");
}

static void a_timeout_covers_earlier_steps_only(void **state)
{
    creel_deferred *slow = creel_timeout(creel_sleep(INFINITY), 0.001);
    creel_deferred *later =
        creel_then(creel_timeout(unfired(), 0.001), give, creel_sleep(0.02), NULL);
    creel_deferred *cancelled = creel_timeout(creel_sleep(1000), 1000);
    creel_deferred *odd[] = {creel_sleep(NAN), creel_sleep(-1)};
    creel_deferred *quick = creel_timeout(creel_all(odd, 2), 1000);

    creel_resolve(later, NULL, NULL);
    creel_cancel(cancelled);
    run_loop();
    expect_failure(slow, CREEL_TIMEOUT, "timed out after 0.001 s");
    expect_data(later, NULL);
    expect_failure(cancelled, CREEL_CANCELLED, "");
    expect_data(quick, NULL);
}

static void descriptors_can_be_waited_for(void **state)
{
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    creel_deferred *readable = creel_readable(ends[0]), *writable = creel_writable(ends[1]);
    event_base_loop(test_loop, EVLOOP_ONCE);
    expect_data(writable, NULL);
    assert_null(creel__deferred_take(readable));
    assert_int_equal(write(ends[1], "x", 1), 1);
    run_loop();
    expect_data(readable, NULL);
    close(ends[0]);
    close(ends[1]);
    expect_failure(creel_readable(ends[0]), CREEL_FAILED, "cannot wait for descriptor");
}

static creel_deferred *sleep_again(const creel_result *result, void *data)
{
    return creel_sleep(1000);
}

static void the_last_detach_cancels_what_waits(void **state)
{
    struct event_base *other = event_base_new();
    creel_deferred *sleeper = creel_sleep(1000), *timed = creel_timeout(unfired(), 1000);
    creel_deferred *stubborn = creel_catch(creel_sleep(1000), sleep_again, NULL, NULL);

    assert_false(creel__loop_attach(other));
    event_base_free(other);
    assert_true(creel__loop_attach(test_loop));
    creel__loop_detach();
    assert_null(creel__deferred_take(sleeper));
    creel__loop_detach();
    expect_failure(sleeper, CREEL_CANCELLED, "");
    expect_failure(timed, CREEL_CANCELLED, "");
    expect_failure(stubborn, CREEL_MISUSE, "no event loop");
    expect_failure(creel_timeout(unfired(), 1), CREEL_MISUSE, "no event loop");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_TEST(steps_run_in_order_and_skip_what_does_not_suit),
        LOOP_TEST(pass_and_null_can_be_chained_without_allocating),
        LOOP_TEST(results_hold_what_they_were_given),
        LOOP_TEST(a_returned_deferred_pauses_the_chain_and_keeps_its_result),
        LOOP_TEST(a_step_runs_in_the_scope_that_chained_it),
        LOOP_TEST(only_real_unhandled_failures_are_logged),
        LOOP_TEST(cancelling_reaches_the_innermost),
        LOOP_TEST(one_late_fire_is_ignored_and_a_second_is_misuse),
        LOOP_TEST(cancelling_a_running_step_cancels_what_it_returns),
        LOOP_TEST(waiting_on_itself_is_misuse),
        LOOP_TEST(dropping_an_unfired_deferred_fails_its_waiters),
        LOOP_TEST(a_long_chain_uses_no_stack),
        LOOP_TEST(deep_nesting_uses_no_stack_to_fire_cancel_or_drop),
        LOOP_TEST(cascades_of_firing_and_freeing_use_no_stack),
        LOOP_TEST(deeply_nested_groups_use_no_stack),
        LOOP_TEST(all_gathers_in_input_order),
        LOOP_TEST(all_fails_fast_and_all_settled_does_not),
        LOOP_TEST(first_takes_the_first_success),
        LOOP_TEST(a_timeout_covers_earlier_steps_only),
        LOOP_TEST(descriptors_can_be_waited_for),
        LOOP_TEST(the_last_detach_cancels_what_waits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
