"""Any number of small sites behind DNS, in a network namespace that has only loopback."""

import contextlib
import gzip
import os
import random
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench import nginx, sites
from bench.process import BUILD

PAGES_PER_HOST = 5
KINDS_OF_SITE = 8
SYSTEM_AUTHORITIES = Path("/etc/ssl/certs/ca-certificates.crt")
ROBOTS_TXT = "User-agent: *\nDisallow: /admin/\nDisallow: /*?sort=\n"

# The hosts hN have five pages. The hosts mN have one tiny page, and log only the time of it.
CONFIGURATION = r"""
daemon off; master_process off; pid nginx.pid; error_log nginx.log crit;
events {{ worker_connections {connections}; }}
http {{
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  types {{ text/html html; text/plain txt; }} gzip_static always; sendfile on;
  log_format hit '$msec $connection $status $host$uri'; log_format time '$msec';
  map $host $site {{ ~([0-7])\. $1; default 0; }}
  server {{
    listen 443 ssl http2 backlog=4096; listen 80 backlog=4096;
    ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate chain.pem; ssl_certificate_key site.key;
    root sites/$site; access_log access.log hit;
  }}
  server {{
    listen 80; server_name ~^m; default_type text/html;
    location = /robots.txt {{ access_log off; return 200 '{robots}'; }}
    location / {{ access_log times.log time; return 200 '<title>$host</title>'; }}
  }}
}}
"""


def exists(host: int) -> bool:
    """Whether name_server.c knows the name hN."""
    return host % 20 != 19


def isolate() -> bool:
    """Starts this program again with a network and mounts of its own. False if it may not."""
    if "CREEL_BENCH_ISOLATED" in os.environ:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        return True
    as_root = ["--map-root-user"] if os.geteuid() else []
    inside = ["unshare", *as_root, "-n", "-m", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if subprocess.run([*inside, "true"], check=False).returncode:
        return False
    sys.stdout.flush()
    os.execvpe("unshare", [*inside, sys.executable, "-B", *sys.argv],
               {**os.environ, "CREEL_BENCH_ISOLATED": "1"})


def make_certificates(work: Path) -> None:
    """A root, an intermediate and a wildcard. In ca.pem the root joins the system's authorities."""
    signer: list[str] = []
    for name, extension in (("root", "keyUsage=keyCertSign"), ("middle", "keyUsage=keyCertSign"),
                            ("site", "subjectAltName=DNS:*.web.test")):
        key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split()
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
        subprocess.run(["openssl", "req", "-x509", *key, *files, "-addext", extension, *signer],
                       cwd=work, check=True, capture_output=True)
        signer = ["-CA", f"{name}.pem", "-CAkey", f"{name}.key"]
    site, middle, root = ((work / f"{name}.pem").read_text() for name in ("site", "middle", "root"))
    system = SYSTEM_AUTHORITIES.read_text() if SYSTEM_AUTHORITIES.exists() else ""
    (work / "chain.pem").write_text(site + middle)
    (work / "ca.pem").write_text(system + root)


def generated_page(seed: int) -> bytes:
    chance = random.Random(seed)
    paragraphs = (
        f'<div class="story"><a href="/story/{chance.getrandbits(48):x}">{n}</a>'
        f'<p>{" ".join(chance.choices(sites.WORDS, k=60))}</p></div>\n' for n in range(200)
    )
    return f"<!doctype html><title>Page {seed}</title><body>{''.join(paragraphs)}".encode()


def make_sites(work: Path) -> str:
    """Returns what kind of pages they have."""
    count = KINDS_OF_SITE * PAGES_PER_HOST
    saved = sorted(sites.REAL_PAGES.glob("*.html"))[:count]
    are_real = len(saved) == count
    links = "".join(f'<a href="/page{n}.html">{n}</a>' for n in range(PAGES_PER_HOST)).encode()
    for number in range(count):
        root = work / f"sites/{number // PAGES_PER_HOST}"
        root.mkdir(parents=True, exist_ok=True)
        page = saved[number].read_bytes() if are_real else generated_page(number)
        page = re.sub(rb"(?i)<base |http-equiv=.?refresh", b"<br ", page)
        page, found = re.subn(rb"(?i)<body[^>]*>", lambda body: body[0] + links, page)
        (root / "robots.txt.gz").write_bytes(gzip.compress(ROBOTS_TXT.encode()))
        (root / f"page{number % PAGES_PER_HOST}.html.gz").write_bytes(
            gzip.compress(page if found else page + links))
    return "saved pages of the web" if are_real else "generated pages of 100 kB"


@contextlib.contextmanager
def running(*command: str | Path) -> Iterator["subprocess.Popen[bytes]"]:
    process = subprocess.Popen(command)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def serve(work: Path) -> Iterator[str]:
    """Call it once isolated. It gives what kind of pages the sites have."""
    make_certificates(work)
    pages = make_sites(work)
    connections = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0] - 100, 19_000)
    (work / "nginx.conf").write_text(
        CONFIGURATION.format(connections=connections, robots=ROBOTS_TXT))
    (work / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    subprocess.run(["mount", "--bind", work / "resolv.conf", "/etc/resolv.conf"], check=True)
    with running(BUILD / "tests/name_server"):
        with running("nginx", "-p", f"{work}/", "-e", "nginx.log", "-c", "nginx.conf") as server:
            nginx.await_listening(server, "127.0.0.1", 80)
            yield pages


def settled_text(log: Path) -> str:
    """nginx logs a request just after answering it, so this waits until the log is still."""
    size = -1
    while size != (size := log.stat().st_size):
        time.sleep(0.05)
    return log.read_text()
