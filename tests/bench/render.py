"""The render job. It is a process of its own, since it leaves the machine's network.

CPU time and memory are those of the whole process tree, the browser included.
"""

import contextlib
import ctypes
import json
import os
import resource
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

from bench import nginx, react_shop
from bench.figures import show
from bench.process import CREEL, SPIDERS, Command, Wrong, exit_with, expect, query, settings, start
from support.isolation import isolate_network

BROWSER = shutil.which("chromium-headless-shell") or shutil.which("chromium") or ""
TABS = 4
PR_SET_CHILD_SUBREAPER = 36


class Run(NamedTuple):
    rate: float  # products a second
    cpu_ms: float  # for each product
    peak_mb: float  # proportional set size


def descendants(pid: int) -> set[int]:
    children: set[int] = set()
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            children.update(map(int, (task / "children").read_text().split()))
    return children.union(*map(descendants, children))


def memory_kb(pid: int) -> int:
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return 0


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command(crawler: str, url: str) -> Command:
    if crawler == "crawlee":
        script = Path(__file__).parent / "peers/render_with_crawlee.cjs"
        return ["node", script, BROWSER, str(TABS), url, "items.jsonl"]
    return [CREEL, "run", SPIDERS / "shop.c", url, "--db", "crawl.db", "--quiet",
            *settings(render="always", render_wait="main", render_tabs=TABS, browser=BROWSER)]


def stored(crawler: str, out: Path) -> list[tuple[str, str]]:
    if crawler == "creel":
        return sorted(query(out / "crawl.db", "SELECT sku, name FROM product"))
    items = map(json.loads, (out / "items.jsonl").read_text().splitlines())
    return sorted((item["sku"], item["name"]) for item in items)


def measure(crawler: str, url: str, out: Path, truth: list[tuple[str, str]]) -> Run:
    servers, cpu, peak_kb = descendants(os.getpid()), children_cpu(), 0
    out.mkdir()
    with start(command(crawler, url), out, NODE_PATH=str(react_shop.MODULES)) as process:
        ticks = 0
        while process.running():
            if (ticks := ticks + 1) % 20 == 0:
                peak_kb = max(peak_kb, sum(map(memory_kb, descendants(os.getpid()) - servers)))
            time.sleep(0.05)
        wall = process.wait(0).wall
    # The browser's processes are ours once their parent has gone, and count when they are reaped.
    for _ in range(50):
        for orphan in descendants(os.getpid()) - servers:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(orphan, os.WNOHANG)
        time.sleep(0.04)
    expect(f"{crawler} stored each product once, by name", stored(crawler, out) == truth, True)
    return Run(len(truth) / wall, (children_cpu() - cpu) * 1000 / len(truth), peak_kb / 1024)


def compare(work: Path, rounds: int, products: int, crawlers: list[str]) -> None:
    react_shop.build_spa(work / "site", products)
    records = [json.loads(path.read_text()) for path in (work / "site/api/p").iterdir()]
    truth = sorted((record["sku"], record["name"]) for record in records)
    runs: dict[str, list[Run]] = {crawler: [] for crawler in crawlers}
    types = "types { text/html html; text/css css; text/javascript js; application/json json; }"
    with nginx.serve(work, f"root site; {types}") as server:
        for n in range(rounds):
            for crawler in crawlers:
                url = f"{server.origins[0]}/list/0.html"
                runs[crawler].append(measure(crawler, url, work / f"{crawler}-{n}", truth))
    medians = {name: Run._make(map(statistics.median, zip(*its))) for name, its in runs.items()}
    for name, run in medians.items():
        show(f"{name}: products a second", run.rate)
        show(f"{name}: CPU time for each", run.cpu_ms, "ms")
        show(f"{name}: peak memory", run.peak_mb, "MB")
    if {"creel", "crawlee"} <= set(medians):
        ours, theirs = medians["creel"], medians["crawlee"]
        show("speed against Crawlee", ours.rate / theirs.rate, "x", least=3)
        show("Crawlee's CPU time against ours", theirs.cpu_ms / ours.cpu_ms, "x", least=3)
        show("memory against Crawlee", ours.peak_mb / theirs.peak_mb, "x", most=1)


def main() -> int:
    work, rounds, products, *crawlers = sys.argv[1:]
    try:
        isolate_network()
    except OSError as error:
        print(f"  skipped: {error}")
        return 0
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        compare(Path(work), int(rounds), int(products), crawlers)
    except Wrong as error:
        print(f"  WRONG: {error}")
        return 1
    return 0


if __name__ == "__main__":
    exit_with(main)
