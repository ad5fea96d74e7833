"""What a release offered is still there, and its plugins still load.

To record what is new: CREEL_RECORD=1 ./dev test -R releases. That only ever adds lines.
"""

import json
import os
import re
import subprocess

from support.harness import BUILD, CREEL, ROOT, CrawlTest
from support.server import Reply, page

RELEASES = ROOT / "tests/releases"


def exported(path):
    listing = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True, check=True)
    return {line.split()[-1] for line in listing.stdout.decode().splitlines()}


class Surface(CrawlTest):
    def check(self, name, present):
        path = RELEASES / name
        if os.environ.get("CREEL_RECORD"):
            known = set(path.read_text().splitlines()) if path.exists() else set()
            path.write_text("".join(f"{line}\n" for line in sorted(known | present)))
        promised = set(path.read_text().splitlines())
        self.assertEqual(promised - present, set(), "these have disappeared")
        self.assertEqual(present - promised, set(), f"these are new; {__doc__}")

    def test_exported_symbols(self):
        symbols = exported(BUILD / "libcreel.so")
        self.check("symbols.txt", symbols)
        self.assertEqual(symbols - exported(CREEL), set(), "plugins bind to the program")

    def test_commands_flags_settings_and_views(self):
        present = set()
        for command in re.findall(r"^  (\w+)  ", self.creel("--help").stdout, re.M):
            present.add(f"creel {command}")
            text = self.creel(command, "--help").stdout
            for flags in re.findall(r"^ {2,6}((?:-\w, )?--[\w-]+)", text, re.M):
                present |= {f"creel {command} {flag}" for flag in flags.split(", ")}
        settings = json.loads(self.creel("settings", "--format", "json").stdout)
        present |= {f"setting {setting['name']}" for setting in settings}
        self.server.routes["/"] = page()
        self.crawl(self.server.url())
        present |= set(self.column(
            "SELECT 'column ' || s.name || '.' || c.name FROM sqlite_schema s, "
            "pragma_table_info(s.name) c WHERE s.type = 'view' OR s.name = 'page'"))
        self.check("surface.txt", present)


class Plugins(CrawlTest):
    def test_the_first_releases_plugin_runs_compiled_and_from_source(self):
        release = RELEASES / "1.0"
        compiled = self.folder / "plugin.so"
        self.creel("-shared", "-fPIC", "-I", release, release / "plugin.c", "-o", compiled,
                   program=["cc"])
        self.server.routes.update({
            "/": "<a href=/item/outside></a><main><a href=/item/1>One</a><a href=/item/gone></a>"
                 "<a href=/item/denied></a><a href=/item/skipped></a></main>",
            "/item/1": "<h1>First</h1>",
            "/rows.csv": Reply("x|~y|z~\n", content_type="text/csv"),
            "/map.xml": Reply("<urlset><url><loc>/x</loc><lastmod>2020-01-02</lastmod></url>"
                              "</urlset>", content_type="text/xml"),
        })
        source = self.write("plugin.c", (release / "plugin.c").read_text())
        for plugin in (compiled, source):
            result = self.run_spider(plugin, self.server.url(), "--fresh")
            self.assertEqual(result.stdout.split(), ["home", "missing:status", "idle", "scraped:2",
                                                     "opened", "responses:5"])
            self.assertEqual(
                self.rows("SELECT name, turn, anchor, cell, changed, wait, marks FROM thing"),
                [("First", 2, "One", "y|z", "2020-01-02", 1.5, 2)],
            )
            self.assertEqual(self.stats()["items/dropped/no name"], 1)
        self.assertEqual({request.header("X-Old") for request in self.server.requests}, {"yes"})
