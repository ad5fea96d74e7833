"""Runs a program as a whole process, and measures its wall time, CPU time and memory."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CREEL_BUILD", PROJECT / "build")).resolve()
CREEL = Path(os.environ.get("CREEL", BUILD / "creel")).resolve()
SPIDERS = Path(__file__).resolve().parent / "spiders"
LONGEST_RUN_SECONDS = 900

Command = Sequence[str | Path]


class Wrong(Exception):
    """A run did not do its work, so its figures mean nothing."""


class Usage(NamedTuple):
    status: int
    wall: float
    cpu: float
    peak_mb: float


def exit_with(main: Callable[[], int]) -> None:
    """A signal unwinds `main`, so that its servers stop and its folders go."""
    stops = signal.SIGINT, signal.SIGTERM, signal.SIGHUP

    def unwind(number: int, _: object) -> None:
        for each in stops:
            signal.signal(each, signal.SIG_IGN)  # a second would cut the clean-up short
        sys.exit(128 + number)

    for each in stops:
        signal.signal(each, unwind)
    sys.exit(main())


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Wrong(f"{what}: {found!r}, but should be {wanted!r}")


def settings(**values: object) -> list[str]:
    """Creel's options for these settings, with the waits of a polite crawl switched off."""
    values = {"robots": "false", "autothrottle": "false", **values}
    return [word for name, value in values.items() for word in ("-s", f"{name}={value}")]


def query(db: Path, sql: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchall()


def clean_environment() -> dict[str, str]:
    """No proxy, and no setting of Creel's, comes in from outside."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and not name.startswith("CREEL_")
    }


class Process:
    """Runs under GNU time: the peak memory of a direct child would include this script's own."""

    def __init__(self, command: Command, folder: Path, env: Mapping[str, str]) -> None:
        self.log, self._peak = folder / "output.log", folder / "peak"
        timed: Command = ["time", "-q", "-o", self._peak, "-f", "%M", *command]
        with open(self.log, "wb") as log:
            self.started = time.time()
            self._child = subprocess.Popen(
                timed, cwd=folder, env={**clean_environment(), **env}, start_new_session=True,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            )

    def running(self) -> bool:
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        return self._child.returncode is None and not os.waitid(os.P_PID, self._child.pid, flags)

    def resident_mb(self) -> float:
        """Of the program and its children, now."""
        pages, family = 0, [str(self._child.pid)]
        with contextlib.suppress(OSError):
            for pid in family:
                family += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            for pid in family[1:]:
                pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 2**20

    def await_that(self, what: str, is_so: Callable[[], bool]) -> None:
        while True:
            was_running = self.running()
            if is_so():
                return
            if not was_running:
                raise Wrong(f"it ended before {what}: {self.last_words()}")
            time.sleep(0.1)

    def send(self, number: signal.Signals) -> None:
        if self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._child.pid, number)

    def interrupt(self) -> Usage:
        self.send(signal.SIGINT)
        return self.wait(128 + signal.SIGINT, 0)

    def wait(self, *statuses: int) -> Usage:
        """Its exit status must be one of these, if any are given."""
        _, status, used = os.wait4(self._child.pid, 0)
        wall = time.time() - self.started
        self._child.returncode = status = os.waitstatus_to_exitcode(status)
        if status < 0 or statuses and status not in statuses:
            raise Wrong(f"exit status {status} after {wall:.0f} s: {self.last_words()}")
        peak_mb = int(self._peak.read_text()) / 1024
        return Usage(status, wall, used.ru_utime + used.ru_stime, peak_mb)

    def last_words(self) -> str:
        return self.log.read_text(errors="replace")[-500:].strip()


@contextlib.contextmanager
def start(command: Command, folder: Path, **env: str) -> Iterator[Process]:
    process = Process(command, folder, env)
    deadline = threading.Timer(LONGEST_RUN_SECONDS, process.send, [signal.SIGKILL])
    deadline.daemon = True
    deadline.start()
    try:
        yield process
    finally:
        deadline.cancel()
        process.send(signal.SIGKILL)


def run(command: Command, folder: Path, statuses: Sequence[int] = (0,), **env: str) -> Usage:
    with start(command, folder, **env) as process:
        return process.wait(*statuses)
