#include "support/unit.h"

#include "engine/schedule/schedule.h"

static void add(creel__scheduler *scheduler, int64_t id, const char *host, int32_t priority,
                int64_t due_ms)
{
    creel__scheduler_insert(
        scheduler,
        &(creel__queued){.id = id, .host = host, .priority = priority, .due_ms = due_ms});
}

/* Takes the next request, whose host allows two at once. */
static creel__entry *take(creel__scheduler *scheduler, int64_t expected_id)
{
    creel__entry *entry = creel__scheduler_take(scheduler);

    assert_non_null(entry);
    assert_int_equal(creel__entry_request(entry)->id, expected_id);
    creel__scheduler_set_limit(scheduler, entry, 2);
    return entry;
}

static void hosts_take_turns_up_to_their_limit(void **state)
{
    creel__scheduler *scheduler = creel__scheduler_new();

    add(scheduler, 1, "a", 0, 0);
    add(scheduler, 2, "a", 0, 0);
    add(scheduler, 3, "a", 5, 0);
    add(scheduler, 4, "b", 0, 0);

    const creel__entry *first = take(scheduler, 3);

    take(scheduler, 4);
    take(scheduler, 1);
    assert_null(creel__scheduler_take(scheduler));
    creel__scheduler_downloaded(scheduler, first);
    take(scheduler, 2);
    creel__scheduler_free(scheduler);
}

static void a_host_gives_nothing_while_a_request_waits_for_it(void **state)
{
    creel__scheduler *scheduler = creel__scheduler_new();

    add(scheduler, 1, "a", 0, 0);
    add(scheduler, 2, "a", 0, 0);

    const creel__entry *first = take(scheduler, 1);

    creel__scheduler_set_waiting(scheduler, first, true);
    assert_null(creel__scheduler_take(scheduler));
    creel__scheduler_set_waiting(scheduler, first, false);
    take(scheduler, 2);
    creel__scheduler_free(scheduler);
}

static void a_retry_waits_for_its_time(void **state)
{
    creel__scheduler *scheduler = creel__scheduler_new();

    add(scheduler, 1, "a", 0, 5000);
    assert_int_equal(creel__scheduler_advance(scheduler, 4999), 5000);
    assert_null(creel__scheduler_take(scheduler));
    assert_int_equal(creel__scheduler_advance(scheduler, 5000), 0);
    take(scheduler, 1);
    creel__scheduler_free(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_take_turns_up_to_their_limit),
        cmocka_unit_test(a_host_gives_nothing_while_a_request_waits_for_it),
        cmocka_unit_test(a_retry_waits_for_its_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
