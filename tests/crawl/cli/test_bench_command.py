"""`creel bench`: it repeats the crawl, leaves nothing behind, and blames the right part."""

import json
import signal

from support.harness import QUICK, CrawlTest, setting_flags
from support.server import Reply, page

SPIDER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void first(creel_response *res)
{
    static int calls;

    if (calls++)
        abort(); /* a run has inherited from the one before */
    creel_item_set_text(creel_emit(res, "thing"), "title", creel_css_text(creel_html(res), "*"));
    creel_follow(res, "/second", NULL);
    creel_await(creel_sleep(0.04));
    usleep(60000);
}

static void start(creel_response *res)
{
    if (creel_arg(creel_response_crawl(res), "crash"))
        abort();
    if (creel_arg(creel_response_crawl(res), "exit"))
        exit(3);
    puts("no part of the figures");
    if (creel_request_depth(creel_response_request(res)) == 0)
        first(res);
}

static creel_deferred *block(creel_stage *self, creel_item *item)
{
    usleep(80000);
    return creel_pass();
}

static creel_deferred *nap(creel_stage *self, creel_item *item)
{
    return creel_sleep(0.1);
}

CREEL_SPIDER(.name = "timed", .callbacks = CREEL_CALLBACKS(start));
CREEL_PROCESSOR(.name = "block", .item = block);
CREEL_PROCESSOR(.name = "nap", .item = nap);
"""


class Bench(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes.update({"/": page(title="Home"), "/second": Reply(delay=0.05)})
        self.env["TMPDIR"] = str(self.folder)

    def words(self, *more, spider=None, path="/"):
        spider = spider or self.spider(SPIDER)
        return ["bench", spider, self.server.url(path), *setting_flags(QUICK), *more]

    def bench(self, *more, status=0, **options):
        result = self.creel(*self.words(*more, **options), status=status)
        self.assertEqual(list(self.folder.iterdir()), [])
        return result

    def test_repeats_the_crawl_and_sums_it_up(self):
        report = json.loads(self.bench("--runs", 3, "--json").stdout)
        self.assertEqual(self.server.targets(), ["/", "/second"] * 3)
        self.assertEqual([(run["pages"], run["items"]) for run in report["runs"]], [(2, 1)] * 3)
        times = [run["seconds"] for run in report["runs"]]
        self.assertEqual((report["fastest"], report["slowest"]), (min(times), max(times)))
        self.assertAlmostEqual(report["mean"], sum(times) / 3)
        self.assertAlmostEqual(report["pages_per_second"], 6 / sum(times))
        self.assertTrue(0 < report["loop_cpu_per_page"] < report["cpu_per_page"])
        for name, part in report["per_page"].items():
            total = sum(run["parts"][name]["working"] for run in report["runs"])
            self.assertAlmostEqual(part["working"], total / 6)

    def test_charges_working_and_waiting_to_the_part_that_did_it(self):
        (run,) = json.loads(self.bench("--runs", 1, "--json").stdout)["runs"]
        parts = run["parts"]
        self.assertGreaterEqual(parts["callback start"]["working"], 0.06)
        self.assertGreaterEqual(parts["callback start"]["waiting"], 0.039)
        self.assertGreaterEqual(parts["stage block"]["working"], 0.08)
        self.assertEqual(parts["stage block"]["waiting"], 0)
        self.assertGreaterEqual(parts["stage nap"]["waiting"], 0.099)
        self.assertGreaterEqual(parts["network"]["waiting"], 0.05)
        self.assertLessEqual({"parsing", "storage", "engine", "stage cookies"}, set(parts))
        # These run on one thread, one after another, so nothing can be counted twice.
        in_turn = parts["stage nap"]["waiting"] + parts["callback start"]["waiting"]
        in_turn += parts["stage block"]["working"] + parts["stage nap"]["working"]
        self.assertLessEqual(in_turn, run["seconds"])

    def test_prints_a_table_of_five_runs(self):
        text = self.bench(spider="site").stdout
        self.assertIn("5, with 1 done, 0 failed and 1 item each", text)
        self.assertRegex(text, r"mean [\d.]+ \w+, fastest [\d.]+ \w+, slowest [\d.]+ \w+")
        self.assertRegex(text, r"(?m)^storage +[\d.]+ \w+ +[\d.]+%$")
        plain = self.bench("--no-profile", "--runs", 1, spider="site").stdout
        self.assertIn("on the loop thread", plain)
        self.assertNotIn("storage", plain)

    def test_a_failed_page_bears_its_share_of_the_cost(self):
        self.server.routes["/"] = page(links=["/missing"])
        report = json.loads(self.bench("--runs", 1, "--json", spider="site").stdout)
        self.assertAlmostEqual(report["cpu_per_page"], report["runs"][0]["cpu"] / 2)

    def test_downloads_files_anew_in_each_run(self):
        self.server.routes.update({"/": page("<img src=/a.png>"), "/a.png": Reply(body=b"png")})
        self.bench("--runs", 2, "-a", "field=image:url=img::attr(src)", "-s", "files=image",
                   spider="site")
        self.assertEqual(self.server.hits("/a.png"), 2)

    def test_a_failed_run_gives_no_figures(self):
        failed = self.bench(path="/missing", status=1)
        self.assertIn("no start URL could be fetched", failed.stderr)
        crashed = self.bench("-a", "crash=yes", status=1)
        self.assertIn("ended with SIGABRT", crashed.stderr)
        self.assertIn("did a plugin call exit?", self.bench("-a", "exit=yes", status=1).stderr)
        self.assertEqual(failed.stdout + crashed.stdout, "")
        self.assertEqual(self.server.targets(), ["/missing", "/", "/"])

    def test_a_signal_stops_it_and_its_folder_goes(self):
        self.server.routes["/"] = Reply(delay=60)
        running = self.start(*self.words(spider="site"))
        self.wait_until(lambda: self.server.hits("/"))
        running.stop(signal.SIGTERM)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_refuses_what_cannot_be_repeated(self):
        for words, message in (
            (["--runs", 0], "--runs"),
            (["--urls", "-"], "every run reads it"),
            (["-s", "dealy=1"], "delay"),
            (["--db", "mine.db"], "--db"),
            (["-s", "redis=" + self.server.url().replace("http", "redis")], "redis"),
        ):
            self.assertIn(message, self.bench(*words, spider="site", status=2).stderr)
        self.assertEqual(self.server.targets(), [])
