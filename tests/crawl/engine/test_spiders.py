"""Hooks, requests, outcomes and signals, as a spider's author meets them."""

import json

from support.harness import CrawlTest
from support.server import Reply, json_reply, page, redirect

RECORD = r"""
static void record(creel_response *res)
{
    creel_item_set_text(creel_emit(res, "row"), "url", creel_response_url(res));
}
"""


class Hooks(CrawlTest):
    def test_hooks_and_signals_come_in_order(self):
        self.server.routes.update({"/": page(links=["/", "/gone"]), "/extra": page()})
        result = self.run_spider(r"""
            #include <stdio.h>
            static void parse(creel_response *res)
            {
                creel_emit(res, "row");
                creel_follow_css(res, "a", parse);
            }
            static void heard(const creel_event *event, void *name) { puts(name); }
            static void on_open(creel_crawl *crawl)
            {
                static const char *const names[] = {"opened", "idle", "closed", "scheduled",
                    "dropped", "sent", "failed", "received", "scraped"};
                for (int i = 0; i <= CREEL_ITEM_SCRAPED; i++)
                    creel_on(crawl, (creel_signal)i, heard, (void *)names[i], NULL);
                creel_await(creel_sleep(0.01));
                puts("OPEN");
            }
            static void on_idle(creel_crawl *crawl)
            {
                puts("IDLE");
                if ((*(int *)creel_crawl_data(crawl))++ == 0)
                    creel_start(crawl, creel_url_join(*creel_start_urls(crawl), "/extra"), parse);
            }
            static void on_close(creel_crawl *crawl)
            {
                printf("CLOSE%d\n", (int)creel_stats_get(crawl, "items/scraped"));
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse), .data_size = sizeof(int),
                         .open = on_open, .idle = on_idle, .close = on_close);
        """, self.server.url())
        self.assertEqual(
            " ".join(result.stdout.split()),
            "OPEN opened scheduled sent received scraped dropped scheduled sent received failed "
            "idle IDLE scheduled sent received scraped idle IDLE CLOSE2 closed",
        )

    def test_state_of_each_type_and_a_failures_code_reach_the_errback(self):
        self.server.routes["/"] = page()
        self.run_spider(r"""
            static void missing(creel_response *res)
            {
                creel_crawl *crawl = creel_response_crawl(res);
                creel_item *row = creel_emit(res, "row");
                creel_value *state = creel_item_set_map(row, "state");
                creel_value_set_value(state, "n", creel_state(crawl, "n"));
                creel_value_set_value(state, "list", creel_state(crawl, "list"));
                creel_item_set_text(row, "code", creel_code_name(creel_response_error_code(res)));
            }
            static void parse(creel_response *res)
            {
                creel_state_set_int(creel_response_crawl(res), "n", 7);
                creel_state_set_value(creel_response_crawl(res), "list", creel_value_parse("[1]"));
                creel_request_set_errback(creel_follow(res, "/gone", parse), missing);
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse, missing));
        """, self.server.url())
        self.assertEqual(self.rows("SELECT state, code FROM row"), [('{"n":7,"list":[1]}', "http")])

    def test_a_start_hook_awaits_posts_and_resumes_without_repeats(self):
        self.server.routes["/count"] = json_reply({"n": 1200})
        self.server.fallback = page()
        source = RECORD + r"""
            static void start(creel_crawl *crawl)
            {
                const char *base = *creel_start_urls(crawl);
                creel_response *res = creel_await_response(
                    creel_fetch(creel_request_new(NULL, creel_url_join(base, "/count"))));
                int64_t count = creel_value_int(creel_value_at(creel_json(res), "/n"), 0);
                for (int i = 0; i < count; i++) {
                    creel_request *req = creel_start(crawl, base, record);
                    const char *body = creel_format("%04d", i / 2);
                    creel_request_set_body(req, "text/plain", body, 4);
                    creel_request_set_dont_filter(req, true);
                    if (i == 700 && creel_setting(crawl, "pause"))
                        creel_await(creel_sleep(1000));
                }
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(record), .start = start,
                         .declares = CREEL_SETTINGS({"pause", CREEL_SETTING_TEXT, NULL, "Wait"}));
        """
        crawl = self.start_spider(source, self.server.url(), env={"CREEL_PAUSE": "1"})
        self.wait_until(lambda: self.count("row") == 701, "the first requests")
        crawl.kill()
        self.run_spider(source, self.server.url())
        bodies = sorted(request.body for request in self.server.received("/"))
        self.assertEqual(bodies, [b"%04d" % (n // 2) for n in range(1200)])
        self.assertEqual(self.count("row"), 1200)

    def test_the_crawl_waits_for_background_work(self):
        self.server.routes.update({"/": page(), "/late": page(links=["/last"]), "/last": page()})
        self.run_spider(RECORD + r"""
            static creel_deferred *later(void *crawl)
            {
                creel_await(creel_sleep(0.1));
                creel_response *res = creel_await_response(creel_fetch(
                    creel_request_new(NULL, creel_url_join(*creel_start_urls(crawl), "/late"))));
                record(res);
                creel_follow_css(res, "a", record);
                return NULL;
            }
            static creel_deferred *broken(void *crawl) { return creel_fail("no luck"); }
            static void first(creel_response *res)
            {
                creel_background(creel_response_crawl(res), later, creel_response_crawl(res), NULL);
                creel_background(creel_response_crawl(res), broken, NULL, NULL);
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(first, record));
        """, self.server.url(), status=1)
        urls = self.column("SELECT url FROM row ORDER BY _id")
        self.assertEqual(urls, [self.server.url("/late"), self.server.url("/last")])
        self.assertEqual(self.column("SELECT message FROM creel_errors"), ["no luck"])

    def test_a_failed_open_hook_leaves_no_file(self):
        result = self.run_spider(RECORD + r"""
            static void on_open(creel_crawl *crawl) { creel_error("give -a city=NAME"); }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(record), .open = on_open);
        """, self.server.url(), status=None)
        self.assertNotEqual(result.status, 0)
        self.assertIn("give -a city=NAME", result.stderr)
        self.assertEqual((self.db.exists(), self.server.requests), (False, []))


EVERYTHING = r"""
static void got(creel_response *res)
{
    creel_item *item = creel_emit(res, "row");
    const creel_value *meta = creel_meta(creel_response_request(res));

    creel_item_set_value(item, "meta", creel_value_get(meta, "nested"));
    creel_item_set_value(item, "blob", creel_value_get(meta, "blob"));
    creel_item_set_text(item, "error", creel_response_error(res));
    creel_item_set_int(item, "status", creel_response_status(res));
}

static void lost(creel_response *res)
{
    got(res);
}

static void first(creel_response *res)
{
    CREEL_EACH(link, creel_css_texts(creel_html(res), "a::attr(href)")) {
        creel_request *req = creel_follow(res, link, got);
        creel_value *holder = creel_map_new();

        creel_request_set_method(req, "put");
        creel_request_set_body(req, "application/x-thing", "a\0b", 3);
        creel_request_set_header(req, "X-Note", "one\r\nEvil: two");
        creel_request_set_errback(req, lost);
        creel_request_override(req, "allow_status", "418");
        creel_meta_set_value(req, "nested",
                             creel_value_parse("{\"a\":[9007199254740993,\"007\"]}"));
        creel_value_set_blob(holder, "b", "\0\xff", 2);
        creel_meta_set_value(req, "blob", creel_value_get(holder, "b"));
    }
    creel_stop(creel_response_crawl(res), "enough for now");
}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(first, got, lost));
"""

OUTCOMES = r"""
#include <string.h>

static void unlisted(creel_response *res) {}

static void parse(creel_response *res)
{
    const char *path = creel_url_part(creel_response_url(res), CREEL_URL_PATH);
    creel_crawl *crawl = creel_response_crawl(res);

    creel_item_set_text(creel_emit(res, "row"), "path", path);
    creel_follow_css(res, "a", parse);
    creel_state_add(crawl, "pages", 1);
    creel_stats_add(crawl, "mine", 1);
    if (!strcmp(path, "/selector"))
        creel_css(creel_html(res), "a[");
    if (!strcmp(path, "/unlisted"))
        creel_follow(res, "/x", unlisted);
    if (!strcmp(path, "/await"))
        creel_await_response(creel_fetch(creel_request_new(res, "/")));
    if (!strcmp(path, "/abort"))
        creel_abort(crawl, "the site has changed");
}

static void on_close(creel_crawl *crawl)
{
    creel_log(CREEL_INFO, "pages=%s", creel_value_text(creel_state(crawl, "pages")));
}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse), .parallel = %s, .close = on_close);
"""


class Requests(CrawlTest):
    def test_all_of_a_request_survives_a_restart(self):
        self.server.routes.update({"/": page(links=["/tea", "/no"]), "/tea": Reply(status=418)})
        self.assertIn("enough for now", self.run_spider(EVERYTHING, self.server.url()).stderr)
        self.assertEqual(self.states(), {"/": "done", "/tea": "pending", "/no": "pending"})
        self.creel("resume", self.db)
        (sent,) = self.server.received("/tea")
        self.assertEqual((sent.method, sent.body), ("PUT", b"a\0b"))
        self.assertEqual(sent.header("Content-Type"), "application/x-thing")
        self.assertEqual((sent.header("X-Note"), sent.header("Evil")), ("one  Evil: two", None))
        meta = json.dumps({"a": [9007199254740993, "007"]}, separators=(",", ":"))
        self.assertEqual(
            self.rows("SELECT status, error, meta, blob FROM row ORDER BY status"),
            [(404, "HTTP 404", meta, b"\0\xff"), (418, None, meta, b"\0\xff")],
        )
        self.assertEqual(self.states(), {"/": "done", "/tea": "done", "/no": "failed"})

    def outcomes(self, parallel, *paths, status=0):
        self.server.routes["/"] = page(links=paths)
        self.server.fallback = page(links=["/child"])
        source = OUTCOMES.replace(".parallel = %s", f".parallel = {str(parallel).lower()}")
        return self.run_spider(source, self.server.url(), "--fresh", status=status)

    def test_a_failed_callback_leaves_nothing_but_its_error(self):
        for parallel in (False, True):
            result = self.outcomes(parallel, "/selector", "/unlisted")
            self.assertEqual(self.column("SELECT path FROM row"), ["/"])
            self.assertEqual(self.states(), {"/": "done", "/selector": "failed",
                                             "/unlisted": "failed"})
            self.assertEqual(self.stats()["mine"], 1)
            self.assertIn("pages=1\n", result.stderr)
            self.assertIn("a[", result.stderr)
            self.assertIn("add it to CREEL_CALLBACKS", result.stderr)

    def test_a_parallel_callback_is_told_not_to_await(self):
        self.assertIn("take .parallel off", self.outcomes(True, "/await").stderr)
        self.assertEqual(self.states()["/await"], "failed")

    def test_state_loses_no_addition_between_threads(self):
        self.assertIn("pages=202\n", self.outcomes(True, *[f"/{n}" for n in range(200)]).stderr)

    def test_an_abort_leaves_its_page_pending(self):
        for parallel in (False, True):
            result = self.outcomes(parallel, "/abort", status=1)
            self.assertIn("the site has changed", result.stderr)
            self.assertEqual(self.states(), {"/": "done", "/abort": "pending"})

    def test_a_page_reached_by_several_ways_is_stored_once(self):
        self.server.routes.update({f"/r{n}": redirect("/target") for n in range(5)})
        result = self.outcomes(False, "/target", "/target#x", *[f"/r{n}" for n in range(5)])
        self.assertEqual(sorted(self.column("SELECT path FROM row")), ["/", "/child", "/target"])
        self.assertEqual(self.count("creel_requests", "state = 'skipped'"), 5)
        self.assertIn("pages=3\n", result.stderr)


STAGES = r"""
#include <string.h>

static bool is(const creel_request *req, const char *path)
{
    return !strcmp(creel_url_part(creel_request_url(req), CREEL_URL_PATH), path);
}

static creel_deferred *answer(const creel_request *req, const char *html)
{
    creel_response *res = creel_response_new(req, 200);

    creel_response_set_body(res, html, strlen(html));
    return creel_answer(res);
}

static creel_deferred *on_request(creel_stage *self, creel_request *req)
{
    creel_await(creel_sleep(0.001));
    creel_request_set_header(req, "X-Stage", "yes");
    if (is(req, "/drop"))
        return creel_drop("not wanted");
    if (is(req, "/answer"))
        return answer(req, "<title>made up</title>");
    if (is(req, "/borrow"))
        return creel_answer(
            creel_await_response(creel_fetch(creel_request_redirect(req, "/lent"))));
    if (is(req, "/replace"))
        return creel_replace(creel_request_redirect(req, "/other"));
    if (is(req, "/loop"))
        return creel_replace(creel_request_redirect(req, "/loop"));
    return creel_pass();
}

static creel_deferred *on_error(creel_stage *self, const creel_request *req,
                                const creel_result *failure)
{
    return is(req, "/cut") ? answer(req, "<title>recovered</title>") : creel_pass();
}

CREEL_MIDDLEWARE(.name = "own", .coroutine = true, .request = on_request, .error = on_error);

static creel_deferred *on_link(creel_stage *self, const creel_response *from, creel_request *req)
{
    return is(req, "/unfollowed") ? creel_drop("boring") : creel_sleep(0.001);
}

static creel_deferred *on_item(creel_stage *self, creel_item *item)
{
    creel_item_set_text(item, "via", "spider middleware");
    return creel_sleep(0.001);
}

static creel_deferred *forgive(creel_stage *self, creel_response *res, const creel_result *failure)
{
    return creel_response_status(res) == 410 ? creel_pass() : creel_forward(failure);
}

CREEL_SPIDER_MIDDLEWARE(.name = "outer", .request = on_link, .item = on_item, .error = forgive);
"""


class Stages(CrawlTest):
    def test_every_verdict_of_a_middleware(self):
        paths = "/drop /answer /borrow /replace /loop /cut /unfollowed /410 /404".split()
        self.server.routes.update({
            "/": page(title="home", links=paths),
            "/lent": page(title="lent"),
            "/other": page(title="other"),
            "/cut": Reply("x" * 100, cut=10),
            "/410": Reply(status=410),
        })
        self.crawl(self.server.url(), "--plugin", self.spider(STAGES, "stages"))
        self.assertEqual(
            dict(self.rows("SELECT substr(url, ?), title FROM page", len(self.server.url()))),
            {"/": "home", "/answer": "made up", "/borrow": "lent", "/other": "other",
             "/cut": "recovered"},
        )
        self.assertEqual(self.column("SELECT DISTINCT via FROM page"), ["spider middleware"])
        self.assertEqual(
            {path: state for path, state in self.states().items() if state != "done"},
            {"/drop": "skipped", "/loop": "failed", "/404": "failed"},
        )
        self.assertEqual(sorted(self.server.targets()),
                         ["/", "/404", "/410", "/cut", "/lent", "/other"])
        self.assertIsNone(self.server.received("/lent")[0].header("X-Stage"))
        self.assertEqual(self.stats()["requests/dropped/boring"], 1)
