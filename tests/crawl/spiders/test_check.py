"""`creel check`: what it finds, what it asks of servers, and how it reports."""

import csv
import json
import threading

from support.harness import QUICK, CrawlTest, setting_flags
from support.server import Reply, page, redirect

PNG = Reply(b"png", content_type="image/png")


class Check(CrawlTest):
    def setUp(self):
        super().setUp()
        self.other = self.serve()
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()
        self.env["TMPDIR"] = str(self.scratch)

    def begin(self, *words, **settings):
        flags = setting_flags({**QUICK, "retry_wait": "1ms", **settings})
        return self.start("check", self.server.url(), *flags, *words)

    def report(self, *words, status=1, **settings):
        """The rows, by their URL without the site's origin."""
        lines = self.begin("--format", "jsonl", *words, **settings).wait(status).stdout.splitlines()
        rows = {row["url"].removeprefix(self.server.url("")): row for row in map(json.loads, lines)}
        self.assertEqual(len(rows), len(lines))
        return rows

    def methods(self, server, path):
        return [request.method for request in server.received(path)]

    def test_a_sound_site_passes_and_leaves_no_file(self):
        self.server.routes.update({
            "/": page('<img src=a.png><img src=""><link rel=preconnect href=/none>'
                      '<template><a href="/{{x}}"></a></template>',
                      links=["/a", "mailto:a@example.com", "javascript:go()", "", "b.pdf#page=2"]),
            "/a": page(links=["/"]), "/a.png": PNG, "/b.pdf": PNG})
        result = self.begin().wait(0)
        self.assertEqual(result.stdout, "")
        self.assertIn("on 2 pages: 0 broken, 0 unchecked", result.stderr)
        self.assertEqual(self.methods(self.server, "/b.pdf"), ["HEAD"])
        self.assertEqual(list(self.folder.rglob("*")), [self.scratch])

    def test_each_kind_of_link_is_checked(self):
        self.server.routes.update({
            "/": page('<link rel=stylesheet href=s.css><script src=s.js></script>'
                      '<img src=ok.png srcset="ok.png 1x,w,2.png 2x, 3.png, ok.png" alt=Logo>'
                      '<iframe src=/frame></iframe><iframe src=/f></iframe>'
                      '<video src=v.mp4></video>'
                      '<a href=r.pdf>The <b>report</b></a><a href="http://a b/">typo</a>'),
            "/frame": page(links=["/r.pdf#page=3"]), "/ok.png": PNG})
        rows = self.report()
        self.assertEqual({url: row["kind"] for url, row in rows.items()}, {
            "/s.css": "stylesheet", "/s.js": "script", "/w,2.png": "image", "/3.png": "image",
            "/f": "frame", "/v.mp4": "media", "/r.pdf": "link", "http://a b/": "link"})
        self.assertEqual(rows["/r.pdf"], {
            "url": self.server.url("/r.pdf"), "result": "broken", "cause": "HTTP 404",
            "status": 404, "kind": "link", "text": "The report",
            "pages": [self.server.url(), self.server.url("/frame")]})
        self.assertEqual(rows["/3.png"]["text"], "Logo")
        self.assertEqual(rows["http://a b/"]["cause"], "not a valid URL")

    def test_a_page_that_is_named_like_a_file_is_crawled(self):
        self.server.routes.update({"/": page(links=["/tags/vue.js#none", "/a.png"]), "/a.png": PNG,
                                   "/tags/vue.js": page(links=["/gone"])})
        self.assertEqual(set(self.report()), {"/tags/vue.js#none", "/gone"})
        self.assertEqual(self.methods(self.server, "/a.png"), ["HEAD"])

    def test_anchors_are_looked_for_where_a_link_ends(self):
        sound = ["#here", "#top", "#", "/a#one", "/a#old", "/a#caf%C3%A9", "/a#café", "/a#/route",
                 "/a#one:~:text=x", "/moved#one", "/q?b=2&a=1#q", "/q?a=1&b=2#q"]
        broken = ["/#gone", "/a#One", "/moved#two", self.other.url("/x#no")]
        self.server.routes.update({
            "/": page("<p id=here>", links=[*sound, *broken, self.other.url("/x#yes")]),
            "/a": page("<p id=one><a name=old></a><p id=café>"), "/moved": redirect("/a"),
            "/q": page("<p id=q>")})
        self.other.routes["/x"] = page("<p id=yes>", links=["/deeper"])
        rows = self.report()
        self.assertCountEqual(rows, broken)
        self.assertEqual({row["cause"] for row in rows.values()}, {"the page has no such anchor"})
        self.assertEqual(self.other.targets(), ["/x"])

    def test_a_link_to_where_a_redirect_has_ended_is_judged(self):
        self.server.routes.update({"/": page(links=["/old"]), "/old": redirect("/new"),
                                   "/new": page(links=["/last"]), "/last": page(links=["/new#no"])})
        self.assertEqual(list(self.report("--unchecked")), ["/new#no"])

    def test_other_sites_are_asked_once_with_head_and_then_with_get(self):
        links = [self.other.url(path) for path in ("/ok", "/405", "/404", "/rude", "/big.zip")]
        self.server.routes.update({"/": page(links=[*links, "/a"]), "/a": page(links=links)})

        def refusing(refusal, answer=page(links=["/deeper"])):
            return lambda request: refusal if request.method == "HEAD" else answer

        self.other.routes.update({
            "/ok": page(), "/405": refusing(Reply(status=405)), "/404": refusing(Reply(status=404)),
            "/rude": refusing(Reply(raw=b"HTTP/1.1 2", close=True)),
            "/big.zip": refusing(Reply(status=403), Reply(bytes(5 << 20)))})
        self.assertEqual(self.report("--unchecked", status=0), {})
        self.assertEqual(self.methods(self.other, "/ok"), ["HEAD"])
        self.assertEqual(self.methods(self.other, "/405"), ["HEAD", "GET"])
        self.assertEqual(self.other.hits("/deeper"), 0)

    def test_busy_servers_are_retried_and_dead_ones_are_broken(self):
        dead = self.serve()
        dead.stop()
        self.server.routes["/"] = page(links=[self.other.url("/busy"), "/down", dead.url()])
        self.server.routes["/down"] = Reply(status=500)
        self.other.routes["/busy"] = [Reply(status=429), Reply(status=502), page()]
        rows = self.report(retries=None)
        self.assertCountEqual(rows, ["/down", dead.url()])
        self.assertEqual(self.server.hits("/down"), 3)
        self.assertIsNone(rows[dead.url()]["status"])

    def test_what_robots_txt_forbids_is_unchecked(self):
        self.server.routes["/"] = page(links=[self.other.url("/private")])
        self.other.routes["/robots.txt"] = "User-agent: *\nDisallow: /private"
        result = self.begin(robots=True).wait(0)
        self.assertIn(f"unchecked: {self.other.url('/private')} (robots.txt", result.stderr)
        (row,) = self.report("--unchecked", status=0, robots=True).values()
        self.assertEqual(row["result"], "unchecked")
        self.assertEqual(self.other.hits("/private"), 0)

    def test_a_check_that_saw_no_page_fails(self):
        self.assertEqual(self.report()["/"]["pages"], [])
        self.server.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
        self.assertIn("-s robots=false", self.begin(robots=True).wait(1).stderr)

    def test_the_site_that_a_start_url_redirects_to_is_crawled(self):
        self.server.routes["/"] = redirect(self.other.url())
        self.other.routes.update({"/": page(links=["/a"]), "/a": page(links=["/b"])})
        self.assertEqual(list(self.report()), [self.other.url("/b")])

    def test_ignoring_and_permanent_redirects(self):
        self.server.routes.update({
            "/": page(links=["/skip/1", "/403", "/500", "/301", "/302", self.other.url("/x")]),
            "/403": Reply(status=403), "/500": Reply(status=500), "/301": redirect("/302", 301),
            "/302": redirect("/")})
        rows = self.report("--ignore", "/skip/", "--ignore-status", "403,5xx", "--no-external",
                           "--redirects", status=0)
        self.assertEqual({url: row["cause"] for url, row in rows.items()},
                         {"/301": f"moved permanently to {self.server.url('/302')}"})
        self.assertEqual((self.server.hits("/skip/1"), self.other.targets()), (0, []))
        self.assertEqual(self.report("--ignore-status", "all", "--no-external", status=0), {})
        self.assertIn("--ignore:", self.begin("--ignore", "(").wait(2).stderr)
        self.assertIn("5xx", self.begin("--ignore-status", "40").wait(2).stderr)

    def test_csv_guards_formulas_unless_it_is_raw(self):
        self.server.routes["/"] = "<a href=/gone>=1+1</a>"
        self.assertIn(",'=1+1,", self.begin("--format", "csv").wait(1).stdout)
        self.assertIn(",=1+1,", self.begin("--format", "csv", "--raw").wait(1).stdout)

    def test_headers_stay_with_the_site(self):
        self.server.routes.update({"/": page(links=[self.other.url("/x"), "/out"]),
                                   "/out": redirect(self.other.url("/y"))})
        self.other.routes.update({"/x": page(), "/y": page()})
        self.begin(robots=True, headers=["Authorization: Bearer sesame", "X-Pass: sesame"]).wait(0)
        self.assertCountEqual(self.other.targets(), ["/robots.txt", "/x", "/y"])
        self.assertNotIn("sesame", str([request.headers for request in self.other.requests]))
        self.assertEqual({request.header("X-Pass") for request in self.server.requests}, {"sesame"})

    def test_text_from_a_page_stays_text(self):
        self.server.routes["/"] = page('<a href=/x>=1+\x1b[2J\u009b</a>')
        text = self.begin().wait(1).stdout
        self.assertIn(f'/x\n    HTTP 404\n    link on {self.server.url()}: "=1', text)
        self.assertNotRegex(text, "[\x1b\u009b]")
        (row,) = csv.DictReader(self.begin("--format", "csv").wait(1).stdout.splitlines())
        self.assertEqual((row["url"], row["text"][:2]), (self.server.url("/x"), "'="))

    def test_an_interrupted_check_leaves_no_file(self):
        self.server.routes["/"] = Reply(hold=threading.Event())
        running = self.begin()
        self.wait_until(lambda: self.server.hits("/"))
        self.assertNotIn("resume", running.stop().stderr)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_killed_check_resumes_to_the_same_report(self):
        release = threading.Event()
        self.server.routes.update({"/": page(links=["/gone", "/403", "/slow#no"]),
                                   "/403": Reply(status=403), "/slow": Reply("<p>", hold=release)})
        running = self.begin("--db", self.db, "--ignore-status", "403")
        self.wait_until(lambda: self.count("creel_requests", "state = 'done'") == 3)
        running.kill()
        release.set()
        resumed = self.creel("resume", self.db, status=1).stdout
        self.assertEqual([line for line in resumed.splitlines() if line.startswith("broken")],
                         [f"broken: {self.server.url(path)}" for path in ("/gone", "/slow#no")])
        self.assertEqual(self.begin("--db", self.db, "--ignore-status", "403").wait(1).stdout,
                         resumed)
        self.assertEqual(self.server.hits("/"), 1)
        self.server.routes.update({"/gone": page(), "/403": page(), "/slow": page("<p id=no>")})
        self.assertEqual(self.report("--db", self.db, "--again", status=0), {})
