"""Sites that have no end, or many URLs for one page."""

import itertools
import re
import shlex
import uuid

from support.harness import CrawlTest
from support.server import Reply, page, redirect


class Site(CrawlTest):
    def targets(self):
        return sorted(request.target for request in self.server.requests)

    def stored(self):
        return sorted(url.removeprefix(self.server.url("")) for url in
                      self.column("SELECT url FROM page"))


class Parameters(Site):
    def test_named_parameters_go_before_the_seen_set(self):
        self.server.fallback = lambda request: page(title=request.target)
        self.server.routes["/"] = page(links=[
            "/a?utm_source=1&x=%2f&UTM_medium", "/a?x=%2f", "/a;JSESSIONID=9?x=%2f",
            "/b;v=1;jsessionid=2/c?f%5Bsize%5D=3", "/d?autm_x=1", "/old", "/e"])
        self.server.routes["/old"] = redirect("/e?utm_source=old")
        self.crawl(self.server.url("/?utm_campaign=x"), strip_params="utm_*,jsessionid,f[*]")
        self.assertEqual(sorted(self.states()),
                         ["/", "/a?x=%2f", "/b;v=1/c", "/d?autm_x=1", "/e", "/old"])
        self.assertEqual(self.count("page"), 5)

    def test_keep_params_takes_out_all_others(self):
        self.server.fallback = page(links=["/a?s=1&id=2&page_no=3", "/a;s=2?id=2&page_no=3", "/?s"])
        self.crawl(self.server.url(), keep_params="id,page*")
        self.assertEqual(self.targets(), ["/", "/a?id=2&page_no=3"])


class Repeats(Site):
    def test_relative_links_at_every_address_end(self):
        for links in (["docs/a/", "docs/b/"], ["a/", "b/"]):
            self.server.fallback = lambda request: page(title=request.path, links=links)
            said = self.crawl(self.server.url(), "--fresh", max_pages=200).stderr
            self.assertRegex(said, r"(?s)Finished.*Left out \(path_repeats\)")

    def test_ordinary_paths_are_followed(self):
        links = ["/2020/01/01/01/01/x", "/t/1/1/1/1/1/1", "/foo/foo/tree/main/foo/foo",
                 "/org/apache/commons/commons/src/main/java/org/apache/commons/",
                 "/?a=/a/a/a/a/a/a"]
        self.server.fallback = lambda request: page(title=request.target, links=links)
        self.crawl(self.server.url())
        self.assertEqual(self.targets(), sorted(["/", *links]))


class Warnings(Site):
    def serve_links(self, links):
        self.server.fallback = lambda request: page(title=request.target, links=links(request))

    def follow_advice(self, expected):
        """The warning comes during the crawl and after it, and its advice ends the crawl."""
        said = self.crawl(self.server.url(), max_pages=200).stderr
        self.assertRegex(said, f"(?s)so far, [^\n]*{re.escape(expected)}.*Stopped")
        said = self.creel("resume", self.db, "-s", "max_pages=201").stderr
        advice = re.findall(r" add (-.*)", said)[-1]
        self.assertIn(expected, advice)
        said = self.crawl(self.server.url(), "--fresh", *shlex.split(advice), max_pages=200).stderr
        self.assertIn("Finished", said)
        self.assertNotIn(" add -", said)

    def test_session_ids(self):
        for link, name in [("/p/{n}?token={id}", "token"), ("/p/{n};jsessionid={id}", "jsessionid"),
                           ("/index.php?item={n}&sid={id}", "sid")]:
            with self.subTest(link):
                ids = itertools.count()
                self.db = self.folder / f"{name}.db"
                self.serve_links(lambda _: [link.format(n=n, id=next(ids)) for n in range(10)])
                self.follow_advice(f"-s strip_params={name}")

    def test_session_ids_in_a_path_segment(self):
        ids = map(lambda n: uuid.uuid5(uuid.NAMESPACE_URL, str(n)), itertools.count())
        for number, link in enumerate(["/(S({id.hex}))/item.aspx?n={n}", "/s/{id}/p/{n}"]):
            with self.subTest(link):
                self.db = self.folder / f"{number}.db"
                self.serve_links(lambda _: [link.format(n=n, id=next(ids)) for n in range(10)])
                self.follow_advice("--deny '//[^/]+/")

    def test_sort_orders(self):
        self.serve_links(lambda _: [f"/c/{n}?sort={by}" for n in range(40) for by in "abcdef"])
        self.follow_advice("-s strip_params=sort")

    def test_a_calendar(self):
        def months(request):
            year, month = map(int, request.query.get("m", "2026-1").split("-"))
            return [f"/events?m={year + month // 12}-{month % 12 + 1}"]

        self.serve_links(months)
        self.follow_advice(r"--deny '/events\?m=\d+-\d+$'")

    def test_ordinary_sites_get_none(self):
        def next_page(request):
            return [f"/2020/05/?page={min(int(request.query.get('page', 0)) + 1, 120)}"]

        for links in [lambda _: [f"/p/{n}.html" for n in range(120)],
                      lambda _: [f"/item?sku={n}&cat={n % 3}" for n in range(120)],
                      lambda _: [f"/c/{n}?page={m}" for n in range(12) for m in range(10)],
                      lambda _: [f"/2020/{n}/{m}/" for n in range(12) for m in range(10)],
                      lambda _: [f"/c/{n % 10}/{n:032x}" for n in range(120)],
                      lambda _: [f"/p/{n:032x}/name-{n}" for n in range(120)],
                      lambda _: [f"/p/{n:032x}/{tab}" for n in range(30) for tab in "abcde"],
                      next_page]:
            self.serve_links(links)
            self.assertNotIn("warning", self.crawl(self.server.url(), "--fresh").stderr.lower())


class WhatPagesAsk(Site):
    def setUp(self):
        super().setUp()
        self.server.fallback = lambda request: page(title=request.path)

    def test_robots_tags(self):
        def tagged(name, meta="", header=None):
            headers = {"X-Robots-Tag": header} if header else {}
            self.server.routes[f"/{name}"] = Reply(f'{meta}<a href="/{name}/x">', headers=headers)

        tagged("a", '<meta content="NOINDEX" name=Robots>')
        tagged("b", '<p><meta name="creel" content="index, nofollow">')
        tagged("c", header="max-snippet: 5, none")
        tagged("d", header="otherbot: noindex, nofollow")
        tagged("e", '<meta name=robots content="max-image-preview:none"><!-- <meta name=robots '
                    'content=none> -->')
        self.server.routes["/"] = page(links=[f"/{name}" for name in "abcde"])
        self.crawl(self.server.url())
        self.assertEqual(self.count("page"), 11)
        said = self.crawl(self.server.url(), "--fresh", obey_robots_tags=True).stderr
        self.assertEqual(self.stored(), ["/", "/a/x", "/b", "/d", "/d/x", "/e", "/e/x"])
        self.assertIn("Dropped (noindex): 2 items", said)
        self.assertNotIn("Never matched", said)

    def test_nofollow_links(self):
        self.server.routes["/"] = ('<a href=/a rel="ugc nofollow">a</a>'
                                   '<a href=/b rel=nofollow>b</a><a href=/b>b</a><a href=/c>c</a>')
        self.crawl(self.server.url(), obey_nofollow=True)
        self.assertEqual(self.targets(), ["/", "/b", "/c"])

    def test_canonical_urls(self):
        def naming(url):
            return lambda request: page(f'<link href="{url}" rel="canonical">', title=request.path)

        self.server.routes.update({
            "/": page(links=["/a1", "/a2", "/a3", "/a", "/x", "/y", "/f1", "/f2"]),
            "/a1": naming("/a"), "/a2": naming("a"), "/x": naming("/y"), "/y": naming("/x"),
            "/a3": Reply("3", headers={"Link": '</s>; rel=next, </a>; rel="canonical"'}),
            "/f1": naming("http://other.test/"), "/f2": naming("http://other.test/")})
        self.crawl(self.server.url(), obey_canonical=True, concurrency=1)
        kept = [path for path in self.stored() if path not in ("/x", "/y")]
        self.assertEqual(kept, ["/", "/a1", "/f1", "/f2"])
        self.assertGreater(len(self.stored()), len(kept))


class GrowingCookies(Site):
    def test_the_oldest_are_left_out_of_a_large_head(self):
        def answer(request):
            n = int(request.path[1:] or 0)
            reply = page(title=str(n), links=[f"/{min(n + 1, 120)}"])
            reply.headers = [("Set-Cookie", "session=1"), ("Set-Cookie", f"c{n}={'v' * 100}")]
            return reply

        self.server.fallback = answer
        said = self.crawl(self.server.url(), headers="X-Large: " + "x" * 2000).stderr
        last = self.server.requests[-1]
        head = len(last.target) + 17 + sum(len(n) + len(v) + 4 for n, v in last.header_list)
        self.assertTrue(7000 < head < 8000, head)
        self.assertRegex(last.header("Cookie"), r"^session=1; c\d\d=.*; c119=v+$")
        self.assertEqual(said.count("the oldest are left out"), 1)
