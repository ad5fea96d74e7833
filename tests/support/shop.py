"""A generated shop, and the rows that a crawl of it must give.

/list/N.html holds 20 product cards and a pager, /p/N.html is a product, and /stock/N.json its
stock. Every list is reachable from /list/0.html, which links to all of them when `flat`.
"""

import random
from dataclasses import dataclass

from support.server import Reply, Route, json_reply

WORDS = "oak linen amber river slate copper meadow cedar harbor ember willow café 茶壶".split()
PER_LIST = 20
START = "/list/0.html"


@dataclass(frozen=True)
class Product:
    number: int
    label: str  # on its card
    name: str
    price: float
    description: str
    stock: int

    @property
    def path(self) -> str:
        return f"/p/{self.number}.html"

    @property
    def sku(self) -> str:
        return f"{self.number:07d}"

    @property
    def photo(self) -> str:
        return f"/img/{self.number}.jpg"


class Shop:
    """Serve it with `server.routes.update(shop.routes())`, and start at `server.url(START)`."""

    def __init__(self, products: int = 60, flat: bool = False) -> None:
        self._random = random.Random(1)
        self._flat = flat
        self.lists = -(-products // PER_LIST)
        self.products = [
            Product(
                number=number,
                label=f"{self._words(3)} {number}",
                name=f"{self._words(3)} & no. {number}",
                price=self._random.randint(100, 99999) / 100,
                description=self._words(12),
                stock=self._random.randint(0, 40),
            )
            for number in range(products)
        ]

    def routes(self, delay: float = 0) -> dict[str, Route]:
        replies = {f"/list/{n}.html": self._list_page(n) for n in range(self.lists)}
        for product in self.products:
            replies[product.path] = self._product_page(product)
            replies[f"/stock/{product.number}.json"] = json_reply({"count": product.stock})
        for reply in replies.values():
            reply.delay = delay
        return dict(replies)

    def product_rows(self, origin: str) -> list[tuple[str, str, float, str, str, str]]:
        """(url, name, price, sku, photo, description) by sku; `origin` is `server.url("")`."""
        return [
            (origin + p.path, p.name, p.price, p.sku, p.photo, p.description) for p in self.products
        ]

    def stock_rows(self) -> list[tuple[str, int]]:
        """(label, count), sorted."""
        return sorted((product.label, product.stock) for product in self.products)

    def _words(self, count: int) -> str:
        return " ".join(self._random.choices(WORDS, k=count))

    def _page(self, title: str, main: str) -> Reply:
        menu = f'<li class="menu-item"><a class="menu-link" href="{START}">all</a></li>'
        return Reply(
            f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
            f'<script>var config = {{"shop": "<a href=/no>"}};</script></head><body>'
            f'<nav><ul class="menu">{menu}</ul></nav><main>{main}</main>'
            f"<footer><p>Open all hours</p></footer></body></html>"
        )

    def _list_page(self, n: int) -> Reply:
        first, last = n * PER_LIST, (n + 1) * PER_LIST
        cards = "".join(
            f'<article class="card"><h3><a class="product" href="..{p.path}">{p.label}</a></h3>'
            "</article>\n"
            for p in self.products[first:last]
        )
        later = range(n + 1, self.lists) if self._flat else range(n * 4 + 1, n * 4 + 5)
        pager = "".join(f'<a class="page" href="{m}.html">{m}</a>' for m in later if m < self.lists)
        return self._page(f"List {n}", f'{cards}<div class="pager">{pager}</div>')

    def _product_page(self, p: Product) -> Reply:
        return self._page(
            f"Product {p.number}",
            f'<div class="detail"><h1>{p.name.replace("&", "&amp;")}</h1>'
            f'<p class="price big">{p.price:.2f}</p><img class="photo" src="{p.photo}" alt="">'
            f'<table class="facts"><tbody><tr><th>SKU</th><td class="sku">{p.sku}</td></tr></tbody>'
            f'</table><a class="stock" href="../stock/{p.number}.json">In stock?</a>'
            f'<div id="description"><p>{p.description}</p></div></div>'
            '<div class="review"><span class="stars s4"></span><p>Does the job</p></div>',
        )
