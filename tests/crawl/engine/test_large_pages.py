"""A page that needs more than memory_limit fails alone, and says so."""

import gzip

from support.harness import SANITIZE, CrawlTest
from support.server import Reply, page

MB = 1 << 20


class LargePages(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/small"] = page("<p>x")
        if SANITIZE:
            self.skipTest("a sanitizer's own memory counts towards the limit")

    def check(self, reply, cause, *words, **settings):
        self.server.routes["/large"] = reply
        urls = self.server.url("/large"), self.server.url("/small")
        self.crawl(*urls, "--fresh", *words, memory_limit="90MB", **settings)
        self.assertEqual(self.states(), {"/large": "failed", "/small": "done"})
        error = self.value("SELECT error FROM creel_requests WHERE state = 'failed'")
        self.assertIn("memory_limit", error)
        self.assertIn(cause, error)

    def test_a_body(self):
        self.check(Reply(b" " * 40 * MB), "the body is larger")
        packed = gzip.compress(b" " * 40 * MB, 1)
        self.check(Reply(packed, headers={"Content-Encoding": "gzip"}), "decompresses")

    def test_text_and_a_tree(self):
        title = b"<title>" + b"\x80" * 25 * MB
        self.check(Reply(title, content_type="text/html; charset=latin1"), "its text")
        self.check(Reply(b"<p>x" * MB), "its tree", "--field", "text=p")

    def test_a_table(self):
        for rows in 30_000, 60_000:
            self.check(Reply("<table>" + "<tr><td>1<td colspan=20>2<td>3" * rows), "its ",
                       "--each", "table:")

    def test_what_is_made_of_a_tree(self):
        self.check(Reply(b"<p>x" * MB), "its tree", "--field", "a:list=p", "--field", "b=auto:text")
        text = Reply(b"<p>" + b"word " * 2_800_000)
        self.check(text, "its Markdown", "--field", "a:markdown=p")
        self.check(Reply(b"<p>x" * 120_000), "its content", "--field", "a=auto:text")

    def test_links(self):
        links = "".join(f"<a href={i}>" for i in range(600_000))
        self.check(Reply(links), "its links")
        self.check(Reply(links), "its links", store_links="true")

    def test_json_and_its_copy_in_the_row(self):
        numbers = ",".join(map(str, range(2 * MB)))
        self.check(Reply(f"[{numbers}]", content_type="application/json"), "its JSON")
        self.check(Reply(f"[{'0,' * MB}0]", content_type="application/json"), "its ")

    def test_structured_data_and_main_content(self):
        things = ",".join(f'{{"@id":"{n}","s:a":{{"s:b":{{"s:c":1}}}}}}' for n in range(75_000))
        script = f"<script type=application/ld+json>[{things}]</script>"
        self.check(Reply(script), "its structured data", "--field", "all=schema:")
        self.check(Reply(b"<p>x" * 120_000), "its content",
                   "--each", "body", "--field", "text=auto:markdown")
