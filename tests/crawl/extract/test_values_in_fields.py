"""Numbers, dates, text and tables are the same in fields, `convert`, C and SQL."""

import json

from support.harness import CrawlTest
from support.server import Reply

PAGE = """<html lang=de><p id=price>1.299 €</p><p id=count>1.299</p><p id=day>03/04/2021</p>
<p id=ago>vor 3 Stunden</p><p id=lines>a<br>b</p><p id=cents>€19<sup>99</sup></p>
<table id=offers><tr><th>Name<th>Price<tr><td><a href=/oak>Oak</a><td>€5<sup>50</sup>
<tr><td>Elm<td>7 €</table>"""
CASES = [("price", "number", 1299), ("price", "currency", "EUR"), ("count", "number", 1299),
         ("day", "time", "2021-04-03T00:00:00Z"), ("ago", "time", "2021-03-19T09:00:00Z")]
WANTED = [tuple(value for _, _, value in CASES)]
COLUMNS = ", ".join(f"f{i}" for i in range(len(CASES)))


class Values(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = Reply(PAGE, headers={"Date": "Fri, 19 Mar 2021 12:00:00 GMT"})

    def take(self, *flags, **settings):
        self.crawl(self.server.url(), "--no-follow", *flags, **settings)

    def ask(self, query):
        lines = self.creel("sql", self.db, query, "--format", "jsonl").stdout.splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    def test_field_types_use_the_pages_language_and_date(self):
        self.take(*(f"--field=f{i}:{kind}=#{name}" for i, (name, kind, _) in enumerate(CASES)),
                  "--field=a=#lines", "--field=b:text=#lines", "--field=c:number=#cents")
        self.assertEqual(self.rows(f"SELECT {COLUMNS} FROM page"), WANTED)
        self.assertEqual(self.rows("SELECT a, b, c FROM page"), [("ab", "a b", 19.99)])

    def test_convert_does_too(self):
        self.take(*(f"--field=f{i}=#{name}" for i, (name, _, _) in enumerate(CASES)),
                  "--field=a:html=#lines", "--field=b:html=table",
                  convert=[f"page.f{i}={kind}" for i, (_, kind, _) in enumerate(CASES)]
                  + ["page.a=spaced_text", "page.b=table"])
        self.assertEqual(self.rows(f"SELECT {COLUMNS} FROM page"), WANTED)
        self.assertEqual(self.rows("SELECT a, json_extract(b, '$[1].Name') FROM page"),
                         [("a b", "Elm")])

    def test_text_taken_from_the_page_is_read_as_its_element_is(self):
        self.server.routes["/"] = Reply(PAGE + """<b class=price>19<sup>99</sup></b><i>1999</i>
            <u data-lat=52.520 data-n=1.299>1.299<sup>50</sup> Lei</u>""")
        self.run_spider(r"""
            static void parse(creel_response *res)
            {
                creel_item *row = creel_emit(res, "numbers");

                CREEL_EACH(query, CREEL_LIST("#cents", "b", "i", "u", "u::attr(data-lat)",
                                             "#count"))
                    creel_item_parse_number(row, query, creel_css_text(creel_html(res), query));
            }
            CREEL_SPIDER(.name = "numbers", .callbacks = CREEL_CALLBACKS(parse));
            """, self.server.url())
        self.assertEqual(self.rows('SELECT "#cents", b, i, u, "u::attr(data-lat)", "#count" '
                                   "FROM numbers"), [(19.99, 19.99, None, 1299.5, None, 1299)])
        self.take("--fresh", "--field=a=#cents", "--field=b=b",
                  convert=["page.a=number", "page.b=number"])
        self.assertEqual(self.rows("SELECT a, b FROM page"), [(19.99, None)])

    def test_sql_is_told_the_language_and_the_time(self):
        self.take(store_bodies=True)
        self.assertEqual(self.ask(
            "SELECT parse_number(css(body, '#price')), parse_currency('5 kr', 'da'), "
            "parse_number('1.299'), parse_number('1.299', ','), extract(body, '#day', 'time'), "
            "parse_time('03/04/2021', 'mdy'), parse_time('yesterday', '', '2021-03-01'), "
            "spaced_text(body, '#lines'), regexp_replace('a1', '\\d', '<$0>') "
            "FROM creel_responses"),
            [(1299, "DKK", None, 1299, "2021-04-03T00:00:00Z", "2021-03-04T00:00:00Z",
              "2021-02-28T00:00:00Z", "a b", "a<1>")])

    def test_sql_takes_a_null_language_for_none(self):
        self.take()
        self.assertEqual(self.ask(
            "SELECT parse_number('12,5', NULL), parse_currency('5 €', NULL), "
            "parse_time('yesterday', NULL, '2021-03-01'), parse_number(NULL, 'de')"),
            [(12.5, "EUR", "2021-02-28T00:00:00Z", None)])

    def test_what_nothing_settles_is_null_and_the_warning_names_the_setting(self):
        self.server.routes["/"] = Reply(PAGE.replace(" lang=de", ""))
        self.take("--field=n:number=#count", "--field=d:time=#day")
        self.assertEqual(self.rows("SELECT n, d FROM page"), [(None, None)])
        warnings = " ".join(self.column("SELECT message FROM creel_errors"))
        self.assertIn("decimal_mark", warnings)
        self.assertIn("date_order", warnings)

    def test_settings_come_before_the_language(self):
        self.take("--field=n:number=#count", "--field=d:time=#day", decimal_mark=".",
                  date_order="mdy")
        self.assertEqual(self.rows("SELECT n, d FROM page"), [(1.299, "2021-03-04T00:00:00Z")])

    def test_a_header_can_give_the_language(self):
        self.server.routes["/"] = Reply(PAGE.replace("=de", "=en"),
                                        headers={"Content-Language": "en-GB"})
        self.take("--field=d:time=#day")
        self.assertEqual(self.value("SELECT d FROM page"), "2021-04-03T00:00:00Z")

    def test_json_writes_a_point_and_unix_times(self):
        self.server.routes["/"] = Reply('{"n": "52.520", "t": 1054633140000}',
                                        content_type="application/json")
        self.take("--field=n:number=json:/n", "--field=t:time=json:/t")
        self.assertEqual(self.rows("SELECT n, t FROM page"), [(52.52, "2003-06-03T09:39:00Z")])

    def test_each_row_of_a_table_has_its_columns(self):
        done = self.crawl(self.server.url(), "--no-follow", "--each", "table:#offers")
        self.assertNotIn("Never matched", done.stderr)
        self.assertEqual(self.rows("SELECT Name, Price FROM item"),
                         [("Oak", "€5 50"), ("Elm", "7 €")])

    def test_a_column_can_be_typed(self):
        self.take("--each", "table:", "--field=p:number=column:price", "--field=u:url=column:Name")
        self.assertEqual(self.rows("SELECT p, u FROM item"),
                         [(5.5, self.server.url("/oak")), (7, None)])

    def test_a_pseudo_class_on_a_table_is_still_css(self):
        self.take("--field=n=table:first-of-type th")
        self.assertEqual(self.value("SELECT n FROM page"), "Name")
