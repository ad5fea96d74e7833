"""A hostile server costs one failed request at most, in bounded time and memory."""

import gzip
import itertools
import unittest

from support.harness import SANITIZE, CrawlTest, resolve
from support.server import Reply, page, redirect

HEAD = b"HTTP/1.1 200 OK\r\n"
MB = 1 << 20


def stream(first, piece, times=10_000):
    """Far past every limit that the tests set, and still bounded."""
    return itertools.chain([first], itertools.repeat(piece, times))


class Hostile(CrawlTest):
    def codes(self):
        rows = self.rows("SELECT url, code FROM creel_requests WHERE state != 'done'")
        return {url.removeprefix(self.server.url("")): code for url, code in rows}

    def test_each_costs_one_request(self):
        bomb = gzip.compress(b" " * MB) * 200
        cases = {
            "/body": ("too_large", lambda _: Reply(raw=stream(HEAD + b"\r\n", b"x" * 65536))),
            "/length": ("too_large", Reply(raw=HEAD + b"Content-Length: 99999999999\r\n\r\n")),
            "/headers": ("too_large", lambda _: Reply(raw=stream(HEAD, b"A: b\r\n" * 999))),
            "/folded": ("too_large", lambda _: Reply(
                raw=stream(HEAD + b"A: b\r\n", b" c\r\n" * 99))),
            "/line": ("too_large", lambda _: Reply(raw=stream(HEAD + b"A: ", b"b" * 9999))),
            "/interim": ("too_large", lambda _: Reply(
                raw=stream(b"", b"HTTP/1.1 103 More\r\n\r\n" * 999))),
            "/bomb": ("too_large", Reply(bomb, headers={"Content-Encoding": "gzip"})),
            "/bomb2": ("too_large", Reply(gzip.compress(bomb),
                                          headers={"Content-Encoding": "gzip, gzip"})),
            "/loop": ("redirect", redirect("/loop")),
            "/file": ("redirect", redirect("file:///nonexistent")),
            "/garbage": ("network", Reply(raw=b"\x00\xff\x1b[2J\r\n\r\n", close=True)),
        }
        self.server.routes.update({path: route for path, (_, route) in cases.items()})
        others = ["file:///nonexistent", "ftp://127.0.0.1/", "javascript:x", "/fine"]
        self.server.routes.update({"/": page(links=[*cases, *others]), "/fine": page()})
        result = self.crawl(self.server.url(), max_body="4MB")
        self.assertEqual(self.codes(), {path: code for path, (code, _) in cases.items()})
        self.assertEqual(self.count("page"), 2)
        self.assertNotIn("\x1b", result.stderr)

    def test_dripping_runs_into_the_timeout(self):
        self.server.routes.update({
            "/body": Reply("x" * 1000, drip=0.05),
            "/headers": lambda _: Reply(raw=stream(HEAD, b"A: b\r\n", 1000), drip=0.05),
        })
        self.crawl(self.server.url("/body"), self.server.url("/headers"), timeout=0.5, status=1)
        self.assertEqual(self.codes(), {"/body": "timeout", "/headers": "timeout"})

    def test_bodies_larger_than_the_budget_all_arrive(self):
        body = b"<title>big</title>" + b" " * 3 * MB
        packed = Reply(gzip.compress(body), headers={"Content-Encoding": "gzip"})
        self.server.routes["/"] = page(links=[f"/{n}" for n in range(16)])
        self.server.fallback = lambda request: packed if int(request.path[1:]) % 2 else Reply(body)
        self.crawl(self.server.url(), body_budget="1MB")
        self.assertEqual(self.count("creel_requests", f"size = {len(body)} AND state = 'done'"), 16)

    @unittest.skipIf(SANITIZE, "a sanitizer needs many times the memory")
    def test_a_page_with_an_enormous_tree_is_refused(self):
        self.server.routes["/"] = "<r>" + '<p a="1" b="1" c="1" d="1"/>' * 800_000
        for tree in ("creel_html", "creel_xml"):
            self.run_spider(
                f'static void parse(creel_response *res) {{ {tree}(res); creel_emit(res, "row"); }}'
                'CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));',
                self.server.url(), "--fresh", status=1)
            self.assertEqual((self.codes(), self.count("row")), ({"/": "too_large"}, 0))

    def test_a_flood_of_links_is_cut_off(self):
        self.server.routes["/"] = "".join(f"<a href={n}>" for n in range(200_000))
        self.crawl(self.server.url(), max_pages=1)
        dropped = sum(count for name, count in self.stats().items() if "dropped" in name)
        self.assertEqual(self.count("creel_requests") - 1 + dropped, 200_000)
        self.assertGreater(dropped, 0)

    def test_a_long_base_url_is_not_copied_without_end(self):
        links = "".join(f"<a href={n}>" for n in range(2000))
        self.server.routes["/"] = f"<base href=/{'b' * 100_000}/>{links}"
        spider = r"""
            static void parse(creel_response *res) { creel_follow_css(res, "a", parse); }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
        """
        for words in (["crawl"], ["run", self.spider(spider)]):
            self.creel(*words, self.server.url(), "--fresh", *self.flags())
            self.assertLess(self.stats()["requests/dropped/url_length"], 700)
            self.assertEqual(self.count("creel_errors", "message LIKE '%base URL is too long%'"), 1)

    def test_a_public_page_cannot_lead_to_a_private_address(self):
        """The server plays a proxy, so that `public.test` counts as public."""
        inside = self.server.url("/inside")
        self.server.routes.update({
            "/": page(links=[inside, "/hop", "http://localhost/inside"]),
            "/hop": redirect(inside),
            "/inside": page(),
        })
        settings = {"proxy": self.server.url(""), "stage.offsite": "off"}
        spider = r"""
            static void parse(creel_response *res) { creel_follow_css(res, "a", parse); }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
        """
        self.run_spider(spider, "http://public.test/", **settings)
        self.assertEqual(list(self.codes().values()), ["forbidden"] * 3)
        self.assertEqual(self.server.hits("/inside"), 0)
        self.run_spider(spider, "http://public.test/", "--fresh", allow_private=True, **settings)
        self.assertEqual(self.server.hits("/inside"), 3)

    def test_the_address_connected_to_is_what_counts(self):
        """A harmless name that leads to loopback, on a new connection and on a kept one."""
        self.server.routes["/"] = page()
        target, kept = self.serve({"/": page()}), self.serve({"/own": page(), "/": page()})
        spider = r"""
            static void leaf(creel_response *res) {}
            static void parse(creel_response *res)
            {
                creel_follow(res, creel_arg(creel_response_crawl(res), "new"), leaf);
                creel_follow(res, creel_arg(creel_response_crawl(res), "kept"), leaf);
            }
            static void start(creel_crawl *crawl)
            {
                const char *own = creel_url_join(creel_arg(crawl, "kept"), "/own");
                creel_await_response(creel_fetch(creel_request_new(NULL, own)));
                creel_request_override(creel_start(crawl, "http://public.test/", parse), "proxy",
                                       creel_arg(crawl, "proxy"));
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse, leaf), .start = start);
        """
        self.run_spider(
            spider, "-a", f"proxy={self.server.url('')}", "-a", f"new={target.url('/', 'a.test')}",
            "-a", f"kept={kept.url('/', 'b.test')}", resolve=resolve("a.test", "b.test"),
        )
        self.assertEqual(list(self.codes().values()), ["forbidden"] * 2)
        self.assertEqual((target.connections, kept.targets()), (0, ["/own"]))

    def test_past_the_memory_limit_it_stops_and_can_resume(self):
        self.server.routes["/"] = page(links=[f"/{n}" for n in range(100)])
        self.server.fallback = Reply(delay=0.03)
        result = self.crawl(self.server.url(), memory_limit="2MB", status=1)
        self.assertIn("memory_limit", result.stderr)
        self.creel("resume", self.db, "-s", "memory_limit=0")
        self.assertEqual(self.count("page"), 101)
