"""Usage: with_aiohttp.py TASK.json

A tuned script with no framework: aiohttp, uvloop, lxml, compiled XPath, all state in memory.
"""
# mypy: disable-error-code="import"

import asyncio
import contextlib
import json
import re
import ssl
import sys
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urljoin

import aiohttp
import uvloop
from lxml import etree
from parsel.csstranslator import css2xpath


def css(query: str) -> Any:
    return etree.XPath(css2xpath(query), smart_strings=False)


TASK = json.loads(Path(sys.argv[1]).read_text())
UTF8_PARSER, SNIFFING_PARSER = etree.HTMLParser(encoding="utf-8"), etree.HTMLParser()
ALL_LINKS = css("a::attr(href)")
SHOP_LINKS = css("a.product::attr(href), a.page::attr(href)")
FIELDS = {
    "name": css("div.detail h1::text"),
    "price": css("p.price::text"),
    "sku": css("table.facts td.sku::text"),
    "photo": css("img.photo::attr(src)"),
    "description": css("#description > p::text"),
}


def extract(url: str, root: Any) -> tuple[dict[str, Any] | None, list[str]]:
    if TASK["kind"] == "links":
        title = re.sub(r"[ \t\r\n]+", " ", root.findtext(".//title", "")).strip(" ")
        return {"url": url, "title": title}, ALL_LINKS(root)
    if "/list/" in url:
        return None, SHOP_LINKS(root)
    item = {name: query(root)[0] for name, query in FIELDS.items()}
    return {**item, "url": url, "price": float(item["price"])}, []


async def visit(session: Any, url: str, sink: TextIO) -> list[str]:
    async with session.get(url) as response:
        body = await response.read()
    if response.status != 200:
        return []
    parser = UTF8_PARSER if response.charset else SNIFFING_PARSER
    item, hrefs = extract(url, etree.fromstring(body, parser))
    if item:
        sink.write(json.dumps(item) + "\n")
    return hrefs


async def work(session: Any, queue: asyncio.Queue[str], seen: set[str], sink: TextIO) -> None:
    while url := await queue.get():
        origin = url[:url.index("/", len("https://")) + 1]
        with contextlib.suppress(aiohttp.ClientError, ValueError):
            for href in {href.partition("#")[0] for href in await visit(session, url, sink)}:
                link = urljoin(url, href)
                if link.startswith(origin) and link.endswith(TASK["suffix"]) and link not in seen:
                    seen.add(link)
                    queue.put_nowait(link)
        queue.task_done()


async def crawl(session: Any, start: str, sink: TextIO) -> None:
    """Each host has its own queue and workers, so that none waits behind another."""
    queue: asyncio.Queue[str] = asyncio.Queue()
    queue.put_nowait(start)
    seen = {start}
    async with asyncio.TaskGroup() as group:
        workers = [group.create_task(work(session, queue, seen, sink))
                   for _ in range(TASK["per_host"])]
        await queue.join()
        for worker in workers:
            worker.cancel()


async def main() -> None:
    trust = ssl.create_default_context(cafile=TASK["ca_file"]) if TASK["ca_file"] else True
    connector = aiohttp.TCPConnector(limit=TASK["concurrency"], ssl=trust)
    with open(TASK["out"], "w") as sink:
        async with aiohttp.ClientSession(connector=connector) as session:
            await asyncio.gather(*(crawl(session, start, sink) for start in TASK["start_urls"]))


uvloop.run(main())
