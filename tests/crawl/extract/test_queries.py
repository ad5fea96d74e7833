"""One grammar of queries, and one set of field types, in flags, `creel select` and SQL."""

import json

from support.harness import CrawlTest
from support.server import Reply

PAGE = """<base href=/shop/><h1>Lamp</h1><p class=price>$1,299.00</p><a href=p/1>1</a>
<a href=p/2>2.5</a><script type=application/json>{"sizes": ["S", 7]}</script>"""


class Queries(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = Reply(PAGE, headers={"X-Shop": "north"})

    def ask(self, query):
        lines = self.creel("sql", self.db, query, "--format", "jsonl").stdout.splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    def test_flags_select_and_sql_agree(self):
        url = self.server.url
        cases = [("h1", "text", "Lamp"), ("css:.price", "int", 1299), ("//a[2]", "number", 2.5),
                 ("(//a)[1]", "url", url("/shop/p/1")), ("xpath:count(//a)", "int", 2),
                 ("h1", "html", "<h1>Lamp</h1>"), ("page:url", "text", url())]
        flags = [f"--field=f{i}:{kind}={query}" for i, (query, kind, _) in enumerate(cases)]
        self.crawl(url(), "--no-follow", *flags, store_bodies=True)
        for i, (query, kind, value) in enumerate(cases):
            with self.subTest(query):
                self.assertEqual(self.value(f"SELECT f{i} FROM page"), value)
                self.assertEqual(self.creel("select", url(), query, "--as", kind).stdout,
                                 f"{value}\n")
                self.assertEqual(self.ask(f"SELECT extract(body, '{query}', '{kind}', url) "
                                          "FROM creel_responses"), [(value,)])

    def test_facts_of_the_page_are_fields(self):
        self.crawl(self.server.url(), "--no-follow", "--each", "h1", "--field=s=page:status",
                   "--field=d=page:depth", "--field=h=page:header/x-shop",
                   "--field=n=page:header/None")
        self.assertEqual(self.rows("SELECT s, d, h, n FROM item"), [(200, 0, "north", None)])

    def test_json_is_read_within_a_script_and_whatever_the_type(self):
        self.server.routes["/api"] = Reply('{"sizes": ["M"]}', content_type="text/plain")
        self.crawl(self.server.url(), "--no-follow", "--each", "script", "--field=s=json:/sizes/1")
        self.assertEqual(self.column("SELECT s FROM item"), [7])
        self.assertEqual(self.creel("select", self.server.url("/api"), "json:/sizes").stdout, "M\n")

    def test_an_element_may_be_named_like_a_prefix(self):
        self.server.routes["/x"] = Reply("<a><page>1</page><page>2</page></a>",
                                         content_type="text/xml")
        self.assertEqual(self.creel("select", self.server.url("/x"), "page:last-child").stdout,
                         "2\n")

    def test_sql_gives_a_row_for_each_match(self):
        self.crawl(self.server.url(), "--no-follow", store_bodies=True)
        self.assertEqual(
            self.ask("SELECT position, value, tag FROM creel_responses, "
                     "extract_each(body, 'a', 'url', url)"),
            [(n, self.server.url(f"/shop/p/{n}"), "a") for n in (1, 2)])
        self.assertEqual(
            self.ask("""SELECT value, tag FROM extract_each('{"a": [1, "x"]}', 'json:/a', NULL)"""),
            [(1, None), ("x", None)])

    def test_mistakes_are_found_before_there_is_a_page(self):
        for words, message in [(["--field=a=page:uri"], "page:url, page:status"),
                               (["--field=a=json:name"], "bad JSON Pointer"),
                               (["--field=a=carried:"], "a name must follow"),
                               (["--each=json:/all", "--field=a=name"], "json:/NAME")]:
            with self.subTest(words):
                self.assertIn(message, self.crawl(self.server.url(), *words, status=2).stderr)
        self.assertEqual(self.server.requests, [])
