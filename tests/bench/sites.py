"""The benchmark's sites, each with what a crawl of it must fetch and store."""

import gzip
import html
import json
import os
import random
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin

from bench.process import PROJECT

MANUAL = Path("/usr/share/doc/python3/html")
REAL_PAGES = Path(os.environ.get("CREEL_VECTORS", PROJECT.parent / "shared/vectors"), "pages")
WORDS = "oak linen amber river slate copper meadow cedar harbor ember willow café 茶壶".split()
PER_LIST = 20
# Where a web page's labels mean more than Python's.
CHARSETS = {"iso-8859-1": "cp1252", "shift_jis": "cp932", "big5": "cp950", "gb2312": "gb18030"}

Row = dict[str, object]


@dataclass
class Site:
    """Pages are named by their path. A page that makes no row has None."""

    kind: str  # "links": follow those that end in `suffix`, and store titles; or "shop"
    starts: list[str]
    suffix: str = ".html"
    pages: dict[str, Row | None] = field(default_factory=dict)

    @property
    def rows(self) -> dict[str, Row]:
        return {path: row for path, row in self.pages.items() if row}


def title_row(text: str) -> Row:
    title = re.search(r"<title[^>]*>(.*?)</title", text, re.DOTALL | re.IGNORECASE)
    return {"title": title and re.sub(r"[ \t\r\n\f]+", " ", html.unescape(title[1])).strip(" ")}


def index_page(title: str, paths: list[str]) -> str:
    links = "".join(f'<a href="{path}">{path}</a>\n' for path in paths)
    return f"<!doctype html><title>{title}</title>{links}"


def add_index(site: Site, root: Path, paths: list[str]) -> Site:
    (root / site.starts[0][1:]).write_text(index_page("Index", paths))
    site.pages[site.starts[0]] = {"title": "Index"}
    return site


def reachable_pages(manual: Path) -> dict[str, Row]:
    """By the manual's relative links, from its index."""
    found, paths = {}, ["/index.html"]
    for path in paths:
        if path not in found and (manual / path[1:]).is_file():
            text = (manual / path[1:]).read_text(encoding="utf-8")
            found[path] = title_row(text)
            hrefs = set(re.findall(r'<a\s[^>]*?href="([^"#:/][^"#:]*\.html)[#"]', text))
            paths += [urljoin(path, href) for href in hrefs]
    return found


def build_docs(root: Path, copies: int, manual: Path = MANUAL) -> Site:
    """A real manual, linked in `copies` times under one index page."""
    site, pages = Site("links", ["/index.html"]), reachable_pages(manual)
    root.mkdir(parents=True)
    for copy in range(copies):
        (root / f"manual{copy}").symlink_to(manual)
        site.pages.update({f"/manual{copy}{path}": row for path, row in pages.items()})
    return add_index(site, root, [f"/manual{copy}/index.html" for copy in range(copies)])


def keep_on_loopback(page: bytes, elsewhere: str) -> bytes:
    """Aims every absolute link at the host and port `elsewhere`, and disarms <meta refresh>."""
    page = re.sub(rb"(?i)(http-equiv\s*=\s*.?)refresh", rb"\1expired", page)
    return re.sub(rb"(?i)(https?:|[\"'=]\s*)//", rb"\1//%s/" % elsewhere.encode(), page)


def build_real(root: Path, copies: int, elsewhere: str, source: Path = REAL_PAGES) -> Site:
    """Saved pages of the web. Their own links are found and weighed, but none has the suffix.

    Those under utf8/ are to be served as UTF-8, and the rest declare their charset themselves.
    """
    site = Site("links", ["/index.saved.html"], ".saved.html")
    for entry in json.loads((source / "index.json").read_text(encoding="utf-8")):
        page = keep_on_loopback((source / entry["file"]).read_bytes(), elsewhere)
        folder, label = ("utf8", "utf-8") if entry["valid_utf8"] else ("own", entry["meta_charset"])
        name = f"{folder}/{Path(entry['file']).stem}{site.suffix}"
        (root / "0" / folder).mkdir(parents=True, exist_ok=True)
        (root / "0" / name).write_bytes(page)
        row = title_row(page.decode(CHARSETS.get(label, label), "replace"))
        site.pages.update({f"/{copy}/{name}": row for copy in range(copies)})
    for copy in range(1, copies):
        (root / str(copy)).symlink_to("0")
    return add_index(site, root, sorted(site.pages, key=lambda path: path.split("/")[1]))


def build_shop(root: Path, products: int, gzipped: bool = False) -> Site:
    """A catalogue: list pages of 20 products, and a page of about 12 kB for each product."""
    site, rng = Site("shop", ["/list/0.html"]), random.Random(1)
    lists = max(products // PER_LIST, 1)

    def words(count: int) -> str:
        return " ".join(rng.choices(WORDS, k=count))

    menu = "".join(
        f'<li class="menu-item"><a class="menu-link" href="/list/{n % lists}.html">{words(2)}</a>'
        "</li>\n"
        for n in range(40)
    )

    def add(path: str, title: str, main: str, row: Row | None) -> None:
        page = (
            f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
            f'<script>var config = {{"shop": "{words(120)}"}};</script></head><body>'
            f'<nav><ul class="menu">{menu}</ul></nav><main>{main}</main>'
            f"<footer><p>{words(40)}</p></footer></body></html>"
        ).encode()
        (root / path).write_bytes(page)
        if gzipped:
            (root / f"{path}.gz").write_bytes(gzip.compress(page, 6))
        site.pages[f"/{path}"] = row

    (root / "list").mkdir(parents=True)
    (root / "p").mkdir()
    for n in range(lists):
        cards = "".join(
            f'<article class="card"><h3><a class="product" href="../p/{p}.html">{words(3)}</a></h3>'
            "</article>\n"
            for p in range(n * PER_LIST, (n + 1) * PER_LIST)
        )
        later = range(n * 4 + 1, min(n * 4 + 5, lists))
        pager = "".join(f'<a class="page" href="{m}.html">{m}</a>' for m in later)
        add(f"list/{n}.html", f"List {n}", f'{cards}<div class="pager">{pager}</div>', None)
    for p in range(lists * PER_LIST):
        reviews = "".join(
            f'<div class="review"><span class="stars s{rng.randint(1, 5)}"></span>'
            f"<p>{words(50)}</p></div>\n"
            for _ in range(15)
        )
        name, price, description = f"{words(3)} & no. {p}", rng.randint(100, 99999), words(100)
        add(
            f"p/{p}.html",
            f"Product {p}",
            f'<div class="detail"><h1>{html.escape(name)}</h1>'
            f'<p class="price big">{price / 100:.2f}</p>'
            f'<img class="photo" src="/img/{p}.jpg" alt="">'
            f'<table class="facts"><tbody><tr><th>SKU</th><td class="sku">{p:07d}</td></tr></tbody>'
            f'</table><div id="description"><p>{description}</p></div></div>{reviews}',
            {"name": name, "price": price / 100, "sku": f"{p:07d}", "photo": f"/img/{p}.jpg",
             "description": description},
        )
    return site


def build_small_sites(hosts: int, pages: int) -> tuple[Site, dict[str, bytes]]:
    """One for each host, under /HOST/, with an index and pages of 10 kB. Gives the bodies too."""
    site, bodies = Site("links", [f"/{host}/0.html" for host in range(hosts)]), {}
    text = f"<p>{' '.join(WORDS)}</p>\n" * 100
    for n in range(pages):
        links = [f"{m}.html" for m in range(1 if n else pages)]
        for host in range(hosts):
            path, title = f"/{host}/{n}.html", f"Page {n} of host {host}"
            bodies[path] = (index_page(title, links) + text).encode()
            site.pages[path] = {"title": title}
    return site, bodies
