"""The base of tests that start a browser. They run in a network namespace, or are skipped."""

import contextlib
import functools
import os
import shutil
import unittest
from pathlib import Path

from support.harness import CrawlTest
from support.isolation import isolate_network
from support.server import Reply, page

BROWSER = shutil.which("chromium-headless-shell") or shutil.which("chromium")


@functools.cache
def why_not() -> str | None:
    if not BROWSER:
        return "there is no chromium-headless-shell"
    try:
        isolate_network()
    except OSError as error:
        return str(error)
    return None


def app(script: str, body: str = "") -> Reply:
    """An empty page. Its script may await, and calls show(text) to draw a heading."""
    return page(f"""<body>{body}<script type=module>
        const show = (text) => document.body.append(
            Object.assign(document.createElement('h1'), {{textContent: text}}));
        const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
        const get = async (url, options) => (await fetch(url, options)).text();
        {script}</script>""")


def script(source: str) -> Reply:
    return Reply(source, content_type="text/javascript")


class RenderTest(CrawlTest):
    def setUp(self) -> None:
        if reason := why_not():
            raise unittest.SkipTest(reason)
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self._groups: set[int] = set()
        self.env["TMPDIR"] = str(self.temporary)

    def urls(self, *paths: str) -> list[str]:
        return [self.server.url(path) for path in paths]

    def headings(self) -> dict[str, str | None]:
        """By path, after a crawl with `--field h1=h1`."""
        rows = self.rows("SELECT r.url, page.h1 FROM page JOIN creel_requests r ON r.id = _request")
        return {url.removeprefix(self.server.url("")): heading for url, heading in rows}

    def errors(self) -> dict[str, str]:
        rows = self.rows("SELECT url, error FROM creel_requests WHERE state = 'failed'")
        return {url.removeprefix(self.server.url("")): error for url, error in rows}

    def profiles(self) -> list[Path]:
        return list(self.temporary.glob("creel-browser-*"))

    def browser_processes(self, kind: str = "") -> list[int]:
        """Those that this test's crawls started, known by their profile folder and their group."""
        found = []
        for process in sorted(Path("/proc").glob("[0-9]*"), key=lambda path: int(path.name)):
            with contextlib.suppress(OSError):
                words = (process / "cmdline").read_text(errors="replace")
                group = os.getpgid(int(process.name))
                if f"--user-data-dir={self.temporary}" in words:
                    self._groups.add(group)
                if group in self._groups and words and kind in words:
                    found.append(int(process.name))
        return found
