"""Hosts that go away, and other programs that use the crawl file."""

import contextlib
import socket
import sqlite3
import threading

from support.harness import CrawlTest, resolve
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

    def test_hosts_that_are_down_at_a_resume_leave_room_for_the_others(self):
        hosts, live = [f"h{n}.test" for n in range(3)], self.serve()
        for server in (self.server, live):
            server.routes["/"] = page(links=[f"/{n}" for n in range(40)])
            server.routes["/robots.txt"] = Reply(status=404)
            server.fallback = Reply(hold=(release := threading.Event()))
        crawl = self.start_crawl(*[self.server.url("/", host) for host in hosts], live.url(),
                                 robots=True, resolve=resolve(*hosts))
        self.wait_until(lambda: self.count("page") == 4)
        crawl.stop()
        self.server.stop()
        release.set()
        self.start("resume", self.db, "-s", "concurrency=8")
        self.wait_until(lambda: self.count("page") == 44)

    def test_robots_txt_does_not_make_it_wait_for_a_host_that_never_answered(self):
        urls = [self.server.url(f"/{n}") for n in range(2000)]
        self.server.stop()
        self.crawl("--urls", self.write("urls", "\n".join(urls)), robots=True, retries=1,
                   retry_wait="200ms", status=1)
        self.assertEqual(self.count("creel_requests", "state = 'failed'"), 2000)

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


class SilentHosts(CrawlTest):
    """They take connections, and then reset or ignore them. No request has a retry to spend."""

    RESET, IGNORE = Reply(raw=b"", reset=True), Reply(raw=b"", stall=True)

    def setUp(self):
        super().setUp()
        self.trouble = None  # what every request gets
        self.hostile = {}  # what these paths get
        self.server.fallback = self.answer

    def answer(self, request):
        if request.path == "/10":
            self.trouble = self.hostile.pop("from /10 on", self.trouble)
        usual = page(links=[f"/{n}" for n in range(30)])
        return self.trouble or self.hostile.get(request.path, usual)

    def failed(self):
        return {path for path, state in self.states().items() if state != "done"}

    def test_one_that_comes_back_costs_nothing(self):
        for trouble, timeout in ((self.RESET, 30), (self.IGNORE, 1)):
            self.hostile["from /10 on"] = trouble
            crawl = self.start_crawl(self.server.url(), "--fresh", robots=True, timeout=timeout)
            self.wait_until(lambda: "stopped answering" in crawl.stderr)
            self.trouble = None
            self.assertIn("is back", crawl.wait().stderr)
            self.assertEqual((self.count("page"), self.failed()), (31, set()))

    def test_an_outage_can_span_a_resume_and_begin_with_robots_txt(self):
        self.hostile["from /10 on"] = self.RESET
        self.crawl(self.server.url(), robots=True, outage_limit="100ms", status=1)
        self.assertIn("nor has any other", self.creel("resume", self.db, status=1).stderr)
        crawl = self.start("resume", self.db, "-s", "outage_limit=5m")
        self.wait_until(lambda: "stopped answering" in crawl.stderr)
        self.trouble = None
        crawl.wait()
        self.assertEqual((self.count("page"), self.failed()), (31, set()))

    def test_hostile_urls_fail_alone(self):
        self.hostile = {f"/{n}": self.RESET for n in range(3, 30)} | {"/1": self.IGNORE}
        result = self.crawl(self.server.url(), timeout=1, outage_limit="1ms")
        self.assertEqual(self.failed(), set(self.hostile))
        self.assertNotIn("stopped answering", result.stderr)
        self.assertEqual(self.server.hits("/"), 1)

    def test_a_hostile_robots_txt_does_not_make_it_an_outage(self):
        self.hostile = {"/robots.txt": self.RESET, "/29": self.RESET}
        self.crawl(self.server.url(), outage_limit="1ms")
        self.assertEqual(self.failed(), {"/29"})
        self.assertEqual(self.count("page"), 30)

    def test_a_url_that_brings_its_server_down_is_resent_once(self):
        self.server.routes.update({"/": page(links=["/fatal"]), "/fatal": self.IGNORE})
        crawl = self.start_crawl(self.server.url())
        for times in (1, 2):
            self.wait_until(lambda: self.server.hits("/fatal") == times)
            self.server.stop()
            self.wait_until(lambda: crawl.stderr.count("stopped answering") == times)
            self.server.start()
        crawl.wait()
        self.assertEqual((self.failed(), self.server.hits("/fatal")), ({"/fatal"}, 2))

    def test_a_post_is_not_sent_again_for_free(self):
        self.hostile["from /10 on"] = self.RESET
        spider = r"""
            static void parse(creel_response *res)
            {
                creel_request_set_method(creel_follow(res, "/10", parse), "POST");
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
        """
        self.run_spider(spider, self.server.url())
        self.assertEqual((self.failed(), self.server.hits("/10")), ({"/10"}, 1))


class Damage(CrawlTest):
    def test_in_a_file_too_large_to_check_it_is_a_failure_when_met(self):
        self.server.fallback = page(links=["/a"])
        self.crawl(self.server.url(), max_pages=1)
        with contextlib.closing(sqlite3.connect(self.db)) as file:
            file.execute("CREATE TABLE padding AS SELECT zeroblob(17 << 20)")
        size = self.value("PRAGMA page_size")
        root = self.value("SELECT rootpage FROM sqlite_schema WHERE name = 'creel_found'")
        with self.db.open("r+b") as file:
            file.seek((root - 1) * size)
            file.write(bytes(size))
        result = self.creel("resume", self.db, "-s", "max_pages=0", status=1)
        self.assertIn("test.db is damaged", result.stderr)
        self.assertEqual(self.server.targets(), ["/"])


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
