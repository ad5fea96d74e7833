"""The base of tests in which several workers share a crawl."""

from __future__ import annotations

import contextlib
import json
import sqlite3
import threading
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import redis
from support.harness import BUILD, PATIENCE, QUICK, CrawlTest, Result, Running, Word, setting_flags
from support.server import Reply, Request, Route

CACHE = BUILD / "CMakeCache.txt"
HAS_REDIS = any(f"CREEL_REDIS:BOOL={yes}\n" in CACHE.read_text() for yes in ("ON", "1", "TRUE"))


class Turnstile:
    """Serves `routes`, but holds every reply once `limit` requests have come."""

    def __init__(self, routes: dict[str, Route], limit: int) -> None:
        self._routes, self._limit, self._count = routes, limit, 0
        self._changed = threading.Condition()

    def __call__(self, request: Request) -> Reply:
        with self._changed:
            self._count += 1
            number = self._count
            self._changed.wait_for(lambda: number <= self._limit, timeout=120)
        reply = self._routes[request.path]
        assert isinstance(reply, Reply)
        return reply

    def allow(self, limit: int = 10**9) -> None:
        with self._changed:
            self._limit = limit
            self._changed.notify_all()


@unittest.skipUnless(HAS_REDIS and redis.PROGRAM, "needs a build with hiredis, and redis-server")
class FleetTest(CrawlTest):
    """The worker NAME writes NAME.db and sends NAME as its User-Agent. `merge` makes `self.db`."""

    def start_redis(self, **options: Any) -> None:
        self.redis = redis.Redis(self.folder, **options)
        self.addCleanup(self.redis.stop)

    def worker(
        self, name: str, *words: Word, spider: str | Path | None = None, **settings: object
    ) -> Running:
        path = self.spider(spider) if isinstance(spider, str) else spider
        command: list[Word] = ["run", path] if path else ["crawl"]
        flags = setting_flags({**QUICK, "redis": self.redis.url, "user_agent": name, **settings})
        return self.start(*command, "--db", f"{name}.db", *flags, *words)

    def merge(self, *names: str, status: int = 0) -> Result:
        return self.creel("merge", self.db, *(f"{name}.db" for name in names), status=status)

    def fleet(self) -> dict[str, Any]:
        """The status of the one crawl in Redis, with each worker by its NAME."""
        crawls = json.loads(self.creel("status", self.redis.url, "--json").stdout)
        crawl: dict[str, Any] = next(iter(crawls.values()), {"workers": {}})
        workers = crawl["workers"].values()
        crawl["workers"] = {each["name"].split(":")[1][:-3]: each for each in workers}
        return crawl

    def wait_for_workers(self, **states: str) -> None:
        def reached() -> bool:
            workers = self.fleet()["workers"]
            return all(workers.get(name, {}).get("state") == states[name] for name in states)

        self.wait_until(reached, f"workers to be {states}")

    def sent_by(self, name: str) -> list[str]:
        return [each.path for each in self.server.requests if each.header("user-agent") == name]

    @contextlib.contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Keeps a worker from writing its file."""
        with contextlib.closing(sqlite3.connect(self.folder / name, timeout=PATIENCE)) as file:
            file.execute("BEGIN IMMEDIATE")
            yield

    def is_finished(self) -> bool:
        return bool(self.value("SELECT finished FROM creel_passes"))
