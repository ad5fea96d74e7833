"""The base of tests that run `creel serve`."""

from __future__ import annotations

import contextlib
import http.client
import json
import sqlite3
import unittest
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from support.browser import CHROMIUM, Browser
from support.harness import PATIENCE, SANITIZE, CrawlTest, Word
from support.rendering import why_not

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


class DashboardTest(CrawlTest):
    def start_dashboard(self, *words: Word) -> None:
        """Serves `self.db` until the test ends, when it must stop in good order."""
        dashboard = self.dashboard = self.start("serve", self.db, *words)
        self.wait_until(lambda: "\n" in dashboard.stdout or not dashboard.alive, "the address")
        self.assertTrue(dashboard.alive, dashboard.stderr)
        self.addCleanup(lambda: dashboard.process.returncode is None and dashboard.stop())
        self.address = dashboard.stdout.strip()
        self.port = urlsplit(self.address).port
        self.key = self.address.partition("#key=")[2]

    def send(
        self, path: str, body: str | None = None, headers: Mapping[str, str] | None = None
    ) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request("GET" if body is None else "POST", path, body,
                           {"Creel-Key": self.key, **(headers or {})})
        return connection

    def fetch(
        self, path: str, body: str | None = None, headers: Mapping[str, str] | None = None
    ) -> tuple[int, str]:
        with contextlib.closing(self.send(path, body, headers)) as connection:
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def overview(self) -> Any:
        while True:
            status, text = self.fetch("/api/overview")
            self.assertEqual(status, 200, text)
            if not (overview := json.loads(text))["partial"]:
                return overview

    def ask(self, **question: object) -> Any:
        status, text = self.fetch("/api/rows", json.dumps(question))
        self.assertEqual(status, 200, text)
        return json.loads(text)

    def refusal(self, **question: object) -> str:
        status, text = self.fetch("/api/rows", json.dumps(question))
        self.assertEqual(status, 400, text)
        return text

    def ticket(self, **question: object) -> str:
        """The path that a download can be fetched from."""
        status, text = self.fetch("/api/download", json.dumps(question))
        self.assertEqual(status, 200, text)
        return f"/api/download?{json.loads(text)['ticket']}"

    def download(self, **question: object) -> http.client.HTTPResponse:
        reply = self.send(self.ticket(**question), headers={"Creel-Key": ""}).getresponse()
        self.addCleanup(reply.close)
        self.assertEqual(reply.status, 200)
        return reply

    def children(self) -> list[str]:
        pid = self.dashboard.process.pid
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    def alter(self, script: str) -> None:
        """Changes the file as a crawl might, at a moment that the test chooses."""
        with contextlib.closing(sqlite3.connect(self.db, timeout=PATIENCE)) as file:
            file.executescript(script)


class PageTest(DashboardTest):
    """With a browser, in a network namespace. Starting one is slow, so a test is a long visit."""

    def setUp(self) -> None:
        if SANITIZE or not CHROMIUM:
            raise unittest.SkipTest("needs Chromium, and gains nothing from a sanitizer")
        if reason := why_not():
            raise unittest.SkipTest(reason)
        super().setUp()
        self.browser = Browser()
        self.addCleanup(self.browser.close)
        self.browser.emulate(1280, 900)

    def visit(self, **place: object) -> None:
        self.browser.open(f"{self.address}&{urlencode(place)}")

    def assert_no_exceptions(self) -> None:
        self.assertEqual([event for event in self.browser.events
                          if event["method"] == "Runtime.exceptionThrown"], [])

    def assert_fits_a_narrow_window(self) -> None:
        fits = ("[document.documentElement, ...document.querySelectorAll('.card, .toolbar')]"
                ".every(e => e.scrollWidth <= e.clientWidth) && detail.scrollWidth <= 380")
        self.browser.emulate(380, 800)
        self.wait_until(lambda: bool(self.browser.evaluate(fits)), "the page to fit")
        self.browser.emulate(1280, 900)
