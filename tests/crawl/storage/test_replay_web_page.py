"""A crawl's WACZ in ReplayWeb.page, while the site is down.

It needs the npm package: npm pack replaywebpage, unpack that, and name the folder in REPLAYWEBPAGE.
"""

import os
import re
import unittest
from pathlib import Path

from support.browser import CHROMIUM, Browser
from support.harness import resolve
from support.rendering import RenderTest, script
from support.server import Reply, page

PACKAGE = os.environ.get("REPLAYWEBPAGE")
# Finds the replayed document, through the viewer's shadow roots and frames.
OBSERVE = """(() => {
    const find = (root) => root.querySelector('#shown') ?? [...root.querySelectorAll('*')]
        .flatMap((e) => [e.shadowRoot, e.contentDocument]).filter(Boolean).map(find).find(Boolean);
    const heading = find(document), shown = heading?.ownerDocument;
    if (shown?.readyState !== 'complete')
        return null;
    return [heading.textContent, shown.defaultView.getComputedStyle(heading).color,
            [...shown.images].map((image) => image.naturalWidth),
            shown.querySelector('iframe').contentDocument.title];
})()"""


def picture(width):
    return Reply(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="5"/>',
                 content_type="image/svg+xml")


def in_ranges(content):
    def send(request):
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", request.header("range") or "")
        if not asked:
            return Reply(content, content_type="application/zip")
        first, last = int(asked[1]), min(int(asked[2] or len(content)), len(content) - 1)
        return Reply(content[first:last + 1], 206,
                     {"Content-Range": f"bytes {first}-{last}/{len(content)}"}, "application/zip")
    return send


@unittest.skipUnless(PACKAGE and CHROMIUM, "it needs chromium, and REPLAYWEBPAGE")
class Replay(RenderTest):
    def archive(self, *flags):
        site = self.serve()
        origin, cdn = (site.url("").replace("127.0.0.1", host) for host in ("a.test", "cdn.test"))
        site.routes.update({
            "/": page(f"""<link rel=stylesheet href="{cdn}/main.css"><h1 id=shown>Plain</h1>
                <img src=/7.svg><img srcset="{cdn}/9.svg 1x"><iframe src=/frame></iframe>
                <script src=/a.js></script>""", "Home"),
            "/main.css": Reply("@import 'more.css';", content_type="text/css"),
            "/more.css": Reply(chunks=[b"h1 { color: ", b"rgb(1, 2, 3) }"],
                               content_type="text/css"),
            "/7.svg": picture(7), "/9.svg": picture(9), "/frame": page(title="Framed"),
            "/a.js": script("document.querySelector('h1').textContent = 'Scripted'")})
        self.crawl(origin, "--no-follow", *flags, warc="archive",
                   resolve=resolve("a.test", "cdn.test"))
        site.stop()
        self.creel("export", self.db, "-o", "site.wacz")
        return origin + "/"

    def replayed(self, url):
        self.server.routes.update({
            "/": page(f"""<script src=/ui.js></script>
                <replay-web-page source=/site.wacz url="{url}" embed=replayonly>
                </replay-web-page>"""),
            "/ui.js": script(Path(PACKAGE, "ui.js").read_text()),
            "/replay/sw.js": script(Path(PACKAGE, "sw.js").read_text()),
            "/site.wacz": in_ranges((self.folder / "site.wacz").read_bytes())})
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(self.server.url())
        return self.wait_until(lambda: browser.evaluate(OBSERVE), "the replayed page")

    def test_a_page_is_shown_with_its_assets(self):
        self.assertEqual(self.replayed(self.archive("--assets")),
                         ["Scripted", "rgb(1, 2, 3)", [7, 9], "Framed"])

    def test_without_assets_it_is_bare(self):
        self.assertEqual(self.replayed(self.archive())[:3], ["Plain", "rgb(0, 0, 0)", [0, 0]])
