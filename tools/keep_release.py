"""`./dev keep-release`: keeps a build's headers, and crawl files that it wrote, in tests/releases.

Usage: keep_release.py, with tests/ on PYTHONPATH. CREEL_BUILD names the build, which may be that of
an earlier release. What was kept of its version before is replaced, except for plugin.c.
"""

import gzip
import json
import shutil
import subprocess
import threading
from pathlib import Path

from support.harness import BUILD, CREEL, ROOT
from support.redis import Redis
from support.releases import RELEASES, Site, jobs_of

Command = list[str]


def text(word: bytes) -> str:
    """One character for each byte, so that JSON can hold any."""
    return word.decode("latin-1")


def commands_that_restore(redis: Redis) -> list[Command]:
    """Unlike a snapshot, these suit every version of Redis. Keys that expire are left out."""
    commands = []
    for key in sorted(map(text, redis.call("KEYS", "*"))):
        if redis.call("PTTL", key) != -1:
            continue
        kind = redis.call("TYPE", key)
        if kind == b"string":
            verb, words = "SET", [redis.call("GET", key)]
        elif kind == b"hash":
            verb, words = "HSET", redis.call("HGETALL", key)
        elif kind == b"set":
            verb, words = "SADD", redis.call("SMEMBERS", key)
        elif kind == b"zset":
            verb, words = "ZADD", redis.call("ZRANGE", key, 0, -1, "WITHSCORES")[::-1]
        else:
            verb, words = "RPUSH", redis.call("LRANGE", key, 0, -1)
        commands.append([verb, key, *map(text, words)])
    return commands


class Writer(Site):
    def keep(self) -> None:
        """Takes the file as it is now, with its log."""
        for path in (self.db, Path(f"{self.db}-wal")):
            if path.exists() and path.stat().st_size:
                packed = gzip.compress(path.read_bytes(), mtime=0)
                (self.folder / "files" / f"{path.name}.gz").write_bytes(packed)

    def write_finished(self, job: str) -> None:
        self.db = self.folder / f"{job}-finished.db"
        self.run_job(job)
        self.keep()

    def write_killed(self, job: str) -> None:
        """It is killed while it waits for /later, with the four pages before that committed."""
        self.db = self.folder / f"{job}-killed.db"
        self.later.hold = threading.Event()
        crawl = self.start_job(job)
        self.wait_until(lambda: self.count("creel_requests", "state != 'pending'") == 4)
        crawl.kill()
        self.later.hold.set()
        self.keep()

    def write_shared(self) -> None:
        """Workers a and b leave half of the crawl in Redis, and c finishes it."""
        redis = self.start_redis()
        for name in "ab":
            self.run_worker(name, redis, max_pages=2 if name == "a" else 1)
            self.keep()
        lines = ",\n".join(map(json.dumps, commands_that_restore(redis)))
        self.write("files/redis.json", f"[\n{lines}\n]\n")
        self.run_worker("c", redis)
        self.keep()
        self.db = self.folder / "merged.db"
        self.creel("merge", self.db, *(f"worker-{name}.db" for name in "abc"))
        self.keep()

    def write_stopped(self) -> None:
        """A whole pass, and then one that stops with two requests pending."""
        self.db = self.folder / "stopped.db"
        self.run_job("c")
        self.change_a_page()
        self.run_job("c", "--again", max_pages=3)
        self.keep()

    def write_all(self, release: Path) -> Path:
        (self.folder / "files").mkdir()
        for job in jobs_of(release):
            self.write_finished(job)
            self.write_killed(job)
        self.write_shared()
        self.write_stopped()
        return self.folder / "files"


def main() -> None:
    version = subprocess.check_output([CREEL, "--version"], text=True).split()[1]
    release = RELEASES / version.rpartition(".")[0]
    writer = Writer()
    try:
        writer.setUp()
        for source in (writer.write_all(release), BUILD / "include/creel"):
            shutil.rmtree(release / source.name, ignore_errors=True)
            shutil.copytree(source, release / source.name)
    finally:
        writer.doCleanups()
    print(f"Kept Creel {version} in {release.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
