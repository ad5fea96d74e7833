"""`creel crawl`: which links it follows, and what --each, --field and --item store."""

import json

from support.harness import CrawlTest, resolve
from support.server import Reply, json_reply, page

CARDS = """
<article class=card><h3> Fly
  rod </h3><a href="p/1?a=1#x">more</a><p class=price>$1,299.50</p>
  <i>new</i><i>2 left</i><div><b>Light</b><p>and strong<script>x()</script></div></article>
<article class=card><h3>Reel</h3><p class=price>Ask us</p></article>
<script type="application/ld+json">{"name": "Tackle"}</script>
"""


def fields(*flags):
    return [word for flag in flags for word in ("--field", flag)]


class Following(CrawlTest):
    def test_pages_are_stored_and_files_and_other_hosts_left(self):
        url = self.server.url
        links = ["/a#x", "/a", "/api", "/big.ZIP", "/i.png?v=1", url("/no", "other.test")]
        self.server.routes.update(
            {"/": page(title=" The\n start", links=links), "/a": page(), "/api": json_reply([1])}
        )
        self.crawl(url(), resolve=resolve("other.test"))
        self.assertEqual(
            self.rows("SELECT url, status, depth, data FROM page ORDER BY url"),
            [(url(), 200, 0, None), (url("/a"), 200, 1, None), (url("/api"), 200, 1, "[1]")],
        )
        self.assertEqual(self.value("SELECT title FROM page WHERE depth = 0"), "The start")
        self.assertCountEqual(self.server.targets(), ["/", "/a", "/api"])

    def test_links_lead_to_any_start_host_and_to_allowed_domains(self):
        url = self.server.url
        hosts = ["a.test", "b.test", "sub.b.test", "sub.c.test"]
        self.server.fallback = page()
        self.server.routes["a.test/"] = page(links=[url("/x", host) for host in hosts])
        starts = [url("/", "a.test"), url("/", "b.test")]
        self.crawl(*starts, resolve=resolve(*hosts), allowed_domains="c.test")
        reached = [request.host for request in self.server.received("/x")]
        self.assertCountEqual(reached, ["a.test", "b.test", "sub.c.test"])

    def test_each_repeated_pattern_keeps_its_own_meaning(self):
        self.server.fallback = page(links=["/A", "/bb", "/BB", "/bc", "/a-old", "/z"])
        allow = ["--allow", "(?i)/(a)", "--allow", r"/([b-z])\1"]
        self.crawl(self.server.url(), *allow, "--deny", "old")
        self.assertCountEqual(self.server.targets(), ["/", "/A", "/bb"])

    def test_no_follow(self):
        self.server.fallback = page(links=["/a"])
        self.crawl(self.server.url(), "--no-follow")
        self.assertEqual(self.server.targets(), ["/"])


class PagesBesideItems(CrawlTest):
    def setUp(self):
        super().setUp()
        for n in range(6):
            self.server.routes[f"/{n}"] = page("<b>1</b><b>2</b>", links=[f"/{n + 1}"])

    def test_the_item_limit_counts_only_extracted_rows(self):
        self.crawl(self.server.url("/0"), "--each", "b", max_items=5)
        self.assertEqual((self.count("item"), self.count("page")), (5, 3))
        self.creel("resume", self.db, "-s", "max_items=8")
        self.assertEqual((self.count("item"), self.count("page")), (8, 4))
        self.crawl(self.server.url("/0"), "--fresh", max_items=5)
        self.assertEqual(self.count("page"), 5)

    def test_pages_do_not_hide_that_nothing_was_extracted(self):
        words = (self.server.url("/0"), "--each", "i", "-o", "-")
        result = self.crawl(*words, min_items=1, status=1)
        self.assertIn("0 items were stored", result.stderr)
        self.assertEqual((self.creel("export", self.db).stdout, self.count("page")), ("", 6))

    def test_stages_reach_pages_only_by_name(self):
        words = (self.server.url("/0"), "--each", "b")
        self.crawl(*words, require="text", keep=["text=1", "page.depth<4"], constant="shop=a")
        self.assertEqual((self.count("item", "shop = 'a'"), self.count("page")), (6, 4))
        self.assertNotIn("shop", self.column("SELECT name FROM pragma_table_info('page')"))

    def test_a_sitemap_crawl_exports_only_its_items(self):
        listed = f"<urlset><url><loc>{self.server.url('/0')}</loc></url></urlset>"
        self.server.routes["/map.xml"] = Reply(listed, content_type="text/xml")
        result = self.crawl(self.server.url("/map.xml"), "--sitemap", "--each", "b", "-o", "-")
        self.assertEqual([json.loads(row)["text"] for row in result.stdout.split()], ["1", "2"])


class Fields(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = page(CARDS, title="Shop")

    def test_each_match_is_a_row_with_typed_fields(self):
        flags = fields(
            "name=h3",
            "link=a::attr(href)",
            "address:url=a",
            "price:number=.price",
            "tags:list=i",
            "counts:number:list=xpath:i[2]",
            "size=count(./*)",
            "bold:html=.//b",
            "about:readable=div",
        )
        self.crawl(self.server.url(), "--each", "article.card", "--item", "card", *flags)
        columns = "name, link, address, price, tags, counts, size, bold, about"
        self.assertEqual(
            self.rows(f"SELECT {columns} FROM card ORDER BY name"),
            [
                ("Fly rod", "p/1?a=1#x", self.server.url("/p/1?a=1#x"), 1299.5, '["new","2 left"]')
                + ("[2]", "6", "<b>Light</b>", "Light\nand strong"),
                ("Reel", None, None, None, "[]", "[]", "2", None, None),
            ],
        )
        self.assertEqual(self.count("creel_errors", "message LIKE '%Ask us%'"), 1)

    def test_fields_alone_are_columns_of_page(self):
        flags = fields("title=h3", "about:json=script[type$=json]")
        self.crawl(self.server.url(), "--no-follow", *flags)
        title, about = self.rows("SELECT title, about FROM page")[0]
        self.assertEqual((title, json.loads(about)), ("Fly rod", {"name": "Tackle"}))

    def test_item_alone_skips_pages_without_its_fields(self):
        self.server.routes["/p/1"] = page("<h1>Rod</h1>")
        self.crawl(self.server.url(), "--item", "product", *fields("name=h1"))
        joined = "SELECT url, name FROM product JOIN page USING (_request)"
        self.assertEqual(self.rows(joined), [(self.server.url("/p/1?a=1"), "Rod")])

    def test_each_alone_stores_text(self):
        self.crawl(self.server.url(), "--no-follow", "--each", "//h3")
        self.assertCountEqual(self.column("SELECT text FROM item"), ["Fly rod", "Reel"])

    def test_xml_is_queried_as_xml(self):
        body = "<rss><item><link>/a</link><dc:creator>Desk</dc:creator></item></rss>"
        self.server.routes["/"] = Reply(body, content_type="application/rss+xml")
        self.crawl(self.server.url(), "--each", "item", *fields("u:url=link", "by=dc|creator"))
        self.assertEqual(self.rows("SELECT u, by FROM item"), [(self.server.url("/a"), "Desk")])

    def test_json_is_queried_by_pointer(self):
        self.server.routes["/"] = json_reply({"all": [{"id": 7, "cost": "€3"}, {"id": "08"}]})
        flags = fields("id=json:/id", "cost:number=json:/cost")
        self.crawl(self.server.url(), "--each", "json:/all", *flags)
        self.assertEqual(self.rows("SELECT id, cost FROM item ORDER BY id"), [(7, 3), ("08", None)])

    def test_a_mistake_is_named_before_anything_is_fetched(self):
        for words, message in [
            (fields("a=h3 >"), '"h3 >" at position 5'),
            (fields("a=//h3["), '"//h3[" at position'),
            (fields("a[href=x]"), "expected NAME=SELECTOR"),
            (fields("a:numbr=b"), '"numbr" is not one of'),
            (fields("a=b", "A=i"), "another field is named"),
            (fields("status=b"), "--item"),
            (["--each", "p:frist"], "unknown pseudo-class"),
            (["--item", "card"], "--field or --each"),
            (["--allow", "a", "--allow", "(b"], '"(b"'),
        ]:
            with self.subTest(words):
                result = self.crawl(self.server.url(), *words, status=2)
                self.assertIn(message, result.stderr)
                self.assertFalse(self.db.exists())
        self.assertEqual(self.server.requests, [])
