"""Usage: with_scrapy.py TASK.json"""
# mypy: disable-error-code="import, misc"

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import scrapy
from scrapy.crawler import CrawlerProcess

TASK = json.loads(Path(sys.argv[1]).read_text())
# Scrapy's filter does not know the start URLs, and would fetch them a second time.
STARTS = set(TASK["start_urls"])


class Links(scrapy.Spider):
    name = "links"
    start_urls = TASK["start_urls"]

    def parse(self, response: Any) -> Iterator[Any]:
        yield {"url": response.url, "title": response.xpath("normalize-space(//title)").get()}
        origin = response.url[:response.url.index("/", len("https://")) + 1]
        hrefs = {href.partition("#")[0] for href in response.selector.root.xpath("//a/@href")}
        for url in map(response.urljoin, hrefs):
            if url.startswith(origin) and url.endswith(TASK["suffix"]) and url not in STARTS:
                yield scrapy.Request(url)


class Shop(scrapy.Spider):
    name = "shop"
    start_urls = TASK["start_urls"]

    def parse(self, response: Any) -> Iterator[Any]:
        yield from response.follow_all(css="a.product", callback=self.product)
        yield from response.follow_all(css="a.page")

    def product(self, response: Any) -> Iterator[Any]:
        yield {
            "url": response.url,
            "name": response.css("div.detail h1::text").get(),
            "price": float(response.css("p.price::text").get()),
            "sku": response.css("table.facts td.sku::text").get(),
            "photo": response.css("img.photo::attr(src)").get(),
            "description": response.css("#description > p::text").get(),
        }


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": TASK["concurrency"],
        "CONCURRENT_REQUESTS_PER_DOMAIN": TASK["per_host"],
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "FEEDS": {TASK["out"]: {"format": "jsonlines"}},
    }
)
process.crawl({"links": Links, "shop": Shop}[TASK["kind"]])
process.start()
