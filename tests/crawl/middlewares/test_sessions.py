"""Block pages, the pool of sessions, and proxies from a file."""

import base64
import itertools
import threading

from support.harness import CrawlTest
from support.server import Reply, json_reply, page, redirect

WAIT = page('<p id="wait">Please wait</p>', title="Wait")


class RetryIf(CrawlTest):
    def test_a_page_that_matches_is_retried_and_never_stored(self):
        self.server.routes.update({"/": page(title="Home", links=["/a", "/b"]),
                                   "/a": [WAIT, page(title="A")], "/b": WAIT})
        for query in "#wait", "count(//p[@id]) > 0", "//title[. = 'Wait']":
            self.server.forget()
            self.crawl(self.server.url(), "--fresh", retry_if=query, retries=2, retry_wait="1ms")
            self.assertCountEqual(self.column("SELECT title FROM page"), ["Home", "A"])
            self.assertEqual(
                self.rows("SELECT code, error, attempts FROM creel_requests WHERE error NOT NULL"),
                [("content", "the page matches retry_if", 3)])

    def test_json_says_no_with_a_value(self):
        self.server.routes["/"] = [json_reply({"wait": True}), json_reply({"wait": False})]
        self.server.routes["/html"] = page()
        self.crawl(self.server.url(), self.server.url("/html"), retry_if="json:/wait", retries=1,
                   retry_wait="1ms")
        self.assertEqual((self.count("page"), self.server.hits("/")), (2, 2))
        self.assertEqual(self.count("creel_errors"), 0)

    def test_a_malformed_query_is_refused_before_any_request(self):
        result = self.crawl(self.server.url(), retry_if="p[", status=2)
        self.assertIn("retry_if: ", result.stderr)
        self.assertEqual(self.server.requests, [])

    def test_a_block_in_place_of_robots_txt_allows_nothing(self):
        rules = Reply("User-agent: *\nDisallow: /", content_type="text/plain")
        self.server.routes["/robots.txt"] = [WAIT, rules]
        self.crawl(self.server.url(), retry_if="#wait", robots=True, retries=1, retry_wait="1ms",
                   status=1)
        self.assertEqual(self.server.targets(), ["/robots.txt"] * 2)

    def test_blocks_rest_their_route(self):
        blocked, good = self.serve(), self.serve()
        blocked.fallback, good.fallback = WAIT, page()
        self.crawl(*(f"http://shop.test/{n}" for n in range(200)), retry_if="#wait", retries=9,
                   retry_wait="1ms", proxies=[blocked.url(""), good.url("")])
        self.assertEqual(self.count("page"), 200)
        self.assertLess(len(blocked.requests), 30)


class Sessions(CrawlTest):
    """Each proxy plays the site too. It gives every new visitor a cookie."""

    def setUp(self):
        super().setUp()
        self.proxies = [self.serve() for _ in range(4)]
        self.visitors = itertools.count(1)
        self.seen = []  # (cookie, proxy, User-Agent), for requests that brought a cookie
        self.refuse = lambda cookie: None
        for proxy in self.proxies:
            proxy.fallback = lambda request, port=proxy.port: self.answer(port, request)
        self.write("proxies", "".join(f"127.0.0.1:{proxy.port}:ann:open-sesame\n"
                                      for proxy in self.proxies))
        self.write("agents", "".join(f"Agent/{n} (KHTML, like Gecko)\n" for n in range(5)))

    def answer(self, port, request):
        cookie = request.header("Cookie")
        if not cookie:
            reply = redirect(request.path)
            reply.headers["Set-Cookie"] = f"visitor={next(self.visitors)}"
            return reply
        self.seen.append((cookie, port, request.header("User-Agent")))
        return self.refuse(cookie) or page()

    def start_pool(self, **settings):
        return self.start_crawl(
            *(f"http://shop.test/{n}" for n in range(60)), proxies_file="proxies", concurrency=1,
            session_agents_file="agents", **{"sessions": 3, "retries": 3, "retry_wait": "1ms",
                                             **settings})

    def assert_identities(self, count):
        self.assertEqual(len(set(self.seen)), count)
        self.assertEqual(len({cookie for cookie, _, _ in self.seen}), count)
        self.assertEqual(self.count("page"), 60)

    def test_each_keeps_its_proxy_cookies_and_agent_through_a_kill(self):
        release = threading.Event()
        self.refuse = lambda cookie: len(self.seen) > 40 and Reply(hold=release)
        crawl = self.start_pool()
        self.wait_until(lambda: self.count("page") == 40)
        crawl.kill()
        release.set()
        self.creel("resume", self.db)
        self.assert_identities(3)
        self.assertEqual(len({port for _, port, _ in self.seen}), 3)
        self.assertEqual(len({agent for _, _, agent in self.seen}), 3)
        self.assertNotIn(b"sesame", self.db.read_bytes())

    def test_a_blocked_one_is_retired(self):
        for block in Reply(status=403), WAIT:
            self.seen, self.visitors = [], itertools.count(1)
            self.db = self.folder / f"{block.status}.db"
            self.refuse = lambda cookie, block=block: cookie == "visitor=1" and block
            self.start_pool(session_max_blocks=2, retry_if="#wait").wait()
            self.assert_identities(4)
            self.assertEqual([cookie for cookie, _, _ in self.seen].count("visitor=1"), 2)
            self.assertEqual(self.stats()["sessions/retired"], 1)

    def test_a_blocked_one_does_not_keep_robots_txt_from_the_others(self):
        for proxy in self.proxies:
            proxy.fallback = WAIT
        self.crawl("http://shop.test/", proxies_file="proxies", sessions=3, robots=True,
                   retry_if="#wait", retries=2, retry_wait="1ms", status=1)
        self.assertEqual([proxy.hits("/robots.txt") for proxy in self.proxies], [1, 1, 1, 0])

    def test_one_whose_proxy_is_dead_is_passed_over_or_replaced(self):
        self.proxies[0].stop()
        for sessions, identities in (3, 2), (1, 1):
            self.seen, self.db = [], self.folder / f"{sessions}.db"
            self.start_pool(sessions=sessions, retries=0).wait()
            self.assert_identities(identities)

    def test_cookies_never_move_to_another_proxy_when_the_list_changes(self):
        self.start_pool(max_pages=30).wait()
        self.write("proxies", "".join(f"http://ann:changed-since@127.0.0.1:{proxy.port}\n"
                                      for proxy in reversed(self.proxies[1:])))
        self.creel("resume", self.db, "-s", "max_pages=0")
        self.assert_identities(4)


class ProxyFiles(CrawlTest):
    def test_a_file_is_read_as_people_save_it(self):
        one, other = self.serve(), self.serve()
        one.fallback = other.fallback = page()
        self.write("proxies", f"\ufeff{one.url('')}\r\n\r\n# bought today\r\n"
                              f"  127.0.0.1:{other.port}:ann:p@ss:w/rd  ")
        self.crawl("http://shop.test/a", "http://shop.test/b", proxies_file="proxies")
        self.assertEqual((len(one.requests), len(other.requests)), (1, 1))
        self.assertEqual(other.requests[0].header("Proxy-Authorization"),
                         "Basic " + base64.b64encode(b"ann:p@ss:w/rd").decode())

    def test_a_bad_file_is_refused_and_nothing_goes_direct(self):
        for content, cause in (("127.0.0.1:1\nftp://ann:sesame@127.0.0.1\n", "line 2 of"),
                               ("# none yet\n", "lists nothing"),
                               ("127.0.0.1:1\n".encode("utf-16"), "not UTF-8"),
                               (None, "cannot read")):
            path = self.write("proxies", content) if content else "missing"
            result = self.crawl(self.server.url(), "--fresh", proxies_file=path, status=2)
            self.assertIn(cause, result.stderr)
            self.assertNotIn("sesame", result.stderr)
        self.assertEqual(self.server.requests, [])
