"""What a crawl shows: progress, the log's forms, and the closing summary."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import threading

from support.harness import CREEL, CrawlTest
from support.server import Reply, page, redirect


class Watch(CrawlTest):
    def setUp(self):
        super().setUp()
        self.release = threading.Event()
        self.server.routes["/"] = page(title="Home", links=["/gone", "/slow"])
        self.server.routes["/slow"] = Reply("Slow", hold=self.release)
        self.url = self.server.url()

    def logged(self, awaited, *words):
        running = self.start_crawl(self.url, "--log-every", "0.02", *words)
        self.wait_until(lambda: awaited in running.stderr)
        self.release.set()
        result = running.wait()
        self.assertEqual(result.stdout, "")
        return result.stderr

    def on_terminal(self, columns, **env):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        command = [CREEL, "crawl", self.url, "--fresh", *self.flags(max_time=60)]
        shown = b""
        self.release.clear()
        with subprocess.Popen(command, stderr=theirs, env={**self.env, "TERM": "xterm", **env}):
            os.close(theirs)
            with contextlib.suppress(OSError):
                while more := os.read(ours, 4096):
                    shown += more
                    if b"1 done, 1 queued" in shown:
                        self.release.set()
        return shown.decode()

    def test_a_log_has_plain_lines_of_progress(self):
        log = self.logged("1 done, 1 queued, 1 failed, 1 item,")
        self.assertNotRegex(log, "[\r\x1b]")
        for line in log.splitlines():
            self.assertRegex(line, r"^\d{4}-\d\d-\d\dT[\d:]{8}Z ")

    def test_a_json_log_holds_only_objects(self):
        lines = [json.loads(x) for x in self.logged("progress", "--log-format=json").splitlines()]
        events = {line.get("event"): line for line in lines}
        self.assertIn("per_second", events["progress"])
        self.assertEqual(events["summary"]["tables"], {"page": 2})
        self.assertEqual(events["summary"]["failures"], {"http 404": 1})

    def test_a_terminal_has_one_live_line_that_fits(self):
        shown = self.on_terminal(30, CREEL_DEALY="1")
        statuses = re.findall(r"\x1b\[K(\d[^\r]*)", shown)
        self.assertTrue(statuses)
        self.assertLess(max(map(len, statuses)), 30)
        self.assertIn("\x1b[1;33mwarning", shown)
        self.assertIn("\r\x1b[KFinished", shown)
        self.assertNotRegex(self.on_terminal(80, CREEL_DEALY="1", NO_COLOR="1"), r"\x1b\[[\d;]*m")

    def test_quiet_prints_only_errors(self):
        self.assertEqual(self.crawl(self.url, "--quiet", "--no-follow").stderr, "")
        result = self.crawl(self.server.url("/gone"), "--fresh", "--quiet", status=1)
        self.assertIn("error: ", result.stderr)
        self.assertNotIn("Try", result.stderr)

    def test_titles_and_links_are_converted_and_their_bad_bytes_counted(self):
        self.server.routes.update({
            "/jp": Reply("<meta charset=sjis><title>ソ</title><a href=/ア?ア>".encode("sjis")),
            "/%E3%82%A2": Reply(b"<meta charset=euc-jp><title>\xa4</title><a href=/last>"),
            "/last": Reply(b"<title>caf\xe9</title>")})
        for path in "/jp", "/%E3%82%A2":
            self.server.routes[path].content_type = "text/html"
        log = self.crawl(self.server.url("/jp")).stderr
        self.assertEqual(self.rows("SELECT url, title FROM page ORDER BY _id"),
                         [(self.server.url("/jp"), "ソ"),
                          (self.server.url("/%E3%82%A2?%83A"), "\ufffd"),
                          (self.server.url("/last"), "caf\ufffd")])
        self.assertIn("Bad bytes: 2 pages", log)

    def test_the_summary_names_what_was_stored_and_what_went_wrong(self):
        self.server.routes["/slow"] = Reply(b"<p>caf\xe9")
        log = self.crawl(self.url, "--field", "price=.price").stderr
        self.assertIn(f"2 done, 1 failed; 2 items in {self.db}", log)
        self.assertIn("Table page: 2 rows; always empty: price\n", log)
        self.assertIn(f"(http 404): 1 request, such as {self.server.url('/gone')}", log)
        self.assertIn("Bad bytes: 1 page", log)
        query = re.search("Try: creel sql .* '(.*)'", log)[1]
        self.assertEqual(len(self.rows(query)), 2)

    def test_the_column_for_json_is_not_called_empty(self):
        self.server.routes["/slow"] = "<title>Slow</title>"
        log = self.crawl(self.url, "--field", "price=.price").stderr
        for text in log, self.creel("status", self.db).stdout:
            self.assertIn("always empty: price\n", text)
        report = json.loads(self.creel("status", self.db, "--json").stdout)
        self.assertEqual(report["tables"][0]["empty_fields"], ["price"])

    def test_the_query_to_try_is_on_what_was_extracted(self):
        self.server.routes["/slow"] = "<h6>Only here</h6>"
        for table in "card", "thing":
            log = self.crawl(self.url, "--fresh", "--each", "h6", "--item", table).stderr
            self.assertIn(f"SELECT * FROM {table} ", log)

    def test_a_pattern_that_allowed_no_link_is_named(self):
        self.server.routes["/list"] = page(links=["/c/tea.html"])
        self.server.routes["/c/tea.html"] = page("Tea")
        for how in [], ["--follow", "a"]:
            words = [self.server.url("/list"), "--fresh", *how, "--allow"]
            self.assertIn('Never matched in this run: "/c/*.html"',
                          self.crawl(*words, "/c/*.html").stderr)
            self.assertNotIn('"/c/"', self.crawl(*words, "/c/").stderr)
            self.assertIn('Never matched in this run: "/x/", "y|z$"\n',
                          self.crawl(*words, "/x/", "--allow", "y|z$").stderr)
            self.assertNotIn('"/c/"', self.crawl(*words, "/x/", "--allow", "/c/").stderr)

    def test_a_pattern_is_named_whole_whatever_it_holds(self):
        self.server.routes["/list"] = page(links=["/c/tea.html"])
        pattern = r"(?|(?:/x/\E)|(?:/y/\E))"
        words = [self.server.url("/list"), "--fresh", "--allow", pattern]
        self.assertIn(f'Never matched in this run: "{pattern}"\n', self.crawl(*words).stderr)
        self.assertIn(f'Never matched in this run: "{pattern}", "/z/"\n',
                      self.crawl(*words, "--allow", "/z/").stderr)

    def test_a_count_of_one_takes_the_singular(self):
        self.server.routes.update({"/list": page(links=["/loop", "/other"]),
                                   "/loop": redirect("/on"), "/on": redirect("/further")})
        self.assertIn("filled in 0 of 1 row (0%)",
                      self.crawl(self.server.url("/list"), "--field", "name=h6", status=1,
                                 max_links_per_page=1, max_redirects=1, min_fill="name=50%").stderr)
        messages = "\n".join(self.column("SELECT message FROM creel_errors"))
        self.assertIn("only the first link is followed;", messages)
        self.assertIn("more than 1 redirect;", messages)

    def test_a_carried_name_that_no_page_had_is_named(self):
        self.server.routes["/list"] = page()
        urls = self.write("urls.csv", f"Kunde,Ort,url\n7,,{self.server.url('/list')}\n")
        fields = [f"--field={name}=carried:{column}"
                  for name, column in zip("abc", ["kunde", "Kunde", "Ort"])]
        self.assertIn('Never matched in this run: "carried:kunde"\n',
                      self.crawl("--urls", urls, *fields).stderr)

    def test_a_crawl_that_stored_nothing_says_why(self):
        spider = """
            static void page(creel_response *res)
            {
                CREEL_EACH(card, creel_css(creel_html(res), ".card"))
                    creel_emit(res, "card");
                creel_follow(res, "http://elsewhere.test/", page);
            }
            CREEL_SPIDER(.name = "s", .allowed_domains = CREEL_LIST("127.0.0.1"),
                         .callbacks = CREEL_CALLBACKS(page));
        """
        log = self.run_spider(spider, self.url, resolve="elsewhere.test=127.0.0.1").stderr
        for part in "no item was stored", 'Never matched in this run: ".card"', "(offsite): 1":
            self.assertIn(part, log)
        self.server.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /", content_type=None)
        log = self.crawl(self.url, "--fresh", robots=True, status=1).stderr
        self.assertIn("robots.txt forbids them", log)
