"""The crawl file from the command line: status, retry, prune, strip, and other SQLite clients."""

import contextlib
import json
import sqlite3
import threading

from support.harness import CrawlTest
from support.server import Reply, json_reply, page, redirect

POSTER = """
static void parse(creel_response *res);

static void saved(creel_response *res)
{
    creel_item *item = creel_emit(res, "receipt");

    creel_item_set_text(item, "tag", creel_meta_text(creel_response_request(res), "tag"));
    creel_item_set_text(item, "never", NULL);
}

static void parse(creel_response *res)
{
    creel_request *req = creel_follow(res, "/save", saved);

    creel_request_set_body(req, "text/plain", "secret-body", 11);
    creel_request_set_header(req, "X-Key", "secret-header");
    creel_meta_set_text(req, "tag", "kept");
}

CREEL_SPIDER(.name = "poster", .callbacks = CREEL_CALLBACKS(parse, saved));
"""


class FileTest(CrawlTest):
    def status(self):
        return json.loads(self.creel("status", self.db, "--json").stdout)

    def crawl_with_failures(self):
        self.server.routes.update(
            {"/": page(links=["/a", "/b", "/c"]), "/c": [Reply(status=500), page(title="C")]}
        )
        self.crawl(self.server.url())


class Status(FileTest):
    def test_failures_are_grouped_by_cause(self):
        self.crawl_with_failures()
        status = self.status()
        self.assertEqual(
            [status[key] for key in ("state", "pass", "done", "failed", "pending", "items")],
            ["finished", 1, 1, 3, 0, 1],
        )
        causes = [(group["cause"], group["count"]) for group in status["failures"]]
        self.assertEqual(causes, [("http 404", 2), ("http 500", 1)])
        self.assertEqual(status["stats"]["downloads"], 4)

        text = self.creel("status", self.db).stdout
        self.assertIn("1 done, 0 pending, 3 failed", text)
        self.assertIn(f"http 404: 2, such as {self.server.url('/a')}", text)
        self.assertEqual([path.name for path in self.folder.iterdir()], [self.db.name])

    def test_running_and_killed_crawls_are_told_apart(self):
        hold = threading.Event()
        self.addCleanup(hold.set)
        self.server.routes.update({"/": page(links=["/slow"]), "/slow": Reply(hold=hold)})
        running = self.start_crawl(self.server.url())
        self.wait_until(lambda: self.count("page"))
        self.assertEqual((self.status()["state"], self.status()["pending"]), ("running", 1))
        for words in (["retry", self.db], ["prune", self.db, "--keep", 1], ["resume", self.db]):
            self.assertIn("in use by another crawl", self.creel(*words, status=1).stderr)
        running.kill()
        self.assertEqual(self.status()["state"], "killed")
        self.assertIn("creel resume", self.creel("status", self.db).stdout)

    def test_names_from_a_page_cannot_steer_the_terminal(self):
        self.server.routes["/"] = page("<p>here")
        fields = ("--field", "x=nothing", "--field", "y=p")
        self.crawl(self.server.url(), "--item", "a\x1b[2Jb", *fields)
        text = self.creel("status", self.db).stdout
        self.assertIn("always empty: x", text)
        self.assertNotIn("\x1b", text)

    def test_every_command_refuses_what_is_not_a_crawl_file(self):
        notes = self.write("notes.db", "my notes\n" * 100)
        for name, cause in (("notes.db", "is not a crawl file"), ("none.db", "No such file")):
            for command, *rest in (["status"], ["retry"], ["prune", "--keep=1"], ["strip", "x"]):
                result = self.creel(command, name, *rest, status=1)
                self.assertRegex(result.stderr, f"{name} .*{cause}")
        self.assertEqual(list(self.folder.iterdir()), [notes])
        self.assertEqual(notes.read_text(), "my notes\n" * 100)


class Retry(FileTest):
    def test_only_the_chosen_failures_are_fetched_again(self):
        self.crawl_with_failures()
        result = self.creel("retry", self.db, "--where", "stauts = 500", status=1)
        self.assertIn("no such column: stauts", result.stderr)
        result = self.creel("retry", self.db, "--where", "url REGEXP '('", status=1)
        self.assertIn("(", result.stderr)
        condition = "status = 500 AND url_part(url, 'path') REGEXP '^/[bc]$'"
        self.assertIn("Queued 1 ", self.creel("retry", self.db, "--where", condition).stdout)
        self.assertEqual(self.status()["state"], "stopped")
        self.creel("resume", self.db)
        self.assertEqual(self.states(), {"/": "done", "/a": "failed", "/b": "failed", "/c": "done"})
        self.assertEqual([self.server.hits(path) for path in ("/", "/a", "/c")], [1, 1, 2])
        self.assertEqual(self.stats()["requests/failed"], 2)

    def test_a_request_is_sent_whole_and_then_forgotten(self):
        self.server.routes.update({"/": page(), "/save": [Reply(status=403), json_reply({})]})
        self.run_spider(POSTER, self.server.url(), status=1)
        self.creel("retry", self.db)
        self.creel("resume", self.db)
        again = self.server.received("/save")[1]
        self.assertEqual((again.body, again.header("X-Key")), (b"secret-body", "secret-header"))
        self.assertEqual(self.column("SELECT tag FROM receipt"), ["kept"])
        self.assertEqual(self.status()["tables"][0]["empty_fields"], ["never"])
        self.assertFalse(b"secret-" in self.db.read_bytes())


class Passes(FileTest):
    def test_changes_show_and_old_passes_are_pruned(self):
        self.server.routes.update({"/same": page("x"), "/old": page("y"), "/new": page("z")})
        for links in (["/same"], ["/same", "/old"], ["/same", "/new"]):
            self.server.routes["/"] = page(links=links)
            self.crawl(self.server.url(), "--again")
        changes = "SELECT change, url FROM creel_changes WHERE pass = 3 ORDER BY change"
        url = self.server.url
        expected = [("changed", url()), ("gone", url("/old")), ("new", url("/new"))]
        self.assertEqual(self.rows(changes), expected)

        self.creel("prune", self.db, status=2)
        self.creel("prune", self.db, "--keep", 0, status=2)
        self.assertEqual(self.creel("prune", self.db, "--keep", 2).stdout, "Deleted 1 pass.\n")
        self.assertEqual(self.column("SELECT DISTINCT _pass FROM page"), [2, 3])
        self.assertEqual(self.rows(changes), expected)

    def test_an_item_limit_is_exact_and_loses_nothing(self):
        self.server.routes["/"] = page("".join(f"<p><b>{n}</b></p>" for n in range(5)))
        words = (self.server.url(), "--each", "p", "--item", "number", "--field", "n=b")
        self.crawl(*words, max_items=2)
        self.assertEqual((self.count("number"), self.count("page")), (2, 1))
        self.assertEqual(self.count("number") + self.status()["held_items"], 5)
        self.creel("resume", self.db, "-s", "max_items=0")
        self.assertEqual(self.column("SELECT n FROM number"), list("01234"))
        self.assertEqual(self.server.hits("/"), 1)


class Strip(FileTest):
    def test_the_copy_has_the_results_and_no_secret(self):
        cookie = {"Set-Cookie": "sid=secret-cookie; Max-Age=999"}
        self.server.routes.update({"/": redirect("/in"), "/in": Reply("hello", headers=cookie)})
        url = self.server.url().replace("//", "//ann:secret-password@")
        self.run_spider(POSTER, url, store_bodies=True)
        for secret in (b"secret-cookie", b"secret-header", b"secret-body"):
            self.assertTrue(secret in self.db.read_bytes(), secret)

        copy = self.folder / "copy.db"
        self.creel("strip", self.db, copy)
        self.assertFalse(b"secret-" in copy.read_bytes())
        for view in self.column("SELECT name FROM sqlite_schema WHERE type = 'view'"):
            rows = self.rows(f"SELECT * FROM {view}")
            self.assertEqual(self.rows(f"SELECT * FROM {view}", db=copy), rows)
            self.assertNotIn("secret-", repr(rows))
        self.assertIn("exists", self.creel("strip", self.db, copy, status=1).stderr)
        self.assertIn("stripped copy", self.creel("retry", copy, status=1).stderr)
        hash_of_body = self.value("SELECT fingerprint FROM creel_found WHERE method = 'POST'")
        self.assertFalse(hash_of_body in copy.read_bytes())

    def test_a_login_in_a_link_is_replayed_but_not_shared(self):
        link = self.server.url("/a").replace("//", "//ann:secret-password@")
        self.server.routes.update({"/": page(links=[link]), "/a": page(links=["b"]), "/b": page()})
        self.crawl(self.server.url(), store_bodies=True, store_links=True)
        self.creel("replay", self.db, "site", "--db", "new.db")
        self.assertEqual(self.count("page", db=self.folder / "new.db"), 3)
        self.creel("strip", self.db, "copy.db")
        self.assertFalse(b"secret-" in (self.folder / "copy.db").read_bytes())

    def test_the_copy_can_be_replayed(self):
        self.server.routes.update({"/": page(links=["/a"]), "/a": redirect("/b"), "/b": page()})
        self.crawl(self.server.url(), store_bodies=True)
        self.creel("strip", self.db, "copy.db")
        self.server.stop()
        self.creel("replay", "copy.db", "site", self.server.url(), "--db", "new.db")
        pages = "SELECT url, content_hash FROM page ORDER BY url"
        self.assertEqual(self.rows(pages, db=self.folder / "new.db"), self.rows(pages))


class OtherClients(FileTest):
    def test_a_crawl_waits_for_another_programs_lock(self):
        hold = threading.Event()
        self.addCleanup(hold.set)
        self.server.routes.update({"/": page(links=["/slow"]), "/slow": Reply(hold=hold)})
        running = self.start_crawl(self.server.url())
        self.wait_until(lambda: self.count("page"))
        with contextlib.closing(sqlite3.connect(self.db, timeout=60)) as other:
            other.execute("BEGIN EXCLUSIVE")
            hold.set()
            self.wait_until(lambda: "locked by another program" in running.stderr)
        running.wait()
        self.assertEqual(self.count("page"), 2)
