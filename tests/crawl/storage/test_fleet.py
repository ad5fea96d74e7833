"""Workers share a queue, a seen set and each host's limits through Redis."""

import threading
import unittest
from pathlib import Path

from support.fleet import HAS_REDIS, FleetTest
from support.harness import CrawlTest, resolve
from support.server import Reply, page, redirect

# Links say their priority, and a page's <img> is fetched from its callback.
SPIDER = r"""
#include <stdlib.h>

static void parse(creel_response *res)
{
    const char *image = creel_css_text(creel_html(res), "img::attr(src)");

    if (image)
        creel_await_response(creel_fetch(creel_request_new(res, image)));
    CREEL_EACH(link, creel_css(creel_html(res), "a")) {
        const char *rank = creel_node_attr(link, "rank");

        creel_request_set_priority(creel_follow(res, creel_node_attr(link, "href"), parse),
                                   rank ? atoi(rank) : 0);
    }
}

CREEL_SPIDER(.name = "ranked", .callbacks = CREEL_CALLBACKS(parse));
"""


class Sharing(FleetTest):
    def setUp(self):
        super().setUp()
        self.start_redis()

    def run_together(self, names, url, **options):
        """The first page is answered once all have joined."""
        joined = threading.Event()
        self.addCleanup(joined.set)
        self.server.routes["/"].hold = joined
        workers = [self.worker(name, url, **options) for name in names]
        self.wait_for_workers(**dict.fromkeys(names, "working"))
        joined.set()
        for worker in workers:
            worker.wait()

    def test_each_page_is_fetched_once_by_one_of_the_workers(self):
        paths = [f"/{n}" for n in range(90)]
        self.server.routes["/"] = page(links=paths)
        self.server.fallback = Reply('<a href="/">home</a><a href="/7">seven</a>', delay=0.02)
        self.run_together("abc", self.server.url(), concurrency=2)
        self.assertEqual(sorted(self.server.targets()), sorted(["/", *paths]))
        self.assertTrue(all(map(self.sent_by, "abc")))

        status = self.creel("status", self.redis.url).stdout
        self.assertIn("0 queued, 0 leased, 0 to retry, 0 in the inbox", status)
        self.assertIn("91 done, 0 failed", status)
        self.assertIn(f"a.db: left, 0 leased, {len(self.sent_by('a'))} settled", status)
        self.assertEqual(self.creel("status", self.redis.url, "--format", "json").stdout,
                         self.creel("status", self.redis.url, "--json").stdout)

    def test_a_hosts_concurrency_holds_for_pages_hops_and_inner_fetches_together(self):
        self.server.routes["/"] = page(links=[f"/hop?{n}" for n in range(16)])
        self.server.routes["/hop"] = lambda request: Reply(
            status=302, headers={"Location": request.target.replace("hop", "end")}, delay=0.02)
        self.server.routes["/end"] = Reply('<img src="/image">', delay=0.02)
        self.server.routes["/image"] = Reply(delay=0.02)
        self.run_together("abc", self.server.url(), spider=SPIDER, concurrency_per_host=3)
        self.assertEqual(len(self.server.requests), 1 + 3 * 16)
        self.assertIn(self.server.most_at_once, (2, 3))
        self.assertGreater(sum(bool(self.sent_by(name)) for name in "abc"), 1)

    def assert_paced(self, delay):
        """A busy machine can bunch arrivals, but cannot make the whole take less time."""
        times = sorted(each.time for each in self.server.requests if each.path == "/page")
        self.assertEqual(len(times), 16)
        self.assertGreater(times[-1] - times[0], delay * 15 * 0.85)
        self.assertGreater(sum("/page" in self.sent_by(name) for name in "abc"), 1)

    def test_a_hosts_delay_holds_for_the_fleet(self):
        self.server.routes["/"] = page(links=[f"/page?{n}" for n in range(16)])
        self.server.routes["/page"] = page()
        self.run_together("abc", self.server.url(), delay=0.08, delay_spread=0, concurrency=2)
        self.assert_paced(0.08)

    def test_crawl_delay_holds_for_the_fleet(self):
        self.server.routes["/"] = page(links=[f"/page?{n}" for n in range(16)])
        self.server.routes["/page"] = page()
        self.server.routes["/robots.txt"] = Reply(
            "User-agent: *\nCrawl-delay: 0.08\n", content_type="text/plain")
        self.run_together("abc", self.server.url(), robots=True, concurrency=2)
        self.assert_paced(0.08)

    def test_a_slow_host_does_not_hold_up_the_others(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.server.routes.update({"slow.test/": Reply(hold=release), "quick.test/": page()})
        urls = [self.server.url(f"/?{n}", f"{host}.test")
                for host in ("slow", "quick") for n in range(40)]
        worker = self.worker("a", *urls, resolve=resolve("slow.test", "quick.test"),
                             concurrency=4, concurrency_per_host=2)
        self.wait_until(lambda: self.fleet().get("done") == 40, "the quick host")
        self.assertLessEqual(self.fleet()["leased"], 4)
        release.set()
        worker.wait()

    def test_higher_priorities_are_leased_first_and_then_the_older(self):
        ranks = [0, -3, 5, 0, 9, 5, -1, 0]
        self.server.routes["/"] = page(
            "".join(f'<a href="/{n}" rank="{rank}">x</a>' for n, rank in enumerate(ranks)))
        self.server.fallback = page()
        self.worker("a", self.server.url(), spider=SPIDER, concurrency=1).wait()
        self.assertEqual(self.server.targets(), ["/"] + [f"/{n}" for n in "42503761"])

    def test_a_retry_keeps_its_due_time_and_count_when_another_worker_takes_it(self):
        self.server.routes["/"] = [Reply(status=503, headers={"Retry-After": "1"}),
                                   Reply(status=500)]
        first = self.worker("a", self.server.url(), retries=1)
        self.wait_until(lambda: self.fleet().get("delayed"), "the retry")
        first.stop()
        self.worker("b", retries=1).wait(None)
        one, two = self.server.requests
        self.assertGreater(two.time - one.time, 0.95)
        self.merge("a", "b")
        self.assertEqual(self.rows("SELECT state, attempts FROM creel_requests"), [("failed", 2)])

    def test_a_depth_limit_counts_the_shortest_way(self):
        self.server.routes.update({
            "/": page(links=["/slow", "/quick"]), "/quick": page(links=["/step"]),
            "/slow": Reply('<a href="/goal">g</a>', delay=0.4), "/step": page(links=["/goal"]),
            "/goal": page(links=["/last"]), "/last": page(links=["/beyond"])})
        self.run_together("ab", self.server.url(), depth_limit=3)
        self.merge("a", "b")
        self.assertEqual(self.value("SELECT depth FROM page WHERE url LIKE '%/last'"), 3)
        self.assertEqual(self.server.hits("/beyond"), 0)
        self.assertIn("its depth_limit is 3", self.worker("c").wait(None).stderr)

    def test_under_a_depth_limit_no_host_waits_for_another(self):
        self.server.routes["busy.test/"] = Reply(status=503, headers={"Retry-After": "3600"})
        self.server.fallback = lambda request: page(links=[f"{request.path}x", f"{request.path}y"])
        hosts = "busy.test", "well.test"
        self.worker("a", *(self.server.url("/", host) for host in hosts), depth_limit=2, retries=1,
                    resolve=resolve(*hosts))
        self.wait_until(lambda: self.count("page", db="a.db") == 7, "the healthy host's pages")

    def test_a_worker_finishes_hosts_before_it_takes_many_more(self):
        hosts = [f"h{n}.test" for n in range(300)]
        self.server.fallback = Reply(page(links=["/1", "/2"]).body, delay=0.02)
        self.worker("a", *(self.server.url("/", host) for host in hosts), concurrency=8,
                    resolve=resolve(*hosts)).wait()
        paths = self.sent_by("a")
        self.assertEqual(len(paths), 900)
        # If all hosts took turns, these would be the start pages. How many hosts are finished by
        # then depends on how quickly the disk takes the journal.
        self.assertIn("/2", paths[:300])

    def test_a_worker_keeps_its_hosts_when_no_others_are_queued(self):
        stalled, sites = [f"s{n}.test" for n in range(17)], [f"h{n}.test" for n in range(20)]
        joined, done = threading.Event(), threading.Event()
        self.addCleanup(joined.set)
        self.addCleanup(done.set)
        self.server.routes["/"] = Reply(page(links=["/1", "/2", "/3", "/4"]).body, hold=joined)
        self.server.routes["/stall"] = Reply("<p>", hold=done)
        self.server.fallback = page()
        urls = [self.server.url("/stall", host) for host in stalled]
        urls += [self.server.url("/", host) for host in sites]
        settings = {"concurrency": 20, "resolve": resolve(*stalled, *sites)}
        self.worker("a", *urls, **settings)
        self.wait_until(lambda: self.fleet()["workers"].get("a", {}).get("leased") == len(urls))
        self.worker("b", *urls, **settings)
        self.wait_for_workers(b="working")
        joined.set()
        self.wait_until(lambda: len(self.server.requests) == len(stalled) + 5 * len(sites))
        self.assertEqual(self.sent_by("b"), [])

    def test_a_domains_limit_holds_for_the_fleet(self):
        hosts = [f"h{n}.crowd.test" for n in range(40)]
        self.server.fallback = Reply("<p>", delay=0.03)
        urls = [self.server.url("/", host) for host in hosts]
        for worker in [self.worker(name, *urls, polite_by="domain", concurrency_per_host=2,
                                   resolve=resolve(*hosts)) for name in "ab"]:
            worker.wait()
        self.assertEqual(len(self.server.requests), 40)
        self.assertLessEqual(self.server.most_at_once, 2)

    def test_a_link_to_where_a_redirect_ended_is_not_fetched_by_another_worker(self):
        self.server.routes.update({"/old": redirect("/new"), "/new": page(),
                                   "/": page(links=["/new"])})
        self.worker("a", self.server.url("/old")).wait()
        self.worker("b", self.server.url()).wait()
        self.assertEqual(self.server.hits("/new"), 1)
        self.merge("a", "b")
        self.assertEqual(self.states(), {"/old": "done", "/": "done"})

    def test_a_waiting_worker_takes_urls_from_the_inbox(self):
        self.server.fallback = page()
        worker = self.worker("a", redis_wait=True, redis_crawl="news")
        self.redis.call("RPUSH", "creel:news:inbox", self.server.url("/1"), "not a url",
                        self.server.url("/1"))
        self.wait_until(lambda: self.fleet().get("done") == 1)
        self.redis.call("RPUSH", "creel:news:inbox", self.server.url("/1"), self.server.url("/2"))
        self.wait_until(lambda: self.fleet()["done"] == 2)
        self.wait_until(lambda: self.redis.call("LLEN", "creel:news:inbox") == 0)
        worker.stop()
        self.assertEqual(self.server.targets(), ["/1", "/2"])
        self.assertIn("not a url", self.value("SELECT message FROM creel_errors", db=Path("a.db")))

    def test_a_url_stays_in_the_inbox_until_the_file_has_it(self):
        self.server.fallback = page()
        worker = self.worker("a", redis_wait=True, redis_crawl="news", redis_lease=1)
        self.wait_for_workers(a="working")
        with self.locked("a.db"):
            self.redis.call("RPUSH", "creel:news:inbox", self.server.url("/1"))
            self.wait_until(lambda: "is locked" in worker.stderr, "the write to wait")
            worker.kill()
        self.assertEqual(self.redis.call("LLEN", "creel:news:inbox"), 1)
        self.worker("b", redis_crawl="news").wait()
        self.assertEqual(self.sent_by("b"), ["/1"])
        self.assertEqual(self.redis.call("LLEN", "creel:news:inbox"), 0)

    def test_a_worker_without_start_urls_waits_for_the_crawl_to_begin(self):
        self.server.fallback = page()
        early = self.worker("early")
        self.wait_for_workers(early="working")
        self.worker("late", self.server.url()).wait()
        early.wait()
        self.assertEqual(self.fleet()["done"], 1)

    def test_names_and_databases_keep_crawls_apart(self):
        self.server.fallback = page()
        self.worker("a", self.server.url()).wait()
        self.assertIn("has nothing queued", self.worker("b", self.server.url()).wait().stderr)
        self.worker("c", self.server.url(), redis_crawl="other").wait()
        self.worker("d", self.server.url(), redis=f"{self.redis.url}?db=3").wait()
        self.assertEqual([each.header("user-agent") for each in self.server.requests], list("acd"))
        self.assertIn('is part of the crawl "other"', self.merge("a", "c", status=1).stderr)

    def test_files_and_crawls_that_do_not_fit_are_refused(self):
        self.server.fallback = page()
        url = self.server.url()
        self.worker("a", url, redis_crawl="one").wait()
        self.creel("crawl", url, "--db", "local.db")
        for words, run in [
            ("belongs to the spider", self.worker("b", url, spider=SPIDER, redis_crawl="one")),
            ("is not shared", self.worker("local", url)),
            ("has one pass", self.worker("a", url, "--again")),
        ]:
            self.assertIn(words, run.wait(None).stderr)
            self.assertNotEqual(run.process.returncode, 0)
        self.assertFalse((self.folder / "b.db").exists())
        self.assertIn('not "two"', self.worker("a", url, redis_crawl="two").wait(2).stderr)
        self.assertIn("-s redis=URL", self.creel("crawl", url, "--db", "a.db", status=2).stderr)
        self.assertIn("creel merge", self.creel("retry", "a.db", status=1).stderr)

        self.redis.call("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
        self.assertIn("noeviction", self.worker("c", url).wait(None).stderr)


class Connecting(FleetTest):
    def test_a_password_works_and_reaches_neither_log_nor_file(self):
        self.start_redis(tcp=True, password="p@ss/w0rd")
        self.server.fallback = page()
        shown = self.worker("a", self.server.url(), "--log-level", "debug").wait().stderr
        shown += self.creel("settings", "-s", f"redis={self.redis.url}").stdout
        self.assertNotIn("w0rd", shown)
        self.assertNotIn(b"w0rd", (self.folder / "a.db").read_bytes())
        self.assertIn("-s redis=", self.creel("resume", "a.db", status=2).stderr)

        bare = f"redis://127.0.0.1:{self.redis.port}"
        secret = {"CREEL_REDIS_PASSWORD": self.redis.password}
        self.creel("resume", "a.db", "-s", f"redis={bare}", env=secret)
        self.assertIn("1 done", self.creel("status", bare, env=secret).stdout)
        self.assertIn("NOAUTH", self.creel("status", bare, status=1).stderr)
        wrong = self.worker("b", redis=bare, redis_password="other-w0rd").wait(1).stderr
        self.assertIn("WRONGPASS", wrong)
        self.assertNotIn("w0rd", wrong)
        self.merge("a")
        self.assertIn("already finished", self.creel("resume", self.db).stderr)

    def test_a_password_that_is_also_a_word_on_the_site_changes_no_url_or_row(self):
        self.start_redis(password="products")
        self.server.routes.update({"/": page(title="products", links=["/products/1"]),
                                   "/products/1": page(title="one")})
        self.worker("a", self.server.url(), max_pages=1).wait()
        self.merge("a")
        self.creel("resume", self.db, "-s", "max_pages=0")
        self.assertEqual(self.server.targets(), ["/", "/products/1"])
        self.assertEqual(self.column("SELECT title FROM page ORDER BY _id"), ["products", "one"])

    def test_secrets_pass_by_name_and_a_worker_with_other_names_is_refused(self):
        self.start_redis()
        self.env["TOKEN"] = "open-sesame"
        self.server.routes.update({"/": page(links=["/in?t=open-sesame"]), "/in": page()})
        secret = ("--secret", "token=TOKEN")
        self.worker("a", self.server.url(), *secret, max_pages=1).wait()
        queued = b"".join(self.redis.call("HVALS", "creel:site:requests"))
        self.assertIn(b"/in?t={secret:token}", queued)
        self.assertIn("need the secret argument token", self.worker("b").wait(1).stderr)
        self.assertIn("without the secret setting headers",
                      self.worker("c", *secret, headers="X-Key: 12345678").wait(1).stderr)
        self.worker("d", *secret).wait()
        self.assertEqual(self.server.targets(), ["/", "/in?t=open-sesame"])

    def test_a_redis_that_never_answers_is_an_error_and_leaves_no_file(self):
        result = self.crawl(self.server.url(), redis=f"unix://{self.folder}/none",
                            connect_timeout=0.1, status=1)
        self.assertIn(f"Redis at {self.folder}/none: No such file", result.stderr)
        self.assertFalse(self.db.exists())

    def test_bad_urls_name_the_cause_and_show_no_password(self):
        for url, cause in [
            ("127.0.0.1:1", "redis://HOST"), ("rediss://:w0rd@127.0.0.1:1?x=y", "options"),
            ("redis://w0rd@127.0.0.1:1", ":PASSWORD@"), ("redis://:w0/rd@127.0.0.1:99999", "port"),
            ("redis://127.0.0.1:1/x", "database"), ("redis://[::1", "host"), ("redis:///0", "host"),
            ("unix://none", "absolute"), ("unix:///none?password=w0rd", "?db=N"),
        ]:
            with self.subTest(url):
                shown = self.crawl(self.server.url(), redis=url, status=2).stderr
                self.assertIn(cause, shown)
                self.assertNotIn("w0", shown)


@unittest.skipIf(HAS_REDIS, "needs a build without hiredis")
class WithoutRedis(CrawlTest):
    def test_the_setting_says_what_the_build_lacks(self):
        url = f"unix://{self.folder}/none"
        self.assertIn("hiredis", self.crawl(self.server.url(), redis=url, status=1).stderr)
        self.assertIn("hiredis", self.creel("status", url, status=1).stderr)
