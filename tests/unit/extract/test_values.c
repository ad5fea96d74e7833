#include "support/unit.h"

#include "extract/values.h"

#include <creel/creel.h>

static const creel_node *body_of(const char *html)
{
    return creel_css_first(creel_html_parse(html), "body");
}

static void a_break_becomes_a_space(void **state)
{
    static const char *const cases[][2] = {
        {"a<br>b", "a b"},
        {"<table><td>a</td><td>b</td></table>", "a b"},
        {"<ul><li>a<li>b</ul>c", "a b c"},
        {"un<b>us</b>ual", "unusual"},
        {"<pre> a\n b </pre>&nbsp;", "a b"},
        {"a<script>x</script><i hidden>x</i>b", "ab"},
        {"<button>a</button><button>b</button>", "a b"},
        {"a<i style='display: block'>b</i>", "a b"},
        {"€19<sup>99</sup>, 4<sup>th</sup>", "€19 99, 4th"},
        {"", ""},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_string_equal(creel_node_spaced_text(body_of(cases[i][0])), cases[i][1]);
}

static void markup_shows_where_the_cents_begin(void **state)
{
    static const char *const cases[][2] = {
        {"€19<sup>99</sup>", "19.99"},
        {"1.299 <sup>00</sup> €", "1299.0"},
        {"19,<sup>99</sup>", "19.99"},
        {"19<sup>,99</sup>", "19.99"},
        {"<b>19</b><sup>99</sup> <b>zł</b>", "19.99"},
        {"19<sup>€99</sup>", "19.99"},
        {"<sup>$</sup>19<small>99</small>", "19.99"},
        {"<i>1,299</i><i class=price-fraction>50</i>", "1299.5"},
        {"<i>$</i><i>19</i><i>99</i>", "19.99"},
        {"<del>$30</del> <ins>$20</ins>", "20"},
        {"<del>$30</del>", "30"},
        {"1,234<sup>[12]</sup>", "1234"},
        {"120 m<sup>2</sup>", "120"},
        {"12<!-- -->34", "1234"},
        {"<i>1</i><i>2</i><i>3</i>", "123"},
        {"<p lang=de>1.299</p>", "null"},
        {"10<sup>12</sup>", "null"},
        {"$5<sup>1</sup>", "null"},
        {"<p>1</p><p>299</p>", "null"},
        {"<html lang=de>1.299", "1299"},
        {"<meta property=og:locale content=de_DE>1.299", "1299"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        creel_value number;
        const char *problem = creel__node_number(body_of(cases[i][0]), NULL, &number);
        const char *actual = problem ? "null" : creel_value_json(&number);

        if (strcmp(actual, cases[i][1]) != 0)
            fail_msg("%s gave %s", cases[i][0], actual);
    }
}

static void a_point_in_an_attribute_is_never_taken_for_thousands(void **state)
{
    creel_value number;

    assert_null(
        creel__node_number(creel_css_first(body_of("<p x=52.520>"), "p::attr(x)"), NULL, &number));
    assert_string_equal(creel_value_json(&number), "52.52");
    CREEL_EACH(query, CREEL_LIST("//@x", "9 div 8"))
        assert_non_null(creel__node_number(creel_xpath_first(body_of("<p x=52.520>"), query),
                                           &(creel__conventions){.language = "de"}, &number));
}

static void a_datetime_comes_before_the_text(void **state)
{
    CREEL_EACH(html,
               CREEL_LIST("By Ann, <time datetime=2021-04-03>last week</time>",
                          "<time datetime=soon>3 April 2021</time>", "<body lang=fr>03/04/2021",
                          "<div>3</div><div>Apr</div><div>2021</div>")) {
        creel__date date;

        assert_null(creel__node_date(body_of(html), NULL, &date));
        assert_string_equal(date.iso, "2021-04-03T00:00:00Z");
    }
}

static void a_table_is_rows_named_by_its_headings(void **state)
{
    static const char *const cases[][2] = {
        {"<tr><th>A<th>B<tr><td>1<br>2<td>3<tr><td>4", "[{'A':'1 2','B':'3'},{'A':'4','B':null}]"},
        {"<tr><th rowspan=2>N<th colspan=2>P<tr><th>x<th>y<tr><td rowspan=2>a<td "
         "colspan=2>1<tr><td>2<td>3",
         "[{'N':'a','P x':'1','P y':'1'},{'N':'a','P x':'2','P y':'3'}]"},
        {"<tr><th "
         "colspan=9>Title<tr><td><th>a<th>A<tr><th>r<td>1<td>2<tr><td><th>a<th>A<tr><td>&nbsp;",
         "[{'column_1':'r','a':'1','A_2':'2'}]"},
        {"<tr><th>k<td>v<tr><th>l<td>w",
         "[{'column_1':'k','column_2':'v'},{'column_1':'l','column_2':'w'}]"},
        {"<tfoot><tr><td>sum<thead><tr><td>H<tbody><tr><td rowspan=0>1", "[{'H':'1'},{'H':'sum'}]"},
        {"<tr><td><b>A</b><td><b>B</b><tr><td>1<td><table><td>x<td>y</table>",
         "[{'A':'1','B':'x y'}]"},
        {"<tr><th colspan=2>Size<tr><td>1<td>2", "[{'Size':'1','Size_2':'2'}]"},
        {"", "[]"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        const creel_value *rows = creel_node_table(body_of(creel_format("<table>%s", cases[i][0])));

        assert_string_equal(creel_text_replace(creel_value_json(rows), "\"", "'"), cases[i][1]);
    }
    assert_null(creel_node_table(body_of("<p>none")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_break_becomes_a_space),
        cmocka_unit_test(markup_shows_where_the_cents_begin),
        cmocka_unit_test(a_point_in_an_attribute_is_never_taken_for_thousands),
        cmocka_unit_test(a_datetime_comes_before_the_text),
        cmocka_unit_test(a_table_is_rows_named_by_its_headings),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
