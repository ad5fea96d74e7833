"""One nginx process on loopback, whose access log is the witness of what was fetched."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log nginx.log crit;
events {{ worker_connections 4000; }}
http {{
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  types {{ text/html html; }}
  log_format hit '$msec $request_time $status $connection $server_protocol '
                 '$sent_http_content_encoding $uri';
  map $request_method $is_get {{ GET 1; default 0; }}
  access_log access.log hit if=$is_get;
  sendfile on; tcp_nopush on; keepalive_requests 10000000;
  server {{ {listen} {directives} }}
}}
"""


class Hit(NamedTuple):
    at: float  # seconds since the epoch
    status: int
    path: str
    connection: int = 0
    protocol: str = "HTTP/1.1"
    encoding: str = "-"
    seconds: float = 0  # that it took, up to `at`


def loopback_hosts(count: int) -> list[str]:
    return [f"127.0.{n // 250}.{n % 250 + 1}" for n in range(count)]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Nginx:
    def __init__(self, log: Path, origins: list[str]) -> None:
        self._log = log
        self.origins = origins

    def forget(self) -> None:
        self._log.write_text("")

    def count(self) -> int:
        return self._log.read_bytes().count(b"\n")

    def hits(self) -> list[Hit]:
        """nginx logs a request just after answering it, so this waits until the log is still."""
        size = -1
        while size != (size := self._log.stat().st_size):
            time.sleep(0.05)
        lines = (line.split(" ", 6) for line in self._log.read_text().split("\n")[:-1])
        return [
            Hit(float(at), int(status), path, int(connection), protocol, encoding, float(seconds))
            for at, seconds, status, connection, protocol, encoding, path in lines
        ]


@contextlib.contextmanager
def serve(
    work: Path, directives: str, hosts: int = 1, certificate: Sequence[Path] = ()
) -> Iterator[Nginx]:
    """`directives` fill its server block. With a certificate and its key it speaks HTTP/2."""
    port, addresses = free_port(), loopback_hosts(hosts)
    scheme, options = ("https", "ssl http2") if certificate else ("http", "")
    listen = "".join(f"listen {address}:{port} backlog=1024 {options};" for address in addresses)
    if certificate:
        listen += 'ssl_certificate "{}"; ssl_certificate_key "{}";'.format(*certificate)
        listen += "ssl_protocols TLSv1.2 TLSv1.3;"
    (work / "nginx.conf").write_text(CONFIGURATION.format(listen=listen, directives=directives))
    server = subprocess.Popen(["nginx", "-p", f"{work}/", "-e", "nginx.log", "-c", "nginx.conf"])
    try:
        await_listening(server, addresses[-1], port)
        yield Nginx(work / "access.log", [f"{scheme}://{host}:{port}" for host in addresses])
    finally:
        server.terminate()
        server.wait()


def await_listening(server: "subprocess.Popen[bytes]", host: str, port: int) -> None:
    for _ in range(1000):
        with contextlib.suppress(OSError), socket.create_connection((host, port)):
            return
        if server.poll() is not None:
            break
        time.sleep(0.02)
    raise RuntimeError("nginx did not start")
