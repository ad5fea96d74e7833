"""HTTP/2 servers that go away, fall silent or send too much, with and without a network thread."""

from support.harness import SANITIZE, CrawlTest
from support.http2 import Http2Server

PRINTS_PEAK = r"""
#include <stdio.h>

static creel_deferred *print_status(creel_stage *self)
{
    FILE *status = fopen("/proc/self/status", "r");

    for (int byte; (byte = fgetc(status)) != EOF;)
        fputc(byte, stderr);
    fclose(status);
    return creel_pass();
}

CREEL_PROCESSOR(.name = "peak", .close = print_status);
"""


class Http2(CrawlTest):
    threads = 0

    def serve_two(self, **options):
        self.trusted = self.authority()
        self.two = Http2Server(self.trusted.context(), **options)
        self.addCleanup(self.two.stop)

    def start_fetching(self, count, *words, **settings):
        return self.start_crawl(*(self.two.url(f"/{n}") for n in range(count)), *words,
                                ca_file=self.trusted.ca_file, network_threads=self.threads,
                                **settings)

    def test_streams_share_one_connection(self):
        self.serve_two()
        self.start_fetching(30, concurrency_per_host=30).wait()
        self.assertEqual((self.count("page"), self.two.connections), (30, 1))

    def test_streams_that_a_goaway_left_out_use_no_retry(self):
        self.serve_two(streams_per_connection=5)
        self.start_fetching(90, concurrency_per_host=45, outage_limit=0).wait()
        self.assertEqual((self.count("page"), len(self.two.answered)), (90, 90))
        self.assertLessEqual(self.two.connections, 90 // 5 + 2)

    def test_a_timeout_retires_the_connection(self):
        self.serve_two(first_connection_answers=0)
        self.start_fetching(4, timeout="2s", retries=1, retry_wait="1ms", outage_limit=0).wait()
        self.assertEqual((self.count("page"), self.two.connections), (4, 2))

    def test_the_body_budget_holds(self):
        size, count = 6 << 20, 24
        self.serve_two(body=b"<title>Large</title><!--".ljust(size))
        running = self.start_fetching(count, "--plugin", self.spider(PRINTS_PEAK, "peak"),
                                      concurrency_per_host=count, body_budget="4MB", timeout=0)
        peak_kb = int(running.wait().stderr.split("VmHWM:")[1].split()[0])
        self.assertEqual(self.column("SELECT title FROM page"), ["Large"] * count)
        self.assertEqual(len(self.two.answered), count)
        if not SANITIZE:
            self.assertLess(peak_kb << 10, size * count * 2 // 3)


class Http2OnAThread(Http2):
    threads = 1
