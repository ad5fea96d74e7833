"""How to find each crawler, give it a job, and read what it stored."""

import json
import os
import re
import shutil
import sqlite3
from pathlib import Path

from bench.jobs import Job
from bench.process import BUILD, CREEL, SPIDERS, Command, Wrong, query, settings
from bench.sites import Row

SCRIPTS = Path(__file__).resolve().parent / "peers"
PEERS = Path(os.environ.get("PEERS", "/opt/peers"))
MODULES = PEERS / "node/node_modules"
PYTHON_PEERS = ["aiohttp", "scrapy"]
NODE_PEERS = {"crawlee": "@crawlee/cheerio", "spider-rs": "@spider-rs/spider-rs"}
OURS = ["creel", "creel-serial", "creel-file", "bare-fetch"]
NAMES = [*OURS, "wget", "wget2", *PYTHON_PEERS, *NODE_PEERS]


def is_present(crawler: str) -> bool:
    if crawler in PYTHON_PEERS:
        return any(PEERS.glob(f"py/lib/python*/site-packages/{crawler}"))
    if crawler in NODE_PEERS:
        return bool(shutil.which("node")) and (MODULES / NODE_PEERS[crawler]).is_dir()
    return crawler in OURS or bool(shutil.which(crawler))


def creel_spider(crawler: str, job: Job) -> str | Path:
    if job.site.kind == "links":
        return "site"
    return SPIDERS / {"creel-serial": "shop_serial.c", "creel-file": "shop.yaml"}.get(
        crawler, "shop.c"
    )


def creel_words(crawler: str, job: Job) -> Command:
    """What follows `creel run` or `creel bench`."""
    allow = ["-a", f"allow={re.escape(job.site.suffix)}$"] if job.site.kind == "links" else []
    limits = settings(
        concurrency=job.concurrency, concurrency_per_host=job.per_host, ca_file=job.ca_file or ""
    )
    return [creel_spider(crawler, job), *job.start_urls, *allow, *limits, "--quiet"]


def prepare(crawler: str, job: Job, out: Path) -> Command:
    """Writes the crawler's input into the folder `out`, and gives the command to run there."""
    if crawler.startswith("creel"):
        archive = ["-s", "warc=."] if job.archives else []
        return [CREEL, "run", *creel_words(crawler, job), *archive, "--db", "crawl.db"]
    if crawler == "bare-fetch":
        (out / "urls").write_text("".join(f"{job.url(path)}\n" for path in job.site.pages))
        return [BUILD / "tests/bare_fetch", "urls", str(job.concurrency), job.ca_file or ""]
    if crawler == "wget":
        options = "-q -r -l0 --delete-after --follow-tags=a -e robots=off --warc-file=crawl"
        allow = f"--accept-regex={re.escape(job.site.suffix)}$"
        return ["wget", "--no-config", *options.split(), allow, *job.start_urls]
    if crawler == "wget2":
        # Not --spider, which is slower: it sends a HEAD before each GET.
        options = "-q -r -l0 --delete-after --max-threads=8 --follow-tags=a/href"
        return ["wget2", *options.split(), *job.start_urls]
    task = {
        "kind": job.site.kind, "start_urls": job.start_urls, "suffix": job.site.suffix,
        "concurrency": job.concurrency, "per_host": job.per_host,
        "ca_file": job.ca_file and str(job.ca_file), "out": "items.jsonl",
    }
    (out / "task.json").write_text(json.dumps(task))
    if crawler in PYTHON_PEERS:
        return [PEERS / "py/bin/python", SCRIPTS / f"with_{crawler}.py", "task.json"]
    script = SCRIPTS / f"with_{crawler.replace('-', '_')}.cjs"
    return ["env", f"NODE_PATH={MODULES}", "node", script, "task.json"]


def stored_rows(crawler: str, job: Job, out: Path) -> list[Row] | None:
    """None for a crawler that is not meant to store any."""
    if crawler in ("bare-fetch", "wget", "wget2", "spider-rs"):
        return None
    try:
        if not crawler.startswith("creel"):
            return [json.loads(line) for line in (out / "items.jsonl").read_bytes().splitlines()]
        fields = ["url", *next(iter(job.site.rows.values()))]
        table = "page" if job.site.kind == "links" else "product"
        rows = query(out / "crawl.db", f"SELECT {', '.join(fields)} FROM {table}")
        return [dict(zip(fields, row)) for row in rows]
    except (OSError, ValueError, sqlite3.Error) as error:
        raise Wrong(f"its rows cannot be read: {error}") from error
