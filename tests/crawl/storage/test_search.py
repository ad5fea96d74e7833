"""`creel search`."""

import json
import os
import threading

from support.harness import CrawlTest
from support.server import Reply, json_reply, page


class Search(CrawlTest):
    def publish(self, pages, *words, **settings):
        self.server.routes.clear()
        self.server.routes.update({"/": page(links=pages), **pages})
        return self.start_crawl(self.server.url(), *words, **{"store_bodies": True, **settings})

    def hits(self, *words, db=None):
        return json.loads(self.creel("search", db or self.db, "--format=json", "--", *words).stdout)

    def found(self, *words, db=None):
        return sorted(hit["url"].rpartition("/")[2] for hit in self.hits(*words, db=db))

    def side_files(self):
        return b"".join(path.read_bytes() for path in self.folder.glob("test.db-*"))

    def test_words_phrases_and_prefixes(self):
        self.publish({
            "/1": page("<p>Free <b>ship</b>ping to Europe</p><p>Café<script>unseen</script>"),
            "/2": page("<p>Shipping is not free. Send e-mail, NEAR or far: hy\xadphens❤️love"),
            "/3": Reply("plain <notes>", content_type="text/plain"),
            "/4": json_reply(["free"]),
            "/5": Reply("<p>free", status=404),
        }).wait()
        for words, pages in {
            "free shipping": "12", '"free shipping"': "1", "europ*": "1", "europ": "", "CAFE": "1",
            "unseen": "", "notes": "3", "e-mail": "2", "NEAR OR": "2", "free NOT": "2",
            "hyphens love": "2", "it's (a: \"b": "", "text:free": "",
        }.items():
            self.assertEqual(self.found(words), list(pages), words)
        self.assertEqual(self.found("free", "europe"), ["1"])
        self.assertIn("nothing to search", self.creel("search", self.db, "*", status=1).stderr)

    def test_scripts_without_spaces(self):
        self.publish({
            "/1": Reply("<title>首都</title><p>我住在北京市，用iPhone手机。".encode("gbk"),
                        content_type="text/html; charset=gbk"),
            "/2": page("<p>河北，京剧。<p>南<p>京<p>ＡＢＣ"),
            "/3": page("<p>東京タワーへ行く<p>서울에서<p>ภาษาไทยง่าย"),
        }).wait()
        for words, pages in {
            "北京": "1", "京": "123", "北京市": "1", "京北": "", "南京": "", "首都": "1", "iphone": "1",
            "iPhone手机": "1", "北京\u3000手机": "1", "河北，京剧": "2", "abc": "2", "タワー": "3",
            "서울": "3", "ไทย": "3",
        }.items():
            self.assertEqual(self.found(words), list(pages), words)
        self.assertEqual(self.hits("北京"), [{"url": self.server.url("/1"), "title": "首都",
                                            "snippet": "我住在北京市，用iPhone手机。"}])

    def test_a_title_ranks_first_and_every_batch_is_indexed(self):
        pages = {f"/{n}": page(f"<p>kettle number{n}") for n in range(1100)}
        self.publish({**pages, "/best": page("<p>kettle and more", title="Kettle")}).wait()
        hits = self.hits("kettle")
        self.assertEqual((len(hits), hits[0]["title"]), (20, "Kettle"))
        everything = self.creel("search", self.db, "kettle", "--limit=0", "--format=jsonl")
        self.assertEqual(len(everything.stdout.splitlines()), 1101)

    def test_it_follows_a_running_crawl(self):
        gate = threading.Event()
        crawl = self.publish({"/1": "<p>kettle", "/2": Reply("<p>kettle", hold=gate)})
        self.wait_until(lambda: self.count("page") == 2)
        self.assertEqual(self.found("kettle"), ["1"])
        gate.set()
        crawl.wait()
        before = self.db.read_bytes()
        self.assertEqual(self.found("kettle"), ["1", "2"])
        self.assertEqual(self.db.read_bytes(), before)
        self.assertEqual(os.stat(f"{self.db}-search").st_mode & 0o777, 0o600)

    def test_only_the_newest_copy_is_found_and_pruning_leaves_no_old_text(self):
        self.publish({"/1": "<p>kettle obsolete", "/2": "<p>kettle withdrawn"}).wait()
        self.assertEqual(self.found("kettle"), ["1", "2"])
        self.publish({"/1": "<p>kettle modern", "/3": "<p>kettle"}, "--again").wait()
        self.assertEqual((self.found("kettle"), self.found("obsolete")), (["1", "3"], []))
        self.assertIn(b"obsolete", self.side_files())
        self.creel("strip", self.db, "copy.db")
        self.assertEqual([path.name for path in self.folder.glob("copy*")], ["copy.db"])
        self.assertEqual(self.found("modern", db="copy.db"), ["1"])
        self.creel("prune", self.db, "--keep", 1)
        self.assertNotIn(b"obsolete", self.side_files())
        self.assertEqual(self.found("modern"), ["1"])
        self.publish({"/4": "<p>kettle"}, "--fresh").wait()
        self.assertNotIn(b"modern", self.side_files())
        self.assertEqual(self.found("kettle"), ["4"])

    def test_an_index_left_by_another_crawl_starts_over(self):
        self.publish({"/1": "<p>kettle"}).wait()
        self.assertEqual(self.found("kettle"), ["1"])
        self.db.unlink()
        self.publish({"/2": "<p>kettle"}).wait()
        self.assertEqual(self.found("kettle"), ["2"])

    def test_a_crawl_put_back_from_a_backup(self):
        self.publish({"/1": "<p>kettle"}).wait()
        backup = self.db.read_bytes()
        self.publish({"/2": "<p>kettle"}, "--again").wait()
        self.assertEqual(self.found("kettle"), ["2"])
        self.db.write_bytes(backup)
        self.assertEqual(self.found("kettle"), ["1"])

    def test_where_no_index_can_be_kept(self):
        self.publish({"/1": "<p>kettle"}).wait()
        index = self.write("test.db-search", "something else")
        self.assertIn("delete it", self.creel("search", self.db, "kettle", status=1).stderr)
        index.unlink()
        index.mkdir()
        self.assertEqual(self.found("kettle"), ["1"])

    def test_a_crawl_without_bodies_says_what_to_do(self):
        self.publish({}, store_bodies=False).wait()
        self.assertIn("store_bodies=true", self.creel("search", self.db, "a", status=1).stderr)
        self.assertEqual(os.listdir(self.folder), ["test.db"])
