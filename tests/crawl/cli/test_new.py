"""`creel new`: every template runs as it is written, and no name or URL breaks it."""

import shutil
import unittest

from support.harness import CREEL, CrawlTest
from support.server import Reply, json_reply, page


class Templates(CrawlTest):
    def run_template(self, template, *words, path="/", **options):
        self.creel("new", "mine", self.server.url(path), "--template", template)
        result = self.run_spider(self.folder / "mine.c", *words, **options)
        self.assertNotIn("mine.c:", result.stderr)  # the compiler has nothing to say
        return result

    def headings(self):
        return self.column("SELECT heading FROM page ORDER BY 1")

    def test_basic_stays_on_its_host(self):
        self.server.routes.update({
            "/": page("<h1>Home</h1>", links=["/a", self.server.url("/x", host="other.test")]),
            "/a": page("<h1>A</h1>")})
        self.run_template("basic", resolve="other.test=127.0.0.1")
        self.assertEqual(self.headings(), ["A", "Home"])
        self.assertEqual(self.server.hits("/x"), 0)

    def test_rules_pass_through_lists(self):
        self.server.routes.update({
            "/": page(links=["/list/2", "/logout"]),
            "/list/2": page("<h1>List</h1>", links=["/lamp"]), "/lamp": page("<h1>Lamp</h1>")})
        self.run_template("rules")
        self.assertEqual(self.headings(), ["Lamp"])
        self.assertEqual(self.server.hits("/logout"), 0)

    def test_sitemap_is_found_from_the_home_page(self):
        self.server.fallback = Reply("<h1>Gone</h1>", 404)
        self.server.routes.update({
            "/": page(), "/a": page("<h1>A</h1>"),
            "/robots.txt": Reply(f"Sitemap: {self.server.url('/map')}", content_type="text/plain"),
            "/map": Reply(f"<urlset><url><loc>{self.server.url('/a')}</loc>"
                          "<lastmod>2020-01-02</lastmod></url></urlset>", content_type="text/xml")})
        self.run_template("sitemap")
        self.assertEqual(self.rows("SELECT heading, substr(changed, 1, 10) FROM page"),
                         [("A", "2020-01-02")])
        self.assertEqual(self.rows("SELECT message FROM creel_errors"), [])

    def test_api_pages_through(self):
        self.server.routes.update({
            "/api": json_reply({"results": [{"id": 1, "tags": ["a"]}], "next": "/api?page=2"}),
            "/api?page=2": json_reply([{"id": 2}])})
        self.run_template("api", path="/api")
        self.assertEqual(self.rows("SELECT id, tags FROM record ORDER BY 1"),
                         [(1, '["a"]'), (2, None)])
        self.assertEqual(self.server.requests[0].header("accept"), "application/json")

    def test_login_keeps_its_session_and_reports_a_refusal(self):
        form = page("<form action=/in method=post><input type=hidden name=csrf value=7>"
                    "<input name=username><input name=password type=password></form>")
        welcome = Reply("<h1>Home</h1><a href=/orders>o</a><a href=/log-out>x</a>",
                        headers={"Set-Cookie": "session=1"})
        right = {"csrf": "7", "username": "ada", "password": "open sesame"}
        self.server.routes.update({
            "/": form, "/in": lambda request: welcome if request.form == right else form,
            "/orders": lambda request: f"<h1>{request.header('cookie')}</h1>"})
        login = ["-a", "user=ada", "--secret", "password=WORD"]
        self.run_template("login", *login, env={"WORD": "open sesame"})
        self.assertEqual(self.headings(), ["Home", "session=1"])
        self.assertEqual(self.server.hits("/log-out"), 0)
        refused = self.run_spider(self.folder / "mine.c", "--fresh", *login, status=1,
                                  env={"WORD": "guess"})
        self.assertIn("the login was refused", refused.stderr)


class Files(CrawlTest):
    def test_an_odd_name_and_url_work_in_the_commands_that_it_prints(self):
        target = "/a*/b?q=\\n??/%s"
        self.server.routes["/a*/b"] = page("<h1>Odd</h1>")
        name = "-é \"it's\" \\ ??) %n"
        printed = self.creel("new", "--", name + ".c", self.server.url(target)).stdout
        script = printed.partition("Next:\n")[2].replace("  creel ", '"$0" ')
        result = self.creel("-ec", script, CREEL, program=["sh"])
        self.assertNotIn("warning", result.stderr)
        self.assertIn(target, self.server.targets())
        self.assertEqual(self.column("SELECT heading FROM page", db=f"{name}.db"), ["Odd"])

    def test_without_a_url_the_spider_asks_for_one(self):
        self.assertIn("creel run mine.c URL", self.creel("new", "mine").stdout)
        self.assertIn("no start URLs", self.creel("run", "mine.c", status=2).stderr)

    def test_nothing_is_replaced(self):
        spider, flags = self.write("mine.c", "mine"), self.write("compile_flags.txt", "-DMINE")
        self.assertIn("exists already", self.creel("new", "mine", status=1).stderr)
        self.assertIn("needs the line -I", self.creel("new", "other").stdout)
        self.assertEqual((spider.read_text(), flags.read_text()), ("mine", "-DMINE"))

    def test_bad_input_writes_nothing(self):
        for words, status, cause in [
            ([""], 2, "needs a name"), (["a\nb"], 2, "control codes"),
            (["a", "ftp://a.test/"], 2, "not an http"), (["http://a.test/"], 2, "name the spider"),
            (["a", "http://ada:word@a.test/"], 2, "password"), (["a", "-t", "x"], 2, "basic"),
            (["missing/a"], 1, "cannot write missing/a.c"),
        ]:
            self.assertIn(cause, self.creel("new", *words, status=status).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    @unittest.skipUnless(shutil.which("clangd"), "clangd is not installed")
    def test_clangd_understands_it(self):
        (self.folder / "spiders").mkdir()
        self.creel("new", "spiders/mine")
        result = self.creel("--check=spiders/mine.c", "--check-lines=1", program=["clangd"])
        self.assertIn(" 0 errors", result.stderr)
