"""The JSON parser against Python's, and a crawl's peak memory, on 50 MB of each of four shapes."""

import json
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bench import nginx
from bench.figures import show
from bench.process import BUILD, CREEL, SPIDERS, Command, expect, query, run, settings

BODY_BYTES = 50_000_000
WORDS = "the lamp with a brass base lights any room and ships in two days from our café".split()
PYTHON = """import json, sys, time
text = open(sys.argv[1], encoding="utf-8").read()
began = time.process_time()
value = json.loads(text)
print(time.process_time() - began, len(value))"""


def words(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(WORDS, k=count))


def product(chance: random.Random) -> object:
    number = chance.randrange(10**7)
    return {"id": number, "sku": f"SKU-{number}", "name": words(chance, 4),
            "price": chance.randrange(10**5) / 100, "in_stock": chance.random() < 0.8,
            "tags": chance.choices(WORDS, k=3), "url": f"https://shop.test/p/{number}",
            "seller": {"id": chance.randrange(5000), "rating": chance.randrange(50) / 10},
            "description": words(chance, 20), "discount": None}


SHAPES: dict[str, Callable[[random.Random], object]] = {
    "products": product,
    "posts": lambda chance: {"id": chance.randrange(10**18), "html": "".join(
        f'<p class="text">{words(chance, 30)}</p>\n' for _ in range(5))},
    "points": lambda chance: [chance.uniform(-180, 180), chance.uniform(-90, 90)],
    "numbers": lambda chance: chance.randrange(10**6),
}


def write_document(path: Path, member: Callable[[random.Random], object]) -> int:
    """Returns how many members it has."""
    chance = random.Random(1)
    part = json.dumps([member(chance) for _ in range(5000)], separators=(",", ":"))[1:-1]
    copies = BODY_BYTES // len(part)
    path.write_text(f"[{','.join([part] * copies)}]")
    return 5000 * copies


def seconds(command: Command, members: int) -> float:
    spent, count = subprocess.check_output(command, text=True).split()
    expect("members", int(count), members)
    return float(spent)


def compare(work: Path, rounds: int) -> None:
    """Each parser runs in a new process, and the best of the rounds counts."""
    (work / "site").mkdir()
    with nginx.serve(work, "root site; types { application/json json; }") as server:
        for name, member in SHAPES.items():
            path = work / "site" / f"{name}.json"
            members = write_document(path, member)
            times = [(seconds([BUILD / "tests/json_speed", path], members),
                      seconds([sys.executable, "-c", PYTHON, path], members))
                     for _ in range(rounds)]
            ours, theirs = min(pair[0] for pair in times), min(pair[1] for pair in times)
            size = path.stat().st_size
            usage = run([CREEL, "run", SPIDERS / "count_json.c", f"{server.origins[0]}/{path.name}",
                         "--db", f"{name}.db", *settings()], work)
            expect("rows", query(work / f"{name}.db", "SELECT members FROM json"), [(members,)])
            show(f"{name}: speed", size / 1e6 / ours, "MB/s")
            show(f"{name}: against Python's json", theirs / ours, "x", least=4)
            show(f"{name}: a crawl's peak memory over the body", usage.peak_mb * 2**20 / size, "x",
                 most=8)
            path.unlink()
