/* Selector cases whose results were computed by parsel, the selector library of Scrapy. */
#include "html/node.h"
#include "support/queries.h"

#include <stdlib.h>

static const char *vector(const char *path)
{
    char *text = read_vector(path, NULL);

    creel__arena_defer(creel__scope_arena(), free, text);
    return text;
}

static int64_t position_of(const creel_node *element, creel_node **all)
{
    int64_t position = 0;

    while (all[position] && all[position] != element)
        position++;
    return position;
}

/* As parsel shows it: markup for elements and comments, and Python's numbers and booleans. */
static const char *shown(const creel_node *node, const char *query)
{
    const xmlNode *xml = creel__xml_node(node);
    const char *text = creel_node_text(node);

    if (creel__is_element(xml) || xml->type == XML_COMMENT_NODE)
        return creel_node_html(node);
    if (xml->parent)
        return text;
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return *text == 't' ? "1" : "0";
    if (creel_regex_test(query, "^(count|sum|round|string-length)") && !strchr(text, '.'))
        return creel_format("%s.0", text);
    return text;
}

static void every_case_passes(void **state)
{
    const creel_node *page = creel_html_parse(vector("selectors/page.html"));
    const creel_value *cases = creel_value_parse(vector("selectors/cases.json"));
    creel_node **all = creel_css(page, "*");
    int wrong = 0;

    assert_int_equal(creel_value_count(cases), 166);
    CREEL_EACH(one, creel_value_members(cases)) {
        const char *query = creel_value_text(creel_value_get(one, "query"));
        bool is_css = strcmp(creel_value_text(creel_value_get(one, "type")), "css") == 0;
        const creel_value *elements = creel_value_get(one, "standard_elements");
        creel_value *found = creel_list_new();

        if (!elements)
            elements = creel_value_get(one, "elements");
        CREEL_EACH(node, is_css ? creel_css(page, query) : creel_xpath(page, query))
            if (elements)
                creel_value_set_int(found, NULL, position_of(node, all));
            else
                creel_value_set_text(found, NULL, shown(node, query));

        const char *expected =
            creel_value_json(elements ? elements : creel_value_get(one, "expected"));
        if (strcmp(creel_value_json(found), expected) != 0) {
            print_error("%s gave %s, not %s\n", query, creel_value_json(found), expected);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCOPED_TEST(every_case_passes)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
