"""Reads the WARC files that Creel wrote, and refuses any byte that is out of place."""

from __future__ import annotations

import base64
import hashlib
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from support.harness import CrawlTest


def digest(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


@dataclass
class Record:
    file: Path
    offset: int
    length: int
    fields: dict[str, str]
    block: bytes

    @property
    def kind(self) -> str:
        return self.fields["WARC-Type"]

    @property
    def url(self) -> str:
        return self.fields["WARC-Target-URI"]

    @property
    def path(self) -> str:
        return "/" + self.url.split("/", 3)[3]

    @property
    def payload(self) -> bytes:
        return self.block.partition(b"\r\n\r\n")[2]

    @property
    def status(self) -> int:
        return int(self.block.split()[1])


def require(holds: object, what: str, record: Record) -> None:
    if not holds:
        raise AssertionError(f"{record.file.name} at {record.offset}: {what}: {record.fields}")


def parse(file: Path, offset: int, length: int, text: bytes) -> Record:
    head, _, rest = text.partition(b"\r\n\r\n")
    version, *lines = head.decode("ascii").split("\r\n")
    fields = {name: value for name, _, value in (line.partition(": ") for line in lines)}
    record = Record(file, offset, length, fields, rest[:-4])
    require(version == "WARC/1.1" and len(fields) == len(lines), "its header", record)
    require(rest.endswith(b"\r\n\r\n"), "its end", record)
    require(int(fields["Content-Length"]) == len(record.block), "its length", record)
    require(fields["WARC-Block-Digest"] == digest(record.block), "its block digest", record)
    require(re.fullmatch(r"<urn:uuid:\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}>",
                         fields["WARC-Record-ID"]), "its id", record)
    require(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", fields["WARC-Date"]),
            "its date", record)
    if record.kind in ("request", "response"):
        require(fields["WARC-Payload-Digest"] == digest(record.payload), "its payload", record)
    return record


def read_file(file: Path) -> list[Record]:
    """Each gzip member is one record: a warcinfo, and then pairs that name each other."""
    data, offset, records = memoryview(file.read_bytes()), 0, []
    while offset < len(data):
        member = zlib.decompressobj(31)
        text = member.decompress(data[offset:])
        if not member.eof:
            raise AssertionError(f"{file.name} is torn at {offset}")
        length = len(data) - offset - len(member.unused_data)
        records.append(parse(file, offset, length, text))
        offset += length
    info = records[0]
    require(info.kind == "warcinfo" and info.fields["WARC-Filename"] == file.name, "first", info)
    require(len(records) % 2 and len(records) > 1, "half a pair follows", info)
    for sent, got in zip(records[1::2], records[2::2]):
        require(sent.kind == "request" and got.kind in ("response", "revisit"), "order", got)
        for one, other, kind in (sent, got, "request"), (got, sent, "response"):
            require(one.fields["WARC-Concurrent-To"] == other.fields["WARC-Record-ID"]
                    and one.url == other.url, "its tie", one)
            require(one.fields["Content-Type"] == f"application/http; msgtype={kind}", "type", one)
    return records


class ArchiveTest(CrawlTest):
    """Pass `warc=self.warc` to a crawl."""

    def setUp(self) -> None:
        super().setUp()
        self.warc = self.folder / "archive"

    def files(self) -> list[Path]:
        return sorted(self.warc.iterdir())

    def records(self, *kinds: str) -> list[Record]:
        return [record for file in self.files() for record in read_file(file)
                if not kinds or record.kind in kinds]

    def answers(self) -> list[Record]:
        """The responses and revisits, which must be just those that creel_archive lists."""
        found = self.records("response", "revisit")
        self.assertCountEqual(
            self.rows("SELECT DISTINCT file, offset, length, url, status, type FROM creel_archive"),
            [(str(r.file), r.offset, r.length, r.url, r.status, r.kind) for r in found])
        return found

    def record(self, kind: str, path: str) -> Record:
        (only,) = [record for record in self.records(kind) if record.path == path]
        return only
