"""The base of tests that run `creel serve`."""

from __future__ import annotations

import contextlib
import http.client
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from support.harness import PATIENCE, CrawlTest, Word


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
