"""Runs the crawlers of one job in turn, and prints their figures and ratios."""

import json
import shutil
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from bench import checks, crawlers
from bench.figures import show
from bench.jobs import Job
from bench.process import CREEL, Usage, Wrong, expect, run, start


class Run(NamedTuple):
    usage: Usage
    pages: int  # distinct pages of the site that the server sent
    protocols: str
    faults: list[str]
    archive_mb: float

    @property
    def rate(self) -> float:
        return self.pages / self.usage.wall


def measure(crawler: str, job: Job, out: Path) -> Run:
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    command = crawlers.prepare(crawler, job, out)
    job.server.forget()
    with start(command, out, TMPDIR=str(out)) as process:
        usage = process.wait()
    hits = job.server.hits()
    failed = usage.status and (crawler, usage.status) != ("wget", 8)  # 8 is for a dead link
    faults = [f"exit status {usage.status}: {process.last_words()}"] if failed else []
    faults += checks.fetch_faults(job.site, hits)
    if (rows := crawlers.stored_rows(crawler, job, out)) is not None:
        faults += checks.row_faults(job.site, rows)
    if job.archives:
        faults += checks.archive_faults(job.site, out)
    if job.ca_file and crawler in crawlers.OURS:
        faults += checks.http2_faults(hits)
    pages = {hit.path for hit in hits if hit.status == 200} & set(job.site.pages)
    protocols = " ".join(sorted({hit.protocol for hit in hits}))
    archive_mb = sum(file.stat().st_size for file in out.glob("*.warc.gz")) / 2**20
    return Run(usage, len(pages), protocols, faults, archive_mb)


def take_turns(names: list[str], job: Job, work: Path, rounds: int) -> dict[str, list[Run]]:
    """A fault of ours ends the job. A peer's is noted, and its speed is by the pages it got."""
    runs: dict[str, list[Run]] = {name: [] for name in names}
    for name in set(names) & {"creel", "creel-serial"}:
        run([CREEL, "settings", crawlers.creel_spider(name, job)], work)  # compiles the spider
    for turn in range(rounds):
        for name in list(runs):
            if sys.stderr.isatty():
                print(f"  round {turn + 1}: {name}\033[K", end="\r", file=sys.stderr)
            try:
                runs[name].append(last := measure(name, job, work / "out"))
                if not last.pages or last.faults and name in crawlers.OURS:
                    raise Wrong("; ".join(last.faults))
            except Wrong as error:
                if name in crawlers.OURS:
                    raise Wrong(f"{name}: {error}") from error
                print(f"  {name} is left out: {error}")
                del runs[name]
    return runs


def print_table(runs: dict[str, list[Run]], rates: dict[str, float]) -> None:
    print(f"  {'pages/s':12} {'median':>8} {'min':>8} {'max':>8} {'creel is':>9} {'pages':>7} "
          f"{'wall s':>7} {'CPU µs/page':>12} {'peak MB':>8}")
    for name, its in runs.items():
        ratio = f"{rates['creel'] / rates[name]:.2f}x" if "creel" in rates else ""
        cpu = statistics.median(each.usage.cpu / each.pages for each in its)
        print(
            f"  {name:12} {rates[name]:8,.0f} {min(each.rate for each in its):8,.0f} "
            f"{max(each.rate for each in its):8,.0f} {ratio:>9} {its[-1].pages:7,} "
            f"{statistics.median(each.usage.wall for each in its):7.2f} {cpu * 1e6:12,.0f} "
            f"{max(each.usage.peak_mb for each in its):8.0f}  {its[-1].protocols}"
        )
    for name, its in runs.items():
        for fault in max((each.faults for each in its), key=len):
            print(f"  note on {name}: {fault[:150]}")


def show_loop_time(name: str, job: Job, work: Path, rounds: int) -> None:
    words = [*crawlers.creel_words(name, job), "--no-profile", "--json", "--runs", str(rounds)]
    with start([CREEL, "bench", *words], work) as process:
        process.wait(0)
    runs = json.loads(process.log.read_text())["runs"]
    expect("pages of `creel bench`", {each["pages"] for each in runs}, {len(job.site.pages)})
    seconds = statistics.median(each["loop_cpu"] / each["pages"] for each in runs)
    show(f"{name}: the loop thread's CPU time per page", seconds * 1e6, "µs")


def compare(job: Job, wanted: list[str], work: Path, rounds: int) -> None:
    names = [name for name in job.crawlers if name in wanted]
    if not names:
        print(f"  skipped: this job is only for {', '.join(job.crawlers)}")
        return
    runs = take_turns(names, job, work, rounds)
    rates = {name: statistics.median(each.rate for each in its) for name, its in runs.items()}
    print_table(runs, rates)
    if "creel" not in runs:
        return
    for name, least in job.least_ratios.items():
        if name in rates:
            show(f"speed against {name}", rates["creel"] / rates[name], "x", least=least)
    if "creel-serial" in rates:
        share = rates["creel-serial"] / rates["creel"] * 100
        show("speed without .parallel against with", share, "%", least=70)
    if "creel-file" in rates:
        share = rates["creel-file"] / rates["creel"] * 100
        show("speed of a spider file against C", share, "%", least=90)
    if job.most_mb:
        peak_mb = max(each.usage.peak_mb for each in runs["creel"])
        show("peak memory", peak_mb, "MB", most=job.most_mb)
    for name in runs:
        if job.archives:
            show(f"{name}: the archive's size", runs[name][-1].archive_mb, "MB")
        elif name.startswith("creel"):
            show_loop_time(name, job, work, rounds)
