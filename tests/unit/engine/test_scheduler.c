#include "support/crawl_files.h"
#include "support/unit.h"

#include "engine/schedule/schedule.h"

/* What the scheduler has told its hosts, and the stay of "shy", which is not admitted at once. */
static creel__buffer told;
static creel__stay *shy;
static int staying;

static void expect(creel__hosts *hosts, const char *authority)
{
    creel__buffer_printf(&told, "?%s ", authority);
}

static bool may_enter(const creel__hosts *hosts)
{
    return true;
}

static void enter(creel__hosts *hosts, const char *authority, creel__stay *stay)
{
    creel__buffer_printf(&told, "+%s ", authority);
    staying++;
    if (strcmp(authority, "shy") == 0)
        shy = stay;
    else
        stay->admitted(stay);
}

static void leave(creel__hosts *hosts, creel__stay *stay)
{
    staying--;
}

static creel__scheduler *new_scheduler(void)
{
    creel__buffer_free(&told);
    staying = 0;
    return creel__scheduler_new(&(creel__host_gate){NULL, 2, expect, may_enter, enter, leave});
}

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
    creel__scheduler *scheduler = new_scheduler();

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
    creel__scheduler *scheduler = new_scheduler();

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
    creel__scheduler *scheduler = new_scheduler();

    add(scheduler, 1, "a", 0, 5000);
    assert_int_equal(creel__scheduler_advance(scheduler, 4999), 5000);
    assert_null(creel__scheduler_take(scheduler));
    assert_int_equal(creel__scheduler_advance(scheduler, 5000), 0);
    take(scheduler, 1);
    creel__scheduler_free(scheduler);
}

static void finish(creel__scheduler *scheduler, creel__entry *entry)
{
    creel__scheduler_downloaded(scheduler, entry);
    creel__scheduler_release(scheduler, entry);
}

/* The ids of a host's requests run from its number times 1000. */
static void add_hosts(creel__scheduler *scheduler, int hosts, int pages)
{
    for (int page = 0; page < pages; page++) {
        for (int host = 0; host < hosts; host++)
            add(scheduler, host * 1000 + page, creel__arena_printf(test_arena(), "%d", host), 0, 0);
    }
}

static void open_hosts_are_finished_before_more_are_opened(void **state)
{
    enum {
        HOSTS = 200,
        PAGES = 5,
        SLOTS = 20
    };
    creel__scheduler *scheduler = new_scheduler();
    creel__entry *slots[SLOTS] = {0};
    int most_staying = 0, entered = 0;

    add_hosts(scheduler, HOSTS, PAGES);
    for (int step = 0; creel__scheduler_count(scheduler); step++) {
        creel__entry **slot = &slots[step % SLOTS];

        if (*slot)
            finish(scheduler, *slot);
        if ((*slot = creel__scheduler_take(scheduler)))
            creel__scheduler_set_limit(scheduler, *slot, 8);
        most_staying = staying > most_staying ? staying : most_staying;
    }
    for (size_t i = 0; i < told.len; i++)
        entered += told.data[i] == '+';
    assert_int_equal(entered, HOSTS);
    assert_int_equal(most_staying, SLOTS);
    assert_int_equal(staying, 0);
    creel__scheduler_free(scheduler);
}

/* How many requests start, one at a time and `step_ms` apart, before host 16 gets its first. */
static int starts_before_a_latecomer(int64_t step_ms)
{
    creel__scheduler *scheduler = new_scheduler();
    int starts = 0;

    add_hosts(scheduler, 17, 200);
    for (creel__entry *entry;
         creel__entry_request(entry = creel__scheduler_take(scheduler))->id != 16000;) {
        finish(scheduler, entry);
        creel__scheduler_advance(scheduler, ++starts * step_ms);
    }
    creel__scheduler_free(scheduler);
    return starts;
}

static void a_stint_ends_by_count_or_by_time(void **state)
{
    assert_int_equal(starts_before_a_latecomer(0), 16 * 63 + 1);
    assert_int_equal(starts_before_a_latecomer(1000), 16 * 2 + 1);
}

static void hosts_are_announced_early_and_one_that_is_not_ready_is_passed(void **state)
{
    creel__scheduler *scheduler = new_scheduler();
    const char *const hosts[] = {"shy", "a", "b", "c", "d"};

    for (size_t i = 0; i < CREEL__COUNT(hosts); i++)
        add(scheduler, (int64_t)i, hosts[i], 0, 0);
    take(scheduler, 1);
    assert_string_equal(creel__buffer_text(&told), "?shy ?a ?b +shy ?c +a ");
    for (int64_t id = 2; id <= 4; id++)
        take(scheduler, id);
    assert_null(creel__scheduler_take(scheduler));
    shy->admitted(shy);
    take(scheduler, 0);
    creel__scheduler_free(scheduler);
}

static void a_host_with_only_a_later_retry_leaves_unless_it_is_kept(void **state)
{
    creel__scheduler *scheduler = new_scheduler();

    add(scheduler, 1, "a", 0, 0);
    add(scheduler, 2, "b", 0, 0);

    creel__entry *retried = take(scheduler, 1), *kept = take(scheduler, 2);

    creel__scheduler_downloaded(scheduler, retried);
    creel__scheduler_requeue(scheduler, retried, &(creel__queued){.due_ms = 5000});
    assert_int_equal(staying, 1);
    assert_true(creel__scheduler_keep_open(kept));
    finish(scheduler, kept);
    assert_int_equal(staying, 1);
    creel__scheduler_let_close(scheduler, "b");
    assert_int_equal(staying, 0);
    creel__scheduler_free(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_take_turns_up_to_their_limit),
        cmocka_unit_test(a_host_gives_nothing_while_a_request_waits_for_it),
        cmocka_unit_test(a_retry_waits_for_its_time),
        cmocka_unit_test(open_hosts_are_finished_before_more_are_opened),
        cmocka_unit_test(a_stint_ends_by_count_or_by_time),
        cmocka_unit_test(hosts_are_announced_early_and_one_that_is_not_ready_is_passed),
        cmocka_unit_test(a_host_with_only_a_later_retry_leaves_unless_it_is_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
