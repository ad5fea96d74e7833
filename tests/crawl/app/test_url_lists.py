"""Start URLs from files, pipes and queries. The forms of a list are in unit/test_url_list.c."""

import contextlib
import os
import re
import signal
import sqlite3

from support.harness import CrawlTest

META = """
static void page(creel_response *res)
{
    creel_item_set_value(creel_emit(res, "row"), "sku",
                         creel_value_get(creel_meta(creel_response_request(res)), "sku"));
}
static void stop_midway(const creel_event *event, void *data)
{
    if (creel_regex_test(creel_request_url(event->request), "/stop$"))
        creel_abort(event->crawl, "midway");
}
static void open(creel_crawl *crawl)
{
    creel_on(crawl, CREEL_REQUEST_SCHEDULED, stop_midway, NULL, NULL);
}
CREEL_SPIDER(.name = "meta", .start_urls = CREEL_LIST("http://127.0.0.1:1/replaced"),
             .callbacks = CREEL_CALLBACKS(page), .open = open);
"""


class UrlLists(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.fallback = "Hello"

    def lines(self, *paths):
        return "".join(f"{self.server.url(path)}\n" for path in paths)

    def piped(self, text, status=0):
        return self.creel("crawl", "--urls", "-", *self.flags(), stdin=text, status=status)

    def test_columns_reach_the_callback_and_a_bad_line_is_recorded(self):
        text = f"\ufeffsku;URL\r\n007;{self.server.url('/a')}\r\n8;nonsense\r\n"
        result = self.run_spider(META, "--urls", self.write("list.csv", text))
        self.assertIn("list.csv, line 3", result.stderr)
        self.assertEqual(self.count("creel_errors", "message LIKE '%line 3%'"), 1)
        self.assertEqual(self.column("SELECT sku FROM row"), ["007"])
        self.assertEqual(self.states(), {"/a": "done"})

    def test_among_several_columns_of_urls_the_user_chooses(self):
        site, logo = self.server.url("/site"), self.server.url("/logo")
        path = self.write("list.csv", f"Suppliers\n\nName,Website,Logo\nAcme,{site},{logo}\n")
        self.assertIn('"Website", "Logo"', self.crawl("--urls", path, status=1).stderr)
        self.assertIn('"Name"', self.crawl("--urls", path, "--url-column", "x", status=1).stderr)
        self.crawl("--urls", path, "--url-column", "website")
        self.assertIn("already finished", self.creel("resume", self.db).stderr)
        self.crawl("--urls", path, "--url-column", "3")
        self.assertEqual(self.server.targets(), ["/site", "/logo"])
        self.creel("bench", "site", "--runs", "1", "--urls", path, "--url-column", "logo")
        self.assertEqual(self.server.targets()[-1], "/logo")
        self.assertIn("needs a list", self.crawl(site, "--url-column", "2", status=2).stderr)

    def test_a_missing_or_useless_list_fails(self):
        self.assertIn("No such file", self.crawl("--urls", "gone.txt", status=1).stderr)
        self.assertIn("--urls", self.crawl(self.write("l.txt", "word").name, status=2).stderr)
        self.assertFalse(self.db.exists())
        self.assertIn("holds no URL", self.crawl("--urls", "l.txt", status=1).stderr)

    def test_only_a_changed_file_is_read_again(self):
        path = self.write("list.txt", self.lines("/a"))
        self.crawl("--urls", path)
        self.assertIn("already finished", self.crawl("--urls", path).stderr)
        self.write("list.txt", self.lines("/new", "/a"))
        self.creel("resume", self.db)
        path.unlink()
        self.assertIn("already finished", self.creel("resume", self.db).stderr)
        self.assertEqual(self.server.targets(), ["/a", "/new"])

    def test_a_resume_goes_on_from_its_place_in_the_file(self):
        filler = f"{self.server.url('/same')},{'x' * 400}\n" * 2000
        text = f"url,sku\nbad,1\n{filler}{self.server.url('/stop')},2\n{filler}"
        path = self.write("list.csv", text + f"worse,3\n{self.server.url('/last')},4\n")
        self.run_spider(META, "--urls", path, status=1)
        self.assertNotIn("/last", self.states())
        self.creel("resume", self.db)
        self.assertEqual(sorted(self.column("SELECT sku FROM row")), ["2", "4", "x" * 400])
        warnings = self.column("SELECT message FROM creel_errors")
        self.assertEqual(re.findall(r"line (\d+)", "".join(warnings)), ["2", "4004"])

    def test_stray_cells_among_plain_urls_earn_a_few_warnings_and_a_count(self):
        paths = [f"/{number}" for number in range(30)] + ["/?ids=1,2", "/@52.5,13.4,10z"]
        paths += [f"/x{number},Acme" for number in range(20)]
        result = self.crawl("--urls", self.write("list.txt", self.lines(*paths)))
        self.assertCountEqual(self.server.targets(), paths)
        self.assertEqual(re.findall(r"line (\d+): it is fetched whole", result.stderr),
                         ["33", "34", "35", "36", "37"])
        self.assertIn("20 lines in all", result.stderr)

    def repeats(self):
        warnings = "\n".join(self.column("SELECT message FROM creel_errors"))
        return re.findall(r"line (\d+): it has the URL of line (\d+)", warnings)

    def test_rows_that_share_a_url_but_not_their_values_are_named_and_counted(self):
        url = self.server.url("/a")
        rows = f"1,{url}\n1,{url}\n2,{url}#top\n3,{url}?utm=x\n"
        rows += "".join(f"{number},{url}\n" for number in range(4, 100))
        path = self.write("list.csv", "company_id,url\n" + rows)
        result = self.crawl("--urls", path, strip_params="utm")
        self.assertEqual(self.repeats(), [(str(line), "2") for line in range(4, 14)])
        self.assertIn("98 rows were left out", result.stderr)

    def test_rows_that_lose_nothing_by_repeating_earn_no_warning(self):
        url = self.server.url("/a")
        for head, row in ("id,url\n", f"1,{url}\n"), ("url\n", f"{url}\n"), ("", f"{url}\n"):
            self.assertNotIn("warning", self.piped(head + row * 3).stderr)

    def test_a_repeat_is_found_across_a_resume(self):
        filler = f"{self.server.url('/same')},{'x' * 400}\n" * 2000
        url, stop = self.server.url("/a"), self.server.url("/stop")
        text = f"url,sku\n{url},1\n{url},2\n{filler}{stop},3\n{filler}{url},4\n"
        self.run_spider(META, "--urls", self.write("list.csv", text), status=1)
        self.assertIn("2 rows were left out", self.creel("resume", self.db).stderr)
        self.assertEqual(self.repeats(), [("3", "2"), ("4005", "2")])

    def test_a_new_pass_reads_the_file_from_the_top(self):
        path = self.write("list.txt", self.lines("/a"))
        self.crawl("--urls", path)
        self.creel("resume", self.db, "--again")
        self.assertEqual(self.server.targets(), ["/a", "/a"])

    def test_a_producer_that_dies_of_the_same_signal_has_not_finished(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        running = self.start("crawl", "--urls", "-", *self.flags(), stdin=reading)
        os.write(writing, self.lines("/a").encode() + self.server.url("/half").encode())
        self.wait_until(lambda: self.count("page"))
        running.send(signal.SIGINT)
        os.close(writing)
        running.wait(130)
        self.creel("resume", self.db, status=1)
        self.assertEqual(self.states(), {"/a": "done"})

    def test_a_stream_is_fetched_as_it_comes_and_never_finished_early(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        running = self.start("crawl", "--urls", "-", *self.flags(), stdin=reading)
        os.write(writing, self.lines("/a").encode() + self.server.url("/half").encode())
        self.wait_until(lambda: self.count("page"))
        running.kill()
        self.assertIn("--urls -", self.creel("resume", self.db, status=1).stderr)
        self.piped("", status=1)
        self.creel("resume", self.db, "--urls", "-", stdin=self.lines("/a", "/half-way"))
        self.assertIn("already finished", self.creel("resume", self.db).stderr)
        self.assertEqual(self.server.targets(), ["/a", "/half-way"])

    def test_a_stream_whose_format_is_in_doubt_does_not_wait_for_more(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        running = self.start("crawl", "--urls", "-", *self.flags(), stdin=reading)
        with open(writing, "w") as pipe:
            print(f"Name,Website\nAcme,{self.server.url('/a')}", file=pipe, flush=True)
            self.wait_until(lambda: self.count("page"))
            print(f"Beta,{self.server.url('/b')}", file=pipe)
        running.wait()
        self.assertEqual(self.server.targets(), ["/a", "/b"])

    def test_a_stream_adds_what_is_new_to_a_finished_crawl(self):
        self.piped(self.lines("/a"))
        self.assertIn("already finished", self.piped(self.lines("/a")).stderr)
        self.piped(self.lines("/a", "/b"))
        self.assertEqual(self.server.targets(), ["/a", "/b"])

    def test_a_query_on_any_database(self):
        with contextlib.closing(sqlite3.connect(self.folder / "mine.db")) as mine, mine:
            mine.execute("CREATE TABLE t(sku, url)")
            rows = [(7, self.server.url("/a"))] * 1500 + [(8, None), (9.5, self.server.url("/b"))]
            mine.executemany("INSERT INTO t VALUES (?, ?)", rows)
        result = self.run_spider(META, "--urls-sql", "mine.db", "SELECT * FROM u", status=1)
        self.assertIn("no such table", result.stderr)
        self.assertFalse(self.db.exists())
        result = self.run_spider(META, "--urls-sql", "mine.db", "SELECT * FROM t")
        self.assertIn("row 1501", result.stderr)
        self.assertEqual(self.column("SELECT sku FROM row ORDER BY 1"), [7, 9.5])
