"""`creel merge` makes of the workers' files what one crawl would have made."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from support.fleet import FleetTest
from support.server import Reply, page, redirect

# Each <p> is an offer, and a link of class "again" is followed without the filter.
SPIDER = r"""
static void parse(creel_response *res)
{
    CREEL_EACH(node, creel_css(creel_html(res), "p")) {
        const char *json = creel_node_text(node);
        creel_item *item = creel_emit(res, creel_node_attr(node, "class"));

        CREEL_EACH(field, creel_value_members(creel_value_parse(json)))
            creel_item_set_value(item, creel_value_key(field), field);
    }
    CREEL_EACH(link, creel_css(creel_html(res), "a")) {
        creel_request *req = creel_follow(res, creel_node_attr(link, "href"), parse);

        creel_request_set_header(req, "X-Came-From", creel_response_url(res));
        if (creel_node_attr(link, "class"))
            creel_request_set_dont_filter(req, true);
    }
}

CREEL_SPIDER(.name = "offers", .callbacks = CREEL_CALLBACKS(parse),
             .tables = CREEL_TABLES({"keyed", .key = CREEL_LIST("sku")}));
"""
AGAIN = '<a class="again" href="/tick">again</a>'


class Merging(FleetTest):
    def setUp(self):
        super().setUp()
        self.start_redis()

    def work(self, name, *paths, status=0, **settings):
        urls = map(self.server.url, paths)
        self.worker(name, *urls, spider=SPIDER, **settings).wait(status)

    def work_twice(self, **settings):
        """Two workers, each of which fetches everything."""
        self.work("a", "/", status=None, **settings)
        self.redis.call("FLUSHALL")
        self.work("b", "/", status=None, **settings)

    def test_one_whole_outcome_is_taken_where_two_workers_fetched_a_page(self):
        self.server.routes.update({
            "/": page(links=["/changing", "/mended", "/broken"]),
            "/changing": redirect("/there"),
            "/there": ['<p class="t">{"v": 1}<p class="t">{"v": 2}', '<p class="t">{"v": 3}'],
            "/mended": [Reply(status=404), '<p class="t">{"v": 4}'],
        })
        self.work_twice(store_bodies=True, store_links=True)
        self.merge("b", "a")
        self.assertEqual(self.column("SELECT v FROM t ORDER BY v"), [1, 2, 4])
        self.assertEqual(self.states(),
                         {"/": "done", "/changing": "done", "/mended": "done", "/broken": "failed"})
        self.assertEqual(self.column("SELECT url FROM creel_errors"), [self.server.url("/broken")])
        self.assertEqual((self.count("creel_redirects"), self.count("creel_links")), (1, 3))
        self.assertEqual(self.count("creel_responses", "status = 200"), 3)
        self.assertEqual(self.count("creel_requests", "parent = 1"), 3)
        stats = self.stats()
        names = ("requests/done", "requests/failed/http", "items/scraped", "downloads")
        self.assertEqual([stats[name] for name in names], [3, 1, 3, 10])

        # It is an ordinary file: the failure is retried, with its headers and without Redis.
        self.redis.stop()
        self.server.routes["/broken"] = '<p class="t">{"v": 5}'
        self.creel("retry", self.db)
        self.creel("resume", self.db)
        self.assertEqual(self.column("SELECT v FROM t ORDER BY v"), [1, 2, 4, 5])
        self.assertEqual(self.server.requests[-1].header("x-came-from"), self.server.url())

    def test_dont_filter_requests_are_known_by_parent_and_position(self):
        self.server.routes.update({"/": page(AGAIN * 2, links=["/next"]), "/next": AGAIN,
                                   "/tick": '<p class="t">{"v": 1}'})
        self.work_twice()
        self.assertEqual(self.server.hits("/tick"), 6)
        self.merge("a", "b")
        self.assertEqual(self.count("t"), 3)

    def test_an_outcome_whose_dont_filter_requests_were_fetched_goes_before_an_earlier(self):
        step = '<a class="again" href="/step?visit=%d">on</a>'
        self.server.routes.update({"/": [step % 1, step % 2], "/step": AGAIN,
                                   "/tick": '<p class="t">{"v": 1}'})
        self.work("dead", "/", max_pages=2)
        self.redis.call("FLUSHALL")
        self.work("b", "/")
        self.assertEqual(self.merge("dead", "b").stderr, "")
        self.assertEqual(self.states(), {"/": "done", "/step?visit=2": "done", "/tick": "done"})

    def test_that_holds_too_for_pages_that_end_on_one_url(self):
        self.server.routes.update({"/a": redirect("/end"), "/b": redirect("/end"), "/end": AGAIN,
                                   "/tick": page()})
        self.work("dead", "/a", max_pages=1)
        self.redis.call("FLUSHALL")
        self.work("b", "/b")
        self.merge("dead", "b")
        self.assertEqual(self.states(), {"/a": "skipped", "/b": "done", "/tick": "done"})

    def test_the_status_of_a_workers_file_leads_to_the_merge_and_not_to_a_retry(self):
        self.server.routes["/"] = page(links=["/broken"])
        self.work("a", "/")
        shown = self.creel("status", "a.db").stdout
        self.assertIn('one worker\'s part of the crawl "offers"', shown)
        self.assertIn("Next      creel merge OUT a.db", shown)
        self.merge("a")
        self.assertIn("Next      creel retry", self.creel("status", self.db).stdout)

    def test_workers_keep_duplicates_and_the_merge_applies_keys_and_filters(self):
        offer = '<p class="offer">{"sku": "007", "by": "%s"}'
        self.server.routes.update({
            "/a": offer % "a" + offer % "a again" + '<p class="keyed">{"sku": 1, "a": 1, "n": 1}',
            "/b": offer % "b" + '<p class="keyed">{"sku": 1, "b": [true], "n": null}'})
        self.work("a", "/a", unique="offer.sku")
        self.work("b", "/b", unique="offer.sku")
        self.assertEqual(self.count("offer", db=Path("a.db")), 2)
        self.merge("b", "a")
        self.assertEqual(self.rows("SELECT sku, by FROM offer"), [("007", "a")])
        self.assertEqual(self.rows("SELECT a, b, n FROM keyed"), [(1, "[true]", None)])
        self.assertEqual(self.stats()["items/dropped/duplicate"], 2)

    def test_auxiliary_rows_are_kept_but_not_counted_as_items(self):
        self.server.routes["/"] = page("<p>one<p>two")
        options = ("--each", "p", "--field", "text=p", "--item", "t")
        self.worker("a", self.server.url(), *options).wait()
        self.assertIn("2 items", self.merge("a").stdout)
        self.assertEqual((self.count("t"), self.count("page")), (2, 1))

    def test_two_pages_that_end_on_one_url_are_stored_once(self):
        self.server.routes.update({"/a": redirect("/end"), "/b": redirect("/end"),
                                   "/end": AGAIN + '<p class="t">{"v": 1}',
                                   "/tick": '<p class="t">{"v": 2}'})
        self.work("a", "/a")
        self.work("b", "/b")
        self.merge("a", "b")
        self.assertEqual(self.states(), {"/a": "done", "/b": "skipped", "/tick": "done"})
        self.assertEqual(self.column("SELECT v FROM t ORDER BY v"), [1, 2])

    def test_unsettled_requests_stay_pending_and_a_later_merge_adds_them(self):
        self.server.routes["/"] = page(links=["/1", "/2"])
        self.server.fallback = '<p class="t">{"v": 1}'
        self.work("a", "/", max_pages=1)
        self.assertIn("2 requests are settled in no file", self.merge("a").stderr)
        self.assertEqual(self.states(), {"/": "done", "/1": "pending", "/2": "pending"})
        self.assertFalse(self.is_finished())

        self.work("b")
        self.assertEqual(self.merge("a", "b").stderr, "")
        self.assertEqual(self.count("t"), 2)
        self.assertTrue(self.is_finished())
        before = self.db.read_bytes()
        self.assertIn("Nothing new", self.merge("b", "a", "a").stdout)
        self.assertIn("results that these files lack", self.merge("a", status=1).stderr)
        self.assertEqual(self.db.read_bytes(), before)

    def test_a_merged_file_fetches_what_is_pending_and_is_then_not_replaced(self):
        self.server.routes["/"] = page(links=["/1", "/2"])
        self.server.fallback = '<p class="t">{"v": 1}'
        self.work("a", "/", max_pages=1)
        self.merge("a")
        self.creel("resume", self.db, "-s", "max_pages=0")
        self.assertEqual((self.count("t"), self.server.hits("/")), (2, 1))
        self.work("b")
        self.assertIn("has been changed", self.merge("a", "b", status=1).stderr)

    def test_a_crawl_that_came_from_the_inbox_is_resumed_without_start_urls(self):
        self.server.routes.update({"/": page(links=["/1"]), "/1": page()})
        self.redis.call("RPUSH", "creel:offers:inbox", self.server.url())
        self.work("a", max_pages=1)
        self.merge("a")
        self.creel("resume", self.db, "-s", "max_pages=0")
        self.assertEqual(self.states(), {"/": "done", "/1": "done"})
        self.assertIn("no start URLs", self.creel("resume", self.db, "--again", status=2).stderr)

    def test_a_later_merge_replaces_the_earlier_whole_or_not_at_all(self):
        self.server.routes.update({"/a": '<p class="keyed">{"sku": 1}<p class="t">{"v": 1}',
                                   "/b": '<p class="keyed">{"sku": 1, "n": 2}'})
        self.work("a", "/a")
        self.merge("a")
        self.work("b", "/b")
        shutil.copy(self.folder / "b.db", self.folder / "damaged.db")
        with contextlib.closing(sqlite3.connect(self.folder / "damaged.db")) as file, file:
            file.execute("UPDATE creel_journal SET items = x'00' WHERE number = 2")
        self.assertIn("is damaged", self.merge("a", "damaged", status=1).stderr)
        self.assertEqual((self.states(), self.count("t")), ({"/a": "done"}, 1))

        self.merge("a", "b")
        self.creel("merge", "once.db", "a.db", "b.db")
        for table in ("keyed", "t", "creel_requests", "creel_stats", "creel_columns"):
            query = f"SELECT * FROM {table}"
            self.assertEqual(self.rows(query), self.rows(query, db=Path("once.db")))
        self.assertEqual(self.rows("SELECT sku, n FROM keyed"), [(1, 2)])

    def test_files_that_are_not_parts_or_are_damaged_are_refused(self):
        self.server.routes.update({"/": page(links=["/1"]), "/1": page()})
        self.work("a", "/")
        self.creel("crawl", self.server.url(), "--db", "local.db")
        self.assertIn("local.db is not a worker's", self.merge("a", "local", status=1).stderr)
        self.assertIn("none.db cannot be opened", self.merge("none", status=1).stderr)
        for taken in ("local.db", "a.db"):
            before = (self.folder / taken).read_bytes()
            self.assertIn("not a merge", self.creel("merge", taken, "a.db", status=1).stderr)
            self.assertEqual((self.folder / taken).read_bytes(), before)

        with contextlib.closing(sqlite3.connect(self.folder / "a.db")) as file, file:
            file.execute("UPDATE creel_journal SET entry = substr(entry, 1, 70) WHERE number = 2")
        self.assertIn("entry 2 of its journal", self.merge("a", status=1).stderr)
        self.assertFalse(self.db.exists())
