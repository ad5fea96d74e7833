#include "support/async.h"

#include "async/pool.h"

#include <event2/event.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    POSTERS = 3,
    PIECES = 30000
};

typedef struct piece {
    creel__work work;
    size_t number, square;
} piece;

static piece pieces[PIECES];
static creel__mailbox *mailbox;
static creel__pool *pool;
static size_t done_count, submitted_count, wrong_count, expected[POSTERS];

static void check_order(creel__work *work)
{
    size_t number = ((piece *)work)->number;

    wrong_count += number / POSTERS != expected[number % POSTERS]++;
    if (++done_count == PIECES)
        creel__mailbox_free(mailbox);
}

static void *post_share(void *first)
{
    for (size_t i = (size_t)((piece *)first - pieces); i < PIECES; i += POSTERS) {
        pieces[i] = (piece){.work.done = check_order, .number = i};
        creel__mailbox_post(mailbox, &pieces[i].work);
    }
    return NULL;
}

static void a_mailbox_keeps_each_threads_order_and_can_be_freed_by_the_last(void **state)
{
    pthread_t threads[POSTERS];

    done_count = 0;
    mailbox = creel__mailbox_new(test_loop);
    for (size_t i = 0; i < POSTERS; i++)
        assert_true(creel__thread_start(&threads[i], post_share, &pieces[i], "creel-test"));
    run_loop();
    for (size_t i = 0; i < POSTERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(done_count, PIECES);
    assert_int_equal(wrong_count, 0);
}

static void square(creel__work *work)
{
    piece *self = (piece *)work;

    self->square = self->number * self->number;
}

static void submit_next(void (*run)(creel__work *), void (*done)(creel__work *))
{
    piece *next = &pieces[submitted_count];

    *next = (piece){.work = {.run = run, .done = done}, .number = submitted_count++};
    creel__pool_submit(pool, &next->work);
}

static void check_square(creel__work *work)
{
    const piece *self = (piece *)work;

    wrong_count += self->square != self->number * self->number;
    if (submitted_count < PIECES)
        submit_next(square, check_square);
    if (++done_count == PIECES)
        creel__pool_free(pool);
}

static void a_pool_does_all_its_work(void **state)
{
    done_count = submitted_count = 0;
    pool = creel__pool_new(test_loop, 3);
    for (int i = 0; i < 100; i++)
        submit_next(square, check_square);
    run_loop();
    assert_int_equal(done_count, PIECES);
    assert_int_equal(wrong_count, 0);
}

static void count_done(creel__work *work)
{
    done_count++;
}

static void run_until_done(size_t count)
{
    while (done_count < count)
        event_base_loop(test_loop, EVLOOP_ONCE);
}

static void a_small_backlog_starts_one_thread(void **state)
{
    done_count = submitted_count = 0;
    pool = creel__pool_new(test_loop, 8);
    assert_int_equal(thread_count(), 0);
    for (int i = 0; i < 8; i++)
        submit_next(square, count_done);
    run_until_done(8);
    /* Another joins only if the machine stalls the first in the middle of a piece. */
    assert_in_range(thread_count(), 1, 3);
    submit_next(square, count_done);
    creel__pool_free(pool);
    assert_int_equal(done_count, 9);
}

static pthread_barrier_t meeting;

static void meet(creel__work *work)
{
    pthread_barrier_wait(&meeting);
}

static void work_is_not_left_behind_a_slow_piece(void **state)
{
    done_count = submitted_count = 0;
    pool = creel__pool_new(test_loop, 3);
    pthread_barrier_init(&meeting, NULL, 3);
    for (int i = 0; i < 3; i++)
        submit_next(meet, count_done);
    run_until_done(3);
    assert_int_equal(thread_count(), 3);
    creel__pool_free(pool);
    pthread_barrier_destroy(&meeting);
}

static void *check_setup(void *good)
{
    sigset_t blocked;
    stack_t stack;
    char name[16];

    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    pthread_getname_np(pthread_self(), name, sizeof name);
    sigaltstack(NULL, &stack);
    *(bool *)good = sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGPIPE) &&
                    !sigismember(&blocked, SIGSEGV) && !(stack.ss_flags & SS_DISABLE) &&
                    strcmp(name, "creel-with-a-lo") == 0;
    return good;
}

static void a_thread_is_named_and_takes_only_its_own_faults(void **state)
{
    pthread_t thread;
    sigset_t blocked;
    bool good = false;
    void *returned;

    assert_true(creel__thread_start(&thread, check_setup, &good, "creel-with-a-long-name"));
    pthread_join(thread, &returned);
    assert_ptr_equal(returned, &good);
    assert_true(good);
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGINT));
}

static void *note_policy(void *policy)
{
    *(int *)policy = sched_getscheduler(0);
    return NULL;
}

static void *batch_when_idle(void *changed)
{
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    *(bool *)changed = creel__thread_begin_batching();
    creel__thread_end_batching();
    *(bool *)changed |= sched_getscheduler(0) != SCHED_IDLE;
    return NULL;
}

static void threads_batch_unless_the_user_chose_a_policy(void **state)
{
    pthread_t thread;
    int policy = -1;
    bool changed = true;

    if (sched_getscheduler(0) != SCHED_OTHER || prctl(PR_GET_SECCOMP) > 0)
        skip();
    assert_true(creel__thread_start(&thread, note_policy, &policy, "creel-test"));
    pthread_join(thread, NULL);
    assert_int_equal(policy, SCHED_BATCH);
    assert_int_equal(sched_getscheduler(0), SCHED_OTHER);

    assert_true(creel__thread_begin_batching());
    assert_false(creel__thread_begin_batching());
    creel__thread_end_batching();
    assert_int_equal(sched_getscheduler(0), SCHED_OTHER);

    assert_true(creel__thread_start(&thread, batch_when_idle, &changed, "creel-test"));
    pthread_join(thread, NULL);
    assert_false(changed);
}

/* The filter binds this thread alone. Rescheduling on it would kill the test. */
static void *reschedule_under_a_filter(void *survived)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_setpriority, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setscheduler, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){CREEL__COUNT(rules), rules}) != 0)
        return NULL;
    creel__thread_end_batching();
    creel__thread_begin_batching();
    creel__thread_give_way(1);
    return survived;
}

static void a_filter_that_forbids_rescheduling_is_not_provoked(void **state)
{
    pthread_t thread;
    void *returned;

    assert_true(creel__thread_start(&thread, reschedule_under_a_filter, state, "creel-test"));
    pthread_join(thread, &returned);
    if (!returned)
        skip();
    assert_ptr_equal(returned, state);
}

static const char *meet_others(void *met)
{
    pthread_barrier_wait(&meeting);
    *(bool *)met = true;
    return NULL;
}

static const char *refuse(void *data)
{
    return creel_format("disk %d is full", 2);
}

static creel_deferred *await_thread(void *met)
{
    return creel_forward(creel_await(creel_in_thread(meet_others, met, count_free)));
}

static void blocking_calls_run_together_and_let_the_loop_end(void **state)
{
    bool met[4] = {0};
    creel_deferred *calls[4], *failing = creel_in_thread(refuse, NULL, count_free);

    pthread_barrier_init(&meeting, NULL, 4);
    for (int i = 0; i < 4; i++)
        calls[i] = creel_spawn(await_thread, &met[i], NULL);
    run_loop();
    for (int i = 0; i < 4; i++) {
        expect_data(calls[i], &met[i]);
        assert_true(met[i]);
    }
    expect_failure(failing, CREEL_FAILED, "disk 2 is full");
    assert_int_equal(freed_count, 5);
    pthread_barrier_destroy(&meeting);
}

static sem_t begun, may_end;
static atomic_int run_count;

static const char *block(void *data)
{
    run_count++;
    sem_post(&begun);
    sem_wait(&may_end);
    return NULL;
}

static void cancelling_fails_at_once_and_frees_when_the_work_ends(void **state)
{
    enum {
        THREADS = 16,
        CALLS = 20
    };
    creel_deferred *calls[CALLS];

    sem_init(&begun, 0, 0);
    sem_init(&may_end, 0, 0);
    for (int i = 0; i < CALLS; i++)
        calls[i] = creel_in_thread(block, NULL, count_free);
    for (int i = 0; i < THREADS; i++)
        sem_wait(&begun);
    for (int i = 0; i < CALLS; i++) {
        creel_cancel(calls[i]);
        expect_failure(calls[i], CREEL_CANCELLED, "");
    }
    assert_int_equal(freed_count, 0);
    for (int i = 0; i < CALLS; i++)
        sem_post(&may_end);
    run_loop();
    assert_int_equal(freed_count, CALLS);
    assert_int_equal(run_count, THREADS); /* the rest never began */
    sem_destroy(&begun);
    sem_destroy(&may_end);
}

static const char *nap(void *data)
{
    usleep(1000);
    return NULL;
}

static creel_deferred *detach(const creel_result *result, void *data)
{
    creel__loop_detach();
    return NULL;
}

static void a_step_can_detach_the_loop_while_work_remains(void **state)
{
    for (int i = 0; i < 40; i++)
        creel_deferred_unref(
            creel_then(creel_in_thread(nap, NULL, count_free), detach, NULL, NULL));
    run_loop();
    assert_int_equal(freed_count, 40);
    expect_failure(creel_in_thread(nap, NULL, NULL), CREEL_MISUSE, "no event loop");
}

static creel_deferred *sleep_thrice(void *count)
{
    for (int i = 0; i < 3; i++) {
        if (creel_result_ok(creel_await(creel_sleep(0))))
            ++*(int *)count;
    }
    return creel_pass();
}

static void *run_own_loop(void *count)
{
    struct event_base *base = event_base_new();

    creel__loop_attach(base);
    for (int i = 0; i < 10; i++)
        creel_deferred_unref(creel_spawn(sleep_thrice, count, NULL));
    event_base_dispatch(base);
    creel__loop_detach();
    event_base_free(base);
    return NULL;
}

static void threads_can_run_loops_of_their_own(void **state)
{
    pthread_t threads[2];
    int counts[2] = {0};

    for (int i = 0; i < 2; i++)
        assert_true(creel__thread_start(&threads[i], run_own_loop, &counts[i], "creel-test"));
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(counts[i], 30);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_TEST(a_mailbox_keeps_each_threads_order_and_can_be_freed_by_the_last),
        LOOP_TEST(a_pool_does_all_its_work),
        LOOP_TEST(a_small_backlog_starts_one_thread),
        LOOP_TEST(work_is_not_left_behind_a_slow_piece),
        LOOP_TEST(a_thread_is_named_and_takes_only_its_own_faults),
        LOOP_TEST(threads_batch_unless_the_user_chose_a_policy),
        LOOP_TEST(a_filter_that_forbids_rescheduling_is_not_provoked),
        LOOP_TEST(blocking_calls_run_together_and_let_the_loop_end),
        LOOP_TEST(cancelling_fails_at_once_and_frees_when_the_work_ends),
        LOOP_TEST(a_step_can_detach_the_loop_while_work_remains),
        LOOP_TEST(threads_can_run_loops_of_their_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
