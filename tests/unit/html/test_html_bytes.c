/* What is read from a page's bytes before they are text: its links, and the marker of a refresh. */
#include "support/html_tree.h"
#include "support/unit.h"
#include "text/charset.h"
#include "text/charset_labels.h"

/* NULL if the scan gave up. */
static const char *findings(creel__arena *arena, creel__span page, const char *charset)
{
    creel__buffer out = {0};
    creel__link_scan scan;

    creel__html_scan_for(arena, page, charset, CREEL__ANCHOR_LINK | CREEL__FRAME_LINK, false,
                         &scan);
    if (scan.needs_text)
        return NULL;
    creel__buffer_printf(&out, "%s;%s;", scan.title ? scan.title : "-",
                         scan.base_href ? scan.base_href : "-");
    for (size_t i = 0; i < scan.count; i++)
        creel__buffer_printf(&out, "%.*s %d;", (int)scan.links[i].href.len, scan.links[i].href.data,
                             scan.links[i].nofollow);
    return creel__buffer_move(&out, arena);
}

static void a_second_byte_is_not_taken_for_ascii(void **state)
{
    creel__arena arena = {0};

    /* The second byte of the first character is a backslash, and of the other a capital A. */
    assert_string_equal(
        findings(&arena,
                 creel__span_of("<title>\x83\x5c &amp; \x83\x41</title><base href='/\x83\x41/'>"
                                "<a href=\"\x83\x5c&eacute;\" rel=nofollow><frame src=\x83\x41>"),
                 "Shift_JIS"),
        "ソ & ア;/ア/;ソé 1;ア 0;");
    creel__arena_clear(&arena);
}

static void the_text_is_needed_for_a_broken_link_or_for_many(void **state)
{
    creel__arena arena = {0};
    creel__link_scan scan;

    creel__html_scan_for(&arena, creel__span_of("<p>\xa4<a href=1>"), "EUC-JP", CREEL__ANCHOR_LINK,
                         false, &scan);
    assert_false(scan.needs_text);
    creel__html_scan_for(&arena, creel__span_of("<a href=\"\xa4\"><a href=\xa4\xa2>"), "EUC-JP",
                         CREEL__ANCHOR_LINK, false, &scan);
    assert_true(scan.needs_text);

    creel__buffer page = {0};
    for (int links = 1; links <= 100; links++) {
        creel__buffer_add_text(&page, "<a href=\xa4\xa2><a href=ascii><a href>");
        creel__html_scan_for(&arena, (creel__span){page.data, page.len}, "EUC-JP",
                             CREEL__ANCHOR_LINK, false, &scan);
        if (links <= 30 || links > 40)
            assert_int_equal(scan.needs_text, links > 40);
    }
    creel__buffer_free(&page);
    creel__arena_clear(&arena);
}

/* Bytes above ASCII stand anywhere, so they make whole characters and broken ones. */
static void write_soup(creel__buffer *page, uint64_t *seed)
{
    static const char *const pieces[] = {
        "<a href=\"", "<a href='", "<a href=", "\">",       "'>",          ">",    " rel=nofollow",
        "<title>",    "</title>",  "<script>", "</script>", "<base href=", "<!--", "-->",
        "&amp;",      "A",         "z",        " ",         "/",           "7"};

    for (uint64_t i = 1 + next_random(seed) % 40; i; i--) {
        creel__buffer_add_text(page, pieces[next_random(seed) % CREEL__COUNT(pieces)]);
        for (uint64_t count = next_random(seed) % 4; count; count--)
            creel__buffer_add_char(page, (char)(0x80 | next_random(seed)));
    }
}

static void bytes_give_what_their_text_gives_in_every_charset(void **state)
{
    uint64_t seed = 6;
    size_t compared = 0;

    for (size_t i = 0; i < CREEL__COUNT(charset_labels); i++) {
        const char *charset = charset_labels[i].name;

        for (int round = 0; round < 40 && creel__charset_keeps_ascii(charset); round++) {
            creel__arena arena = {0};
            creel__buffer page = {0};

            write_soup(&page, &seed);

            creel__span bytes = {page.data, page.len};
            creel__span text = creel__charset_decode(&arena, bytes, charset, NULL);
            const char *early = findings(&arena, bytes, charset);
            const char *late = findings(&arena, text, NULL);

            if (early && strcmp(early, late) != 0)
                fail_msg("%s\nbytes: %s\ntext:  %s", charset, early, late);
            compared += early != NULL;
            creel__buffer_free(&page);
            creel__arena_clear(&arena);
        }
    }
    assert_true(compared > 6000);
}

/* At every position in a block, at the very end of the page, and with each width of vector. */
static void check_marker(const char *markup, bool expected)
{
    const creel__vectors widest = creel__html_vectors;

    for (creel__html_vectors = CREEL__SCALAR; creel__html_vectors <= widest;
         creel__html_vectors++) {
        for (int before = 0; before < 400; before++) {
            creel__buffer page = {0};

            creel__buffer_printf(&page, "%*s%s%*s", before, "", markup, before % 3 * 150, "");
            assert_int_equal(creel__html_may_refresh((creel__span){page.data, page.len}), expected);
            creel__buffer_free(&page);
        }
    }
    creel__html_vectors = widest;
}

static void the_marker_of_a_refresh_is_found_anywhere(void **state)
{
    check_marker("http-equiv=refresh", true);
    check_marker("HTTP-EQUIV\n= 'Refresh", true);
    check_marker("http-equiv=\"content-type\" equiv=\"refresh\"", true);
    check_marker("an equivalent refresh", false);
    check_marker("http-equiv=\"refres", false);
    assert_false(creel__html_may_refresh((creel__span){"equiv=refresh", strlen("equiv=refres")}));
    assert_false(creel__html_may_refresh((creel__span){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_byte_is_not_taken_for_ascii),
        cmocka_unit_test(the_text_is_needed_for_a_broken_link_or_for_many),
        cmocka_unit_test(bytes_give_what_their_text_gives_in_every_charset),
        cmocka_unit_test(the_marker_of_a_refresh_is_found_anywhere),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
