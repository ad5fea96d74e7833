"""Where settings come from, and that secrets go nowhere."""

import base64
import json
import re

from support.harness import ROOT, CrawlTest
from support.server import page

SPIDER = """
static void page(creel_response *res)
{
    creel_log(CREEL_WARNING, "token %s", creel_arg(creel_response_crawl(res), "token"));
    creel_follow_css(res, "a", page);
}
CREEL_SPIDER(.name = "s", .allowed_domains = CREEL_LIST("a.test", "b.test"),
             .settings = CREEL_LIST("delay=1ms", "timeout=1", "retries=1", "concurrency=1"),
             .declares = CREEL_SETTINGS({"colour", CREEL_SETTING_TEXT, "red", "Which colour"}),
             .callbacks = CREEL_CALLBACKS(page));
"""

OVERRIDES = """
static void start(creel_response *res)
{
    const char *url = creel_response_url(res);

    creel_request_override(creel_follow(res, url, start), creel_url_param(url, "name"),
                           creel_url_param(url, "value"));
}
CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(start),
             .declares = CREEL_SETTINGS({"colour", CREEL_SETTING_TEXT, "red", "Which colour"},
                                        {"threads", CREEL_SETTING_INT, "0", "Creel's too"}));
"""


class Settings(CrawlTest):
    def listed(self, *words, env=None):
        rows = json.loads(self.creel("settings", "--format", "json", *words, env=env).stdout)
        return {row["name"]: (row["value"], row["origin"]) for row in rows}

    def test_each_origin_overrides_the_one_before(self):
        self.write("creel.conf", "timeout = 2\nretries = 2\nconcurrency = 2\n")
        env = {"CREEL_RETRIES": "3", "CREEL_CONCURRENCY": "3", "CREEL_STAGE_RETRY": "off"}
        listed = self.listed(self.spider(SPIDER), "-s", "concurrency=4", env=env)
        expected = {
            "colour": ("red", "default"),
            "allowed_domains": (["a.test", "b.test"], "spider"),
            "delay": (0.001, "spider"),
            "timeout": (2, "config file"),
            "retries": (3, "environment"),
            "stage.retry": ("off", "environment"),
            "concurrency": (4, "command line"),
        }
        self.assertEqual({name: listed[name] for name in expected}, expected)

    def test_a_request_cannot_override_what_holds_for_the_whole_crawl(self):
        self.server.routes["/"] = page()
        allowed = ["timeout=9", "robots=false", "retry_wait=1", "colour=blue", "threads=1"]
        refused = ["delay=2", "concurrency=1", "headers=A:b", "stage.retry=off", "redis_wait=true"]
        urls = [self.server.url("/?name={}&value={}".format(*pair.split("=")))
                for pair in allowed + refused]
        self.run_spider(OVERRIDES, *urls, status=None)
        self.assertCountEqual(
            [error for error, in self.rows("SELECT error FROM creel_requests WHERE error NOTNULL")],
            [f"creel_request_override: the setting {pair.split('=')[0]} holds for the whole crawl; "
             "give it in the spider's .settings or with -s" for pair in refused],
        )

    def test_an_override_is_checked_as_the_setting_is(self):
        self.server.routes["/"] = page()
        names = ["allow_status", "retry_status", "referer_policy", "retry_if"]
        self.run_spider(OVERRIDES, *(self.server.url(f"/?name={name}&value=4(") for name in names),
                        status=None)
        for name in names:
            self.assertEqual(self.count("creel_requests", f"error LIKE '%{name}%'"), 1, name)

    def test_an_argument_that_nothing_reads_is_named_if_one_run_was_the_whole_crawl(self):
        self.server.routes["/"] = page("<a href=/next>next</a>")
        self.server.routes["/next"] = page()
        arguments = ["-a", "token=1", "-a", "tokne=2", "-s", "allowed_domains="]
        whole = self.run_spider(SPIDER, self.server.url(), *arguments)
        self.assertEqual(re.findall(r'argument "(\w+)" was never read', whole.stderr), ["tokne"])
        urls = self.server.url(), self.server.url("/next")
        part = self.run_spider(SPIDER, *urls, *arguments, "--fresh", max_pages=1)
        self.assertNotIn("never read", part.stderr)
        self.assertNotIn("never read", self.creel("resume", self.db, "-s", "max_pages=0").stderr)

    def test_a_config_file_is_read_as_people_save_it(self):
        text = '\ufeff# mine\r\n\r\n\tdelay=\xa02 # slow\r\n'
        text += 'user_agent = "a # b" \rproxy = http://h/#x'
        self.assertEqual(
            self.listed("--config", self.write("my.conf", text), "--changed"),
            {
                "delay": (2, "config file"),
                "user_agent": ("a # b", "config file"),
                "proxy": ("http://h/#x", "config file"),
            },
        )

    def test_a_list_is_read_as_programs_write_it(self):
        for text in [
            '"a.test", "b.test"',
            "'a.test','b.test' # both",
            '["a.test", "b.test",]',
            "[a.test, b.test]",
            '"a.test" "b.test"',
            '"a.test", b.test',
            '"a.test, b.test"',
            "\u201ca.test\u201d; \u201cb.test\u201d",
        ]:
            config = self.write("my.conf", f"allowed_domains = {text}")
            found, _ = self.listed("--config", config, "--changed")["allowed_domains"]
            self.assertEqual(found, ["a.test", "b.test"], text)

    def test_a_mistake_names_its_place(self):
        for content, message in [
            ("\r\n\r\ndealy = 1", "line 3: there is no setting \"dealy\"; did you mean delay?"),
            ("delay 1", "line 1: expected NAME = VALUE"),
            ("delay = 1".encode("utf-16"), "save it as UTF-8"),
        ]:
            config = self.write("my.conf", content)
            self.assertIn(message, self.creel("settings", "--config", config, status=1).stderr)
        result = self.creel("settings", env={"CREEL_DELAY": "soon"}, status=1)
        self.assertIn("CREEL_DELAY", result.stderr)
        self.assertIn("CREEL_DELAY?", self.creel("settings", env={"CREEL_DEALY": "1"}).stderr)

    def test_a_spiders_own_setting_is_passed_over_where_there_is_no_spider(self):
        self.write("creel.conf", "colour = blue\ndelay = 2\n")
        self.assertEqual(self.creel("select", "-", "p", stdin="<p>x").stdout, "x\n")
        self.creel("shell", self.write("page.html", "<p>x"), stdin="p\n")
        self.assertEqual(self.listed("--changed"), {"delay": (2, "config file")})
        self.assertEqual(self.listed(self.spider(SPIDER))["colour"], ("blue", "config file"))
        self.assertIn('no setting "colour"', self.crawl(self.server.url(), status=1).stderr)

    def test_built_in_stages_are_listed_by_kind_and_name(self):
        rows = json.loads(self.creel("settings", "--format", "json").stdout)
        filters = [row["name"] for row in rows if "this filter" in row["help"]]
        spider = [row["name"] for row in rows if "this spider middleware" in row["help"]]
        self.assertIn("stage.offsite_links", spider[1:-1])
        self.assertEqual((filters, spider), (sorted(filters), sorted(spider)))

    def test_the_reference_is_current(self):
        manual = (ROOT / "docs/settings.md").read_text()
        table = manual[manual.index("| Setting | Type |"):]
        self.assertEqual(
            table,
            self.creel("settings", "--format", "markdown").stdout,
            "\nRegenerate it: sed -i '/^| Setting | Type |/,$d' docs/settings.md && "
            "build/creel settings --format markdown >> docs/settings.md",
        )


class Secrets(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes.update({"/": page(links=["a"]), "/a": "A"})

    def assert_kept(self, secret, *results):
        for result in results:
            self.assertNotIn(secret, result.stderr + result.stdout)
        for path in self.folder.glob("test.db*"):
            self.assertNotIn(secret.encode(), path.read_bytes())

    def test_a_secret_argument_must_be_given_again(self):
        secret, env = ("--secret", "token=TOKEN"), {"TOKEN": "hunter2"}
        first = self.run_spider(SPIDER, self.server.url(), *secret, env=env, max_pages=1)
        self.assertIn("token ***", first.stderr)
        self.assertIn("--secret token=", self.creel("resume", self.db, env=env, status=2).stderr)
        last = self.creel("resume", self.db, *secret, "-s", "max_pages=0", env=env)
        self.assertIn("token ***", last.stderr)
        self.assert_kept("hunter2", first, last)

    def test_a_secret_typed_in_place_of_its_variable_is_not_shown(self):
        result = self.crawl(self.server.url(), "--secret", "token=hunter2", status=2)
        self.assert_kept("hunter2", result)

    def test_a_password_in_a_start_url_is_sent_and_not_kept(self):
        url = self.server.url().replace("//", "//ann:hunter%402@")
        first = self.crawl(url, "--log-level", "debug", max_pages=1)
        self.assertIn("-s http_password=", self.creel("resume", self.db, status=2).stderr)
        self.creel("resume", self.db, "-s", "http_password=hunter@2", "-s", "max_pages=0")
        header = "Basic " + base64.b64encode(b"ann:hunter@2").decode()
        self.assertEqual([r.header("authorization") for r in self.server.requests], [header] * 2)
        self.assert_kept("hunter", first)

    def test_passwords_inside_settings_are_not_kept(self):
        settings = {
            "proxy": self.server.url("").replace("//", "//ann:hunter2@"),
            "headers": ["Accept: */*", "X-Api-Key: hunter3"],
        }
        first = self.crawl(self.server.url(), "--log-level", "debug", max_pages=1, **settings)
        self.assertEqual(self.server.requests[0].header("x-api-key"), "hunter3")
        refusal = self.creel("resume", self.db, status=2)
        self.assertRegex(refusal.stderr, "-s proxy=.*-s headers=")
        listing = self.creel("settings", "-s", f"proxy={settings['proxy']}")
        self.assert_kept("hunter", first, refusal, listing)
