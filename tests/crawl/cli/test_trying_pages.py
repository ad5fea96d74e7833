"""`creel select`, `creel shell` and `creel parse`: one page, as a crawl would see it."""

import gzip
import json
import os
import pty
import select
import subprocess
import termios
import threading

from support.harness import CREEL, PATIENCE, CrawlTest
from support.server import Reply, json_reply, page, redirect

LIST = "<h1> Two\n words </h1><a href=/a class=x>A</a><a name=top>B</a><a href=/c>C</a>"


class Select(CrawlTest):
    def select(self, *words, stdin=LIST, **options):
        return self.creel("select", "-", *words, stdin=stdin, **options).stdout

    def test_each_form_of_output(self):
        self.assertEqual(self.select("h1", "//a[@class]", "count(//a)"), "Two words\nA\n3\n")
        self.assertEqual(self.select("a", "--attr", "href"), "/a\n/c\n")
        self.assertEqual(self.select("a", "--html", "--first"), '<a href="/a" class="x">A</a>\n')
        self.assertEqual(self.select("--xpath", "html/body/h1"), "Two words\n")
        self.assertEqual(json.loads(self.select("a", "h1", "--json")),
                         {"a": ["A", "B", "C"], "h1": ["Two words"]})

    def test_json_keeps_the_types_of_values(self):
        self.assertEqual(json.loads(self.select("p", "--as", "number", "--json", stdin="<p>$1.5")),
                         {"p": [1.5]})
        found = self.select("table:", "page:status", "count(//td)", "--json", "--first",
                            stdin="<table><tr><th>A<tr><td>007")
        self.assertEqual(json.loads(found),
                         {"table:": {"A": "007"}, "page:status": 200, "count(//td)": "1"})

    def test_any_query_without_a_match_gives_status_1(self):
        self.assertEqual(json.loads(self.select("a", "h2", "--json", "--first", status=1)),
                         {"a": "A", "h2": None})
        self.assertEqual(self.select("h1", stdin="", status=1), "")

    def test_it_says_why_there_is_no_value(self):
        self.server.routes["/"] = redirect("/consent")
        self.server.routes["/consent"] = page("<img alt=Boots>")
        for words, why in ((["img", "--as", "url"], "no match gives a value of the type url"),
                           (["img", "--attr", "src"], "no match has the attribute src"),
                           (["h1", "--as", "url"], "nothing matches h1")):
            said = self.creel("select", self.server.url(), *words, status=1).stderr
            self.assertIn(why, said)
            self.assertIn(f"redirected to {self.server.url('/consent')}", said)

    def test_a_bad_query_is_refused_before_any_fetch(self):
        self.assertIn("position", self.creel("select", self.server.url(), "a[", status=2).stderr)
        self.assertEqual(self.server.requests, [])

    def test_control_codes_are_escaped(self):
        text = "a\x1b[2J\x9b\u202e\x7f\n\tb"
        self.assertEqual(self.select("p::text", stdin=f"<p>{text}"),
                         "a\\x1b[2J\\x9b\\u202e\\x7f\n\tb\n")
        printed = self.select("p::text", "--json", stdin=f"<p>{text}")
        self.assertTrue(printed[:-1].isprintable(), printed)
        self.assertEqual(json.loads(printed), {"p::text": [text]})

    def test_a_url_goes_through_the_middlewares_and_leaves_no_file(self):
        self.server.routes.update({"/": redirect("/b"), "/b": Reply(
            gzip.compress("<h1>茶壶</h1>".encode("gbk")), content_type="text/html; charset=gbk",
            headers={"Content-Encoding": "gzip"})})
        result = self.creel("select", self.server.url(), "h1", "-s", "user_agent=tester",
                            "-s", "store_bodies=true", "-s", "depth_limit=0")
        self.assertEqual(result.stdout, "茶壶\n")
        self.assertEqual(self.server.targets(), ["/robots.txt", "/", "/b"])
        self.assertEqual(self.server.requests[-1].header("user-agent"), "tester")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_page_that_cannot_be_had_names_the_cause(self):
        self.server.routes["/robots.txt"] = "User-agent: *\nDisallow: /private"
        for source, cause in [(self.server.url("/private"), "robots"),
                              (self.server.url("/gone"), "404"), ("gone.html", "No such file")]:
            self.assertIn(cause, self.creel("select", source, "body", status=1).stderr)
        self.assertEqual(self.creel("select", self.server.url("/gone"), "body",
                                    "-s", "allow_status=404").stdout, "Not found\n")

    def test_saved_files_are_read_by_their_type_and_charset(self):
        self.write("feed.XML", "<rss><link>inside</link></rss>")
        self.write("wide.html", "<meta http-equiv=refresh content='0;/x'><p>é".encode("utf-16"))
        self.write("old.html", b"<p>\xe9")
        self.assertEqual(self.creel("select", "feed.XML", "link").stdout, "inside\n")
        self.assertEqual(self.creel("select", "wide.html", "p").stdout, "é\n")
        old = self.creel("select", "old.html", "p", "--type", "text/html;charset=latin1")
        self.assertEqual(old.stdout, "é\n")


class Terminal:
    def __init__(self, test, *words):
        self.descriptor, far_end = pty.openpty()
        env = {**test.env, "TERM": "xterm", "LC_ALL": "C", "HOME": str(test.folder),
               "XDG_STATE_HOME": str(test.folder / "state")}
        self.process = subprocess.Popen(["setsid", "--ctty", CREEL, "shell", *words], env=env,
                                        cwd=test.folder, stdin=far_end, stdout=far_end,
                                        stderr=far_end)
        os.close(far_end)
        for cleanup in (lambda: os.close(self.descriptor), self.process.wait, self.process.kill):
            test.addCleanup(cleanup)
        self.test, self.unread = test, b""
        self.expect_prompt()

    def expect_prompt(self):
        """libedit shows the prompt before it leaves line mode, in which keys mean other things."""
        self.expect("creel> ")
        self.test.wait_until(lambda: not termios.tcgetattr(self.descriptor)[3] & termios.ICANON)

    def expect(self, text):
        while text.encode() not in self.unread:
            if not select.select([self.descriptor], [], [], PATIENCE)[0]:
                raise AssertionError(f"no {text!r} in {self.unread!r}")
            self.unread += os.read(self.descriptor, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def press(self, keys):
        os.write(self.descriptor, keys.encode())

    def type(self, keys, answer):
        self.press(keys)
        self.expect(answer)
        self.expect_prompt()


class Shell(CrawlTest):
    def test_commands_carry_on_after_errors_and_keep_cookies(self):
        self.server.routes.update({
            "/": Reply(LIST, headers={"Set-Cookie": "session=1", "X-Odd": "\x1b[2J"}),
            "/a": lambda request: json_reply({"sent": [request.header("cookie")]})})
        result = self.creel("shell", self.server.url(), stdin="\n".join([
            "a[", "outer", "fetch /gone", "outer //a[1]", "links /c", "headers", "help",
            "fetch a", "json /sent/0", "quit", "json"]))
        for shown in ['  1  <a href="/a" class="x">A</a>\n', f"  1  {self.server.url('/c')}\n",
                      "X-Odd: \\x1b[2J\n", "fetch LINK"]:
            self.assertIn(shown, result.stdout)
        self.assertTrue(result.stdout.endswith('\n"session=1"\n'), result.stdout)
        self.assertRegex(result.stderr, "bad CSS.*\n.*outer QUERY\n.*404")

    def test_links_has_the_frames_that_a_crawl_follows(self):
        saved = self.write("a.html", "<iframe src=http://a.test/inner></iframe>")
        self.assertIn("http://a.test/inner", self.creel("shell", saved, stdin="links\n").stdout)

    def test_long_answers_are_cut_until_all_is_asked_for(self):
        self.write("a.html", f"<p>x{'é' * 400}" + "<p>y" * 30)
        cut, whole = self.creel("shell", "a.html", stdin="p\nall").stdout.split("31 matches")
        self.assertIn(f"x{'é' * 149}...\n", cut)
        self.assertEqual((cut.count("  y\n"), whole.count("y\n")), (19, 30))
        self.assertIn("é" * 400, whole)

    def test_on_a_terminal_history_outlasts_the_run(self):
        self.write("a.html", "<p>café au lait<p>tea")
        first = Terminal(self, "a.html")
        first.type("p:contains(é)\r", "café au lait")
        first.type(f"fetch {self.server.url().replace('//', '//ada:sesame@')}\r", "404")
        first.press("\x04")
        self.assertEqual(first.process.wait(PATIENCE), 0)
        Terminal(self, "a.html").type("\x1b[A\r", "café au lait")
        self.assertNotIn("sesame", (self.folder / "state/creel/history").read_text())

    def test_ctrl_c_gives_up_a_fetch_and_keeps_the_page(self):
        never = threading.Event()
        self.addCleanup(never.set)
        self.server.routes.update({"/": LIST, "/slow": Reply(hold=never)})
        terminal = Terminal(self, self.server.url())
        for turn in (1, 2):
            terminal.press("fetch /slow\r")
            self.wait_until(lambda: self.server.hits("/slow") == turn)
            terminal.type("\x03", "Stopping")
        terminal.type("h1\r", "Two words")


SPIDER = r"""
#include <stdlib.h>
static void product(creel_response *res)
{
    creel_item *item = creel_emit(res, "product");
    creel_item_set_text(item, "name", creel_css_text(creel_html(res), "h1"));
    creel_item_set_value(item, "meta", creel_meta(creel_response_request(res)));
}
static void list(creel_response *res)
{
    creel_request *req = creel_follow(res, "next", product);
    creel_meta_set_int(req, "page", 2);
    creel_form_set(req, "key", creel_arg(creel_response_crawl(res), "key"));
    creel_follow(res, "http://other.test/", list);
}
static void stock(creel_response *res)
{
    creel_response *got = creel_await_response(creel_fetch(creel_request_new(res, "/stock")));
    creel_item_set_value(creel_emit(res, "stock"), "name", creel_json(got));
}
static void broken(creel_response *res) { product(res); creel_error("no price"); }
static void crashing(creel_response *res) { abort(); }
static void never(creel_crawl *crawl) { creel_abort(crawl, "a start or idle hook ran"); }
static creel_deferred *check(creel_stage *self, creel_item *item)
{
    if (!creel_item_text(item, "name"))
        return creel_drop("nameless");
    if (*creel_item_text(item, "name") == '!')
        return creel_fail("too loud");
    creel_item_set_bool(item, "checked", true);
    return creel_pass();
}
CREEL_PROCESSOR(.name = "check", .item = check);
CREEL_SPIDER(.name = "shop", .start = never, .idle = never,
             .settings = CREEL_LIST("stay_on_host=true", "min_items=5", "robots=false"),
             .rules = CREEL_RULES({.allow = "/more"}),
             .callbacks = CREEL_CALLBACKS(list, product, stock, broken, crashing));
"""


class Parse(CrawlTest):
    def setUp(self):
        super().setUp()
        self.write("lamp.html", "<h1>Lamp</h1><a href=/more>more</a>")

    def parse(self, *words, **options):
        return self.creel("parse", self.spider(SPIDER), *words, **options)

    def records(self, *words, **options):
        lines = self.parse(*words, "--format", "jsonl", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def test_items_pass_the_pipeline_with_their_meta(self):
        result = self.parse("lamp.html", "-c", "product", "--meta", "a=1", "--meta", "b:=[2]")
        self.assertEqual(result.stdout, 'item product\n  name: "Lamp"\n'
                                        '  meta: {"a":"1","b":[2]}\n  checked: true\n')
        self.assertEqual(result.stderr, "creel: 1 item, 0 requests\n")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["lamp.html"])

    def test_requests_are_shown_and_not_followed(self):
        self.server.routes["/shop/"] = page(links=["/more"])
        other, posted, by_rule = self.records(self.server.url("/shop/"), "--secret", "key=KEY",
                                              env={"KEY": "open-sesame"})
        self.assertEqual((other["request"], other["dropped"]), ("http://other.test/", "offsite"))
        self.assertEqual(posted, {
            "request": self.server.url("/shop/next"), "method": "POST", "callback": "product",
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
            "body": "key=***", "meta": {"page": 2}})
        self.assertEqual((by_rule["request"], by_rule["callback"]),
                         (self.server.url("/more"), None))
        self.assertEqual(self.server.targets(), ["/shop/"])

    def test_a_file_fetches_only_when_allowed(self):
        self.server.routes["/stock"] = json_reply("plenty")
        words = ["lamp.html", "--callback", "stock", "--url", self.server.url("/lamp")]
        self.assertIn("--fetch allows it", self.parse(*words, "-s", "robots=1", status=1).stderr)
        self.assertEqual(self.server.connections, 0)
        self.assertEqual(self.records(*words, "--fetch")[0]["fields"]["name"], "plenty")
        self.assertEqual(self.server.targets(), ["/stock"])

    def test_a_dropped_item_is_explained(self):
        result = self.parse("-", "-c", "product", stdin="<p>")
        self.assertIn("item product (dropped: nameless)", result.stdout)
        self.assertIn("nothing matches h1", result.stderr)

    def test_failures_give_status_1(self):
        broken = self.parse("lamp.html", "-c", "broken", status=1)
        self.assertEqual(broken.stdout, "")
        self.assertIn("broken: no price", broken.stderr)
        crashed = self.parse("lamp.html", "-c", "crashing", status=1)
        self.assertIn("crashed in crashing", crashed.stderr)
        self.assertEqual(self.records("-", "-c", "product", stdin="<h1>!", status=1)[0]["failed"],
                         "too loud")

    def test_wrong_usage(self):
        for words, cause in [(["-c", "prod"], "lists list, product"), (["--meta", "a"], "KEY=TEXT"),
                             (["--meta", "a:={"], "JSON"), (["--fetch"], "add --url")]:
            self.assertIn(cause, self.parse("lamp.html", *words, status=2).stderr)
