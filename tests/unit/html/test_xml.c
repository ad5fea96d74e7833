#include "html/xml.h"
#include "support/queries.h"

#include <libxml/parser.h>
#include <stdio.h>

static void flawed_xml_loses_nothing(void **state)
{
    static const char *const cases[][2] = {
        {"\n <?xml version='1.0'?><a>x</a>", "<a>x</a>"},
        {"<a><b>?a=1&b=2&copy=3</b><b>?a&amp;b</b></a>",
         "<a><b>?a=1&amp;b=2&amp;copy=3</b><b>?a&amp;b</b></a>"},
        {"<a>&eacute;&#233;&#xE9;&apos;&nope;&#0;&;</a>", "<a>ééé'&amp;nope;&amp;#0;&amp;;</a>"},
        {"<a>1 < 2 <b</a>", "<a>1 &lt; 2 &lt;b</a>"},
        {"<a>x<![CDATA[<&amp;]]>y\r\nz</a>", "<a>x&lt;&amp;amp;y\nz</a>"},
        {"<a><b>x<br>y</b></i><c/></a>", "<a><b>x<br>y</br></b><c/></a>"},
        {"<a b=c d = 'e>\nf' g h=\"<i>\"/>", "<a b=\"c\" d=\"e&gt; f\" g=\"\" h=\"&lt;i&gt;\"/>"},
        {"<a b=\"c><d e=\"f\">g</d></a>", "<a b=\"c\"><d e=\"f\">g</d></a>"},
        {"Warning: x <a><!-- <b> -->cut", "<a><!-- <b> -->cut</a>"},
        {"<!DOCTYPE a [<!ENTITY e 'x>'><!ENTITY f \"&e;&e;\">]><a>&f;</a>", "<a>x&gt;x&gt;</a>"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_string_equal(creel_node_html(creel_xml_parse(cases[i][0])), cases[i][1]);
    assert_null(creel_xml_parse("{\"a\": \"1 < 2\"}"));
    assert_null(creel_xml_parse(""));
}

static void an_external_entity_is_not_read(void **state)
{
    const char *xml = creel_format("<!DOCTYPE a [<!ENTITY e SYSTEM '%s'>]><a>&e;</a>", __FILE__);

    assert_string_equal(creel_css_text(creel_xml_parse(xml), "a"), "&e;");
}

static void entity_expansion_is_bounded(void **state)
{
    const char *xml = "<!DOCTYPE a [<!ENTITY e0 'ha'>";

    for (int i = 0; i < 40; i++)
        xml = creel_format("%s<!ENTITY e%d '&e%d;&e%d;&e%d;'>", xml, i + 1, i, i, i);

    const creel_node *root = creel_xml_parse(creel_format("%s]><a>&e40;&e11;<b>z</b></a>", xml));
    assert_in_range(strlen(creel_css_text(root, "a")), 1, 1100000);
    assert_string_equal(creel_css_text(root, "b"), "z");
}

static void deep_nesting_is_flattened(void **state)
{
    creel__buffer xml = {0};

    for (int i = 0; i < 5000; i++)
        creel__buffer_add_text(&xml, "<a>");
    creel__buffer_add_text(&xml, "<loc>z</loc>");

    const creel_node *root = creel_xml_parse(creel__buffer_move(&xml, creel__scope_arena()));
    assert_string_equal(creel_xpath_text(root, "concat(//loc, count(//loc/ancestor::*))"), "z255");
}

static void prefixes_are_written_as_in_the_markup(void **state)
{
    const creel_node *root = creel_xml_parse(
        "<feed xmlns='urn:d' xmlns:m='urn:m'><m:title m:k='v'>M</m:title><title>T</title>"
        "<pubDate>D</pubDate></feed>");

    assert_string_equal(joined(creel_css_texts(root, "feed > title")), "T");
    assert_string_equal(joined(creel_css_texts(root, "m|title, m\\:title, m|*")), "M");
    assert_string_equal(joined(creel_css_texts(root, "*|title")), "M|T");
    assert_null(creel_css_first(root, "pubdate"));
    assert_string_equal(joined(creel_xpath_texts(root, "/feed/title")), "T");
    assert_string_equal(joined(creel_xpath_texts(root, "//m:title[1]/@m:k | //m:*")), "M|v");
    assert_string_equal(joined(creel_xpath_texts(root, "//*[local-name()='title']")), "M|T");
    assert_string_equal(joined(creel_xpath_texts(root, "//*[namespace-uri()='urn:m']")), "M");
    assert_null(creel_xpath_first(root, "//absent:title"));
}

static const char *records_of(const char *xml, bool cut_short)
{
    creel__arena *arena = creel__scope_arena();
    creel__xml_reader *reader = creel__xml_reader_new(arena, creel__span_of(xml));
    const char *all = "";

    for (const creel_node *record; (record = creel__xml_next_record(reader, arena, "r"));)
        all = creel_format("%s[%s]", all, creel_node_text(record));
    assert_int_equal(reader->cut_short, cut_short);
    return all;
}

static void records_come_one_at_a_time(void **state)
{
    assert_string_equal(records_of("<l><r>1<r>2</r></r><x:r>3</x:r><r/></l>", false), "[12][3][]");
    assert_string_equal(records_of("<l><r>1<r>2</r><r>3</l>", false), "[1][2][3]");
    assert_string_equal(records_of("<l><r>1</r><r>http://cu", true), "[1]");
}

static void add_element(uint64_t *seed, creel__buffer *xml, int depth)
{
    static const char *const pieces[] = {"t",       " ",    "é",     "\r\n",           "&amp;",
                                         "&#x41;",  "&lt;", "&own;", "<![CDATA[<&]]>", "<!--c-->",
                                         "<?p i?>", "<e/>"};
    char name = "abc"[next_random(seed) % 3];

    creel__buffer_printf(xml, "<%c k = \"%s'>\">", name, pieces[next_random(seed) % 8]);
    for (uint64_t count = next_random(seed) % 6; count--;)
        if (depth && next_random(seed) % 3 == 0)
            add_element(seed, xml, depth - 1);
        else
            creel__buffer_add_text(xml, pieces[next_random(seed) % CREEL__COUNT(pieces)]);
    creel__buffer_printf(xml, "</%c >", name);
}

static void assert_same_element(const xmlNode *ours, xmlNode *theirs)
{
    xmlChar *text = xmlNodeGetContent(theirs), *value = xmlGetProp(theirs, (const xmlChar *)"k");
    xmlNode *their_child = xmlFirstElementChild(theirs);

    assert_string_equal(creel__name_of(ours), creel__name_of(theirs));
    assert_string_equal(creel__raw_text(ours), (const char *)text);
    if (value)
        assert_string_equal(creel__attr_of(ours, "k"), (const char *)value);
    xmlFree(text);
    xmlFree(value);
    for (const xmlNode *child = ours->children; child; child = child->next) {
        if (creel__is_element(child)) {
            assert_non_null(their_child);
            assert_same_element(child, their_child);
            their_child = xmlNextElementSibling(their_child);
        }
    }
    assert_null(their_child);
}

static void well_formed_xml_reads_as_in_libxml2(void **state)
{
    uint64_t seed = 9;

    for (int round = 0; round < 500; round++) {
        creel__buffer xml = {0};

        creel__buffer_add_text(&xml, "<!DOCTYPE a [<!ENTITY own 'ours'>]>");
        add_element(&seed, &xml, 4);

        xmlDoc *doc = xmlReadMemory(xml.data, (int)xml.len, NULL, NULL, 0);
        const creel_node *root = creel_xml_parse(creel__buffer_move(&xml, creel__scope_arena()));
        assert_non_null(doc);
        assert_same_element(creel__xml_node(root)->children, xmlDocGetRootElement(doc));
        xmlFreeDoc(doc);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(flawed_xml_loses_nothing),
        SCOPED_TEST(an_external_entity_is_not_read),
        SCOPED_TEST(entity_expansion_is_bounded),
        SCOPED_TEST(deep_nesting_is_flattened),
        SCOPED_TEST(prefixes_are_written_as_in_the_markup),
        SCOPED_TEST(records_come_one_at_a_time),
        SCOPED_TEST(well_formed_xml_reads_as_in_libxml2),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
