#include "html/query.h"
#include "support/queries.h"

#include <pthread.h>

static const char page[] = "<!doctype html><html lang=en-GB><ul id=u><li id=a class='x y'>1"
                           "<li id=b class=x lang=fr>2<li id=c>It's \"3\"</ul><!--note-->"
                           "<svg><use xlink:href=#a /></svg><fb:like>me</fb:like>";

static void expressions_give_their_values(void **state)
{
    static const char *const cases[][2] = {
        {"/html/body/ul/li[2]", "2"},
        {"//*[@id=\"u\"]/li/@id", "a|b|c"},
        {"//li[last()]/preceding-sibling::li | //comment()", "1|2|note"},
        {"//comment() | //li/@id | //li[1]/text()", "a|1|b|c|note"},
        {"//li[has-class('y', 'x')]", "1"},
        {"//li[re:test(., '^IT', 'i') or (re:test(@id, '^a$'))]/@id", "a|c"},
        {"id('c a nothing')/@id", "a|c"},
        {"id(//li[2]/@id)", "2"},
        {"//li[lang('en')]/@id", "a|c"},
        {"//svg/use/@xlink:href", "#a"},
        {"//fb:like", "me"},
        {"//li[. = 'id(a:b)']", ""},
        {"namespace-uri(//use)", "http://www.w3.org/2000/svg"},
        {"count(//li) div (2)", "1.5"},
        {"100000 * 100000 * 100", "1000000000000"},
        {"number('x')", "NaN"},
        {"boolean(//video)", "false"},
        {"count(/node())", "1"},
        {"//li/namespace::*", ""},
    };
    const creel_node *root = creel_html_parse(page);

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        const char *found = joined(creel_xpath_texts(root, cases[i][0]));

        if (strcmp(found, cases[i][1]) != 0)
            fail_msg("%s gave \"%s\" %s", cases[i][0], found, take_failure());
    }
}

static void any_node_can_be_the_context(void **state)
{
    const creel_node *root = creel_html_parse(page), *item = creel_css_first(root, "#b");

    assert_string_equal(creel_xpath_text(item, "following-sibling::li/@id"), "c");
    assert_string_equal(creel_xpath_text(creel_xpath_first(item, "@id"), "../text()"), "2");
    assert_string_equal(creel_xpath_text(creel_xpath_first(item, "text()"), "../@id"), "b");
    assert_string_equal(creel_xpath_text(creel_xpath_first(item, "1 + 1"), "concat(., '!')"), "2!");
    assert_null(creel_xpath_first(NULL, "//li"));
}

static void variables_need_no_quoting(void **state)
{
    const creel_node *root = creel_html_parse(page);
    creel_value *variables = creel_map_new();

    creel_value_set_text(variables, "text", "It's \"3\"");
    creel_value_set_int(variables, "n", 2);
    creel_value_set_text(variables, "none", NULL);
    assert_string_equal(creel_node_attr(*creel_xpath_with(root, "//li[.=$text]", variables), "id"),
                        "c");
    assert_string_equal(creel_node_text(*creel_xpath_with(root, "//li[$n]", variables)), "2");
    assert_null(*creel_xpath_with(root, "//li[.=$none]", variables));
    assert_null(*creel_xpath_with(root, "//video[.=$other]", variables));
    assert_contains(take_failure(), "no value for $other");
}

static void a_malformed_expression_is_named_with_its_position(void **state)
{
    static const char *const cases[][2] = {
        {"", "position 1"},
        {"//a[", "position 5"},
        {"//x:a[id('b')]]", "position 15"},
        {"//a[@b='c]", "closing quote"},
        {"//video[ends-with(., 'a')]", "position 9: XPath 1.0 has no function ends-with()"},
        {"//video[contains(concat(a, ','))]", "position 9: contains() cannot take 1 argument"},
        {"count(", "position"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        assert_null(creel_xpath_first(creel_html_parse(page), cases[i][0]));

        const char *failure = take_failure();
        assert_contains(failure, creel_format("\"%s\"", cases[i][0]));
        assert_contains(failure, cases[i][1]);
        assert_string_equal(creel__xpath_check(creel__scope_arena(), cases[i][0]), failure);
    }
}

static void a_failure_while_running_is_an_error(void **state)
{
    const creel_node *root = creel_html_parse(page);
    creel__buffer list = {0};

    assert_null(creel_xpath_first(root, "//li[re:test(., '(')]"));
    assert_contains(take_failure(), "\"(\"");
    assert_null(creel_xpath_first(root, "count(1)"));
    assert_contains(take_failure(), "nodes are needed");
    for (int i = 0; i < 300; i++)
        creel__buffer_add_text(&list, "<li>");
    creel_xpath(creel_html_parse(creel__buffer_move(&list, creel__scope_arena())),
                "//li[count(//li[count(//li) = 0]) = 0]");
    assert_contains(take_failure(), "too many steps");
    assert_string_equal(creel_xpath_text(root, "//li"), "1");
}

static void sideways_steps_stay_within_the_limit_on_a_long_list(void **state)
{
    static const char *const steps[] = {"following-sibling::li", "preceding-sibling::*[@class]",
                                        "following::li[. = 'x']", "preceding::text()"};
    creel__buffer list = {0};

    for (int i = 0; i < 5000; i++)
        creel__buffer_add_text(&list, "<li class=a>x");

    const creel_node *root = creel_html_parse(creel__buffer_move(&list, creel__scope_arena()));
    for (size_t i = 0; i < CREEL__COUNT(steps); i++)
        assert_string_equal(creel_xpath_text(root, creel_format("count(//li/%s)", steps[i])),
                            "4999");
}

#define PICK(seed, list) (list)[next_random(seed) % CREEL__COUNT(list)]

/* A predicate that asks for the position leaves the step to libxml2. */
static void sideways_steps_agree_with_libxml2(void **state)
{
    static const char *const tags[] = {"<div>", "</div>", "<b id=1>", "</b>", "<i></i>", "t", "uu"};
    static const char *const around[][2] = {{"", ""},
                                            {"(", ")[1]"},
                                            {"(", ")[last()]"},
                                            {"//i | ", "/@id"},
                                            {"2*count(", ")"},
                                            {"false() or ", " = 't'"},
                                            {"", "/preceding::i"},
                                            {"name(", ")"}};
    static const char *const starts[] = {"//b/", "//b/@id/", "(//i|//div)[2] / ", "//div//",
                                         "//",   "/",        "//text()/",         ".//*[b]/"};
    static const char *const axes[] = {"following", "following-sibling", "preceding",
                                       "preceding-sibling"};
    static const char *const tests[] = {"*",           "b",
                                        "div [i]",     "*[2]",
                                        "*[last()]",   "*[@id=1]",
                                        "*[@id][1]",   "*[*]",
                                        "*[@id + 1]",  "*[count(*)]",
                                        "*[(1)]",      "*[position()<3]",
                                        "*[b[1]='t']", "node()/self::b"};
    uint64_t seed = 3;

    for (int round = 0; round < 3000; round++) {
        const char *html = "", *const *ends = PICK(&seed, around);
        const char *start = PICK(&seed, starts), *axis = PICK(&seed, axes);
        const char *step = creel_format("%s%s%s::%s", ends[0], start, axis, PICK(&seed, tests));
        const char *slash = strstr(step, "/self"), *rest = slash ? slash : "";

        for (int i = 0; i < 25; i++)
            html = creel_format("%s%s", html, PICK(&seed, tags));

        const creel_node *root = creel_html_parse(html);
        creel_node **ours = creel_xpath(root, creel_format("%s%s", step, ends[1]));
        creel_node **theirs = creel_xpath(root, creel_format("%.*s[position()]%s%s",
                                                             (int)(strlen(step) - strlen(rest)),
                                                             step, rest, ends[1]));

        for (; *ours || *theirs; ours++, theirs++)
            if (!*ours || !*theirs || strcmp(creel_node_html(*ours), creel_node_html(*theirs)) != 0)
                fail_msg("%s%s differs on %s", step, ends[1], html);
    }
}

static void *query_often(void *wrong)
{
    const creel_node *root = creel_html_parse(page);

    for (int i = 0; i < 200; i++)
        *(int *)wrong += strcmp(creel_xpath_text(root, "//li[has-class('y')]"),
                                creel_css_text(root, "li.y")) != 0;
    return NULL;
}

static void threads_share_nothing(void **state)
{
    pthread_t threads[3];
    int wrong[3] = {0};

    for (size_t i = 0; i < CREEL__COUNT(threads); i++)
        pthread_create(&threads[i], NULL, query_often, &wrong[i]);
    for (size_t i = 0; i < CREEL__COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong[0] + wrong[1] + wrong[2], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(expressions_give_their_values),
        SCOPED_TEST(any_node_can_be_the_context),
        SCOPED_TEST(variables_need_no_quoting),
        SCOPED_TEST(a_malformed_expression_is_named_with_its_position),
        SCOPED_TEST(a_failure_while_running_is_an_error),
        SCOPED_TEST(sideways_steps_stay_within_the_limit_on_a_long_list),
        SCOPED_TEST(sideways_steps_agree_with_libxml2),
        SCOPED_TEST(threads_share_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
