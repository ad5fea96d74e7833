"""The base of end-to-end tests: a folder, a server, and the program under test.

    class Links(CrawlTest):
        def test_follows_a_link(self):
            self.server.routes.update({"/": page(links=["/a"]), "/a": page(title="A")})
            self.crawl(self.server.url(), retries=1)
            self.assertIn("A", self.column("SELECT title FROM page"))

Keyword arguments that the methods do not name are settings; None leaves a QUICK one at the
program's own default. Without CTest: PYTHONPATH=tests python3 -m unittest tests/crawl/test_x.py
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, Union

from support.server import Server
from support.tls import Authority

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CREEL_BUILD", ROOT / "build")).resolve()
CREEL = Path(os.environ.get("CREEL", BUILD / "creel")).resolve()
SANITIZE = os.environ.get("CREEL_SANITIZE", "")
# Bounds are only ever reached by a failing test, so they allow for a very busy machine.
PATIENCE = float(os.environ.get("CREEL_PATIENCE", 90))
QUICK: dict[str, object] = {"robots": False, "autothrottle": False, "retries": 0}
SANITIZER_MARKS = ("Sanitizer:", ": runtime error: ")

Word = Union[str, Path, int]
T = TypeVar("T")


def clean_environment() -> dict[str, str]:
    """This process's environment, without what would change a crawl."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name.lower().endswith("_proxy") or name.startswith("CREEL") or name == "NO_COLOR")
    }
    # One cache for all tests, so that a spider is compiled once.
    kept["XDG_CACHE_HOME"] = str(BUILD / "test-cache")
    kept["XDG_CONFIG_HOME"] = kept["XDG_STATE_HOME"] = str(BUILD / "test-home")
    kept.setdefault("UBSAN_OPTIONS", "print_stacktrace=1")
    kept.setdefault("TSAN_OPTIONS", f'suppressions="{Path(__file__).with_name("tsan.supp")}"')
    return kept


def setting_flags(settings: Mapping[str, object]) -> list[str]:
    """`-s NAME=VALUE` for each; a list is joined with commas."""
    flags = []
    for name, value in settings.items():
        if isinstance(value, bool):
            value = str(value).lower()
        elif isinstance(value, (list, tuple)):
            value = ",".join(str(member).replace(",", "\\,") for member in value)
        if value is not None:
            flags += ["-s", f"{name}={value}"]
    return flags


def resolve(*hosts: str) -> list[str]:
    """The value of the `resolve` setting that puts these hosts on loopback."""
    return [f"{host}=127.0.0.1" for host in hosts]


@dataclass
class Result:
    status: int  # negative when a signal killed the program
    raw: bytes  # standard output
    stderr: str

    @property
    def stdout(self) -> str:
        return self.raw.decode(errors="replace")


class Running:
    """A program in the background. Its output goes to files, so it never blocks on a pipe."""

    def __init__(
        self, command: list[str], folder: Path, env: Mapping[str, str], stdin: int
    ) -> None:
        self.may_crash = False  # the program restarts itself, which could hide a fault of ours
        self._out, self._err = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            command, cwd=folder, env=env, stdin=stdin, stdout=self._out, stderr=self._err
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    @property
    def stdout(self) -> str:
        return self._written(self._out.fileno()).decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._written(self._err.fileno()).decode(errors="replace")

    def wait(
        self, status: int | None = 0, timeout: float = PATIENCE, stdin: bytes | None = None
    ) -> Result:
        """Waits for the end, and fails on a sanitizer's report or on another status."""
        try:
            self.process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise AssertionError(self._about(f"still ran after {timeout} s")) from None
        result = Result(self.process.returncode, self._written(self._out.fileno()), self.stderr)
        if any(mark in result.stderr for mark in SANITIZER_MARKS):
            raise AssertionError(self._about("tripped a sanitizer"))
        if " crashed with SIG" in result.stderr and not self.may_crash:
            raise AssertionError(self._about("crashed"))
        if status is not None and result.status != status:
            raise AssertionError(self._about(f"ended with status {result.status}, not {status}"))
        return result

    def send(self, number: int) -> None:
        self.process.send_signal(number)

    def stop(self, number: int = signal.SIGINT) -> Result:
        """Sends the signal and expects an orderly stop."""
        self.send(number)
        return self.wait(128 + number)

    def kill(self) -> Result:
        """kill -9, unless it has ended already."""
        self.process.kill()
        return self.wait(None)

    def discard(self) -> None:
        with self._out, self._err:
            if self.process.returncode is None:
                self.kill()

    @staticmethod
    def _written(descriptor: int) -> bytes:
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0)

    def _about(self, event: str) -> str:
        return f"{self.process.args!r} {event}:\n{self.stderr[-12000:]}"


class CrawlTest(unittest.TestCase):
    """Programs run in `self.folder`; `crawl`, `run_spider` and `rows` use `self.db`."""

    maxDiff = 4000

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="creel-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.db = self.folder / "test.db"
        self.env = clean_environment()
        self.server = self.serve()

    def serve(self, *arguments: Any, **options: Any) -> Server:
        """One more Server, stopped when the test ends."""
        server = Server(*arguments, **options)
        self.addCleanup(lambda: self.assertFalse(server.errors, "".join(server.errors[:1])))
        self.addCleanup(server.stop)
        return server

    def authority(self, name: str = "authority") -> Authority:
        return Authority(self.folder / name)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def spider(self, source: str, name: str = "spider") -> Path:
        """Writes a plugin, with <creel/creel.h> included. Equal sources share one path, and so
        one compilation; use `write` for a file that the test will change."""
        text = source if "<creel/creel.h>" in source else "#include <creel/creel.h>\n" + source
        folder = BUILD / "test-spiders" / hashlib.sha256(text.encode()).hexdigest()[:16]
        path = folder / f"{name}.c"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / str(os.getpid())
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
        return path

    def start(
        self,
        *words: Word,
        env: Mapping[str, str] | None = None,
        stdin: int = subprocess.DEVNULL,
        program: Iterable[Word] = (CREEL,),
    ) -> Running:
        """Starts the program with exactly these words. It is killed when the test ends."""
        command = [str(word) for word in (*program, *words)]
        running = Running(command, self.folder, {**self.env, **(env or {})}, stdin)
        self.addCleanup(running.discard)
        return running

    def creel(
        self,
        *words: Word,
        status: int | None = 0,
        env: Mapping[str, str] | None = None,
        stdin: str | bytes | None = None,
        timeout: float = PATIENCE,
        program: Iterable[Word] = (CREEL,),
    ) -> Result:
        """Runs the program with exactly these words. A `status` of None accepts any."""
        source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        running = self.start(*words, env=env, stdin=source, program=program)
        return running.wait(status, timeout, stdin.encode() if isinstance(stdin, str) else stdin)

    def flags(self, **settings: object) -> list[Word]:
        """`--db` and the settings, on top of the QUICK ones."""
        return ["--db", self.db, *setting_flags({**QUICK, **settings})]

    def crawl(
        self,
        *words: Word,
        status: int | None = 0,
        env: Mapping[str, str] | None = None,
        **settings: object,
    ) -> Result:
        return self.creel("crawl", *self.flags(**settings), *words, status=status, env=env)

    def run_spider(
        self,
        spider: str | Path,
        *words: Word,
        status: int | None = 0,
        env: Mapping[str, str] | None = None,
        **settings: object,
    ) -> Result:
        """`spider` is C source, or the Path of a file."""
        return self.start_spider(spider, *words, env=env, **settings).wait(status)

    def start_crawl(
        self, *words: Word, env: Mapping[str, str] | None = None, **settings: object
    ) -> Running:
        return self.start("crawl", *self.flags(**settings), *words, env=env)

    def start_spider(
        self,
        spider: str | Path,
        *words: Word,
        env: Mapping[str, str] | None = None,
        **settings: object,
    ) -> Running:
        path = self.spider(spider) if isinstance(spider, str) else spider
        return self.start("run", path, *self.flags(**settings), *words, env=env)

    def rows(self, query: str, *parameters: object, db: Path | None = None) -> list[Any]:
        """Tuples from the crawl file, read as any SQLite client would."""
        address = f"{(self.folder / (db or self.db)).as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True, timeout=PATIENCE)) as file:
            return file.execute(query, parameters).fetchall()

    def column(self, query: str, *parameters: object, db: Path | None = None) -> list[Any]:
        return [row[0] for row in self.rows(query, *parameters, db=db)]

    def value(self, query: str, *parameters: object, db: Path | None = None) -> Any:
        (only,) = self.column(query, *parameters, db=db)
        return only

    def count(self, table: str, where: str = "1", db: Path | None = None) -> int:
        """0 while the file or the table does not exist yet, so it suits `wait_until`."""
        try:
            return int(self.value(f"SELECT count(*) FROM {table} WHERE {where}", db=db))
        except sqlite3.OperationalError as error:
            if "no such table" in str(error) or "unable to open" in str(error):
                return 0
            raise

    def states(self) -> dict[str, str]:
        """Each request's state, by its URL without `self.server`'s origin."""
        rows = self.rows("SELECT url, state FROM creel_requests")
        return {url.removeprefix(self.server.url("")): state for url, state in rows}

    def stats(self) -> dict[str, int]:
        return dict(self.rows("SELECT name, value FROM creel_stats"))

    def wait_until(
        self, condition: Callable[[], T], what: str = "the condition", timeout: float = PATIENCE
    ) -> T:
        """Polls until `condition` gives something true, and returns that."""
        deadline = time.monotonic() + timeout
        while not (found := condition()):
            if time.monotonic() > deadline:
                self.fail(f"waited {timeout} s for {what}")
            time.sleep(0.01)
        return found
