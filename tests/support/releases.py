"""The releases that tests/releases keeps, and the site that their crawl files were made from.

tools/keep_release.py writes the files through `Site`, and the tests carry on from them through it
too. So its routes and its jobs can be added to, but not changed.
"""

from __future__ import annotations

import gzip
import shutil
from pathlib import Path

from support.harness import ROOT, CrawlTest, Result, Running, Word
from support.redis import Redis
from support.server import Reply, page, redirect

RELEASES = ROOT / "tests/releases"
FIXTURES = ROOT / "tests/fixtures"
ORIGIN = "http://fixture.test"

# Each kind of spider: the first release that had it, and its command. All fill the table `note`.
JOBS = {
    "c": ((1, 0), ["run", "notes.c"]),
    "flags": ((1, 0), ["crawl", ORIGIN, "--depth", "2", "--deny", "secret", "--item", "note",
                       "--field", "title=title", "--field", "price:number=.price",
                       "--field", "links:list=a::attr(href)"]),
    "yaml": ((1, 1), ["run", "notes.yaml"]),
}


def version_of(release: Path) -> tuple[int, ...]:
    return tuple(int(part) for part in release.name.split("."))


def kept_releases() -> list[Path]:
    """Their folders, oldest first."""
    return sorted(RELEASES.glob("[0-9]*.[0-9]*"), key=version_of)


def jobs_of(release: Path) -> list[str]:
    return [job for job, (since, _) in JOBS.items() if since <= version_of(release)]


class Site(CrawlTest):
    """The server plays a proxy, so that the stored URLs name no port."""

    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(FIXTURES, self.folder, dirs_exist_ok=True)
        home = page(links=["/a?y=2&x=%7e", "/broken", "/moved", "/later"])
        home.headers = {"Set-Cookie": "visitor=known"}
        self.later = page(title="Second", links=["/a?x=~&y=2#end", "/café", "/broken", "/"])
        self.server.routes.update({
            "/": home,
            "/a": page("<p class=price>$1,299.50</p>", title="First"),
            "/broken": Reply(status=500),
            "/moved": redirect("/café"),
            "/caf%C3%A9": page(title="Café"),
            "/later": self.later,
            "/order": page(title="Order"),
        })

    def change_a_page(self) -> None:
        self.server.routes["/a"] = page(title="Second")

    def start_job(self, job: str, *words: Word, **settings: object) -> Running:
        flags = self.flags(proxy=self.server.url(""), concurrency=1, **settings)
        return self.start(*JOBS[job][1], *flags, *words)

    def run_job(self, job: str, *words: Word, **settings: object) -> Result:
        return self.start_job(job, *words, **settings).wait()

    def run_worker(self, name: str, redis: Redis, **settings: object) -> Result:
        """It writes worker-NAME.db."""
        self.db = self.folder / f"worker-{name}.db"
        return self.run_job("c", redis=redis.url, depth_limit=2, redis_lease=1, **settings)

    def start_redis(self) -> Redis:
        redis = Redis(self.folder)
        self.addCleanup(redis.stop)
        return redis

    def unpack(self, release: Path, name: str) -> Path:
        """Makes the release's NAME.db the test's `db`, with its log if it was killed."""
        self.db = self.folder / f"{name}.db"
        packed = sorted(release.glob(f"files/{self.db.name}*.gz"))
        self.assertTrue(packed, f"{release} has no {self.db.name}")
        for path in packed:
            (self.folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        return self.db
