"""Our own network and resolver go away, in a network namespace of the test's own."""

import os
import subprocess
import sys
import threading
import unittest

from support.harness import CrawlTest
from support.name_server import FAILURE, NameServer
from support.server import Reply, page

ISOLATE = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c",
           'ip link set lo up && exec "$@"', "sh"]
ADDRESS = "10.9.0.1"
HOSTS = [f"h{n}.test" for n in range(1500)]


class Isolated(unittest.TestCase):
    def test_outages(self):
        if subprocess.run([*ISOLATE, "true"], capture_output=True).returncode:
            self.skipTest("network namespaces are not allowed here")
        inside = subprocess.run([*ISOLATE, sys.executable, "-m", "unittest", "test_network_outage"],
                                cwd=os.path.dirname(os.path.abspath(__file__)), text=True,
                                env={**os.environ, "ISOLATED": "1"}, capture_output=True)
        self.assertEqual(inside.returncode, 0, inside.stderr)


class Outages(CrawlTest):
    """No request has a retry to spend."""

    def setUp(self):
        super().setUp()
        self.names = NameServer()
        self.addCleanup(self.names.stop)
        self.answer_with([ADDRESS])
        subprocess.run(["mount", "--bind", self.write("resolv.conf", "nameserver 127.0.0.1\n"),
                        "/etc/resolv.conf"], check=True)
        self.addCleanup(subprocess.run, ["umount", "/etc/resolv.conf"], check=True)
        self.address("replace")
        self.site, self.gate = self.serve(address=ADDRESS), threading.Event()
        self.site.routes["/robots.txt"] = Reply(status=404)
        self.site.fallback = lambda request: (
            Reply(hold=self.gate) if len(self.site.requests) > 300 else page())

    def answer_with(self, answer, hosts=HOSTS):
        """From each name's next lookup on, so that its IPv4 and IPv6 answers agree."""
        for host in hosts:
            past = self.names.answers.get(host, [answer])[-1:] * self.names.asked.count(host)
            self.names.answers[host] = [*past, answer]

    def address(self, action):
        subprocess.run(["ip", "address", action, f"{ADDRESS}/32", "dev", "lo"], check=True)

    def begin(self):
        urls = self.write("urls", "\n".join(self.site.url("/", host) for host in HOSTS))
        return self.start_crawl("--urls", urls, robots=True, concurrency=30)

    def outlast(self, crawl, warning, mend):
        self.gate.set()
        self.wait_until(lambda: warning in crawl.stderr or not crawl.alive)
        mend()
        self.assertIn(warning, crawl.wait().stderr)
        self.assertEqual(self.rows("SELECT url, error FROM creel_requests WHERE state != 'done'"),
                         [])
        self.assertEqual(self.count("page"), len(HOSTS))

    def test_the_network_drops(self):
        crawl = self.begin()
        self.wait_until(lambda: self.site.at_once >= 20)
        self.site.stop()
        self.address("delete")
        self.outlast(crawl, "our network may be down",
                     lambda: (self.address("replace"), self.site.start()))

    def test_it_is_down_from_the_start(self):
        self.address("delete")
        self.outlast(self.begin(), "our network may be down", lambda: self.address("replace"))

    def test_the_resolver_goes_away(self):
        crawl = self.begin()
        self.wait_until(lambda: self.site.at_once >= 20)
        self.answer_with(FAILURE)
        self.outlast(crawl, "the resolver may be down", lambda: self.answer_with([ADDRESS]))

    def test_many_broken_names_in_a_row_are_no_outage(self):
        self.answer_with(FAILURE, HOSTS[100:700])
        self.answer_with([], HOSTS[700:1400])
        self.gate.set()
        self.assertNotIn("may be down", self.begin().wait().stderr)
        self.assertEqual(self.count("page"), 200)


def load_tests(loader, tests, pattern):
    return loader.loadTestsFromTestCase(Outages if "ISOLATED" in os.environ else Isolated)
