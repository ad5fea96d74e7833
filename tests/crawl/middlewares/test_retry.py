"""Retries, slowing down, and compressed bodies."""

import gzip
import threading
import zlib

from support.harness import CrawlTest
from support.server import Reply, page

WHOLE = gzip.compress(b"<title>Whole</title>" + bytes(range(32, 127)) * 20)


def brotli(data):
    """A brotli stream of one uncompressed block."""
    return ((len(data) - 1) << 4 | 1 << 20).to_bytes(3, "little") + data + b"\x03"


def coded(body, coding, status=200):
    return Reply(body, status, {"Content-Encoding": coding})


class Retry(CrawlTest):
    def gaps(self, path):
        times = [request.time for request in self.server.received(path)]
        return [later - earlier for earlier, later in zip(times, times[1:])]

    def test_a_host_that_keeps_blocking_and_recovering_does_not_fill_the_log(self):
        paths = [f"/{n}" for n in range(4)]
        for path, following in zip(paths, paths[1:] + paths):
            self.server.routes[path] = [page("<p id=wait>")] * 3 + [page(links=[following])]
        said = self.crawl(self.server.url("/0"), retry_if="#wait", retries=9,
                          retry_wait="1ms", concurrency=1).stderr
        self.assertEqual((said.count("it is resting"), said.count("is back")), (2, 1))
        self.assertIn("comes and goes", said)
        self.assertEqual(self.count("page"), 4)

    def test_each_retry_waits_and_the_last_response_passes_on(self):
        self.server.routes.update({"/": page(links=["/a", "/missing"]), "/a": Reply(status=500)})
        self.crawl(self.server.url(), retries=3, retry_wait="10ms")
        self.assertEqual(len(self.gaps("/a")), 3)
        self.assertGreater(self.gaps("/a")[-1], 0.028)
        self.assertEqual(self.server.hits("/missing"), 1)
        failed = self.rows("SELECT status, error, attempts FROM creel_requests WHERE status > 200")
        self.assertCountEqual(failed, [(500, "HTTP 500", 4), (404, "HTTP 404", 1)])

    def test_retry_after_is_obeyed_in_both_forms_up_to_a_limit(self):
        dated = {"Date": "Mon, 01 Jan 2001 00:00:00 GMT", "Retry-After": "Mon Jan  1 01:00:00 2001"}
        self.server.routes["/"] = [
            Reply(status=429, headers={"Retry-After": "3600"}),
            Reply(status=503, headers=dated),
            page(),
        ]
        self.crawl(self.server.url(), retries=2, retry_wait="1ms", retry_max_wait="200ms")
        self.assertGreater(min(self.gaps("/")), 0.19)
        self.assertEqual(self.count("page"), 1)

    def test_a_waiting_retry_holds_no_slot(self):
        self.server.routes.update({"/": page(links=["/a", "/b"]), "/a": Reply(status=500)})
        running = self.start_crawl(self.server.url(), retries=1, retry_wait="5m", concurrency=1)
        self.wait_until(lambda: self.server.hits("/b"))
        running.stop()
        self.assertEqual(self.states()["/a"], "pending")

    def test_a_burst_of_refusals_pauses_the_whole_host(self):
        together = threading.Event()
        busy = Reply(status=429, headers={"Retry-After": "0.3"}, hold=together)
        burst = [f"/{n}" for n in range(6)]
        self.server.routes.update({path: [busy, page()] for path in burst})
        self.server.routes.update({"/": page(links=[*burst, "/later"]), "/later": page()})
        running = self.start_crawl(
            self.server.url(), retries=1, retry_wait="50ms", concurrency_per_host=6
        )
        self.wait_until(lambda: self.server.at_once == 6)
        together.set()
        running.wait()
        self.assertGreaterEqual(self.stats()["retry/slowdowns"], 1)
        (later,) = self.server.received("/later")
        self.assertGreater(later.time - self.server.requests[6].time, 0.29)
        self.assertEqual(self.count("page"), 8)

    def test_cut_bodies_are_retried_then_failed_and_never_stored(self):
        routes = {
            "/short": Reply("x" * 100, cut=50),
            "/gzip": coded(WHOLE[:-30], "gzip"),
            "/heals": [coded(WHOLE[:-30], "gzip"), coded(WHOLE, "gzip")],
        }
        self.server.routes.update({**routes, "/": page(title="Home", links=routes)})
        self.crawl(self.server.url(), retries=2, retry_wait="1ms")
        self.assertEqual([self.server.hits(path) for path in routes], [3, 3, 2])
        self.assertCountEqual(self.column("SELECT title FROM page"), ["Home", "Whole"])
        self.assertEqual(self.stats()["requests/failed/truncated"], 2)


class Decompress(CrawlTest):
    def test_codings_are_offered_and_undone(self):
        routes = {
            "/both": coded(brotli(WHOLE), "gzip, br"),
            "/deflate": coded(zlib.compress(b"<title>Whole</title>"), "deflate"),
            "/bomb": coded(gzip.compress(bytes(2_000_000)), "gzip"),
            "/damaged-error": coded(WHOLE[:-30], "gzip", 404),
        }
        self.server.routes.update({**routes, "/": page(title="Home", links=routes)})
        self.crawl(self.server.url(), max_body="1MB")
        offered = self.server.requests[0].header("Accept-Encoding")
        self.assertEqual(offered, "gzip, deflate, br, zstd")
        self.assertCountEqual(self.column("SELECT title FROM page"), ["Home", "Whole", "Whole"])
        self.assertEqual(self.stats()["requests/failed/too_large"], 1)
        self.assertEqual(self.stats()["requests/failed/http"], 1)


class Autothrottle(CrawlTest):
    def crawl_pages(self, reply):
        self.server.routes["/"] = page(links=[f"/{n}" for n in range(48)])
        self.server.fallback = reply
        self.crawl(self.server.url(), autothrottle=None, autothrottle_max_delay="10ms")
        return self.stats().get("autothrottle/slowdowns", 0)

    def test_it_starts_at_full_speed(self):
        together = threading.Event()
        self.server.fallback = Reply(hold=together)
        running = self.start_crawl(*(self.server.url(f"/{n}") for n in range(8)), autothrottle=None)
        self.wait_until(lambda: self.server.at_once == 8)
        together.set()
        running.wait()
        self.assertNotIn("autothrottle/slowdowns", self.stats())

    def test_errors_bring_a_host_down_to_one_at_a_time(self):
        at_once = []

        def failing(request):
            at_once.append(self.server.at_once)
            return Reply(status=500, delay=0.005)

        self.assertGreaterEqual(self.crawl_pages(failing), 3)
        self.assertEqual(at_once[-4:], [1] * 4)
