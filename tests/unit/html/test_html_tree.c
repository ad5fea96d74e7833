/* Tree construction: its rules, and its limits. */
#include "support/html_tree.h"
#include "support/unit.h"

#define SPAN(literal) ((creel__span){literal, sizeof(literal) - 1})
#define PAGE(page, expected) check_children(parse(SPAN(page)), expected)
#define BODY(page, expected) check_children(parse(SPAN(page))->last->last, expected)

static creel__arena arena;

static int clear_arena(void **state)
{
    creel__arena_clear(&arena);
    return 0;
}

static const xmlNode *parse(creel__span page)
{
    const xmlNode *root = (const xmlNode *)creel__html_parse(&arena, page);

    if (tree_fault(root))
        fail_msg("%s in the tree of %.*s", tree_fault(root), (int)page.len, page.data);
    return root;
}

static void check_children(const xmlNode *parent, const char *expected)
{
    creel__buffer actual = {0};

    write_tree_briefly(&actual, parent);
    assert_string_equal(creel__buffer_move(&actual, &arena), expected);
}

static const creel__document *document_of(creel__span page)
{
    return creel__document_of((const creel_node *)parse(page));
}

/* `middle` is written `count` times, with its number for any "%". */
static creel__span repeated(const char *before, const char *middle, int count, const char *after)
{
    creel__buffer page = {0};
    int head_len = (int)strcspn(middle, "%");

    creel__buffer_add_text(&page, before);
    for (int i = 0; i < count; i++) {
        if (middle[head_len])
            creel__buffer_printf(&page, "%.*s%d%s", head_len, middle, i, middle + head_len + 1);
        else
            creel__buffer_add_text(&page, middle);
    }
    creel__buffer_add_text(&page, after);

    size_t len = page.len;
    return (creel__span){creel__buffer_move(&page, &arena), len};
}

typedef struct census {
    size_t nodes, links, text_bytes;
    const xmlNode *z; /* the element with that id */
} census;

static census census_of(creel__span page)
{
    const xmlNode *root = parse(page);
    census found = {0};

    for (const xmlNode *node = root; (node = next_in_tree(root, node)); found.nodes++) {
        if (node->type == XML_TEXT_NODE)
            found.text_bytes += strlen((const char *)node->content);
        if (node->type != XML_ELEMENT_NODE)
            continue;

        const char *id = creel__node_attribute(node, "id");
        found.links += creel__node_attribute(node, "href") != NULL;
        if (id && strcmp(id, "z") == 0)
            found.z = node;
    }
    return found;
}

static size_t depth_of(const xmlNode *node)
{
    size_t depth = 0;

    for (; node && node->type == XML_ELEMENT_NODE; node = node->parent)
        depth++;
    return depth;
}

static void missing_elements_are_implied(void **state)
{
    check_children(parse((creel__span){0}), "html(head() body())");
    PAGE("<!doctype html><!--a--><title>t</title> x</html><!--b-->",
         "!html #a html(head(title('t') ' ') body('x')) #b");
    PAGE("</head><meta><p>x</body></html>y", "html(head(meta()) body(p('xy')))");
    PAGE("<html a=1><body b=2><html a=3 c=4><body d>", "html[a=1][c=4](head() body[b=2][d=]())");
}

static void open_elements_close_each_other(void **state)
{
    BODY("<p>a<div>b</div></p>", "p('a') div('b') p()");
    BODY("<ul><li>a<ul><li>b</ul><li>c", "ul(li('a' ul(li('b'))) li('c'))");
    BODY("<dt>a<dd>b<dt>c", "dt('a') dd('b') dt('c')");
    BODY("<h1>a<h2>b</h1>c", "h1('a') h2('b') 'c'");
    BODY("<button>a<button>b", "button('a') button('b')");
    BODY("<ruby>a<rt>b<rp>c</ruby>", "ruby('a' rt('b') rp('c'))");
    BODY("<x-y><span>a</x-y>b<x-y><p></x-y>c", "x-y(span('a')) 'b' x-y(p('c'))");
    BODY("<form id=a><div><form id=b></form>x</div>y", "form[id=a](div('x')) 'y'");
}

static void void_elements_swallow_nothing(void **state)
{
    BODY("<picture><source><image></picture><wbr>a</br><div/>b",
         "picture(source() img()) wbr() 'a' br() div('b')");
}

static void a_first_line_feed_is_dropped_from_preformatted_text(void **state)
{
    BODY("<pre>\r\n\na</pre><textarea>\n</textarea><pre><b>\n",
         "pre('\na') textarea() pre(b('\n'))");
}

static void tables_get_their_parts_and_expel_the_rest(void **state)
{
    BODY("<table><col><td>a<th>b<tr><td>c</table>",
         "table(colgroup(col()) tbody(tr(td('a') th('b')) tr(td('c'))))");
    BODY("a<table> <tr>b<i>c</i><input type=hidden></table>",
         "'ab' i('c') table(' ' tbody(tr(input[type=hidden]())))");
    BODY("<table><caption>a<tr><table>", "table(caption('a') tbody(tr())) table()");
    BODY("<table> </>x</table>", "' x' table()");
    BODY("<td>a</td>", "'a'");
}

static void the_doctype_decides_on_quirks(void **state)
{
    BODY("<p><table>", "p(table())");
    BODY("<!doctype html><p><table>", "p() table()");
    assert_true(document_of(SPAN("<!DOCTYPE HTML PUBLIC '-//W3C//DTD HTML 4.01 Transitional//EN'>"))
                    ->quirks);
    assert_false(
        document_of(SPAN("<!DOCTYPE HTML PUBLIC '-//W3C//DTD HTML 4.01 Transitional//EN' 'x'>"))
            ->quirks);
}

static void misnested_formatting_is_mended(void **state)
{
    BODY("<b>a<i>b</b>c</i>", "b('a' i('b')) i('c')");
    BODY("<a href=x>a<p>b</a>c", "a[href=x]('a') p(a[href=x]('b') 'c')");
    BODY("<a href=x>a<a href=y>b", "a[href=x]('a') a[href=y]('b')");
    BODY("<b><i><p>a</b>b", "b(i()) i(p(b('a') 'b'))");
    BODY("<p><b><b><b><b><p>a", "p(b(b(b(b())))) p(b(b(b('a'))))");
    BODY("<p><b></p><table><td>a", "p(b()) table(tbody(tr(td('a'))))");
}

static void foreign_content_has_its_own_rules(void **state)
{
    BODY("<svg VIEWBOX=1 xlink:href=x><title/><clippath/><![CDATA[<b>]]></svg>a",
         "svg:svg[viewBox=1][xlink:href=x](svg:title() svg:clipPath() '<b>') 'a'");
    BODY("<svg><foreignObject><p>a</p></foreignObject><g><div>b",
         "svg:svg(svg:foreignObject(p('a')) svg:g()) div('b')");
    BODY("<math definitionurl=x><mi><b>a</b><mglyph>",
         "math:math[definitionURL=x](math:mi(b('a') math:mglyph()))");
    BODY("<table><svg><desc><![CDATA[x]]>a", "svg:svg(svg:desc('xa')) table()");
}

static void a_template_holds_its_contents(void **state)
{
    PAGE("<template><td>a</template><p>", "html(head(template(td('a'))) body(p()))");
}

static void selects_hold_options_and_markup(void **state)
{
    BODY("<select><optgroup><option>a<option><b>b</b><hr><input>",
         "select(optgroup(option('a') option(b('b'))) hr()) input()");
    BODY("<select><selectedcontent></selectedcontent><option>a<option selected>b",
         "select(selectedcontent('b') option('a') option[selected=]('b'))");
}

static void a_frameset_replaces_an_empty_body(void **state)
{
    PAGE("<p><frameset><frame>x</frameset>", "html(head() frameset(frame()))");
    BODY("x<frameset><frame>", "'x'");
}

static void scripting_is_off(void **state)
{
    BODY("<p><noscript><img src=x></noscript>", "p(noscript(img[src=x]()))");
    PAGE("<noscript><link><a></noscript>", "html(head(noscript(link())) body(a()))");
}

static void a_fragment_is_parsed_in_its_context(void **state)
{
    creel_node *row = creel__html_parse_fragment(&arena, SPAN("<td>a"), CREEL__HTML, "tr");

    check_children(((const xmlNode *)row)->children, "td('a')");
}

static void the_first_base_counts_wherever_it_is(void **state)
{
    creel__span page = repeated("<head><base target=x><template><base href=t></template>",
                                "<meta name=%>", 500, "<base href=\"/x/\"><base href=y>");

    assert_string_equal(document_of(page)->base_href, "/x/");
}

static void nothing_ends_the_parse_early(void **state)
{
    BODY("a\0b<svg>\0</svg><table>\0</table><p id=z>", "'ab' svg:svg('\ufffd') table() p[id=z]()");
    BODY("<button @click=\"a>b\" class=k>", "button[@click=a>b][class=k]()");
    assert_int_equal(depth_of(census_of(repeated("", "<div>", 300, "<p id=z>")).z), 303);

    census large = census_of(repeated("", "twenty-one characters", 1000000, "<p id=z>"));
    assert_non_null(large.z);
    assert_int_equal(large.text_bytes, 21000000);
}

static void deep_nesting_is_flattened_without_loss(void **state)
{
    static const char *const nests[] = {
        "<div>x<area href=%>",       "<b id=%>x<area href=1>",  "<table><td>x<area href=%>",
        "<template>x<area href=%>",  "<svg><a href=%>x",        "<object>x<area href=%>",
        "<svg><desc>x<area href=%>", "<ul><li>x<a href=%></a>", "<table><caption>x<area href=%>",
    };

    for (size_t i = 0; i < CREEL__COUNT(nests); i++) {
        census found = census_of(repeated("", nests[i], 2000, "<span id=z>"));

        assert_int_equal(found.links, 2000);
        assert_int_equal(found.text_bytes, 2000);
        assert_non_null(found.z);
        assert_in_range(depth_of(found.z), 1, CREEL__HTML_MAX_STRUCTURE_DEPTH);
    }
    assert_int_equal(depth_of(census_of(repeated("", "<div>", 2000, "<p id=z>")).z),
                     CREEL__HTML_MAX_DEPTH);

    const xmlNode *z = census_of(repeated("", "<div>", 2000, "<table><td><i id=z>")).z;
    assert_true(z && tag_of(z->parent) == TAG_TD);
}

static void only_href_is_kept_past_the_attribute_limit(void **state)
{
    const xmlNode *link =
        parse(repeated("<a", " a%=1", 5000, " href=x href=y z>t"))->last->last->last;

    assert_non_null(creel__node_attribute(link, "a255"));
    assert_null(creel__node_attribute(link, "a256"));
    assert_string_equal(creel__node_attribute(link, "href"), "x");
    check_children(link, "'t'");
}

static void reopened_formatting_cannot_blow_the_tree_up(void **state)
{
    creel__span opening = repeated("<p>", "<b id=%>", 400, "");
    creel__span page = repeated(opening.data, "<p>x", 20000, "<a href=1>");
    census found = census_of(page);

    assert_int_equal(found.text_bytes, 20000);
    assert_int_equal(found.links, 1);
    assert_in_range(found.nodes, 1, page.len);
}

static void text_that_keeps_growing_takes_linear_room(void **state)
{
    creel__span page = repeated("", "x</y>", 100000, "");
    size_t before = arena.bytes;

    assert_int_equal(census_of(page).text_bytes, 100000);
    assert_in_range(arena.bytes - before, 1, 3 * page.len);
}

static void any_tag_soup_gives_a_sound_tree(void **state)
{
    uint64_t seed = 2;

    for (int round = 0; round < 1500; round++) {
        creel__tag tags[8];
        creel__buffer page = {0};

        /* Few kinds of tag in a page, so that they meet; some pages start at the depth limit. */
        for (size_t i = 0; i < CREEL__COUNT(tags); i++)
            tags[i] = 1 + next_random(&seed) % (TAG_FOREIGN - 1);
        tags[0] = round % 2 ? TAG_TABLE : TAG_B;
        for (int i = 0; round % 5 == 0 && i < CREEL__HTML_MAX_DEPTH + round % 40 - 10; i++)
            creel__buffer_add_text(&page, round % 2 ? "<object>" : "<span>");
        for (int i = 0; i < 100; i++) {
            uint64_t choice = next_random(&seed);

            creel__buffer_printf(&page, "<%s%s>%s", choice % 3 ? "" : "/",
                                 creel__tag_names[tags[choice / 3 % CREEL__COUNT(tags)]],
                                 choice >> 62 ? "" : "x");
        }
        parse((creel__span){page.data, page.len});
        creel__buffer_free(&page);
        creel__arena_clear(&arena);
    }
}

#define TEST(name) cmocka_unit_test_teardown(name, clear_arena)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(missing_elements_are_implied),
        TEST(open_elements_close_each_other),
        TEST(void_elements_swallow_nothing),
        TEST(a_first_line_feed_is_dropped_from_preformatted_text),
        TEST(tables_get_their_parts_and_expel_the_rest),
        TEST(the_doctype_decides_on_quirks),
        TEST(misnested_formatting_is_mended),
        TEST(foreign_content_has_its_own_rules),
        TEST(a_template_holds_its_contents),
        TEST(selects_hold_options_and_markup),
        TEST(a_frameset_replaces_an_empty_body),
        TEST(scripting_is_off),
        TEST(a_fragment_is_parsed_in_its_context),
        TEST(the_first_base_counts_wherever_it_is),
        TEST(nothing_ends_the_parse_early),
        TEST(deep_nesting_is_flattened_without_loss),
        TEST(only_href_is_kept_past_the_attribute_limit),
        TEST(reopened_formatting_cannot_blow_the_tree_up),
        TEST(text_that_keeps_growing_takes_linear_room),
        TEST(any_tag_soup_gives_a_sound_tree),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
