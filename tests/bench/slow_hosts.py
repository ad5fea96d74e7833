"""Many loopback hosts that take their time to answer, and count the requests that they hold."""

import asyncio
import collections
import contextlib
import resource
import threading
import time
from collections.abc import Callable, Iterator

from bench.nginx import Hit, free_port, loopback_hosts

HEAD = b"HTTP/1.1 %d -\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"


class SlowHosts:
    """Answers after `seconds` with `page(path)`, or with 404 if that is None."""

    def __init__(self, count: int, seconds: float, page: Callable[[str], bytes | None]) -> None:
        self._seconds, self._page = seconds, page
        self._addresses, self._port = loopback_hosts(count), free_port()
        self._held: collections.Counter[str] = collections.Counter()
        self._held_in_all = 0
        self._hits: list[Hit] = []
        self.origins = [f"http://{address}:{self._port}" for address in self._addresses]
        # HTTP/1.1 has one request at a time on a connection, so these count open connections.
        self.most_held = self.most_hosts = self.most_per_host = 0

    def forget(self) -> None:
        self._hits = []

    def hits(self) -> list[Hit]:
        return list(self._hits)

    async def listen(self) -> asyncio.Server:
        return await asyncio.start_server(self._talk, self._addresses, self._port)

    async def _hold(self, host: str) -> None:
        self._held[host] += 1
        self._held_in_all += 1
        self.most_held = max(self.most_held, self._held_in_all)
        self.most_hosts = max(self.most_hosts, len(self._held))
        self.most_per_host = max(self.most_per_host, self._held[host])
        await asyncio.sleep(self._seconds)
        self._held_in_all -= 1
        self._held[host] -= 1
        if not self._held[host]:
            del self._held[host]

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            while request := await reader.readuntil(b"\r\n\r\n"):
                path = request.split(b" ", 2)[1].decode()
                await self._hold(host)
                body = self._page(path)
                status = 404 if body is None else 200
                self._hits.append(Hit(time.time(), status, path))
                writer.write(HEAD % (status, len(body or b"")) + (body or b""))
        writer.close()


@contextlib.contextmanager
def serve(count: int, seconds: float, page: Callable[[str], bytes | None]) -> Iterator[SlowHosts]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    hosts = SlowHosts(count, seconds, page)
    with asyncio.Runner() as runner:
        server = runner.run(hosts.listen())
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield hosts
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
