"""Usage, refusals, exit statuses, resuming, passes and signals."""

import json
import signal
import threading

from support.harness import CrawlTest
from support.server import Reply, page

TWO_STEPS = """
static void %(second)s(creel_response *res)
{
    const char *tag = creel_arg(creel_response_crawl(res), "tag");
    creel_item_set_text(creel_emit(res, "thing"), "tag", tag);
}
static void first(creel_response *res) { creel_follow_css(res, "a", %(second)s); }
CREEL_SPIDER(.name = "steps", .callbacks = CREEL_CALLBACKS(first, %(second)s));
"""

STUCK = """
#include <stdio.h>
#include <unistd.h>
static void page(creel_response *res)
{
    fputs("stuck\\n", stderr);
    for (int i = 0; i < 200; i++)
        sleep(1);
}
CREEL_SPIDER(.name = "stuck", .callbacks = CREEL_CALLBACKS(page));
"""


class Usage(CrawlTest):
    def test_every_command_has_help(self):
        listed = self.creel("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
        names = [line.split()[0] for line in listed.splitlines()]
        self.assertIn("resume", names)
        for name in names:
            self.assertIn(f"Usage: creel {name}", self.creel(name, "--help").stdout)
        self.assertRegex(self.creel("--version").stdout, r"^creel \d+\.\d+\.\d+\n$")

    def test_wrong_usage_names_the_cause_and_leaves_nothing(self):
        url = self.server.url()
        for words, message in [
            (["crwal"], "did you mean creel crawl?"),
            (["shop.c"], "did you mean creel run?"),
            (["version"], "did you mean creel --version?"),
            (["crawl"], "needs a URL"),
            (["crawl", url, "--dept", "1"], "did you mean --depth?"),
            (["crawl", url, "-allow", "x"], "did you mean --allow?"),
            (["crawl", url, "--depth"], "--depth needs N"),
            (["crawl", url, "--depth=-1"], "--depth must be a whole number"),
            (["crawl", url, "--db", "a", "--db", "b"], "given twice"),
            (["crawl", url, "--log-level", "loud"], "must be one of"),
            (["crawl", url, "--again", "--fresh"], "only one"),
            (["crawl", url, "--allow", "(a"], "(a"),
            (["crawl", url, "--field", "x=a[["], "a[["),
            (["crawl", url, "-s", "concurency=1"], "did you mean concurrency?"),
            (["crawl", url, "-s", "delay"], "NAME=VALUE"),
            (["crawl", url, "-s", "delay=soon"], "delay must be a time"),
            (["crawl", url, "-s", "concurrency=0"], "concurrency must be 1 or more"),
            (["crawl", url, "-s", "encoding=klingon"], "encoding must be a charset"),
            (["crawl", url, "-s", "stage.retry=later"], "stage.retry must be on, off"),
            (["crawl", "ftp://127.0.0.1/"], "not an http or https URL"),
            (["crawl", url, "-o", "out.doc"], "out.doc"),
            (["crawl", url, "-o", "no/folder.csv"], "no/folder.csv"),
            (["resume", "a.db", "b.db"], 'did not expect "b.db"'),
        ]:
            with self.subTest(words):
                result = self.creel(*words, status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, "")
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertEqual(self.server.requests, [])


class Runs(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes.update({"/": page(links=["/a", "/b"]), "/a": "A", "/b": "B"})
        self.url = self.server.url()

    def test_the_file_is_named_for_the_spider(self):
        self.creel("crawl", self.url.removeprefix("http://"), "--depth", "0")
        self.assertEqual(self.column("SELECT url FROM page", db="site.db"), [self.url])

    def test_a_finished_crawl_says_so_and_fetches_nothing(self):
        self.crawl(self.url)
        self.server.forget()
        for result in self.crawl(self.url), self.creel("resume", self.db):
            self.assertRegex(result.stderr, "already finished.*--again")
        self.assertEqual(self.server.requests, [])
        self.assertEqual(self.count("creel_runs"), 1)

    def test_again_finishes_a_pass_before_it_begins_another(self):
        self.crawl(self.url, "--again", max_pages=1)
        self.crawl(self.url, "--again")
        self.assertEqual(self.column("SELECT _pass FROM page"), [1] * 3)
        self.creel("resume", self.db, "--again")
        self.assertEqual(self.column("SELECT _pass FROM page"), [1] * 3 + [2] * 3)

    def test_only_fresh_replaces_a_crawl(self):
        self.crawl(self.url)
        self.assertIn("--fresh", self.crawl(self.server.url("/a"), status=1).stderr)
        self.assertEqual(self.count("page"), 3)
        self.crawl(self.server.url("/a"), "--fresh")
        self.assertEqual(self.count("page"), 1)

    def test_a_crawl_that_fetched_nothing_fails_each_time(self):
        self.crawl(self.server.url("/missing"), status=1)
        self.assertIn("creel retry", self.crawl(self.server.url("/missing"), status=1).stderr)

    def test_a_finished_crawl_is_judged_each_time(self):
        self.server.routes["/"] = "<a href=/gone></a>"
        for _ in range(2):
            self.assertIn("min_items is 2", self.crawl(self.url, min_items=2, status=1).stderr)
        self.assertIn("1 item was stored, but min_items is 2",
                      self.creel("resume", self.db, status=1).stderr)
        self.assertIn("1 request failed, but max_failed is 0",
                      self.crawl(self.url, max_failed=0, status=1).stderr)
        self.crawl(self.url, min_items=1, max_failed=1)
        self.assertEqual(self.server.hits("/"), 1)

    def test_a_crawl_that_was_all_forbidden_fails_each_time(self):
        self.server.routes["/robots.txt"] = "User-agent: *\nDisallow: /\n"
        self.crawl(self.url, robots=True, status=1)
        self.assertIn("left out", self.crawl(self.url, robots=True, status=1).stderr)

    def test_resume_keeps_the_command_beneath_new_settings(self):
        self.write("in/s.c", "#include <creel/creel.h>\n" + TWO_STEPS % {"second": "second"})
        flags = self.flags(max_pages=1, user_agent="first")
        self.creel("run", "in/s.c", self.url, "-a", "tag=kept", *flags)
        self.creel("resume", self.db, "-s", "headers=nonsense", status=1)
        self.folder = self.folder / "in"
        self.creel("resume", self.db, "-s", "max_pages=0")
        self.assertEqual(self.column("SELECT tag FROM thing"), ["kept"] * 2)
        self.assertEqual({r.header("user-agent") for r in self.server.requests}, {"first"})

    def test_a_spider_without_a_queued_callback_is_refused(self):
        self.run_spider(TWO_STEPS % {"second": "second"}, self.url, max_pages=1)
        before = self.db.read_bytes()
        result = self.run_spider(TWO_STEPS % {"second": "renamed"}, self.url, status=1)
        self.assertIn('callback "second"', result.stderr)
        self.assertEqual(self.db.read_bytes(), before)

    def test_output_holds_each_row_once_and_survives_a_failed_run(self):
        self.crawl(self.url, "-o", "out.jsonl", max_pages=1)
        out = self.folder / "out.jsonl"
        self.assertEqual(len(out.read_text().splitlines()), 1)
        self.creel("resume", self.db, "-s", "max_pages=0", "-o", out)
        urls = [json.loads(line)["url"] for line in out.read_text().splitlines()]
        self.assertEqual(sorted(urls), [self.url, self.url + "a", self.url + "b"])
        self.crawl(self.url, "--again", "--no-follow", "-o", out, min_items=2, status=1)
        self.assertEqual(len(out.read_text().splitlines()), 3)
        self.assertEqual(json.loads(self.crawl(self.url, "-o", "-").stdout)["url"], self.url)

    def test_output_does_not_replace_the_list_of_urls(self):
        self.write("list.csv", self.url)
        self.crawl("--urls", "list.csv", "-o", "./list.csv", status=2)

    def test_replay_uses_no_network(self):
        self.crawl(self.url, "-a", "tag=old", store_bodies=True)
        self.server.forget()
        spider = self.spider(TWO_STEPS % {"second": "second"})
        self.creel("replay", self.db, spider)
        self.assertEqual(self.column("SELECT tag FROM thing", db="steps-replay.db"), ["old"] * 2)
        self.assertEqual(self.server.requests, [])
        self.creel("replay", self.db, spider, "--db", self.db, "--fresh", status=2)
        self.assertEqual(self.count("page"), 3)

    def test_replay_needs_stored_bodies(self):
        self.crawl(self.url)
        self.assertIn("store_bodies", self.creel("replay", self.db, "site", status=1).stderr)
        self.assertFalse((self.folder / "site-replay.db").exists())

    def test_a_signal_stops_it_and_says_how_to_resume(self):
        for number in signal.SIGINT, signal.SIGTERM:
            release = threading.Event()
            self.server.routes["/b"] = Reply("B", hold=release)
            self.server.forget()
            running = self.start_crawl(self.url, "--fresh")
            self.wait_until(lambda: self.server.hits("/b"))
            self.assertIn("in use", self.crawl(self.url, status=1).stderr)
            self.assertIn(f"creel resume {self.db}", running.stop(number).stderr)
            release.set()
            self.creel("resume", self.db)
            self.assertEqual(self.count("page"), 3)

    def test_a_second_signal_ends_a_stuck_callback(self):
        running = self.start_spider(STUCK, self.url)
        self.wait_until(lambda: "stuck" in running.stderr)
        self.wait_until(lambda: running.send(signal.SIGINT) or not running.alive)
        self.assertIn("creel resume", running.wait(130).stderr)
        self.assertEqual(self.rows("PRAGMA integrity_check"), [("ok",)])
