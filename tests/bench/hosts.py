"""Crawls thousands of small sites behind DNS, and prints the figures beside their targets.

Creel has its default settings, robots.txt and autothrottle included, but for concurrency=500. A
name resolves after 20 ms. In the cases with five pages to a host, one name in fifty takes 2 s and
one in twenty does not exist; speed is taken when 95% of the pages have been sent, so that the
slowest names do not count. bare-fetch knows every address, and unpacks and stores nothing.
bare-links is bare-fetch, but it unpacks each page and finds its links with Creel's code.

It all runs in a network namespace of its own, which needs root or user namespaces. The pages are
those of CREEL_VECTORS, or else generated. A missed target is printed as MISSED; the exit status is
1 only if a crawl did not do its work.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench import crawlers, small_web
from bench.figures import machine, show
from bench.process import BUILD, CREEL, Command, Usage, Wrong, exit_with, expect, query, start

AT_ONCE = 500
TIME_LINE_BYTES = len("1700000000.000\n")


class Run(NamedTuple):
    usage: Usage
    pages: int  # distinct pages that the server sent
    connections_per_host: float
    rate: float
    output: str

    @property
    def cpu_per_page(self) -> float:
        return self.usage.cpu / self.pages * 1e6


def median_run(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.usage.cpu)[len(runs) // 2]


def speeds(ours: list[Run], theirs: list[Run]) -> float:
    """Ratios are taken within each round, since a shared machine's speed drifts."""
    return statistics.median(a.rate / b.rate for a, b in zip(ours, theirs))


def costs(ours: list[Run], theirs: list[Run]) -> float:
    return statistics.median(a.cpu_per_page / b.cpu_per_page for a, b in zip(ours, theirs))


class Web:
    def __init__(self, work: Path, scale: float, rounds: int) -> None:
        self.work, self.out, self.scale, self.rounds = work, work / "out", scale, rounds

    def scaled(self, hosts: int) -> int:
        return max(round(hosts * self.scale), 10)

    def begin(self, url: str, hosts: int) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        with open(self.out / "urls", "w") as file:
            file.writelines(url.format(n) + "\n" for n in range(hosts))
        for log in "access.log", "times.log":
            (self.work / log).write_text("")

    def command(self, crawler: str) -> Command:
        authorities = self.work / "ca.pem"
        if crawler == "bare-fetch":
            return [BUILD / "tests/bare_fetch_hosts", "urls", authorities]
        if crawler == "bare-links":
            return [BUILD / "tests/bare_links", "urls", authorities]
        if crawler == "aiohttp":
            return [crawlers.PEERS / "py/bin/python", crawlers.SCRIPTS / "hosts_with_aiohttp.py",
                    "urls", authorities, str(AT_ONCE), "items.jsonl"]
        flags = [] if crawler == "creel-plain" else ["-s", f"concurrency={AT_ONCE}"]
        return [CREEL, "crawl", "--urls", "urls", "--allow", r"/page\d\.html$", "--db", "crawl.db",
                "-s", f"ca_file={authorities}", *flags]

    def expect_pages(self, count: int) -> None:
        if not (self.out / "crawl.db").exists():
            raise Wrong("there is no crawl file")
        stored = query(self.out / "crawl.db", "SELECT count(*), count(DISTINCT url) FROM page")
        expect("rows and distinct URLs", stored, [(count, count)])

    def measure(self, crawler: str, scheme: str, hosts: int) -> Run:
        self.begin(scheme + "://h{}.web.test/page0.html", hosts)
        with start(self.command(crawler), self.out) as process:
            usage = process.wait(0)
        sent: dict[str, float] = {}
        connections, live_hosts = set(), sum(map(small_web.exists, range(hosts)))
        for line in small_web.settled_text(self.work / "access.log").splitlines():
            at, connection, status, page = line.split()
            connections.add(connection)
            if status == "200" and page.endswith(".html"):
                sent.setdefault(page, float(at) - process.started)
        if crawler != "aiohttp" or not sent:  # lxml gives up on some real pages
            expect(f"pages sent to {crawler}", len(sent), live_hosts * small_web.PAGES_PER_HOST)
        if crawler.startswith("creel"):
            self.expect_pages(len(sent))
        most = len(sent) * 95 // 100
        return Run(usage, len(sent), len(connections) / live_hosts,
                   most / sorted(sent.values())[most], process.log.read_text())

    def compare(self, *jobs: tuple[str, str, int]) -> list[list[Run]]:
        """They take turns. Gives each one's rounds, and prints the one of median CPU time."""
        rounds = [[self.measure(*job) for job in jobs] for _ in range(self.rounds)]
        runs = [[each[n] for each in rounds] for n in range(len(jobs))]
        print(f"  {'':12} {'hosts':>7} {'pages':>7} {'pages/s':>8} {'connections/host':>17} "
              f"{'CPU µs/page':>12} {'peak MB':>8}")
        for (crawler, _, hosts), run in zip(jobs, map(median_run, runs)):
            print(f"  {crawler:12} {hosts:7,} {run.pages:7,} {run.rate:8,.0f} "
                  f"{run.connections_per_host:17.2f} {run.cpu_per_page:12,.0f} "
                  f"{run.usage.peak_mb:8.0f}")
        return runs


def https(web: Web) -> None:
    """2,000 HTTPS hosts with HTTP/2, a robots.txt and five gzipped pages each."""
    names = ["creel", "bare-fetch", *filter(crawlers.is_present, ["aiohttp"])]
    ours, *peers = web.compare(*((name, "https", web.scaled(2000)) for name in names))
    for name, peer, least in zip(names[1:], peers, (0.9, 3)):
        show(f"speed against {name}", speeds(ours, peer), "x", least=least)
    if "aiohttp" not in names:
        print("  aiohttp is left out; tests/bench/install-peers has it")
    show("connections for each host", median_run(ours).connections_per_host, most=1.2)
    show("peak memory", max(run.usage.peak_mb for run in ours), "MB", most=150)


def defaults(web: Web) -> None:
    """The same with the default concurrency (creel-plain)."""
    hosts = web.scaled(2000)
    plain, raised = web.compare(("creel-plain", "https", hosts), ("creel", "https", hosts))
    show(f"speed against that with concurrency={AT_ONCE}", speeds(plain, raised), "x")
    asks = "concurrency" in median_run(plain).output
    print(f"  the summary {'asks' if asks else 'does not ask'} for more")


def http(web: Web) -> None:
    """10,000 such hosts over plain HTTP, and 1,000: what a page costs without a handshake."""
    hosts = web.scaled(10_000)
    many, few, bare, links = web.compare(
        ("creel", "http", hosts), ("creel", "http", web.scaled(1000)),
        ("bare-fetch", "http", hosts), ("bare-links", "http", hosts))
    show("CPU time a page against bare-fetch's", costs(many, bare), "x", most=6)
    show("against bare-links'", costs(many, links), "x")
    show("against its own on a tenth of the hosts", costs(many, few), "x", most=1.2)


def million(web: Web) -> None:
    """A million hosts with a robots.txt and one tiny page each, stopped half way and resumed."""
    hosts, log = web.scaled(1_000_000), web.work / "times.log"
    web.begin("http://m{}.web.test/", hosts)
    with start(web.command("creel"), web.out) as process:
        process.await_that("half way", lambda: log.stat().st_size >= hosts // 2 * TIME_LINE_BYTES)
        before = process.interrupt()
    halt = small_web.settled_text(log).count("\n")
    with start([CREEL, "resume", "crawl.db"], web.out) as process:
        after = process.wait(0)
    web.expect_pages(hosts)
    times, tenth = [float(at) for at in small_web.settled_text(log).split()], hosts // 10
    seconds = [max(times[n * tenth + tenth - 1] - times[n * tenth], 0.001) for n in range(10)]
    print("  hosts a second in each tenth:", *(f"{tenth / each:,.0f}" for each in seconds))
    show(f"speed on {hosts:,} hosts, the median tenth", tenth / statistics.median(seconds), "/s")
    show("CPU time for each host", (before.cpu + after.cpu) / hosts * 1e6, "µs")
    show("the last tenth's speed against the first's", seconds[0] / seconds[-1] * 100, "%",
         least=80)
    show("peak memory", max(before.peak_mb, after.peak_mb), "MB", most=300)
    if halt < len(times):
        show("from the resume to its first page", times[halt] - process.started, "s", most=2)


CASES: dict[str, Callable[[Web], None]] = {
    case.__name__: case for case in (https, defaults, http, million)
}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench hosts", description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:9} {run.__doc__}" for name, run in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="by default, all")
    parser.add_argument("--rounds", type=int, default=1, help="by default 1")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of hosts")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no case is called {min(unknown)}; choose from {', '.join(CASES)}")
    if not 1 <= args.rounds <= 100 or not 0 < args.scale <= 10:
        parser.error("--rounds must be from 1 to 100, and --scale above 0 and at most 10")
    return args


def main() -> int:
    args, status = read_arguments(), 0
    if not small_web.isolate():
        print("This benchmark cannot run: it needs root or user namespaces, unshare and ip")
        return 2
    with tempfile.TemporaryDirectory(prefix="creel-hosts-") as folder:
        with small_web.serve(Path(folder)) as pages:
            print(f"{machine()}; {pages}; rounds {args.rounds}, scale {args.scale:g}")
            for name in args.cases or CASES:
                print(f"\n{name}: {CASES[name].__doc__}", flush=True)
                try:
                    CASES[name](Web(Path(folder), args.scale, args.rounds))
                except Wrong as error:
                    print(f"  WRONG: {error}")
                    status = 1
    return status


if __name__ == "__main__":
    exit_with(main)
