/* The link scan: what it finds, and that the tree agrees. */
#include "support/html_tree.h"
#include "support/unit.h"

/* Long enough for the vector code to run over the markup on either side of it. */
static const char filler[] =
    "<hr class=\"one two three four five six seven eight nine ten eleven twelve\">";

static void check_scan(const char *markup, bool with_anchor_text, const char *expected)
{
    /* Every position in a block of 64 bytes. */
    for (int shift = 0; shift < 64; shift++) {
        creel__buffer page = {0}, actual = {0};

        creel__buffer_printf(&page, "%*s%s%s%s", shift, "", filler, markup, filler);
        write_scan(&actual, (creel__span){page.data, page.len}, with_anchor_text);
        assert_string_equal(creel__buffer_text(&actual), expected);
        creel__buffer_free(&page);
        creel__buffer_free(&actual);
    }
}

static void links_come_in_source_order(void **state)
{
    check_scan(
        "<a href=1><A\nHREF='2?a&amp;b&copy=3' href=no><a name=x><area href=\"\"><link href=no>"
        "<abbr href=no><a href=\"http://[bad\"><a/href=4>",
        false, "1;2?a&b&copy=3;;http://[bad;4;");
}

static void an_empty_page_has_nothing(void **state)
{
    creel__buffer actual = {0};

    write_scan(&actual, (creel__span){0}, true);
    assert_int_equal(actual.len, 0);
}

static void nofollow_is_a_word_of_rel(void **state)
{
    check_scan("<a href=1 rel='me NoFollow'><a href=2 rel=nofollowed><a rel=ugc,nofollow href=3>",
               false, "1 nofollow;2;3 nofollow;");
}

static void what_only_looks_like_a_link_is_passed_over(void **state)
{
    static const char *const hiders[] = {"script", "style",   "textarea", "xmp",
                                         "iframe", "noembed", "noframes"};

    for (size_t i = 0; i < CREEL__COUNT(hiders); i++) {
        creel__buffer page = {0};

        creel__buffer_printf(&page, "<%s><a href=no></%s><a href=1>", hiders[i], hiders[i]);
        check_scan(creel__buffer_text(&page), false, "1;");
        creel__buffer_free(&page);
    }
    check_scan("<!-- > <a href=no> --><?x <a href=no><a href=1><plaintext><a href=no>", false,
               "1;");
    check_scan("<p x=\"> <a href=no>\" y = '><a href=no>'><p <a href=no><a href=1>", false, "1;");
    check_scan("<p a=b\"c d=\" ><a href=no>\"><p x=it's><a href=1></p x='><a href=no>'>", false,
               "1;");
    check_scan("<noscript><a href=1></noscript><template><a href=2></template>", false, "1;2;");
}

static void the_first_title_and_base_count(void **state)
{
    check_scan("<template><title>no</title><base href=no></template><base target=x>"
               "<title> A\n&amp; <b> </title><base href='/x/'><title>no</title><base href=no>",
               false, "title=A & <b>;base=/x/;");
    check_scan("<title></title>text", false, "title=;");
}

static void a_late_base_is_honoured(void **state)
{
    creel__buffer page = {0};

    while (page.len < 5000)
        creel__buffer_add_text(&page, "<meta name=\"a\" content=\"b\">");
    creel__buffer_add_text(&page, "<base href=\"/x/\">");
    check_scan(creel__buffer_text(&page), false, "base=/x/;");
    creel__buffer_free(&page);
}

static void svg_and_mathml_swallow_nothing(void **state)
{
    check_scan("<svg><title/><style/><a href=1 /></svg><title>T</title>", false, "title=T;1;");
    check_scan("<svg/><title>T</title><math><script/></math><a href=1>", false, "title=T;1;");
    check_scan("<svg><title>icon</title><![CDATA[><a href=no>]]></svg><a href=1>", false, "1;");
    check_scan("<svg><foreignObject><style><a href=no></style></foreignObject><style/><a href=1>",
               false, "1;");
    check_scan("<svg><g><p><script><a href=no></script><a href=1>", false, "1;");
    check_scan("<span><svg><g></span><script><a href=no></script><a href=1>", false, "1;");
    check_scan("<svg></path><script/><a href=1>", false, "1;");
}

static void anchor_text_is_gathered_on_request(void **state)
{
    check_scan("<a href=1> A <b>&amp;\n b</b> </a>no<area href=2>no<a href=3><div>c</div>d</a>",
               true, "1 'A & b';2 '';3 'cd';");
    check_scan("<a href=1>a<a href=2>b<a name=x>no</a><li><a href=3>c</li>no<a href=4>d", true,
               "1 'a';2 'b';3 'c';4 'd';");
}

static void compare_with_tree(creel__span page)
{
    creel__arena arena = {0};
    creel__buffer built = {0}, scanned = {0};
    creel__link_scan scan;

    creel__html_scan(&arena, page, false, &scan);
    write_scanned_links(&scanned, &scan);
    write_tree_links(&built, (const xmlNode *)creel__html_parse(&arena, page));
    if (strcmp(creel__buffer_text(&built), creel__buffer_text(&scanned)) != 0)
        fail_msg("%.*s\ntree:\n%s\nscan:\n%s", (int)page.len, page.data, built.data, scanned.data);
    creel__buffer_free(&built);
    creel__buffer_free(&scanned);
    creel__arena_clear(&arena);
}

static void the_scan_keeps_links_that_the_tree_drops(void **state)
{
    static const char *const pages[] = {
        "<frameset><a href=1>", "<template><col><a href=1>",
        "<select><selectedcontent><a href=1></a></selectedcontent><option>x"};

    for (size_t i = 0; i < CREEL__COUNT(pages); i++) {
        creel__span page = {pages[i], strlen(pages[i])};
        creel__arena arena = {0};
        creel__buffer built = {0};

        write_tree_links(&built, (const xmlNode *)creel__html_parse(&arena, page));
        assert_int_equal(built.len, 0);
        check_scan(pages[i], false, "1;");
        creel__arena_clear(&arena);
    }
}

static void any_html_soup_gives_the_links_of_the_tree(void **state)
{
    static const char *const pieces[] = {
        "<table>",     "</table>", "<td>",      "<tr>",       "<select>",    "<option>",
        "</select>",   "<b>",      "</b>",      "<p>",        "</a>",        "<template>",
        "</template>", "<script>", "</script>", "<textarea>", "</textarea>", "<noscript>",
        "</noscript>", "<!--",     "-->",       "<p x=\"",    "\">",         "<p x='",
        "'>",          "<",        "text",      "</body>",    "<head>",      "<caption>"};
    uint64_t seed = 3;

    for (int round = 0; round < 3000; round++) {
        creel__buffer page = {0};

        for (int i = 0; i < 50; i++) {
            if (next_random(&seed) % 4 == 0)
                creel__buffer_printf(&page, "<a href=%d>", i);
            creel__buffer_add_text(&page, pieces[next_random(&seed) % CREEL__COUNT(pieces)]);
        }
        compare_with_tree((creel__span){page.data, page.len});
        creel__buffer_free(&page);
    }
}

/* Most of each anchor is plain, so that a single oddity decides how it is read. */
static void write_anchor(creel__buffer *page, uint64_t *seed)
{
    static const char *const names[] = {"href", "rel", "class", "hreflang", "r", "data-href"};
    static const char *const values[] = {
        "",
        "/a",
        "nofollow",
        "?a=1&amp;b&copy=2",
        "a\rb",
        " href=",
        "'",
        ">",
        "<a href=no>",
        "a value so long that it runs on from one block of 64 bytes into the next"};
    static const char *const oddities[] = {" ", "\n", "/", "=", "\"", "'", ">", "<", "H", " href"};

    creel__buffer_add_text(page, "<a");
    for (uint64_t count = next_random(seed) % 6; count; count--) {
        const char *name = names[next_random(seed) % CREEL__COUNT(names)];
        const char *value = values[next_random(seed) % CREEL__COUNT(values)];
        const char *const pieces[] = {" ", name, "=", "\"", value, "\"", NULL};

        CREEL_EACH(piece, pieces) {
            uint64_t roll = next_random(seed) % (40 * CREEL__COUNT(oddities));

            if (roll != CREEL__COUNT(oddities))
                creel__buffer_add_text(page, piece);
            if (roll < CREEL__COUNT(oddities))
                creel__buffer_add_text(page, oddities[roll]);
        }
    }
    creel__buffer_add_text(page, ">x</a>");
}

static void anchors_are_read_alike_with_and_without_vectors(void **state)
{
    uint64_t seed = 5;

    for (int round = 0; round < 3000; round++) {
        creel__buffer page = {0};

        for (int i = 0; i < 8; i++)
            write_anchor(&page, &seed);

        const char *fault = vector_fault((creel__span){page.data, page.len});
        if (fault)
            fail_msg("vectors change the %s of %s", fault, creel__buffer_text(&page));
        creel__buffer_free(&page);
    }
}

static void a_rel_past_the_limit_on_attributes_is_ignored_by_every_reader(void **state)
{
    creel__buffer page = {0};

    creel__buffer_add_text(&page, "<a");
    for (int i = 0; i < CREEL__HTML_MAX_ATTRIBUTES; i++)
        creel__buffer_printf(&page, " %c%c=\"\"", 'a' + i / 26, 'a' + i % 26);
    creel__buffer_add_text(&page, " rel=\"nofollow\" href=\"1\">");
    check_scan(creel__buffer_text(&page), false, "1;");
    creel__buffer_free(&page);
}

/* Writes elements that nest properly, each of a kind that can stand in its parent. */
static void write_nested(creel__buffer *page, uint64_t *seed, creel__namespace space, int depth)
{
    static const struct {
        const char *name;
        creel__namespace inside;
    } kinds[3][5] = {
        {{"div", CREEL__HTML},
         {"template", CREEL__HTML},
         {"x-y", CREEL__HTML},
         {"svg", CREEL__SVG},
         {"math", CREEL__MATHML}},
        {{"g", CREEL__SVG},
         {"svg", CREEL__SVG},
         {"style", CREEL__SVG},
         {"title", CREEL__HTML},
         {"foreignObject", CREEL__HTML}},
        {{"mrow", CREEL__MATHML},
         {"script", CREEL__MATHML},
         {"annotation-xml", CREEL__MATHML},
         {"mi", CREEL__HTML},
         {"mtext", CREEL__HTML}},
    };

    for (uint64_t count = next_random(seed) % 4; count && depth; count--) {
        uint64_t kind = next_random(seed) % CREEL__COUNT(*kinds);

        /* Which of these is a link depends on the namespace. */
        creel__buffer_printf(page,
                             "<xmp><area href=x%zu /></xmp><![CDATA[><area href=c%zu />]]><%s>",
                             page->len, page->len, kinds[space][kind].name);
        write_nested(page, seed, kinds[space][kind].inside, depth - 1);
        creel__buffer_printf(page, "</%s>", kinds[space][kind].name);
    }
}

static void well_nested_foreign_content_gives_the_links_of_the_tree(void **state)
{
    uint64_t seed = 4;

    for (int round = 0; round < 1000; round++) {
        creel__buffer page = {0};

        write_nested(&page, &seed, CREEL__HTML, 6);
        compare_with_tree((creel__span){creel__buffer_text(&page), page.len});
        creel__buffer_free(&page);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_come_in_source_order),
        cmocka_unit_test(an_empty_page_has_nothing),
        cmocka_unit_test(nofollow_is_a_word_of_rel),
        cmocka_unit_test(what_only_looks_like_a_link_is_passed_over),
        cmocka_unit_test(the_first_title_and_base_count),
        cmocka_unit_test(a_late_base_is_honoured),
        cmocka_unit_test(svg_and_mathml_swallow_nothing),
        cmocka_unit_test(anchor_text_is_gathered_on_request),
        cmocka_unit_test(the_scan_keeps_links_that_the_tree_drops),
        cmocka_unit_test(any_html_soup_gives_the_links_of_the_tree),
        cmocka_unit_test(anchors_are_read_alike_with_and_without_vectors),
        cmocka_unit_test(a_rel_past_the_limit_on_attributes_is_ignored_by_every_reader),
        cmocka_unit_test(well_nested_foreign_content_gives_the_links_of_the_tree),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
