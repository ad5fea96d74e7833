"""`./dev demo`: crawls a shop on loopback, kills the crawl halfway, resumes it, and queries it.

Usage: demo.py PROGRAM FOLDER, with tests/ on PYTHONPATH.
"""

import contextlib
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

from support.server import Reply, Server
from support.shop import START, Shop

PRODUCTS = 1000
SPIDER = Path(__file__).resolve().parents[1] / "docs/examples/shop.c"
QUESTION = """SELECT sku, name, price, in_stock FROM product
    WHERE in_stock > 0 ORDER BY price LIMIT 5"""


def say(text: str) -> None:
    print(f"\n# {text}", flush=True)


def start(program: Path, *words: str) -> "subprocess.Popen[bytes]":
    print(f"$ creel {shlex.join(words)}", flush=True)
    return subprocess.Popen([program, *words], env={**os.environ, "no_proxy": "127.0.0.1"})


def run(program: Path, *words: str) -> None:
    if start(program, *words).wait() != 0:
        sys.exit(f"demo: creel {words[0]} failed")


def stored() -> list[tuple[str, str, float, int]]:
    with contextlib.suppress(sqlite3.OperationalError):  # until the first row
        with contextlib.closing(sqlite3.connect("file:shop.db?mode=ro", uri=True)) as file:
            query = "SELECT sku, name, price, in_stock FROM product ORDER BY sku"
            return file.execute(query).fetchall()
    return []


def crawl_and_kill(program: Path, url: str) -> None:
    crawl = start(program, "run", SPIDER.name, url)
    deadline = time.monotonic() + 120
    try:
        while len(stored()) < PRODUCTS // 2:
            if crawl.poll() is not None or time.monotonic() > deadline:
                sys.exit("demo: the crawl did not get halfway")
            time.sleep(0.02)
        print(f"\n$ kill -9 {crawl.pid}", flush=True)
    finally:
        crawl.kill()
        crawl.wait()


def main(program: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for old in folder.glob("shop.db*"):
        old.unlink()
    shutil.copy(SPIDER, folder)

    shop = Shop(PRODUCTS)
    with Server(shop.routes(delay=0.01)) as server:
        # One product waits for the kill, so that the crawl cannot be over before it.
        killed = threading.Event()
        last = server.routes[shop.products[-1].path]
        assert isinstance(last, Reply)
        last.hold = killed

        say(f"A shop of {PRODUCTS} products is at {server.url(START)}. Crawl it, in {folder}.")
        crawl_and_kill(program, server.url(START))
        killed.set()
        say(f"Killed with {len(stored())} products stored. The file knows what is left.")
        run(program, "status", "shop.db")
        say("Carry on.")
        run(program, "resume", "shop.db")

    if stored() != [(p.sku, p.name, p.price, p.stock) for p in shop.products]:
        sys.exit("demo: the rows differ from the shop's products")
    say(f"All {PRODUCTS} products are stored, each once. Which are the cheapest in stock?")
    run(program, "sql", "shop.db", QUESTION)
    say(f"Ask your own: ./dev creel sql {shlex.quote(str(folder / 'shop.db'))} 'SELECT ...'")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
