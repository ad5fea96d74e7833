/* async.h: a loop for tests of Deferreds, which must leave it empty. */
#ifndef CREEL_TESTS_ASYNC_H
#define CREEL_TESTS_ASYNC_H

#include "support/unit.h"

#include "async/deferred.h"

extern struct event_base *test_loop;
/* Calls of count_free during the running test. */
extern size_t freed_count;

int set_up_loop(void **state);
/* Fails if a Deferred, event, descriptor or thread remains, or a logged line was not expected. */
int tear_down_loop(void **state);
#define LOOP_TEST(name) cmocka_unit_test_setup_teardown(name, set_up_loop, tear_down_loop)

/* Until it has nothing to wait for. */
void run_loop(void);
size_t thread_count(void);
void count_free(void *data);
/* An unfired Deferred without a canceller. */
creel_deferred *unfired(void);

/* These consume a Deferred that must have its result by now. */
void expect_data(creel_deferred *deferred, const void *data);
void expect_failure(creel_deferred *deferred, creel_code code, const char *part_of_message);
/* Exactly one line was logged since the last call, and it holds `part`. */
void expect_logged(const char *part);

#endif
