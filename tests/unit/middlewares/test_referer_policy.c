#include "support/unit.h"

#include "middlewares/support/referer_policy.h"

#define FULL "https://a.test:444/page?q"
#define ORIGIN "https://a.test:444/"
#define NOTHING "nothing"

static const char *referer(const char *policy, const char *url)
{
    creel__referer from = creel__referer_of("https://user:secret@a.test:444/page?q#part");
    const char *value = creel__referer_for(&from, creel__referer_policy_named(policy), url);

    return value ? value : NOTHING;
}

static void each_policy_reveals_what_the_standard_says(void **state)
{
    static const struct {
        const char *policy, *same_origin, *other_origin, *downgrade;
    } cases[] = {
        {"no-referrer", NOTHING, NOTHING, NOTHING},
        {"no-referrer-when-downgrade", FULL, FULL, NOTHING},
        {"same-origin", FULL, NOTHING, NOTHING},
        {"origin", ORIGIN, ORIGIN, ORIGIN},
        {"strict-origin", ORIGIN, ORIGIN, NOTHING},
        {"origin-when-cross-origin", FULL, ORIGIN, ORIGIN},
        {"strict-origin-when-cross-origin", FULL, ORIGIN, NOTHING},
        {"unsafe-url", FULL, FULL, FULL},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(referer(cases[i].policy, "https://a.test:444/x"), cases[i].same_origin);
        assert_string_equal(referer(cases[i].policy, "https://a.test/x"), cases[i].other_origin);
        assert_string_equal(referer(cases[i].policy, "http://a.test:444/x"), cases[i].downgrade);
    }
}

static void the_last_known_name_of_a_list_counts(void **state)
{
    assert_string_equal(referer("no-referrer, ORIGIN,new-policy", "https://b.test/"), ORIGIN);
    assert_null(creel__referer_policy_named("orig, "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_policy_reveals_what_the_standard_says),
        cmocka_unit_test(the_last_known_name_of_a_list_counts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
