"""What a browser asks for is archived as the server sent it."""

from support.archives import ArchiveTest
from support.rendering import RenderTest, app, script
from support.server import Reply


class Archiving(ArchiveTest, RenderTest):
    def test_the_page_its_scripts_and_their_fetches_are_there_once(self):
        start = app("show(await get('/data', {method: 'POST', body: 'q=1'}))",
                    "<script src=/lib.js></script>")
        self.server.routes.update({"/": start, "/lib.js": script("0"), "/data": "drawn"})
        self.crawl(self.server.url(), "--field", "h1=h1", render="always", warc=self.warc)
        self.assertEqual(self.headings(), {"/": "drawn"})
        self.assertCountEqual([record.path for record in self.answers()], ["/", "/lib.js", "/data"])
        self.assertEqual(self.record("response", "/").payload.decode(), start.body)
        self.assertEqual(self.record("request", "/data").payload, b"q=1")

    def test_an_asset_that_the_browser_has_fetched_too_is_there_once(self):
        self.server.routes.update({
            "/": app("", "<script src=/lib.js></script><script src=/gone.js></script>"
                         "<link rel=stylesheet href=/a.css>"),
            "/lib.js": script("0"), "/a.css": Reply("a{}", content_type="text/css")})
        self.crawl(self.server.url(), "--assets", render="always", warc=self.warc)
        paths = ["/", "/lib.js", "/gone.js", "/a.css"]
        self.assertCountEqual([record.path for record in self.answers()], paths)
        self.assertCountEqual(self.column("SELECT url FROM creel_archive"), self.urls(*paths))
