"""Compares `creel check` with lychee on the Python manual: what each finds, and its time.

    ./dev bench links --lychee PATH

nginx serves a copy of the manual, with a few faults put in, inside a network namespace that has
only loopback. lychee does not crawl, so it is given the URL of every page that Creel crawled.
"""

import argparse
import contextlib
import json
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urldefrag

from bench import nginx
from support.harness import CREEL, clean_environment
from support.isolation import isolate_network

FAULTS = """<a href="gone.html">a page</a> <a href="os.html#gone">an anchor</a>
<a href="#gone">its own anchor</a> <a href="gone.pdf">a file</a> <iframe src="frame.html"></iframe>
<img src="gone.png" srcset="gone-2x.png 2x"> <script src="gone.js"></script>
<link rel="stylesheet" href="gone.css"></body>"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: str


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: list[str], work: Path) -> Run:
    started, cpu = time.monotonic(), cpu_of_children()
    done = subprocess.run(command, cwd=work, env=clean_environment(), capture_output=True,
                          text=True, timeout=300)
    if not done.stdout:
        sys.exit(f"{command[0]} reported nothing:\n{done.stderr[-2000:]}")
    return Run(time.monotonic() - started, cpu_of_children() - cpu, done.stdout)


def compare(lychee: str, origin: str, work: Path, rounds: int) -> bool:
    ours = [str(CREEL), "check", f"{origin}/index.html", "--no-external", "--format", "jsonl"]
    run([*ours, "--db", "pages.db"], work)
    with contextlib.closing(sqlite3.connect(work / "pages.db")) as file:
        pages = [url for (url,) in file.execute(
            "SELECT final_url FROM page JOIN creel_requests ON id = _request")]
    # By default lychee pauses between requests to a host, and passes over <script> and <pre>.
    theirs = [lychee, "--host-request-interval", "0s", "--include-verbatim",
              "--include-fragments", "--no-progress", "--format", "json",
              "--include", f"^{origin}/", "--exclude", ".*", "--", *pages]
    runs: dict[str, list[Run]] = {"creel": [], "lychee": []}
    for _ in range(rounds):
        runs["creel"].append(run(ours, work))
        runs["lychee"].append(run(theirs, work))

    by_creel = {json.loads(line)["url"] for line in runs["creel"][0].output.splitlines()}
    errors = json.loads(runs["lychee"][0].output)["error_map"].values()
    # lychee also objects to sample URLs in the text, which are no links of the site.
    urls = {link["url"] for links in errors for link in links if link["url"].startswith(origin)}
    # Creel lists a missing page once, whatever anchors its links have.
    by_lychee = {urldefrag(url).url if urldefrag(url).url in by_creel else url for url in urls}
    print(f"{len(pages)} pages; both find {len(by_creel & by_lychee)} broken links")
    print("only creel:", sorted(by_creel - by_lychee))
    print("only lychee:", sorted(by_lychee - by_creel))
    for name, results in runs.items():
        print(f"{name}: {statistics.median(result.seconds for result in results):.2f} s, "
              f"{statistics.median(result.cpu_seconds for result in results):.2f} s of CPU time")
    return bool(by_lychee) and by_lychee <= by_creel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lychee", default="lychee")
    parser.add_argument("--manual", default="/usr/share/doc/python3/html")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    isolate_network()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        site = work / "site"
        subprocess.run(["cp", "-RL", options.manual, site], check=True)
        index = site / "library/index.html"
        index.write_text(index.read_text().replace("</body>", FAULTS))
        with nginx.serve(work, f"root {site};") as server:
            sys.exit(not compare(options.lychee, server.origins[0], work, options.rounds))


if __name__ == "__main__":
    main()
