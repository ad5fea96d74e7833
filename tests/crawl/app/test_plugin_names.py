"""A plugin keeps the names of its settings and stages when a later Creel takes them too."""

import json

from support.harness import CrawlTest
from support.server import Reply, page

# Creel has had these since 1.1. Each is a value that would stop or change a crawl that obeyed it.
TAKEN = {
    "render": ("BOOL", True), "browser": ("TEXT", "firefox"), "html_only": ("BOOL", True),
    "assets": ("BOOL", True), "warc": ("TEXT", "archive"), "from_warc": ("TEXT", "missing"),
    "strip_params": ("LIST", ["id"]), "retry_if": ("TEXT", "title"), "sessions": ("TEXT", "all"),
    "min_fill": ("REAL", 0.5), "polite_by": ("INT", 3), "proxies_file": ("BOOL", True),
}

SETTINGS_SPIDER = """
static void parse(creel_response *res)
{
    creel_item *item = creel_emit(res, "seen");

    CREEL_EACH(name, CREEL_LIST(%s))
        creel_item_set_value(item, name, creel_request_setting(creel_response_request(res), name));
    creel_request_override(creel_follow(res, "/next.txt?id=7", parse), "render", "false");
}
CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse), .declares = CREEL_SETTINGS(%s));
"""

STAGE_SPIDER = """
#include <stdio.h>
#include <string.h>
static creel_deferred *open_stage(creel_stage *self)
{
    strcpy(creel_stage_data(self), "the plugin's own");
    return creel_pass();
}
CREEL_MIDDLEWARE(.name = "sessions", .data_size = 17, .open = open_stage);
static void parse(creel_response *res) {}
static void end(creel_crawl *crawl)
{
    printf("%s, %d", (char *)creel_stage_data(creel_crawl_stage(crawl, "sessions")),
           creel_crawl_stage(crawl, "cookies") != NULL);
}
CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse), .idle = end);
"""


def as_typed(value):
    return ",".join(value) if isinstance(value, list) else str(value).lower()


class Names(CrawlTest):
    def test_its_settings_are_its_own_and_switch_on_nothing_of_creels(self):
        self.server.routes["/"] = page("<img src=/picture.png>")
        self.server.routes["/next.txt"] = Reply("a", content_type="text/plain")
        rows = [f'{{"{name}", CREEL_SETTING_{kind}, "{as_typed(value)}", "Mine"}}'
                for name, (kind, value) in TAKEN.items()]
        spider = SETTINGS_SPIDER % (", ".join(map(json.dumps, TAKEN)), ", ".join(rows))
        self.run_spider(spider, self.server.url(), browser="lynx", max_pages=1)
        self.creel("resume", self.db, "-s", "max_pages=0")

        values = {name: value for name, (_, value) in TAKEN.items()} | {"browser": "lynx"}
        seen = json.loads(self.creel("export", self.db, "seen", "--format", "json").stdout)
        self.assertEqual([{name: row[name] for name in TAKEN} for row in seen],
                         [values, values | {"render": False}])
        self.assertEqual([(each.method, each.target) for each in self.server.requests],
                         [("GET", "/"), ("GET", "/next.txt?id=7")])
        self.assertFalse((self.folder / "archive").exists())

    def test_creel_still_overrides_a_setting_that_is_hidden(self):
        self.server.routes["/"] = page(links=["/app.js"])
        self.server.routes["/app.js"] = Reply("let a", content_type="text/javascript")
        plugin = self.spider("""CREEL_FILTER(.name = "f", .declares =
                                CREEL_SETTINGS({"html_only", CREEL_SETTING_INT, "0", "Mine"}));""")
        self.crawl(self.server.url(), "--plugin", plugin)
        self.assertEqual([each.method for each in self.server.requests], ["GET", "HEAD"])

    def test_a_setting_of_the_first_release_is_still_shared(self):
        self.server.routes["/"] = page()
        self.run_spider("""
            static void parse(creel_response *res) {}
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse), .declares =
                         CREEL_SETTINGS({"user_agent", CREEL_SETTING_TEXT, NULL, "Mine"}));
        """, self.server.url(), user_agent="Shared")
        self.assertEqual(self.server.requests[0].header("User-Agent"), "Shared")

    def test_its_stage_and_creels_do_not_get_each_others_data(self):
        blocked = page("<p id=captcha>")
        for sessions, blocks in ((0, None), (2, 1)):
            self.server.routes[f"/{sessions}"] = [blocked, page()]
            result = self.run_spider(STAGE_SPIDER, self.server.url(f"/{sessions}"), "--fresh",
                                     sessions=sessions, retry_if="#captcha", retries=1,
                                     retry_wait="1ms")
            self.assertEqual(result.stdout, "the plugin's own, 1")
            self.assertEqual(self.stats().get("sessions/blocks"), blocks)
