#include "support/unit.h"
#include "support/url_rules.h"

#include "base/scope.h"
#include "text/url.h"

#include <creel/text.h>

#include <stdlib.h>

static const char *or_none(const char *text)
{
    return text ? text : "(none)";
}

static const char *resolve(const char *base, creel__span link, const char *charset)
{
    creel__arena *arena = creel__scope_arena();
    creel__url from, url;
    bool has_base = base && creel__url_resolve(arena, NULL, creel__span_of(base), NULL, &from);

    return creel__url_resolve(arena, has_base ? &from : NULL, link, charset, &url) ? url.text
                                                                                   : NULL;
}

static creel__url parsed(const char *text)
{
    creel__url url = {0};

    assert_true(creel__url_resolve(creel__scope_arena(), NULL, creel__span_of(text), NULL, &url));
    return url;
}

static const char *canonical(const char *text)
{
    creel__url url = parsed(text);
    creel__buffer out = {0};

    creel__url_canonical(&out, &url);
    return creel__buffer_move(&out, creel__scope_arena());
}

static const char *fingerprint(const char *method, const char *text, const char *body)
{
    creel__url url = parsed(text);
    creel__fingerprint hash = creel__url_fingerprint(&url, method, creel__span_of(body));

    return creel_format("%016llx%016llx", (unsigned long long)hash.high,
                        (unsigned long long)hash.low);
}

static const creel_value *read_cases(const char *path)
{
    char *json = read_vector(path, NULL);
    const creel_value *cases = creel_value_parse(json);

    free(json);
    return cases;
}

static const char *field(const creel_value *row, const char *key)
{
    return creel_value_text(creel_value_get(row, key));
}

static void links_go_where_a_click_would(void **state)
{
    static const char *const cases[][2] = {
        {"", "http://h.example/a/b/c?q"},
        {"#z", "http://h.example/a/b/c?q#z"},
        {"?n=1", "http://h.example/a/b/c?n=1"},
        {"d.html", "http://h.example/a/b/d.html"},
        {"./d", "http://h.example/a/b/d"},
        {"../../../../d?x#y", "http://h.example/d?x#y"},
        {"..", "http://h.example/a/"},
        {"d/%2E%2e/e/.", "http://h.example/a/b/e/"},
        {"/a-long-folder-name/../and/another-long-name", "http://h.example/and/another-long-name"},
        {".hidden", "http://h.example/a/b/.hidden"},
        {"\\d\\e", "http://h.example/d/e"},
        {" \n/d\te f\r\n", "http://h.example/de%20f"},
        {"/é?é '#é`", "http://h.example/%C3%A9?%C3%A9%20%27#%C3%A9%60"},
        {"http:d", "http://h.example/a/b/d"},
        {"https:d", "https://d/"},
        {"//other.example/d", "http://other.example/d"},
        {"HTTPS://Other.Example:443", "https://other.example/"},
        {"http://a@b:c:d@e:0080/", "http://a%40b:c%3Ad@e/"},
        {"http://Straße.example/", "http://xn--strae-oqa.example/"},
        {"http://r3---x.é/", "http://r3---x.xn--9ca/"},
        {"http://XN--a/", "http://xn--a/"},
        {"http://0x7f.1/", "http://127.0.0.1/"},
        {"http://[0:0:0:0:0:FFFF:1.2.3.4]:81/", "http://[::ffff:102:304]:81/"},
        {"http://[bad", NULL},
        {"http://a b/", NULL},
        {"http://a.256/", NULL},
        {"http://a:65536/", NULL},
        {"http://", NULL},
        {"mailto:a@h.example", NULL},
        {"java\nscript:go()", NULL},
        {"ftp://h.example/", NULL},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_string_equal(or_none(creel_url_join("http://h.example/a/b/c?q#f/g", cases[i][0])),
                            or_none(cases[i][1]));
    assert_null(creel_url_join(NULL, "/relative"));
    assert_null(creel_url_join("http://h.example/", NULL));
}

static void only_the_query_takes_the_page_charset(void **state)
{
    static const char *const cases[][3] = {
        {"GBK", "/中?q=中#中", "http://h/%E4%B8%AD?q=%D6%D0#%E4%B8%AD"},
        {"Big5", "?q=中", "http://h/?q=%A4%A4"},
        {"Shift_JIS", "?q=表", "http://h/?q=%95\\"},
        {"EUC-KR", "?q=한", "http://h/?q=%C7%D1"},
        {"windows-1252", "?q=é中&r", "http://h/?q=%E9%26%2320013%3B&r"},
        {"UTF-16LE", "?q=é", "http://h/?q=%C3%A9"},
    };
    creel__buffer form = {0};

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_string_equal(resolve("http://h/", creel__span_of(cases[i][1]), cases[i][0]),
                            cases[i][2]);
    creel__url_form_encode(&form, creel__span_of("中 a&b=*~😀"), "GBK");
    assert_string_equal(creel__buffer_text(&form), "%D6%D0+a%26b%3D*%7E%26%23128512%3B");
    creel__buffer_free(&form);
}

static void a_url_over_the_limit_is_refused(void **state)
{
    char *link = memset(creel_alloc(CREEL__MAX_URL_BYTES + 1), 'a', CREEL__MAX_URL_BYTES);

    assert_null(creel_url_join("http://h/", link));
    assert_non_null(creel_url_join("http://h/", link + strlen("http://h/")));
}

static void the_web_platform_cases_pass(void **state)
{
    size_t checked = 0, wrong = 0;

    CREEL_EACH(row, creel_value_members(read_cases("url/urltestdata.json"))) {
        const char *href = field(row, "href"), *base = field(row, "base");
        creel__span input;

        input.data = creel_value_bytes(creel_value_get(row, "input"), &input.len);
        if (!input.data)
            continue;

        /* A URL of any other scheme has to be refused. */
        const char *expected = creel_regex_test(href, "^https?:") ? href : NULL;
        const char *actual = resolve(base, input, NULL);
        if (strcmp(or_none(actual), or_none(expected)) != 0) {
            print_message("%s on %s: %s, not %s\n", input.data, or_none(base), or_none(actual),
                          or_none(expected));
            wrong++;
        }
        checked++;
    }
    assert_int_equal(wrong, 0);
    assert_true(checked > 800);
}

static void spellings_of_one_url_share_a_fingerprint(void **state)
{
    static const char *const pairs[][2] = {
        {"HTTP://H:80/a/../b#top", "http://h/b"},
        {"http://h/?b=2&&a=1", "http://h/?a=1&b=2"},
        {"http://h/?", "http://h/"},
        {"http://h/?c", "http://h/?c="},
        {"http://h/%7eu%c3%a9%5b", "http://h/~u%C3%A9["},
        {"http://h/?q=a%20b&%75=/x", "http://h/?q=a+b&u=%2Fx"},
    };

    for (size_t i = 0; i < CREEL__COUNT(pairs); i++) {
        assert_string_equal(canonical(pairs[i][0]), pairs[i][1]);
        assert_string_equal(fingerprint("GET", pairs[i][0], NULL),
                            fingerprint("GET", pairs[i][1], NULL));
    }
}

static void what_a_server_can_tell_apart_stays_apart(void **state)
{
    static const char *const pairs[][2] = {
        {"/a%2Fb", "/a/b"},     {"/a%3Bb", "/a;b"},       {"/a%2Bb", "/a+b"},
        {"/a%2520b", "/a%20b"}, {"/%%32%46", "/%2F"},     {"/a/", "/a"},
        {"/A", "/a"},           {"/a//b", "/a/b"},        {"?a=1&a=2", "?a=2&a=1"},
        {"?a=1&a=1", "?a=1"},   {"?a=1;b=2", "?a=1&b=2"}, {"?a=1%26b=2", "?a=1&b=2"},
        {"?a=1%2B2", "?a=1+2"}, {"?a=1%2C2", "?a=1,2"},   {"?a%3D1=2", "?a=1=2"},
        {"?a=%zz", "?a=%25zz"}, {"https://h/", "/"},      {"//u@h/", "/"},
    };

    for (size_t i = 0; i < CREEL__COUNT(pairs); i++)
        assert_string_not_equal(fingerprint("GET", creel_url_join("http://h/", pairs[i][0]), NULL),
                                fingerprint("GET", creel_url_join("http://h/", pairs[i][1]), NULL));
    assert_string_not_equal(fingerprint("GET", "http://h/", ""),
                            fingerprint("POST", "http://h/", ""));
    assert_string_not_equal(fingerprint("POST", "http://h/a", "b"),
                            fingerprint("POST", "http://h/ab", ""));
}

/* Crawl files hold these, so a change needs a new user_version. */
static void fingerprints_never_change(void **state)
{
    assert_string_equal(fingerprint("GET", "http://h/?b=2&a=1", NULL),
                        "196d584323aaaed1b6ded32160e35290");
    assert_string_equal(fingerprint("POST", "http://h/", "a=1"),
                        "f57bcf2491ac5b7462590e3b9c8368cf");
}

static void a_long_query_is_sorted_too(void **state)
{
    const char *rising = "http://h/?a=", *falling = "http://h/?a=";

    for (int i = 0; i < 300; i++) {
        rising = creel_format("%s&p%03d=1", rising, i);
        falling = creel_format("%s&p%03d=1", falling, 299 - i);
    }
    assert_string_equal(canonical(falling), rising);
    assert_string_equal(fingerprint("GET", falling, NULL), fingerprint("GET", rising, NULL));
}

static void the_canonical_form_is_scrapys_but_for_these(void **state)
{
    static const char *const differences[][2] = {
        /* The values of one name keep their order. */
        {"/?a=2&a=1", "/?a=2&a=1"},
        {"/?a[]=2&a[]=1", "/?a%5B%5D=2&a%5B%5D=1"},
        /* Names are sorted as they are written. */
        {"/?é=1&z=2", "/?%C3%A9=1&z=2"},
        /* A separator and its escape differ. */
        {"/?a=1;b=2", "/?a=1;b=2"},
        {"/?a=b=c", "/?a=b=c"},
        {"/?a=1?b=2", "/?a=1%3Fb=2"},
        {"/?u=http://example.org/a?b=c", "/?u=http%3A%2F%2Fexample.org%2Fa%3Fb=c"},
        {"/?a=1,2:3@4", "/?a=1,2%3A3%404"},
        {"/a%2Bb", "/a%2Bb"},
        {"/a%3Ab%40c", "/a%3Ab%40c"},
        {"/a%3Bb", "/a%3Bb"},
        /* So do "%" and "%25". */
        {"/?q=100%", "/?q=100%"},
        {"/?q=%zz", "/?q=%zz"},
        {"/a%25b", "/a%25b"},
        {"/a%2520b", "/a%2520b"},
        /* What a browser never sends makes no difference. */
        {"/a/./b/../c", "/a/c"},
        {"/a/%2e%2e/b", "/b"},
        {"/a\\b", "/a/b"},
        {":80/", "/"},
        {":443/", "/"},
    };
    const creel_value *cases = read_cases("canonical/cases.json");

    assert_true(creel_value_count(cases) > 80);
    CREEL_EACH(row, creel_value_members(cases)) {
        const char *url = field(row, "url"), *expected = field(row, "canonical");

        for (size_t i = 0; i < CREEL__COUNT(differences); i++) {
            const char *origin =
                strcmp(differences[i][0], ":443/") ? "http://example.com" : "https://example.com";

            if (strcmp(url, creel_format("%s%s", origin, differences[i][0])) == 0)
                expected = creel_format("%s%s", origin, differences[i][1]);
        }
        assert_string_equal(canonical(url), expected);
    }
}

static void a_url_comes_apart(void **state)
{
    static const char *const full[] = {
        "https", "u", "p%40", "[::1]", "8443", "https://[::1]:8443", "/a", "b=c", "d"};
    static const char *const bare[] = {"http", NULL, NULL, "h", "80", "http://h", "/", NULL, NULL};
    creel__url url;

    for (creel_url_piece piece = CREEL_URL_SCHEME; piece <= CREEL_URL_FRAGMENT; piece++) {
        assert_string_equal(creel_url_part("https://u:p@@[::1]:8443/a?b=c#d", piece), full[piece]);
        assert_string_equal(or_none(creel_url_part("http://H", piece)), or_none(bare[piece]));
        assert_null(creel_url_part("/a", piece));
        assert_null(creel_url_part(NULL, piece));
    }
    assert_false(creel__url_split("http://h", &url));
    assert_false(creel__url_split("http://h/a\r\nb", &url));
    assert_false(creel__url_split("http://h:x/", &url));
}

static void parameters_are_read_and_set(void **state)
{
    const char *url = "http://h/?a+b=%C3%A9+1&flag&x=%7e&p=1&bad=%ff&p=2#p=3";

    assert_string_equal(creel_url_param(url, "a b"), "é 1");
    assert_string_equal(creel_url_param(url, "flag"), "");
    assert_string_equal(creel_url_param(url, "p"), "1");
    assert_string_equal(creel_url_param(url, "bad"), "\ufffd");
    assert_null(creel_url_param(url, "a"));
    assert_string_equal(creel_url_with_param(url, "p", "x&y"),
                        "http://h/?a+b=%C3%A9+1&flag&x=%7e&p=x%26y&bad=%ff#p=3");
    assert_string_equal(creel_url_with_param("http://h/#f", "p", "1"), "http://h/?p=1#f");
    assert_string_equal(creel_url_with_param("http://h/?p=1&p=2", "p", NULL), "http://h/");
}

static void random_links_keep_the_rules(void **state)
{
    static const char *const pieces[] = {"http://",
                                         "https://",
                                         "//",
                                         "/",
                                         "/",
                                         "/",
                                         "../",
                                         "./",
                                         ".",
                                         "..",
                                         "%2e",
                                         "%2E",
                                         "%",
                                         "%41",
                                         "?",
                                         "#",
                                         "&",
                                         "=",
                                         ":",
                                         "@",
                                         "\\",
                                         " ",
                                         "\t",
                                         "a",
                                         "b",
                                         "0x1",
                                         "7",
                                         "xn--",
                                         "é",
                                         "中",
                                         "[::1]",
                                         ":80",
                                         "'",
                                         "+",
                                         "A",
                                         "\xff",
                                         "a.example",
                                         "u:p@127.0.0.1:8080",
                                         "a-rather-long-segment"};
    uint64_t seed = 1;
    creel__buffer link = {0};

    for (unsigned round = 0; round < 60000; round++) {
        link.len = 0;
        for (uint64_t count = next_random(&seed) % 9; count; count--)
            creel__buffer_add_text(&link, pieces[next_random(&seed) % CREEL__COUNT(pieces)]);

        const char *rule = broken_url_rule(creel__span_of(creel__buffer_text(&link)), round);
        if (rule)
            fail_msg("\"%s\" in round %u breaks: %s", link.data, round, rule);
    }
    creel__buffer_free(&link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_go_where_a_click_would),
        cmocka_unit_test(only_the_query_takes_the_page_charset),
        cmocka_unit_test(a_url_over_the_limit_is_refused),
        cmocka_unit_test(the_web_platform_cases_pass),
        cmocka_unit_test(spellings_of_one_url_share_a_fingerprint),
        cmocka_unit_test(what_a_server_can_tell_apart_stays_apart),
        cmocka_unit_test(fingerprints_never_change),
        cmocka_unit_test(a_long_query_is_sorted_too),
        cmocka_unit_test(the_canonical_form_is_scrapys_but_for_these),
        cmocka_unit_test(a_url_comes_apart),
        cmocka_unit_test(parameters_are_read_and_set),
        cmocka_unit_test(random_links_keep_the_rules),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
