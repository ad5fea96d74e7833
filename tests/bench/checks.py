"""Judges a run by the server's log and the stored rows. Each check gives its faults in words."""

import collections
import gzip
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from bench.nginx import Hit
from bench.sites import Row, Site


def some(what: str, names: Collection[str]) -> list[str]:
    return [f"{what}: {len(names):,}, such as {min(names)}"] if names else []


def each_once(verb: str, paths: Iterable[str], wanted: Collection[str]) -> Iterator[str]:
    counts = collections.Counter(paths)
    yield from some(f"pages not {verb}", set(wanted) - set(counts))
    yield from some(f"others {verb}", set(counts) - set(wanted))
    yield from some(f"pages {verb} twice", [path for path, count in counts.items() if count > 1])


def fetch_faults(site: Site, hits: list[Hit]) -> Iterator[str]:
    """A site's own dead links may be tried, but no link that the job rules out."""
    yield from each_once("fetched", (hit.path for hit in hits if hit.status == 200), site.pages)
    yield from some("links followed against the rule",
                    {hit.path for hit in hits if not hit.path.endswith(site.suffix)})


def row_faults(site: Site, rows: list[Row]) -> Iterator[str]:
    wanted = site.rows
    found = [(urlsplit(str(row.get("url"))).path, row) for row in rows]
    yield from each_once("stored", (path for path, _ in found), wanted)
    yield from some("wrong values", [
        f"{name} of {path}, {row.get(name)!r} for {value!r}"
        for path, row in found
        for name, value in wanted.get(path, {}).items()
        if row.get(name) != value
    ])


def archived_paths(file: Path) -> Iterator[str]:
    """Of the responses with status 200."""
    with gzip.open(file) as stream:
        while stream.readline():
            fields = dict(line.decode().rstrip().split(": ", 1)
                          for line in iter(stream.readline, b"\r\n"))
            block = stream.read(int(fields["Content-Length"]) + 4)
            if fields["WARC-Type"] == "response" and block.startswith(b"HTTP/1.1 200"):
                yield urlsplit(fields["WARC-Target-URI"].strip("<>")).path


def archive_faults(site: Site, folder: Path) -> Iterator[str]:
    paths = (path for file in folder.glob("*.warc.gz") for path in archived_paths(file))
    yield from each_once("archived", paths, site.pages)


def http2_faults(hits: list[Hit]) -> Iterator[str]:
    yield from some("pages not sent by HTTP/2", [h.path for h in hits if h.protocol != "HTTP/2.0"])
    yield from some("pages not gzipped", [h.path for h in hits if h.encoding != "gzip"])
    if (connections := len({hit.connection for hit in hits})) > 1:
        yield f"{connections} connections, where one would do"
