"""The benchmark's jobs: each serves a site, and says how to crawl it and what Creel aims for."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench import nginx, sites, slow_hosts
from support.tls import Authority


class Skipped(Exception):
    """Something that the job needs is not on this machine."""


@dataclass
class Job:
    site: sites.Site
    server: nginx.Nginx | slow_hosts.SlowHosts
    crawlers: list[str]
    least_ratios: Mapping[str, float | None] = field(default_factory=dict)  # to a peer's speed
    most_mb: float | None = None
    concurrency: int = 64
    per_host: int = 64
    ca_file: Path | None = None  # set for HTTP/2 and gzip
    archives: bool = False  # into *.warc.gz files

    def url(self, path: str) -> str:
        """With several sites, a path begins with the number of its host."""
        host = int(path.split("/")[1]) if len(self.site.starts) > 1 else 0
        return self.server.origins[host] + path

    @property
    def start_urls(self) -> list[str]:
        return [self.url(path) for path in self.site.starts]


def scaled(count: int, scale: float) -> int:
    return max(round(count * scale), 1)


@contextlib.contextmanager
def docs(work: Path, scale: float) -> Iterator[Job]:
    """The Python manual, four times. Follow every link; store URL and title."""
    if not sites.MANUAL.is_dir():
        raise Skipped(f"there is no {sites.MANUAL}; Debian's python3-doc has it")
    site = sites.build_docs(work / "site", scaled(4, scale))
    with nginx.serve(work, "root site; charset utf-8;") as server:
        crawlers = "creel bare-fetch wget2 aiohttp spider-rs scrapy crawlee".split()
        ratios = {"scrapy": 60, "aiohttp": 15, "wget2": 2, "bare-fetch": 0.5}
        yield Job(site, server, crawlers, ratios, most_mb=60)


@contextlib.contextmanager
def warc(work: Path, scale: float) -> Iterator[Job]:
    """As docs, and archive every exchange as gzipped WARC."""
    with docs(work, scale) as job:
        yield Job(job.site, job.server, ["creel", "wget"], {"wget": 3}, most_mb=80, archives=True)


@contextlib.contextmanager
def shop(work: Path, scale: float) -> Iterator[Job]:
    """10,000 products of 12 kB. Follow links by CSS; store six fields of each."""
    site = sites.build_shop(work / "site", scaled(10_000, scale))
    with nginx.serve(work, "root site; charset utf-8;") as server:
        crawlers = "creel creel-serial creel-file bare-fetch aiohttp scrapy crawlee".split()
        yield Job(site, server, crawlers, {"scrapy": 40, "aiohttp": 5, "bare-fetch": 0.4}, 60)


@contextlib.contextmanager
def real(work: Path, scale: float) -> Iterator[Job]:
    """40 saved pages of the web, 50 times. Find every link; store URL and title."""
    if not (sites.REAL_PAGES / "index.json").is_file():
        raise Skipped(f"there are no pages in {sites.REAL_PAGES}; set CREEL_VECTORS")
    with nginx.serve(work, "root site; location ~ /utf8/ { charset utf-8; }", hosts=2) as server:
        elsewhere = server.origins[1].removeprefix("http://")
        site = sites.build_real(work / "site", scaled(50, scale), elsewhere)
        yield Job(site, server, "creel bare-fetch aiohttp scrapy".split())


@contextlib.contextmanager
def tls(work: Path, scale: float) -> Iterator[Job]:
    """The shop, gzipped beforehand, over TLS with HTTP/2 on offer."""
    site = sites.build_shop(work / "site", scaled(10_000, scale), gzipped=True)
    authority = Authority(work / "authority")
    directives = "root site; charset utf-8; gzip_static on;"
    with nginx.serve(work, directives, certificate=authority.issue("127.0.0.1")) as server:
        crawlers = "creel bare-fetch aiohttp scrapy".split()
        yield Job(site, server, crawlers, ca_file=authority.ca_file)


@contextlib.contextmanager
def slow(work: Path, scale: float) -> Iterator[Job]:
    """250 hosts of 21 pages that each take 200 ms; 1,000 requests at a time, 4 to a host."""
    hosts = scaled(250, scale)
    site, bodies = sites.build_small_sites(hosts, 21)
    with slow_hosts.serve(hosts, 0.2, bodies.get) as server:
        crawlers = "creel bare-fetch aiohttp scrapy".split()
        yield Job(site, server, crawlers, concurrency=4 * hosts, per_host=4)


JOBS: dict[str, Callable[[Path, float], contextlib.AbstractContextManager[Job]]] = {
    "docs": docs, "shop": shop, "real": real, "tls": tls, "slow": slow, "warc": warc,
}
