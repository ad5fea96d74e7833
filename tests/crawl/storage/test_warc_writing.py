"""What `warc` puts in an archive, byte for byte."""

import gzip
import random

from support.archives import ArchiveTest, digest
from support.fleet import FleetTest, Turnstile
from support.http2 import Http2Server
from support.server import Reply, page, redirect

LOGIN = r"""
#include <string.h>

static void parse(creel_response *res)
{
    creel_request *req = creel_request_new(res, "/login");
    const char *password = creel_arg(creel_response_crawl(res), "pass");
    const char *body = creel_format("user=me&pass=%s", password);

    creel_request_set_method(req, "POST");
    creel_request_set_body(req, "text/plain", body, strlen(body));
    creel_request_set_header(req, "X-Api-Key", "key-from-a-page");
    creel_await_response(creel_fetch(req));
    creel_await_response(creel_fetch(creel_request_new(res, "/account")));
}

CREEL_SPIDER(.name = "login", .callbacks = CREEL_CALLBACKS(parse));
"""


class Writing(ArchiveTest):
    def test_records_hold_the_bytes_that_crossed_the_wire(self):
        body = gzip.compress(b"<title>Packed</title>")
        head = (b"HTTP/1.1 200 Quite Fine\r\nzeta:  1 \r\nSET-cookie: a=b; Path=/\r\nAlpha:2\r\n"
                b" folded\r\ncontent-type: text/html\r\nContent-Encoding: gzip\r\n"
                b"%s: chunked\r\n\r\n")
        chunks = b"5\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (body[:5], len(body) - 5, body[5:])
        self.server.routes["/"] = Reply(
            raw=b"HTTP/1.1 103 Early\r\n\r\n" + head % b"Transfer-Encoding" + chunks)
        self.crawl(self.server.url("/#part"), warc=self.warc)
        _, sent, got = self.records()
        exact = head % b"X-Archive-Orig-Transfer-Encoding" + body
        # Recent versions of libcurl join a folded line before Creel sees it.
        self.assertIn(got.block, (exact, exact.replace(b"\r\n folded", b" folded")))
        lines = [f"{name}: {value}\r\n" for name, value in self.server.requests[0].header_list]
        self.assertEqual(sent.block.decode(), f"GET / HTTP/1.1\r\n{''.join(lines)}\r\n")
        self.assertEqual((got.url, got.fields["WARC-IP-Address"]), (self.server.url(), "127.0.0.1"))
        self.assertEqual(self.rows("SELECT request, request_offset, digest FROM creel_archive"),
                         [(1, sent.offset, digest(body))])
        self.assertEqual(self.column("SELECT title FROM page"), ["Packed"])

    def test_http2_is_written_as_http1_text(self):
        trusted = self.authority()
        two = Http2Server(trusted.context())
        self.addCleanup(two.stop)
        self.crawl(two.url("/a"), warc=self.warc, ca_file=trusted.ca_file)
        _, sent, got = self.records()
        self.assertTrue(sent.block.startswith(b"GET /a HTTP/1.1\r\n"), sent.block)
        self.assertEqual(got.block, b"HTTP/1.1 200 \r\ncontent-type: text/html\r\n"
                                    b"content-length: 18\r\n\r\n<title>Two</title>")
        self.assertEqual(got.fields["WARC-Protocol"], "h2")

    def test_a_proxy_leaves_neither_its_address_nor_its_login(self):
        self.server.routes["/"] = page()
        self.crawl("http://shop.test/", warc=self.warc,
                   proxy=self.server.url("").replace("//", "//me:opensesame@"))
        _, sent, got = self.records()
        self.assertIn(b"Proxy-Authorization: ***\r\n", sent.block)
        self.assertNotIn("WARC-IP-Address", got.fields)

    def test_hops_errors_tries_and_robots_are_all_there(self):
        self.server.routes.update({
            "/": page(links=["/old", "/gone", "/busy"]), "/old": redirect("/new"), "/new": page(),
            "/busy": [Reply(status=503), page()], "/robots.txt": "User-agent: *\nAllow: /"})
        self.crawl(self.server.url(), warc=self.warc, robots=True, retries=1, retry_wait="1ms")
        self.assertCountEqual(
            [(record.path, record.status) for record in self.answers()],
            [("/robots.txt", 200), ("/", 200), ("/old", 302), ("/new", 200), ("/gone", 404),
             ("/busy", 503), ("/busy", 200)])
        self.assertEqual(self.column("SELECT url FROM creel_archive WHERE is_inner"),
                         [self.server.url("/robots.txt")])

    def test_two_ways_to_a_page_archive_it_once(self):
        self.server.routes.update({"/": page(links=["/a", "/b"]), "/a": redirect("/c"),
                                   "/b": redirect("/c"), "/c": page("here")})
        self.crawl(self.server.url(), warc=self.warc)
        self.assertCountEqual([record.path for record in self.answers()], ["/", "/a", "/b", "/c"])
        self.assertEqual(self.count("creel_archive", "url GLOB '*/c'"), 2)

    def test_a_page_that_is_also_a_frame_is_there_once(self):
        self.server.routes.update({"/": page("<iframe src=/a></iframe>", links=["/a"]),
                                   "/a": page("here")})
        self.crawl(self.server.url(), "--assets", warc=self.warc)
        self.assertCountEqual([record.path for record in self.answers()], ["/", "/a"])

    def test_downloaded_files_and_large_pages_are_whole(self):
        large = random.Random(1).randbytes(5 << 20)
        self.server.routes.update({
            "/": page('<img src="/large.png"><img src="/small.png">', links=["/long"]),
            "/large.png": Reply(large, content_type="image/png"), "/long": page("x" * (5 << 20)),
            "/small.png": Reply(b"small", content_type="image/png")})
        self.crawl(self.server.url(), "--field", "photos:list=img::attr(src)", warc=self.warc,
                   files="photos")
        payloads = {record.path: digest(record.payload) for record in self.answers()}
        self.assertEqual(payloads["/large.png"], digest(large))
        self.assertEqual(payloads["/small.png"], digest(b"small"))
        self.assertEqual(payloads["/long"], digest(self.server.routes["/long"].body.encode()))

    def test_a_cut_body_is_marked(self):
        self.server.routes.update({
            "/": page(links=["/told", "/endless", "/broken"]), "/told": "x" * 5000,
            "/endless": Reply(chunks=[b"y" * 600] * 9), "/broken": Reply("z" * 500, cut=100)})
        self.crawl(self.server.url(), warc=self.warc, max_body=1000, outage_limit=0, status=None)
        marks = {record.path: record.fields.get("WARC-Truncated") for record in self.answers()}
        self.assertEqual(marks, {"/": None, "/told": "length", "/endless": "length",
                                 "/broken": "disconnect"})
        self.assertEqual(self.record("response", "/broken").payload, b"z" * 100)

    def test_a_body_that_times_out_is_marked(self):
        self.server.routes["/"] = Reply("z" * 500, cut=100, stall=True)
        self.crawl(self.server.url(), warc=self.warc, stall_timeout=3, outage_limit=0, status=1)
        (got,) = self.answers()
        self.assertEqual((got.fields["WARC-Truncated"], got.payload), ("time", b"z" * 100))

    def test_answers_from_the_cache_are_not_archived(self):
        self.server.routes.update({"/": page(links=["/a"]), "/a": page()})
        self.crawl(self.server.url(), warc=self.warc, cache=True)
        self.crawl(self.server.url(), "--again", warc=self.warc, cache=True)
        self.assertEqual(self.count("creel_requests", "state = 'done'"), 4)
        self.assertEqual((len(self.answers()), len(self.server.requests)), (2, 2))

    def test_a_new_file_begins_at_the_size(self):
        self.server.routes["/"] = page(links=[f"/{n}" for n in range(20)])
        self.server.fallback = lambda asked: page(random.Random(asked.path).randbytes(999).hex())
        self.crawl(self.server.url(), warc=self.warc, warc_max_size=8000)
        self.assertEqual(len(self.answers()), 21)
        self.assertGreater(len(self.files()), 4)
        self.assertLessEqual(max(file.stat().st_size for file in self.files()), 8000)

    def test_a_folder_that_cannot_be_made_is_named(self):
        self.write("archive", "a file")
        result = self.crawl(self.server.url(), warc=self.warc, status=1)
        self.assertIn(f"{self.warc}: Not a directory", result.stderr)
        self.assertEqual(self.server.requests, [])


class Passes(ArchiveTest):
    def setUp(self):
        super().setUp()
        start = page(links=["/news"])
        start.headers = {"ETag": '"1"'}
        self.server.routes.update({
            "/": lambda request: Reply(status=304) if request.header("If-None-Match") else start,
            "/news": [page("one"), page("two"), page("three")]})
        self.crawl(self.server.url(), warc=self.warc, store_bodies=True)
        self.first = self.record("response", "/")

    def again(self, **settings):
        self.crawl(self.server.url(), "--again", **{"warc": self.warc, **settings})

    def test_an_unchanged_payload_is_a_revisit_of_its_first_record(self):
        self.again(store_bodies=True)
        self.again()
        self.assertCountEqual([(r.path, r.kind) for r in self.answers()],
                              [("/", "response"), *[("/", "revisit")] * 2,
                               *[("/news", "response")] * 3])
        for revisit in self.records("revisit"):
            self.assertEqual(revisit.block + self.first.payload, self.first.block)
            self.assertEqual(revisit.fields["WARC-Profile"],
                             "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest")
            for own, theirs in [("Refers-To", "Record-ID"), ("Refers-To-Target-URI", "Target-URI"),
                                ("Refers-To-Date", "Date"), ("Payload-Digest", "Payload-Digest")]:
                self.assertEqual(revisit.fields[f"WARC-{own}"], self.first.fields[f"WARC-{theirs}"])

    def test_a_new_folder_is_complete_by_itself(self):
        self.first.file.unlink()
        self.warc = self.folder / "second"
        self.again()
        self.assertEqual(self.records("revisit"), [])
        self.assertEqual(len(self.records("response")), 2)

    def test_prune_keeps_what_revisits_need_and_deletes_no_file(self):
        self.again()
        self.again()
        files = self.files()
        self.creel("prune", self.db, "--keep", 1)
        self.assertEqual(self.files(), files)
        self.assertCountEqual(self.rows("SELECT pass, type, file FROM creel_archive"), [
            (1, "response", str(files[0])), (3, "revisit", str(files[2])),
            (3, "response", str(files[2]))])
        files[1].unlink()
        self.again()
        self.assertEqual(self.count("creel_archive", "pass = 4 AND type = 'revisit'"), 2)

    def test_fresh_keeps_the_old_files_and_says_so(self):
        result = self.crawl(self.server.url(), "--fresh", warc=self.warc)
        self.assertIn("archive of another crawl", result.stderr)
        self.assertEqual((len(self.records("response")), self.count("creel_archive")), (4, 2))


class Secrets(ArchiveTest):
    HIDDEN = [b"hunter2-hunter2", b"session-token", b"key-from-a-page", b"bWU6b3BlbnNlc2FtZQ"]

    def log_in(self, **settings):
        self.server.routes.update({
            "/": page(), "/login": Reply(headers={"Set-Cookie": "id=session-token; Path=/"}),
            "/account": Reply(gzip.compress(b"yours is hunter2-hunter2"),
                              headers={"Content-Encoding": "gzip"})})
        url = self.server.url().replace("//", "//me:opensesame@")
        self.run_spider(LOGIN, url, "--secret", "pass=PASS",
                        env={"PASS": "hunter2-hunter2"}, warc=self.warc, **settings)
        self.assertEqual(self.server.requests[-1].header("Cookie"), "id=session-token")
        for hidden in b"hunter2-hunter2", b"opensesame":
            self.assertNotIn(hidden, self.db.read_bytes())
        return b"".join(gzip.decompress(file.read_bytes()) for file in self.files())

    def test_credentials_cookies_and_secrets_are_masked(self):
        text = self.log_in()
        self.assertEqual([hidden for hidden in self.HIDDEN if hidden in text], [])
        sent = self.record("request", "/login")
        self.assertEqual(sent.payload, b"user=me&pass=***")
        self.assertIn(b"Content-Length: 16\r\n", sent.block)
        self.assertIn(b"Authorization: ***\r\n", sent.block)
        self.assertIn(b"Set-Cookie: id=***; Path=/\r\n", self.record("response", "/login").block)
        self.assertEqual(self.record("response", "/login").fields["Creel-Masked"], "headers")
        self.assertNotIn("Creel-Masked", self.record("response", "/").fields)
        echo = self.record("response", "/account")
        self.assertEqual((echo.payload, echo.fields["Creel-Masked"]), (b"yours is ***", "payload"))
        self.assertNotIn(b"\nContent-Encoding", echo.block)

    def test_requests_that_were_masked_are_answered_from_the_archive(self):
        self.server.routes["/key"] = page()
        spider = LOGIN.replace('"/account"', 'creel_format("/key?k=%s", password)')
        self.log_in()
        for source in ["-s", f"warc={self.folder / 'b'}"], ["--from-warc", self.folder / "b"]:
            self.server.requests.clear()
            self.run_spider(spider, self.server.url().replace("//", "//me:opensesame@"), *source,
                            "--fresh", "--secret", "pass=PASS", env={"PASS": "hunter2-hunter2"})
            self.assertEqual(self.column("SELECT state FROM creel_requests"), ["done"])
            self.assertEqual(self.count("creel_errors"), 0)
            self.assertEqual(self.count("creel_stats", "name GLOB '*not in the archive'"), 0)
        self.assertEqual(self.server.requests, [])

    def test_a_secret_is_masked_in_a_compressed_body_that_was_cut(self):
        self.server.routes["/"] = Reply(gzip.compress(b"hunter2-hunter2" + b"x" * 900, 0), cut=99,
                                        headers={"Content-Encoding": "gzip"})
        self.run_spider(LOGIN, self.server.url(), "--secret", "pass=PASS", outage_limit=0,
                        env={"PASS": "hunter2-hunter2"}, warc=self.warc, status=None)
        self.assertEqual({record.payload[:4] for record in self.answers()}, {b"***x"})

    def test_a_setting_keeps_them_in_a_private_file(self):
        text = self.log_in(warc_secrets=True)
        self.assertEqual([hidden for hidden in self.HIDDEN if hidden not in text], [])
        self.assertEqual(self.files()[0].stat().st_mode & 0o777, 0o600)


class Workers(ArchiveTest, FleetTest):
    def test_workers_share_a_folder_and_their_rows_are_merged(self):
        self.start_redis()
        paths = [f"/{n}" for n in range(30)]
        routes = {"/": page(links=paths), **dict.fromkeys(paths, page())}
        self.server.fallback = turnstile = Turnstile(routes, 1)
        self.addCleanup(turnstile.allow)
        workers = [self.worker(name, self.server.url(), warc=self.warc, concurrency=2)
                   for name in "ab"]
        self.wait_until(lambda: self.sent_by("a") and self.sent_by("b"))
        turnstile.allow()
        for worker in workers:
            worker.wait()
        self.merge("a", "b")
        self.assertEqual(len(self.files()), 2)
        self.assertCountEqual([record.path for record in self.answers()], routes)
        self.assertEqual(self.count("creel_archive a JOIN creel_requests r ON r.id = request",
                                    "a.url = r.url"), 31)
