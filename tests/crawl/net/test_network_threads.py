"""Many hosts: the threads that carry them, and the descriptors that they share."""

import os
import threading
from pathlib import Path

from support.harness import CREEL, CrawlTest, resolve
from support.server import Reply, page


def network_threads(running):
    tasks = Path(f"/proc/{running.process.pid}/task")
    return [int(task.name) for task in tasks.iterdir()
            if (task / "comm").read_text() == "creel-net\n"]


class ManyHosts(CrawlTest):
    def hosts(self, count, server=None, path="/"):
        names = [f"h{n}.many.test" for n in range(count)]
        urls = [(server or self.server).url(path, name) for name in names]
        return ["--urls", self.write("urls", "\n".join(urls))], resolve(*names)

    def test_each_host_keeps_its_connection_on_its_thread(self):
        authority = self.authority()
        server = self.serve({"/": page(links=["/a", "/b"])}, tls=authority.context("*.many.test"))
        server.fallback = page()
        urls, names = self.hosts(30, server)
        self.crawl(*urls, resolve=names, ca_file=authority.ca_file, network_threads=3,
                   concurrency_per_host=1)
        self.assertEqual(self.count("page"), 90)
        self.assertLessEqual(server.connections, 36)

    def test_a_small_crawl_starts_no_thread_unless_told_to(self):
        urls, names = self.hosts(10)
        filtered = "Seccomp:\t2" in Path("/proc/self/status").read_text()
        for setting, expected in ((None, 0), (2, 2)):
            self.server.forget()
            self.server.fallback = Reply("<title>x</title>", hold=(held := threading.Event()))
            running = self.start_crawl(*urls, "--fresh", resolve=names, network_threads=setting)
            self.wait_until(lambda: len(self.server.requests) == 10)
            threads = network_threads(running)
            self.assertEqual([os.getpriority(os.PRIO_PROCESS, thread) for thread in threads],
                             [min(os.nice(0) + (0 if filtered else 3), 19)] * expected)
            self.assertEqual(os.getpriority(os.PRIO_PROCESS, running.process.pid), os.nice(0))
            held.set()
            running.wait()

    def test_a_stop_cancels_what_the_threads_hold_and_a_resume_fetches_it(self):
        self.server.fallback = Reply("x" * 100, cut=5, stall=True)
        urls, names = self.hosts(20)
        running = self.start_crawl(*urls, resolve=names, network_threads=2, timeout=0)
        self.wait_until(lambda: len(self.server.requests) == 20)
        running.stop()
        self.server.fallback = page()
        self.crawl(*urls, resolve=names, network_threads=2)
        self.assertEqual(self.count("page"), 20)

    def test_the_threads_share_one_body_budget(self):
        self.server.fallback = Reply(b"<title>Large</title>".ljust(1 << 20))
        urls, names = self.hosts(24)
        self.crawl(*urls, resolve=names, network_threads=3, body_budget="512kB")
        self.assertEqual(self.column("SELECT title FROM page"), ["Large"] * 24)

    def test_too_few_descriptors_lose_nothing(self):
        self.server.fallback = Reply("<title>x</title>", hold=(held := threading.Event()))
        self.addCleanup(held.set)
        urls, names = self.hosts(400)
        running = self.start("crawl", *self.flags(resolve=names), *urls,
                             program=["sh", "-c", 'ulimit -n 100 && exec "$@"', "sh", CREEL])
        self.wait_until(lambda: "ulimit -n" in running.stderr)
        held.set()
        result = running.wait()
        self.assertEqual((self.count("page"), len(self.server.requests)), (400, 400))
        self.assertEqual(result.stderr.count("ulimit -n"), 1)

    def test_a_crawl_that_is_short_of_descriptors_is_not_told_to_raise_concurrency(self):
        urls, names = self.hosts(400)
        self.server.fallback = lambda request: Reply(
            "<p>", delay=0 if len(self.server.requests) <= 20 else 20)
        result = self.creel("crawl", *self.flags(resolve=names, max_time=3), *urls,
                            program=["sh", "-c", 'ulimit -n 40 && exec "$@"', "sh", CREEL])
        self.assertIn("ulimit -n", result.stderr)
        self.assertNotIn("concurrency", result.stderr)

    def test_hosts_that_wait_for_a_descriptor_do_not_keep_theirs_from_the_first_in_line(self):
        self.server.routes["/robots.txt"] = Reply(status=404, hold=(held := threading.Event()))
        self.server.fallback = page()
        self.addCleanup(held.set)
        urls, names = self.hosts(16)
        running = self.start("crawl", *self.flags(resolve=names, robots=True), *urls,
                             program=["sh", "-c", 'ulimit -n 40 && exec "$@"', "sh", CREEL])
        self.wait_until(lambda: "ulimit -n" in running.stderr and self.server.requests)
        held.set()
        running.wait()
        self.assertEqual(self.server.targets()[:10], ["/robots.txt"] * 10)

    def test_descriptors_that_a_plugin_takes_lose_nothing(self):
        hoarder = self.spider(r"""
            #include <unistd.h>

            static creel_deferred *hoard(creel_stage *self, creel_request *req)
            {
                for (int *taken = creel_stage_data(self); *taken < 55 && dup(0) >= 0;)
                    ++*taken;
                return creel_pass();
            }

            CREEL_MIDDLEWARE(.name = "hoard", .data_size = sizeof(int), .request = hoard);
        """, "hoard")
        self.server.fallback = Reply("<title>x</title>", delay=0.05)
        urls, names = self.hosts(100)
        self.creel("crawl", *self.flags(resolve=names), *urls, "--plugin", hoarder,
                   program=["sh", "-c", 'ulimit -n 100 && exec "$@"', "sh", CREEL])
        self.assertEqual((self.count("page"), len(self.server.requests)), (100, 100))
