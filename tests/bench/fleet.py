"""Shows what sharing a crawl through Redis gains and costs, as ratios from one run.

Every worker is a whole process, timed from its start to its exit, with Redis on loopback TCP.
Requests are counted at the server, and rows in the merged file.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import nginx, sites, slow_hosts
from bench.figures import machine, show
from bench.process import (
    CREEL, SPIDERS, Command, Wrong, clean_environment, exit_with, expect, query, run, settings,
    start,
)
from support.redis import Redis

MILLION = 1_000_000
HOSTS, PAGES_PER_HOST, RESPONSE_SECONDS, CONCURRENCY = 200, 20, 0.1, 16


@contextlib.contextmanager
def fresh_redis(work: Path) -> Iterator[Redis]:
    redis = Redis(Path(tempfile.mkdtemp(dir=work)), tcp=True)
    try:
        yield redis
    finally:
        redis.stop()


def info(redis: Redis, name: str) -> float:
    lines = redis.call("INFO").decode().splitlines()
    return next(float(line.split(":")[1]) for line in lines if line.startswith(f"{name}:"))


def share(work: Path, command: Command, workers: int, table: str, rows: int) -> float:
    """The seconds until the last worker has ended."""
    with fresh_redis(work) as redis, contextlib.ExitStack() as stack:
        folders = [redis.folder / str(number) for number in range(workers)]
        for folder in folders:
            folder.mkdir()
        worker: Command = [*command, "--db", "part.db", "-s", f"redis={redis.url}"]
        started = time.time()
        for process in [stack.enter_context(start(worker, folder)) for folder in folders]:
            process.wait(0)
        seconds = time.time() - started
        run([CREEL, "merge", "all.db", *(folder / "part.db" for folder in folders)], redis.folder)
        expect("rows", query(redis.folder / "all.db", f"SELECT count(*) FROM {table}"), [(rows,)])
    return seconds


def scaling(work: Path, args: argparse.Namespace) -> None:
    """Slow responses, many hosts, and a fixed concurrency for each worker."""
    index = "".join(f'<a href="/{n}">{n}</a>' for n in range(1, PAGES_PER_HOST)).encode()
    pages, rates = HOSTS * PAGES_PER_HOST, {}
    with slow_hosts.serve(HOSTS, RESPONSE_SECONDS, lambda path: index) as server:
        command: Command = [CREEL, "crawl", *server.origins, *settings(concurrency=CONCURRENCY)]
        for workers in (1, 4):
            server.forget()
            rates[workers] = pages / share(work, command, workers, "page", pages)
            expect("requests", len(server.hits()), pages)
    show("One worker", rates[1], "pages/s")
    show("Four workers", rates[4], "pages/s")
    show("Four workers over one", rates[4] / rates[1], "times", least=3.5)


def shop(work: Path, args: argparse.Namespace) -> None:
    """The shop job, by one worker through Redis and by a local crawl; medians of five."""
    site = sites.build_shop(work / "shop", 10_000)
    pages, rows = len(site.pages), len(site.rows)
    local, shared = [], []
    with nginx.serve(work, "root shop; charset utf-8;") as server:
        command: Command = [CREEL, "run", SPIDERS / "shop.c", server.origins[0] + site.starts[0],
                            *settings(concurrency=64, concurrency_per_host=64)]
        for _ in range(1 + 5):  # the first compiles the spider and warms the page cache
            server.forget()
            local.append(pages / run([*command, "--db", "local.db", "--fresh"], work).wall)
            expect("rows", query(work / "local.db", "SELECT count(*) FROM product"), [(rows,)])
            shared.append(pages / share(work, command, 1, "product", rows))
            expect("requests", server.count(), 2 * pages)
    local_rate, shared_rate = statistics.median(local[1:]), statistics.median(shared[1:])
    show("Local", local_rate, "pages/s")
    show("Through Redis", shared_rate, "pages/s")
    show("Through Redis over local", shared_rate / local_rate, "times", least=0.5)


def pending(redis: Redis) -> int:
    report = subprocess.check_output([CREEL, "status", redis.url, "--json"],
                                     env=clean_environment())
    return sum(crawl["pending"] for crawl in json.loads(report).values())


def memory(work: Path, args: argparse.Namespace) -> None:
    """What Redis needs for URLs of 60 bytes, while they are queued and once they are done."""
    count, per_million = args.urls, MILLION / args.urls / 2**20
    with nginx.serve(work, "return 204;", hosts=100) as server, fresh_redis(work) as redis:
        with open(work / "urls.txt", "w") as urls:
            for n in range(count):
                print(f"{server.origins[n % 100]}/{n}/".ljust(60, "x"), file=urls)
        enough: int = count - 100  # the delay lets each host have one request
        empty = info(redis, "used_memory")
        command: Command = [CREEL, "crawl", "--urls", "urls.txt", "--no-follow", "--db", "a.db"]
        with start([*command, *settings(redis=redis.url, delay="1h")], work) as process:
            process.await_that("all were queued", lambda: pending(redis) >= enough)
            process.interrupt()
        show("Queued", (info(redis, "used_memory") - empty) * per_million, "MB/M")
        redis.call("DEL", *map(bytes.decode, redis.call("KEYS", "*:host:*")))  # the hour's delay
        run([*command, *settings(redis=redis.url, delay=0)], work)
        show("Done", (info(redis, "used_memory") - empty) * per_million, "MB/M")
        seconds = info(redis, "used_cpu_user") + info(redis, "used_cpu_sys")
        show("Requests queued, leased and settled in a second of Redis", count / seconds)
        merge = run([CREEL, "merge", "all.db", "a.db"], work)
        expect("done", query(work / "all.db", "SELECT done FROM creel_passes"), [(count,)])
        show("Merged in a second of CPU", count / merge.cpu)
        show("Memory of the merge", merge.peak_mb, "MB")


CASES: dict[str, Callable[[Path, argparse.Namespace], None]] = {
    case.__name__: case for case in (scaling, shop, memory)
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench fleet", description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:9} {case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="by default, scaling and shop")
    parser.add_argument("--urls", type=int, default=MILLION, help="how many the memory case uses")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no case is called {min(unknown)}; choose from {', '.join(CASES)}")
    print(machine())
    status = 0
    for name in args.cases or ("scaling", "shop"):
        print(f"\n{name}: {CASES[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(prefix="creel-fleet-") as folder:
            try:
                CASES[name](Path(folder), args)
            except Wrong as error:
                print(f"  WRONG: {error}")
                status = 1
    return status


if __name__ == "__main__":
    exit_with(main)
