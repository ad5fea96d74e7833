"""A scripted HTTP(S) server on loopback that can misbehave, and records what it is sent.

    server.routes["/"] = page('<a href="/a">a</a>')              # text alone is an HTML reply too
    server.routes["/a"] = [Reply(status=503), "<p>at last"]      # in turn; the last one repeats
    server.routes["/b"] = lambda request: json_reply(request.query)
    server.routes["/c"] = Reply(raw=b"HTTP/1.1 200 OK\\r\\nContent-Le", close=True)

A route's key is matched against the whole target ("/a?x=1"), then the path, each first with the
Host's name in front ("a.test/robots.txt"). What matches nothing goes to `server.fallback`.
"""

from __future__ import annotations

import contextlib
import http
import io
import json
import socket
import ssl
import struct
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Union
from urllib.parse import parse_qsl, urlsplit

Headers = Union[Mapping[str, str], Sequence[tuple[str, str]]]
HTML = "text/html; charset=utf-8"
LONGEST_HOLD = 120.0
PHRASES = {status.value: status.phrase for status in http.HTTPStatus}


@dataclass
class Request:
    """What arrived. `time` is from time.monotonic, and `connection` counts from 1."""

    method: str
    target: str
    header_list: list[tuple[str, str]]
    body: bytes
    time: float
    connection: int
    client_name: str | None = None  # the common name in the client's certificate

    @property
    def headers(self) -> dict[str, str]:
        """By lower-case name; of repeated headers, the last."""
        return {name.lower(): value for name, value in self.header_list}

    def header(self, name: str) -> str | None:
        return self.headers.get(name.lower())

    @property
    def host(self) -> str:
        """The Host header without its port."""
        return urlsplit("//" + self.headers.get("host", "")).hostname or ""

    @property
    def path(self) -> str:
        proxied = self.target.startswith("http://")
        return urlsplit(self.target).path if proxied else self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


@dataclass
class Reply:
    """What to send. Content-Type and Content-Length are added unless `headers` has them."""

    body: bytes | str = b""
    status: int = 200
    headers: Headers = field(default_factory=dict[str, str])
    content_type: str | None = HTML
    chunks: Iterable[bytes] | None = None  # sent chunked, in place of `body`
    raw: bytes | Iterable[bytes] | None = None  # sent as it is, in place of all the above
    delay: float = 0  # seconds before the first byte
    hold: threading.Event | None = None  # nothing is sent until it is set
    drip: float = 0  # seconds before each chunk, piece of `raw`, or `drip_size` bytes of body
    drip_size: int = 1
    cut: int | None = None  # close after this many bytes of the body
    stall: bool = False  # after sending, or at the cut, keep silent until the client leaves
    close: bool = False  # close afterwards, unannounced
    reset: bool = False  # the same, with a TCP reset


Answer = Union[Reply, str, bytes]
Handler = Callable[[Request], Answer]
Route = Union[Answer, Handler, Sequence[Union[Answer, Handler]]]


def page(body: str = "", title: str = "", links: Iterable[str] = ()) -> Reply:
    anchors = "".join(f'<a href="{link}">{link}</a>' for link in links)
    return Reply(f"<!doctype html><title>{title}</title>{body}{anchors}")


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(json.dumps(value), status, content_type="application/json")


def redirect(location: str, status: int = 302) -> Reply:
    return Reply(status=status, headers={"Location": location})


def read_body(stream: io.BufferedIOBase, headers: Mapping[str, str]) -> bytes:
    if headers.get("transfer-encoding") != "chunked":
        return stream.read(int(headers.get("content-length", 0)))
    body = b""
    while size := int(stream.readline(), 16):
        body += stream.read(size + 2)[:-2]
    stream.readline()
    return body


def read_request(stream: io.BufferedIOBase, connection: int) -> Request | None:
    """None when the client left, or is not speaking HTTP."""
    words = stream.readline().decode("latin-1").split(" ")
    if len(words) != 3 or not words[2].startswith("HTTP/"):
        return None
    request = Request(words[0], words[1], [], b"", time.monotonic(), connection)
    while line := stream.readline().rstrip(b"\r\n"):
        name, _, value = line.decode("latin-1").partition(":")
        request.header_list.append((name, value.strip(" \t")))
    request.body = read_body(stream, request.headers)
    return request


def head_of(reply: Reply, length: int) -> bytes:
    given = reply.headers
    headers = list(given.items() if isinstance(given, Mapping) else given)
    names = {name.lower() for name, _ in headers}
    if reply.content_type and "content-type" not in names:
        headers.append(("Content-Type", reply.content_type))
    if reply.chunks is not None:
        headers.append(("Transfer-Encoding", "chunked"))
    elif "content-length" not in names:
        headers.append(("Content-Length", str(length)))
    lines = [f"HTTP/1.1 {reply.status} {PHRASES.get(reply.status, 'Odd')}"]
    lines += [f"{name}: {value}" for name, value in headers]
    return "\r\n".join(lines + ["", ""]).encode()


def pieces_of(reply: Reply, method: str) -> Iterable[bytes]:
    if reply.raw is not None:
        yield from [reply.raw] if isinstance(reply.raw, bytes) else reply.raw
        return
    body = reply.body.encode() if isinstance(reply.body, str) else reply.body
    head = head_of(reply, len(body))
    body = body[: reply.cut]
    if method == "HEAD" or reply.status in (204, 304):
        yield head
    elif reply.chunks is not None:
        yield head
        yield from (b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in reply.chunks if chunk)
        yield b"0\r\n\r\n"
    elif reply.drip:
        yield head
        yield from (body[at:][: reply.drip_size] for at in range(0, len(body), reply.drip_size))
    else:
        yield head + body


class Server:
    """Listens from the moment it is made. For HTTPS, pass a context from support.tls."""

    def __init__(
        self,
        routes: Mapping[str, Route] | None = None,
        tls: ssl.SSLContext | None = None,
        address: str = "127.0.0.1",
        port: int = 0,
    ) -> None:
        self.routes: dict[str, Route] = dict(routes or {})
        self.fallback: Route = Reply("Not found", 404)
        self.address = address
        self.port = port
        self.requests: list[Request] = []
        self.connections = 0
        self.at_once = 0  # requests that have arrived and whose reply has not begun
        self.most_at_once = 0
        self.errors: list[str] = []  # tracebacks from route functions
        self._tls = tls
        self._turns: dict[str, int] = {}
        self._lock = threading.Lock()
        self._open: set[socket.socket] = set()
        self._listener: socket.socket | None = None
        self._stopped = threading.Event()
        self.start()

    def url(self, path: str = "/", host: str | None = None) -> str:
        """A `host` other than the address needs `-s resolve=HOST=127.0.0.1`."""
        host = host or (f"[{self.address}]" if ":" in self.address else self.address)
        return f"{'https' if self._tls else 'http'}://{host}:{self.port}{path}"

    @property
    def listening(self) -> bool:
        return self._listener is not None

    def targets(self) -> list[str]:
        return [request.target for request in self.requests]

    def received(self, path: str) -> list[Request]:
        """The requests with this path, or this whole target."""
        return [request for request in self.requests if path in (request.path, request.target)]

    def hits(self, path: str) -> int:
        return len(self.received(path))

    def forget(self) -> None:
        """Clears the record, and starts every sequence of replies over."""
        with self._lock:
            self.requests, self._turns, self.most_at_once = [], {}, 0

    def start(self) -> None:
        """After `stop`, listens again on the same port."""
        family = socket.AF_INET6 if ":" in self.address else socket.AF_INET
        listener = socket.create_server((self.address, self.port), family=family, backlog=1024)
        self.port = listener.getsockname()[1]
        self._listener, self._stopped = listener, threading.Event()
        self._acceptor = threading.Thread(target=self._accept, args=(listener,), daemon=True)
        self._acceptor.start()

    def stop(self) -> None:
        """Refuses new connections and drops the open ones."""
        if not self._listener:
            return
        self._stopped.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self._listener = None
        with self._lock:
            for connection in self._open:
                with contextlib.suppress(OSError):
                    # Not SSLSocket's own method, which frees what the serving thread is using.
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _accept(self, listener: socket.socket) -> None:
        while not self._stopped.is_set():
            with contextlib.suppress(OSError):
                connection, _ = listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._tls:
                    connection = self._tls.wrap_socket(connection, True, False)
                with self._lock:
                    self.connections += 1
                    self._open.add(connection)
                arguments = (connection, self.connections, self._stopped)
                threading.Thread(target=self._serve, args=arguments, daemon=True).start()

    def _serve(self, connection: socket.socket, number: int, stopped: threading.Event) -> None:
        with contextlib.suppress(OSError), connection.makefile("rb") as stream:
            client_name = None
            if isinstance(connection, ssl.SSLSocket):
                connection.do_handshake()
                for part in (connection.getpeercert() or {}).get("subject", ()):
                    client_name = part[0][1]
            while request := read_request(stream, number):
                request.client_name = client_name
                if not self._exchange(connection, request, stopped):
                    break
        with self._lock:
            self._open.discard(connection)
            connection.close()

    def _exchange(
        self, connection: socket.socket, request: Request, stopped: threading.Event
    ) -> bool:
        """Answers one request, and tells whether the connection stays open."""
        with self._lock:
            self.requests.append(request)
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
            answer = self._next_answer(request)
        reply = self._make_reply(answer, request)
        if reply.hold:
            reply.hold.wait(LONGEST_HOLD)
        if reply.delay:
            stopped.wait(reply.delay)
        # Counted out before sending, or the client's next request could seem to overlap this one.
        with self._lock:
            self.at_once -= 1
        for index, piece in enumerate(pieces_of(reply, request.method)):
            if index and reply.drip and stopped.wait(reply.drip):
                return False
            connection.sendall(piece)
        if reply.stall:
            connection.recv(1)
        if reply.reset:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        asked_to_close = request.header("connection") == "close"
        return reply.cut is None and not (
            reply.close or reply.reset or reply.stall or asked_to_close
        )

    def _next_answer(self, request: Request) -> Answer | Handler:
        host, target, path = request.host, request.target, request.path
        keys = (host + target, host + path, target, path)
        key = next((key for key in keys if key in self.routes), "")
        route = self.routes.get(key, self.fallback)
        if isinstance(route, (Reply, str, bytes)) or callable(route):
            return route
        turn = self._turns.get(key, 0)
        self._turns[key] = turn + 1
        return route[min(turn, len(route) - 1)]

    def _make_reply(self, answer: Answer | Handler, request: Request) -> Reply:
        try:
            made = answer(request) if callable(answer) else answer
        except Exception:
            self.errors.append(traceback.format_exc())
            return Reply(status=500)
        return made if isinstance(made, Reply) else Reply(made)
