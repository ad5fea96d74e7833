"""`creel export -o NAME.wacz`, with Webrecorder's warcio as a second reader."""

import hashlib
import json
import os
import shutil
import subprocess
import unittest
import zipfile
from pathlib import Path

from support.archives import ArchiveTest
from support.harness import resolve
from support.server import Reply, page, redirect

WARCIO = Path(os.environ.get("PEERS", "/opt/peers"), "node/node_modules/.bin/warcio")
POSTS = r"""
#include <string.h>

static void post(creel_response *res, const char *type, const char *body)
{
    creel_request *req = creel_request_new(res, "/api?v=1");

    creel_request_set_method(req, "POST");
    creel_request_set_body(req, type, body, strlen(body));
    creel_await_response(creel_fetch(req));
}

static void parse(creel_response *res)
{
    post(res, "application/x-www-form-urlencoded", "q=Caf%C3%A9+au%20lait&a=b%26c");
    post(res, "application/json", "{\"ids\": [1, 2], \"in\": {\"Q\": \"a b\", \"no\": null}}");
    post(res, "application/octet-stream", "\1\2\3\4");
    post(res, "multipart/form-data; boundary=b0",
         "--b0\r\nContent-Disposition: form-data; name=\"n\"\r\n\r\nv 1\r\n--b0--\r\n");
}

CREEL_SPIDER(.name = "posts", .callbacks = CREEL_CALLBACKS(parse));
"""


def entries(lines):
    return [(key, time, json.loads(rest))
            for key, time, rest in (line.split(" ", 2) for line in lines.splitlines())]


class Wacz(ArchiveTest):
    def setUp(self):
        super().setUp()
        self.site = f"http://www.shop.test:{self.server.port}"
        self.server.routes.update({
            "/": page(title='The "shop"', links=["/Z?b=2&a=%C3%A9", "/old", "/gone", "/bare"]),
            "/Z": page(title="Z"), "/old": redirect("/new"), "/new": page(title="New"),
            "/bare": Reply("bytes", content_type=None), "/api": "answer"})

    def crawl_site(self, *words):
        self.crawl(self.site + "/", *words, warc=self.warc, warc_max_size=3000,
                   resolve=resolve("www.shop.test"))

    def export(self):
        self.creel("export", self.db, "-o", "site.wacz")
        with zipfile.ZipFile(self.folder / "site.wacz") as package:
            self.assertEqual({entry.compress_type for entry in package.infolist()}, {0})
            return {name: package.read(name) for name in package.namelist()}

    def test_a_crawl_leaves_the_packing_to_export(self):
        refusal = self.crawl(self.server.url(), "-o", "site.wacz", status=2).stderr
        self.assertIn("creel export DB -o site.wacz", refusal)

    def test_it_holds_the_files_their_index_and_the_pages(self):
        self.crawl_site()
        self.crawl_site("--again")
        held = self.export()
        about = json.loads(held["datapackage.json"])
        sums = {name: "sha256:" + hashlib.sha256(data).hexdigest() for name, data in held.items()}
        self.assertEqual(json.loads(held["datapackage-digest.json"])["hash"],
                         sums["datapackage.json"])
        self.assertEqual({one["path"]: (one["hash"], one["bytes"]) for one in about["resources"]},
                         {name: (sums[name], len(held[name])) for name in held if "/" in name})
        for file in self.files():
            self.assertEqual(held[f"archive/{file.name}"], file.read_bytes())

        text = held["indexes/index.cdxj"].decode()
        self.assertEqual(text.splitlines(), sorted(text.splitlines()))
        self.assertCountEqual(
            [(each["url"], each["filename"], int(each["offset"]), int(each["length"]))
             for *_, each in entries(text)],
            [(r.url, r.file.name, r.offset, r.length) for r in self.answers()])
        self.assertIn(f"test,shop:{self.server.port})/z?a=%c3%a9&b=2 ", text)

        heading, *pages = map(json.loads, held["pages/pages.jsonl"].splitlines())
        self.assertEqual(heading["format"], "json-pages-1.0")
        self.assertEqual([each["title"] for each in pages], ['The "shop"', "Z", "New"])
        self.assertEqual(about["mainPageUrl"], self.site + "/")

    def test_what_a_kill_left_uncommitted_is_left_out(self):
        self.crawl_site()
        file = self.files()[-1]
        whole = file.read_bytes()
        file.write_bytes(whole + b"torn")
        self.assertEqual(self.export()[f"archive/{file.name}"], whole)

    def test_the_folder_can_move_with_its_crawl_file(self):
        self.crawl_site()
        index = self.export()["indexes/index.cdxj"]
        (self.folder / "moved").mkdir()
        self.db = self.db.rename(self.folder / "moved/test.db")
        self.warc.rename(self.folder / "moved/archive")
        self.assertEqual(self.export()["indexes/index.cdxj"], index)

    def test_a_missing_file_is_named_and_the_old_export_stays(self):
        self.crawl_site()
        old, file = self.write("site.wacz", "old"), self.files()[0]
        file.unlink()
        self.assertIn(str(file), self.creel("export", self.db, "-o", old, status=1).stderr)
        self.assertEqual(old.read_text(), "old")

    def test_a_crawl_with_no_archive_is_told_how_to_make_one(self):
        self.crawl(self.server.url())
        self.assertIn("-s warc=", self.creel("export", self.db, "-o", "a.wacz", status=1).stderr)
        self.creel("export", self.db, "page", "-o", "a.wacz", status=2)

    def assert_warcio_agrees(self, count):
        theirs = subprocess.run([WARCIO, "cdx-index", *self.files()], capture_output=True,
                                text=True, check=True).stdout
        ours = entries(self.export()["indexes/index.cdxj"].decode())
        self.assertCountEqual(ours, entries(theirs))
        self.assertEqual(len(ours), count)

    @unittest.skipUnless(WARCIO.exists() and shutil.which("node"), "warcio is not installed")
    def test_warcio_gives_the_same_index(self):
        self.crawl_site()
        self.crawl_site("--again")
        self.assert_warcio_agrees(12)

    @unittest.skipUnless(WARCIO.exists() and shutil.which("node"), "warcio is not installed")
    def test_warcio_gives_the_same_keys_to_posts(self):
        self.run_spider(POSTS, self.server.url(), warc=self.warc)
        self.assert_warcio_agrees(5)
