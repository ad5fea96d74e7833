"""Shows how Creel behaves at scale: each case prints its figures beside their targets.

Every crawl is a whole process that talks to servers on loopback. Memory is the peak resident set,
and requests are counted and timed at the server. A missed target is printed as MISSED; the exit
status is 1 only if a crawl did not do its work.
"""

import argparse
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import nginx, slow_hosts
from bench.figures import machine, show
from bench.process import (
    CREEL, SPIDERS, Command, Process, Wrong, exit_with, expect, query, run, settings, start,
)

MILLION = 1_000_000
QUICK_HOSTS = 4
# /tree/DEPTH/ is the root of a tree: a page links to ten more by adding a digit to its own path.
TREE_LINKS = "".join(f'<a href="${{uri}}{digit}">{digit}</a>' for digit in range(10))
SITE = "default_type text/html; location /large/ { root .; try_files /large.html =404; }" + "".join(
    f'location ~ "^/tree/{depth}/[0-9]{{0,{depth - 1}}}$" '
    f"{{ return 200 '<title>$uri</title><a href=./>Home</a>{TREE_LINKS}'; }}"
    for depth in range(1, 7)
) + "location / { return 200 '<title>$uri</title><a href=./>Home</a>'; }"


def tree_size(depth: int) -> int:
    return int("1" * (depth + 1))


def requests_known(process: Process) -> int:
    """By the last line of progress in its log."""
    for line in reversed(process.log.read_text().split("\n")[:-1]):
        if (entry := json.loads(line)).get("event") == "progress":
            return int(entry["done"] + entry["pending"])
    return 0


class Scale:
    def __init__(self, work: Path, server: nginx.Nginx, shrink: int) -> None:
        self.work, self.server, self.db = work, server, work / "crawl.db"
        self.shrink, self.divisor = shrink, 10**shrink
        (work / "large.html").write_text("<title>Large</title>" + "<p>Some words.</p>" * 60_000)

    def crawl(self, *words: str | Path, **values: object) -> Command:
        self.server.forget()
        return [CREEL, "crawl", "--db", self.db, "--fresh", *words, *settings(**values)]

    def url_list(self, urls: Iterable[str]) -> Command:
        with open(self.work / "urls.txt", "w") as file:
            file.writelines(f"{url}\n" for url in urls)
        return ["--urls", self.work / "urls.txt"]

    def tree(self, depth: int, host: int = 0) -> tuple[str, int]:
        """Its root, and the number of its pages."""
        depth = max(depth - self.shrink, 1)
        return f"{self.server.origins[host]}/tree/{depth}/", tree_size(depth)

    def large_pages(self, count: int) -> Command:
        origin = self.server.origins[0]
        return [*self.url_list(f"{origin}/large/{n}" for n in range(count)), "--no-follow"]

    def expect_pages(self, count: int) -> None:
        stored = query(self.db, "SELECT count(*), count(DISTINCT url) FROM page")
        expect("rows and distinct URLs", stored, [(count, count)])

    def fill_queue(self, count: int) -> tuple[float, float, float]:
        """Gives the peak memory, and the seconds to the first fetch and to the end of the list."""
        origins = self.server.origins
        urls = self.url_list(
            f"{origins[n % len(origins)]}/catalogue/section-{n % 97}/product-{n}.html?ref=list"
            for n in range(count)
        )
        log = ["--log-format", "json", "--log-every", "0.1"]
        with start(self.crawl(*urls, "--no-follow", *log, delay=1), self.work) as process:
            process.await_that("the list was read", lambda: requests_known(process) >= count)
            reading = time.time() - process.started
            process.await_that("a fetch", lambda: self.server.count() > 0)
            usage = process.interrupt()
        expect("requests", query(self.db, "SELECT count(*) FROM creel_requests"), [(count,)])
        return usage.peak_mb, self.server.hits()[0].at - process.started, reading

    def time_resume(self, known: int, kind: str) -> None:
        self.server.forget()
        with start([CREEL, "resume", self.db, *settings(max_pages=0)], self.work) as process:
            process.await_that("a fetch", lambda: self.server.count() > 0)
            process.interrupt()
        seconds = self.server.hits()[0].at - process.started
        show(f"resume to first fetch, per million of {known:,} {kind}",
             seconds * MILLION / known, "s", most=1)

    def queue(self, count: int, most_mb: int) -> None:
        count //= self.divisor
        peak_mb, first_fetch, reading = self.fill_queue(count)
        show(f"peak memory with {count:,} queued", peak_mb, "MB", most=most_mb)
        show("time to the first fetch", first_fetch, "s", most=1)
        show("time to read the whole list", reading, "s")
        self.time_resume(count, "queued")


def queue_1m(scale: Scale) -> None:
    """A list of a million URLs, fetched so slowly that they stay queued; then a resume."""
    scale.queue(MILLION, most_mb=100)


def queue_10m(scale: Scale) -> None:
    """The same with ten million. It needs about 3 GB of disk."""
    scale.queue(10 * MILLION, most_mb=400)


def resume(scale: Scale) -> None:
    """Resumes a crawl of a million pages that was stopped when nine in ten were done."""
    root, pages = scale.tree(6)
    run(scale.crawl(root, concurrency_per_host=64, max_pages=pages * 9 // 10), scale.work)
    scale.time_resume(query(scale.db, "SELECT count(*) FROM creel_requests")[0][0], "known")


def throughput(scale: Scale) -> None:
    """Follows links through 111,111 tiny pages, and through 1,111,111."""
    rates = []
    for depth in 5, 6:
        root, pages = scale.tree(depth)
        usage = run(scale.crawl(root, concurrency_per_host=64), scale.work)
        expect("requests at the server", scale.server.count(), pages)
        scale.expect_pages(pages)
        rates.append(pages / usage.wall)
        show(f"{pages:,} pages ({usage.cpu / pages * 1e6:.0f} µs of CPU each, "
             f"peak {usage.peak_mb:.0f} MB)", rates[-1], "pages/s")
    show("the larger crawl's speed against the smaller's", rates[1] / rates[0] * 100, "%", least=80)


def connections(scale: Scale) -> None:
    """1,000 hosts that answer after three seconds, with five connections to each."""
    count = max(1000 // scale.divisor, 1)
    with slow_hosts.serve(count, max(3 / scale.divisor, 0.5), lambda path: b"<p>") as hosts:
        urls = scale.url_list(f"{origin}/{n}" for origin in hosts.origins for n in range(15))
        usage = run(scale.crawl(*urls, concurrency=5 * count, concurrency_per_host=5), scale.work)
    expect("requests at the server", len(hosts.hits()), 15 * count)
    scale.expect_pages(15 * count)
    show("connections with a request open at once", hosts.most_held, least=5 * count)
    show("hosts with one at once", hosts.most_hosts, least=count)
    show("most to one host", hosts.most_per_host, most=5)
    show("peak memory", usage.peak_mb, "MB")


def fairness(scale: Scale) -> None:
    """Four quick hosts, alone and then listed after 500,000 URLs of one that takes a second."""
    # Host 0 has the slow one's address, and so would share its limits.
    trees = [scale.tree(4, host + 1) for host in range(QUICK_HOSTS)]
    pages = sum(size for _, size in trees)
    rates: dict[int, list[float]] = {0: [], 500_000 // scale.divisor: []}
    with slow_hosts.serve(1, 1, lambda path: b"<p>") as slow:
        for queued in [*rates] * 3:
            ahead = (f"{slow.origins[0]}/{n}" for n in range(queued))
            urls = scale.url_list(itertools.chain(ahead, (root for root, _ in trees)))
            with start(scale.crawl(*urls), scale.work) as process:
                process.await_that("the quick pages", lambda: scale.server.count() >= pages)
                process.interrupt()
            hits = scale.server.hits()
            rates[queued].append(pages / max(hits[-1].at - hits[0].at, 0.001))
    expect("the slow host was being crawled", slow.most_held > 0, True)
    alone, beside = (statistics.median(its) for its in rates.values())
    for queued, rate in zip(rates, (alone, beside)):
        show(f"{pages:,} quick pages beside {queued:,} slow, median of 3", rate, "pages/s")
    show("their speed against that alone", beside / alone * 100, "%", least=50)


def memory_limit(scale: Scale) -> None:
    """Pages of 1 MB behind a slow stage, which fit the limit; then a stage that hoards."""
    count = max(1000 // scale.divisor, 10)
    slowly = [*scale.large_pages(count), "--plugin", SPIDERS / "slow_stage.c"]
    for limit in 0, 80:
        usage = run(scale.crawl(*slowly, concurrency_per_host=100, memory_limit=f"{limit}MB"),
                    scale.work)
        scale.expect_pages(count)
        show(f"peak memory of a finished crawl, memory_limit={limit}MB", usage.peak_mb, "MB",
             most=limit or None)

    root, pages = f"{scale.server.origins[0]}/tree/4/", tree_size(4)
    hoarding = scale.crawl(root, "--plugin", SPIDERS / "hoarding_stage.c", memory_limit="100MB")
    with start(hoarding, scale.work) as process:
        usage = process.wait(1)
    expect("the error names memory_limit", "memory_limit" in process.log.read_text(), True)
    show("peak memory of a crawl that had to stop", usage.peak_mb, "MB", most=100)
    run([CREEL, "resume", scale.db, *settings(memory_limit=0)], scale.work)
    scale.expect_pages(pages)
    show("rows after a resume, each once", pages)


def slow_pipeline(scale: Scale) -> None:
    """Pages of 1 MB from a quick server, behind a stage that takes 100 ms over each."""
    count, samples = max(10_000 // scale.divisor, 10), []
    command = scale.crawl(*scale.large_pages(count), "--plugin", SPIDERS / "slow_stage.c")
    with start(command, scale.work) as process:
        process.await_that("a fetch", lambda: scale.server.count() > 0)
        while process.running():
            samples.append(process.resident_mb())
            time.sleep(0.02)
        process.wait(0)
    scale.expect_pages(count)
    peaks = [max(samples[n * len(samples) // 4:(n + 1) * len(samples) // 4], default=0)
             for n in range(4)]
    for quarter, peak in enumerate(peaks, 1):
        show(f"peak memory in quarter {quarter} of {count:,} pages", peak, "MB")
    show("the second half's against the first's", max(peaks[2:]) / max(1, *peaks[:2]) * 100, "%",
         most=110)


CASES: dict[str, Callable[[Scale], None]] = {
    case.__name__.replace("_", "-"): case
    for case in (queue_1m, queue_10m, resume, throughput, connections, fairness, memory_limit,
                 slow_pipeline)
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench scale", description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:14} {run.__doc__}" for name, run in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="by default, all")
    parser.add_argument("--shrink", type=int, default=0, choices=range(4),
                        help="divide the sizes by 10 this many times, for a quick look")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no case is called {min(unknown)}; choose from {', '.join(CASES)}")
    print(machine())
    status = 0
    with tempfile.TemporaryDirectory(prefix="creel-scale-") as folder:
        with nginx.serve(Path(folder), SITE, hosts=100) as server:
            scale = Scale(Path(folder), server, args.shrink)
            for name in args.cases or CASES:
                print(f"\n{name}: {CASES[name].__doc__}", flush=True)
                try:
                    CASES[name](scale)
                except Wrong as error:
                    print(f"  WRONG: {error}")
                    status = 1
    return status


if __name__ == "__main__":
    exit_with(main)
