"""A table of an archive's pages, against zcat unpacking the same file."""

import itertools
import statistics
from pathlib import Path

from bench import sites
from bench.figures import show
from bench.jobs import Skipped
from bench.process import CREEL, expect, query, run
from support.warc_records import answer, members, record

PAGES = 4000


def write_archive(path: Path, bodies: list[bytes], count: int) -> None:
    """As Common Crawl's: three records for each page, and each page on a host of its own."""
    with open(path, "wb") as file:
        for number, body in zip(range(count), itertools.cycle(bodies)):
            url = f"http://host{number}.test/page"
            file.write(members([record("request", url, b"GET /page HTTP/1.1\r\n\r\n"),
                                record("response", url, answer(body)),
                                record("metadata", url, b"fetchTimeMs: 100\r\n")]))


def saved_pages() -> list[bytes]:
    paths = sorted(sites.REAL_PAGES.glob("*.html"))
    if not paths:
        raise Skipped(f"there are no pages in {sites.REAL_PAGES}; set CREEL_VECTORS")
    return [path.read_bytes() for path in paths]


def compare(work: Path, rounds: int) -> None:
    """Each page's URL and title from a WARC of the saved pages, against zcat unpacking it."""
    archive = work / "pages.warc.gz"
    write_archive(archive, saved_pages(), PAGES)
    ours, theirs = [], []
    for number in range(rounds):
        theirs.append(run(["sh", "-c", f"exec zcat {archive.name} >/dev/null"], work))
        ours.append(run([CREEL, "crawl", "--from-warc", archive, "--db", f"{number}.db"], work))
        expect("pages", query(work / f"{number}.db", "SELECT count(DISTINCT url) FROM page"),
               [(PAGES,)])
    show("the archive", archive.stat().st_size / 1e6, "MB")
    for name, runs in ("creel", ours), ("zcat", theirs):
        show(f"{name}: median time", statistics.median(each.wall for each in runs), "s")
        show(f"{name}: median CPU time", statistics.median(each.cpu for each in runs), "s")
    show("creel: peak memory", max(each.peak_mb for each in ours), "MB")
    show("time against zcat", statistics.median(
        one.wall / other.wall for one, other in zip(ours, theirs)), "x", most=1)
