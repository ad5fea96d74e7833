"""A redis-server of the test's own, and a few commands to it."""

from __future__ import annotations

import contextlib
import io
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

from support.tls import Authority

PROGRAM = shutil.which("redis-server", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


class RedisError(Exception):
    pass


def read_reply(stream: io.BufferedIOBase) -> Any:
    line = stream.readline()
    kind, rest = line[:1], line[1:-2]
    if kind == b":":
        return int(rest)
    if kind == b"$":
        return None if int(rest) < 0 else stream.read(int(rest) + 2)[:-2]
    if kind == b"*":
        return [read_reply(stream) for _ in range(int(rest))]
    if kind != b"+":
        raise RedisError(rest.decode())
    return rest


class Redis:
    """Listens on a Unix socket in `folder`, and with `tcp` on a free loopback port too. It saves
    only when told to SAVE, and a restart then loads that state. With `tls`, that port has a
    certificate from the authority, and asks clients for one."""

    def __init__(
        self, folder: Path, tcp: bool = False, password: str = "", tls: Authority | None = None
    ) -> None:
        self.folder, self.password, self.port = folder, password, 0
        self.socket = folder / "redis.sock"
        self.tls_files = (tls.ca_file, *tls.issue("127.0.0.1")) if tls else ()
        if tcp or tls:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
        self.start()

    @property
    def url(self) -> str:
        login = f":{quote(self.password, safe='')}@" if self.password else ""
        if self.port:
            return f"redis{'s' if self.tls_files else ''}://{login}127.0.0.1:{self.port}/0"
        return f"unix://{login}{self.socket}"

    def start(self) -> None:
        options = {"port": self.port, "bind": "127.0.0.1", "unixsocket": self.socket, "save": "",
                   "dir": self.folder, "requirepass": self.password, "logfile": "redis.log"}
        if self.tls_files:
            options.update(zip(("tls-ca-cert-file", "tls-cert-file", "tls-key-file"),
                               self.tls_files), **{"port": 0, "tls-port": self.port})
        words = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
        self.process = subprocess.Popen([PROGRAM or "redis-server", *words])
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError, RedisError):
                self.call("PING")
                return
            time.sleep(0.005)
        self.stop()
        raise RedisError((self.folder / "redis.log").read_text())

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def call(self, *words: object) -> Any:
        commands = [("AUTH", self.password), words] if self.password else [words]
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(60)
            connection.connect(str(self.socket))
            with connection.makefile("rb") as stream:
                for command in commands:
                    parts = [word if isinstance(word, bytes) else str(word).encode()
                             for word in command]
                    sized = (b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)
                    connection.sendall(b"*%d\r\n" % len(parts) + b"".join(sized))
                    reply = read_reply(stream)
        return reply
