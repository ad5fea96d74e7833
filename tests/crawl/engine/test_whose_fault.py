"""Failures that are not the request's: our network's, a proxy's, or a whole site's."""

import threading

from support.harness import CrawlTest, resolve
from support.server import Reply, page

RESET = Reply(raw=b"", reset=True)


class OurNetwork(CrawlTest):
    """One server stands for every host, so stopping it is as good as pulling the cable."""

    def start_list(self, count, **settings):
        hosts = [f"h{n}.test" for n in range(count)]
        self.gate = threading.Event()
        self.server.routes["/robots.txt"] = Reply(status=404)
        self.server.fallback = lambda request: (
            Reply(hold=self.gate) if len(self.server.requests) > count // 4 else page())
        urls = self.write("urls", "\n".join(self.server.url("/", host) for host in hosts))
        crawl = self.start_crawl("--urls", urls, resolve=resolve(*hosts), concurrency=20,
                                 **settings)
        self.wait_until(lambda: self.server.at_once == 20)
        self.server.stop()
        self.wait_until(lambda: "no host is answering" in crawl.stderr)
        return crawl

    def restore(self):
        self.gate.set()
        self.server.start()

    def test_hosts_not_yet_reached_wait_and_spend_no_retries(self):
        crawl = self.start_list(400, robots=True)
        self.restore()
        self.assertIn("our network is back", crawl.wait().stderr)
        self.assertEqual(self.count("page"), 400)

    def test_past_the_limit_all_stays_pending_and_a_resume_waits_too(self):
        self.start_list(200, outage_limit="500ms").wait(1)
        self.assertIn("still pending", self.creel("resume", self.db, status=1).stderr)
        self.assertEqual(self.count("creel_requests", "state = 'failed'"), 0)
        self.restore()
        self.creel("resume", self.db)
        self.assertEqual(self.count("page"), 200)

    def test_many_dead_hosts_in_a_row_are_no_outage(self):
        dead, hosts = self.serve(), [f"h{n}.test" for n in range(600)]
        dead.stop()
        self.server.fallback = page()
        urls = [dead.url("/", host) for host in hosts]
        for live_at in (0, 600):
            listed = urls[:live_at] + [self.server.url()] + urls[live_at:]
            result = self.crawl("--urls", self.write("urls", "\n".join(listed)), "--fresh",
                                resolve=resolve(*hosts), robots=True, status=None)
            self.assertNotIn("waiting", result.stderr)
            self.assertEqual(self.count("creel_requests", "state = 'failed'"), 600)
            self.assertEqual(self.count("page"), 1)

    def test_a_host_that_dies_after_the_other_has_finished_fails_alone(self):
        other = self.serve({"/": page(links=["/a", "/b"])}, address="127.0.0.2")
        other.fallback = Reply(raw=b"", stall=True)
        self.server.fallback = page()
        crawl = self.start_crawl(self.server.url(), other.url(), "-o", "out.csv",
                                 outage_limit="300ms")
        self.wait_until(lambda: self.count("page") == 2 and other.hits("/b"))
        other.stop()
        self.assertRegex(crawl.wait().stderr, r"Failed \(connect\): 2 requests.*stopped answering")
        self.assertEqual(len((self.folder / "out.csv").read_text().splitlines()), 3)

    def test_a_site_reached_through_a_proxy_is_never_checked_without_it(self):
        proxy, dead = self.serve(), self.serve(address="127.0.0.2")
        dead.stop()
        proxy.fallback = page(links=[dead.url()])
        self.crawl(self.server.url(), allowed_domains=["127.0.0.1", "127.0.0.2"],
                   env={"http_proxy": proxy.url(""), "no_proxy": "127.0.0.2"})
        self.assertEqual(self.states()[dead.url()], "failed")
        self.assertEqual(self.server.requests, [])


class BadProxies(CrawlTest):
    def proxy(self, reply):
        """With None, it refuses connections."""
        proxy = self.serve()
        proxy.routes["/robots.txt"] = reply if reply and reply.status > 200 else Reply(status=404)
        proxy.fallback = reply or page()
        if not reply:
            proxy.stop()
        return proxy

    def crawl_through(self, proxies, hosts=1, **settings):
        urls = [f"http://h{n % hosts}.test/{n}" for n in range(100)]
        return self.crawl("--urls", self.write("urls", "\n".join(urls)), "--fresh",
                          proxies=[f"http://ann:open-sesame@127.0.0.1:{p.port}" for p in proxies],
                          **settings)

    def test_a_bad_one_rests_and_costs_no_retries_wherever_it_stands(self):
        good = self.proxy(page())
        for bad in self.proxy(None), self.proxy(Reply(status=407)):
            for proxies, hosts in ((bad, good), 1), ((good, bad), 1), ((bad, good), 100):
                result = self.crawl_through(proxies, hosts)
                self.assertIn(f"the proxy http://127.0.0.1:{bad.port} is not work", result.stderr)
                self.assertEqual(self.count("page"), 100)
                self.assertLess(self.stats()["downloads"], 125)

    def test_one_that_resets_or_answers_502_is_routed_around(self):
        good = self.proxy(page())
        for reply in RESET, Reply(status=502):
            bad = self.proxy(reply)
            bad.routes.clear()
            for hosts in 1, 50:
                self.crawl_through((good, bad), hosts, retries=3, retry_wait="10ms")
                self.assertEqual(self.count("page"), 100)

    def test_a_short_password_is_not_masked_in_other_text(self):
        proxy = self.proxy(page(title="1", links=["/1"]))
        proxy.routes["/1"] = Reply(status=404)
        for password in "p", "1":
            said = self.crawl("http://a.test/", "--fresh",
                              proxy=proxy.url("").replace("//", f"//u:{password}@")).stderr
            self.assertIn("http://a.test/1: HTTP 404", said)
            self.assertEqual(self.column("SELECT title FROM page"), ["1"])

    def test_if_all_are_bad_everything_stays_pending(self):
        result = self.crawl_through((self.proxy(None), self.proxy(Reply(status=407))), status=1,
                                    outage_limit="500ms", robots=True)
        self.assertIn("nor has any other", result.stderr)
        self.assertNotIn("sesame", result.stderr)
        self.assertEqual(self.count("creel_requests", "state = 'pending'"), 100)

    def test_407_for_robots_txt_allows_nothing(self):
        bad, good = self.proxy(Reply(status=407)), self.proxy(page())
        good.routes["/robots.txt"] = "User-agent: *\nDisallow: /1"
        self.crawl_through((bad, good), robots=True)
        self.assertEqual(self.count("page"), 89)
        bad.fallback = page()
        self.crawl_through((bad,), robots=True, outage_limit=0, status=1)
        self.assertEqual(self.count("page"), 0)

    def test_the_only_one_is_waited_for(self):
        proxy = self.proxy(Reply(status=407))
        proxy.routes["/"] = page(links=["/a", "/b"])
        crawl = self.start_crawl("http://shop.test/", proxy=proxy.url(""))
        self.wait_until(lambda: "is resting" in crawl.stderr)
        proxy.fallback = page()
        crawl.wait()
        self.assertEqual(self.count("page"), 3)

    def test_a_url_that_always_gets_407_fails_alone(self):
        proxy = self.proxy(page(links=["/a", "/locked"]))
        proxy.routes["/locked"] = Reply(status=407)
        self.crawl("http://shop.test/", proxy=proxy.url(""))
        self.assertEqual(self.column("SELECT url FROM creel_requests WHERE state != 'done'"),
                         ["http://shop.test/locked"])


class ServerErrors(CrawlTest):
    def setUp(self):
        super().setUp()
        self.error = None
        self.fails_at = "/20"
        self.links = lambda path: [f"/{n}" for n in range(100)]
        self.server.routes["/robots.txt"] = ""  # a plain file, which stays up
        self.server.fallback = self.answer

    def answer(self, request):
        if request.path == self.fails_at:
            self.error, self.fails_at = self.coming, None
        return self.error or page(links=self.links(request.path))

    def outlast(self, error, *words):
        self.coming = error
        crawl = self.start_crawl(*words, retries=3, retry_wait="10ms", robots=True)
        self.wait_until(lambda: "stopped answering" in crawl.stderr)
        before = len(self.server.requests)
        self.wait_until(lambda: len(self.server.requests) >= before + 2)
        self.error = None
        crawl.wait()
        self.assertEqual(set(self.states().values()), {"done"})

    def test_a_site_that_answers_502_to_everything_is_waited_for(self):
        self.outlast(Reply(status=502), self.server.url())
        self.assertEqual(self.count("page"), 101)
        self.assertLess(len(self.server.requests), 140)

    def test_without_retries_the_first_page_of_the_outage_is_not_lost(self):
        good, bad = page(), Reply(status=502)
        self.server.routes = {"/": [page(links=["/a"]), bad, good], "/a": [bad, good]}
        self.crawl(self.server.url(), retries=0)
        self.assertEqual(self.states(), {"/": "done", "/a": "done"})

    def test_so_is_one_with_a_single_page_in_its_queue(self):
        self.links = lambda path: [f"/{min(int(path[1:]) + 1, 30)}"]
        self.outlast(Reply(status=500), self.server.url("/0"))
        self.assertEqual(self.count("page"), 31)

    def test_and_one_that_is_down_from_the_start(self):
        self.server.routes.clear()
        self.fails_at = "/robots.txt"
        self.outlast(Reply(status=502), self.server.url())
        self.assertEqual(self.count("page"), 101)

    def start_among(self, others, paths, routes=(), **settings):
        """bad.test answers 502 to all but `routes`, until `self.error` is cleared."""
        hosts = [f"h{n}.test" for n in range(others)]
        self.error = Reply(status=502)
        self.server.routes = dict(routes)
        self.server.fallback = lambda request: (
            request.host.startswith("bad.") and self.error or page(title=request.path))
        urls = [self.server.url("/", host) for host in hosts]
        urls += [self.server.url(f"/{n}", "bad.test") for n in range(paths)]
        settings = {"retries": 3, "retry_wait": "50ms", "robots": True,
                    "resolve": resolve("bad.test", *hosts), **settings}
        return self.start_crawl(*urls, "--fresh", **settings)

    def mend_once_awaited(self, crawl):
        self.wait_until(lambda: "stopped answering" in crawl.stderr or not crawl.alive)
        self.error = None
        crawl.wait()
        self.assertEqual(set(self.states().values()), {"done"})

    def test_one_whose_robots_txt_fails_too_whatever_its_size_and_company(self):
        for others, paths in (3, 1), (60, 1), (60, 30):
            for settings in {}, {"robots": False}, {"retries": 1}:
                with self.subTest(others=others, paths=paths, **settings):
                    self.mend_once_awaited(self.start_among(others, paths, **settings))
                    self.assertEqual(self.count("page"), others + paths)

    def test_one_that_has_served_only_its_robots_txt(self):
        for others in 0, 60:
            self.mend_once_awaited(self.start_among(others, 30, {"/robots.txt": ""}))
            self.assertEqual(self.count("page"), others + 30)

    def test_a_last_try_after_a_kill_is_not_lost(self):
        self.links = lambda path: []
        for robots in True, False:
            self.server.routes = {"/robots.txt": "", "/": page(links=["/a"])}
            self.error = Reply(status=502)
            self.server.routes["/a"] = [self.error, Reply(raw=b"", stall=True)]
            self.server.forget()
            crawl = self.start_crawl(self.server.url(), "--fresh", retries=1, retry_wait="1ms",
                                     robots=robots)
            self.wait_until(lambda: self.server.hits("/a") == 2
                            and self.count("creel_requests", "state = 'pending' AND attempts = 1"))
            crawl.kill()
            self.server.routes = {}
            self.mend_once_awaited(self.start("resume", self.db))

    def test_if_it_stays_broken_its_requests_fail(self):
        self.start_among(60, 30, outage_limit="500ms").wait()
        self.assertEqual(self.count("creel_requests", "state = 'failed'"), 30)

    def test_a_tiny_one_that_stays_broken_fails_with_its_own_error(self):
        result = self.start_among(60, 1, robots=False, outage_limit="300ms").wait()
        self.assertEqual(result.stderr.count("wait no longer"), 1)
        self.assertEqual(self.rows("SELECT url, status FROM creel_requests WHERE state != 'done'"),
                         [(self.server.url("/0", "bad.test"), 502)])

    def test_it_is_not_asked_through_every_proxy(self):
        proxies = [f"http://user{n}@127.0.0.1:{self.server.port}" for n in range(60)]
        self.start_among(60, 1, proxies=proxies, resolve=None, outage_limit="300ms").wait()
        asked = {request.header("proxy-authorization") for request in self.server.requests
                 if request.host == "bad.test"}
        self.assertLess(len(asked), 20)
        self.assertEqual(self.count("creel_requests", "state = 'failed'"), 1)

    def test_a_page_does_not_wait_for_fetches_that_have_no_retries(self):
        other = self.serve(address="127.0.0.2")
        other.fallback = Reply(status=502)
        spider = r"""
            static void parse(creel_response *res)
            {
                for (int n = 0; n < 8; n++)
                    creel_await(creel_fetch(creel_request_new(res, creel_response_title(res))));
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
        """
        self.server.routes["/"] = page(title=other.url("/lib.js"))
        self.run_spider(spider, self.server.url(), outage_limit="300ms")
        self.assertEqual(other.targets(), ["/lib.js"] * 8)

    def test_broken_urls_at_the_head_of_a_queue_do_not_cost_the_rest(self):
        working = {f"/{n}": page() for n in range(30, 40)}
        self.start_among(0, 40, {"/robots.txt": "", **working}, outage_limit="300ms").wait()
        self.assertEqual(self.count("page"), 10)
        self.assertEqual(self.count("creel_requests", "state = 'failed' AND status = 502"), 30)

    def test_urls_that_always_give_5xx_just_fail(self):
        broken = {f"/{n}": Reply(status=502) for n in range(70, 100)}
        self.server.routes.update(broken)
        self.fails_at = None
        result = self.crawl(self.server.url(), retries=3, retry_wait="1ms")
        self.assertNotIn("stopped answering", result.stderr)
        self.assertEqual({self.server.hits(path) for path in broken}, {4})
        self.assertEqual(self.count("creel_requests", "state = 'failed' AND status = 502"), 30)
        self.assertLess(len(self.server.requests), 71 + 4 * 30 + 20)
