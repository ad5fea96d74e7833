"""A known site of many hosts, and faults for it that are drawn from a seed."""

from __future__ import annotations

import collections
import random
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from support.server import Reply, Request, Server, page

RESET = Reply(raw=b"", reset=True)
MISHAPS = {
    "reset": RESET,
    "stall": Reply(raw=b"", stall=True),
    "cut": Reply("x" * 100, cut=50),
    "500": Reply(status=500),
    "502": Reply(status=502),
    "503": Reply(status=503),
}
MISHAP_SHARE = 0.03


class Site:
    """Each host's pages are a binary tree. A few hosts and pages are broken for good."""

    def __init__(self, seed: int, hosts: int, pages: int) -> None:
        chance = random.Random(seed)
        self.hosts = [f"h{n}.test" for n in range(hosts)]
        self.pages = [(host, n) for host in self.hosts for n in range(1, pages + 1)]
        self._size = pages
        self.dead_hosts = set(chance.sample(self.hosts, hosts // 50))
        self.broken = set(chance.sample(self.pages, len(self.pages) // 100))
        self.broken |= {(host, n) for host, n in self.pages if host in self.dead_hosts}

    def reachable(self) -> set[tuple[str, int]]:
        """The pages that a crawl with no other faults would store."""
        found: set[tuple[str, int]] = set()
        for host, n in self.pages:
            if (host, n) not in self.broken and (n == 1 or (host, n // 2) in found):
                found.add((host, n))
        return found

    def reply(self, request: Request) -> Reply:
        if request.host in self.dead_hosts:
            return RESET
        if request.path == "/robots.txt":
            return Reply("", content_type="text/plain")
        n = int(request.path[1:])
        if (request.host, n) in self.broken:
            return Reply(status=500)
        links = [f"/{child}" for child in (2 * n, 2 * n + 1) if child <= self._size]
        return page(title=f"{request.host} {n}", links=links)


class Weather:
    """Stands between the site and its servers. Those are the hosts' own, or else are proxies."""

    def __init__(self, seed: int, site: Site, servers: Sequence[Server], proxied: bool) -> None:
        self.calm = False
        self.served = 0
        self.counts: collections.Counter[str] = collections.Counter()
        self._seed, self._site, self._servers, self._proxied = seed, site, servers, proxied
        self._chance = random.Random(seed)
        self._lock = threading.Lock()
        self._asked: collections.Counter[str] = collections.Counter()
        self._last_host = site.hosts[0]
        # By server and host, where None stands for all.
        self._down: dict[tuple[Server | None, str | None], Reply] = {}
        self._repairs: list[tuple[float, Callable[[], object]]] = []
        for server in servers:
            server.fallback = partial(self._answer, server)

    def _answer(self, server: Server, request: Request) -> Reply:
        for key in (server, None), (server, request.host), (None, request.host):
            if reply := self._down.get(key):
                return reply
        url = request.host + request.path
        with self._lock:
            self._asked[url] += 1
            chance = random.Random(f"{self._seed} {url} {self._asked[url]}")
            if not self.calm and chance.random() < MISHAP_SHARE:
                name = chance.choice(list(MISHAPS))
                self.counts[name] += 1
                return MISHAPS[name]
            self.served += 1
            self._last_host = request.host
        return self._site.reply(request)

    def strike(self, kind: str, seconds: float) -> None:
        """Begins a "dead host", "dead route", "dead server" or "dead network"."""
        server, until = self._chance.choice(self._servers), time.monotonic() + seconds
        reply = self._chance.choice([RESET, MISHAPS["502"], MISHAPS["stall"]])
        refuses_logins = self._chance.random() < 0.5 and self._proxied
        self.counts[kind] += 1
        if kind == "dead network" or (kind == "dead server" and not refuses_logins):
            for each in self._servers if kind == "dead network" else [server]:
                each.stop()
                self._repairs.append((until, partial(self._restart, each)))
            return
        key: tuple[Server | None, str | None] = (server, self._last_host)
        if kind == "dead server":
            key, reply = (server, None), Reply(status=407)
        elif kind == "dead host" or not self._proxied:
            key = (None, self._last_host)
        self._down[key] = reply
        self._repairs.append((until, partial(self._down.pop, key, None)))

    @staticmethod
    def _restart(server: Server) -> None:
        if not server.listening:
            server.start()

    def mend(self) -> None:
        """Ends the faults whose time is up, or all of them once it is calm."""
        due = [repair for repair in self._repairs if self.calm or repair[0] <= time.monotonic()]
        for repair in due:
            self._repairs.remove(repair)
            repair[1]()
