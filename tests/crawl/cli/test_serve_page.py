"""The dashboard's page in a browser, on a crawl whose text tries to be markup."""

import html
import threading

from support.dashboard import COUNTING, PageTest
from support.server import Reply, page

TITLE = "</td><img src=x onerror=\"window.ran=1\"><script>window.ran=1</script>&amp;"
FIELD = "<svg onload=window.ran=1>\"'&#"
SPIDER = r"""
static void parse(creel_response *res)
{
    const char *title = creel_css_text(creel_html(res), "title");
    creel_item *item = creel_emit(res, "thing");

    creel_item_set_text(item, "<svg onload=window.ran=1>\"'&#", title);
    creel_item_set_int(item, "__proto__", 9007199254740993);
    creel_stats_add(creel_response_crawl(res), title, 9007199254740993);
    creel_follow_css(res, "a", parse);
}

CREEL_SPIDER(.name = "things", .callbacks = CREEL_CALLBACKS(parse));
"""


class Page(PageTest):
    def test_a_visit_to_a_running_crawl(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.server.routes["/"] = page(title=html.escape(TITLE), links=["/gone", "/slow"])
        self.server.routes["/slow"] = Reply("<title>Slow</title>", hold=release)
        crawl = self.start_spider(SPIDER, self.server.url(), timeout=600)
        self.wait_until(lambda: self.count("creel_requests", "state != 'pending'") == 2)
        self.start_dashboard("--query-time", 600)
        self.browser.open(self.address)

        self.browser.wait_for("#state", "Running")
        self.assertEqual(self.browser.texts(".tile b")[:4], ["1", "1", "1", "1"])
        release.set()
        crawl.wait()
        self.browser.wait_for("#state", "Finished")
        self.check_overview()
        self.check_data()
        self.check_sql()
        self.check_nothing_ran_or_left()
        self.check_errors_are_explained()

    def check_overview(self):
        browser = self.browser
        self.assertEqual(browser.texts(".tile b")[:4], ["2", "0", "1", "2"])
        self.assertEqual(browser.texts("#statuses td"), ["200", "", "2", "404", "", "1"])
        self.assertEqual(browser.texts("#hosts a"), [f"127.0.0.1:{self.server.port}"])
        self.assertEqual(len(browser.texts(".chart .line")), 4)
        browser.wait_for("#items .fill", FIELD + "100%")
        browser.click("#counters summary")
        self.assertIn(TITLE + "9,007,199,254,740,993", browser.texts("#counters div"))
        background = "getComputedStyle(document.body).backgroundColor"
        light = browser.evaluate(background)
        browser.emulate(400, 900, "dark")
        self.assertNotEqual(browser.evaluate(background), light)
        self.wait_until(lambda: browser.evaluate("document.documentElement.scrollWidth") <= 400)

    def check_data(self):
        browser = self.browser
        browser.click("#failures a", "http 404")
        browser.wait_for("#table-rows td", "/gone")
        self.assertEqual(len(browser.texts("#table-rows tbody tr")), 1)
        browser.click("#tables a", "thing")
        self.assertIn(TITLE, browser.wait_for("#table-rows td", "9007199254740993"))
        browser.click("#table-rows th a", FIELD)
        browser.wait_for("#table-rows th", FIELD + " ↑")
        self.assertIn(TITLE, browser.texts("#table-rows tbody tr")[0])
        browser.type("#search", "<IMG")
        self.wait_until(lambda: len(browser.texts("#table-rows tbody tr")) == 1)
        browser.click("#table-rows td")
        self.assertIn(FIELD, browser.texts("#fields dt"))
        self.assertIn(TITLE, browser.texts("#fields dd"))
        browser.click("#close")

    def check_sql(self):
        browser = self.browser
        browser.click("#pager a", "Edit as SQL")
        browser.wait_for("#sql-rows td", TITLE)
        browser.type("#editor", "SELECT -9223372036854775807, css('<p>Hi', 'p')")
        browser.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", modifiers=2)
        self.assertEqual(browser.wait_for("#sql-rows td", "Hi"), ["-9223372036854775807", "Hi"])
        browser.evaluate("history.back()")
        browser.wait_for("#sql-rows td", TITLE)
        browser.type("#editor", COUNTING + "SELECT count(*) FROM n")
        browser.click("#run", "Run")
        self.assertEqual(browser.texts("#sql-rows td"), [])
        browser.click("#run", "Stop")
        self.assertEqual(browser.wait_for("#sql-rows", "stopped"), ["The query was stopped."])
        self.wait_until(lambda: not self.children())

    def check_nothing_ran_or_left(self):
        self.assertIsNone(self.browser.evaluate("window.ran"))
        self.assertEqual(self.browser.evaluate(
            "document.querySelectorAll('body script, [onerror], [onload]').length"), 0)
        events = self.browser.events
        self.assertEqual([event for event in events
                          if event["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")], [])
        asked = {event["params"]["request"]["url"].split("/")[2] for event in events
                 if event["method"] == "Network.requestWillBeSent"}
        self.assertEqual(asked, {f"127.0.0.1:{self.port}"})

    def check_errors_are_explained(self):
        browser = self.browser
        browser.type("#editor", "SELECT [<b>]")
        browser.click("#run", "Run")
        browser.wait_for("#sql-rows .error", "No such column: <b>")
        browser.open(self.address.partition("#")[0] + "#key=old")
        browser.wait_for("#notice", "open the whole address")
        self.dashboard.stop()
        browser.wait_for("#notice", "does not answer")
