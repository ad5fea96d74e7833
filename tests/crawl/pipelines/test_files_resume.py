"""The files pipeline: whole files under their checksums, fetched once, whatever stops the crawl."""

import gzip
import json
import random
import shutil

from support.harness import CREEL, resolve
from support.items import SPIDER, PipelineTest, listing, sha256
from support.server import Reply, redirect

PHOTO = random.Random(1).randbytes(300_000)


def name_of(content, extension):
    return f"{sha256(content)[:2]}/{sha256(content)}{extension}"


def binary(content, **options):
    return Reply(content, **{"content_type": "application/octet-stream", **options})


class Files(PipelineTest):
    def setUp(self):
        super().setUp()
        self.files = self.folder / "files"
        self.server.routes["/photo.php"] = binary(PHOTO, content_type="image/jpeg")

    def on_disk(self, pattern="**/*"):
        return {str(path.relative_to(self.files)): path.read_bytes()
                for path in self.files.glob(pattern) if path.is_file()}

    def again(self, **settings):
        self.run_spider(SPIDER, self.server.url(), "--again", files="a", **settings)

    def test_a_file_is_named_by_its_content(self):
        self.server.routes.update({
            "/moved": redirect(self.server.url("/b.tar.gz?v=1.2", host="cdn.test")),
            "/b.tar.gz": binary(gzip.compress(b"b", mtime=0)), "/empty": binary(b""),
            "/same.jpg": binary(PHOTO)})
        self.emit({"a": "photo.php"}, {"a": ["/moved", None, "/empty", "/same.jpg"]}, {"a": " "},
                  files="a", max_body="1KB", allowed_domains="127.0.0.1",
                  resolve=resolve("cdn.test"))
        archive = gzip.compress(b"b", mtime=0)
        self.assertEqual(self.on_disk(), {name_of(PHOTO, ".jpg"): PHOTO, name_of(b"", ""): b"",
                                          name_of(archive, ".gz"): archive})
        blank, many, one = self.rows("SELECT a_path, a_sha256 FROM t ORDER BY a")
        self.assertEqual((blank, one), ((None, None), (name_of(PHOTO, ".jpg"), sha256(PHOTO))))
        self.assertEqual(json.loads(many[0]),
                         [name_of(archive, ".gz"), None, name_of(b"", ""), name_of(PHOTO, ".jpg")])
        self.assertEqual(json.loads(many[1]), [sha256(archive), None, sha256(b""), sha256(PHOTO)])
        self.assertEqual(self.server.received("/empty")[0].header("Accept-Encoding"), "identity")
        self.assertEqual((self.problems(), list(self.files.glob(".*"))), ("", []))

    def test_compression_that_was_not_asked_for_is_undone(self):
        self.server.routes["/a.txt"] = binary(gzip.compress(PHOTO),
                                              headers={"Content-Encoding": "gzip"})
        self.emit({"a": "/a.txt"}, files="a")
        self.assertEqual(self.on_disk(), {name_of(PHOTO, ".txt"): PHOTO})

    def test_a_url_is_fetched_once_however_many_items_want_it(self):
        self.server.routes["/photo.php"].delay = 0.05
        pages = [f"/{n}" for n in range(30)]
        self.server.routes.update({path: listing(*[{"a": ["/photo.php#x", "/gone"] * 10}] * 3)
                                   for path in pages})
        self.server.routes["/"] = listing(links=pages)
        self.again()
        self.assertEqual(self.rows("SELECT count(*), a_sha256 FROM t GROUP BY 2"),
                         [(90, json.dumps([sha256(PHOTO), None] * 10).replace(" ", ""))])
        self.assertEqual((self.server.hits("/photo.php"), self.server.hits("/gone")), (1, 1))

    def test_a_later_pass_fetches_only_what_failed_is_missing_or_is_old(self):
        self.emit({"a": ["/photo.php", "/gone"]}, files="a")
        self.again()
        self.assertEqual((self.server.hits("/photo.php"), self.server.hits("/gone")), (1, 2))
        shutil.rmtree(self.files)
        self.again()
        self.assertEqual(self.on_disk(), {name_of(PHOTO, ".jpg"): PHOTO})
        self.again(files_max_age="1ms")
        self.assertEqual(self.server.hits("/photo.php"), 3)

    def test_a_failed_file_leaves_nothing_and_says_why(self):
        self.server.routes["/cut"] = binary(b"x" * 1000, cut=500)
        links = ["/cut", "/gone", "/photo.php", "data:,x", 7]
        self.emit({"a": links}, files="a", files_max_size="100KB")
        self.assertEqual(json.loads(self.value("SELECT a_path FROM t")), [None] * 5)
        self.assertEqual(self.on_disk(), {})
        for words in ("/cut: ", "/gone: status 404", "/photo.php: it is larger than files_max_size",
                      '"data:,x": it is not', "7: "):
            self.assertIn(words, self.problems())
        self.emit({"a": "/gone"}, {"a": "/photo.php"}, files="a", files_required=True)
        self.assertEqual(self.column("SELECT a FROM t"), ["/photo.php"])

    def test_a_retry_starts_the_file_over(self):
        self.server.routes["/a"] = [binary(PHOTO, cut=200_000), Reply("busy", 503), binary(b"ok")]
        self.emit({"a": "/a"}, files="a", retries=2, retry_wait="1ms")
        self.assertEqual(self.on_disk(), {name_of(b"ok", ""): b"ok"})

    def test_a_crawl_stopped_in_the_middle_of_a_file_resumes(self):
        self.server.routes.update({
            "/": listing({"a": "/photo.php"}, links=["/next"]),
            "/next": listing({"a": "/big"}, {"a": "/big"}, {"a": "/photo.php"}),
            "/big": [binary(PHOTO * 2, cut=len(PHOTO), stall=True)] * 2 + [binary(PHOTO * 2)]})
        running = self.start_spider(SPIDER, self.server.url(), files="a")
        self.wait_until(lambda: self.server.hits("/big") == 1 and self.count("t")
                        and any(self.on_disk(".*/*").values()))
        running.kill()
        running = self.start("resume", self.db)
        self.wait_until(lambda: self.server.hits("/big") == 2)
        running.stop()
        self.assertEqual(self.on_disk(), {name_of(PHOTO, ".jpg"): PHOTO})
        self.assertEqual((self.count("t"), self.problems()), (1, ""))
        self.creel("resume", self.db)
        self.assertEqual(self.on_disk(),
                         {name_of(PHOTO, ".jpg"): PHOTO, name_of(PHOTO * 2, ""): PHOTO * 2})
        self.assertEqual((self.count("t", "a_path NOT NULL"), self.server.hits("/photo.php")),
                         (4, 1))

    def test_a_folder_that_cannot_take_the_file_stops_the_crawl_and_loses_nothing(self):
        obstacle = self.write(f"files/{sha256(PHOTO)[:2]}", "")
        result = self.emit({"a": "/photo.php"}, files="a", status=1)
        self.assertIn("Not a directory", result.stderr)
        obstacle.unlink()
        self.creel("resume", self.db)
        self.assertEqual(self.column("SELECT a_sha256 FROM t"), [sha256(PHOTO)])

    def test_running_out_of_room_in_a_download_stops_the_crawl_and_loses_nothing(self):
        self.server.routes.update({"/": listing({"a": "/big"}), "/big": binary(PHOTO * 20)})
        result = self.creel("run", self.spider(SPIDER), self.server.url(), *self.flags(files="a"),
                            program=["prlimit", "--fsize=4000000", CREEL], status=1)
        self.assertIn("File too large", result.stderr)
        self.assertEqual((self.states(), self.on_disk()), ({"/": "pending"}, {}))
        self.creel("resume", self.db)
        self.assertEqual(self.column("SELECT a_sha256 FROM t"), [sha256(PHOTO * 20)])
