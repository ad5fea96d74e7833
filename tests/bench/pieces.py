"""Measurements that are not races between crawlers."""

import statistics
import subprocess
import time
from pathlib import Path

from bench import json_speed, nginx, sites, warc_reading
from bench.figures import show
from bench.jobs import Skipped
from bench.process import BUILD, CREEL, Command, clean_environment, expect, query, settings, start

RUNS_PER_ROUND = 5


def time_directly(command: Command, work: Path) -> float:
    """Not under GNU time, whose own start would flatter the ratio."""
    environment = clean_environment()
    began = time.perf_counter()
    status = subprocess.call(command, cwd=work, env=environment)
    seconds = time.perf_counter() - began
    expect(f"the exit status of {command[0]}", status, 0)
    return seconds


def one_page(work: Path, rounds: int) -> None:
    """A crawl of one page into a new file, against curl saving that page."""
    sites.build_shop(work / "site", 1)
    times: dict[str, list[float]] = {"creel": [], "curl": []}
    with nginx.serve(work, "root site;") as server:
        url, page = f"{server.origins[0]}/p/0.html", (work / "site/p/0.html").read_bytes()
        for n in range(rounds * RUNS_PER_ROUND):
            crawl = ["crawl", url, "--no-follow", "--quiet", "--db", f"{n}.db", *settings()]
            times["creel"].append(time_directly([CREEL, *crawl], work))
            times["curl"].append(time_directly(["curl", "-qsfo", f"{n}.html", url], work))
            expect("titles", query(work / f"{n}.db", "SELECT title FROM page"), [("Product 0",)])
            expect("curl saved the page", (work / f"{n}.html").read_bytes() == page, True)
    medians = {name: statistics.median(its) for name, its in times.items()}
    for name, its in times.items():
        show(f"{name}: median of {len(its)}, from {min(its) * 1e3:.1f} to {max(its) * 1e3:.1f}",
             medians[name] * 1e3, "ms")
    show("time against curl", medians["creel"] / medians["curl"], "x", most=5)


def parse(work: Path, rounds: int) -> None:
    """The link scan and the tree builder against libxml2, on one core, over the saved pages."""
    if not sites.REAL_PAGES.is_dir():
        raise Skipped(f"there are no pages in {sites.REAL_PAGES}; set CREEL_VECTORS")
    program, pages = BUILD / "tests/parse_speed", sites.REAL_PAGES.resolve()
    with start([program, pages, str(rounds * RUNS_PER_ROUND)], work) as process:
        process.wait(0)
    lines = process.log.read_text().splitlines()
    print("\n".join(f"  {line}" for line in lines))
    ratios = {line.rsplit(maxsplit=4)[0]: float(line.split()[-1]) for line in lines[2:]}
    show("the link scan against libxml2", ratios["link scan"], "x", least=30)
    show("tree building against libxml2", ratios["tree"], "x", least=8)


PIECES = {"one-page": one_page, "parse": parse, "json": json_speed.compare,
          "from-warc": warc_reading.compare}
