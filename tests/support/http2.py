"""An HTTP/2 server on loopback that gives every request the same page, and can misbehave.

It does not decode the requests' headers, so it knows streams and not paths.
"""

from __future__ import annotations

import contextlib
import select
import socket
import ssl
import struct
import threading
from collections.abc import Iterator

DATA, HEADERS, SETTINGS, GOAWAY, WINDOW_UPDATE = 0, 1, 4, 7, 8
END_STREAM, ACK, END_HEADERS = 1, 1, 4
INITIAL_WINDOW_SIZE = 4
PREFACE_BYTES, FRAME_BYTES, FIRST_WINDOW = 24, 16384, 65535


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def head(length: int) -> bytes:
    """Status 200, Content-Type and Content-Length, with names from HPACK's static table."""
    digits = str(length).encode()
    return b"\x88\x0f\x10\x09text/html\x0f\x0d" + bytes([len(digits)]) + digits


class Session:
    """One connection. The bodies of its streams go out a frame each in turn."""

    def __init__(self, server: Http2Server, connection: ssl.SSLSocket, answers: int | None) -> None:
        self.server, self.connection, self.answers_left = server, connection, answers
        self.window = self.stream_window = FIRST_WINDOW
        self.sent: dict[int, int] = {}
        self.windows: dict[int, int] = {}
        self.taken = 0

    def read(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (more := self.connection.recv(count - len(data))):
                raise ConnectionError
            data += more
        return data

    def take_stream(self, stream: int) -> None:
        if self.answers_left == 0 or self.taken == self.server.streams_per_connection:
            return
        if self.answers_left:
            self.answers_left -= 1
        self.taken += 1
        self.server.answered.append(stream)
        self.sent[stream], self.windows[stream] = 0, self.stream_window
        if self.taken == self.server.streams_per_connection:
            self.connection.sendall(frame(GOAWAY, 0, 0, struct.pack(">II", stream, 0)))
        self.connection.sendall(frame(HEADERS, END_HEADERS, stream, head(len(self.server.body))))

    def take_frame(self) -> None:
        start = self.read(9)
        kind, flags, stream = struct.unpack(">BBI", start[3:])
        payload = self.read(int.from_bytes(start[:3], "big"))
        if kind == HEADERS:
            self.take_stream(stream)
        elif kind == SETTINGS and not flags & ACK:
            given = {name: value for name, value in struct.iter_unpack(">HI", payload)}
            self.stream_window = given.get(INITIAL_WINDOW_SIZE, self.stream_window)
            self.connection.sendall(frame(SETTINGS, ACK, 0))
        elif kind == WINDOW_UPDATE and not stream:
            self.window += int.from_bytes(payload, "big")
        elif kind == WINDOW_UPDATE and stream in self.windows:
            self.windows[stream] += int.from_bytes(payload, "big")

    def data_frames(self) -> Iterator[bytes]:
        body = self.server.body
        for stream, at in list(self.sent.items()):
            size = min(FRAME_BYTES, len(body) - at, self.window, self.windows[stream])
            if size > 0:
                self.window -= size
                self.windows[stream] -= size
                self.sent[stream] += size
                if last := at + size == len(body):
                    del self.sent[stream]
                yield frame(DATA, END_STREAM * last, stream, body[at:at + size])

    def run(self) -> None:
        self.read(PREFACE_BYTES)
        self.connection.sendall(frame(SETTINGS, 0, 0))
        while True:
            readable = self.connection.pending() or select.select([self.connection], [], [], 0)[0]
            if readable or not (data := b"".join(self.data_frames())):
                self.take_frame()
            else:
                self.connection.sendall(data)


class Http2Server:
    """After `streams_per_connection` streams, a connection sends GOAWAY and ignores the rest. The
    first connection falls silent after `first_connection_answers`."""

    def __init__(
        self,
        tls: ssl.SSLContext,
        body: bytes = b"<title>Two</title>",
        streams_per_connection: int | None = None,
        first_connection_answers: int | None = None,
    ) -> None:
        tls.set_alpn_protocols(["h2"])
        self.body, self.streams_per_connection = body, streams_per_connection
        self.connections = 0
        self.answered: list[int] = []
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        arguments = (tls, first_connection_answers)
        threading.Thread(target=self._accept, args=arguments, daemon=True).start()

    def url(self, path: str = "/") -> str:
        return f"https://127.0.0.1:{self.port}{path}"

    def stop(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, tls: ssl.SSLContext, answers: int | None) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.connections += 1
                arguments = (tls, connection, answers)
                threading.Thread(target=self._serve, args=arguments, daemon=True).start()
                answers = None

    def _serve(self, tls: ssl.SSLContext, plain: socket.socket, answers: int | None) -> None:
        with contextlib.suppress(OSError), tls.wrap_socket(plain, True) as connection:
            Session(self, connection, answers).run()
