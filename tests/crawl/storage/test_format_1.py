"""A crawl file of format 1 stays readable and resumable, whatever the format becomes.

fixtures/format_1.db.gz was made by `Site.crawl_twice`, with Creel 1.0:

    CREEL_WRITE_FIXTURE=1 PYTHONPATH=tests python3 -m unittest tests/crawl/storage/test_format_1.py

Once a format is released its fixture is never made again: a failure here calls for a migration.
"""

import gzip
import os
import shutil
import unittest

from support.harness import ROOT, CrawlTest
from support.server import Reply, page, redirect

FIXTURE = ROOT / "tests/fixtures/format_1.db.gz"
SPIDER = ROOT / "tests/fixtures/format_1_spider.c"
ORIGIN = "http://fixture.test"
FINGERPRINTS = "SELECT method, url, hex(fingerprint) FROM creel_found WHERE pass = 2 ORDER BY url"


class Site(CrawlTest):
    """The server plays a proxy, so that the stored URLs name no port."""

    def setUp(self):
        super().setUp()
        shutil.copy(SPIDER, self.folder)
        home = page(links=["/a?y=2&x=%7e", "/broken", "/moved", "/later"])
        home.headers = {"Set-Cookie": "visitor=known"}
        self.server.routes.update({
            "/": home,
            "/a": [page(title="First"), page(title="Second")],
            "/broken": Reply(status=500),
            "/moved": redirect("/café"),
            "/caf%C3%A9": page(title="Café"),
            "/later": page(title="Second", links=["/a?x=~&y=2#end", "/café", "/broken", "/"]),
            "/order": page(title="Order"),
        })

    def run_fixture(self, *words, **settings):
        flags = self.flags(proxy=self.server.url(""), **settings)
        return self.creel("run", SPIDER.name, *flags, *words)

    def crawl_twice(self):
        """A whole pass, and one that stops with two requests pending."""
        self.run_fixture()
        self.run_fixture("--again", max_pages=3)


class Writing(Site):
    @unittest.skipUnless(os.environ.get("CREEL_WRITE_FIXTURE"), "only when asked")
    def test_write_the_fixture(self):
        self.crawl_twice()
        self.assertEqual(self.value("PRAGMA user_version"), 1)
        FIXTURE.write_bytes(gzip.compress(self.db.read_bytes(), mtime=0))


class Reading(Site):
    def setUp(self):
        super().setUp()
        self.db.write_bytes(gzip.decompress(FIXTURE.read_bytes()))

    def sql(self, query):
        return self.creel("sql", self.db, query, "--format", "csv").stdout.splitlines()[1:]

    def test_it_can_be_queried(self):
        self.assertEqual(self.value("PRAGMA user_version"), 1)
        self.assertEqual(self.sql("SELECT pass, finished, pending, done, failed FROM creel_passes"),
                         ["1,1,0,5,1", "2,0,2,3,1"])
        self.assertEqual(
            self.sql("SELECT css(body, 'title') FROM creel_responses WHERE url LIKE '%/a?%'"),
            ["First", "Second"])
        self.assertEqual(self.sql("SELECT url, change FROM creel_changes"),
                         [f"{ORIGIN}/a?y=2&x=%7e,changed"])
        self.assertIn("500", self.creel("status", self.db).stdout)

    def test_reading_shows_the_present_views_and_changes_nothing(self):
        before = self.db.read_bytes()
        self.assertEqual(self.sql("SELECT change, unreachable FROM creel_changes"), ["changed,0"])
        self.creel("status", self.db, "--json")
        self.creel("export", self.db, "note", "-o", "notes.csv")
        self.creel("search", self.db, "Second")
        self.creel("strip", self.db, "copy.db")
        self.assertEqual(self.db.read_bytes(), before)

    def test_writing_migrates_it(self):
        layout = "SELECT name, sql FROM sqlite_schema WHERE name GLOB 'creel_*' ORDER BY name"
        self.creel("prune", self.db, "--keep", "1")
        self.assertEqual(self.value("PRAGMA user_version"), 2)
        migrated = self.rows(layout)
        self.db = self.folder / "new.db"
        self.crawl_twice()
        self.assertEqual(migrated, self.rows(layout))

    def test_it_resumes_with_all_that_it_held(self):
        self.assertIn("notes=4.", self.run_fixture(max_pages=0).stderr)
        later, order = self.server.requests  # no known URL is fetched again, however it is spelt
        self.assertEqual((later.path, later.header("Cookie")), ("/later", "visitor=known"))
        self.assertEqual(
            (order.method, order.body, order.header("X-Shop"), order.header("User-Agent")),
            ("POST", b"size=9", "north", "Fixture"))
        self.assertEqual(
            self.rows("SELECT title, meta FROM note WHERE _pass = 2 ORDER BY _id"),
            [("Second", None), ("Café", None),
             ("Order", '{"colour":"écru","count":-300,"mixed":[19.5,true,null,{}]}')])
        self.assertEqual(self.column("PRAGMA integrity_check"), ["ok"])

    def test_its_command_can_be_read(self):
        """The spider is no longer where it was, and the message shows that it was looked for."""
        (self.folder / SPIDER.name).unlink()
        self.assertIn(SPIDER.name, self.creel("resume", self.db, status=1).stderr)

    def test_its_failed_request_can_be_retried(self):
        self.server.routes["/broken"] = page(title="Mended")
        self.creel("retry", self.db)
        self.run_fixture(max_pages=0)
        self.assertEqual(self.count("note", "title = 'Mended'"), 1)

    def test_fingerprints_and_hashes_are_still_the_same(self):
        hashes = "SELECT url, content_hash FROM creel_requests ORDER BY id"
        pinned = self.rows(FINGERPRINTS), self.rows(hashes)
        self.assertEqual(len(pinned[0]), 6)
        self.db = self.folder / "new.db"
        self.crawl_twice()
        self.assertEqual((self.rows(FINGERPRINTS), self.rows(hashes)), pinned)
