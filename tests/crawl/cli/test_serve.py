"""`creel serve` over HTTP: who may ask, what a query may do, and whether the figures are right."""

import contextlib
import fcntl
import json
import sqlite3
import threading
import unittest
from pathlib import Path

from support.dashboard import COUNTING, DashboardTest
from support.harness import PATIENCE, SANITIZE, resolve
from support.server import Reply, page

ENDLESS = json.dumps({"sql": COUNTING + "SELECT count(*) FROM n"})


class SmallCrawl(DashboardTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = page(title="Home", links=["/a", "/gone"])
        self.server.routes["/a"] = page(title="It's 100% A")
        self.crawl(self.server.url())


class Access(SmallCrawl):
    def test_listens_on_loopback_only_and_serves_the_page_under_a_strict_policy(self):
        self.start_dashboard("--port", 0)
        self.assertRegex(self.address, r"^http://127\.0\.0\.1:\d+/#key=[0-9a-f]{32}$")
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        self.assertIn([f"0100007F:{self.port:04X}", "0A"], [[s[1], s[3]] for s in sockets])
        reply = self.send("/", headers={"Creel-Key": ""}).getresponse()
        self.assertEqual((reply.status, reply.headers.get_content_type()), (200, "text/html"))
        policy = reply.headers["Content-Security-Policy"]
        self.assertIn("default-src 'none'", policy)
        self.assertIn("frame-ancestors 'none'", policy)
        self.assertNotIn("unsafe", policy)
        self.assertNotIn(self.key, reply.read().decode())
        for path in ("/nothing", "/../test.db", "/test.db"):
            self.assertEqual(self.fetch(path)[0], 404)
        self.assertEqual(self.fetch("/api/rows")[0], 405)

    def test_data_needs_this_run_s_key_a_loopback_host_and_the_same_site(self):
        self.start_dashboard()
        old_key = self.key
        self.dashboard.stop()
        self.start_dashboard()
        here = f"127.0.0.1:{self.port}"
        refused = [
            *({"Creel-Key": key} for key in ("", old_key, self.key[:-1], self.key + "0")),
            *({"Host": host} for host in ("", "a.test", "localhost.a.test", "127.0.0.1:1@a.test")),
            *({"Origin": origin} for origin in ("null", "http://a.test", "http://127.0.0.1:1")),
            *({"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")),
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        ]
        allowed = [{"Host": "localhost:9"}, {"Origin": f"http://{here}"}]
        for path, body in (("/api/overview", None), ("/api/rows", '{"table": "page"}'),
                           ("/api/download", '{"table": "page", "format": "csv"}')):
            for headers in refused + allowed:
                with self.subTest(path=path, headers=headers):
                    status, _ = self.fetch(path, body, headers)
                    self.assertEqual(status, 200 if headers in allowed else 403)
        self.assertEqual(self.fetch("/", headers={"Host": "a.test"})[0], 403)
        self.assertEqual(self.fetch("/", headers=refused[-1])[0], 200)

    def test_names_what_stops_it_from_starting(self):
        self.assertIn("none.db cannot be opened", self.creel("serve", "none.db", status=1).stderr)
        self.assertIn("--port", self.creel("serve", self.db, "--port", 70000, status=2).stderr)
        taken = self.creel("serve", self.db, "--port", self.server.port, status=1)
        self.assertIn(f"port {self.server.port}: Address already in use", taken.stderr)


class Queries(SmallCrawl):
    def test_values_are_exact(self):
        self.start_dashboard()
        answer = self.ask(sql="SELECT 9223372036854775807 AS \"<b>\", -9007199254740993, 0.1, 2.0,"
                              " 1e999, NULL, '7', x'0001', CAST(x'61ff0062' AS TEXT)")
        numbers = ["9223372036854775807", "-9007199254740993", "0.1", "2.0", "inf"]
        self.assertEqual(answer["columns"][0], "<b>")
        self.assertEqual(answer["rows"], [[*({"number": digits} for digits in numbers), None, "7",
                                           {"blob": 2}, "a\ufffd\0b"]])

    def test_nothing_can_be_written_or_attached(self):
        before = self.db.read_bytes()
        self.start_dashboard()
        for sql in ("DELETE FROM page", "CREATE TEMP TABLE t(a)", "ATTACH 'new.db' AS new",
                    "ATTACH 'test.db' AS again", "VACUUM INTO 'new.db'", "VACUUM", "BEGIN",
                    "PRAGMA journal_mode = DELETE", "PRAGMA temp_store = FILE",
                    "PRAGMA writable_schema = 1", "PRAGMA wal_checkpoint"):
            with self.subTest(sql):
                self.assertIn("read-only", self.refusal(sql=sql))
        self.assertIn("not authorized", self.refusal(sql="SELECT load_extension('none')"))
        self.assertIn("one statement", self.refusal(sql="SELECT 1; DELETE FROM page"))
        self.assertEqual(self.ask(sql="PRAGMA temp_store")["rows"], [[{"number": "2"}]])
        self.dashboard.stop()
        self.assertEqual(self.db.read_bytes(), before)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["test.db"])

    def test_bad_questions_are_told_why(self):
        self.start_dashboard()
        self.assertIn("no such column: nope", self.refusal(sql="SELECT nope"))
        self.assertIn('has no table "nope"', self.refusal(table="nope"))
        self.assertIn("no such column", self.refusal(table="page", sort='title" --'))
        for body in ("", "{", "[]", '{"sql": 1}'):
            self.assertIn("must be a JSON object", self.fetch("/api/rows", body)[1])

    def test_answers_are_bounded(self):
        self.start_dashboard()
        answer = self.ask(sql=COUNTING + "SELECT i FROM n")
        self.assertEqual((len(answer["rows"]), answer["more"]), (1000, True))
        answer = self.ask(sql=COUNTING + "SELECT i FROM n LIMIT 1000")
        self.assertEqual((len(answer["rows"]), answer["more"]), (1000, False))
        answer = self.ask(sql=COUNTING + f"SELECT '{'€' * 3000}' FROM n")
        self.assertEqual(answer["rows"][0], [{"text": "€" * 2730, "bytes": 9000}])
        self.assertLess(len(answer["rows"]), 600)

    @unittest.skipIf(SANITIZE, "a sanitizer cannot run under a memory limit")
    def test_memory_is_limited(self):
        self.start_dashboard()
        self.assertIn("512 MB", self.refusal(sql="SELECT length(randomblob(600000000))"))

    def test_time_is_limited_even_within_one_call(self):
        self.start_dashboard("--query-time", 1)
        slow = "SELECT instr(hex(zeroblob(5000000)), hex(zeroblob(2500000)) || 'x')"
        self.assertIn("time limit of 1 s", self.refusal(sql=slow))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["test.db"])

    def test_slow_queries_hold_nothing_up_and_end_with_their_client_or_the_server(self):
        self.start_dashboard("--query-time", 600)
        clients = [self.send("/api/rows", ENDLESS) for _ in range(4)]
        self.wait_until(lambda: len(self.children()) == 4)
        self.assertEqual(self.fetch("/api/rows", ENDLESS), (503, "4 queries are running already"))
        self.assertEqual(self.overview()["done"], 2)
        for client in clients[1:]:
            client.close()
        self.wait_until(lambda: len(self.children()) == 1)
        (last,) = self.children()
        self.dashboard.stop()
        self.assertFalse(Path("/proc", last).exists())

    def test_tables_are_filtered_sorted_and_paged_within_the_latest_pass(self):
        self.crawl(self.server.url(), "--again")
        self.start_dashboard()

        def column(name, **question):
            answer = self.ask(**question)
            self.assertEqual(self.ask(sql=answer["sql"])["rows"], answer["rows"])
            return [row[answer["columns"].index(name)] for row in answer["rows"]]

        home, other = "Home", "It's 100% A"
        self.assertEqual(column("title", table="page"), [other, home])
        self.assertEqual(column("title", table="page", sort="title"), [home, other])
        self.assertEqual(column("title", table="page", sort="title", descending=True, offset=1),
                         [home])
        self.assertEqual(column("title", table="page", search="iT'S 100%"), [other])
        for wildcard in ("H%e", "H_me", "\\"):
            self.assertEqual(column("title", table="page", search=wildcard), [])
        for name, value in (("cause", "http 404"), ("status", "404"), ("state", "failed")):
            self.assertEqual(column("url", table="creel_requests", column=name, value=value),
                             [self.server.url("/gone")])
        for relation in self.overview()["relations"]:
            self.assertEqual(self.ask(table=relation["name"], search="a")["columns"],
                             relation["columns"])


class Figures(DashboardTest):
    def agreeing(self):
        """The overview, once it has been checked against plain queries."""
        overview = self.overview()
        latest = "FROM creel_requests WHERE pass = (SELECT max(pass) FROM creel_passes)"
        self.assertEqual(
            [(each["status"], each["count"]) for each in overview["statuses"]],
            self.rows(f"SELECT status, count(*) {latest} AND status AND state != 'pending'"
                      " GROUP BY 1"))
        self.assertEqual(
            [(h["name"], h["found"], h["done"], h["failed"]) for h in overview["hosts"]],
            self.rows("SELECT host, count(*), sum(state = 'done'), sum(state = 'failed')"
                      f" {latest} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50"))
        self.assertEqual(
            [tuple(sum(at[key] for at in overview["timeline"]) for key in ("requests", "failed"))],
            self.rows(f"SELECT sum(state != 'pending'), sum(state = 'failed') {latest}"))
        return overview

    def test_follows_a_crawl_through_a_kill_a_retry_a_new_pass_and_a_new_file(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.server.routes["/"] = page(links=["/slow", "/a", "/flaky"])
        self.server.routes.update({"/slow": Reply("Slow", hold=release), "/a": "A"})
        urls = [self.server.url("/", "a.test"), self.server.url("/a", "b.test")]
        hosts = resolve("a.test", "b.test")
        crawl = self.start_crawl(*urls, resolve=hosts, timeout=600)
        self.wait_until(lambda: self.count("creel_requests", "state != 'pending'") == 4)
        self.start_dashboard()
        overview = self.agreeing()
        self.assertEqual((overview["state"], overview["pending"]), ("running", 1))
        self.assertEqual(overview["failures"][0]["cause"], "http 404")
        self.assertEqual(overview["problems"][0]["url"], self.server.url("/flaky", "a.test"))
        with contextlib.closing(sqlite3.connect(self.db, timeout=PATIENCE)) as file:
            busy, _, _ = file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        self.assertFalse(busy, "a read transaction was left open")

        crawl.kill()
        self.assertEqual(self.agreeing()["state"], "killed")
        release.set()
        self.creel("resume", self.db)
        overview = self.agreeing()
        self.assertEqual(overview["state"], "finished")
        self.assertEqual(sum(at["starts_run"] for at in overview["timeline"]), 2)
        self.server.routes["/flaky"] = "Mended"
        self.creel("retry", self.db)
        self.agreeing()
        self.crawl(*urls, "--again", resolve=hosts)
        self.crawl(*urls, "--again", resolve=hosts)
        self.assertEqual(self.agreeing()["failed"], 0)

        self.db.unlink()
        self.assertIn("cannot be opened", self.fetch("/api/overview")[1])
        self.crawl(self.server.url("/a"), "--fresh")
        self.assertEqual(self.agreeing()["done"], 1)

    def kill_a_crawl_midway(self):
        self.server.routes["/"] = page(links=["/slow"])
        self.server.routes["/slow"] = Reply(raw=b"", stall=True)
        crawl = self.start_crawl(self.server.url(), timeout=600)
        self.wait_until(lambda: self.count("creel_requests", "state = 'done'"))
        crawl.kill()

    def hold_the_file(self):
        """As a crawl does, but without writing to it."""
        lock = open(f"{self.db}-lock", "w")
        self.addCleanup(lock.close)
        fcntl.lockf(lock, fcntl.LOCK_EX)

    def test_the_time_that_a_crawl_was_down_is_not_counted(self):
        def seconds():
            return sum(at["seconds"] for at in self.overview()["timeline"])

        self.kill_a_crawl_midway()
        self.alter("UPDATE creel_run_log SET started_ms = started_ms - 86400000;"
                   "UPDATE creel_settled SET at_ms = at_ms - 86400000")
        self.start_dashboard()
        self.assertIsNone(self.overview()["per_second"])
        self.hold_the_file()
        self.assertEqual(self.overview()["state"], "running")
        self.assertLess(seconds(), 3600)
        # However slow this machine is, the page sees the new run before its first second is over.
        self.alter("INSERT INTO creel_run_log(pass, started_ms)"
                   " VALUES (1, 1000 * (strftime('%s') + 600))")
        self.assertLess(seconds(), 3600)

    def test_the_rate_and_the_time_left_are_those_of_the_last_seconds_of_this_run(self):
        self.kill_a_crawl_midway()
        self.assertGreater(self.count("creel_keys", "space = 'pass/rate'"), 0)
        self.hold_the_file()
        self.start_dashboard()
        # In the last hour 9,000 have settled. A mark in the future keeps 500 of them recent.
        self.alter("UPDATE creel_run_log SET started_ms = started_ms - 3600000;"
                   "UPDATE creel_tallies SET done = 9000, pending = 5000;"
                   "UPDATE creel_keys SET key = key - 1800 WHERE space = 'pass/rate';"
                   "INSERT INTO creel_keys VALUES ('pass/rate', strftime('%s') + 3600, 8500)")
        status = json.loads(self.creel("status", self.db, "--json").stdout)
        for report in (status, self.overview()):
            self.assertTrue(45.4 <= report["per_second"] <= 50, report["per_second"])
            self.assertTrue(100 <= report["seconds_left"] <= 111, report["seconds_left"])
        self.assertRegex(self.creel("status", self.db).stdout,
                         r"Rate +(4\d|50)\.\d/s, 1 min \d\d s left")
        self.alter("DELETE FROM creel_keys WHERE space = 'pass/rate' AND value = 8500")
        overview = self.overview()
        self.assertEqual((overview["per_second"], overview["seconds_left"]), (0, None))

    def test_counts_each_of_many_requests_once_in_whatever_order_they_settle(self):
        self.server.routes["/"] = "Home"
        self.crawl(self.server.url())
        self.start_dashboard()
        file = sqlite3.connect(self.db)
        self.addCleanup(file.close)
        file.execute(COUNTING + "INSERT INTO creel_found(id, pass, host)"
                     " SELECT 3 * i, 1, 'h' || (i * i % 211) FROM n LIMIT 6000")
        for turn in (2, 0, 1):
            settled = file.execute(
                "INSERT INTO creel_settled(request, state, status, at_ms, latency_us)"
                " SELECT id, 1, 200 + id % 7, started_ms + 1000 * id, 100 * id FROM creel_found,"
                " (SELECT started_ms FROM creel_run_log) WHERE id > 1 AND id / 3 % 3 = ?", [turn])
            file.execute("UPDATE creel_tallies SET done = done + ?", [settled.rowcount])
            file.commit()
            overview = self.agreeing()
        self.assertEqual(overview["host_count"], 107)
        self.assertLess(len(overview["timeline"]), 200)
        self.assertAlmostEqual(sum(at["seconds"] for at in overview["timeline"]), 18000)
        self.assertAlmostEqual(overview["median"] / 0.9, 1, delta=0.05)
        self.assertAlmostEqual(overview["p95"] / 1.71, 1, delta=0.05)
