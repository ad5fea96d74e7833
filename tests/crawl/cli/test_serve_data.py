"""`creel serve` over HTTP: downloads, pages that stay put, and what other commands also show."""

import gzip
import http.client
import json
import socket
import unittest
from pathlib import Path

from support.dashboard import COUNTING, DashboardTest
from support.harness import PATIENCE, ROOT, SANITIZE
from support.server import page

ENDLESS = COUNTING + "SELECT i, hex(zeroblob(50)) FROM n"
FORMAT_1 = ROOT / "tests/releases/1.0/files/stopped.db.gz"


def plain(answer):
    return [[cell["number"] if isinstance(cell, dict) else cell for cell in row]
            for row in answer["rows"]]


class Site(DashboardTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = page("Welcome", title="=1+1", links=["/a", "/b"])
        self.server.routes["/a"] = page("Green tea", title="Tea, 茶", links=["/gone"])
        self.server.routes["/b"] = page("Black coffee")
        self.crawl(self.server.url(), store_bodies=True)
        self.start_dashboard()


class Downloads(Site):
    def test_hold_the_very_bytes_that_export_writes(self):
        for kind in ("csv", "jsonl"):
            self.creel("export", self.db, "page", "-o", f"page.{kind}")
            reply = self.download(table="page", sort="_id", format=kind)
            self.assertEqual(reply.headers["Content-Disposition"], "attachment")
            self.assertEqual(reply.read(), (self.folder / f"page.{kind}").read_bytes())
        self.assertIn(b"'=1+1", (self.folder / "page.csv").read_bytes())

    def test_keep_the_search_and_the_order_but_not_the_page(self):
        lines = self.download(table="creel_requests", search="done", sort="url", descending=True,
                              offset=100, format="jsonl")
        self.assertEqual([json.loads(line)["url"] for line in lines],
                         [self.server.url(path) for path in ("/b", "/a", "/")])

    def test_are_whole_past_the_limits_of_a_query(self):
        sql = COUNTING.replace("FROM n)", "FROM n LIMIT 200000)") + "SELECT i FROM n ORDER BY -i"
        self.assertEqual(self.download(sql=sql, format="csv").read().split()[1:],
                         [b"%d" % i for i in range(200000, 0, -1)])

    def test_a_ticket_is_good_once_and_only_from_the_page(self):
        path = self.ticket(table="page", format="csv")
        for headers in ({"Host": "a.test"}, {"Origin": "http://a.test"},
                        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}):
            self.assertEqual(self.fetch(path, headers=headers)[0], 403)
        for wrong in ("/api/download", path[:-1], f"/api/download?{self.key}"):
            self.assertEqual(self.fetch(wrong)[0], 410)
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as client:
            client.sendall(f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
            self.assertIn(b"needs HTTP/1.1", client.makefile("rb").read())
        self.assertEqual([self.fetch(path)[0] for _ in range(2)], [200, 410])

    def test_a_bad_question_gets_no_ticket(self):
        for question, why in (
                ({"sql": "DELETE FROM page", "format": "csv"}, "read-only"),
                ({"sql": "VACUUM INTO 'new.db'", "format": "csv"}, "read-only"),
                ({"sql": "SELECT json(x) FROM (SELECT 1 AS x UNION SELECT '{')", "format": "csv"},
                 "malformed JSON"),
                ({"table": "nope", "format": "csv"}, "has no table"),
                ({"table": "page", "format": "xls"}, "the format must be"), ([], "JSON object")):
            status, text = self.fetch("/api/download", json.dumps(question))
            self.assertEqual(status, 400)
            self.assertIn(why, text)

    def test_a_failure_midway_does_not_pass_for_the_end(self):
        reply = self.download(sql=COUNTING + "SELECT json(iif(i < 300000, i, '{')) FROM n",
                              format="jsonl")
        self.assertRaises(http.client.IncompleteRead, reply.read)
        self.assertIn("broken off: malformed JSON", self.dashboard.stderr)
        reply = self.download(sql=ENDLESS, format="csv")
        self.dashboard.stop()
        self.assertRaises(http.client.IncompleteRead, reply.read)

    def test_a_few_may_run_beside_queries_and_each_ends_with_its_client(self):
        replies = [self.download(sql=ENDLESS, format="csv") for _ in range(4)]
        self.assertEqual(self.fetch("/api/download", '{"table": "page", "format": "csv"}'),
                         (503, "4 downloads are running already"))
        self.assertEqual(len(self.ask(table="page")["rows"]), self.overview()["items"])
        for reply in replies:
            reply.close()
        self.wait_until(lambda: not self.children())

    @unittest.skipIf(SANITIZE, "a sanitizer keeps what is freed")
    def test_memory_stays_level(self):
        reply = self.download(sql=ENDLESS, format="csv")
        for _ in range(100):
            self.assertEqual(len(reply.read(1 << 20)), 1 << 20)
        for pid in (self.dashboard.process.pid, *self.children()):
            peak_kb = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
            self.assertLess(int(peak_kb), 60000)


class Paging(Site):
    def test_a_view_with_no_key_gives_each_row_once_while_rows_are_added(self):
        """Its values are of every type, and many of its rows are equal."""
        def add(count, mark):
            self.alter(COUNTING + "INSERT INTO t SELECT CASE i % 5 WHEN 1 THEN i % 3 WHEN 2 THEN"
                       f" 'x' || (i % 4) WHEN 3 THEN 0.5 END, '{mark}' FROM n LIMIT {count}")

        self.alter("CREATE TABLE t(a, mark); CREATE VIEW v AS SELECT * FROM t;"
                   "CREATE VIEW newest AS SELECT *, rowid AS n FROM t ORDER BY rowid DESC")
        for question in ({"table": "v"}, {"table": "v", "sort": "a"}, {"table": "newest"},
                         {"table": "v", "sort": "a", "descending": True}):
            with self.subTest(**question):
                self.alter("DELETE FROM t")
                add(350, "old")
                expected = plain(self.ask(sql=self.ask(**question)["sql"].partition("LIMIT")[0]))
                shown, answer = [], {"names": [""], "more": True}
                while answer["more"] and sum(row[1] == "old" for row in shown) < 350:
                    answer = self.ask(**question, offset=len(shown), after=answer["names"][-1])
                    shown += plain(answer)
                    add(1500 if len(shown) == 100 else 7, "new")
                self.assertEqual([row for row in shown if row[1] == "old"], expected)

    def test_the_offset_stands_in_for_a_row_that_is_gone(self):
        question = {"table": "creel_stats", "offset": 1}
        self.assertEqual(self.ask(**question, after="0.1")["rows"], self.ask(**question)["rows"])


class Answers(Site):
    def test_the_way_back_to_the_start_keeps_both_ends_of_a_long_one(self):
        gone = self.value("SELECT id FROM creel_requests WHERE status = 404")
        self.assertEqual([row[2] for row in plain(self.ask(trail=str(gone)))],
                         [self.server.url(path) for path in ("/gone", "/a", "/")])
        self.alter(COUNTING + "INSERT INTO creel_found(id, pass, parent)"
                   " SELECT 4 + i, 1, iif(i = 1, 1, 3 + i) FROM n LIMIT 3000")
        steps = [int(row[0]) for row in plain(self.ask(trail="3004"))]
        self.assertEqual(steps, [*range(21), *range(2996, 3001)])

    def test_fills_and_changes_of_a_second_pass(self):
        self.assertIn("no pass before pass 1", self.refusal(diff={}))
        self.server.routes["/a"] = page("Green tea", links=["/c"])
        self.server.routes["/c"] = page("Cocoa")
        self.crawl(self.server.url(), "--again", store_bodies=True)
        fills = self.ask(fills=True)["fills"]
        titles = [(table["rows"], field["filled"]) for table in fills["before"] + fills["now"]
                  for field in table["fields"] if field["name"] == "title"]
        self.assertEqual(titles, [(3, 2), (4, 1)])
        self.assertEqual(len(self.ask(table="page", unfilled="title")["rows"]), 3)
        self.assertEqual(len(self.ask(table="creel_requests", column="id", value="1")["rows"]), 1)
        printed = self.creel("diff", self.db, "--format", "jsonl").stdout
        self.assertEqual(self.download(diff={}, format="jsonl").read().decode(), printed)
        self.assertEqual(self.ask(diff={"from": 1, "to": 2, "table": "page"})["rows"],
                         [list(json.loads(line).values()) for line in printed.splitlines()])
        self.assertEqual(plain(self.ask(diff={}, count_by="change")),
                         [["changed", "2"], ["new", "1"]])

    def test_search_finds_what_the_command_does(self):
        found = self.ask(words="TEA gre*")
        self.assertEqual([each["url"] for each in found], [self.server.url("/a")])
        self.assertEqual(found, json.loads(
            self.creel("search", self.db, "TEA gre*", "--format", "json").stdout))
        self.assertEqual([json.loads(line) for line in self.download(words="tea", format="jsonl")],
                         found)
        self.assertEqual(self.ask(words="cocoa"), [])
        self.assertIn("nothing to search for", self.refusal(words="!"))


class Format1(DashboardTest):
    def test_every_table_of_an_older_file_is_shown_and_the_file_is_left_as_it_is(self):
        before = gzip.decompress(FORMAT_1.read_bytes())
        self.write("test.db", before)
        self.start_dashboard()
        overview = self.overview()
        self.assertIn("creel_archive", [relation["name"] for relation in overview["relations"]])
        for relation in overview["relations"]:
            with self.subTest(relation["name"]):
                answer = self.ask(table=relation["name"], order=1000, after="")
                self.assertEqual(answer["columns"], relation["columns"])
                lines = self.download(table=relation["name"], format="jsonl").readlines()
                self.assertEqual(len(lines[:100]), len(answer["rows"]))
        self.assertEqual([table["rows"] for table in self.ask(fills=True)["fills"]["now"]],
                         [table["rows"] for table in overview["tables"]])
        self.assertEqual(len(self.ask(trail="1")["rows"]), 1)
        self.dashboard.stop()
        self.assertEqual(self.db.read_bytes(), before)
