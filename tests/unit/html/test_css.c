#include "html/css.h"
#include "support/queries.h"

#include <stdio.h>

static const char page[] =
    "<!doctype html><html lang=en><div id=top class='a b'>"
    "<h2 id=h>Head</h2><p id=p1 class=x>one <b id=b>bold</b> two</p>"
    "<p id=p2 lang=fr-CA data-k='A b-c'>deux\n  mots</p><span id=s></span><p id=p3 "
    "class=x><!--c--></p>"
    "</div><dl id=dl><dt id=t1>K<dd id=d1><i id=i1>1</i><dt id=t2>L<dd id=d2><i id=i2>2</i></dl>"
    "<table id=t><tr><td id=td colspan=2>cell</table>"
    "<div id=1a class='md:w-1/2 top-[3px]'></div><a id=link href=/x.PDF></a>"
    "<svg id=svg viewBox='0 0 1 1'><linearGradient id=lg /><use id=use xlink:href=#lg /></svg>"
    "<fieldset id=fs disabled><legend><input id=in1 required></legend>"
    "<input id=in2 type=CheckBox checked></fieldset>";

static const char *ids(const creel_node *node, const char *selector)
{
    creel__buffer all = {0};
    creel_node **found = creel_css(node, selector);

    assert_ptr_equal(creel_css_first(node, selector), found[0]);
    CREEL_EACH(element, found) {
        const char *id = creel_node_attr(element, "id");

        creel__buffer_printf(&all, "%s%s", all.len ? " " : "", id ? id : creel_node_name(element));
    }
    return creel__buffer_move(&all, creel__scope_arena());
}

static void each_kind_of_selector_matches(void **state)
{
    static const char *const cases[][2] = {
        {"P.x", "p1 p3"},
        {".X", ""},
        {"#p3, h2, .x", "h p1 p3"},
        {"div.a.b>p b", "b"},
        {"h2 + p", "p1"},
        {"h2 ~ p", "p1 p2 p3"},
        {" p /* why */ > b ", "b"},
        {"[data-k~=A][data-k$='-c'][data-k*=' b'][lang|=fr][DATA-K^=\"A\"]", "p2"},
        {"[data-k='a B-C']", ""},
        {"[data-k='a B-C' i]", "p2"},
        {"[type=checkbox]", "in2"},
        {"[type=checkbox s]", ""},
        {"[href^=''], [href$=''], [href*=''], [class~='']", ""},
        {"p[class!=x]", "p2"},
        {"[colspan=2]", "td"},
        {"#top > :nth-child(2n+1)", "h p2 p3"},
        {"#top > :nth-child( -N + 2 )", "h p1"},
        {"#top > :nth-last-child(even)", "p1 s"},
        {"#top > :nth-child(2 of .x)", "p3"},
        {"#top > :nth-last-child(2 of .x, h2)", "p1"},
        {"#top > :nth-child(99999999999999999999n+1)", "h"},
        {"p:nth-of-type(2), p:nth-last-of-type(3)", "p1 p2"},
        {"#top > :only-of-type", "h s"},
        {"dd > :only-child", "i1 i2"},
        {"#top :first-child, #top > :last-child", "h b p3"},
        {"#top :empty", "s p3"},
        {":root", "html"},
        {":scope > body", "body"},
        {"p:lang(FR)", "p2"},
        {"p:not(.x, :lang(de))", "p2"},
        {":is(dl, p) :where(b, dd > i)", "b i1 i2"},
        {"p:has(b), dt:has(+ dd > #i2), h2:has(~ span)", "h p1 t2"},
        {"div:has(> b)", ""},
        {"p:has(div b)", ""},
        {"p:contains('one bold'), p:contains(\"deux mots\")", "p1 p2"},
        {":link", "link"},
        {":disabled", "fs in2"},
        {":enabled:required", "in1"},
        {":checked:optional", "in2"},
        {"a:hover", ""},
        /* As inspectors write them. */
        {"body > table > tbody > tr > td:nth-child(1)", "td"},
        {"#\\31 a", "1a"},
        {"div.md\\:w-1\\/2.top-\\[3px\\]", "1a"},
        {"svg[viewBox] > linearGradient", "lg"},
        {"[xlink\\:href][xlink|href][*|href][xlink:href]", "use"},
    };
    const creel_node *root = creel_html_parse(page);

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        if (strcmp(ids(root, cases[i][0]), cases[i][1]) != 0)
            fail_msg("%s gave \"%s\" %s", cases[i][0], ids(root, cases[i][0]), take_failure());
}

static void classes_ignore_case_only_in_quirks_mode(void **state)
{
    assert_string_equal(ids(creel_html_parse("<p id=Z class=Big>"), "#z.big"), "Z");
    assert_string_equal(ids(creel_html_parse("<!doctype html><p id=Z class=Big>"), ".big, #z"), "");
}

static void text_and_attributes_come_as_they_are(void **state)
{
    const creel_node *root = creel_html_parse(page);

    assert_string_equal(joined(creel_css_texts(root, "#p1::text")), "one | two");
    assert_string_equal(joined(creel_css_texts(root, "#p1 ::text")), "one |bold| two");
    assert_string_equal(joined(creel_css_texts(root, "#p1 > *::text")), "bold");
    assert_string_equal(joined(creel_css_texts(root, "b::text, #p1::attr(CLASS)")), "x|bold");
    assert_string_equal(creel_css_text(root, "#p2::text"), "deux\n  mots");
    assert_string_equal(creel_css_text(root, "#p2"), "deux mots");
    assert_string_equal(creel_css_text(root, "use::attr(xlink:href)"), "#lg");
    assert_string_equal(creel_css_text(root, "a::attr('href')"), "/x.PDF");
    assert_null(creel_css_text(root, "span::text"));
}

static void a_query_on_a_node_stays_in_it(void **state)
{
    const creel_node *root = creel_html_parse(page);
    const creel_node *first = creel_css_first(root, "#p1"), *term = creel_css_first(root, "dt");

    assert_string_equal(ids(first, "p, b"), "p1 b");
    assert_string_equal(ids(first, "div b, h2 + p"), "");
    assert_string_equal(ids(first, ":is(div b)"), "b");
    assert_string_equal(ids(first, "> b"), "b");
    assert_string_equal(creel_css_text(first, "::attr(id)"), "p1");
    assert_string_equal(ids(term, "+ dd"), "d1");
    assert_string_equal(ids(term, ":scope + dd i, dt"), "t1 i1");
    assert_string_equal(ids(term, "~ dd"), "d1 d2");
    assert_string_equal(ids(creel_css_first(root, "b::text"), "*"), "");
    assert_string_equal(ids(creel_css_first(root, "b::attr(id)"), "::text"), "");
    assert_string_equal(ids(NULL, "p"), "");
}

static void a_malformed_selector_is_named_with_its_position(void **state)
{
    static const char *const cases[][2] = {
        {"", "1: expected a selector"},
        {"a >", "4: expected a selector"},
        {"a,,b", "3: expected a selector"},
        {"é[x", "4: expected \"]\""},
        {"a[x='y]", "8: expected a closing quote"},
        {"a[href=/x]", "8: expected a quoted value"},
        {"a:frist-child", "2: unknown pseudo-class \":frist-child\""},
        {"a:text", "two colons"},
        {".tile.md:flex a", "put a backslash before it"},
        {"a::before", "4: expected ::text"},
        {"a::text b", "9: expected a comma"},
        {":not(a::text)", "7: ::text and ::attr() belong at the very end"},
        {":has()", "6: expected a selector"},
        {"li:nth-child(2n+)", "17: expected a number"},
        {"a)", "2: expected a comma"},
        {".", "2: expected a name"},
        {"//a", "is this XPath?"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        assert_null(creel_css(NULL, cases[i][0])[0]);

        const char *failure = take_failure();
        assert_contains(failure, creel_format("\"%s\" at position", cases[i][0]));
        assert_contains(failure, cases[i][1]);
        assert_string_equal(creel__css_check(creel__scope_arena(), cases[i][0]), failure);
    }
    assert_null(creel__css_check(creel__scope_arena(), "a"));
}

static const char *repeated(const char *text, int times)
{
    creel__buffer all = {0};

    while (times--)
        creel__buffer_add_text(&all, text);
    return creel__buffer_move(&all, creel__scope_arena());
}

static void a_selector_past_the_limits_is_refused(void **state)
{
    creel__arena *arena = creel__scope_arena();

    assert_contains(creel__css_check(arena, repeated(":not(", 40)), "nested");
    assert_contains(creel__css_check(arena, repeated("a ", 600)), "512 parts");
    assert_contains(creel__css_check(arena, repeated(".a", 9000)), "longer than");
}

static void the_owner_hears_of_each_query(void **state)
{
    const creel_node *root = creel_html_parse(page);

    creel_css_text(root, "p");
    creel_css(root, "video");
    creel_xpath(root, "//p");
    assert_string_equal(take_queries(), "p:1|video:0|//p:1");
}

static void the_cache_is_keyed_by_text_and_survives_overflow(void **state)
{
    const creel_node *root = creel_html_parse(page);
    char selector[32];

    for (int i = 0; i < 1500; i++) {
        snprintf(selector, sizeof selector, "#p%d, .n%d", i % 3 + 1, i);
        assert_string_equal(ids(root, selector), creel_format("p%d", i % 3 + 1));
    }
    assert_string_equal(creel_css_text(creel_css_first(root, "b"), "b"), "bold");
    assert_null(creel_xpath_text(creel_css_first(root, "b"), "b"));
}

static size_t count(const creel_node *root, const char *selector)
{
    size_t found = 0;

    for (creel_node **nodes = creel_css(root, selector); nodes[found];)
        found++;
    return found;
}

/* Without remembered answers, the deep cases would not end in a lifetime. */
static void long_lists_and_deep_trees_are_matched(void **state)
{
    const creel_node *list = creel_html_parse(creel_format("<ul>%s", repeated("<li>x<p>", 10000)));
    const creel_node *deep = creel_html_parse(repeated("<div>", 200));

    assert_int_equal(count(list, "h2 ~ li ~ li, li:has(~ h2), ul:has(> b) > li"), 0);
    assert_int_equal(count(list, "li:nth-child(2n):nth-last-of-type(odd)"), 5000);
    assert_int_equal(count(list, "ul:contains(x) > :nth-child(4n of li)"), 2500);
    assert_int_equal(count(deep, creel_format("p %s", repeated("div ", 30))), 0);
    assert_int_equal(count(deep, creel_format("div:has(%s p)", repeated("div ", 30))), 0);
    assert_int_equal(count(deep, repeated("div ", 30)), 171);
}

static const char *pick(uint64_t *seed, const char *const *choices)
{
    size_t n = 1;

    while (choices[n])
        n++;
    return choices[next_random(seed) % n];
}

/* A random compound selector, and an XPath predicate that means the same. */
static void add_compound(uint64_t *seed, creel__buffer *css, creel__buffer *xpath, int depth)
{
    static const char *const tests[][2] = {
        {"", ""},
        {".k", "[@class]"},
        {":first-child", "[not(preceding-sibling::*)]"},
        {":nth-child(3n+2)", "[count(preceding-sibling::*) mod 3 = 1]"},
        {":nth-last-child(odd of .k)", "[@class][count(following-sibling::*[@class]) mod 2 = 0]"},
        {":empty", "[not(node())]"},
        {":contains(tt)", "[contains(., 'tt')]"},
    };
    static const char *const forward[][2] = {{"", "descendant::"},
                                             {">", "child::"},
                                             {"+", "following-sibling::*[1]/self::"},
                                             {"~", "following-sibling::"}};
    const char *name = pick(seed, CREEL_LIST("a", "b", "*"));
    size_t choice = next_random(seed) % (CREEL__COUNT(tests) + (depth ? 4 : 0));

    creel__buffer_add_text(css, name);
    creel__buffer_add_text(xpath, name);
    if (choice < CREEL__COUNT(tests)) {
        creel__buffer_add_text(css, tests[choice][0]);
        creel__buffer_add_text(xpath, tests[choice][1]);
        return;
    }

    const char *const *axis = forward[next_random(seed) % 4];
    bool has = choice % 2;

    creel__buffer_printf(css, has ? ":has(%s" : ":not(", axis[0]);
    creel__buffer_printf(xpath, has ? "[(%s" : "[not(self::", axis[1]);
    add_compound(seed, css, xpath, depth - 1);
    creel__buffer_add_text(css, ")");
    creel__buffer_add_text(xpath, ")]");
}

static const creel_node *random_tree(uint64_t *seed)
{
    creel__buffer xml = {0};

    creel__buffer_add_text(&xml, "<r>");
    for (int i = 0; i < 150; i++)
        creel__buffer_add_text(&xml, pick(seed, CREEL_LIST("<a>", "<b class='k'>", "<a class='k'/>",
                                                           "<b/>", "<b/>", "</a>", "</b>", "t")));
    if (next_random(seed) % 2)
        creel__buffer_printf(&xml, "</a></b>%s", repeated("<a/><b class='k'/>", 30));
    return creel_xml_parse(creel__buffer_move(&xml, creel__scope_arena()));
}

/* Both ways of matching, with and without remembered answers, must agree with libxml2. */
static void random_selectors_agree_with_xpath(void **state)
{
    static const char *const combinators[][2] = {{" ", "/descendant::"},
                                                 {">", "/"},
                                                 {"+", "/following-sibling::*[1]/self::"},
                                                 {"~", "/following-sibling::"}};
    const creel_node *tree = NULL;
    uint64_t seed = 3;
    size_t matched = 0;

    for (int round = 0; round < 600; round++) {
        creel__buffer css = {0}, xpath = {0};

        if (round % 20 == 0)
            tree = random_tree(&seed);
        creel__buffer_add_text(&xpath, "//");
        add_compound(&seed, &css, &xpath, 2);
        for (uint64_t more = next_random(&seed) % 3; more--;) {
            const char *const *combinator = combinators[next_random(&seed) % 4];

            creel__buffer_add_text(&css, combinator[0]);
            creel__buffer_add_text(&xpath, combinator[1]);
            add_compound(&seed, &css, &xpath, 2);
        }

        const char *selector = creel__buffer_move(&css, creel__scope_arena());
        creel_node **expected = creel_xpath(tree, creel__buffer_move(&xpath, creel__scope_arena()));
        creel_node **found = creel_css(tree, selector), **all = creel_css(tree, "*");
        const creel__css_selector *compiled = creel__query_require(&creel__css_language, selector);
        creel__css_matcher matcher = {.document = creel__document_of(tree),
                                      .scope = creel__xml_node(tree),
                                      .moves_before_memo = round % 50};

        for (; *all; all++) {
            bool wanted = *all == *expected;

            if (wanted != (*all == *found) ||
                wanted != creel__css_matches(&matcher, compiled->first, creel__xml_node(*all)))
                fail_msg("%s differs on %s", selector, creel_node_html(tree));
            expected += wanted;
            found += wanted;
            matched += wanted;
        }
        assert_true(!*expected && !*found);
        creel__css_matcher_clear(&matcher);
    }
    assert_true(matched > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(each_kind_of_selector_matches),
        SCOPED_TEST(classes_ignore_case_only_in_quirks_mode),
        SCOPED_TEST(text_and_attributes_come_as_they_are),
        SCOPED_TEST(a_query_on_a_node_stays_in_it),
        SCOPED_TEST(a_malformed_selector_is_named_with_its_position),
        SCOPED_TEST(a_selector_past_the_limits_is_refused),
        SCOPED_TEST(the_owner_hears_of_each_query),
        SCOPED_TEST(the_cache_is_keyed_by_text_and_survives_overflow),
        SCOPED_TEST(long_lists_and_deep_trees_are_matched),
        SCOPED_TEST(random_selectors_agree_with_xpath),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
