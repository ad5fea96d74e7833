"""--from-warc: crawls whose answers come from an archive."""

import gzip
import io
import random
import shutil
import unittest
import zipfile
from unittest import mock

from support.harness import CrawlTest
from support.server import Reply, page, redirect
from support.warc_records import answer, members, record, titled

SITE = "http://site.test"


def numbered(count):
    return [titled(f"{SITE}/{n}", f"P{n}") for n in range(count)]


def zipped(content, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("datapackage.json", "{}")
        archive.writestr("archive/data.warc.gz", content)
    return file.getvalue()


class ReadingTest(CrawlTest):
    def read(self, content, *words, name="a.warc.gz", **options):
        """With the default settings, and a proxy that would see any request."""
        if content is not None:
            self.write(name, content)
        result = self.crawl("--fresh", "--from-warc", name, *words, robots=None, retries=None,
                            autothrottle=None, proxy=self.server.url(""), **options)
        self.assertEqual(self.server.requests, [])
        return result

    def titles(self):
        return {url.removeprefix(SITE): title
                for url, title in self.rows("SELECT url, title FROM page")}


class Forms(ReadingTest):
    def test_every_form_gives_the_same_rows(self):
        records = numbered(3)
        plain = b"".join(records)
        with mock.patch.object(zipfile, "ZIP64_LIMIT", 10):
            large = zipped(members(records))
        forms = {"a.warc": plain, "a.warc.gz": members(records), "whole.gz": gzip.compress(plain),
                 "blocks.gz": members(plain[at:at + 70] for at in range(0, len(plain), 70)),
                 "mixed.gz": members([records[0], records[1] + records[2]]),
                 "1.1": plain.replace(b"WARC/1.0", b"WARC/1.1"),
                 "a.wacz": zipped(members(records)), "zip64.wacz": large}
        for name, content in forms.items():
            for start in [], [f"{SITE}/{n}" for n in range(3)]:
                with self.subTest(name, start=start):
                    self.assertNotIn("warning", self.read(content, *start, name=name).stderr)
                    self.assertEqual(self.rows("SELECT title, data FROM page ORDER BY 1"),
                                     [("P0", None), ("P1", None), ("P2", None)])

    @unittest.skipUnless(shutil.which("wget"), "there is no wget")
    def test_wgets_archive_gives_what_the_site_does(self):
        site = self.serve()
        site.routes.update({
            "/": page(title="Home", links=["/old", "/chunked", "/packed"]),
            "/old": redirect("/new"), "/new": page(title="New"),
            "/chunked": Reply(chunks=[b"<title>Chu", b"nked</title>"]),
            "/packed": Reply(gzip.compress(b"<title>Packed</title>"),
                             headers={"Content-Encoding": "gzip"})})
        self.creel("--no-config", "-qr", "--warc-file=a", site.url(), program=["wget"])
        query = "SELECT url, title, content_hash FROM page ORDER BY 1"
        self.crawl(site.url())
        live, asked = self.rows(query), len(site.requests)
        for start in [site.url()], []:
            self.read(None, *start)
            self.assertEqual((self.rows(query), len(live)), (live, 4))
        self.assertEqual(len(site.requests), asked)

    def test_creels_own_archive_gives_the_last_pass(self):
        site = self.serve()
        site.routes.update({"/": page(title="Same", links=["/old"]), "/old": redirect("/new"),
                            "/new": [page(title="First"), page(title="Second")]})
        for _ in range(2):
            self.crawl(site.url(), "--again", warc="archive")
        self.assertIn("revisit", self.column("SELECT type FROM creel_archive"))
        self.creel("export", self.db, "-o", "site.wacz")
        site.stop()
        self.db = self.folder / "read.db"
        for name in "archive", "site.wacz":
            for start in [site.url()], []:
                with self.subTest(name, start=start):
                    self.read(None, *start, name=name)
                    self.assertEqual(self.titles(),
                                     {site.url(): "Same", site.url("/new"): "Second"})

    def test_a_body_that_was_decoded_under_its_old_headers(self):
        headers = "Content-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked"
        self.read(members([record("response", SITE, answer(b"<title>A</title>\n", 200, headers))]))
        self.assertEqual(self.titles(), {"/": "A"})

    def test_a_record_larger_than_the_readers_buffers(self):
        noise = random.Random(1).randbytes(5_000_000).hex()
        self.read(members([titled(f"{SITE}/big", "Big", rest=f"<!--{noise}--><h1>End</h1>"),
                           *numbered(1)]), "--field", "h1=h1")
        self.assertEqual(self.rows("SELECT title, h1 FROM page ORDER BY 1"),
                         [("Big", "End"), ("P0", None)])


class Answers(ReadingTest):
    def test_a_url_that_is_not_there_is_skipped_and_counted(self):
        self.read(members([titled(SITE, "Home", rest="<a href=/gone></a><a href=/0#top></a>"),
                           *numbered(2)]), SITE, polite_by="address")
        self.assertEqual(self.titles(), {"/": "Home", "/0": "P0"})
        self.assertEqual(self.stats()["requests/dropped/not in the archive"], 1)

    def test_the_last_good_capture_wins(self):
        self.write("all/2.warc", titled(f"{SITE}/a", "Stale") + titled(f"{SITE}/b", "B"))
        self.write("all/10.warc", b"".join([
            record("response", f"{SITE}/a", answer(status=503)), titled(f"{SITE}/a", "Old"),
            titled(f"{SITE}/a", "New"), titled(f"{SITE}/a", "Cut", {"Truncated": "time"}),
            record("response", f"{SITE}/b", answer(status=503))]))
        self.write("all/notes.txt", "not an archive")
        for start in [], [f"{SITE}/a", f"{SITE}/b"]:
            self.read(None, *start, name="all")
            self.assertEqual(self.titles(), {"/a": "New", "/b": "B"})

    def test_revisits_find_their_payloads_in_other_files(self):
        self.write("all/1.warc", titled(f"{SITE}/a", "A", {"Payload-Digest": "sha1:A"})
                   + titled(f"{SITE}/b", "B", {"Record-ID": "<urn:b>"}) + titled(f"{SITE}/c", "C"))
        self.write("all/2.warc", b"".join([
            record("revisit", f"{SITE}/digest", answer(), {"Payload-Digest": "sha1:A"}),
            record("revisit", f"{SITE}/id", b"", {"Refers-To": "<urn:b>"}),
            record("revisit", f"{SITE}/uri", answer(), {"Refers-To-Target-URI": f"{SITE}/c"}),
            record("response", f"{SITE}/c", answer(status=304)),
            record("revisit", f"{SITE}/lost", answer(), {"Payload-Digest": "sha1:Z"})]))
        self.read(None, *(f"{SITE}/{path}" for path in ("digest", "id", "uri", "c", "lost")),
                  name="all")
        self.assertEqual(self.titles(), {"/digest": "A", "/id": "B", "/uri": "C", "/c": "C"})

    def test_posts_are_told_apart_by_their_bodies(self):
        def post(body):
            return record("request", SITE, b"POST / HTTP/1.1\r\n\r\n" + body,
                          {"Concurrent-To": f"<urn:{body.decode()}>"})

        self.write("a.warc", titled(SITE, "Get") + post(b"q=1")
                   + titled(SITE, "One", {"Record-ID": "<urn:q=1>"})
                   + titled(SITE, "Two", {"Record-ID": "<urn:q=2>"}) + post(b"q=2"))
        self.run_spider("""
            static void parse(creel_response *res)
            {
                CREEL_EACH(body, CREEL_LIST("q=1", "q=2")) {
                    creel_request *req = creel_request_new(res, "/");

                    creel_request_set_body(req, "text/plain", body, 3);
                    creel_request_set_save_path(req, body);
                    creel_await(creel_fetch(req));
                }
                creel_item_set_text(creel_emit(res, "page"), "title", creel_response_title(res));
            }
            CREEL_SPIDER(.name = "posts", .callbacks = CREEL_CALLBACKS(parse));
            """, "--from-warc", "a.warc", proxy=self.server.url(""))
        self.assertEqual(self.column("SELECT title FROM page"), ["Get"])
        self.assertEqual([(self.folder / name).read_text() for name in ("q=1", "q=2")],
                         ["<title>One</title>", "<title>Two</title>"])

    def test_a_spider_file_without_a_start_gets_every_page(self):
        self.write("a.warc", b"".join(numbered(2)))
        spider = self.write("s.yaml", "name: s\npages:\n  any:\n    items:\n"
                                      "      - {table: page, fields: {title: title}}\n")
        self.run_spider(spider, "--from-warc", "a.warc", proxy=self.server.url(""))
        self.assertEqual(self.column("SELECT title FROM page ORDER BY 1"), ["P0", "P1"])

    def test_the_setting_does_what_the_flag_does(self):
        self.write("a.warc", b"".join(numbered(2)))
        self.crawl(from_warc="a.warc", proxy=self.server.url(""))
        self.assertEqual(self.column("SELECT title FROM page ORDER BY 1"), ["P0", "P1"])

    def test_only_html_pages_are_started(self):
        self.read(members([
            *numbered(1), record("response", "dns:site.test", b"127.0.0.1"),
            record("response", f"{SITE}/a.png", answer(b"PNG", 200, "Content-Type: image/png")),
            record("response", f"{SITE}/gone", answer(status=404))]))
        self.assertEqual(self.states(), {f"{SITE}/0": "done"})

    def test_a_page_that_refreshes_is_a_page_too(self):
        self.read(members([titled(SITE, "A", rest="<meta http-equiv=refresh content='9;url=/b'>")]))
        self.assertEqual(self.titles(), {"/": "A"})

    def test_a_cut_compressed_body_is_read_if_it_is_marked_and_never_retried(self):
        cut = answer(gzip.compress(b"<title>A</title>" + b"x" * 900, 0)[:500], 200,
                     "Content-Type: text/html\r\nContent-Encoding: gzip")
        self.read(members([record("response", f"{SITE}/marked", cut, {"Truncated": "length"}),
                           record("response", f"{SITE}/broken", cut)]))
        self.assertEqual(self.titles(), {"/marked": "A"})
        self.assertEqual(self.count("creel_stats", "name = 'retries'"), 0)

    def test_max_body_holds_for_each_record(self):
        packed = answer(gzip.compress(b" " * 9000), 200, "Content-Encoding: gzip")
        self.read(members([*numbered(1), titled(f"{SITE}/a", "A", rest=" " * 2000),
                           titled(f"{SITE}/b", "B", rest=" " * 2_000_000),
                           record("response", f"{SITE}/c", packed)]), max_body=1000)
        self.assertEqual(self.titles(), {"/0": "P0"})
        self.assertEqual(self.count("creel_requests", "error LIKE '%max_body%'"), 3)

    def test_a_kill_loses_and_repeats_nothing(self):
        records = numbered(6000)
        for n in range(6):
            self.write(f"all/{n}.warc.gz", members(records[n::6]))
        running = self.start_crawl("--from-warc", "all", proxy=self.server.url(""))
        self.wait_until(lambda: self.count("page"))
        running.kill()
        self.creel("resume", self.db)
        self.assertEqual(self.rows("SELECT count(*), count(DISTINCT title) FROM page"),
                         [(6000, 6000)])
        self.assertEqual(self.server.requests, [])

    def test_a_finished_crawl_takes_the_pages_of_a_new_file(self):
        for n, content in enumerate(numbered(2)):
            self.write(f"all/{n}.warc", content)
            self.crawl("--from-warc", "all", proxy=self.server.url(""))
        self.assertEqual(self.column("SELECT title FROM page"), ["P0", "P1"])


class Damage(ReadingTest):
    def test_a_damaged_record_is_named_and_the_rest_is_read(self):
        plain = numbered(3)
        packed = [gzip.compress(each) for each in plain]
        cases = [("a.warc.gz", packed, lambda whole: whole[:40] + b"????" + whole[44:]),
                 ("a.warc.gz", packed, lambda whole: whole[:-8] + b"????" + whole[-4:]),
                 ("a.warc.gz", packed, lambda whole: whole[:50]),
                 ("a.warc.gz", packed, lambda whole: bytes(len(whole))),
                 ("a.warc", plain, lambda whole: whole[:-15]),
                 ("a.warc", plain, lambda whole: whole.replace(b"Length: ", b"Length: 9999")),
                 ("a.warc", plain, lambda whole: whole.replace(b"Length: ", b"Length: -"))]
        for number, (name, records, spoil) in enumerate(cases):
            for bad in range(3):
                with self.subTest(case=number, bad=bad):
                    before = b"".join(records[:bad])
                    content = before + spoil(records[bad]) + b"".join(records[bad + 1:])
                    said = self.read(content, name=name).stderr
                    self.assertIn(f"{name}, offset {len(before)}: ", said)
                    self.assertEqual(set(self.titles()), {f"/{n}" for n in range(3) if n != bad})

    def test_damage_is_also_told_when_there_are_start_urls(self):
        said = self.read(members(numbered(2))[:-20], f"{SITE}/0").stderr
        self.assertRegex(said, r"a.warc.gz, offset \d+: the file is cut off")
        self.assertEqual((self.titles(), self.stats()["warc/damaged"]), ({"/0": "P0"}, 1))

    def test_cut_off_containers_give_what_they_hold(self):
        for name, content in (("a.wacz", zipped(members(numbered(200)))),
                              ("a.warc.gz", gzip.compress(b"".join(numbered(200))))):
            with self.subTest(name):
                self.assertIn(f"{name}, offset", self.read(content[:-400], name=name).stderr)
                self.assertIn(len(self.titles()), range(100, 200))

    def test_what_is_no_archive_is_refused_before_a_file_is_made(self):
        self.write("empty/notes.txt", "")
        for name, content, words in (
                ("a.html", b"<title>WARC/1.0</title>", "a.html is not a WARC"),
                ("a.gz", gzip.compress(b"text"), "a.gz is not a WARC"),
                ("a.warc", b"", "a.warc is not a WARC"),
                ("a.wacz", zipped(b"x" * 99, zipfile.ZIP_DEFLATED), "unzip it"),
                ("missing", None, "cannot read missing"), ("empty", None, "holds no .warc")):
            with self.subTest(name):
                self.assertIn(words, self.read(content, name=name, status=1).stderr)
                self.assertFalse(self.db.exists())

    def test_an_archive_without_pages_is_an_error(self):
        said = self.read(members([record("warcinfo", "", b"")]), status=1).stderr
        self.assertIn("holds no HTML page", said)
