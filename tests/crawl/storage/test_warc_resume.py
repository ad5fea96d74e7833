"""Through kills and a full disk, the archive holds each page once, and no record is torn."""

import os
import random
import threading
import time

from support.archives import ArchiveTest
from support.harness import CREEL
from support.server import Reply, page

FETCHER = r"""
static void parse(creel_response *res)
{
    creel_await_response(creel_fetch(creel_request_new(res, "/quick")));
    creel_await_response(creel_fetch(creel_request_new(res, "/slow")));
}

CREEL_SPIDER(.name = "fetcher", .callbacks = CREEL_CALLBACKS(parse));
"""
PATHS = [f"/{n}" for n in range(200)]


class Resuming(ArchiveTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = page(links=PATHS)
        self.server.fallback = lambda request: Reply(
            random.Random(request.path).randbytes(8000).hex(), delay=0.01)

    def assert_each_page_once(self):
        self.assertCountEqual([record.path for record in self.answers()], ["/", *PATHS])

    def stop_early(self):
        self.crawl(self.server.url(), warc=self.warc, max_pages=5)
        return self.files()[0]

    def test_kills_at_any_moment(self):
        chance = random.Random(19)
        for _ in range(6):
            before = len(self.server.requests)
            running = self.start_crawl(self.server.url(), warc=self.warc, warc_max_size="100kB",
                                       concurrency=3)
            self.wait_until(lambda: len(self.server.requests) > before + 12 or not running.alive)
            time.sleep(chance.uniform(0, 0.1))
            running.kill()
        self.creel("resume", self.db)
        self.assert_each_page_once()

    def test_what_lies_past_the_committed_position_is_cut_off(self):
        file = self.stop_early()
        whole = file.read_bytes()
        file.write_bytes(whole + whole[:100])
        file.with_name(file.name.replace("00001.", "00002.")).write_bytes(whole[:300])
        self.creel("resume", self.db, "-s", "max_pages=0")
        self.assertEqual(file.read_bytes(), whole)
        self.assert_each_page_once()

    def test_fresh_repairs_the_archive_that_it_leaves_behind(self):
        file = self.stop_early()
        whole = file.read_bytes()
        file.write_bytes(whole + whole[:100])
        self.crawl(self.server.url(), "--fresh", max_pages=1)
        self.assertEqual(file.read_bytes(), whole)

    def test_an_inner_fetch_that_a_kill_repeats_is_there_once(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.server.routes["/slow"] = Reply("slow", hold=release)
        running = self.start_spider(FETCHER, self.server.url(), warc=self.warc)
        self.wait_until(lambda: self.server.hits("/slow") and self.count("creel_archive"))
        running.kill()
        release.set()
        self.creel("resume", self.db)
        self.assertEqual(self.server.hits("/quick"), 2)
        self.assertCountEqual([record.path for record in self.answers()], ["/", "/quick", "/slow"])
        self.assertEqual(self.count("creel_archive"), 3)

    def test_an_interrupted_crawl_leaves_a_whole_archive(self):
        running = self.start_crawl(self.server.url(), warc=self.warc, delay="20ms")
        self.wait_until(lambda: len(self.server.requests) > 5)
        running.stop()
        self.assertEqual(len(self.answers()), self.count("creel_requests", "state = 'done'"))

    def test_a_full_disk_stops_the_crawl_and_it_resumes(self):
        self.server.fallback = lambda request: Reply(
            random.Random(request.path).randbytes(40_000), content_type="image/png")
        result = self.creel("crawl", *self.flags(warc=self.warc), self.server.url(), status=1,
                            program=["prlimit", "--fsize=6000000", CREEL])
        self.assertIn(f"{self.files()[0]}: File too large", result.stderr)
        self.creel("resume", self.db)
        self.assert_each_page_once()

    def test_a_shortened_or_missing_file_is_named(self):
        file = self.stop_early()
        asked = len(self.server.requests)
        os.truncate(file, file.stat().st_size - 1)
        self.assertIn(f"{file}, which has been shortened",
                      self.creel("resume", self.db, status=1).stderr)
        file.unlink()
        self.assertIn(f"{file}, which cannot be found",
                      self.creel("resume", self.db, status=1).stderr)
        self.assertEqual(len(self.server.requests), asked)

    def test_a_folder_that_was_moved_is_taken_up(self):
        file = self.stop_early()
        file.write_bytes(file.read_bytes() + b"torn")
        self.warc = self.warc.rename(self.folder / "moved")
        self.creel("resume", self.db, "-s", "max_pages=0", "-s", "warc=moved")
        self.assert_each_page_once()
