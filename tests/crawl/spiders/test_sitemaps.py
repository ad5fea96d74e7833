"""`creel crawl --sitemap`."""

import gzip

from support.harness import CrawlTest
from support.server import Reply, page


def sitemap(*urls, entry="url", root="urlset"):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return f'\n<?xml version="1.0"?><{root} xmlns="urn:sitemap">{entries}</{root}>'.encode()


def xml(body, **options):
    return Reply(body, content_type="application/xml", **options)


class Sitemaps(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.fallback = lambda request: page(f"<h1>{request.path}</h1>", links=["/linked"])

    def stored(self):
        origin = self.server.url("")
        return sorted(url.removeprefix(origin) for url in self.column("SELECT url FROM page"))

    def test_loose_and_old_entries_are_read_and_useless_ones_counted(self):
        url = self.server.url
        self.server.routes.update(
            {
                "/i.xml": xml(
                    f"<sitemapindex><sitemap> {url('/a.xml')} </sitemap><sitemap/>"
                    f"<sitemap><LOC>{url('/b.xml')}</LOC></sitemap></sitemapindex>"
                ),
                "/a.xml": xml(f"<urlset><url>{url('/1')}<lastmod>2020</lastmod></url></urlset>"),
                "/b.xml": xml(
                    f"<rdf:RDF><image><url>{url('/logo')}</url></image>"
                    f"<item rdf:about='{url('/2')}'/><item><title>t</title></item></rdf:RDF>"
                ),
            }
        )
        result = self.crawl(url("/i.xml"), "--sitemap")
        self.assertEqual(self.stored(), ["/1", "/2"])
        self.assertIn("i.xml has 1 entry without a usable URL", result.stderr)
        self.assertEqual(self.stats()["requests/dropped/entry without a URL"], 2)

    def test_robots_leads_to_indexes_and_every_format(self):
        url = self.server.url
        maps = ["/index.xml", "/a.xml.gz", "/s.xml.gz", "/list.txt", "/typed-wrongly"]
        self.server.routes.update(
            {
                "/robots.txt": Reply(f"Sitemap: {url('/index.xml')}", content_type="text/plain"),
                "/index.xml": xml(sitemap(*map(url, maps), entry="sitemap", root="sitemapindex")),
                "/a.xml.gz": Reply(gzip.compress(sitemap(url("/1?a&b=2"), url("/2?a&amp;b")))),
                "/s.xml.gz": xml(
                    gzip.compress(gzip.compress(sitemap(url("/3")))),
                    headers={"Content-Encoding": "gzip"},
                ),
                "/list.txt": Reply(f"\ufeff{url('/4')}\r\n{url('/3')}", content_type="text/plain"),
                "/typed-wrongly": Reply(sitemap(url("/5"), url("/private"))),
            }
        )
        self.crawl(url(), "--sitemap", "--deny", "private", "--field", "heading=h1")
        self.assertEqual(self.stored(), ["/", "/1?a&b=2", "/2?a&b", "/3", "/4", "/5"])
        self.assertEqual(self.value("SELECT max(heading) FROM page"), "/5")
        self.assertEqual((self.server.hits("/linked"), self.server.hits("/index.xml")), (0, 1))

    def test_without_robots_the_usual_address_is_tried(self):
        self.server.routes["/robots.txt"] = Reply(status=404)
        self.server.routes["/sitemap.xml"] = xml(sitemap(self.server.url("/"), "/1"))
        self.crawl(self.server.url(), "--sitemap")
        self.assertEqual(self.stored(), ["/", "/1"])
        self.assertNotIn("failed", self.states().values())

    def test_a_feed_is_a_sitemap_too(self):
        self.server.routes["/rss"] = xml("<rss><item><link>/1</link></item></rss>")
        self.server.routes["/atom"] = xml("<feed><entry><link href='/2'/></entry></feed>")
        self.crawl(self.server.url("/rss"), self.server.url("/atom"), "--sitemap")
        self.assertEqual(self.stored(), ["/1", "/2"])

    def test_finding_none_is_a_failure(self):
        self.assertIn("no sitemap", self.crawl(self.server.url(), "--sitemap", status=1).stderr)

    def test_a_damaged_or_huge_archive_fails_alone(self):
        self.server.routes.update(
            {
                "/cut": xml(gzip.compress(sitemap("/1"))[:-12]),
                "/huge": xml(gzip.compress(sitemap("/2") + b" " * 200_000)),
                "/good": xml(sitemap("/3")),
            }
        )
        self.crawl(*map(self.server.url, ["/cut", "/huge", "/good"]), "--sitemap", max_body="100KB")
        self.assertEqual(self.stored(), ["/3"])
        self.assertEqual(self.count("creel_requests", "error LIKE '%cannot unpack%'"), 2)
