#include "support/unit.h"

#include "base/scope.h"
#include "text/regex.h"

#include <creel/text.h>

#include <pthread.h>

static const char *all_matches(const char *text, const char *pattern)
{
    const char *joined = "";

    CREEL_EACH(match, creel_regex_all(text, pattern))
        joined = creel_format("%s[%s]", joined, match);
    return joined;
}

static const char *failure_of(const char *text, const char *pattern)
{
    creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);

    assert_false(creel_regex_test(text, pattern));
    creel__scope_enter(outer);

    const char *failure = creel_format("%s", scope->failure ? scope->failure : "none");
    creel__scope_unref(scope);
    return failure;
}

static void a_match_gives_its_first_group_or_itself(void **state)
{
    assert_string_equal(creel_regex("SKU: 007-a", "\\d+"), "007");
    assert_string_equal(creel_regex("SKU: 007-a", "(\\d+)-(a)"), "007");
    assert_string_equal(creel_regex("\xff café 中!", "\\w+\\s\\S"), "café 中");
    assert_null(creel_regex("b", "(a)?b"));
    assert_null(creel_regex("b", "a"));
    assert_null(creel_regex(NULL, ""));
    assert_true(creel_regex_test("b", "(a)?b"));
    assert_true(creel_regex_test("", "^$"));
    assert_false(creel_regex_test("a", NULL));
}

static void all_matches_come_in_order(void **state)
{
    assert_string_equal(all_matches("a1 b2 c3 d4 e5", "\\w(\\d)"), "[1][2][3][4][5]");
    assert_string_equal(all_matches("é1", "\\d*"), "[][1][]");
    assert_string_equal(all_matches("b ab", "(a)?b"), "[a]");
    assert_string_equal(all_matches("aa", "^a"), "[a]");
    assert_string_equal(all_matches(NULL, "a"), "");
}

static void a_malformed_pattern_is_named(void **state)
{
    const char *message =
        "bad regular expression \"a(b\" at position 3: missing closing parenthesis";

    assert_string_equal(failure_of("ab", "a(b"), message);
    assert_string_equal(failure_of(NULL, "a(b"), message);
    assert_string_equal(creel__regex_check(creel__scope_arena(), "a(b"), message);
    assert_null(creel__regex_check(creel__scope_arena(), "a(b)"));
    assert_string_equal(failure_of("b", "a"), "none");
}

static void a_runaway_pattern_gives_up(void **state)
{
    assert_non_null(strstr(failure_of(creel_format("%060d!", 0), "^(0+)+$"), "gave up"));
}

static void a_repeated_group_spans_a_large_page(void **state)
{
    assert_int_equal(strlen(creel_regex(creel_format("<%300000s>", ""), "<((?:.|\\n)*)>")), 300000);
}

static void *match_many_patterns(void *count)
{
    for (int i = 0; i < 1200; i++) {
        const char *error;
        creel__span capture;

        *(int *)count += creel__regex_search(creel__scope_arena(), creel_format("<(%d)>", i),
                                             creel__span_of("<7><1100>"), &capture, &error);
    }
    return NULL;
}

static void threads_outgrow_their_caches_apart(void **state)
{
    pthread_t thread;
    int theirs = 0, ours = 0;

    assert_int_equal(pthread_create(&thread, NULL, match_many_patterns, &theirs), 0);
    match_many_patterns(&ours);
    pthread_join(thread, NULL);
    assert_int_equal(theirs, 2);
    assert_int_equal(ours, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_match_gives_its_first_group_or_itself),
        cmocka_unit_test(all_matches_come_in_order),
        cmocka_unit_test(a_malformed_pattern_is_named),
        cmocka_unit_test(a_runaway_pattern_gives_up),
        cmocka_unit_test(a_repeated_group_spans_a_large_page),
        cmocka_unit_test(threads_outgrow_their_caches_apart),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
