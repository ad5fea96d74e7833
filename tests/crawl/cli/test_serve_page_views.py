"""The dashboard's page in a browser: the questions that a user brings to it."""

import json

from support.dashboard import COUNTING, PageTest
from support.server import Reply, page


class Tables(PageTest):
    def ids(self, pager_text):
        self.browser.wait_for("#pager", pager_text)
        return [int(text) for text in self.browser.texts("#table-rows td:first-child")]

    def add_requests(self, count):
        self.alter(COUNTING + "INSERT INTO creel_found(pass, parent, url, host)"
                   f" SELECT 1, 1, 'http://a.test/' || i, 'a.test' FROM n LIMIT {count}")

    def test_paging_the_address_the_keyboard_and_downloads(self):
        self.server.routes["/"] = page(title="=1+1", links=["/a"])
        self.server.routes["/a"] = page(links=["/gone"])
        self.crawl(self.server.url())
        self.add_requests(247)
        self.start_dashboard()
        self.check_each_row_is_shown_once()
        self.check_back()
        self.check_the_keyboard_leads_from_a_failure_to_the_start()
        self.check_downloads()
        self.check_paging_past_the_keys_first_taken()
        self.check_a_view_with_no_key()
        self.assert_no_exceptions()

    def check_each_row_is_shown_once(self):
        """Rows are added, and those on the last and the next page move to the top."""
        self.visit(table="creel_requests", sort="status", descending=1)
        shown = self.ids("Rows 1 to 100 of 250")
        for first, text in ((90, "Rows 101 to 200 of 250"), (190, "Rows 201 to 250 of 250")):
            self.add_requests(30)
            self.alter("INSERT INTO creel_settled(request, state, status) SELECT id, 1, 500"
                       f" FROM creel_found WHERE id BETWEEN {first} AND {first + 20}")
            self.browser.click("#pager a", "Next")
            shown += self.ids(text)
        self.assertEqual(shown, [3, 1, 2, *range(4, 251)])

    def check_back(self):
        browser = self.browser
        browser.type("#search", "/gone")
        self.assertEqual(self.ids("Rows 1 to 1 of 1"), [3])
        browser.evaluate("history.back()")
        self.assertEqual(self.ids("Rows 201 to 250"), [*range(201, 251)])
        self.assertEqual(browser.evaluate("search.value"), "")
        browser.wait_for("#table-rows th", "status ↓")
        browser.evaluate("history.forward()")
        self.assertEqual(self.ids("Rows 1 to 1 of 1"), [3])
        self.assertEqual(browser.evaluate("search.value"), "/gone")

    def check_the_keyboard_leads_from_a_failure_to_the_start(self):
        browser = self.browser
        browser.tab_to("#tabs a", "Overview")
        browser.press("Enter")
        browser.tab_to("#throughput-chart")
        browser.press("ArrowLeft")
        browser.wait_for(".readout", "Failed")
        browser.tab_to("#failures a", "http 404")
        browser.press("Enter")
        browser.wait_for("#filter", "http 404")
        browser.tab_to("#table-rows tbody tr", "/gone")
        browser.press("Enter")
        self.assertEqual(browser.wait_for("#trail a"),
                         [self.server.url(path) for path in ("/gone", "/a", "/")])
        self.assertIn(self.server.url("/a") + " (2)", browser.texts("#fields dd"))
        self.assert_fits_a_narrow_window()
        browser.tab_to("#trail a", "/a")
        browser.press("Enter")
        browser.wait_for("#filter", "id: 2")
        browser.tab_to("#filter a")
        browser.press("Enter")
        self.ids("Rows 1 to 100 of 310")
        browser.tab_to("#table-rows th a", "url")
        browser.press("Enter")
        browser.wait_for("#table-rows th a:focus", "url ↑")
        browser.tab_to("#table-rows tbody tr")
        browser.press("ArrowDown", 2)
        browser.wait_for("#table-rows tr:focus", "/gone")
        browser.press("Tab")
        browser.wait_for(":focus", "CSV")
        browser.press("/")
        browser.wait_for("#search:focus")

    def check_downloads(self):
        browser, folder = self.browser, self.folder / "downloads"
        browser.save_downloads_in(folder)
        self.visit(table="creel_requests", search="a.test", sort="id", descending=1, offset=100)
        self.ids("Rows 101 to 200 of 307")
        browser.click("#data button", "JSON Lines")
        self.wait_until((folder / "creel_requests.jsonl").exists)
        lines = (folder / "creel_requests.jsonl").read_text().splitlines()
        self.assertEqual([json.loads(line)["id"] for line in lines], [*range(310, 3, -1)])

        self.visit(sql="SELECT nope")
        browser.wait_for("#sql-rows .error")
        browser.click("#sql button", "CSV")
        browser.wait_for("#sql .downloads", "No such column: nope")
        self.visit(sql=COUNTING + "SELECT json(iif(i < 300000, i, '{')) FROM n")
        browser.wait_for("#outcome", "Only the first 1,000 rows")
        browser.click("#sql button", "JSON Lines")
        self.wait_until(lambda: browser.evaluate("true") and any(
            event["method"] == "Page.downloadProgress" and event["params"]["state"] == "canceled"
            for event in browser.events), "the download to fail")
        self.assertFalse((folder / "query.jsonl").exists())

        self.visit(sql="SELECT title FROM page WHERE _id = 1")
        browser.wait_for("#sql-rows td", "=1+1")
        self.assert_fits_a_narrow_window()
        browser.click("#sql button", "CSV")
        self.wait_until((folder / "query.csv").exists)
        self.assertEqual((folder / "query.csv").read_bytes(), "\ufefftitle\r\n'=1+1\r\n".encode())

    def check_paging_past_the_keys_first_taken(self):
        self.add_requests(11000 - 310)
        self.visit(table="creel_requests", sort="id", descending=1)
        self.ids("Rows 1 to 100 of 10,000+")
        self.add_requests(12000)
        self.visit(table="creel_requests", sort="id", descending=1, offset=9950)
        self.assertEqual(self.ids("Rows 9,951 to 10,050 of 11,000"), [*range(1050, 950, -1)])

    def check_a_view_with_no_key(self):
        """Rows are added above, and the last one shown is deleted; later the last one read is."""
        self.alter("CREATE TABLE t(n); CREATE VIEW mine AS SELECT n FROM t ORDER BY n;"
                   + COUNTING + "INSERT INTO t SELECT i FROM n LIMIT 1150")
        self.visit(table="mine")
        shown = self.ids("Rows 1 to 100 of")
        for last in range(100, 1150, 100):
            self.alter(f"DELETE FROM t WHERE n = {last};"
                       + COUNTING + f"INSERT INTO t SELECT -{last} - i FROM n LIMIT 5")
            self.browser.click("#pager a", "Next")
            shown += self.ids(f"Rows {last + 1:,} to")
        self.assertEqual(shown, [*range(1, 1151)])
        self.browser.click("#pager a", "Previous")
        self.assertEqual(self.ids("Rows 1,001 to 1,100 of 1,150"), [*range(1001, 1101)])
        self.browser.click("#pager a", "Edit as SQL")
        self.assertRegex(self.browser.evaluate("location.hash"), "OFFSET.1000$")


class Panels(PageTest):
    def test_fills_changes_search_waits_and_proxies(self):
        self.server.routes["/"] = page("Welcome", title="Home", links=["/a", "/b"])
        self.server.routes["/a"] = page("Green tea &lt;img src=x&gt;", title="&lt;i&gt;Tea")
        self.server.routes["/b"] = page("Black coffee", title="Coffee")
        self.crawl(self.server.url(), store_bodies=True)
        self.start_dashboard()
        self.visit(changes="")
        self.browser.wait_for("#one-pass", "--again")
        self.server.routes["/b"] = page("Black coffee", links=["/c"])
        self.server.routes["/c"] = page("Cocoa", title="Cocoa")
        self.crawl(self.server.url(), "--again", store_bodies=True, min_fill="title=100%",
                   status=None)
        self.check_changes()
        self.check_fills()
        self.check_search()
        self.check_waits_and_proxies()
        self.assert_no_exceptions()

    def check_changes(self):
        browser = self.browser
        browser.wait_for("#kinds a", "New 1")
        browser.wait_for("#doubt", "Pass 2 failed (page.title is filled in 3 of 4 rows")
        browser.click("#kinds a", "Changed 2")
        browser.wait_for("#changes .pager", "Rows 1 to 2 of 2")
        self.assertIn("Coffee", browser.texts("#diff-rows td"))
        self.assert_fits_a_narrow_window()
        browser.evaluate("document.getElementById('diff-ignore').focus()")
        browser.press("ArrowDown")
        self.wait_until(lambda: browser.evaluate("location.hash.endsWith('ignore=url')"))
        self.visit(changes="page", match="title", ignore="content_hash")
        browser.wait_for("#kinds", "New 2Changed 0Gone 1")

    def check_fills(self):
        browser = self.browser
        browser.click("#tabs a", "Overview")
        browser.wait_for("#findings", "page.title is filled in 3 of 4 rows (75%)")
        browser.click("#items a.fill", "titlewas 100% 75%")
        browser.wait_for("#pager", "Rows 1 to 1 of 1")
        self.assertIn(self.server.url("/b"), browser.texts("#table-rows td"))

    def check_search(self):
        browser = self.browser
        browser.click("#tabs a", "Search")
        browser.wait_for("#words:focus")
        browser.type("#words", "TEA")
        browser.press("Enter")
        self.assertEqual(browser.wait_for("#found a"), ["<i>Tea"])
        self.assertEqual(browser.texts("#found p"), ["Green tea <img src=x>"])
        self.assertEqual(browser.texts("#found mark"), ["Tea", "tea"])
        self.assert_fits_a_narrow_window()
        browser.click("#found a")
        browser.wait_for("#table-rows td", self.server.url("/a"))
        browser.evaluate("history.back()")
        browser.wait_for("#found a", "<i>Tea")

    def check_waits_and_proxies(self):
        browser, dead = self.browser, self.serve()
        dead.stop()
        self.server.fallback = lambda request: (
            page(links=[f"/{n}" for n in range(8)]) if request.path == "/start"
            else Reply(status=429, headers={"Retry-After": "200"}))
        self.start_crawl("http://shop.test/start", "--fresh", retries=3,
                         proxies=[dead.url(""), self.server.url("")])
        browser.click("#tabs a", "Overview")
        browser.wait_for("#waiting tr", "shop.testRetry-After or errors")
        self.assertRegex("".join(browser.texts("#waiting tr")), r"\d (min|s) moreuntil \d\d:\d\d")
        browser.wait_for("#proxies tr", self.server.url("") + "working")
        browser.wait_for("#proxies tr", dead.url(""))
        self.assert_fits_a_narrow_window()
