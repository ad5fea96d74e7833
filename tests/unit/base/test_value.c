#include "support/unit.h"

#include "base/scope.h"
#include "base/value.h"

#include <math.h>

static const char *json_error(const char *json)
{
    const char *error = NULL;

    assert_null(creel__json_parse(creel__scope_arena(), creel__span_of(json), NULL, &error));
    return error;
}

static creel__span packed(const creel_value *value)
{
    creel__buffer out = {0};

    creel__value_pack(&out, value);

    size_t len = out.len;
    return (creel__span){creel__buffer_move(&out, creel__scope_arena()), len};
}

static void null_is_accepted_everywhere(void **state)
{
    size_t len = 1;

    creel_item_set_text(NULL, "a", "b");
    creel_value_set_value(NULL, "a", creel_map_new());
    creel_item_remove(NULL, "a");
    assert_null(creel_item_set_list(NULL, "a"));
    assert_null(creel_value_set_list(creel_map_new(), NULL));
    assert_null(creel_item_text(NULL, "a"));
    assert_null(creel_value_at(NULL, "/a"));
    assert_null(creel_value_json(NULL));
    assert_null(creel_value_parse(NULL));
    assert_null(creel_value_bytes(NULL, &len));
    assert_int_equal(len, 0);
    assert_int_equal(creel_item_int(NULL, "a", 7), 7);
    assert_null(*creel_value_members(NULL));
}

static void an_item_keeps_fields_in_the_order_first_set(void **state)
{
    creel_item *item = creel__item_new(creel__scope_arena(), "book");
    char title[] = "Emma";

    creel_item_set_text(item, "title", title);
    creel_item_set_int(item, "gone", 1);
    creel_item_set_text(item, "isbn", NULL);
    creel_item_set_blob(item, "cover", "\0\xff", 2);
    creel_value_set_bool(creel_item_set_list(item, "flags"), NULL, true);
    title[0] = 'X';

    const char *lent = creel_item_text(item, "title");
    creel_item_set_real(item, "title", 19.99);
    creel_item_remove(item, "gone");
    assert_string_equal(lent, "Emma");
    assert_string_equal(creel_item_type(item), "book");
    assert_string_equal(creel_value_json(creel_item_fields(item)),
                        "{\"title\":19.99,\"isbn\":null,\"cover\":\"AP8=\",\"flags\":[true]}");
}

static void a_container_can_be_put_in_itself(void **state)
{
    creel_value *list = creel_list_new();

    creel_value_set_int(list, NULL, 1);
    creel_value_set_value(list, NULL, list);
    assert_string_equal(creel_value_json(list), "[1,[1]]");
}

static void numbers_convert_and_text_does_not(void **state)
{
    assert_int_equal(creel_value_int(creel_value_parse("-2.9"), 7), -2);
    assert_int_equal(creel_value_int(creel_value_parse("1e30"), 7), 7);
    assert_int_equal(creel_value_int(creel_value_parse("NaN"), 7), 7);
    assert_int_equal(creel_value_int(creel_value_parse("\"3\""), 7), 7);
    assert_true(creel_value_real(creel_value_parse("true"), 7) == 1);
    assert_false(creel_value_bool(creel_value_parse("0"), true));
    assert_true(creel_value_bool(creel_value_parse("null"), true));
    assert_string_equal(creel_value_text(creel_value_parse("12")), "12");
    assert_null(creel_value_text(creel_value_parse("[]")));
}

static void a_large_map_agrees_with_an_array(void **state)
{
    creel_value *map = creel_map_new();
    int64_t model[400] = {0};
    uint64_t seed = 3;

    for (int64_t round = 1; round < 4000; round++) {
        size_t at = next_random(&seed) % CREEL__COUNT(model);
        const char *key = creel_format("k%zu", at);

        assert_int_equal(creel_value_int(creel_value_get(map, key), 0), model[at]);
        model[at] = next_random(&seed) % 4 ? round : 0;
        if (model[at])
            creel_value_set_int(map, key, round);
        else
            creel_value_remove(map, key);
        assert_null(creel_value_members(map)[creel_value_count(map)]);
    }
}

static void a_pointer_names_one_member(void **state)
{
    const creel_value *root = creel_value_parse("{\"a\":[5,{\"b/c\":6,\"~1\":7}],\"\":8,\"0\":9}");
    static const struct {
        const char *pointer;
        int64_t value;
    } cases[] = {{"/a/0", 5},     {"/a/1/b~1c", 6},
                 {"/a/1/~01", 7}, {"/", 8},
                 {"/0", 9},       {"/a/2", 0},
                 {"/a/00", 0},    {"/a/-", 0},
                 {"/a/0/x", 0},   {"/a/18446744073709551616", 0}};

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_int_equal(creel_value_int(creel_value_at(root, cases[i].pointer), 0),
                         cases[i].value);
    assert_ptr_equal(creel_value_at(root, ""), root);

    creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);
    assert_null(creel_value_at(root, "a/0"));
    assert_string_equal(scope->failure, "the JSON Pointer \"a/0\" does not begin with \"/\"");
    creel__scope_unref(creel__scope_enter(outer));
}

static void json_is_read_as_sites_write_it(void **state)
{
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf {'a': [1, 2,],}\r\n", "{\"a\":[1,2]}"},
        {"null", "null"},
        {"/* a */ [1] // b", "[1]"},
        {"[19.99,3.0,1e21,5e-324,0.30000000000000004]",
         "[19.99,3.0,1e+21,5e-324,0.30000000000000004]"},
        {"[NaN,1e999]", "[null,null]"},
        {"\"\\ud83d\\ude00 \\ud83d \\u0000/\n\x7f\xff\"", "\"😀 \ufffd \\u0000/\\n\\u007f\ufffd\""},
        {"[9223372036854775807,-9223372036854775808]",
         "[9223372036854775807,-9223372036854775808]"},
        {"[9223372036854775808,/*'*/-99999999999999999999,\"\\\"99999999999999999999\"]",
         "[\"9223372036854775808\",\"-99999999999999999999\",\"\\\"99999999999999999999\"]"},
        {"{\"a\":1,\"a\":2}", "{\"a\":2}"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        const creel_value *value = creel_value_parse(cases[i][0]);

        assert_non_null(value);
        assert_string_equal(creel_value_json(value), cases[i][1]);
    }
}

static void malformed_json_names_the_position(void **state)
{
    assert_string_equal(json_error(""), "malformed JSON at byte 0: unexpected end of data");
    assert_string_equal(json_error("[1,2"), "malformed JSON at byte 4: unexpected end of data");
    assert_string_equal(json_error("[1 /* "), "malformed JSON at byte 6: unexpected end of data");
    assert_string_equal(json_error("[1,?]"), "malformed JSON at byte 3: unexpected character");
    assert_string_equal(json_error("{} x"), "malformed JSON at byte 3: text follows the value");
}

static void script_may_follow_a_value_when_asked(void **state)
{
    static const char *const scripts[] = {"{\"a\":1};go()", "[99999999999999999999];go()"};

    for (size_t i = 0; i < CREEL__COUNT(scripts); i++) {
        const char *error = NULL;
        size_t used = 0;
        const creel_value *value =
            creel__json_parse(creel__scope_arena(), creel__span_of(scripts[i]), &used, &error);

        assert_int_equal(creel_value_count(value), 1);
        assert_int_equal(used, strcspn(scripts[i], ";"));
    }
}

static void json_nests_to_its_limit(void **state)
{
    const char *json = "1";

    for (int depth = 0; depth < 256; depth++)
        json = creel_format("[%s]", json);
    assert_string_equal(creel_value_json(creel_value_parse(json)), json);
    assert_non_null(strstr(json_error(creel_format("[%s]", json)), "nesting too deep"));
}

/* Crawl files hold this form, so a change needs a new user_version. */
static void the_packed_form_never_changes(void **state)
{
    static const char expected[] = "\7\1\1k\6\6\0\1\2\2\x81\1\3\0\0\0\0\0\0\xf8\x3f\4\1x\5\1y";
    creel_value *map = creel_map_new(), *list = creel_value_set_list(map, "k");

    creel_value_set_text(list, NULL, NULL);
    creel_value_set_bool(list, NULL, true);
    creel_value_set_int(list, NULL, -65);
    creel_value_set_real(list, NULL, 1.5);
    creel_value_set_text(list, NULL, "x");
    creel_value_set_blob(list, NULL, "y", 1);
    assert_int_equal(packed(map).len, sizeof expected - 1);
    assert_memory_equal(packed(map).data, expected, sizeof expected - 1);
}

static void fill_at_random(creel_value *container, uint64_t *seed, int depth)
{
    for (uint64_t count = next_random(seed) % 6; count; count--) {
        uint64_t bits = next_random(seed);
        const char *key = creel_format("é\"%c", (int)(1 + bits % 127));
        double real;

        memcpy(&real, &bits, sizeof real);
        switch (next_random(seed) % (depth < 3 ? 6 : 4)) {
        case 0:
            creel_value_set_int(container, key, (int64_t)bits / ((int64_t)1 << bits % 63));
            break;
        case 1:
            creel_value_set_real(container, key, isfinite(real) ? real : 0);
            break;
        case 2:
            creel_value_set_text(container, key, bits % 4 ? key : NULL);
            break;
        case 3:
            creel_value_set_bool(container, key, bits & 1);
            break;
        case 4:
            fill_at_random(creel_value_set_list(container, key), seed, depth + 1);
            break;
        default:
            fill_at_random(creel_value_set_map(container, key), seed, depth + 1);
        }
    }
}

static void assert_packs_as(const creel_value *value, creel__span expected)
{
    assert_int_equal(packed(value).len, expected.len);
    assert_memory_equal(packed(value).data, expected.data, expected.len);
}

static void random_values_survive_json_and_packing(void **state)
{
    uint64_t seed = 4;

    for (int round = 0; round < 1000; round++) {
        creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);
        creel_value *map = creel_map_new();

        fill_at_random(map, &seed, 0);

        creel__span bytes = packed(map), whole = bytes;
        creel__span cut = {bytes.data, next_random(&seed) % bytes.len};
        assert_packs_as(creel_value_parse(creel_value_json(map)), bytes);
        assert_packs_as(creel__value_copy(&scope->arena, map), bytes);
        assert_packs_as(creel__value_unpack(&scope->arena, &whole), bytes);
        assert_int_equal(whole.len, 0);
        assert_null(creel__value_unpack(&scope->arena, &cut));
        creel__scope_unref(creel__scope_enter(outer));
    }
}

static void damaged_packing_is_refused(void **state)
{
    static const creel__span cases[] = {
        {"\x08", 1}, {"\4\xff\xff\xff\xff\xff\xff\xff\xff\xff\1", 11}, {"\7\1\1\0\0", 5}};
    creel__span deep = {memset(creel_alloc(100000), CREEL_LIST, 100000), 100000};

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_null(
            creel__value_unpack(creel__scope_arena(), &(creel__span){cases[i].data, cases[i].len}));
    assert_null(creel__value_unpack(creel__scope_arena(), &deep));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_is_accepted_everywhere),
        cmocka_unit_test(an_item_keeps_fields_in_the_order_first_set),
        cmocka_unit_test(a_container_can_be_put_in_itself),
        cmocka_unit_test(numbers_convert_and_text_does_not),
        cmocka_unit_test(a_large_map_agrees_with_an_array),
        cmocka_unit_test(a_pointer_names_one_member),
        cmocka_unit_test(json_is_read_as_sites_write_it),
        cmocka_unit_test(malformed_json_names_the_position),
        cmocka_unit_test(script_may_follow_a_value_when_asked),
        cmocka_unit_test(json_nests_to_its_limit),
        cmocka_unit_test(the_packed_form_never_changes),
        cmocka_unit_test(random_values_survive_json_and_packing),
        cmocka_unit_test(damaged_packing_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
