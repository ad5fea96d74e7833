"""A plugin that crashes or hangs costs its page, and no more."""

import signal
import subprocess
import unittest

from support.harness import SANITIZE, CrawlTest
from support.server import page

FRAGILE = r"""
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static int descend(volatile char *above)
{
    volatile char frame[256] = {*above};

    return getpid() ? descend(frame) + frame[0] : 0;
}

static void fragile(creel_response *res)
{
    const char *url = creel_response_url(res);

    creel_item_set_text(creel_emit(res, "row"), "url", url);
    if (strstr(url, "segv"))
        *(volatile int *)creel_arg(creel_response_crawl(res), "absent") = 1;
    if (strstr(url, "abort"))
        abort();
    if (strstr(url, "deep"))
        descend((char[]){0});
    if (strstr(url, "once") && unlink("crash-once") == 0)
        abort();
    while (strstr(url, "stuck") && access("go-on", F_OK) != 0)
        usleep(1000);
    creel_follow_css(res, "a", fragile);
}

static void on_open(creel_crawl *crawl)
{
    if (creel_arg(crawl, "crash_on_open"))
        abort();
}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(fragile), .parallel = PARALLEL,
             .open = on_open);
"""


def fragile(parallel=False):
    return FRAGILE.replace("PARALLEL", str(parallel).lower())


@unittest.skipIf(SANITIZE, "a sanitizer stops at the first fault")
class Crashes(CrawlTest):
    def crash(self, links, *words, parallel=False, status=0):
        self.server.routes["/"] = page(links=links)
        self.server.fallback = page()
        running = self.start_spider(fragile(parallel), *words, "--fresh")
        running.may_crash = True
        return running.wait(status)

    def test_each_kind_of_crash_fails_only_its_page(self):
        good = [f"/{n}" for n in range(40)]
        for parallel in (False, True):
            links = good[:10] + ["/segv", "/abort"] + good[10:] + ["/deep"]
            result = self.crash(links, self.server.url(), parallel=parallel)
            self.assertEqual(sorted(self.column("SELECT url FROM row")),
                             sorted(map(self.server.url, good + ["/"])))
            self.assertEqual(
                self.rows("SELECT url, code, error FROM creel_requests WHERE state != 'done'"),
                [(self.server.url(path), "crash", f"crashed twice: {name} in fragile")
                 for path, name in
                 (("/segv", "SIGSEGV"), ("/abort", "SIGABRT"), ("/deep", "SIGSEGV"))],
            )
            self.assertIn(f"{self.server.url('/segv')}: crashed with SIGSEGV in fragile",
                          result.stderr)
            self.assertRegex(result.stderr, r"#\d+ fragile at spider\.c:\d+")

    def test_one_crash_is_forgiven(self):
        self.write("crash-once", "")
        result = self.crash(["/a", "/once", "/b"], self.server.url())
        self.assertIn("to run that page alone", result.stderr)
        self.assertEqual(set(self.states().values()), {"done"})
        self.assertEqual(self.count("row"), 4)

    def test_crashing_on_every_page_ends_with_status_1(self):
        self.crash([], self.server.url("/segv"), status=1)
        self.assertEqual(self.states(), {"/segv": "failed"})
        result = self.crash([f"/segv{n}" for n in range(500)], self.server.url(), status=1)
        self.assertIn("giving up", result.stderr)
        self.assertGreater(self.count("creel_requests", "state = 'pending'"), 400)

    def test_a_crash_outside_any_page_ends_with_status_1(self):
        result = self.crash([], self.server.url(), "-a", "crash_on_open=1", status=1)
        self.assertIn("crashed with SIGABRT in open", result.stderr)

    def test_a_stream_that_a_crash_cut_short_is_not_called_finished(self):
        self.write("crash-once", "")
        self.server.fallback = page()
        running = self.start("run", self.spider(fragile()), *self.flags(), "--urls", "-",
                             stdin=subprocess.PIPE)
        running.may_crash = True
        running.process.stdin.write(f"{self.server.url('/once')}\n".encode() * 3)
        running.process.stdin.flush()
        self.wait_until(lambda: not running.alive, "the end")
        self.assertIn("was not read to its end", running.wait(1).stderr)


class Hangs(CrawlTest):
    def test_one_signal_is_enough_for_a_stuck_callback(self):
        self.server.fallback = page()
        running = self.start_spider(fragile(), self.server.url("/stuck"), slow_callback="10ms")
        self.wait_until(lambda: "has not returned" in running.stderr)
        self.assertIn("creel resume", running.stop(signal.SIGTERM).stderr)

    def test_a_stuck_callback_is_named(self):
        self.server.fallback = page()
        for parallel in (False, True):
            (self.folder / "go-on").unlink(missing_ok=True)
            url = self.server.url("/stuck")
            running = self.start_spider(fragile(parallel), url, "--fresh", slow_callback="100ms")
            self.wait_until(lambda: f"{url}: fragile has not returned" in running.stderr)
            self.write("go-on", "")
            self.assertEqual(running.wait().stderr.count("has not returned"), 1)
