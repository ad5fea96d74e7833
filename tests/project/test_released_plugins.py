"""Each release's plugin still runs, both as that release compiled it and from its source."""

import re

from support.harness import ROOT, CrawlTest
from support.releases import RELEASES, kept_releases
from support.server import Reply, page


def declarations(release):
    """Each function's prototype, by its name."""
    text = "".join(path.read_text() for path in sorted(release.glob("creel/*.h")))
    return {re.search(r"\b(creel_\w+)\(", found)[1]: found
            for found in re.findall(r"^CREEL_API [^;]*;", text, re.M)}


class Functions(CrawlTest):
    def test_each_keeps_its_prototype(self):
        """C refuses a function that is declared again with another type."""
        for release in kept_releases():
            kept = list(declarations(release).values())
            self.assertGreater(len(kept), 200)
            source = self.write("again.c", "\n".join(
                ["#include <creel/creel.h>", "#include <creel/embed.h>", *kept]))
            self.creel("-fsyntax-only", "-I", ROOT / "framework/include", source, program=["cc"])

    def test_a_releases_plugin_calls_each_that_it_added(self):
        releases = kept_releases()
        for earlier, release in zip(releases, releases[1:]):
            added = declarations(release).keys() - declarations(earlier).keys()
            plugin = release / "plugin.c"
            called = re.findall(r"\w+", plugin.read_text()) if plugin.exists() else []
            self.assertEqual(added - set(called), set(), f"call these in {plugin}")


class Plugins(CrawlTest):
    def outputs(self, version):
        """Runs the plugin in both ways, and yields the words that it printed each time."""
        release, compiled = RELEASES / version, self.folder / "plugin.so"
        self.creel("-shared", "-fPIC", "-I", release, release / "plugin.c", "-o", compiled,
                   program=["cc"])
        for plugin in (compiled, self.write("plugin.c", (release / "plugin.c").read_text())):
            yield self.run_spider(plugin, self.server.url(), "--fresh").stdout.split()

    def test_1_0(self):
        self.server.routes.update({
            "/": "<a href=/item/outside></a><main><a href=/item/1>One</a><a href=/item/gone></a>"
                 "<a href=/item/denied></a><a href=/item/skipped></a></main>",
            "/item/1": "<h1>First</h1>",
            "/rows.csv": Reply("x|~y|z~\n", content_type="text/csv"),
            "/map.xml": Reply("<urlset><url><loc>/x</loc><lastmod>2020-01-02</lastmod></url>"
                              "</urlset>", content_type="text/xml"),
        })
        for printed in self.outputs("1.0"):
            self.assertEqual(printed, ["home", "missing:status", "idle", "scraped:2", "opened",
                                       "responses:5"])
            self.assertEqual(
                self.rows("SELECT name, turn, anchor, cell, changed, wait, marks FROM thing"),
                [("First", 2, "One", "y|z", "2020-01-02", 1.5, 2)],
            )
            self.assertEqual(self.stats()["items/dropped/no name"], 1)
        self.assertEqual({request.header("X-Old") for request in self.server.requests}, {"yes"})

    def test_1_1(self):
        self.server.routes.update({
            "/": "<a href=/app.js></a><iframe src=/framed></iframe>",
            "/app.js": Reply("let a", content_type="text/javascript"),
            "/framed": page("<link rel=canonical href=/lamp><h1>Desk<br>Lamp #7</h1>"
                            "<p class=price>1.299,50 €</p><time>Feb. 21, 2019</time>"
                            "<table><tr><th>Size<tr><td>L</table>"),
        })
        for printed in self.outputs("1.1"):
            self.assertEqual(printed, ["127.0.0.1:1", "sound:1,0", "may_be_file:1", "127.0.0.1:2",
                                       "127.0.0.1:3"])
            self.assertEqual(
                self.rows("SELECT sku, price, currency, added, sizes, canonical, slug, label"
                          " FROM product"),
                [(7, 1299.5, "EUR", "2019-02-21T00:00:00Z", '[{"Size":"L"}]', "/lamp", "desk-lamp",
                  "CAFÉ LAMP")])
        self.assertEqual({request.header("X-Copy") for request in self.server.requests}, {"yes"})
        self.assertEqual({request.method for request in self.server.requests
                          if request.path == "/app.js"}, {"HEAD"})
