"""Pages that a browser shows, and that a crawl must therefore reach and read."""

import json

from support.harness import CrawlTest
from support.server import Reply, page

DATES = """
static void feed(creel_response *res)
{
    creel_feed *entries = creel_feed_open(res);

    for (const creel_entry *entry; (entry = creel_feed_next(entries));)
        creel_item_set_text(creel_emit(res, "entry"), "date", entry->date);
}
CREEL_SPIDER(.name = "dates", .callbacks = CREEL_CALLBACKS(feed));
"""

FRAMES = """
static void page(creel_response *res)
{
    creel_item *row = creel_emit(res, "row");

    creel_item_set_int(row, "plain", (int64_t)count(creel_links(res, NULL)));
    creel_item_set_int(row, "scan", (int64_t)count(creel_links(res, CREEL_LINKS(.frames = true))));
    creel_item_set_int(row, "tree", (int64_t)count(
        creel_links(res, CREEL_LINKS(.frames = true, .restrict_css = "body"))));
}
CREEL_SPIDER(.name = "frames", .callbacks = CREEL_CALLBACKS(page));
"""

COUNT = """
static size_t count(const creel_link **links)
{
    size_t total = 0;

    while (links[total])
        total++;
    return total;
}
"""

XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a"/></head>'


def typed(body, *types, **options):
    return Reply(body, headers=[("Content-Type", t) for t in types], content_type=None, **options)


class WhatBrowsersRead(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.fallback = page(title="End")

    def reached(self, replies):
        """For each reply, whether a crawl that starts there goes on to its own `end`."""
        self.server.routes.update({f"/{i}/": reply for i, reply in enumerate(replies)})
        self.crawl(*(self.server.url(f"/{i}/") for i in range(len(replies))))
        return [self.server.hits(f"/{i}/end") == 1 for i in range(len(replies))]

    def test_frames_are_followed(self):
        filler = "<p>text</p>" * 30
        replies = [
            f"<frameset>{' ' * 200}<frame src=end>{' ' * 200}</frameset>",
            f"{filler}<IFRAME SRC='end#top'></iframe>{filler}",
            "<iframe src=end></iframe><a href=end>",
        ]
        self.assertEqual(self.reached(replies), [True] * 3)

    def test_a_c_spider_gets_frames_when_it_asks(self):
        self.server.routes["/"] = (
            "<iframe src=a></iframe><a href=a></a><iframe src=b></iframe><iframe src=''></iframe>"
        )
        self.run_spider(COUNT + FRAMES, self.server.url())
        self.assertEqual(self.rows("SELECT plain, scan, tree FROM row"), [(1, 2, 2)])

    def test_a_refresh_is_followed_wherever_it_stands(self):
        meta = '<meta http-equiv=refresh content="0; url=end">'
        replies = [
            Reply("<base href=/other/>", headers={"Refresh": "0; url=end"}),
            Reply("Moved", headers={"Refresh": "1;URL='end'"}, content_type="text/plain"),
            f"<style>{'q{v:1}' * 2000}</style><body>{'<p>x' * 9000}{meta}{' ' * 300}",
            f"<meta http-equiv=refresh content=soon>{meta}",
            typed(meta.encode("utf-16"), "text/html"),
            Reply("", headers={"Refresh": "600; url=end"}),
            f"<template>{meta}</template>",
        ]
        self.assertEqual(self.reached(replies), [True] * 5 + [False] * 2)

    def test_the_last_valid_type_counts_and_only_a_missing_one_is_sniffed(self):
        link = "<a href=end>on</a>"
        pages = [
            typed(link, "text/plain", "text/html"),
            typed(link, "text/plain, TEXT/HTML"),
            typed(link, "text/html", "*/*", "nonsense", ""),
            typed(link, 'text/html; note="a,text/plain"'),
            typed(f"\n {link}"),
            typed(link, "unknown/unknown"),
            typed(f"{XHTML}<body><textarea/>{link}</body></html>", "application/xhtml+xml"),
            typed(f"<?xml version='1.0'?>{XHTML}{link}</html>", "text/xml"),
        ]
        others = [
            typed(link, "text/html", "text/plain"),
            typed(f"%PDF-1.4 {link}"),
            Reply(link, headers={"X-Content-Type-Options": "nosniff"}, content_type=None),
            typed(f"{XHTML}<![CDATA[ > {link} ]]></html>", "application/xhtml+xml"),
        ]
        self.assertEqual(self.reached(pages + others), [True] * 8 + [False] * 4)

    def test_a_charset_holds_while_the_type_stays_the_same(self):
        latin, utf8 = "<title>é</title>".encode("latin-1"), "<title>é</title>".encode()
        self.server.routes["/a"] = typed(latin, "text/html; charset=latin1", "text/html")
        self.server.routes["/b"] = typed(utf8, "text/plain; charset=latin1", "text/html")
        self.crawl(self.server.url("/a"), self.server.url("/b"))
        self.assertEqual(self.column("SELECT title FROM page"), ["é", "é"])

    def test_a_page_named_like_a_file_is_reached_and_no_file_is_downloaded(self):
        def shy(request):
            return Reply(status=405) if request.method == "HEAD" else page(title="End")

        pages = ["/lib/Node.js", "/wiki/File:Cat.png", "/shy.js"]
        self.server.routes["/"] = page(links=pages + ["/app.js", "/all.zip", "/odd.pdf"])
        self.server.routes["/app.js"] = Reply("go()", content_type="text/javascript")
        self.server.routes["/shy.js"] = shy
        result = self.crawl(self.server.url())
        self.assertEqual(self.count("page", "title = 'End'"), len(pages))
        self.assertEqual([asked.method for asked in self.server.received("/app.js")], ["HEAD"])
        self.assertEqual(self.server.hits("/all.zip"), 0)
        self.assertIn("Left out (extension): 3 requests", result.stderr)
        self.crawl(self.server.url(), "--fresh", check_file_links="all")
        self.assertEqual(self.states()["/odd.pdf"], "done")

    def test_each_version_of_a_feed_gives_its_dates(self):
        day = "2003-12-13T18:30:02Z"
        names = ["modified", "issued", "created", "dcterms:modified", "a10:updated", "pubdate"]
        entries = "".join(f"<entry><link href='/a'/><{n}>{day}</{n}></entry>" for n in names)
        self.server.routes["/"] = typed(f"<feed version='0.3'>{entries}</feed>", "text/xml")
        self.run_spider(DATES, self.server.url())
        self.assertEqual(self.column("SELECT date FROM entry"), [day] * len(names))

    def test_json_ld_is_read_through_stray_text(self):
        value = json.dumps({"@type": "Product", "name": "Hat"})
        forms = ["%s;", "//<![CDATA[\n%s\n//]]>", "<![CDATA[%s]]>", "/* ours */ %s", "\ufeff;[%s]",
                 '{"@type": "Thing"},%s']
        for i, form in enumerate(forms):
            self.server.routes[f"/{i}"] = "<script type=application/ld+json>" + form % value
        self.crawl(*(self.server.url(f"/{i}") for i in range(len(forms))),
                   "--field", "name=schema:Product/name")
        self.assertEqual(self.column("SELECT name FROM page"), ["Hat"] * len(forms))
