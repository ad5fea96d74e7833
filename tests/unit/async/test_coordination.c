/* The semaphore, run-once and the queue. */
#include "support/async.h"

#include <stdlib.h>

static int numbers[100];
static int running, most_running, started;

static creel_deferred *work_a_while(void *number)
{
    *(int *)number = started++;
    if (++running > most_running)
        most_running = running;
    creel_await(creel_sleep(0));
    running--;
    return *(int *)number % 2 ? creel_drop("odd") : NULL;
}

static void a_semaphore_limits_in_order_and_releases_on_either_outcome(void **state)
{
    creel_semaphore *semaphore = creel_semaphore_new(3);

    for (int i = 0; i < 20; i++)
        creel_deferred_unref(creel_semaphore_run(semaphore, work_a_while, &numbers[i], count_free));
    run_loop();
    assert_int_equal(most_running, 3);
    assert_int_equal(freed_count, 20);
    for (int i = 0; i < 20; i++)
        assert_int_equal(numbers[i], i);
    creel_semaphore_release(semaphore);
    expect_logged("released more often");
    creel_semaphore_free(semaphore);
}

static creel_deferred *sleep_long(void *data)
{
    return creel_sleep(1000);
}

static void cancel(creel_deferred *deferred)
{
    creel_cancel(deferred);
    expect_failure(deferred, CREEL_CANCELLED, "");
}

static void cancelling_removes_a_waiter_or_frees_its_token(void **state)
{
    creel_semaphore *semaphore = creel_semaphore_new(1);
    creel_deferred *holder = creel_semaphore_run(semaphore, sleep_long, NULL, count_free);
    creel_deferred *quitter = creel_semaphore_run(semaphore, sleep_long, NULL, count_free);
    creel_deferred *next = creel_semaphore_run(semaphore, sleep_long, NULL, count_free);
    creel_deferred *last = creel_semaphore_acquire(semaphore);

    cancel(quitter);
    cancel(holder);
    assert_null(creel__deferred_take(last));
    creel_semaphore_free(semaphore);
    expect_failure(last, CREEL_CANCELLED, "");
    assert_null(creel__deferred_take(next));
    cancel(next);
    assert_int_equal(freed_count, 3);

    semaphore = creel_semaphore_new(0);
    expect_failure(creel_semaphore_acquire(semaphore), CREEL_MISUSE, "at least 1");
    creel_semaphore_free(semaphore);
}

static void a_long_line_of_quick_tasks_uses_no_stack(void **state)
{
    creel_semaphore *semaphore = creel_semaphore_new(1);

    expect_data(creel_semaphore_acquire(semaphore), NULL);
    for (int i = 0; i < 100000; i++)
        creel_deferred_unref(creel_semaphore_run(semaphore, NULL, NULL, count_free));
    creel_semaphore_release(semaphore);
    assert_int_equal(freed_count, 100000);
    creel_semaphore_free(semaphore);
}

static creel_deferred *acquire_after_cancellation(void *semaphore)
{
    creel_await(creel_sleep(1000));
    return creel_forward(creel_await(creel_semaphore_acquire(semaphore)));
}

static void a_cancelled_coroutine_takes_no_token(void **state)
{
    creel_semaphore *semaphore = creel_semaphore_new(1);

    cancel(creel_spawn(acquire_after_cancellation, semaphore, NULL));
    expect_data(creel_semaphore_acquire(semaphore), NULL);
    creel_semaphore_free(semaphore);
}

/* Run N gives &numbers[N], but the third fails. */
static creel_deferred *refresh(void *runs)
{
    int run = ++*(int *)runs;

    if (!creel_result_ok(creel_await(creel_sleep(0))))
        return creel_drop("stopped");
    return run == 3 ? creel_fail("server down") : creel_succeed(&numbers[run], NULL);
}

static void once_serves_all_and_ignores_a_stale_reset(void **state)
{
    int runs = 0;
    creel_once *once = creel_once_new(refresh, &runs, count_free);
    creel_deferred *a = creel_once_get(once), *b = creel_once_get(once);

    run_loop();
    expect_data(a, &numbers[1]);
    expect_data(b, &numbers[1]);

    int64_t expired = creel_once_version(once);
    creel_once_reset(once, expired);
    a = creel_once_get(once);
    creel_once_reset(once, expired); /* during the refresh */
    b = creel_once_get(once);
    run_loop();
    creel_once_reset(once, expired); /* after it */
    expect_data(a, &numbers[2]);
    expect_data(b, &numbers[2]);
    expect_data(creel_once_get(once), &numbers[2]);
    assert_int_equal(runs, 2);
    creel_once_free(once);
    assert_int_equal(freed_count, 1);
}

static void once_does_not_remember_a_failure(void **state)
{
    int runs = 2;
    creel_once *once = creel_once_new(refresh, &runs, NULL);
    creel_deferred *a = creel_once_get(once), *b = creel_once_get(once);

    run_loop();
    expect_failure(a, CREEL_FAILED, "server down");
    expect_failure(b, CREEL_FAILED, "server down");
    a = creel_once_get(once);
    run_loop();
    expect_data(a, &numbers[4]);
    creel_once_free(once);
}

static void once_is_cancelled_only_with_its_last_waiter(void **state)
{
    int runs = 0;
    creel_once *once = creel_once_new(refresh, &runs, count_free);
    creel_deferred *a = creel_once_get(once), *b = creel_once_get(once);

    cancel(a);
    run_loop();
    expect_data(b, &numbers[1]);

    creel_once_reset(once, creel_once_version(once));
    cancel(creel_once_get(once));
    assert_int_equal(creel__deferred_count(), 0);

    a = creel_once_get(once);
    creel_once_free(once);
    expect_failure(a, CREEL_CANCELLED, "");
    assert_int_equal(freed_count, 1);
}

static creel_deferred *ask_own_once(void *once)
{
    return creel_once_get(*(creel_once **)once);
}

static void once_asking_for_itself_is_misuse(void **state)
{
    creel_once *once = creel_once_new(ask_own_once, &once, NULL);

    expect_failure(creel_once_get(once), CREEL_MISUSE, "its own result");
    creel_once_free(once);
}

typedef struct flow {
    creel_queue *queue;
    size_t put, got, furthest_ahead;
} flow;

static creel_deferred *produce(void *data)
{
    flow *self = data;

    while (self->put < CREEL__COUNT(numbers)) {
        creel_await(creel_queue_put(self->queue, &numbers[self->put], count_free));
        if (++self->put > self->got + self->furthest_ahead)
            self->furthest_ahead = self->put - self->got;
    }
    creel_queue_close(self->queue);
    return NULL;
}

static creel_deferred *consume(void *data)
{
    flow *self = data;

    for (;; self->got++) {
        creel_await(creel_sleep(0));

        const creel_result *item = creel_await(creel_queue_get(self->queue));
        if (!creel_result_data(item))
            return NULL;
        if (creel_result_data(item) != &numbers[self->got] || freed_count != self->got)
            return creel_fail("out of order");
        creel_result_release(item);
    }
}

static void a_queue_keeps_order_and_holds_the_producer_back(void **state)
{
    for (size_t capacity = 0; capacity < 5; capacity++) {
        flow both = {.queue = creel_queue_new(capacity)};

        freed_count = 0;
        creel_deferred *producer = creel_spawn(produce, &both, NULL);
        assert_int_equal(both.put, capacity);
        creel_deferred *consumer = creel_spawn(consume, &both, NULL);
        run_loop();
        expect_data(producer, NULL);
        expect_data(consumer, NULL);
        assert_int_equal(both.got, CREEL__COUNT(numbers));
        assert_int_equal(both.furthest_ahead, capacity + 1); /* one is in the consumer's hand */
        creel_queue_free(both.queue);
    }
}

static void a_queue_loses_nothing_to_cancellation(void **state)
{
    creel_queue *queue = creel_queue_new(1);
    creel_deferred *quitter = creel_queue_get(queue), *getter = creel_queue_get(queue);

    cancel(quitter);
    expect_data(creel_queue_put(queue, &numbers[0], count_free), NULL);
    expect_data(getter, &numbers[0]);

    expect_data(creel_queue_put(queue, &numbers[1], count_free), NULL);
    creel_deferred *withdrawn = creel_queue_put(queue, &numbers[2], count_free);
    creel_deferred *waiting = creel_queue_put(queue, &numbers[3], count_free);
    creel_deferred *left = creel_queue_put(queue, &numbers[4], count_free);
    cancel(withdrawn);
    creel_queue_close(queue);
    expect_failure(creel_queue_put(queue, &numbers[5], count_free), CREEL_MISUSE, "closed");
    expect_data(creel_queue_get(queue), &numbers[1]);
    expect_data(waiting, NULL);
    creel_queue_free(queue);
    expect_failure(left, CREEL_CANCELLED, "");
    assert_int_equal(freed_count, 6);
}

static creel_deferred *use_token(void *semaphore)
{
    if (creel_result_ok(creel_await(creel_semaphore_acquire(semaphore))))
        creel_semaphore_release(semaphore);
    return NULL;
}

static creel_deferred *relay(void *awaited)
{
    return creel_forward(creel_await(awaited));
}

static creel_deferred *give_held(const creel_result *result, void *held)
{
    return creel_deferred_ref(held);
}

static void release_held(void *held)
{
    creel_deferred_unref(held);
}

static creel_deferred *swallow(const creel_result *result, void *data)
{
    return creel_pass();
}

static creel_deferred *random_deferred(uint64_t *seed, int depth, creel_semaphore *semaphore,
                                       creel_once *once)
{
    uint64_t choice = next_random(seed) % (depth ? 13 : 6);
    creel_deferred *parts[2] = {0};

    for (int i = 0; i < (choice >= 8 ? 2 : choice >= 6); i++)
        parts[i] = random_deferred(seed, depth - 1, semaphore, once);
    if (next_random(seed) % 8 == 0)
        creel_cancel(parts[0]);

    switch (choice) {
    case 0:
        return creel_succeed(malloc(1), free);
    case 1:
        return creel_drop("no");
    case 2:
        return creel_sleep(0);
    case 3:
        return creel_semaphore_run(semaphore, work_a_while, numbers, NULL);
    case 4:
        return creel_spawn(use_token, semaphore, NULL);
    case 5:
        creel_once_reset(once, creel_once_version(once));
        return creel_once_get(once);
    case 6:
        return creel_spawn(relay, parts[0], NULL);
    case 7:
        return creel_timeout(parts[0], 0);
    case 8:
        return creel_all(parts, 2);
    case 9:
        return creel_all_settled(parts, 2);
    case 10:
        return creel_first(parts, 2);
    default:
        parts[1] = creel_catch(parts[1], swallow, NULL, NULL);
        return (choice == 11 ? creel_then : creel_catch)(parts[0], give_held, parts[1],
                                                         release_held);
    }
}

static creel_deferred *sleep_briefly(void *data)
{
    return relay(creel_sleep(0));
}

static void random_compositions_end_and_return_every_token(void **state)
{
    creel_semaphore *semaphore = creel_semaphore_new(1);
    creel_once *once = creel_once_new(sleep_briefly, NULL, NULL);
    uint64_t seed = 1;

    for (int round = 0; round < 3000; round++) {
        creel_deferred *whole = random_deferred(&seed, 5, semaphore, once);

        if (round % 3 == 0)
            creel_cancel(whole);
        run_loop();
        expect_data(creel_both(whole, swallow, NULL, NULL), NULL);
        assert_int_equal(creel__deferred_count(), 0);
        expect_data(creel_semaphore_run(semaphore, NULL, NULL, NULL), NULL);
    }
    creel_once_free(once);
    creel_semaphore_free(semaphore);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_TEST(a_semaphore_limits_in_order_and_releases_on_either_outcome),
        LOOP_TEST(cancelling_removes_a_waiter_or_frees_its_token),
        LOOP_TEST(a_long_line_of_quick_tasks_uses_no_stack),
        LOOP_TEST(a_cancelled_coroutine_takes_no_token),
        LOOP_TEST(once_serves_all_and_ignores_a_stale_reset),
        LOOP_TEST(once_does_not_remember_a_failure),
        LOOP_TEST(once_is_cancelled_only_with_its_last_waiter),
        LOOP_TEST(once_asking_for_itself_is_misuse),
        LOOP_TEST(a_queue_keeps_order_and_holds_the_producer_back),
        LOOP_TEST(a_queue_loses_nothing_to_cancellation),
        LOOP_TEST(random_compositions_end_and_return_every_token),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
