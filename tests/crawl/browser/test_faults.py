"""A page, a tab, the browser or Creel itself goes wrong."""

import os
import signal
import threading
import time

from support.rendering import RenderTest, app
from support.server import Reply

H1 = ["--no-follow", "--field", "h1=h1"]
READY = {"render": "always", "render_wait": "h1", "render_tabs": 1}


class Faults(RenderTest):
    def test_another_sites_broken_scripts_slow_no_page_down(self):
        other = self.serve(address="127.0.0.2")
        other.fallback = Reply(status=502)
        self.server.fallback = app("show('drawn')", "".join(
            f"<script src={other.url(f'/{n}.js')}></script>" for n in range(6)))
        self.crawl(*self.urls("/a", "/b", "/c"), *H1, **READY, autothrottle=True, retries=3)
        self.assertEqual(list(self.headings().values()), ["drawn"] * 3)
        self.assertEqual(len(other.requests), 18)
        self.assertNotIn("autothrottle/slowdowns", self.stats())

    def test_a_stuck_page_fails_alone_and_says_why(self):
        self.server.routes.update({
            "/loop": app("for (;;);"), "/never": app("await get('/absent')"),
            "/good": app("show('good')")})
        spider = """
            static void page(creel_response *res)
            {
                creel_item_set_text(creel_emit(res, "page"), "h1",
                                    creel_css_text(creel_html(res), "h1"));
            }
            static void start(creel_crawl *crawl)
            {
                CREEL_EACH(url, creel_start_urls(crawl)) {
                    creel_request *req = creel_start(crawl, url, page);
                    if (!creel_regex_test(url, "good"))
                        creel_request_override(req, "timeout", "3");
                }
            }
            CREEL_SPIDER(.name = "stuck", .callbacks = CREEL_CALLBACKS(page), .start = start);"""
        self.run_spider(spider, *self.urls("/loop", "/never", "/good"), concurrency=1, retries=3,
                        status=None, **READY)
        self.assertEqual(self.headings(), {"/good": "good"})
        self.assertIn("endless loop", self.errors()["/loop"])
        self.assertIn('render_wait "h1"', self.errors()["/never"])
        self.assertEqual(self.server.hits("/loop"), 1)

    def test_a_page_is_not_blamed_for_a_frozen_browser(self):
        self.server.routes.update({"/": app("show(await get('/data'))"),
                                   "/data": [Reply(raw=b"", stall=True), "drawn"]})
        running = self.start_crawl(self.server.url(), *H1, timeout=6, retries=0, **READY)
        self.wait_until(lambda: self.server.hits("/data"))
        group = os.getpgid(self.browser_processes()[0])
        os.killpg(group, signal.SIGSTOP)
        time.sleep(7)
        os.killpg(group, signal.SIGKILL)  # as Creel would, but only after half a minute
        running.wait()
        self.assertEqual(self.headings(), {"/": "drawn"})

    def test_a_killed_tab_browser_and_creel_lose_no_page(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.server.routes.update({"/a": app("show('a')"), "/b": app("show(await get('/data'))"),
                                   "/data": Reply("b", hold=release)})
        words = [*self.urls("/a", "/b"), *H1]
        running = self.start_crawl(*words, concurrency=1, timeout=0, **READY)

        self.wait_until(lambda: self.server.hits("/data") == 1)
        for renderer in self.browser_processes("--type=renderer"):
            os.kill(renderer, signal.SIGKILL)
        self.wait_until(lambda: self.server.hits("/data") == 2)
        os.killpg(os.getpgid(self.browser_processes()[0]), signal.SIGKILL)
        self.wait_until(lambda: self.server.hits("/data") == 3)
        self.wait_until(lambda: len(self.profiles()) == 1)

        running.kill()
        self.wait_until(lambda: not self.browser_processes())
        self.assertEqual(len(self.profiles()), 1)
        release.set()
        self.creel("resume", self.db)
        self.assertEqual(self.column("SELECT h1 FROM page ORDER BY h1"), ["a", "b"])
        self.assertEqual(self.profiles(), [])
