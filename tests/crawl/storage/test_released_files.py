"""The crawl files that each release wrote can be read, resumed and merged.

A release's files are never made again once it is out: a failure here calls for a migration.
"""

import contextlib
import json
import sqlite3
import unittest

from support import redis
from support.fleet import HAS_REDIS
from support.releases import ORIGIN, Site, jobs_of, kept_releases
from support.server import page

FINGERPRINTS = "SELECT method, url, hex(fingerprint) FROM creel_found ORDER BY pass, url"
HASHES = "SELECT url, content_hash FROM creel_requests ORDER BY id"
LAYOUT = "SELECT name, sql FROM sqlite_schema WHERE name GLOB 'creel_*' ORDER BY name"
needs_redis = unittest.skipUnless(HAS_REDIS and redis.PROGRAM, "needs hiredis and redis-server")


class Files:
    """The tests of one release, whose folder is `release`."""

    def sql(self, query):
        return self.creel("sql", self.db, query, "--format", "csv").stdout.splitlines()[1:]

    def results(self):
        fields = self.column("SELECT column_name FROM creel_columns WHERE type = 'note' ORDER BY 1")
        return (fields, self.rows(f"SELECT {', '.join(fields)} FROM note ORDER BY title"),
                self.rows("SELECT url, method, state, depth FROM creel_requests ORDER BY url"),
                self.rows("SELECT finished, pending, done, failed, items FROM creel_passes"),
                self.column("PRAGMA integrity_check"))

    def results_of(self, name):
        self.unpack(self.release, name)
        return self.results()

    def fetched(self):
        """The paths since the last call."""
        paths = [request.path for request in self.server.requests]
        self.server.requests.clear()
        return paths

    def test_a_file_can_be_queried(self):
        self.unpack(self.release, "stopped")
        self.assertEqual(self.sql("SELECT DISTINCT substr(version, 1, length(version) - 2)"
                                  " FROM creel_runs"), [self.release.name])
        self.assertEqual(self.sql("SELECT pass, finished, pending, done, failed FROM creel_passes"),
                         ["1,1,0,5,1", "2,0,2,3,1"])
        self.assertEqual(
            self.sql("SELECT css(body, 'title') FROM creel_responses WHERE url LIKE '%/a?%'"),
            ["First", "Second"])
        self.assertEqual(self.sql("SELECT url, change, unreachable FROM creel_changes"),
                         [f"{ORIGIN}/a?y=2&x=%7e,changed,0"])
        self.assertIn("500", self.creel("status", self.db).stdout)

    def test_reading_changes_nothing(self):
        for name in ("c-finished", "c-killed", "stopped"):
            self.unpack(self.release, name)
            before = {path: path.read_bytes() for path in self.folder.glob(f"{name}.db*")}
            self.creel("status", self.db, "--json")
            self.assertIn("Café", self.creel("export", self.db, "note").stdout)
            self.assertIn("Café", self.creel("search", self.db, "Café").stdout)
            self.creel("strip", self.db, f"copy-of-{name}.db")
            self.assertEqual({path: path.read_bytes() for path in before}, before)

    def test_writing_migrates_it_and_keeps_what_the_user_added(self):
        self.run_job("c")
        new = self.rows(LAYOUT), self.value("PRAGMA user_version")
        self.unpack(self.release, "stopped")
        with contextlib.closing(sqlite3.connect(self.db)) as file:
            file.executescript("CREATE TABLE mine AS SELECT 'failed' AS state; CREATE VIEW wanted"
                               " AS SELECT url FROM creel_requests JOIN mine USING (state)")
        self.creel("prune", self.db, "--keep", "1")
        self.assertEqual((self.rows(LAYOUT), self.value("PRAGMA user_version")), new)
        self.assertEqual(set(self.column("SELECT url FROM wanted")), {f"{ORIGIN}/broken"})

    def test_a_command_that_is_refused_does_not_migrate_it(self):
        before = self.unpack(self.release, "c-finished").read_bytes()
        self.assertIn("another --db", self.start_job("flags").wait(1).stderr)
        self.assertEqual(self.db.read_bytes(), before)

    def test_a_killed_crawl_ends_as_the_unbroken_one_did(self):
        for job in jobs_of(self.release):
            with self.subTest(job):
                unbroken = self.results_of(f"{job}-finished")
                self.unpack(self.release, f"{job}-killed")
                self.run_job(job)
                self.assertEqual(self.results(), unbroken)
                self.assertEqual(set(self.fetched()) - {"/order"}, {"/later"})

    def test_resume_reads_the_stored_command(self):
        unbroken = self.results_of("flags-finished")
        self.unpack(self.release, "flags-killed")
        self.creel("resume", self.db, "-s", f"proxy={self.server.url('')}")
        self.assertEqual(self.results(), unbroken)

    def test_a_finished_crawl_stays_finished_and_its_next_pass_finds_no_change(self):
        for job in jobs_of(self.release):
            with self.subTest(job):
                before = self.results_of(f"{job}-finished")
                self.run_job(job)
                self.assertEqual((self.fetched(), self.results()), ([], before))
                self.run_job(job, "--again")
                self.assertIn("/later", self.fetched())
                self.assertEqual(self.rows("SELECT url, change FROM creel_changes"), [])
                first, second = self.rows("SELECT finished, done, items FROM creel_passes")
                self.assertEqual(first, second)

    def test_it_resumes_with_all_that_it_held(self):
        self.unpack(self.release, "stopped")
        self.assertIn("notes=4.", self.run_job("c", max_pages=0).stderr)
        later, order = self.server.requests  # no known URL is fetched again, however it is spelt
        self.assertEqual((later.path, later.header("Cookie")), ("/later", "visitor=known"))
        self.assertEqual(
            (order.method, order.body, order.header("X-Shop"), order.header("User-Agent")),
            ("POST", b"size=9", "north", "Fixture"))
        self.assertEqual(
            self.rows("SELECT title, meta FROM note WHERE _pass = 2 ORDER BY _id"),
            [("Second", None), ("Café", None),
             ("Order", '{"colour":"écru","count":-300,"mixed":[19.5,true,null,{}]}')])

    def test_its_failed_request_can_be_retried(self):
        self.unpack(self.release, "c-finished")
        self.server.routes["/broken"] = page(title="Mended")
        self.creel("retry", self.db)
        self.run_job("c")
        self.assertEqual(self.count("note", "title = 'Mended'"), 1)

    def test_its_pages_can_be_replayed(self):
        before = self.results_of("c-finished")[1]
        stored, self.db = self.db, self.folder / "replayed.db"
        self.creel("replay", stored, "notes.c", "--db", self.db)
        self.assertEqual((self.fetched(), self.results()[1]), ([], before))

    def test_fingerprints_and_hashes_are_still_the_same(self):
        self.run_job("c")
        new = self.rows(FINGERPRINTS), self.rows(HASHES)
        self.assertEqual(len(new[0]), 6)
        self.unpack(self.release, "c-finished")
        self.assertEqual((self.rows(FINGERPRINTS), self.rows(HASHES)), new)

    def merge(self, workers):
        self.db = self.folder / "out.db"
        self.creel("merge", self.db, *(f"worker-{name}.db" for name in workers))

    def unpack_workers(self, workers):
        """Returns the results of the release's own merge."""
        for name in workers:
            self.unpack(self.release, f"worker-{name}")
        return self.results_of("merged")

    def test_finished_workers_merge(self):
        whole = self.unpack_workers("abc")
        self.merge("abc")
        self.assertEqual(self.results(), whole)

    def test_a_merge_of_unfinished_workers_can_be_resumed(self):
        whole = self.unpack_workers("ab")
        self.merge("ab")
        self.run_job("c", depth_limit=2, max_pages=0)
        self.assertEqual((self.fetched(), self.results()), (["/later", "/order"], whole))

    @needs_redis
    def test_a_new_worker_finishes_what_is_in_redis(self):
        whole, server = self.unpack_workers("ab"), self.start_redis()
        for command in json.loads((self.release / "files/redis.json").read_text()):
            server.call(*(word.encode("latin-1") for word in command))
        self.run_worker("c", server)
        self.merge("abc")
        self.assertEqual((self.fetched(), self.results()), (["/later", "/order"], whole))

    @needs_redis
    def test_a_worker_replays_its_file_into_an_empty_redis(self):
        whole = self.unpack_workers("a")
        self.run_worker("a", self.start_redis(), max_pages=0)
        self.merge("a")
        self.assertEqual((self.fetched(), self.results()),
                         (["/broken", "/moved", "/caf%C3%A9", "/later", "/order"], whole))


def load_tests(loader, tests, pattern):
    for release in kept_releases():
        case = type(f"Release {release.name}", (Files, Site), {"release": release})
        tests.addTests(loader.loadTestsFromTestCase(case))
    return tests
