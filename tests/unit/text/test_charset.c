#include "support/unit.h"

#include "base/scope.h"
#include "html/document.h"
#include "text/charset.h"

#include <creel/value.h>

#include <stdlib.h>
#include <unicode/utf8.h>

#define BYTES(literal) ((creel__span){(literal), sizeof(literal) - 1})

static const char *string_of(creel__span text)
{
    return creel__arena_copy(creel__scope_arena(), text.data, text.len);
}

static const char *decoded(creel__span bytes, const char *label, bool expect_damage)
{
    bool damaged = !expect_damage;
    const char *charset = creel__charset_for_label(creel__span_of(label));

    assert_non_null(charset);

    creel__span text = creel__charset_decode(creel__scope_arena(), bytes, charset, &damaged);
    assert_int_equal(damaged, expect_damage);
    return string_of(text);
}

static const char *encoded(const char *text, const char *label)
{
    creel__buffer out = {0};

    creel__charset_encode(&out, creel__span_of(text),
                          creel__charset_for_label(creel__span_of(label)));
    return creel__buffer_move(&out, creel__scope_arena());
}

static const char *declared(creel__span markup)
{
    const char *charset = creel__html_declared_charset(markup);

    return charset ? charset : "none";
}

static creel__page_text page(const char *bytes, const char *content_type, const char *forced,
                             const char *fallback)
{
    return creel__page_decode(creel__scope_arena(), creel__span_of(bytes), content_type, forced,
                              fallback);
}

static void charsets_work_both_ways(void **state)
{
    static const char *const cases[][3] = {
        {"gb2312", "中文镕", "\xd6\xd0\xce\xc4\xe9\x46"},
        {"gb18030", "😀", "\x94\x39\xfc\x36"},
        {"big5", "許功碁", "\xb3\x5c\xa5\x5c\xf9\xd6"},
        {"sjis", "表①ｱ\\~", "\x95\x5c\x87\x40\xb1\\~"},
        {"euc-jp", "日本", "\xc6\xfc\xcb\xdc"},
        {"iso-2022-jp", "日a", "\x1b$BF|\x1b(Ba"},
        {"ks_c_5601-1987", "한똠", "\xc7\xd1\x8c\x63"},
        {"latin1", "é€\xc2\x81", "\xe9\x80\x81"},
        {" KOI8-R\n", "я", "\xd1"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        assert_string_equal(decoded(creel__span_of(cases[i][2]), cases[i][0], false), cases[i][1]);
        assert_string_equal(encoded(cases[i][1], cases[i][0]), cases[i][2]);
    }
    assert_string_equal(decoded(BYTES("\x9d\xef"), "big5", false), "嘅");
    assert_string_equal(decoded(BYTES("\xff\xfe\x61\0"), "utf-16", false), "a");
    assert_string_equal(decoded(BYTES("\0\x61"), "utf-16be", false), "a");
    assert_string_equal(encoded("é😀😀", "latin1"), "\xe9&#128512;&#128512;");
    assert_string_equal(encoded("日😀", "iso-2022-jp"), "\x1b$BF|\x1b(B&#128512;");
}

static void bad_bytes_are_replaced_and_markup_survives(void **state)
{
    assert_string_equal(decoded(BYTES("a\xe4\xb8<p>\xff"), "utf-8", true), "a\ufffd<p>\ufffd");
    assert_string_equal(decoded(BYTES("\xd6<p>\xd6"), "gbk", true), "\ufffd<p>\ufffd");
    assert_string_equal(decoded(BYTES("\xa4<p>"), "big5", true), "\ufffd<p>");
    assert_string_equal(decoded(BYTES("\x95<p>"), "sjis", true), "\ufffd<p>");
    assert_string_equal(decoded(BYTES("\xc7<p>"), "euc-kr", true), "\ufffd<p>");
    assert_string_equal(decoded(BYTES("<p>"), "iso-2022-kr", true), "\ufffd");
    assert_string_equal(decoded(BYTES("\ufffd"), "utf-8", false), "\ufffd");
}

static void text_that_needs_no_conversion_is_lent(void **state)
{
    static const char marked[] = "\xef\xbb\xbf中文", ascii[] = "plain";

    assert_ptr_equal(page(marked, NULL, NULL, NULL).text.data, marked + 3);
    assert_ptr_equal(page(ascii, NULL, "gbk", NULL).text.data, ascii);
}

static void every_label_of_the_standard_decodes(void **state)
{
    char *json = read_vector("whatwg/encodings.json", NULL);
    size_t count = 0;

    CREEL_EACH(group, creel_value_members(creel_value_parse(json))) {
        CREEL_EACH(encoding, creel_value_members(creel_value_get(group, "encodings"))) {
            const char *name = creel_value_text(creel_value_get(encoding, "name"));

            if (strstr("ISO-8859-16 x-user-defined replacement", name))
                continue;
            CREEL_EACH(label, creel_value_members(creel_value_get(encoding, "labels"))) {
                const char *charset =
                    creel__charset_for_label(creel__span_of(creel_value_text(label)));
                bool damaged;

                assert_string_equal(charset, name);
                /* A converter that failed to open would give one character in all. */
                assert_true(creel__charset_decode(creel__scope_arena(), BYTES("\xe0\xe0 text"),
                                                  charset, &damaged)
                                .len > 3);
                count++;
            }
        }
    }
    free(json);
    assert_int_equal(count, 220);
    assert_null(creel__charset_for_label(BYTES("utf-7")));
    assert_null(creel__charset_for_label(BYTES("utf-8\0")));
}

static bool icu_finds_valid(creel__span text)
{
    UChar32 c = 0;

    for (size_t at = 0; at < text.len && c >= 0;)
        U8_NEXT((const uint8_t *)text.data, at, text.len, c);
    return c >= 0;
}

static void the_vector_check_agrees_with_icu(void **state)
{
    static const uint8_t edges[] = {0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                    0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed,
                                    0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff, 'a'};
    const size_t count = sizeof edges;
    uint64_t seed = 5;
    char text[200];

    /* Every four of these, each at a random place, in the middle of the text and at its end. */
    for (size_t choice = 0; choice < count * count * count * count; choice++) {
        size_t at = next_random(&seed) % (sizeof text - 4), len = at + 1 + choice % 4;

        memset(text, 'a', sizeof text);
        for (size_t i = 0, rest = choice; i < 4; i++, rest /= count)
            text[at + i] = (char)edges[rest % count];

        creel__span whole = {text, sizeof text}, cut = {text, len};
        assert_true(creel__is_utf8(whole) == icu_finds_valid((creel__span){text + at, 4}));
        assert_true(creel__is_utf8(cut) == icu_finds_valid((creel__span){text + at, len - at}));
        assert_true(creel__is_ascii(whole) ==
                    !((text[at] | text[at + 1] | text[at + 2] | text[at + 3]) & 0x80));
    }
}

static void random_bytes_always_become_valid_utf8(void **state)
{
    static const char *const charsets[] = {"UTF-8",       "GBK",      "Big5",
                                           "Shift_JIS",   "EUC-KR",   "EUC-JP",
                                           "ISO-2022-JP", "UTF-16LE", "windows-874"};
    creel__arena arena = {0};
    uint64_t seed = 6;

    for (size_t round = 0; round < 4000; round++) {
        uint64_t bytes[] = {next_random(&seed), next_random(&seed)};
        bool damaged;
        creel__span text =
            creel__charset_decode(&arena, (creel__span){(const char *)bytes, 4 + round % 13},
                                  charsets[round % CREEL__COUNT(charsets)], &damaged);

        assert_true(text.len > 0 && icu_finds_valid(text));
    }
    creel__arena_clear(&arena);
}

static void declarations_rank_as_in_a_browser(void **state)
{
    const char *header = "text/html; Charset=\"windows-1251\"", *meta = "<meta charset=gbk>";
    creel__page_text marked = page("\xef\xbb\xbfя", header, NULL, NULL);

    assert_string_equal(marked.charset, "UTF-8");
    assert_string_equal(string_of(marked.text), "я");
    assert_string_equal(page(meta, header, "sjis", "big5").charset, "Shift_JIS");
    assert_string_equal(page(meta, header, NULL, "big5").charset, "windows-1251");
    assert_string_equal(page(meta, "text/html; charset=none", NULL, "big5").charset, "GBK");
    assert_string_equal(page("<p>", NULL, NULL, "big5").charset, "Big5");
    assert_string_equal(page("", NULL, NULL, NULL).charset, "UTF-8");
    assert_true(page("\xe9", NULL, NULL, NULL).damaged);
}

static void only_html_has_a_meta(void **state)
{
    const char *feed = "\n<?xml version='1.0' encoding='big5'?><rss><meta charset='gbk'/></rss>";

    assert_string_equal(page("\"<meta charset=gbk>\"", "application/json", NULL, NULL).charset,
                        "UTF-8");
    assert_string_equal(page("<meta charset=gbk>", "text/plain", NULL, NULL).charset, "UTF-8");
    assert_string_equal(page(feed, "application/rss+xml", NULL, NULL).charset, "Big5");
}

static void a_meta_counts_wherever_it_is_a_tag(void **state)
{
    static const char *const cases[][2] = {
        {"<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=gbk'>", "GBK"},
        {"<meta content='text/html; charset=gbk'>", "none"},
        {"<meta charset=bogus><body><p>text<meta charset=gbk><meta charset=big5>", "GBK"},
        {"<meta charset=utf-16>", "UTF-8"},
        {"<!-- > <meta charset=big5> --><!--><meta charset=gbk>", "GBK"},
        {"<script>'</b><meta charset=big5>'</SCRIPT ><meta charset=gbk>", "GBK"},
        {"<a title='><meta charset=big5>'><meta charset=gbk>", "GBK"},
        {"<metal charset=big5>", "none"},
        {"<script>document.write('<meta charset=gbk>')</script>", "GBK"},
        {"<meta charset=gbk", "none"},
        {"<?xml version='1.0' encoding='gbk'?><html>", "GBK"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        for (int indent = 0; indent < 40; indent++)
            assert_string_equal(
                declared(creel__span_of(creel_format("%*s%s", indent, "", cases[i][0]))),
                cases[i][1]);
    }

    const char *late = creel_format("<script>%3000s</script><meta charset=gbk>\xd6\xd0", "");
    assert_non_null(strstr(page(late, "text/html", NULL, NULL).text.data, ">中"));
    assert_string_equal(
        declared(creel__span_of(creel_format("<textarea>%3000s<meta charset=gbk>", ""))), "none");
}

static void markup_may_end_anywhere(void **state)
{
    static const char markup[] =
        "<?xml?><!x></></a b='>'><!-- --!><title>x</title>< <meta a = \"b\"/><meta charset=gbk>";

    for (size_t len = 0; len < sizeof markup; len++)
        assert_string_equal(declared((creel__span){string_of((creel__span){markup, len}), len}),
                            len == sizeof markup - 1 ? "GBK" : "none");
}

static void the_html5lib_cases_pass(void **state)
{
    static const char *const files[] = {"tests1", "tests2", "test-yahoo-jp"};
    size_t count = 0, wrong = 0;

    for (size_t i = 0; i < CREEL__COUNT(files); i++) {
        char *all = read_vector(creel_format("html5lib/encoding/%s.dat", files[i]), NULL);

        for (const char *data = all; (data = strstr(data, "#data\n")); count++) {
            data += strlen("#data\n");

            const char *end = strstr(data, "\n#encoding\n"), *label = end + strlen("\n#encoding\n");
            const char *expected =
                creel__charset_for_label((creel__span){label, strcspn(label, "\n")});
            const char *markup = string_of((creel__span){data, (size_t)(end - data)});
            const char *actual = page(markup, NULL, NULL, "windows-1252").charset;

            if (strcmp(actual, expected) != 0) {
                print_message("%s, not %s: %.300s\n", actual, expected, markup);
                wrong++;
            }
        }
        free(all);
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(count, 82);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(charsets_work_both_ways),
        cmocka_unit_test(bad_bytes_are_replaced_and_markup_survives),
        cmocka_unit_test(text_that_needs_no_conversion_is_lent),
        cmocka_unit_test(every_label_of_the_standard_decodes),
        cmocka_unit_test(the_vector_check_agrees_with_icu),
        cmocka_unit_test(random_bytes_always_become_valid_utf8),
        cmocka_unit_test(declarations_rank_as_in_a_browser),
        cmocka_unit_test(only_html_has_a_meta),
        cmocka_unit_test(a_meta_counts_wherever_it_is_a_tag),
        cmocka_unit_test(markup_may_end_anywhere),
        cmocka_unit_test(the_html5lib_cases_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
