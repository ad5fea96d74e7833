#include "support/unit.h"

#include <creel/creel.h>

static const char *parts_of(const char *text, const char *separator)
{
    return creel_text_join(creel_text_split(text, separator), "|");
}

static void text_is_trimmed_split_and_joined(void **state)
{
    assert_string_equal(creel_text_trim("\u00a0 a \xff b\n\u3000\u200b"), "a \xff b");
    assert_string_equal(creel_text_trim(" \t"), "");
    assert_string_equal(parts_of("a, b,, c, ", ", "), "a|b,|c|");
    assert_string_equal(parts_of(" a\u00a0b \n c ", NULL), "a|b|c");
    assert_null(creel_text_split(" ", NULL)[0]);
}

static void text_is_replaced(void **state)
{
    assert_string_equal(creel_text_replace("aaa", "a", "aa"), "aaaaaa");
    assert_string_equal(creel_text_replace("abc", "", "x"), "abc");
    assert_string_equal(creel_regex_replace("38 cm, 4 cm", "(\\d+) cm", "$1 centimetres $$"),
                        "38 centimetres $, 4 centimetres $");
    assert_string_equal(creel_regex_replace("é中", "", "-"), "-é-中-");
    assert_string_equal(creel_regex_replace("b", "(a)?b", "[$1]"), "[]");
    assert_null(creel_regex_replace("b", "b", "$2"));
}

static void case_changes_in_every_script(void **state)
{
    assert_string_equal(creel_text_upper("straße я"), "STRASSE Я");
    assert_string_equal(creel_text_lower("ΟΔΟΣ É"), "οδος é");
    assert_string_equal(creel_text_lower(""), "");
}

static void ends_are_tested_and_null_passes_through(void **state)
{
    assert_true(creel_text_starts_with("abc", "ab") && creel_text_ends_with("abc", "bc"));
    assert_false(creel_text_starts_with("a", "ab") || creel_text_ends_with("c", "bc"));
    assert_false(creel_text_starts_with(NULL, ""));
    assert_null(creel_text_upper(creel_text_trim(creel_text_replace(NULL, "a", "b"))));
    assert_null(creel_regex_replace(NULL, "a", "b"));
    assert_null(creel_text_split(NULL, ",")[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_trimmed_split_and_joined),
        cmocka_unit_test(text_is_replaced),
        cmocka_unit_test(case_changes_in_every_script),
        cmocka_unit_test(ends_are_tested_and_null_passes_through),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
