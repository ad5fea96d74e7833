"""Hooks and shared tasks that fetch, and fetches that are given up."""

import threading

from support.harness import CrawlTest, resolve
from support.server import Reply, page, redirect

COMMON = r"""
static void record(creel_response *res)
{
    creel_item_set_text(creel_emit(res, "row"), "title", creel_response_title(res));
}
static creel_deferred *get(const creel_crawl *crawl, const char *link)
{
    return creel_fetch(creel_request_new(NULL, creel_url_join(*creel_start_urls(crawl), link)));
}
"""

# Signs every request with a token from auth.test, which takes two fetches to get.
TOKEN = COMMON + r"""
#include <string.h>
static creel_once *token;
static creel_deferred *log_in(void *crawl)
{
    creel_await_response(get(crawl, "/nonce"));
    creel_await_response(get(crawl, creel_arg(crawl, "login")));
    return NULL;
}
static creel_deferred *refresh(void *unused) { return creel_once_get(token); }
static creel_deferred *on_open(creel_stage *self)
{
    token = creel_once_new(log_in, creel_stage_crawl(self), NULL);
    if (creel_arg(creel_stage_crawl(self), "early"))
        creel_background(creel_stage_crawl(self), refresh, NULL, NULL);
    return NULL;
}
static creel_deferred *on_close(creel_stage *self) { creel_once_free(token); return NULL; }
static creel_deferred *sign(creel_stage *self, creel_request *req)
{
    const char *url = creel_request_url(req);
    if (strstr(url, "/open") || (strstr(url, "127.0.0.1") && strstr(url, "/robots")))
        return NULL;
    creel_request_set_header(req, "X-Token", "t");
    return creel_once_get(token);
}
static void parse(creel_response *res)
{
    creel_crawl *crawl = creel_response_crawl(res);
    if (strcmp(creel_response_title(res), "impatient") == 0) {
        creel_deferred *hasty = creel_timeout(get(crawl, "/a"), 0.02), *calm = get(crawl, "/b");
        creel_await(hasty);
        creel_await_response(get(crawl, "/open/gave-up"));
        res = creel_await_response(calm);
    } else if (strcmp(creel_response_title(res), "direct") == 0) {
        creel_error("%s", creel_result_message(creel_await(creel_once_get(token))));
    }
    record(res);
    creel_follow_css(res, "a", parse);
}
CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
CREEL_MIDDLEWARE(.name = "token", .open = on_open, .close = on_close, .request = sign);
"""


class SharedToken(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.fallback = lambda request: page(title=request.path)

    def crawl_signed(self, path, *words, login="/login", **settings):
        self.run_spider(TOKEN, self.server.url(path), "-a", f"login={login}", *words, **settings)
        return self.column("SELECT title FROM row ORDER BY 1") if self.count("row") else []

    def test_robots_txt_and_a_token_that_each_need_the_other(self):
        url, asked = self.server.url, threading.Event()
        self.server.routes.update({
            "/open": page(title="start", links=["/a", "/open/2"]),
            "/open/2": page(title="second", links=[url("/b", "auth.test"), "/open/3"]),
            "/open/3": lambda request: asked.set() or page(title="third"),
            "/nonce": Reply(hold=asked),
        })
        titles = self.crawl_signed(
            "/open", login=url("/login", "auth.test"), robots=True, resolve=resolve("auth.test")
        )
        self.assertEqual(titles, ["/a", "/b", "second", "start", "third"])
        self.assertEqual(self.server.hits("/login"), 1)

    def test_it_outlives_the_request_that_asked_first(self):
        gave_up = threading.Event()
        self.server.routes.update({
            "/open": page(title="impatient"),
            "/open/gave-up": lambda request: gave_up.set() or page(),
            "/nonce": Reply(hold=gave_up),
        })
        self.assertEqual(self.crawl_signed("/open"), ["/b"])
        self.assertEqual(self.server.hits("/login"), 1)

    def test_a_middlewares_background_work_skips_it_too(self):
        self.assertEqual(self.crawl_signed("/a", "-a", "early=1"), ["/a"])

    def test_a_fetch_that_needs_its_own_result_is_told_so(self):
        self.server.routes["/open"] = page(title="direct")
        self.assertEqual(self.crawl_signed("/open", status=1), [])
        self.assertIn("asked for its own result", self.value("SELECT error FROM creel_requests"))


class Fetches(CrawlTest):
    def test_open_and_close_hooks_fetch_through_the_built_in_middlewares(self):
        self.server.routes.update({
            "/in": Reply(status=302, headers={"Location": "/welcome", "Set-Cookie": "s=1"}),
            "/out": redirect("/bye"),
        })
        self.server.fallback = page()
        self.run_spider(COMMON + r"""
            static creel_deferred *visit(creel_stage *self, const char *link)
            {
                creel_await_response(get(creel_stage_crawl(self), link));
                return NULL;
            }
            static creel_deferred *in(creel_stage *self) { return visit(self, "/in"); }
            static creel_deferred *out(creel_stage *self) { return visit(self, "/out"); }
            static creel_deferred *ask(creel_stage *self) { return visit(self, "/rates"); }
            static creel_deferred *sign(creel_stage *self, creel_request *req)
            {
                creel_request_set_header(req, "X-Signed", "yes");
                return NULL;
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(record));
            CREEL_PROCESSOR(.name = "rates", .order = 1, .coroutine = true, .open = ask,
                            .close = ask);
            CREEL_MIDDLEWARE(.name = "session", .order = 450, .coroutine = true, .open = in,
                             .close = out, .request = sign);
        """, self.server.url())
        self.assertEqual(
            [(r.path, r.header("Cookie"), r.header("X-Signed")) for r in self.server.requests],
            [("/in", None, None), ("/welcome", "s=1", None), ("/rates", "s=1", "yes"),
             ("/", "s=1", "yes"), ("/rates", "s=1", "yes"), ("/out", "s=1", None),
             ("/bye", "s=1", None)],
        )

    def test_a_fetch_can_be_given_up_at_any_point(self):
        self.server.routes.update({
            "/busy": Reply(status=500), "/silent": Reply(hold=threading.Event()),
        })
        self.server.fallback = page(title="T")
        result = self.run_spider(COMMON + r"""
            #include <string.h>
            static creel_deferred *linger(const creel_result *failure, void *unused)
            {
                return creel_sleep(0.01);
            }
            static creel_deferred *hold(creel_stage *self, creel_request *req)
            {
                return strstr(creel_request_url(req), "/held")
                           ? creel_catch(creel_sleep(1000), linger, NULL, NULL) : NULL;
            }
            static void parse(creel_response *res)
            {
                CREEL_EACH(link, (const char **)CREEL_LIST("/held", "/busy", "/silent")) {
                    const creel_result *late =
                        creel_await(creel_timeout(get(creel_response_crawl(res), link), 0.05));
                    creel_item_set_text(creel_emit(res, "row"), "title",
                                        creel_code_name(creel_result_code(late)));
                }
                record(creel_await_response(get(creel_response_crawl(res), "/last")));
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
            CREEL_MIDDLEWARE(.name = "hold", .request = hold);
        """, self.server.url(), "--quiet", retries=1, retry_wait=1000, concurrency=1)
        self.assertEqual(self.column("SELECT title FROM row ORDER BY _id"), ["timeout"] * 3 + ["T"])
        self.assertEqual(result.stderr, "")

    def test_a_download_that_waits_for_memory_does_not_keep_a_fetch_from_its_slot(self):
        self.server.fallback = page("x" * 600_000, title="T")
        urls = [self.server.url(f"/{n}") for n in range(4)]
        self.run_spider(COMMON + r"""
            static void parse(creel_response *res)
            {
                creel_await(creel_sleep(0.05));
                record(creel_await_response(get(creel_response_crawl(res), "/more")));
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
        """, *urls, body_budget="1MB", concurrency_per_host=1)
        self.assertEqual(self.count("row"), 4)

    def test_a_start_hooks_position_never_gets_ahead_of_its_rows(self):
        release = threading.Event()
        self.server.fallback = lambda request: Reply(
            f"<title>{request.path}</title>", hold=release if request.path == "/2" else None
        )
        source = COMMON + r"""
            static void nothing(creel_response *res) {}
            static void start(creel_crawl *crawl)
            {
                for (int n = (int)creel_value_int(creel_state(crawl, "next"), 0); n < 4; n++) {
                    record(creel_await_response(get(crawl, creel_format("/%d", n))));
                    creel_start(crawl, creel_format("%s?%d", *creel_start_urls(crawl), n), NULL);
                    creel_state_set_int(crawl, "next", n + 1);
                }
            }
            CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(nothing), .start = start);
        """
        crawl = self.start_spider(source, self.server.url())
        self.wait_until(lambda: self.count("creel_requests") == 2)
        crawl.kill()
        release.set()
        self.run_spider(source, self.server.url())
        self.assertEqual(self.column("SELECT title FROM row ORDER BY 1"), ["/0", "/1", "/2", "/3"])
