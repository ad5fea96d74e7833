"""The cache, revalidation and replay."""

import gzip
import json

from support.harness import CrawlTest
from support.server import Reply, page, redirect

TITLES = r"""
static void note(creel_response *res)
{
    creel_item *row = creel_emit(res, "seen");

    creel_item_set_text(row, "url", creel_response_url(res));
    creel_item_set_text(row, "title", creel_response_title(res));
    creel_follow_css(res, creel_arg(creel_response_crawl(res), "links"), note);
}

CREEL_SPIDER(.name = "titles", .callbacks = CREEL_CALLBACKS(note));
"""


def zipped(html, **headers):
    return Reply(gzip.compress(html.encode()), headers={"Content-Encoding": "gzip", **headers})


class Stored(CrawlTest):
    def titles(self, number):
        return sorted(self.column("SELECT title FROM page WHERE _pass = ?", number))


class Cache(Stored):
    def test_a_second_pass_asks_only_for_what_could_not_be_kept(self):
        gate = Reply(status=302, headers={"Location": "/gate", "Set-Cookie": "in=1"})
        self.server.routes.update(
            {
                "/": page(title="Home", links=["/zip", "/gate", "/missing", "/broken"]),
                "/zip": zipped("<title>Zip</title>"),
                "/gate": lambda request: page(title="Gate") if request.header("Cookie") else gate,
                "/broken": Reply(status=500),
            }
        )
        self.crawl(self.server.url(), cache=True, robots=True)
        self.server.forget()
        self.crawl(self.server.url(), "--again", cache=True, robots=True)
        self.assertEqual(self.server.targets(), ["/broken"])
        self.assertEqual(self.titles(2), ["Gate", "Home", "Zip"])

    def test_an_old_entry_is_fetched_again(self):
        self.server.routes["/"] = [page(title="Old"), page(title="New")]
        self.crawl(self.server.url(), cache=True)
        self.crawl(self.server.url(), "--again", cache=True, cache_expiry="1h")
        self.crawl(self.server.url(), "--again", cache=True, cache_expiry="1ms")
        self.assertEqual([self.titles(n) for n in (1, 2, 3)], [["Old"], ["Old"], ["New"]])

    def test_a_retry_goes_past_it_and_repairs_it(self):
        whole = zipped("<title>Whole</title>")
        self.server.routes["/"] = [Reply(whole.body[:-12], headers=whole.headers), whole]
        for words in ([], ["--again"]):
            self.crawl(self.server.url(), *words, cache=True, retries=1, retry_wait="1ms")
        self.assertEqual((self.titles(2), self.server.hits("/")), (["Whole"], 2))


class Revalidate(Stored):
    def test_an_unchanged_page_is_handed_on_from_the_file(self):
        date = "Mon, 01 Jan 2001 00:00:00 GMT"

        def unless(header, value, reply):
            return lambda request: Reply(status=304) if request.header(header) == value else reply

        home = zipped('<title>Home</title><a href="/moved"><a href="/changes">', ETag='"1"')
        dated = Reply("<title>Dated</title>", headers={"Last-Modified": date})
        self.server.routes.update(
            {
                "/": unless("If-None-Match", '"1"', home),
                "/moved": redirect("/dated"),
                "/dated": unless("If-Modified-Since", date, dated),
                "/changes": [zipped(f"<title>V{n}</title>", ETag=f'"{n}"') for n in (1, 2, 3)],
            }
        )
        for number in (1, 2, 3):
            self.crawl(self.server.url(), "--again", store_bodies=True)
            self.assertEqual(self.titles(number), ["Dated", "Home", f"V{number}"])
        asked = [request.header("If-None-Match") for request in self.server.received("/changes")]
        self.assertEqual(asked, [None, '"1"', '"2"'])
        self.assertEqual(self.stats()["revalidate/unchanged"], 2)

    def test_the_stored_page_gets_the_headers_of_the_304(self):
        first = {"ETag": '"1"', "Set-Cookie": "old=1", "X-Token": "old", "X-Kept": "yes"}
        second = [("X-Token", "new"), ("X-Token", "newer")]
        self.server.routes["/"] = [
            Reply("<title>Home</title>", headers=first),
            Reply(status=304, headers=second, content_type="text/plain"),
        ]
        for _ in range(2):
            self.crawl(self.server.url(), "--again", store_bodies=True)
        stored, cookies = self.rows("SELECT headers, private_headers FROM creel_bodies")[1]
        headers = json.loads(stored)
        self.assertEqual((headers["x-token"], headers["x-kept"]), (["new", "newer"], "yes"))
        self.assertEqual((self.titles(2), cookies), (["Home"], None))


class TwoWaysToAPage(Stored):
    def visit(self, title, *links):
        self.server.routes.update({"/old": redirect("/new"), "/new": page(title=title)})
        self.server.routes["/"] = [page(links=links)]
        self.crawl(self.server.url(), "--again", store_bodies=True)

    def test_it_is_one_page_whichever_is_taken(self):
        self.visit("Same", "/new")
        self.visit("Same", "/old")
        self.visit("Other", "/old", "/old?x")
        changes = "SELECT pass, change FROM creel_changes WHERE url != ?"
        self.assertEqual(self.rows(changes, self.server.url()), [(3, "changed")])
        self.assertEqual(self.count("creel_responses", "pass = 3"), 2)

    def test_a_replay_gets_its_newest_copy(self):
        self.visit("Stale", "/new")
        self.visit("Fresh", "/old")
        self.creel("replay", self.db, "site", self.server.url("/new"), "--db", "new.db")
        self.assertEqual(self.column("SELECT title FROM page", db="new.db"), ["Fresh"])


class Replay(Stored):
    def test_a_piped_list_is_asked_for_again(self):
        self.server.routes["/"] = page(title="Home")
        words, urls = ["replay", self.db, "site", "--db", "new.db"], self.server.url()
        self.creel("crawl", *self.flags(store_bodies=True), "--urls", "-", stdin=urls)
        self.assertIn("were piped in", self.creel(*words, status=2).stderr)
        self.creel(*words, "--urls", "-", stdin=urls)
        self.assertEqual(self.column("SELECT title FROM page", db="new.db"), ["Home"])

    def test_items_keep_their_downloaded_files(self):
        self.server.routes.update({"/": page("<img src=a.png>"), "/a.png": b"dots"})
        words = (self.server.url(), "--field", "photo:url=img")
        self.crawl(*words, store_bodies=True, files="photo", files_max_age="1ms")
        self.creel("replay", self.db, "site", "--db", "new.db")
        path = self.value("SELECT photo_path FROM page", db="new.db")
        self.assertEqual((self.folder / "files" / path).read_bytes(), b"dots")
        self.assertEqual(self.server.hits("/a.png"), 1)

    def test_it_answers_from_the_file_and_skips_what_is_missing(self):
        self.server.routes.update(
            {
                "/": '<title>Home</title><a id="old" href="/moved"></a><a href="/new"></a>',
                "/moved": redirect("/sub/zip"),
                "/sub/zip": zipped('<title>Zip</title><a id="old" href="near">'),
                "/sub/near": page(title="Near"),
            }
        )
        self.run_spider(TITLES, self.server.url(), "-a", "links=#old", store_bodies=True)
        self.server.forget()
        words = [self.server.url(), "-a", "links=a", "--again"]
        self.run_spider(TITLES, *words, replay=True, robots=True, cache=True, delay="1h")
        self.assertEqual(self.server.requests, [])
        rows = self.rows("SELECT url, title FROM seen WHERE _pass = 2 ORDER BY title")
        expected = {"/": "Home", "/sub/near": "Near", "/sub/zip": "Zip"}
        self.assertEqual(rows, [(self.server.url(path), title) for path, title in expected.items()])
        self.assertEqual(self.states()["/new"], "skipped")
