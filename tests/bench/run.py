"""Crawls the same loopback sites with Creel and its peers, and prints their speeds and ratios.

Each crawler runs as a whole process, start-up included, 64 requests at a time where it has such a
setting. They take turns for several rounds. Speed is the distinct pages in the server's log over
the wall time; only ratios within one run can be compared. Creel commits every outcome to SQLite,
with robots.txt and autothrottle off. The peers keep their state in memory. bare-fetch is the
limit: libcurl, given the URLs, parsing and storing nothing. creel-serial is the shop's spider
without .parallel, and creel-file is the same as a spider file. wget2 and spider-rs only find
links. The loop thread's time comes from further runs, by `creel bench --no-profile`.

Every run is checked: each page fetched once, and each row stored once with the right values. A
peer's faults are noted. One of Creel's makes the exit status 1; a missed target does not.

Nothing is installed. Peers are looked for under $PEERS (/opt/peers), where
tests/bench/install-peers puts them. See also `./dev bench hosts`, `scale` and `fleet`.
"""

import argparse
import tempfile
from pathlib import Path

from bench import crawlers
from bench.compare import compare
from bench.figures import machine
from bench.jobs import JOBS, Skipped
from bench.pieces import PIECES
from bench.process import Wrong, exit_with
from bench.render_job import render_job

ABOUT = {name: function.__doc__ for name, function in [*JOBS.items(), *PIECES.items()]}
ABOUT["render"] = render_job.__doc__


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__,
        epilog="jobs:\n" + "\n".join(f"  {name:9} {about}" for name, about in ABOUT.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"jobs and crawlers; by default, all: {' '.join(crawlers.NAMES)}")
    parser.add_argument("--rounds", type=int, default=3, help="by default 3")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sites' sizes")
    args = parser.parse_args()
    if unknown := set(args.names) - {*ABOUT, *crawlers.NAMES}:
        parser.error(f"no job or crawler is called {min(unknown)}")
    if not 1 <= args.rounds <= 100 or not 0 < args.scale <= 100:
        parser.error("--rounds and --scale must be above 0, and at most 100")
    return args


def main() -> int:
    args, status = read_arguments(), 0
    wanted = [name for name in crawlers.NAMES if name in args.names] or crawlers.NAMES
    present = [name for name in wanted if crawlers.is_present(name)]
    print(f"{machine()}; rounds {args.rounds}, scale {args.scale:g}")
    if absent := [name for name in wanted if name not in present]:
        print(f"Not here, and left out: {', '.join(absent)}; tests/bench/install-peers has them")
    for name in [name for name in args.names if name in ABOUT] or list(ABOUT):
        print(f"\n{name}: {ABOUT[name]}", flush=True)
        with tempfile.TemporaryDirectory(prefix="creel-bench-") as folder:
            try:
                if name in PIECES:
                    PIECES[name](Path(folder), args.rounds)
                    continue
                if name == "render":
                    render_job(Path(folder), args.rounds, args.scale, wanted)
                    continue
                with JOBS[name](Path(folder), args.scale) as job:
                    if args.scale < 1:
                        job.least_ratios = dict.fromkeys(job.least_ratios)  # start-up dominates
                    compare(job, present, Path(folder), args.rounds)
            except Skipped as reason:
                print(f"  skipped: {reason}")
            except Wrong as error:
                print(f"  WRONG: {error}")
                status = 1
    return status


if __name__ == "__main__":
    exit_with(main)
