"""Starts render.py for `./dev bench render`."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bench import react_shop, render
from bench.jobs import Skipped, scaled
from bench.process import expect


def render_job(work: Path, rounds: int, scale: float, crawlers: Sequence[str]) -> None:
    """300 products that React draws, in four tabs of one browser, against Crawlee."""
    if not render.BROWSER:
        raise Skipped("there is no chromium-headless-shell")
    if not (react_shop.MODULES / "react-dom/umd").is_dir():
        raise Skipped(f"React 18 is not in {react_shop.MODULES}; tests/bench/install-peers has it")
    can_run = {"creel": True, "crawlee": (react_shop.MODULES / "@crawlee/playwright").is_dir()}
    products = scaled(15, scale) * react_shop.PER_LIST
    words = [str(work), str(rounds), str(products), *filter(can_run.get, crawlers)]
    with subprocess.Popen([sys.executable, render.__file__, *words]) as child:
        try:
            expect("the job's exit status", child.wait(), 0)
        finally:
            child.terminate()
