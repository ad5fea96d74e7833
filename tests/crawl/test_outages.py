"""Hosts that go away, and other programs that use the crawl file."""

import contextlib
import socket
import sqlite3
import threading

from support.harness import CrawlTest
from support.server import Reply, page


class Outages(CrawlTest):
    def begin(self, *servers, **settings):
        """Starts a crawl whose servers have each answered, and then holds them mid-way."""
        self.release = threading.Event()
        for server in servers:
            server.routes["/"] = page(links=[f"/{n}" for n in range(30)])
            server.fallback = Reply(hold=self.release)
        crawl = self.start_crawl(*[server.url() for server in servers], retries=1,
                                 retry_wait="10ms", **settings)
        self.wait_until(lambda: all(server.at_once == 8 for server in servers))
        return crawl

    def test_a_host_that_comes_back_costs_nothing(self):
        crawl = self.begin(self.server)
        self.server.stop()
        self.wait_until(lambda: "stopped answering" in crawl.stderr)
        self.release.set()
        self.server.start()
        self.assertIn("is back", crawl.wait().stderr)
        self.assertEqual(self.count("page"), 31)

    def test_with_no_host_answering_all_stays_pending(self):
        other = self.serve(address="127.0.0.2")
        crawl = self.begin(self.server, other, outage_limit="700ms")
        self.server.stop()
        other.stop()
        self.assertIn("nor has any other host", crawl.wait(1).stderr)
        self.creel("resume", self.db, status=1)  # it remembers that they once answered
        self.assertEqual(self.count("creel_requests", "state = 'pending'"), 60)
        self.release.set()
        self.server.start()
        other.start()
        self.creel("resume", self.db)
        self.assertEqual(self.count("page"), 62)

    def test_a_host_that_is_dead_while_another_answers_fails(self):
        other = self.serve(address="127.0.0.2")
        crawl = self.begin(self.server, other, outage_limit="2s")
        other.stop()
        self.wait_until(lambda: "stopped answering" in crawl.stderr)
        self.release.set()
        self.assertIn("while others have", crawl.wait().stderr)
        self.assertEqual(self.count("page"), 32)
        self.assertEqual(self.count("creel_requests", "state = 'failed' AND code = 'connect'"), 30)

    def test_a_host_that_never_answered_fails_after_its_retries(self):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
            self.server.routes["/"] = page(links=[url])
            self.crawl(self.server.url(), retries=2, retry_wait="10ms")
        self.assertEqual(
            self.rows("SELECT state, code, attempts FROM creel_requests WHERE url = ?", url),
            [("failed", "connect", 3)],
        )


class Neighbours(CrawlTest):
    def setUp(self):
        super().setUp()
        self.release = threading.Event()
        self.server.routes["/"] = page(links=[f"/{n}" for n in range(100)])
        self.server.fallback = Reply(hold=self.release)
        self.running = self.start_crawl(self.server.url())
        self.wait_until(lambda: self.count("page") == 1)
        self.other = sqlite3.connect(self.db, isolation_level=None, timeout=60)
        self.addCleanup(self.other.close)

    def test_a_long_query_holds_nothing_up(self):
        with contextlib.closing(self.other.execute("SELECT * FROM creel_requests")) as rows:
            rows.fetchone()
            self.release.set()
            self.running.wait()
        self.assertEqual(self.count("page"), 101)

    def test_another_programs_lock_is_waited_for(self):
        self.other.execute("BEGIN IMMEDIATE")
        self.release.set()
        self.wait_until(lambda: len(self.server.requests) == 101)
        self.assertEqual((self.count("page"), self.running.alive), (1, True))
        self.other.execute("ROLLBACK")
        self.running.wait()
        self.assertEqual(self.count("page"), 101)

    def test_ctrl_c_does_not_wait_for_the_lock(self):
        self.other.execute("BEGIN IMMEDIATE")
        self.release.set()
        self.wait_until(lambda: len(self.server.requests) == 101)
        self.running.send(2)
        self.assertIn("creel resume", self.running.wait(None).stderr)
        self.other.execute("ROLLBACK")
        self.creel("resume", self.db)
        self.assertEqual(self.count("page"), 101)
