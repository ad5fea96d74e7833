from support.harness import CrawlTest, resolve
from support.server import Reply, page, redirect


def rules(text):
    return Reply(text, content_type="text/plain")


class Robots(CrawlTest):
    def obey(self, *urls, **settings):
        return self.crawl(*(urls or [self.server.url()]), robots=None, retry_wait="5ms", **settings)

    def test_a_file_with_a_bom_is_fetched_once_and_obeyed(self):
        self.server.routes["/robots.txt"] = rules("\ufeffUser-agent: creel\nDisallow: /private")
        self.server.fallback = page(links=["/private/1", "/public"])
        starts = [self.server.url(f"/{n}") for n in range(5)]
        self.obey(*starts)
        self.assertEqual(self.server.targets()[0], "/robots.txt")
        self.assertEqual(self.server.hits("/robots.txt"), 1)
        self.assertEqual(self.server.hits("/private/1"), 0)
        self.assertEqual(self.states()["/private/1"], "skipped")
        self.assertEqual(self.count("page"), 6)

    def test_it_says_when_a_start_url_is_forbidden(self):
        self.server.routes["/robots.txt"] = rules("User-agent: *\nDisallow: /")
        result = self.obey(status=1)
        self.assertIn(f"robots.txt forbids the start URL {self.server.url()}", result.stderr)
        self.assertEqual(self.server.targets(), ["/robots.txt"])

    def test_each_origin_has_its_own_rules_and_redirects_obey_them(self):
        other = self.serve({"/robots.txt": rules("User-agent: mine\nDisallow: /a")})
        self.server.routes.update({"/": page(links=["/a"]), "/a": redirect(other.url("/a"))})
        self.obey(user_agent="Mine/2.0")
        self.assertEqual(self.server.hits("/a"), 1)
        self.assertEqual(other.targets(), ["/robots.txt"])

    def test_a_refusal_or_a_redirect_loop_allows_everything(self):
        self.server.routes["a.test/robots.txt"] = Reply("User-agent: *\nDisallow: /", 403)
        self.server.routes["b.test/robots.txt"] = redirect("/robots.txt")
        self.server.routes["/"] = page()
        hosts = ["a.test", "b.test"]
        self.obey(*(self.server.url(host=host) for host in hosts), resolve=resolve(*hosts))
        self.assertEqual(self.count("page"), 2)

    def test_files_that_redirect_to_each_others_hosts_do_not_deadlock(self):
        hosts = ["a.test", "b.test"]
        for host, other in zip(hosts, reversed(hosts)):
            self.server.routes[f"{host}/robots.txt"] = redirect(self.server.url("/rules", other))
        self.server.routes["/rules"] = rules("User-agent: *\nDisallow: /no")
        self.server.routes["/"] = page(links=["/no"])
        urls = [self.server.url(host=host) for host in hosts]
        self.obey(*urls, resolve=resolve(*hosts), concurrency=2, concurrency_per_host=1)
        self.assertEqual((self.count("page"), self.server.hits("/no")), (2, 0))

    def test_nothing_is_fetched_while_the_file_answers_5xx(self):
        self.server.routes["/robots.txt"] = Reply(status=500)
        self.obey(retries=2, status=1)
        self.assertEqual(self.server.targets(), ["/robots.txt"] * 3)
        ((state, error),) = self.rows("SELECT state, error FROM creel_requests")
        self.assertEqual(state, "failed")
        self.assertRegex(error, "robots.txt: HTTP 500")

    def test_a_passing_failure_costs_no_page(self):
        self.server.routes["/robots.txt"] = [Reply(status=503), Reply(raw=b"", close=True), ""]
        self.server.fallback = page()
        self.obey(*(self.server.url(f"/{n}") for n in range(40)), retries=3)
        self.assertEqual(self.count("page"), 40)

    def test_a_stop_while_the_file_is_awaited_leaves_its_requests_pending(self):
        self.server.routes["/robots.txt"] = Reply(raw=b"", stall=True)
        running = self.start_crawl(self.server.url("/a"), self.server.url("/b"), robots=None)
        self.wait_until(lambda: self.server.requests)
        running.stop()
        self.assertEqual(self.states(), {"/a": "pending", "/b": "pending"})

    def test_an_unreachable_host_fails_with_that_cause(self):
        self.server.stop()
        self.obey(retries=1, status=1)
        self.assertEqual(self.states(), {"/": "failed"})
        self.assertEqual(self.stats()["requests/failed/connect"], 1)

    def test_crawl_delay_spaces_requests_up_to_a_limit(self):
        self.server.routes["/robots.txt"] = rules("User-agent: *\nCrawl-delay: 3600")
        self.server.fallback = page(links=["/a", "/b", "/c", "/d"])
        result = self.obey(robots_max_delay="100ms")
        self.assertGreater(self.server.requests[-1].time - self.server.requests[0].time, 0.38)
        self.assertIn("3600 s", result.stderr)
