/* The tokenizer's rules, and that vector instructions change nothing. */
#include "support/html_tree.h"
#include "support/unit.h"

#include <stdlib.h>

#define TOKENS(page, expected) check_tokens((creel__span){page, sizeof(page) - 1}, expected)

/* The page gets a block of its exact size, so that a sanitizer sees any read past it. */
static void check_tokens(creel__span page, const char *expected)
{
    char *exact = memcpy(creel__malloc(page.len), page.data, page.len);
    creel__buffer actual = {0};

    write_tokens(&actual, (creel__span){exact, page.len});
    assert_string_equal(creel__buffer_text(&actual), expected);
    creel__buffer_free(&actual);
    free(exact);
}

static void tags_have_lower_case_names_and_any_quoting(void **state)
{
    TOKENS("<A HREF=/x/ Id='Y' b = \"z\" c>t</A >", "<a href=[/x/] id=[Y] b=[z] c=[]>'t'</a>");
    TOKENS("<button @click=\"a>b\" class=k>", "<button @click=[a>b] class=[k]>");
    TOKENS("<br/><p / a/b><p a=\"1\"b='2'/>", "<br/><p a=[] b=[]><p a=[1] b=[2]/>");
    TOKENS("<p a=1 A=2 a=3 b=>", "<p a=[1] b=[]>");
    TOKENS("<p =\"x\" a=b\"c>", "<p =\"x\"=[] a=[b\"c]>");
    TOKENS("<p\r\na\r=\f1\t>", "<p a=[1]>");
}

static void an_unfinished_tag_is_dropped(void **state)
{
    TOKENS("x<p a='>", "'x'");
    TOKENS("x<p", "'x'");
    TOKENS("x</", "'x</'");
    TOKENS("1 < 2 <3 a</>b<", "'1 < 2 <3 ab<'");
}

static void references_are_decoded(void **state)
{
    TOKENS("&amp;&lt;&nbsp;&hearts;&CounterClockwiseContourIntegral;", "'&<\u00a0♥∳'");
    TOKENS("&notit; &notin; &amp &hearts &bogus; &", "'¬it; ∉ & &hearts &bogus; &'");
    TOKENS("&nGt;&nGt;&nGt;", "'≫\u20d2≫\u20d2≫\u20d2'");
    TOKENS("&#65;&#x42&#X1F600;&#128;&#;&#x", "'AB😀€&#;&#x'");
    TOKENS("&#0;&#xD800;&#x110000;&#99999999999999999999;", "'\ufffd\ufffd\ufffd\ufffd'");
    TOKENS("<a href='?a&copy=1&copyx&copy;&amp;&copy'>", "<a href=[?a&copy=1&copyx©&©]>");
}

static void line_ends_become_line_feeds(void **state)
{
    TOKENS("a\r\nb\rc\r\r\n&#13;<p a='\r\n'><!--\r-->", "'a\nb\nc\n\n\r'<p a=[\n]>#'\n'");
}

static void a_nul_is_replaced_except_in_plain_text(void **state)
{
    TOKENS("\0<p\0 a\0=\0><!--\0--><style>\0",
           "'\\0'<p\ufffd a\ufffd=[\ufffd]>#'\ufffd'<style>'\ufffd'");
}

static void comments_end_as_in_a_browser(void **state)
{
    TOKENS("<!-->a<!--->b<!--x>--!>c<!--y--->", "#'''a'#'''b'#'x>''c'#'y-'");
    TOKENS("<?xml v?></1><![CDATA[x]]><!--z--", "#'?xml v?'#'1'#'[CDATA[x]]'#'z'");
}

static void doctypes_give_their_identifiers(void **state)
{
    TOKENS("<!DocType HTML>", "<!html|-|->");
    TOKENS("<!doctype a PUBLIC 'p' \"s\">", "<!a|p|s>");
    TOKENS("<!doctype a system 's' junk>", "<!a|-|s>");
    TOKENS("<!doctype><!doctype a b><!doctype a public 'p>",
           "<!-|-|- quirks><!a|-|- quirks><!a|p|- quirks>");
}

static void text_elements_hold_no_markup(void **state)
{
    TOKENS("<title><b>&lt;</titlex></TITLE >", "<title>'<b><</titlex>'</title>");
    TOKENS("<style><b>&lt;</style><xmp></xmp>", "<style>'<b>&lt;'</style><xmp></xmp>");
    TOKENS("<plaintext></plaintext>", "<plaintext>'</plaintext>'");
    TOKENS("<script><!--</script>x", "<script>'<!--'</script>'x'");
    TOKENS("<script><!--<script></script>--></script>",
           "<script>'<!--<script></script>-->'</script>");
    TOKENS("<script><!--><script></script>x", "<script>'<!--><script>'</script>'x'");
}

static void vectors_give_what_scalar_code_gives(void **state)
{
    static const char *const pieces[] = {"<",
                                         ">",
                                         "\"",
                                         "'",
                                         "=",
                                         " ",
                                         "/",
                                         "&",
                                         "\r\n",
                                         "\t",
                                         "é",
                                         "&amp;",
                                         "<p",
                                         "<p ",
                                         "</p>",
                                         "<p x=\"",
                                         "<p x = '",
                                         "\">",
                                         "'>",
                                         "<a href=1>",
                                         "<A\nhref='2'>",
                                         "<a/href=3>",
                                         "</a>",
                                         "<a é href=4>",
                                         "<area href=5>",
                                         "<base href=6>",
                                         "<!--",
                                         "-->",
                                         "<!",
                                         "<?",
                                         "<svg>",
                                         "</svg>",
                                         "<math>",
                                         "<template>",
                                         "</template>",
                                         "<script>",
                                         "</script>",
                                         "<title>",
                                         "</title>",
                                         "<span class=\"a-long-enough-name\">",
                                         "a-run-of-more-than-thirty-two-letters"};
    uint64_t seed = 1;

    for (int round = 0; round < 4000; round++) {
        creel__buffer page = {0};

        for (size_t len = 1 + next_random(&seed) % 400; page.len < len;)
            creel__buffer_add_text(&page, pieces[next_random(&seed) % CREEL__COUNT(pieces)]);

        char *exact = memcpy(creel__malloc(page.len), creel__buffer_text(&page), page.len);
        size_t nul_at = next_random(&seed) % 800;
        if (nul_at < page.len)
            exact[nul_at] = '\0';

        const char *fault = vector_fault((creel__span){exact, page.len});
        if (fault)
            fail_msg("vectors change the %s of %s", fault, creel__buffer_text(&page));
        free(exact);
        creel__buffer_free(&page);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tags_have_lower_case_names_and_any_quoting),
        cmocka_unit_test(an_unfinished_tag_is_dropped),
        cmocka_unit_test(references_are_decoded),
        cmocka_unit_test(line_ends_become_line_feeds),
        cmocka_unit_test(a_nul_is_replaced_except_in_plain_text),
        cmocka_unit_test(comments_end_as_in_a_browser),
        cmocka_unit_test(doctypes_give_their_identifiers),
        cmocka_unit_test(text_elements_hold_no_markup),
        cmocka_unit_test(vectors_give_what_scalar_code_gives),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
