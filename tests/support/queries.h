/* queries.h: for tests of selectors, forms and feeds. Each runs in a scope of its own. */
#ifndef CREEL_TESTS_QUERIES_H
#define CREEL_TESTS_QUERIES_H

#include "base/scope.h"
#include "support/unit.h"

#include <creel/creel.h>

#include <string.h>

int enter_test_scope(void **state);
/* Fails the test if the scope failed and the test did not expect it. */
int leave_test_scope(void **state);
#define SCOPED_TEST(test) cmocka_unit_test_setup_teardown(test, enter_test_scope, leave_test_scope)

/* These give "" for none, and forget what they give. */
const char *take_failure(void);
const char *take_warnings(void);
/* Each query that ran, as "QUERY:1" or "QUERY:0" by whether it matched. */
const char *take_queries(void);

/* A 200 response from http://site.test/dir/page?old=1, which lives as long as the scope. */
creel_response *response_of(const char *content_type, const char *body);

/* The texts, separated by "|". */
const char *joined(const char *const *texts);

#define assert_contains(text, part)                                     \
    do {                                                                \
        const char *whole_ = (text);                                    \
        if (!strstr(whole_, part))                                      \
            fail_msg("\"%s\" does not contain \"%s\"", whole_, (part)); \
    } while (0)

#endif
