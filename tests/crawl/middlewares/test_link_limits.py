"""The spider middlewares that turn pages and links away."""

import threading

from support.harness import CrawlTest, resolve
from support.server import Reply, page

PRIORITIES = r"""
static void note(creel_response *res)
{
    creel_item *row = creel_emit(res, "link");

    creel_item_set_int(row, "depth", creel_request_depth(creel_response_request(res)));
    creel_item_set_int(row, "priority", creel_request_priority(creel_response_request(res)));
    creel_follow_css(res, "a", note);
}

CREEL_SPIDER(.name = "priorities", .callbacks = CREEL_CALLBACKS(note));
"""


def tree(request):
    return page(links=[request.path + branch for branch in "ab"])


class Limits(CrawlTest):
    def test_only_allowed_statuses_reach_the_callback(self):
        statuses = [204, 403, 404, 501]
        self.server.routes.update({f"/{n}": Reply(status=n) for n in statuses})
        self.crawl(*(self.server.url(f"/{n}") for n in statuses), allow_status="404,5xx")
        failed = self.rows("SELECT status, error FROM creel_requests WHERE state != 'done'")
        self.assertEqual(failed, [(403, "HTTP 403")])

    def test_a_growing_url_is_cut_off(self):
        self.server.fallback = lambda request: page(links=[request.path + "x" * 1000])
        self.crawl(self.server.url())
        self.assertEqual(self.count("page"), 3)
        self.assertEqual(self.stats()["requests/dropped/url_length"], 1)

    def test_links_past_the_depth_limit_are_dropped(self):
        self.server.fallback = tree
        self.crawl(self.server.url(), depth_limit=2)
        self.assertEqual((len(self.server.requests), self.count("creel_requests")), (7, 7))

    def test_each_level_costs_priority(self):
        self.server.fallback = tree
        self.run_spider(PRIORITIES, self.server.url(), depth_priority=3, depth_limit=2)
        rows = self.rows("SELECT DISTINCT depth, priority FROM link ORDER BY depth")
        self.assertEqual(rows, [(0, 0), (1, -3), (2, -6)])

    def test_a_page_gives_only_so_many_links_and_the_cut_is_recorded(self):
        self.server.routes["/"] = page(links=[f"/{n}" for n in range(10)])
        self.server.routes["/0"] = page(links=["/a", "/b", "/c"])
        self.server.fallback = page()
        self.crawl(self.server.url(), max_links_per_page=3)
        self.assertCountEqual(self.server.targets(), "/ /0 /1 /2 /a /b /c".split())
        self.assertEqual(self.count("creel_errors", "message LIKE '%max_links_per_page%'"), 1)

    def test_pages_per_host_is_exact_for_each_host(self):
        hosts = ["a.test", "b.test"]
        self.server.fallback = tree
        urls = [self.server.url(host=host) for host in hosts]
        self.crawl(*urls, resolve=resolve(*hosts), max_pages_per_host=10)
        self.assertCountEqual([request.host for request in self.server.requests], hosts * 10)
        self.assertEqual(self.count("page"), 20)

    def test_forbidden_pages_do_not_use_up_a_hosts_share(self):
        self.server.routes["/robots.txt"] = "User-agent: *\nDisallow: /*b"
        self.server.fallback = tree
        self.crawl(self.server.url(), max_pages_per_host=5, robots=True)
        self.assertEqual(self.count("page"), 5)

    def test_a_request_that_waits_out_an_outage_is_counted_once(self):
        def vanish(request):
            self.server.stop()
            return ""

        self.server.routes.update({"/": page(links=["/a", "/b"]), "/a": [vanish, ""]})
        self.server.fallback = tree
        running = self.start_crawl(
            self.server.url(), max_pages_per_host=5, concurrency=1, retries=1, retry_wait="1ms"
        )
        self.wait_until(lambda: "stopped answering" in running.stderr)
        self.server.start()
        running.wait()
        self.assertEqual(self.count("page"), 5)

    def test_pages_per_host_is_exact_across_a_kill_a_retry_and_a_failure(self):
        later = threading.Event()
        self.addCleanup(later.set)
        self.server.routes.update(
            {
                "/": page(links=[f"/{n}" for n in range(30)]),
                "/0": [Reply(status=500), page()],
                "/1": Reply(status=404),
                "/2": page(),
            }
        )
        self.server.fallback = Reply(hold=later)
        settings = {"max_pages_per_host": 12, "retries": 1, "retry_wait": "1ms"}
        running = self.start_crawl(self.server.url(), **settings)
        self.wait_until(lambda: self.count("creel_requests", "state IN ('done', 'failed')") >= 3)
        running.kill()
        later.set()
        self.crawl(self.server.url(), **settings)
        self.assertEqual(self.count("creel_requests", "state IN ('done', 'failed')"), 12)
        self.assertEqual(self.count("creel_requests", "state = 'skipped'"), 19)
