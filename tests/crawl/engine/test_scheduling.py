"""Whose turn it is, how many at once, and when a crawl stops."""

import threading

from support.harness import CrawlTest, resolve
from support.server import Reply, page

FAN = r"""
#include <stdlib.h>

static void leaf(creel_response *res)
{
    for (int i = 0; i < 3; i++)
        creel_item_set_text(creel_emit(res, "row"), "id",
                            creel_format("%s#%d", creel_response_url(res), i));
}

static void root(creel_response *res)
{
    CREEL_EACH(a, creel_css(creel_html(res), "a")) {
        const char *priority = creel_node_attr(a, "data-priority");
        creel_request_set_priority(creel_follow(res, creel_node_attr(a, "href"), leaf),
                                   priority ? atoi(priority) : 0);
    }
}

CREEL_SPIDER(.name = "fan", .callbacks = CREEL_CALLBACKS(root, leaf));
"""


class Scheduling(CrawlTest):
    def fan(self, links, reply=page()):
        self.server.routes["/"] = page(links=links)
        self.server.fallback = reply
        return self.server.url()

    def held_crawl(self, links, expected, **settings):
        """Every reply is held until `expected` requests have arrived together."""
        release = threading.Event()
        crawl = self.start_spider(FAN, self.fan(links, Reply(hold=release)), **settings)
        self.wait_until(lambda: self.server.at_once >= expected, f"{expected} at once")
        release.set()
        crawl.wait()
        self.assertEqual(self.count("row"), 3 * len(links))
        self.assertEqual(self.server.most_at_once, expected)

    def test_a_hundred_at_once_when_allowed(self):
        self.held_crawl([f"/{n}" for n in range(130)], 100, concurrency_per_host=100)

    def test_eight_to_a_host_by_default(self):
        self.held_crawl([f"/{n}" for n in range(40)], 8)

    def test_the_global_limit_holds_across_hosts(self):
        hosts = [f"h{n}.test" for n in range(6)]
        links = [self.server.url(f"/{n}", host) for host in hosts for n in range(8)]
        self.held_crawl(links, 10, concurrency=10, resolve=resolve(*hosts))

    def test_a_host_can_have_its_own_limit(self):
        links = [self.server.url(f"/{n}", "www.a.test") for n in range(20)]
        self.held_crawl(links, 3, host_concurrency="a.test=3", resolve=resolve("www.a.test"))

    def test_a_delay_separates_requests(self):
        self.run_spider(FAN, self.fan(["/a", "/b", "/c", "/d"]), delay="100ms", delay_spread=0)
        self.assertEqual(len(self.server.requests), 5)
        ended = self.rows("SELECT max(julianday(_at)) FROM row")[0][0]
        began = self.value("SELECT julianday(started_at) FROM creel_runs")
        self.assertGreaterEqual((ended - began) * 86400, 0.395)

    def test_priority_first_and_then_the_older_even_from_disk(self):
        self.server.routes["/"] = "".join(
            f"<a href=/{n} data-priority={n % 3}></a>" for n in range(30)
        )
        self.server.fallback = page()
        expected = [f"/{n}" for n in sorted(range(30), key=lambda n: -(n % 3))]
        self.run_spider(FAN, self.server.url(), concurrency=1)
        self.assertEqual(self.server.targets()[1:], expected)
        self.server.forget()
        self.run_spider(FAN, self.server.url(), "--fresh", concurrency=1, max_pages=1)
        self.run_spider(FAN, self.server.url(), concurrency=1, queue_window=4, max_pages=0)
        self.assertEqual(self.server.targets()[1:], expected)

    def test_a_small_window_fetches_everything_once(self):
        hosts = [f"h{n}.test" for n in range(5)]
        links = [self.server.url(f"/{n}", host) for n in range(60) for host in hosts]
        self.run_spider(FAN, self.fan(links), queue_window=16, resolve=resolve(*hosts))
        fetched = [(request.host, request.path) for request in self.server.requests]
        self.assertEqual((len(fetched), len(set(fetched))), (301, 301))

    def test_a_stuck_host_with_a_long_queue_does_not_starve_another(self):
        release, slow = threading.Event(), self.serve(address="127.0.0.2")
        slow.fallback = Reply(hold=release)
        links = [slow.url(f"/{n}") for n in range(200)] + [f"/{n}" for n in range(50)]
        crawl = self.start_spider(FAN, self.fan(links), queue_window=40)
        self.wait_until(lambda: self.count("row") == 150, "the other host's rows")
        release.set()
        crawl.wait()
        self.assertEqual(self.count("row"), 750)

    def test_depth_is_the_shortest_way_however_slow(self):
        self.server.routes.update({
            "/": page(links=["/slow", "/quick"]),
            "/slow": Reply("<a href=/x></a>", delay=0.3),
            "/quick": page(links=["/quick2"]),
            "/quick2": page(links=["/x"]),
            "/x": page(links=["/y"]),
            "/y": page(links=["/z"]),
        })
        self.crawl(self.server.url(), "--depth", 3)
        depths = dict(self.rows("SELECT substr(url, ?), depth FROM page", len(self.server.url())))
        self.assertEqual(depths, {"/": 0, "/slow": 1, "/quick": 1, "/quick2": 2, "/x": 2, "/y": 3})

    def test_the_page_limit_is_exact_and_can_be_raised(self):
        url = self.fan([f"/{n}" for n in range(30)])
        self.run_spider(FAN, url, max_pages=11)
        self.assertEqual((len(self.server.requests), self.count("row")), (11, 30))
        self.run_spider(FAN, url, max_pages=11, status=1)
        self.run_spider(FAN, url, max_pages=100)
        self.assertEqual((len(self.server.requests), self.count("row")), (31, 90))

    def test_the_item_limit_is_exact_in_the_middle_of_a_page(self):
        url = self.fan([f"/{n}" for n in range(10)])
        for limit, rows, status in ((7, 7, 0), (7, 7, 1), (8, 8, 0), (29, 29, 0), (30, 30, 0),
                                    (0, 30, 0)):
            self.run_spider(FAN, url, max_items=limit, status=status)
            self.assertEqual(self.rows("SELECT count(*), count(DISTINCT id) FROM row"),
                             [(rows, rows)])

    def test_the_time_limit_leaves_work_pending(self):
        result = self.run_spider(FAN, self.fan(["/a"], Reply(hold=threading.Event())), max_time=1)
        self.assertIn("max_time", result.stderr)
        self.assertEqual(self.states()["/a"], "pending")

    def test_the_error_limit(self):
        url = self.fan([f"/{n}" for n in range(30)], Reply(status=404))
        self.run_spider(FAN, url, max_errors=4)
        self.assertEqual(self.count("creel_requests", "state = 'failed'"), 4)

    def test_a_silently_broken_crawl_can_fail(self):
        url = self.fan(["/a", "/b"], Reply(status=404))
        self.run_spider(FAN, url, max_failed=2)
        result = self.run_spider(FAN, url, "--fresh", max_failed=1, status=1)
        self.assertIn("max_failed is 1", result.stderr)
        result = self.run_spider(FAN, url, "--fresh", min_items=1, status=1)
        self.assertIn("min_items is 1", result.stderr)
