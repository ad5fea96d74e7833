#include "base/settings.h"
#include "support/unit.h"

static const creel_setting_row rows[] = {
    {"wait", CREEL_SETTING_SECONDS, "30", ""},
    {"max_body", CREEL_SETTING_SIZE, "1KB", ""},
    {"concurrency", CREEL_SETTING_INT, "8", ""},
    {"depth_limit", CREEL_SETTING_INT, NULL, ""},
    {"bias", CREEL_SETTING_REAL, "0", ""},
    {"robots", CREEL_SETTING_BOOL, "true", ""},
    {"hosts", CREEL_SETTING_LIST, NULL, ""},
    {"agent", CREEL_SETTING_TEXT, "me", ""},
    {0},
};

static int set_up(void **state)
{
    *state = creel__settings_new();
    return creel__settings_declare(*state, rows) != NULL;
}

static int tear_down(void **state)
{
    creel__settings_free(*state);
    return 0;
}

static void values_are_read_with_their_units(void **state)
{
    static const char *const cases[][3] = {
        {"wait", "500ms", "0.5"},
        {"wait", " 1.5 ", "1.5"},
        {"wait", ".25s", "0.25"},
        {"wait", "0.125 m", "7.5"},
        {"max_body", "2kb", "2048"},
        {"max_body", "1.5MB", "1572864"},
        {"max_body", "4G", "4294967296"},
        {"max_body", "10", "10"},
        {"concurrency", "007", "7"},
        {"concurrency", "9223372036854775807", "9223372036854775807"},
        {"bias", "-1.5", "-1.5"},
        {"robots", "Off", "false"},
        {"robots", "yes", "true"},
        {"hosts", "a, b\\,c,,d\\e ,", "[\"a\",\"b,c\",\"d\\\\e\"]"},
        {"agent", " x ", "\" x \""},
        {"agent", "", "\"\""},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        assert_null(creel__settings_set(*state, cases[i][0], cases[i][1], CREEL__FROM_SPIDER));
        assert_string_equal(creel_value_json(creel__settings_get(*state, cases[i][0])),
                            cases[i][2]);
    }
}

static void a_bad_value_is_named_and_changes_nothing(void **state)
{
    static const char *const cases[][2] = {
        {"wait", "-1"},
        {"wait", "1,5"},
        {"wait", "nan"},
        {"wait", "1e999"},
        {"wait", "0x10"},
        {"wait", "5MB"},
        {"wait", ""},
        {"wait", "."},
        {"max_body", "1e30GB"},
        {"max_body", "5s"},
        {"concurrency", "-1"},
        {"concurrency", "1.5"},
        {"concurrency", "9223372036854775808"},
        {"robots", "maybe"},
        {"bias", "inf"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        const creel_value *before = creel__settings_get(*state, cases[i][0]);
        const char *error =
            creel__settings_set(*state, cases[i][0], cases[i][1], CREEL__FROM_SPIDER);

        assert_non_null(error);
        assert_non_null(strstr(error, cases[i][0]));
        assert_ptr_equal(creel__settings_get(*state, cases[i][0]), before);
    }
}

static void a_higher_origin_wins_in_any_order(void **state)
{
    assert_null(creel__settings_set(*state, "concurrency", "1", CREEL__FROM_ENVIRONMENT));
    assert_null(creel__settings_set(*state, "concurrency", "2", CREEL__FROM_CONFIG));
    assert_int_equal(creel_value_int(creel__settings_get(*state, "concurrency"), 0), 1);
    assert_int_equal(creel__settings_find(*state, "concurrency")->origin, CREEL__FROM_ENVIRONMENT);
}

static void empty_text_takes_an_optional_value_away(void **state)
{
    assert_null(creel__settings_set(*state, "depth_limit", "3", CREEL__FROM_SPIDER));
    assert_null(creel__settings_set(*state, "depth_limit", "", CREEL__FROM_COMMAND_LINE));
    assert_null(creel__settings_get(*state, "depth_limit"));
}

static void a_row_may_be_declared_twice_with_one_type(void **state)
{
    static const creel_setting_row clash[] = {{"wait", CREEL_SETTING_INT, NULL, ""}, {0}};

    assert_null(creel__settings_declare(*state, rows));
    assert_null(creel__settings_at(*state, CREEL__COUNT(rows) - 1));
    assert_string_equal(creel__settings_declare(*state, clash),
                        "the setting wait is declared both as time and as integer");
}

static bool is_even(const creel_value *value)
{
    return value->integer % 2 == 0;
}

static const creel__setting_check even = {is_even, "even"};
static const creel_setting_row *const own_rows = CREEL__SETTINGS(
    {"pairs", CREEL_SETTING_INT, NULL, "", .scope = CREEL__PER_REQUEST, .check = &even},
    {"log_file", CREEL_SETTING_TEXT, NULL, "", .scope = CREEL__PER_CRAWL},
    {"client_cert", CREEL_SETTING_TEXT, NULL, "", .scope = CREEL__PER_CRAWL, .form = CREEL__PATH});

static const creel__setting_spec *row_of(const creel__settings *settings, const char *name)
{
    return creel__settings_find(settings, name)->row;
}

static void a_row_says_what_its_setting_is_whatever_the_name(void **state)
{
    assert_null(creel__settings_declare(*state, own_rows));
    assert_int_equal(row_of(*state, "log_file")->form, CREEL__PLAIN);
    assert_int_equal(row_of(*state, "log_file")->scope, CREEL__PER_CRAWL);
    assert_int_equal(row_of(*state, "client_cert")->form, CREEL__PATH);

    const creel__setting *pairs = creel__settings_find(*state, "pairs");

    assert_null(creel__setting_fault(pairs->row, pairs->value));
    assert_null(creel__settings_set(*state, "pairs", "2", CREEL__FROM_SPIDER));
    assert_null(creel__setting_fault(pairs->row, pairs->value));
    assert_null(creel__settings_set(*state, "pairs", "3", CREEL__FROM_SPIDER));
    assert_string_equal(creel__setting_fault(pairs->row, pairs->value), "even");
}

static void a_plugins_row_is_per_request_and_named_for_its_form(void **state)
{
    static const creel_setting_row plugin[] = {{"out_dir", CREEL_SETTING_TEXT, NULL, ""},
                                               {"proxy_pool", CREEL_SETTING_LIST, NULL, ""},
                                               {"client_cert", CREEL_SETTING_TEXT, NULL, ""},
                                               {0}};

    assert_null(creel__settings_declare(*state, own_rows));
    assert_null(creel__settings_declare(*state, plugin));
    assert_int_equal(row_of(*state, "out_dir")->form, CREEL__PATH);
    assert_int_equal(row_of(*state, "proxy_pool")->form, CREEL__SERVER_URL);
    assert_int_equal(row_of(*state, "client_cert")->form, CREEL__PATH);
    assert_int_equal(row_of(*state, "client_cert")->scope, CREEL__PER_REQUEST);
}

static void an_unknown_name_suggests_the_nearest(void **state)
{
    static const char *const cases[][2] = {
        {"concurency", "concurrency"}, {"ROBOTS", "robots"},     {"wiat", "wait"},
        {"max-body", "max_body"},      {"depth", "depth_limit"}, {"zebra", NULL},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        const char *error = creel__settings_set(*state, cases[i][0], "1", CREEL__FROM_SPIDER);
        const char *hint = strstr(error, "did you mean ");

        if (cases[i][1])
            assert_non_null(strstr(hint, cases[i][1]));
        else
            assert_null(hint);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_are_read_with_their_units),
        TEST(a_bad_value_is_named_and_changes_nothing),
        TEST(a_higher_origin_wins_in_any_order),
        TEST(empty_text_takes_an_optional_value_away),
        TEST(a_row_may_be_declared_twice_with_one_type),
        TEST(a_row_says_what_its_setting_is_whatever_the_name),
        TEST(a_plugins_row_is_per_request_and_named_for_its_form),
        TEST(an_unknown_name_suggests_the_nearest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
