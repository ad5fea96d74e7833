"""The examples that await and retry, and the plugins that must run unchanged."""

import os
import threading
import unittest
from pathlib import Path

from support.harness import ROOT, CrawlTest
from support.server import Reply, json_reply, page, redirect
from support.shop import START, Shop

EXAMPLES = ROOT / "docs/examples"
SHARED = Path(os.environ.get("CREEL_VECTORS", "/nonexistent/vectors")).parent


class Examples(CrawlTest):
    def test_a_killed_crawl_resumes_logged_in(self):
        release = threading.Event()

        def log_in(request):
            if request.method == "GET":
                return Reply("<form id=login method=post><input type=hidden name=csrf value=t0k>"
                             "<input name=user><input name=password type=password></form>",
                             headers={"Set-Cookie": "csrf=t0k"})
            expected = {"csrf": "t0k", "user": "ann", "password": "open sesame"}
            if (request.form, request.header("Cookie")) != (expected, "csrf=t0k"):
                return page("Wrong")
            return Reply(status=303, headers={"Location": "/account", "Set-Cookie": "session=s1"})

        def order(request):
            if "session=s1" not in (request.header("Cookie") or ""):
                return redirect("/login")
            return Reply(f"<h1>{request.path[1:]}</h1><p class=total>$1,200.50",
                         hold=release if int(request.path[1:]) >= 5 else None)

        self.server.routes["/login"] = log_in
        self.server.routes["/account"] = "<a class=logout></a>" + "".join(
            f"<a class=order href=/{n}></a>" for n in range(12))
        self.server.fallback = order
        words = [EXAMPLES / "login.c", self.server.url("/login"), "-a", "user=ann"]
        secret = ["--secret", "password=PASSWORD"]
        result = self.run_spider(*words, *secret, env={"PASSWORD": "mistyped"}, status=1)
        self.assertIn("the login was refused", result.stderr)

        self.server.forget()
        crawl = self.start_spider(*words, *secret, env={"PASSWORD": "open sesame"})
        self.wait_until(lambda: self.count("purchase") == 5)
        crawl.kill()
        release.set()
        self.creel("resume", self.db, *secret, env={"PASSWORD": "open sesame"})
        self.assertEqual(sorted(self.rows("SELECT number + 0, total FROM purchase")),
                         [(n, 1200.5) for n in range(12)])
        self.assertEqual(self.server.hits("/login"), 2)

    def test_an_expired_token_is_refreshed_once_for_all(self):
        lock, api = threading.Lock(), {"token": 0, "uses": 0}

        def token(request):
            with lock:
                api.update(token=api["token"] + 1, uses=0)
                return json_reply({"token": f"t{api['token']}"})

        def guarded(request):
            with lock:
                api["uses"] += 1
                fresh = api["token"] > 1 or api["uses"] <= 5
                if request.header("Authorization") != f"Bearer t{api['token']}" or not fresh:
                    return Reply(status=401, delay=0.02)
            if request.path == "/books":
                n = int(request.query.get("page", 0))
                books = [f"/book/{n * 20 + i}" for i in range(20)]
                return json_reply({"books": books, "next": f"?page={n + 1}" if n < 2 else None})
            return json_reply({"id": int(request.path[6:]), "tags": ["a"]})

        self.server.routes["/token"] = token
        self.server.routes["/robots.txt"] = Reply(status=401)
        self.server.fallback = guarded
        self.run_spider(
            EXAMPLES / "bearer_api.c", self.server.url("/books"), "--secret", "key=KEY",
            env={"KEY": "sesame"}, retries=2, robots=True,
        )
        self.assertEqual(self.column("SELECT id FROM book ORDER BY id"), list(range(60)))
        keys = [request.header("X-Api-Key") for request in self.server.received("/token")]
        self.assertEqual(keys, ["sesame"] * 2)
        self.assertGreater(self.stats()["downloads/status/401"], 1)

    def test_one_item_from_three_pages(self):
        routes = self.server.routes
        routes["/"] = "".join(f'<a class=film href="/{n}">x</a>' for n in "abc")
        for n in "abc":
            routes[f"/{n}"] = (
                f"<h1>{n}</h1><a class=cast href=/{n}/cast>c</a><a class=reviews href=/{n}/r>r</a>"
            )
        routes["/a/cast"] = routes["/b/cast"] = "<li class=actor>X<li class=actor>Y"
        routes["/a/r"] = routes["/c/r"] = "<blockquote>Good</blockquote>"
        self.run_spider(EXAMPLES / "three_pages.c", self.server.url(), concurrency=1)
        self.assertEqual(
            self.rows("SELECT title, review, actors FROM film ORDER BY title"),
            [("a", "Good", '["X","Y"]'), ("b", None, '["X","Y"]')],
        )
        self.assertEqual(self.states(), {"/": "done", "/a": "done", "/b": "done", "/c": "failed"})
        error = self.value("SELECT error FROM creel_requests WHERE state = 'failed'")
        self.assertIn("/c/cast: HTTP 404", error)

    def test_a_try_later_page_is_retried_and_never_stored(self):
        busy = page(title="Please try again later")
        self.server.routes.update(
            {"/": [busy, busy, page(title="Home", links=["/never"])], "/never": busy}
        )
        plugin = EXAMPLES / "try_later.c"
        self.crawl(self.server.url(), "--plugin", plugin, retries=2, try_later_wait="50ms")
        self.assertEqual(self.column("SELECT title FROM page"), ["Home"])
        self.assertEqual(
            self.rows("SELECT state, attempts, error FROM creel_requests ORDER BY id"),
            [("done", 3, None), ("failed", 3, "the site says to try later")],
        )
        first, second, _ = self.server.received("/")
        self.assertGreaterEqual(second.time - first.time, 0.05)


@unittest.skipUnless((SHARED / "contract").exists(), "the shared plugins are not present")
class Contract(CrawlTest):
    def setUp(self):
        super().setUp()
        self.shop = Shop(40, flat=True)
        self.server.routes.update(self.shop.routes())

    def test_stock(self):
        self.shop = Shop(20)
        self.server.routes.update(self.shop.routes())
        self.run_spider(SHARED / "contract/stock.c", self.server.url(START))
        rows = self.rows("SELECT label, count FROM stock")
        self.assertEqual(sorted(rows), self.shop.stock_rows())

    def test_shop_with_stages(self):
        self.run_spider(
            SHARED / "yardstick/shop.c", self.server.url(START),
            "--plugin", SHARED / "contract/stages.c", "-a", "domain=127.0.0.1",
            "--secret", "token=TOKEN", env={"TOKEN": "abc"},
        )
        cheap = [(p.sku, p.price, p.price * 1.2) for p in self.shop.products if p.price <= 500]
        self.assertEqual(self.rows("SELECT sku, price, gross FROM product ORDER BY sku"), cheap)
        self.assertEqual(self.stats()["items/dropped/too dear"], 40 - len(cheap))
        self.assertEqual({request.header("X-Token") for request in self.server.requests}, {"abc"})
