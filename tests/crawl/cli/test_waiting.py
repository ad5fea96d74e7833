"""The progress line and `creel status` say why a crawl is waiting."""

import datetime
import json
import time

from support.harness import CrawlTest
from support.server import Reply, page


class Waiting(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = page(links=["/a"])

    def status(self):
        return json.loads(self.creel("status", self.db, "--json").stdout)

    def awaited(self, crawl, reason, words):
        """The first thing that is waited for, once the log and the status both tell of it."""
        self.wait_until(lambda: words in crawl.stderr, words)
        self.wait_until(lambda: words in self.creel("status", self.db).stdout)
        (group,) = self.wait_until(
            lambda: [group for group in self.status()["waiting"] if group["reason"] == reason])
        return group["on"][0]

    def assert_until(self, entry, began, seconds):
        until = datetime.datetime.strptime(entry["until"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
        self.assertTrue(began + seconds - 1 <= until <= time.time() + seconds + 2, entry)

    def begin(self, **settings):
        return self.start_crawl(self.server.url(), "--log-every", "0.05", **settings)

    def test_a_delay_and_nothing_once_it_is_killed(self):
        began, crawl = time.time(), self.begin(delay="10m", delay_spread=0)
        self.assert_until(self.awaited(crawl, "delay", "for 127.0.0.1 (delay)"), began, 600)
        crawl.kill()
        self.assertEqual(self.status()["waiting"], [])

    def test_retry_after(self):
        self.server.routes["/a"] = Reply(status=429, headers={"Retry-After": "200"})
        began, crawl = time.time(), self.begin(retries=1)
        self.assert_until(self.awaited(crawl, "pause", "for 127.0.0.1 (Retry-After"), began, 200)

    def test_an_open_breaker(self):
        self.server.routes["/a"] = Reply(raw=b"", stall=True)
        crawl = self.begin()
        self.wait_until(lambda: self.server.hits("/a"))
        self.server.stop()
        self.awaited(crawl, "outage", f"for 127.0.0.1:{self.server.port} (not answering)")

    def test_a_slow_stage_but_not_one_that_awaits_a_download(self):
        silent = self.serve()
        silent.routes["/robots.txt"] = Reply(raw=b"", stall=True)
        spider = r"""
            static void parse(creel_response *res) { creel_emit(res, "row"); }
            static creel_deferred *dawdle(creel_stage *self, creel_item *item)
            {
                return creel_sleep(600);
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
            CREEL_PROCESSOR(.name = "geocode", .item = dawdle);
        """
        crawl = self.start_spider(spider, silent.url(), self.server.url(), "--log-every", "0.05",
                                  robots=True)
        self.wait_until(lambda: silent.hits("/robots.txt") and "slow stage" in crawl.stderr)
        self.assertNotIn("for robots", crawl.stderr)
        self.awaited(crawl, "stage", "for geocode (a slow stage")

    def test_memory(self):
        self.server.routes["/a"] = Reply("x" * 3_000_000, cut=2_000_000, stall=True)
        self.awaited(self.begin(body_budget="1MB", timeout=0), "memory", "for body_budget (nearly")

    def test_each_proxys_health_outlasts_the_run(self):
        dead = self.serve()
        dead.stop()
        self.server.routes["/a"] = page()
        self.crawl("http://shop.test/", proxies=[f"http://ann:open-sesame@127.0.0.1:{dead.port}",
                                                 self.server.url("")])
        health = {proxy["url"]: (proxy["state"], proxy["answers"], proxy["failures"] > 0)
                  for proxy in self.status()["proxies"]}
        self.assertEqual(health, {dead.url(""): ("resting", 0, True),
                                  self.server.url(""): ("working", 2, False)})
        self.assertIn(f"Proxies   {dead.url('')}: resting", self.creel("status", self.db).stdout)
