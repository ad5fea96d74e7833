"""Prints figures beside their targets."""

import os
import platform
import re
from pathlib import Path


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, " \
        f"load {os.getloadavg()[0]:.1f}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def show(
    what: str, value: float, unit: str = "", least: float | None = None, most: float | None = None
) -> None:
    target = ""
    if least is not None:
        target = f"{'met' if value >= least else 'MISSED':6} at least {number(least)} {unit}"
    elif most is not None:
        target = f"{'met' if value <= most else 'MISSED':6} at most {number(most)} {unit}"
    print(f"  {what:56} {number(value):>9} {unit:7} {target}".rstrip(), flush=True)
