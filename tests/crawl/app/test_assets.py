"""--assets: what a page needs to be shown."""

from support.harness import CrawlTest, resolve
from support.server import Reply, page, redirect


def css(text):
    return Reply(text, content_type="text/css")


class Assets(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.fallback = Reply(b"bytes", content_type="application/octet-stream")

    def asked(self):
        return sorted(request.target for request in self.server.requests)

    def test_all_that_a_page_needs_is_fetched_once_from_any_host(self):
        cdn = self.server.url("").replace("127.0.0.1", "cdn.test")
        self.server.routes.update({
            "/": page(f"""<link rel=stylesheet href="{cdn}/css/main.css"><script src=/a.js></script>
                <img src=/1.png srcset="/1.png 1x, /2.png 2x"><iframe src="{cdn}/frame"></iframe>
                <style>p {{ background: url(/3.png) }}</style><p style="background: url('/4.png')">
                <video src=/film.mp4></video>""", links=["/next"]),
            "/css/main.css": css("@import 'more.css'; a { background: url(../1.png) }"),
            "/css/more.css": css("@import url(main.css); @font-face { src: url(f.woff2#x) }"),
            "/frame": page("<img src=/5.png>", links=["/beyond"])})
        for limit in ["--depth", "0"], ["--no-follow"]:
            self.server.requests.clear()
            self.crawl(self.server.url(), "--fresh", "--assets", *limit,
                       resolve=resolve("cdn.test"))
            self.assertEqual(self.asked(), [
                "/", "/1.png", "/1.png", "/2.png", "/3.png", "/4.png", "/5.png", "/a.js",
                "/css/f.woff2", "/css/main.css", "/css/more.css", "/frame"])
            self.assertEqual(self.column("SELECT url FROM page"), [self.server.url()])

    def test_a_style_sheet_is_read_as_a_browser_reads_it(self):
        self.server.routes["/"] = css(r"""
            @namespace svg url(/no1); /* url(/no2) */ @IMPORT /* c */ "/a" screen;
            p::after { content: "url(/no3)"; mask: url(#no4), url(), url(data:image/png,no5) }
            p { background: URL( /b ), url("/c)"), url(/d\)), url(/\65 9\e9) }
            p { background: image-set("/f" 1x type("no6"), url(/g) 2x); content: "no7" }
            p { background: url(/h""")
        self.crawl(self.server.url(), "--assets")
        self.assertEqual(self.asked(),
                         ["/", "/a", "/b", "/c)", "/d)", "/e9%C3%A9", "/f", "/g", "/h"])

    def test_an_asset_never_takes_the_place_of_a_page(self):
        self.server.routes.update({
            "/": page("<iframe src=/framed></iframe><img src=/lost.png>", "Home", ["/next"]),
            "/lost.png": redirect("/last"), "/framed": page(title="Framed"),
            "/next": page(title="Next", links=["/framed", "/last"]), "/last": page(title="Last")})
        self.crawl(self.server.url(), "--assets", concurrency=1)
        self.assertEqual(self.column("SELECT title FROM page ORDER BY 1"),
                         ["Framed", "Home", "Last", "Next"])

    def test_the_summary_does_not_take_them_for_the_spiders_pages(self):
        self.server.routes["/"] = page("".join(f"<img src=/dot.gif?{n}>" for n in range(30)))
        log = self.crawl(self.server.url(), "--assets").stderr
        self.assertEqual(len(self.asked()), 31)
        self.assertNotIn("identical", log)
        self.assertNotIn("Never matched", log)

    def test_endless_imports_end(self):
        self.server.fallback = lambda request: css(f"@import '{request.path}x';")
        self.crawl(self.server.url(), "--assets")
        self.assertEqual(len(self.asked()), 9)

    def test_a_resume_fetches_the_assets_that_were_left(self):
        self.server.routes.update({"/": page("<link rel=stylesheet href=/a.css>"),
                                   "/a.css": css("p { background: url(/a.png) }")})
        self.crawl(self.server.url(), "--assets", max_pages=1)
        self.creel("resume", self.db, "-s", "max_pages=0")
        self.assertEqual(self.asked(), ["/", "/a.css", "/a.png"])
