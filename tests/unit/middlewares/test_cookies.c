#include "support/unit.h"

#include "middlewares/support/common.h"
#include "middlewares/support/cookie_jars.h"
#include "middlewares/support/http_date.h"

#define NOW 1420070400 /* the start of 2015, when the public cases' dates were still to come */
#define SHOP "http://www.shop.co.uk/a/b"

static creel__jars jars;
static int saves, removals;

static void count_change(const creel__cookie *cookie, bool removed, void *data)
{
    ++*(removed ? &removals : &saves);
}

static int empty_the_jars(void **state)
{
    creel__jars_clear(&jars);
    jars = (creel__jars){.changed = count_change};
    saves = removals = 0;
    return 0;
}

static bool receive_at(const char *url, const char *header, int64_t now)
{
    creel__cookie cookie;

    if (!creel__cookie_from_header(header, creel_url_join(NULL, url), now, &cookie))
        return false;
    cookie.jar = "";
    creel__jars_put(&jars, &cookie, now);
    return true;
}

static bool receive(const char *url, const char *header)
{
    return receive_at(url, header, NOW);
}

static const char *sent_at(const char *url, int64_t now)
{
    return creel__cookies_join("", creel__jars_match(&jars, "", creel_url_join(NULL, url), now));
}

static const char *sent(const char *url)
{
    return sent_at(url, NOW);
}

static const char *text_at(const creel_value *value, const char *key)
{
    return creel_value_text(creel_value_get(value, key));
}

static void public_parser_cases_pass(void **state)
{
    char *json = read_vector("cookies/parser.json", NULL);
    const creel_value *cases = creel_value_parse(json);
    int ran = 0;

    CREEL_EACH(one, creel_value_members(cases)) {
        const char *name = text_at(one, "test"), *expected = "", *to = text_at(one, "sent-to");
        const char *from = "http://home.example.org:8888/cookie-parser?test";

        if (strncmp(name, "DISABLED", 8) == 0 || strncmp(name, "OPTIONAL", 8) == 0)
            continue;
        empty_the_jars(NULL);
        CREEL_EACH(header, creel_value_members(creel_value_get(one, "received")))
            receive(from, creel_value_text(header));
        CREEL_EACH(pair, creel_value_members(creel_value_get(one, "sent")))
            expected = creel_format("%s%s%s=%s", expected, *expected ? "; " : "",
                                    text_at(pair, "name"), text_at(pair, "value"));

        const char *got = sent(creel_url_join(from, to ? to : "/cookie-parser-result?test"));
        if (strcmp(got, expected) != 0)
            fail_msg("%s: sent \"%s\", not \"%s\"", name, got, expected);
        ran++;
    }
    assert_true(ran > 200);
    free(json);
}

static const char *date_of(const char *text)
{
    int64_t seconds;
    char *spelt = creel_alloc(40);

    if (!creel__http_date(text, strlen(text), &seconds))
        return "none";
    strftime(spelt, 40, "%a, %d %b %Y %H:%M:%S GMT", gmtime(&(time_t){seconds}));
    return spelt;
}

static void check_dates_in(const char *path)
{
    char *json = read_vector(path, NULL);
    const creel_value *cases = creel_value_parse(json);

    assert_true(creel_value_count(cases) > 10);
    CREEL_EACH(one, creel_value_members(cases)) {
        const char *expected = text_at(one, "expected");

        assert_string_equal(date_of(text_at(one, "test")), expected ? expected : "none");
    }
    free(json);
}

static void public_date_cases_pass(void **state)
{
    check_dates_in("cookies/dates.json");
    check_dates_in("cookies/dates-bsd.json");
}

static void dates_come_in_three_formats(void **state)
{
    const char *expected = "Tue, 04 Mar 1997 05:06:07 GMT";

    assert_string_equal(date_of(expected), expected);
    assert_string_equal(date_of("Tuesday, 04-Mar-97 05:06:07 GMT"), expected);
    assert_string_equal(date_of("Tue Mar  4 05:06:07 1997"), expected);
    assert_string_equal(date_of("30 Feb 2020 00:00:00"), "none");
    assert_string_equal(date_of("1 Feb 2020 24:00:00"), "none");
    assert_string_equal(date_of(""), "none");
}

static void a_cookie_stays_within_its_site(void **state)
{
    assert_true(receive(SHOP, "host=1; Path=/"));
    assert_true(receive(SHOP, "site=1; Path=/; Domain=.SHOP.co.uk"));
    assert_false(receive(SHOP, "x=1; Domain=co.uk"));
    assert_false(receive(SHOP, "x=1; Domain=other.co.uk"));
    assert_false(receive(SHOP, "x=1; Domain=op.co.uk"));
    assert_false(receive("http://10.0.0.1/", "x=1; Domain=0.0.1"));
    assert_true(receive("http://localhost:81/", "local=1; Domain=localhost"));
    assert_string_equal(sent("http://www.shop.co.uk:8080/"), "host=1; site=1");
    assert_string_equal(sent("http://a.www.shop.co.uk/"), "site=1");
    assert_string_equal(sent("http://myshop.co.uk/"), "");
    assert_string_equal(sent("http://localhost/"), "local=1");
    assert_null(creel__jars_match(&jars, "another jar", SHOP, NOW));
}

static void paths_and_secure_narrow_a_cookie(void **state)
{
    receive(SHOP, "root=1; Path=/");
    receive(SHOP, "folder=1");
    receive(SHOP, "safe=1; Secure; Path=/");
    receive(SHOP, "root=2; Path=/");
    assert_string_equal(sent("http://www.shop.co.uk/a?x"), "folder=1; root=2");
    assert_string_equal(sent("https://www.shop.co.uk/ab"), "root=2; safe=1");
}

static void cookies_expire(void **state)
{
    receive(SHOP, "a=1; Max-Age=10; Expires=Wed, 01 Jan 2031 00:00:00 GMT");
    receive(SHOP, "b=1; Max-Age=99999999999999999999999");
    assert_string_equal(sent_at(SHOP, NOW + 9), "a=1; b=1");
    assert_string_equal(sent_at(SHOP, NOW + 10), "b=1");
    receive(SHOP, "b=; Expires=Thu, 01 Jan 1970 00:00:00 GMT");
    assert_string_equal(sent(SHOP), "a=1");
    assert_int_equal(removals, 1);
}

static void a_renewed_cookie_is_saved_once_a_minute(void **state)
{
    for (int second = 0; second < 100; second++)
        receive_at(SHOP, "id=1; Max-Age=3600", NOW + second);
    assert_int_equal(saves, 2);
    receive_at(SHOP, "id=2; Max-Age=3600", NOW + 100);
    assert_int_equal(saves, 3);
}

static void a_site_and_the_whole_are_bounded(void **state)
{
    const char *large = creel_format("big=%04000d", 0);

    for (int i = 0; i < 200; i++)
        receive(creel_format("http://n%d.shop.co.uk/", i), "a=1");
    assert_int_equal(saves - removals, CREEL__COOKIES_PER_SITE);
    assert_string_equal(sent("http://n0.shop.co.uk/"), "");
    assert_false(receive(SHOP, creel_format("big=%05000d", 0)));

    for (int i = 0; i < 9000; i++) {
        receive(creel_format("http://site%d.test/", i), large);
        assert_string_equal(sent("http://n199.shop.co.uk/"), "a=1");
    }
    assert_true(jars.bytes <= CREEL__COOKIE_BYTES);
    assert_string_equal(sent("http://site0.test/"), "");
    assert_string_equal(sent("http://site8999.test/"), large);
}

static void a_header_set_by_hand_wins(void **state)
{
    receive(SHOP, "id=jar");
    receive(SHOP, "d=jar");
    assert_string_equal(
        creel__cookies_join("x=1; id=hand", creel__jars_match(&jars, "", SHOP, NOW)),
        "x=1; id=hand; d=jar");
}

static void cookies_txt_lines_are_read(void **state)
{
    creel__cookie cookie;

    assert_int_equal(
        creel__cookie_from_line("#HttpOnly_.Shop.test\tTRUE\t/\tTRUE\t0\tid\t7\r\n", &cookie),
        CREEL__COOKIE_READ);
    assert_string_equal(cookie.domain, "shop.test");
    assert_string_equal(cookie.value, "7");
    assert_true(cookie.secure && !cookie.host_only && cookie.expires == CREEL__SESSION_COOKIE);
    assert_int_equal(creel__cookie_from_line("a.test\tFALSE\t/\tFALSE\t12.5\tempty\n", &cookie),
                     CREEL__COOKIE_READ);
    assert_true(cookie.host_only && cookie.expires == 12 && !*cookie.value);
    assert_int_equal(creel__cookie_from_line("# a comment\n", &cookie), CREEL__COOKIE_ABSENT);
    assert_int_equal(creel__cookie_from_line(" \r\n", &cookie), CREEL__COOKIE_ABSENT);
    assert_int_equal(creel__cookie_from_line("id=7\n", &cookie), CREEL__COOKIE_MALFORMED);
}

#define JAR_TEST(name) cmocka_unit_test_setup_teardown(name, empty_the_jars, empty_the_jars)

int main(void)
{
    const struct CMUnitTest tests[] = {
        JAR_TEST(public_parser_cases_pass),
        cmocka_unit_test(public_date_cases_pass),
        cmocka_unit_test(dates_come_in_three_formats),
        JAR_TEST(a_cookie_stays_within_its_site),
        JAR_TEST(paths_and_secure_narrow_a_cookie),
        JAR_TEST(cookies_expire),
        JAR_TEST(a_renewed_cookie_is_saved_once_a_minute),
        JAR_TEST(a_site_and_the_whole_are_bounded),
        JAR_TEST(a_header_set_by_hand_wins),
        cmocka_unit_test(cookies_txt_lines_are_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
