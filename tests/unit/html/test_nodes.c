#include "base/buffer.h"
#include "support/queries.h"

static const creel_node *first(const char *html, const char *selector)
{
    return creel_css_first(creel_html_parse(html), selector);
}

static void a_node_tells_its_name_attributes_and_parent(void **state)
{
    const creel_node *link = first("<P><A HREF=x empty>\n a  <b>b</b>\t</a>", "a");

    assert_string_equal(creel_node_name(link), "a");
    assert_string_equal(creel_node_attr(link, "Href"), "x");
    assert_string_equal(creel_node_attr(link, "empty"), "");
    assert_null(creel_node_attr(link, "title"));
    assert_string_equal(creel_node_name(creel_node_parent(link)), "p");
    assert_string_equal(creel_node_text(link), "a b");
    assert_null(creel_node_name(creel_css_first(link, "::text")));
    assert_true(!creel_node_text(NULL) && !creel_node_html(NULL) && !creel_node_json(NULL) &&
                !creel_node_readable_text(NULL) && !creel_node_parent(NULL) &&
                !creel_html_parse(NULL));
}

static void a_tree_does_not_depend_on_the_callers_text(void **state)
{
    char html[] = "<p>a\xff";
    const creel_node *root = creel_html_parse(html);

    memset(html, 'x', sizeof html - 1);
    assert_string_equal(creel_node_text(root), "a\xef\xbf\xbd");
}

static void markup_reads_back_the_same(void **state)
{
    static const char html[] =
        "<!DOCTYPE html><html><head><script>a<b&&c</script></head><body><!--c-->"
        "<p title=\"&quot;&amp;'\" hidden=\"\">&lt;&nbsp;©<br><img src=\"x\"></p>"
        "<svg><style>&lt;</style><link></link></svg></body></html>";

    assert_string_equal(creel_node_html(creel_html_parse(html)), html);
    assert_string_equal(creel_node_html(first(html, "img::attr(src)")), "src=\"x\"");
}

static void readable_text_has_a_line_for_each_block(void **state)
{
    static const char html[] =
        "<title>T</title><style>s</style><h1> A <i>b</i>c </h1><script>j</script>"
        "<div><p>one<br>two</p></div><p hidden>no<ul><li>x<li>y</ul>"
        "<table><tr><th>k <td>v<tr><td>l</table><pre>a\n  b</pre><template>t</template>end ";

    assert_string_equal(creel_node_readable_text(creel_html_parse(html)),
                        "A bc\none\ntwo\nx\ny\nk\tv\nl\na\n  b\nend");
    assert_string_equal(creel_node_readable_text(first(html, "[hidden]")), "no");
}

static const char *json_in(const char *script)
{
    const creel_value *value =
        creel_node_json(first(creel_format("<script>%s</script>", script), "script"));

    return value ? creel_value_json(value) : "none";
}

static void json_is_found_in_scripts_and_attributes(void **state)
{
    assert_string_equal(json_in(" {\"a\": \"two  spaces\"};"), "{\"a\":\"two  spaces\"}");
    assert_string_equal(json_in("//<![CDATA[\n[1]\n//]]>"), "[1]");
    assert_string_equal(json_in("w.s = w.s || {}; w.q = []; w.s = {\"a\": \"}\"}; go({b: 1})"),
                        "{\"a\":\"}\"}");
    assert_string_equal(json_in("start({\"a\": 1});"), "{\"a\":1}");
    assert_string_equal(json_in("s = JSON.parse(\"{\\\"a\\\":1}\")"), "{\"a\":1}");
    assert_string_equal(json_in("go(1)"), "none");
    assert_string_equal(take_warnings(), "");
    assert_string_equal(creel_value_json(creel_node_json(
                            first("<p data-s='{&quot;a&quot;:1}'>", "::attr(data-s)"))),
                        "{\"a\":1}");
}

static void broken_json_gives_no_part_of_itself(void **state)
{
    assert_string_equal(json_in("{\"a\": [{\"b\": \"x=[1]\"}] oops}"), "none");
    assert_contains(take_warnings(), "malformed JSON");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(a_node_tells_its_name_attributes_and_parent),
        SCOPED_TEST(a_tree_does_not_depend_on_the_callers_text),
        SCOPED_TEST(markup_reads_back_the_same),
        SCOPED_TEST(readable_text_has_a_line_for_each_block),
        SCOPED_TEST(json_is_found_in_scripts_and_attributes),
        SCOPED_TEST(broken_json_gives_no_part_of_itself),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
