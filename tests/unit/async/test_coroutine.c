#include "support/async.h"

#include "async/fiber.h"

#include <execinfo.h>
#include <signal.h>
#include <string.h>

static int one;

static creel_deferred *relay(void *awaited)
{
    return creel_forward(creel_await(awaited));
}

static creel_deferred *give(void *deferred)
{
    return deferred;
}

static void one_that_never_waits_allocates_no_deferred(void **state)
{
    assert_ptr_equal(creel_spawn(relay, NULL, count_free), creel_pass());
    assert_int_equal(freed_count, 1);
    expect_failure(creel_spawn(relay, creel_fail("bad"), NULL), CREEL_FAILED, "bad");
}

static creel_deferred *sum_across_waits(void *total)
{
    const char *text = creel_format("kept");
    const creel__scope *scope = creel__scope_current();
    double sum = *(double *)total;

    for (int i = 1; i <= 4; i++) {
        creel_await(creel_sleep(0));
        sum += i * 0.5;
    }
    *(double *)total = sum;
    return strcmp(text, "kept") == 0 && scope == creel__scope_current() ? NULL : creel_fail("lost");
}

static void locals_and_scope_survive_interleaved_waits(void **state)
{
    double totals[3] = {0, 10, 20};
    creel_deferred *tasks[3];

    for (int i = 0; i < 3; i++)
        tasks[i] = creel_spawn(sum_across_waits, &totals[i], NULL);
    assert_null(creel__scope_current());
    run_loop();
    for (int i = 0; i < 3; i++) {
        expect_data(tasks[i], NULL);
        assert_true(totals[i] == 10 * i + 5);
    }
}

static void data_lasts_until_the_returned_deferred_fires(void **state)
{
    creel_deferred *task = creel_spawn(give, creel_sleep(0), count_free);

    assert_int_equal(freed_count, 0);
    run_loop();
    assert_int_equal(freed_count, 1);
    expect_data(task, NULL);
}

static creel_deferred *ignore_cancellation(void *cancellations)
{
    for (int i = 0; i < 3; i++) {
        if (creel_result_code(creel_await(creel_sleep(1000))) == CREEL_CANCELLED)
            ++*(int *)cancellations;
    }
    return creel__coroutine_cancelled() ? creel_sleep(1000) : NULL;
}

static creel_deferred *wait_again(const creel_result *result, void *deferred)
{
    return deferred;
}

static void a_cancelled_coroutine_always_ends(void **state)
{
    int cancellations = 0;
    creel_deferred *task =
        creel_spawn(relay, creel_spawn(ignore_cancellation, &cancellations, NULL), NULL);

    creel_cancel(task);
    assert_int_equal(cancellations, 3);
    expect_failure(task, CREEL_CANCELLED, "");

    creel_deferred *cleanup = unfired();
    task = creel_catch(creel_sleep(1000), wait_again, creel_deferred_ref(cleanup), NULL);
    task = creel_spawn(relay, task, NULL);
    creel_cancel(task);
    expect_failure(task, CREEL_CANCELLED, "");
    creel_resolve(cleanup, NULL, NULL);
    creel_deferred_unref(cleanup);
}

static creel_deferred *cancel_self(void *own)
{
    creel_await(creel_sleep(0));
    creel_cancel(*(creel_deferred **)own);
    return relay(creel_sleep(1000));
}

static creel_deferred *await_self(void *own)
{
    creel_await(creel_sleep(0));
    return relay(creel_deferred_ref(*(creel_deferred **)own));
}

static void it_can_cancel_itself_but_not_await_itself(void **state)
{
    creel_deferred *cancelling = creel_spawn(cancel_self, &cancelling, NULL);
    creel_deferred *awaiting = creel_spawn(await_self, &awaiting, NULL);

    run_loop();
    expect_failure(cancelling, CREEL_CANCELLED, "");
    expect_failure(awaiting, CREEL_MISUSE, "waiting on itself");
    expect_failure(creel_spawn(relay, unfired(), NULL), CREEL_MISUSE, "dropped before");
}

static creel_deferred *outlast_a_timeout(void *data)
{
    if (creel_result_code(creel_await(creel_timeout(creel_sleep(1000), 0))) != CREEL_TIMEOUT)
        return creel_fail("no timeout");
    return relay(creel_sleep(0));
}

static void a_timeout_inside_does_not_cancel_it(void **state)
{
    creel_deferred *task = creel_spawn(outlast_a_timeout, NULL, NULL);

    run_loop();
    expect_data(task, NULL);
}

static creel_deferred *fail_scope(void *returned)
{
    creel_error("spoilt");
    return returned;
}

static void a_failed_scope_beats_what_is_returned(void **state)
{
    creel__scope *scope = creel__scope_new(NULL);

    expect_failure(creel_spawn(fail_scope, creel_sleep(1000), NULL), CREEL_FAILED, "spoilt");
    expect_failure(creel__spawn_in(scope, fail_scope, NULL), CREEL_FAILED, "spoilt");
    assert_string_equal(scope->failure, "spoilt");
    assert_int_equal(scope->references, 1);
    creel__scope_unref(scope);
}

static creel_deferred *await_in_step(const creel_result *result, void *could)
{
    *(bool *)could = creel_can_await();
    creel_await(creel_sleep(1000));
    return NULL;
}

static creel_deferred *chain_awaiting_step(void *could)
{
    return creel_can_await() ? creel_then(NULL, await_in_step, could, NULL) : NULL;
}

static void awaiting_outside_a_coroutine_is_misuse(void **state)
{
    bool could = true;

    assert_false(creel_can_await());
    assert_int_equal(creel_result_code(creel_await(creel_sleep(1000))), CREEL_MISUSE);
    expect_logged("outside a coroutine");
    expect_failure(creel_spawn(chain_awaiting_step, &could, NULL), CREEL_MISUSE, "creel_spawn");
    assert_false(could);
}

static void a_parallel_callback_cannot_wait(void **state)
{
    creel__scope *scope = creel__scope_new(NULL);

    scope->parallel = true;
    creel__scope_enter(scope);
    expect_failure(creel_sleep(1), CREEL_MISUSE, "remove .parallel");
    expect_failure(creel_spawn(give, NULL, count_free), CREEL_MISUSE, "remove .parallel");
    expect_failure(creel_in_thread(NULL, NULL, count_free), CREEL_MISUSE, "remove .parallel");
    assert_int_equal(freed_count, 2);
    assert_null(scope->failure);
    assert_int_equal(creel_result_code(creel_await(NULL)), CREEL_MISUSE);
    assert_true(scope->failure && strstr(scope->failure, "cannot await in a parallel callback"));
    creel__scope_enter(NULL);
    creel__scope_unref(scope);
}

enum {
    AWAITED = 50000
};

static creel_deferred *await_many_and_release_half(void *bytes)
{
    for (size_t i = 0; i < AWAITED; i++)
        creel_await(creel_succeed((char *)bytes + i, count_free));
    if (freed_count)
        return creel_fail("freed early");
    for (size_t i = 0; i < AWAITED; i += 2)
        creel__await_release((char *)bytes + i);
    creel__await_release(bytes);

    const creel_result *older = creel_await(creel_succeed(&one, count_free));
    const creel_result *newer = creel_await(creel_succeed(&one, NULL));
    creel_result_release(older);
    return creel_forward(newer);
}

static void awaited_results_last_until_released_or_the_scope_ends(void **state)
{
    static char bytes[AWAITED];
    creel__scope *scope = creel__scope_new(NULL);

    expect_data(creel__spawn_in(scope, await_many_and_release_half, bytes), &one);
    assert_int_equal(freed_count, AWAITED / 2 + 1);
    creel__scope_unref(scope);
    assert_int_equal(freed_count, AWAITED + 1);
}

static creel_deferred *sleep_often(void *data)
{
    for (int i = 0; i < 10000; i++)
        creel_await(creel_sleep(0));

    bool grew = creel__scope_current()->arena.bytes || creel__deferred_count() > 2;
    return grew ? creel_fail("grew") : NULL;
}

static void awaiting_sleeps_holds_no_memory(void **state)
{
    creel_deferred *task = creel_spawn(sleep_often, NULL, NULL);

    run_loop();
    expect_data(task, NULL);
}

static void stacks_run_out_with_a_clear_failure(void **state)
{
#if defined(CREEL__ASAN) || defined(CREEL__TSAN)
    skip(); /* a sanitizer's own record of each stack would take gigabytes */
#endif
    creel_deferred *gate = unfired(), *task = creel_deferred_ref(gate);

    for (int i = 0; i < CREEL__MAX_FIBERS; i++)
        task = creel_spawn(relay, task, NULL);
    expect_failure(creel_spawn(give, NULL, count_free), CREEL_MISUSE, "too many coroutines");
    assert_int_equal(freed_count, 1);
    creel_resolve(gate, &one, NULL);
    creel_deferred_unref(gate);
    expect_data(task, &one);
    expect_data(creel_spawn(give, NULL, NULL), NULL);
}

static void more_stacks_than_are_pooled_can_come_and_go(void **state)
{
    for (int round = 0; round < 2; round++) {
        creel_deferred *task = creel_sleep(1000);

        for (int i = 0; i < 300; i++)
            task = creel_spawn(relay, task, NULL);
        creel_cancel(task);
        expect_failure(task, CREEL_CANCELLED, "");
    }
}

static volatile sig_atomic_t frame_count;

static void count_frames(int signal_number)
{
    void *frames[64];

    frame_count = backtrace(frames, CREEL__COUNT(frames));
}

static creel_deferred *use_stack_and_raise(void *data)
{
    volatile char large[900 * 1024];

    for (size_t i = 0; i < sizeof large; i += 4096)
        large[i] = 1;
    raise(SIGUSR1);
    return large[0] ? NULL : creel_fail("lost");
}

static void the_stack_is_large_and_a_backtrace_ends_at_its_top(void **state)
{
    struct sigaction action = {.sa_handler = count_frames}, previous;

    count_frames(0); /* loads the unwinder */
    frame_count = 0;
    sigaction(SIGUSR1, &action, &previous);
    expect_data(creel_spawn(use_stack_and_raise, NULL, NULL), NULL);
    sigaction(SIGUSR1, &previous, NULL);
    assert_in_range(frame_count, 4, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_TEST(one_that_never_waits_allocates_no_deferred),
        LOOP_TEST(locals_and_scope_survive_interleaved_waits),
        LOOP_TEST(data_lasts_until_the_returned_deferred_fires),
        LOOP_TEST(a_cancelled_coroutine_always_ends),
        LOOP_TEST(it_can_cancel_itself_but_not_await_itself),
        LOOP_TEST(a_timeout_inside_does_not_cancel_it),
        LOOP_TEST(a_failed_scope_beats_what_is_returned),
        LOOP_TEST(awaiting_outside_a_coroutine_is_misuse),
        LOOP_TEST(a_parallel_callback_cannot_wait),
        LOOP_TEST(awaited_results_last_until_released_or_the_scope_ends),
        LOOP_TEST(awaiting_sleeps_holds_no_memory),
        LOOP_TEST(stacks_run_out_with_a_clear_failure),
        LOOP_TEST(more_stacks_than_are_pooled_can_come_and_go),
        LOOP_TEST(the_stack_is_large_and_a_backtrace_ends_at_its_top),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
