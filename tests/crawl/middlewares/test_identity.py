"""What a request says about its sender: headers, referer, authentication and cookies."""

import base64
import threading

from support.harness import CrawlTest
from support.server import Reply, page, redirect

TWO_JARS = r"""
static void report(creel_response *res)
{
    creel_crawl *crawl = creel_response_crawl(res);
    const char *url = creel_response_url(res), *jar = creel_url_param(url, "jar");
    creel_item *row = creel_emit(res, "jar");

    creel_item_set_text(row, "who", creel_cookie(crawl, jar, url, "who"));
    creel_item_set_text(row, "header", creel_cookie_header(crawl, jar, url));
}

static void again(creel_response *res)
{
    const char *jar = creel_url_param(creel_response_url(res), "jar");
    creel_request *req = creel_follow(res, creel_format("/check?jar=%s", jar), report);

    creel_request_override(req, "cookie_jar", jar);
    creel_request_set_header(req, "Cookie", "hand=1");
}

static void start(creel_crawl *crawl)
{
    creel_cookie_set(crawl, "a", creel_start_urls(crawl)[0], "set=1");
    CREEL_EACH(url, creel_start_urls(crawl))
        creel_request_override(creel_start(crawl, url, again), "cookie_jar",
                               creel_url_param(url, "jar"));
}

CREEL_SPIDER(.name = "jars", .callbacks = CREEL_CALLBACKS(again, report), .start = start);
"""


class Identity(CrawlTest):
    def sent(self, path, header):
        return self.server.received(path)[-1].header(header)


class Headers(Identity):
    def test_defaults_are_honest_and_the_setting_replaces_them(self):
        self.server.routes["/"] = page()
        self.crawl(self.server.url())
        self.assertRegex(self.sent("/", "User-Agent"), r"^Creel/\d")
        self.assertIn("text/html", self.sent("/", "Accept"))
        setting = "Accept-Language: de, en;q=0.5,User-Agent: Mine,Accept-Encoding: identity"
        self.crawl(self.server.url(), "--fresh", headers=setting)
        names = ["Accept-Language", "User-Agent", "Accept-Encoding"]
        sent = [self.sent("/", name) for name in names]
        self.assertEqual(sent, ["de, en;q=0.5", "Mine", "identity"])

    def test_bad_settings_are_named_before_anything_is_fetched(self):
        for name, value in {
            "headers": "no colon",
            "referer_policy": "sometimes",
            "allow_status": "4x",
            "allowed_domains": "a b",
            "cookies_file": "missing.txt",
            "http_user": "alone",
        }.items():
            result = self.crawl(self.server.url(), "--fresh", status=2, **{name: value})
            self.assertIn(name, result.stderr)
        self.assertEqual(self.server.requests, [])

    def test_referer_follows_the_policy_also_across_a_redirect(self):
        other = self.serve({"/": page()})
        shy = Reply('<a href="/c">', headers={"Referrer-Policy": "no-referrer"})
        self.server.routes.update(
            {"/?q": page(links=["/a", "/b"]), "/a": redirect(other.url()), "/b": shy, "/c": ""}
        )
        self.crawl(self.server.url("/?q"), referer_policy="origin-when-cross-origin")
        referers = [self.sent(path, "Referer") for path in ("/", "/a", "/c")]
        self.assertEqual(referers, [None, self.server.url("/?q"), None])
        self.assertEqual(other.requests[0].header("Referer"), self.server.url())

    def test_a_password_goes_to_one_origin_and_is_not_stored(self):
        other = self.serve({"/": page(), "/hop": page()})
        self.server.routes.update(
            {"/": page(links=[other.url(), "/a"]), "/a": redirect(other.url("/hop"))}
        )
        self.crawl(self.server.url(), http_user="ann", http_password="sésame")
        token = base64.b64encode("ann:sésame".encode())
        self.assertEqual(self.sent("/a", "Authorization"), f"Basic {token.decode()}")
        self.assertEqual([each.header("Authorization") for each in other.requests], [None] * 2)
        stored = b"".join(path.read_bytes() for path in self.folder.glob("test.db*"))
        self.assertNotIn(token, stored)
        self.assertNotIn("sésame".encode(), stored)


class Cookies(Identity):
    def test_jars_are_kept_apart_and_can_be_read_and_set(self):
        self.server.routes["/"] = lambda r: Reply(headers={"Set-Cookie": f"who={r.query['jar']}"})
        self.server.routes["/check"] = page()
        self.run_spider(TWO_JARS, self.server.url("/?jar=a"), self.server.url("/?jar=b"))
        self.assertEqual(self.sent("/check?jar=a", "Cookie"), "hand=1; set=1; who=a")
        self.assertEqual(self.sent("/check?jar=b", "Cookie"), "hand=1; who=b")
        rows = self.rows("SELECT who, header FROM jar ORDER BY who")
        self.assertEqual(rows, [("a", "set=1; who=a"), ("b", "who=b")])

    def test_a_session_outlives_a_kill_and_the_imported_file_does_not_undo_it(self):
        lines = ["\ufeff# Netscape HTTP Cookie File", ""]
        lines += [f"127.0.0.1\tFALSE\t/\tFALSE\t0\t{name}\told" for name in ("id", "gone", "kept")]
        file = self.write("cookies.txt", "\r\n".join(lines))
        changes = [("Set-Cookie", "id=new"), ("Set-Cookie", "gone=; Max-Age=0")]
        never = threading.Event()
        self.addCleanup(never.set)
        self.server.routes["/"] = Reply('<a href="/a">', headers=changes)
        self.server.routes["/a"] = [Reply(hold=never), page()]
        running = self.start_crawl(self.server.url(), cookies_file=file)
        self.wait_until(lambda: self.server.hits("/a") and self.count("page"))
        running.kill()
        self.crawl(self.server.url(), cookies_file=file)
        self.assertEqual(self.sent("/", "Cookie"), "id=old; gone=old; kept=old")
        sent = [request.header("Cookie") for request in self.server.received("/a")]
        self.assertEqual(sent, ["id=new; kept=old"] * 2)

    def test_a_malformed_file_is_refused_with_its_line(self):
        file = self.write("cookies.txt", "# comment\nid=7\n")
        self.assertIn("line 2", self.crawl(self.server.url(), cookies_file=file, status=2).stderr)

    def test_they_can_be_switched_off(self):
        self.server.fallback = Reply('<a href="/a">', headers={"Set-Cookie": "id=1"})
        self.crawl(self.server.url(), cookies=False)
        self.assertIsNone(self.sent("/a", "Cookie"))
