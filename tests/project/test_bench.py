"""The benchmarks run at a tiny scale, and their checks can fail."""

import contextlib
import io
import re
import shutil
import subprocess
import sys
import unittest

from bench import checks, compare, figures, jobs, nginx, sites
from bench.process import Wrong
from support.harness import BUILD, CREEL, ROOT, CrawlTest


@unittest.skipUnless(all(map(shutil.which, ["nginx", "time", "curl"])), "needs nginx, time, curl")
class Benchmark(CrawlTest):
    def script(self, name, *words, status=0, **env):
        env = {"CREEL": str(CREEL), "CREEL_BUILD": str(BUILD), "PYTHONPATH": str(ROOT / "tests"),
               **env}
        program = [sys.executable, "-B", ROOT / "tests/bench" / name]
        return self.creel(*words, program=program, status=status, env=env).stdout

    def test_jobs_run_and_give_ratios(self):
        words = "shop tls slow one-page creel creel-serial creel-file bare-fetch --rounds 1"
        text = self.script("run.py", *words.split(), "--scale=0.004")
        self.assertEqual(re.findall(r"(?m)^  creel +(?:[\d,]+ +){3}1.00x +(\d+)", text),
                         ["42", "42", "21"])
        self.assertEqual(text.count("HTTP/2.0"), 2)
        for figure in ("against bare-fetch", "without .parallel", "a spider file", "loop thread",
                       "against curl"):
            self.assertIn(figure, text)

    @unittest.skipUnless(sites.MANUAL.is_dir(), "needs python3-doc")
    def test_the_archiving_job_runs(self):
        text = self.script("run.py", "warc", "creel", "--rounds=1", "--scale=0.001")
        self.assertRegex(text, r"creel: the archive's size +[1-9]")

    def test_says_what_is_not_here(self):
        text = self.script("run.py", "real", "parse", "scrapy", CREEL_VECTORS="none", PEERS="none")
        self.assertEqual(text.count("skipped: there are no pages in none/pages"), 2)
        self.assertIn("left out: scrapy", text)
        text = self.script("run.py", "slow", "creel-serial", "--scale=0.001")
        self.assertIn("skipped: this job is only for creel, ", text)

    def test_a_crawler_that_does_nothing_fails_both_benchmarks(self):
        idle = shutil.which("true")
        self.assertIn("WRONG", self.script("run.py", "slow", "--scale=0.001", CREEL=idle, status=1))
        self.assertIn("WRONG", self.script("scale.py", "throughput", CREEL=idle, status=1))

    def test_scale_cases_run(self):
        text = self.script("scale.py", "--shrink", 3, "queue-1m", "throughput", "connections")
        self.assertRegex(text, r"peak memory with 1,000 queued +[\d.]+ MB +met")
        self.assertIn("1,111 pages", text)
        self.assertRegex(text, r"open at once +[1-5] ")

    def test_the_many_host_cases_run_without_saved_pages(self):
        if subprocess.run("unshare -r -n -m ip link set lo up", shell=True).returncode:
            self.skipTest("needs a network namespace")
        options = {"CREEL_VECTORS": "none", "PEERS": "none"}
        text = self.script("hosts.py", "https", "http", "million", "--scale=0.002", **options)
        self.assertIn("generated pages", text)
        self.assertRegex(text, r"creel +10 +50 ")
        self.assertRegex(text, r"bare-links +20 +95 ")
        self.assertRegex(text, r"speed on 2,000 hosts")
        self.assertIn("WRONG", self.script("hosts.py", "https", "--scale=0.002", status=1,
                                           CREEL=shutil.which("true"), **options))

    def test_a_wrong_value_or_a_lost_page_ends_the_job(self):
        with jobs.shop(self.folder, 0.002) as job:
            product = self.folder / "site/p/7.html"
            product.write_bytes(product.read_bytes().replace(b"0000007", b"7"))
            with self.assertRaisesRegex(Wrong, "creel: wrong values: 1, such as sku of /p/7.html"):
                compare.take_turns(["creel"], job, self.folder, 1)
            product.unlink()
            for crawler in "creel", "bare-fetch":
                with self.assertRaisesRegex(Wrong, "pages not fetched: 1, such as /p/7.html"):
                    compare.take_turns([crawler], job, self.folder, 1)

    def test_saved_pages_lead_nowhere_else(self):
        self.write("saved/index.json",
                   '[{"file": "a.html", "valid_utf8": false, "meta_charset": "iso-8859-1"}]')
        self.write("saved/a.html", b"<meta charset=latin1><title> Caf\xe9 &amp;\n\x80</title>"
                   b'<META HTTP-EQUIV="Refresh" content="0; url=/moved">'
                   b"<a href='HTTP://one.invalid/x'></a><a href=//two.invalid></a><a href=b.html>")
        with nginx.serve(self.folder, "root site;", hosts=2) as server:
            elsewhere = server.origins[1].removeprefix("http://")
            site = sites.build_real(self.folder / "site", 2, elsewhere, self.folder / "saved")
            self.assertEqual(site.pages["/1/own/a.saved.html"], {"title": "Café & €"})
            served = (self.folder / "site/1/own/a.saved.html").read_text("latin1")
            self.assertEqual(re.findall(r"//([^/]*)", served), [elsewhere] * 2)
            run = compare.measure("creel", jobs.Job(site, server, []), self.folder / "out")
        self.assertEqual((run.pages, run.faults), (3, []))

    def test_http2_carries_many_requests_at_once_on_one_connection(self):
        self.write("site/slow.html", "<title>Slow</title>" + "x" * 20_000)
        authority = self.authority()
        directives = "root site; limit_rate 16k; try_files /slow.html =404;"
        with nginx.serve(self.folder, directives, 1, authority.issue("127.0.0.1")) as server:
            urls = [f"{server.origins[0]}/{n}" for n in range(8)]
            self.crawl(*urls, ca_file=authority.ca_file)
            hits = server.hits()
        self.assertEqual(self.column("SELECT title FROM page"), ["Slow"] * 8)
        self.assertEqual({(hit.protocol, hit.connection) for hit in hits},
                         {("HTTP/2.0", hits[0].connection)})
        at_once = max(sum(one.at - one.seconds < hit.at <= one.at for one in hits) for hit in hits)
        self.assertGreaterEqual(at_once, 4)


class Checks(unittest.TestCase):
    site = sites.Site("links", ["/a.html"], pages={"/a.html": {"title": "A"}, "/b.html": None})

    def assert_fault(self, faults, fault):
        self.assertEqual([each.split(":")[0] for each in faults], [fault] if fault else [])

    def test_of_fetches(self):
        for paths, fault in (
            ("/a.html /b.html", None),
            ("/a.html", "pages not fetched"),
            ("/a.html /b.html /b.html", "pages fetched twice"),
            ("/a.html /b.html /c.html", "others fetched"),
        ):
            hits = [nginx.Hit(0, 200, path) for path in paths.split()]
            self.assert_fault(checks.fetch_faults(self.site, hits), fault)
        stray = [*hits[:2], nginx.Hit(0, 404, "/c.png")]
        self.assert_fault(checks.fetch_faults(self.site, stray), "links followed against the rule")

    def test_of_rows(self):
        right = {"url": "http://127.0.0.1/a.html", "title": "A"}
        for rows, fault in (
            ([right], None),
            ([], "pages not stored"),
            ([right, right], "pages stored twice"),
            ([right, {"url": "http://127.0.0.1/b.html"}], "others stored"),
            ([{**right, "title": None}], "wrong values"),
        ):
            self.assert_fault(checks.row_faults(self.site, rows), fault)

    def test_of_http2(self):
        right = nginx.Hit(0, 200, "/", 1, "HTTP/2.0", "gzip")
        for other, fault in (
            (right, None),
            (right._replace(protocol="HTTP/1.1"), "pages not sent by HTTP/2"),
            (right._replace(encoding="-"), "pages not gzipped"),
            (right._replace(connection=2), "2 connections, where one would do"),
        ):
            self.assert_fault(checks.http2_faults([right, other]), fault)

    def test_of_targets(self):
        with contextlib.redirect_stdout(io.StringIO()) as out:
            for value in 1.9, 2, 2.1:
                figures.show("figure", value, least=2)
                figures.show("figure", value, most=2)
        self.assertEqual(re.findall("met|MISSED", out.getvalue()),
                         ["MISSED", "met", "met", "met", "met", "MISSED"])
