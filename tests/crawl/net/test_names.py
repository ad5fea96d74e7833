"""Names are looked up at a scripted name server, in a network of the test's own."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
import unittest

from support.harness import CrawlTest
from support.name_server import FAILURE, IPV4_FAILURE, SILENCE, NameServer
from support.server import Reply, page

ISOLATE = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c",
           'ip link set lo up && exec "$@"', "sh"]


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


class Isolated(unittest.TestCase):
    def test_names(self):
        if subprocess.run([*ISOLATE, "true"], capture_output=True).returncode:
            self.skipTest("network namespaces are not allowed here")
        inside = subprocess.run([*ISOLATE, sys.executable, "-m", "unittest", "test_names"],
                                cwd=os.path.dirname(os.path.abspath(__file__)), text=True,
                                env={**os.environ, "ISOLATED": "1"}, capture_output=True)
        self.assertEqual(inside.returncode, 0, inside.stderr)


class Names(CrawlTest):
    def setUp(self):
        super().setUp()
        self.names = NameServer()
        self.addCleanup(self.names.stop)
        self.replace("/etc/resolv.conf", "nameserver 127.0.0.1\nsearch office.test\n")
        self.replace("/etc/hosts", "127.0.0.1 listed.test\n")
        self.server.fallback = page()

    def replace(self, path, text):
        subprocess.run(["mount", "--bind", self.write(os.path.basename(path), text), path],
                       check=True)
        self.addCleanup(subprocess.run, ["umount", path], check=True)

    def test_a_name_is_looked_up_once(self):
        self.names.answers["a.test"] = [["127.0.0.1"]]
        self.crawl(*(self.server.url(f"/{n}", "a.test") for n in range(20)))
        self.assertEqual((self.count("page"), self.names.asked.count("a.test")), (20, 1))

    def test_the_hosts_file_the_search_list_and_the_setting_come_first(self):
        self.names.answers["wiki.office.test"] = [["127.0.0.1"]]
        hosts = ["listed.test", "wiki", "fixed.test", "app.localhost"]
        self.crawl(*(self.server.url("/", host) for host in hosts), resolve="Fixed.test=127.0.0.1")
        self.assertEqual((self.count("page"), self.names.asked), (4, ["wiki.office.test"]))

    def test_every_address_is_tried(self):
        self.names.answers["a.test"] = [["127.0.0.2", "127.0.0.1", "127.0.0.3"]]
        self.crawl(self.server.url("/", "a.test"))
        self.assertEqual(self.count("page"), 1)

    def test_an_ipv6_address(self):
        if not has_ipv6():
            self.skipTest("there is no IPv6 here")
        self.names.answers["six.test"] = [["::1"]]
        self.crawl(self.serve({"/": page()}, address="::1").url("/", "six.test"))
        self.assertEqual(self.count("page"), 1)

    def test_a_proxy_is_looked_up_and_its_hosts_are_not(self):
        self.names.answers["proxy.test"] = [["127.0.0.1"]]
        self.crawl("http://a.test/", "http://b.test/", proxy=self.server.url("", "proxy.test"))
        self.assertEqual((self.count("page"), self.names.asked), (2, ["proxy.test"]))

    def test_no_such_name_is_final_at_once(self):
        self.names.answers["a.test"] = [["127.0.0.1"]]
        self.crawl(self.server.url("/", "gone.test"), self.server.url("/", "a.test"), retries=3,
                   retry_wait="1h", status=None)
        self.assertEqual(self.rows("SELECT attempts, error FROM creel_requests WHERE state = "
                                   "'failed'"), [(1, "Could not resolve host: gone.test")])

    def test_a_failure_of_the_name_server_is_retried(self):
        self.names.answers["a.test"] = [FAILURE] * 6 + [["127.0.0.1"]]
        self.crawl(self.server.url("/", "a.test"), retries=8, retry_wait="1ms")
        self.assertEqual(self.count("page"), 1)

    def test_a_name_server_that_recovers_between_the_two_families_loses_no_name(self):
        self.names.answers["a.test"] = [FAILURE, IPV4_FAILURE, ["127.0.0.1"]]
        self.crawl(self.server.url("/", "a.test"), retries=3, retry_wait="1ms")
        self.assertEqual(self.count("page"), 1)

    def test_names_count_as_one_by_address_even_if_their_first_lookups_fail(self):
        hosts = [f"{name}.test" for name in "abcd"]
        later = []

        def slow(request):
            later.append(self.server.at_once)
            return Reply("<p>", delay=0.03)

        self.server.routes["/"], self.server.fallback = page(links=["/1", "/2"]), slow
        self.names.answers.update({host: [FAILURE] * 4 + [["127.0.0.1"]] for host in hosts})
        self.crawl(*(self.server.url("/", host) for host in hosts), polite_by="address",
                   concurrency_per_host=1, retries=8, retry_wait="1ms")
        self.assertEqual((self.count("page"), later[-2:]), (12, [1, 1]))

    def test_a_slow_name_delays_only_its_own_host(self):
        self.names.answers.update({"slow.test": [SILENCE], "a.test": [["127.0.0.1"]]})
        running = self.start_crawl(self.server.url("/", "slow.test"),
                                   self.server.url("/", "a.test"), connect_timeout=0, timeout=0)
        self.wait_until(lambda: self.count("page") == 1)
        self.assertEqual(self.count("creel_requests", "state = 'pending'"), 1)
        running.kill()

    def test_many_silent_names_keep_no_other_host_out(self):
        silent = [f"{n}.dead.test" for n in range(300)]
        self.names.answers.update({name: [SILENCE] for name in silent})
        urls = [self.server.url("/", host) for host in ["listed.test", *silent, "z.localhost"]]
        running = self.start_crawl(*urls, concurrency=1, connect_timeout=0, timeout=0)
        self.wait_until(lambda: self.count("page") == 2)
        self.assertEqual(self.count("creel_requests", "state = 'pending'"), 300)
        running.kill()

    def test_a_failure_in_a_crowd_of_lookups_uses_no_retry(self):
        silent = [f"{n}.dead.test" for n in range(70)]
        self.names.answers.update({name: [SILENCE] for name in silent})
        self.names.answers["z.test"] = [FAILURE] * 8 + [["127.0.0.1"]]
        urls = [self.server.url("/", host) for host in ["listed.test", *silent, "z.test"]]
        running = self.start_crawl(*urls, retries=0, connect_timeout=0, timeout=0)
        self.wait_until(lambda: self.count("creel_requests", "state != 'pending'") >= 2)
        self.assertEqual(self.count("page"), 2)
        running.kill()

    def test_a_name_is_looked_up_again_when_its_addresses_cannot_be_reached(self):
        self.names.answers["a.test"] = [["2001:db8::1"], ["2001:db8::1", "127.0.0.1"]]
        self.crawl(self.server.url("/", "a.test"), retries=2, retry_wait="1s", outage_limit=0)
        self.assertEqual(self.count("page"), 1)

    def wait_for_ever(self):
        """Has c-ares repeat no query while the test lasts."""
        self.write("resolv.conf", "nameserver 127.0.0.1\noptions retrans:500000 timeout:500\n")

    def test_silence_about_ipv6_does_not_hold_a_name_up(self):
        self.wait_for_ever()
        self.names.answers["a.test"] = [["127.0.0.1"]]
        self.names.ipv6_silent.add("a.test")
        self.crawl(self.server.url("/", "a.test"), connect_timeout=0, timeout=0)
        self.assertEqual(self.count("page"), 1)

    def test_a_slow_name_is_waited_for_after_quick_ones(self):
        hosts = [f"quick{n}.test" for n in range(5)] + ["slow.test"]
        self.names.answers.update({host: [["127.0.0.1"]] for host in hosts})
        self.names.delays["slow.test"] = 1.5
        self.server.fallback = page()
        for host, following in zip(hosts, hosts[1:]):
            self.server.routes[f"{host}/"] = page(links=[self.server.url("/", following)])
        self.crawl(self.server.url("/", hosts[0]), allowed_domains="test", retries=0)
        self.assertEqual(self.count("page"), len(hosts))

    def test_a_lost_query_is_sent_again(self):
        self.wait_for_ever()
        self.names.answers.update({"a.test": [SILENCE, ["127.0.0.1"]], "gone.test": [SILENCE, []]})
        self.crawl(self.server.url("/", "a.test"), self.server.url("/", "gone.test"),
                   connect_timeout=0, timeout=0, status=None)
        self.assertEqual(self.column("SELECT code FROM creel_requests ORDER BY url"), [None, "dns"])

    def test_a_slow_lookup_does_not_use_up_the_delay(self):
        for grouping, hosts in ("host", "aa"), ("domain", "ab"), ("address", "ab"):
            urls = [self.server.url(f"/{n}", f"{host}.site.test") for n, host in enumerate(hosts)]
            self.names.answers.update({f"{host}.site.test": [["127.0.0.1"]] for host in hosts})
            self.names.delays.update({f"{host}.site.test": 0.4 for host in hosts})
            self.server.forget()
            began = time.monotonic()
            self.crawl(*urls, "--fresh", polite_by=grouping, delay="300ms", delay_spread=0)
            # The server may be late in noting the first request, so this counts from the start.
            self.assertGreaterEqual(self.server.requests[1].time - began, 0.4 + 0.3)

    def test_a_silent_name_does_not_hold_up_a_domain_that_has_a_delay(self):
        self.wait_for_ever()
        self.names.answers.update({"a.site.test": [["127.0.0.1"]], "b.site.test": [SILENCE]})
        self.server.routes["/"] = page(links=[self.server.url("/", "b.site.test"), "/1"])
        self.server.routes["/1"] = page(links=["/2"])
        running = self.start_crawl(self.server.url("/", "a.site.test"), polite_by="domain",
                                   allowed_domains="site.test", delay="10ms", connect_timeout=0,
                                   timeout=0)
        self.wait_until(lambda: self.count("page") == 3)
        running.kill()

    def test_the_pause_of_a_broken_name_is_not_its_domains(self):
        self.names.answers.update({"a.site.test": [["127.0.0.1"]], "b.site.test": [FAILURE]})
        self.server.routes["/"] = Reply("<a href=/1>1</a>", hold=(held := threading.Event()))
        self.addCleanup(held.set)
        urls = [self.server.url(f"/{n}", "b.site.test") for n in range(20)]
        running = self.start_crawl(self.server.url("/", "a.site.test"), *urls, robots=True,
                                   polite_by="domain", retries=1, retry_wait="5m")
        self.wait_until(lambda: self.count("creel_requests", "attempts > 0"))
        held.set()
        self.wait_until(lambda: self.count("page") == 2)
        running.kill()

    def test_slow_names_are_not_used_again_and_again_to_check_the_resolver(self):
        quick, slow = ([f"{kind}{n}.test" for n in range(4)] for kind in ("quick", "slow"))
        self.names.answers.update({host: [["127.0.0.1"]] for host in quick + slow})
        self.names.answers["broken.test"] = [FAILURE]
        # Each leads to the next, so that they answer in this order.
        for host, following in zip(quick + slow, [*quick[1:], *slow, "broken.test"]):
            self.server.routes[f"{host}/"] = page(links=[self.server.url("/", following)])
        self.server.routes[f"{slow[-1]}/"] = lambda request: (
            self.names.delays.update(dict.fromkeys(slow, 2.1)),
            page(links=[self.server.url("/", "broken.test")]))[1]
        self.crawl(self.server.url("/", quick[0]), allowed_domains="test", retries=5,
                   retry_wait="1ms", status=None)
        checked = [request.host for request in self.server.received("/robots.txt")]
        self.assertEqual([host for host in checked if host in slow], slow[:1])

    def test_a_change_of_name_server_is_noticed(self):
        self.names.answers["a.test"] = [SILENCE]
        running = self.start_crawl(self.server.url("/", "a.test"), connect_timeout=0, timeout=0,
                                   retries=3, retry_wait="1ms")
        self.wait_until(lambda: self.names.asked)
        self.names.answers["a.test.home.test"] = [["127.0.0.1"]]
        self.write("resolv.conf", "nameserver 127.0.0.1\nsearch home.test\noptions ndots:2\n")
        running.wait()
        self.assertEqual(self.count("page"), 1)

    def test_a_public_page_cannot_reach_a_name_with_a_private_address(self):
        subprocess.run(["ip", "address", "replace", "203.0.113.7/32", "dev", "lo"], check=True)
        public = self.serve({"/": page(links=[self.server.url("/", "inside.test")])},
                            address="203.0.113.7")
        self.names.answers.update({"a.test": [["203.0.113.7"]], "inside.test": [["127.0.0.1"]]})
        self.crawl(public.url("/", "a.test"), allowed_domains="a.test,inside.test", status=None)
        self.assertEqual(self.count("creel_requests", "error LIKE '%private address%'"), 1)
        self.assertEqual(self.server.requests, [])


def load_tests(loader, tests, pattern):
    return loader.loadTestsFromTestCase(Names if "ISOLATED" in os.environ else Isolated)
