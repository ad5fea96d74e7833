#include "base/buffer.h"
#include "support/queries.h"

/* Each entry's URL, with "+" before that of a sitemap. */
static const char *urls_in(const char *body)
{
    creel_feed *feed = creel_feed_open(response_of("text/plain", body));
    const char *all = "";

    for (const creel_entry *entry; (entry = creel_feed_next(feed));)
        all = creel_format("%s%s%s%s", all, *all ? " " : "", entry->is_sitemap ? "+" : "",
                           entry->url ? entry->url : "none");
    return all;
}

static void every_kind_of_sitemap_is_read(void **state)
{
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf\n<?xml version='1.0'?><urlset xmlns='urn:s'><url><image:loc>/i</image:loc>"
         "<loc>\n http://a.test/?a=1&b=2 "
         "</loc></url><url><loc><![CDATA[http://a.test/é]]></loc></url>"
         "<url><loc>http://a.test/?c&amp;d</loc></url><url/></urlset>",
         "http://a.test/?a=1&b=2 http://a.test/%C3%A9 http://a.test/?c&d"},
        {"<s:sitemapindex><s:sitemap><s:loc>/s.xml</s:loc></s:sitemap>", "+http://site.test/s.xml"},
        {"Notice: x\n<?xml version='1.0'?><urlset><url><loc>p</loc></url>",
         "http://site.test/dir/p"},
        {"User-agent: *\r\nSITEMAP : /a.xml # new\r# Sitemap: "
         "/no\nSitemap:\nsitemap:http://b.test/b",
         "+http://site.test/a.xml +http://b.test/b"},
        {" http://a.test/1 \r\n\r\nHTTPS://a.test/2", "http://a.test/1 https://a.test/2"},
        {"<!doctype html><title>Not found</title><svg><link/></svg>", ""},
        {"", ""},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_string_equal(urls_in(cases[i][0]), cases[i][1]);
    assert_string_equal(take_warnings(),
                        "http://site.test/dir/page?old=1 has 1 entry without a usable URL");
}

static void what_is_left_out_is_reported(void **state)
{
    assert_string_equal(
        urls_in("<urlset><url><loc>http://[bad</loc></url><url><loc>/a</loc></url><url><loc>/cu"),
        "http://site.test/a");

    const char *warnings = take_warnings();
    assert_contains(warnings, "\"http://[bad\"");
    assert_contains(warnings, "in the middle of a record");
}

static const creel_entry *first_entry(const char *body)
{
    const creel_entry *entry = creel_feed_next(creel_feed_open(response_of("text/xml", body)));

    assert_non_null(entry);
    return entry;
}

static const char *described(const creel_entry *e)
{
    return joined(CREEL_LIST(e->url, e->date, e->id, e->title, e->author, e->summary, e->content));
}

static void a_sitemap_entry_has_its_date_and_alternates(void **state)
{
    const creel_entry *entry = first_entry(
        "<urlset><url><loc>/en</loc><lastmod>2024-05-01</lastmod><priority>0.8</priority>"
        "<xhtml:link rel='alternate' hreflang='en' href='/en'/>"
        "<xhtml:link rel='alternate' hreflang='de' href='/de'/></url></urlset>");

    assert_string_equal(described(entry), "http://site.test/en|2024-05-01");
    assert_string_equal(joined(entry->alternates), "http://site.test/de");
    assert_string_equal(creel_css_text(entry->node, "priority"), "0.8");
}

static void rss_and_atom_give_the_same_fields(void **state)
{
    assert_string_equal(
        described(first_entry(
            "<rss><channel><image><url>/logo</url></image><item><media:title>no</media:title>"
            "<title>A &amp; B</title><link>/p</link><guid isPermaLink='false'>7</guid>"
            "<pubDate>Tue, 03 Jun 2003 09:39:21 -0500</pubDate><dc:creator>Desk</dc:creator>"
            "<description>&lt;b&gt;s</description><content:encoded><![CDATA[<p>c]]></"
            "content:encoded>"
            "</item></channel></rss>")),
        "http://site.test/p|2003-06-03T14:39:21Z|7|A & B|Desk|<b>s|<p>c");
    assert_string_equal(
        described(first_entry(
            "<feed xml:base='http://a.test/blog/'><entry><link rel='edit' href='e'/><link "
            "href='p'/>"
            "<id>7</id><title>T</title><updated>2003-12-13T18:30:02Z</updated><summary>s</summary>"
            "<author><name>Desk</name></author><content type='xhtml'><p>c</p></content></entry>")),
        "http://a.test/blog/p|2003-12-13T18:30:02Z|7|T|Desk|s|<p>c</p>");
    assert_string_equal(urls_in("<rss><item><guid>http://a.test/g</guid></item><item/></rss>"),
                        "http://a.test/g none");
}

static void xml_records_are_trees_of_their_own(void **state)
{
    creel_xml_records *records = creel_xml_open(
        response_of("text/xml",
                    "<?xml version='1.0' encoding='latin1'?><all><row n='1'><v>\xe9</v></row>"
                    "<row n='2'/></all>"),
        "row");

    assert_string_equal(creel_xpath_text(creel_xml_next(records), "concat(@n, v)"), "1é");
    assert_string_equal(creel_xpath_text(creel_xml_next(records), "concat(@n, //v)"), "2");
    assert_null(creel_xml_next(records));
    assert_null(creel_xml_next(creel_xml_open(NULL, "row")));
}

static const char *rows_in(const char *body, const creel_csv_options *options)
{
    creel_csv *csv = creel_csv_open(response_of("text/csv", body), options);
    const char *all = "";

    for (const creel_value *row; (row = creel_csv_next(csv));)
        all = creel_format("%s%s", all, creel_value_json(row));
    return all;
}

static void csv_reads_the_same_however_it_was_saved(void **state)
{
    CREEL_EACH(body, CREEL_LIST("a,b\n007,\"x,;\"\"\ny\"\n",
                                "\xef\xbb\xbf\"a\",\"b\"\r\n\"007\",\"x,;\"\"\r\ny\"\r\n,\r\n\r\n",
                                "a;b\r007;\"x,;\"\"\ny\"", "sep=|\r\na|b\r\n007|\"x,;\"\"\ny\"|",
                                "\n a \tb\n007\t \"x,;\"\"\ny\"", "a , b\n 007 , \"x,;\"\"\ny\" "))
        assert_string_equal(rows_in(body, NULL), "{\"a\":\"007\",\"b\":\"x,;\\\"\\ny\"}");
}

static void no_csv_cell_is_lost(void **state)
{
    assert_string_equal(rows_in("a,a,\n1,2,3,4\n5\" nail", NULL),
                        "{\"a\":\"1\",\"a_2\":\"2\",\"column_3\":\"3\",\"column_4\":\"4\"}"
                        "{\"a\":\"5\\\" nail\"}");
    assert_string_equal(rows_in("'1|2'|3,4", CREEL_CSV(.delimiter = '|', .quote = '\'',
                                                       .columns = CREEL_LIST("x", "y"))),
                        "{\"x\":\"1|2\",\"y\":\"3,4\"}");
    assert_string_equal(rows_in("", NULL), "");
    assert_string_equal(rows_in("a\r\n1\r\n\"2\r\n3", NULL), "{\"a\":\"1\"}");
    assert_contains(take_failure(), "line 3 of http://site.test/");
}

static void a_title_above_the_names_is_skipped_or_warned_of(void **state)
{
    CREEL_EACH(body, CREEL_LIST("Prices\n\na,b\n1,2\n3,4", "Prices,\n,\na,b\n1,2\n3,4",
                                "Prices\nas of May, 2024\na;b\n1;2\n3;4",
                                "sep=|\nPrices|\na|b\n1|2\n3|4")) {
        assert_string_equal(rows_in(body, CREEL_CSV(.header_has = "b")),
                            "{\"a\":\"1\",\"b\":\"2\"}{\"a\":\"3\",\"b\":\"4\"}");
        assert_string_equal(take_warnings(), "");
        rows_in(body, NULL);

        const char *warnings = take_warnings();
        assert_contains(warnings, "header_has");
        assert_null(strchr(warnings, '|'));
    }
    assert_string_equal(rows_in("a,b\n1,2", CREEL_CSV(.header_has = "B")), "");
    assert_contains(take_failure(), "names a column \"B\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(every_kind_of_sitemap_is_read),
        SCOPED_TEST(what_is_left_out_is_reported),
        SCOPED_TEST(a_sitemap_entry_has_its_date_and_alternates),
        SCOPED_TEST(rss_and_atom_give_the_same_fields),
        SCOPED_TEST(xml_records_are_trees_of_their_own),
        SCOPED_TEST(csv_reads_the_same_however_it_was_saved),
        SCOPED_TEST(no_csv_cell_is_lost),
        SCOPED_TEST(a_title_above_the_names_is_skipped_or_warned_of),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
