"""WARC records made by hand, as other crawlers write them."""

import gzip
from collections.abc import Iterable, Mapping


def record(kind: str, url: str, block: bytes, fields: Mapping[str, str] | None = None) -> bytes:
    """The names of `fields` lack their "WARC-"."""
    lines = ["WARC/1.0", f"WARC-Type: {kind}", f"WARC-Target-URI: {url}",
             *(f"WARC-{name}: {value}" for name, value in (fields or {}).items()),
             f"Content-Length: {len(block)}"]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + block + b"\r\n\r\n"


def answer(body: bytes = b"", status: int = 200, headers: str = "Content-Type: text/html") -> bytes:
    return f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode() + body


def titled(url: str, title: str, fields: Mapping[str, str] | None = None, rest: str = "") -> bytes:
    return record("response", url, answer(f"<title>{title}</title>{rest}".encode()), fields)


def members(records: Iterable[bytes]) -> bytes:
    return b"".join(gzip.compress(each, 6) for each in records)
