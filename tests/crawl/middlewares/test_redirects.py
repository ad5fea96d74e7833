"""Redirects, meta refresh, and staying on a site."""

import gzip

from support.harness import CrawlTest, resolve
from support.server import Reply, page, redirect

SENDS_SECRETS = r"""
static void ignore(creel_response *res) {}

static void start(creel_crawl *crawl)
{
    CREEL_EACH(url, creel_start_urls(crawl)) {
        creel_request *req = creel_start(crawl, url, ignore);

        creel_request_set_header(req, "Authorization", "Bearer token");
        creel_request_set_header(req, "Cookie", "hand=1");
        creel_request_set_body(req, "text/plain", "body", 4);
    }
}

CREEL_SPIDER(.name = "secrets", .callbacks = CREEL_CALLBACKS(ignore), .start = start);
"""

FOLLOWS_ALL = r"""
static void follow(creel_response *res)
{
    creel_follow_css(res, "a", follow);
    creel_request_override(
        creel_follow(res, creel_css_text(creel_html(res), "q::attr(cite)"), follow),
        "allow_offsite", "true");
}

CREEL_SPIDER(.name = "all", .allowed_domains = CREEL_LIST("Shop.test:80"),
             .callbacks = CREEL_CALLBACKS(follow));
"""


def refresh(content):
    return Reply(f'<META HTTP-EQUIV="Refresh" content="{content}">')


class Redirects(CrawlTest):
    def test_a_page_that_sets_a_cookie_and_redirects_to_itself_is_fetched(self):
        gate = Reply(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
        self.server.routes["/"] = lambda r: page(title="In") if r.header("Cookie") else gate
        self.crawl(self.server.url())
        self.assertEqual(self.column("SELECT title FROM page"), ["In"])

    def test_raw_bytes_in_location_are_escaped(self):
        latin = b"HTTP/1.1 302 Found\r\nLocation: /caf\xe9\r\nContent-Length: 0\r\n\r\n"
        self.server.routes.update({"/": redirect("/café"), "/caf%C3%A9": Reply(raw=latin)})
        self.server.fallback = page()
        self.crawl(self.server.url())
        self.assertEqual(self.server.targets(), ["/", "/caf%C3%A9", "/caf%E9"])

    def test_a_retry_that_redirects_to_a_crawled_page_stores_it_once(self):
        self.server.routes.update(
            {"/": page(links=["/a"]), "/a": [Reply(status=503), redirect("/")]}
        )
        self.crawl(self.server.url(), retries=1, retry_wait="5ms")
        self.assertEqual(self.server.hits("/a"), 2)
        self.assertEqual(self.column("SELECT url FROM page"), [self.server.url()])

    def test_a_loop_or_another_scheme_is_one_failed_request(self):
        self.server.routes.update(
            {
                "/": page(links=["/a", "/mail"]),
                "/a": redirect("/b"),
                "/b": redirect("/a"),
                "/mail": redirect("mailto:x@a.test"),
            }
        )
        self.crawl(self.server.url(), max_redirects=5, retries=2)
        self.assertEqual(self.states(), {"/": "done", "/a": "failed", "/mail": "failed"})
        self.assertEqual(self.server.hits("/a") + self.server.hits("/b"), 6)
        self.assertEqual(self.stats()["requests/failed/redirect"], 2)

    def test_they_can_be_left_to_the_callback(self):
        self.server.routes["/"] = redirect("/a")
        self.crawl(self.server.url(), follow_redirects=False, allow_status="3xx")
        self.assertEqual(self.rows("SELECT state, status FROM creel_requests"), [("done", 302)])

    def test_the_status_decides_whether_a_post_stays_one(self):
        statuses = [301, 302, 303, 307, 308]
        self.server.routes.update({f"/{n}": redirect(f"/to/{n}", n) for n in statuses})
        self.server.fallback = page()
        self.run_spider(SENDS_SECRETS, *(self.server.url(f"/{n}") for n in statuses))
        for status in statuses:
            (hop,) = self.server.received(f"/to/{status}")
            expected = ("POST", b"body", "text/plain") if status > 303 else ("GET", b"", None)
            self.assertEqual((hop.method, hop.body, hop.header("Content-Type")), expected)
            self.assertEqual(hop.header("Authorization"), "Bearer token")

    def test_credentials_do_not_follow_to_another_origin(self):
        other = self.serve({"/": redirect("/again"), "/again": page()})
        self.server.routes["/"] = redirect(other.url(), 307)
        self.run_spider(SENDS_SECRETS, self.server.url(), headers="Authorization: from-setting")
        self.assertEqual(self.server.requests[0].header("Cookie"), "hand=1")
        sent = [(hop.header("Authorization"), hop.header("Cookie")) for hop in other.requests]
        self.assertEqual(sent, [(None, None)] * 2)

    def test_meta_refresh_is_followed_only_when_it_is_a_redirect(self):
        routes = {
            "/go": refresh("0; URL='/there'"),
            "/bare": refresh("1,/bare-there"),
            "/reload": refresh("5"),
            "/self": refresh("5; url=/self#top"),
            "/slow": refresh("600; url=/no"),
            "/noscript": '<noscript><meta http-equiv=refresh content="0;url=/no"></noscript>',
            "/comment": '<!-- <meta http-equiv=refresh content="0;url=/no"> -->',
            "/loop": refresh("0;url=/loop2"),
        }
        self.server.routes.update({**routes, "/": page(links=routes), "/loop2": refresh("0;/loop")})
        self.server.fallback = page()
        self.crawl(self.server.url())
        stored = "/ /there /bare-there /reload /self /slow /noscript /comment".split()
        self.assertCountEqual(self.column("SELECT url FROM page"), map(self.server.url, stored))
        self.assertEqual(self.states()["/loop"], "failed")

    def test_a_compressed_page_has_the_refresh_and_the_hash_of_a_plain_one(self):
        def packed(body):
            return Reply(gzip.compress(body), headers={"Content-Encoding": "gzip"})

        late = b"<p>text" * 5000 + b"<META HTTP-EQUIV=REFRESH content='0;/packed'>"
        self.server.routes.update({"/": page(links=["/late", "/plain"]), "/late": packed(late),
                                   "/packed": packed(b"<p>same"), "/plain": b"<p>same"})
        self.crawl(self.server.url())
        hashes = dict(self.rows("SELECT url, content_hash FROM page"))
        self.assertCountEqual(hashes, map(self.server.url, ["/", "/packed", "/plain"]))
        self.assertEqual(hashes[self.server.url("/packed")], hashes[self.server.url("/plain")])
        self.assertEqual(len(set(hashes.values())), 2)


class Offsite(CrawlTest):
    HOSTS = resolve("shop.test", "www.shop.test", "a.shop.test", "myshop.test", "far.test")

    def seen(self):
        return [request.host + request.path for request in self.server.requests]

    def test_the_crawl_goes_on_where_the_start_url_redirects(self):
        url = self.server.url
        links = ["/a", url("/b", "shop.test"), url("/", "far.test"), url("/", "a.shop.test")]
        self.server.routes.update(
            {
                "shop.test/": redirect(url("/", "www.shop.test")),
                "shop.test/b": redirect(url("/b", "www.shop.test")),
                "www.shop.test/": page(links=links),
            }
        )
        self.server.fallback = page()
        self.crawl(url("/", "shop.test"), resolve=self.HOSTS)
        stored = [url(path, "www.shop.test") for path in ("/", "/a", "/b")]
        self.assertCountEqual(self.column("SELECT url FROM page"), stored)
        self.assertEqual(len(self.seen()), 5)

    def test_one_switch_turns_off_both_halves(self):
        self.server.routes["shop.test/"] = page(links=[self.server.url("/", "far.test")])
        start = self.server.url("/", "shop.test")
        self.run_spider(FOLLOWS_ALL, start, "-s", "stage.offsite=off", resolve=self.HOSTS)
        self.assertEqual(self.seen(), ["shop.test/", "far.test/"])

    def test_allowed_domains_hold_for_links_and_for_each_hop(self):
        url = self.server.url
        links = [url("/sub", "a.shop.test"), url("/", "myshop.test"), "/out"]
        self.server.routes.update(
            {
                "shop.test/": page(f'<q cite="{url("/cited", "far.test")}">', links=links),
                "/out": redirect(url("/hop", "far.test")),
                "/cited": page(links=["/further"]),
                "/sub": page(),
            }
        )
        self.run_spider(FOLLOWS_ALL, url("/", "shop.test"), resolve=self.HOSTS)
        expected = ["shop.test/", "a.shop.test/sub", "shop.test/out", "far.test/cited"]
        self.assertCountEqual(self.seen(), expected)
        self.assertEqual(self.states()[url("/out", "shop.test")], "skipped")
        self.assertEqual(self.stats()["requests/dropped/offsite"], 3)
