#include "http/response.h"
#include "support/queries.h"

static const char page[] =
    "<nav><a href=' /a#top '><img src=/i.PNG></a><a href='/a'>Next  page</a></nav>"
    "<main><a href='b?z=1&y=2' rel='NoFollow'>B</a><a href='b?y=2&z=1'>B</a></main>"
    "<a href=/f.Pdf>F</a><area href='//www.site.test/'><a href='//notsite.test/x.zip/'>O</a>"
    "<a href='http://[bad'></a><a href='mailto:a@site.test'></a><a "
    "href=\"javascript:go('/j')\">J</a>";

static const char *links(const creel_link_options *options)
{
    const char *all = "";

    CREEL_EACH(link, creel_links(response_of("text/html", page), options))
        all = creel_format("%s%s%s", all, *all ? " " : "",
                           creel_regex(link->url, "^http://(?:site.test)?(.*)"));
    return all;
}

static const char *script_argument(const char *value)
{
    return creel_regex(value, "go\\('(.*)'\\)");
}

static void each_option_narrows_or_widens(void **state)
{
    assert_string_equal(links(NULL),
                        "/a /dir/b?z=1&y=2 /dir/b?y=2&z=1 www.site.test/ notsite.test/x.zip/");
    assert_string_equal(links(CREEL_LINKS(.allow = "/b|/a$", .deny = "z=1$")), "/a /dir/b?z=1&y=2");
    assert_string_equal(links(CREEL_LINKS(.same_host = true, .skip_nofollow = true)),
                        "/a /dir/b?y=2&z=1");
    assert_string_equal(links(CREEL_LINKS(.allow_domains = CREEL_LIST("Site.test"), .deny = "b")),
                        "/a www.site.test/");
    assert_string_equal(links(CREEL_LINKS(.allow_hosts = CREEL_LIST("site.test"), .deny = "b")),
                        "/a");
    assert_string_equal(links(CREEL_LINKS(.deny_domains = CREEL_LIST("site.test"))),
                        "notsite.test/x.zip/");
    assert_string_equal(links(CREEL_LINKS(.allow = "f", .deny_extensions = CREEL_LIST(""))),
                        "/f.Pdf");
    assert_string_equal(links(CREEL_LINKS(.allow = "f", .deny_extensions = CREEL_LIST(".pdf"))),
                        "");
    assert_string_equal(links(CREEL_LINKS(.allow = "b", .canonicalize = true)), "/dir/b?y=2&z=1");
    assert_string_equal(links(CREEL_LINKS(.restrict_css = "nav, nav a", .keep_duplicates = true)),
                        "/a /a");
    assert_string_equal(links(CREEL_LINKS(.restrict_xpath = "//nav")), "/a");
    assert_string_equal(links(CREEL_LINKS(.restrict_text = "^Next page")), "/a");
    assert_string_equal(links(CREEL_LINKS(.tags = CREEL_LIST("img"), .attrs = CREEL_LIST("src"),
                                          .deny_extensions = CREEL_LIST("gif"))),
                        "/i.PNG");
    assert_string_equal(links(CREEL_LINKS(.process_value = script_argument)), "/j");
}

static void the_scan_and_the_tree_agree(void **state)
{
    const creel_response *res = response_of("text/html", page);
    const creel_link **scanned = creel_links(res, NULL);

    assert_null(res->derived.html);
    assert_true(scanned[1]->nofollow);
    CREEL_EACH(link, creel_links(res, CREEL_LINKS(.restrict_css = "body"))) {
        assert_string_equal(link->url, (*scanned)->url);
        assert_string_equal(link->text, (*scanned)->text);
        assert_int_equal(link->nofollow, (*scanned++)->nofollow);
    }
    assert_null(*scanned);
    assert_null(*creel_links(response_of("text/plain", page), NULL));
    assert_null(*creel_links(NULL, NULL));
}

static void options_from_an_older_plugin_read_as_zero(void **state)
{
    creel_link_options older = {
        .size = offsetof(creel_link_options, deny), .allow = "/a$", .deny = "."};

    assert_string_equal(links(&older), "/a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(each_option_narrows_or_widens),
        SCOPED_TEST(the_scan_and_the_tree_agree),
        SCOPED_TEST(options_from_an_older_plugin_read_as_zero),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
