"""The practice site, which `./dev shop` serves for the tutorial and the guides.

No part links to another, but for the help pages' link to the shop, so a crawl of one stays small.
Further sites are names below `localhost` on the same port, which need no name server.
"""

from support.practice import account, catalogue, companies, pages
from support.practice.difficult import Difficult
from support.practice.market import Market
from support.server import Answer, Reply, Request, Route, redirect
from support.shop import START, Shop

ROBOTS = Reply("User-agent: *\nDisallow: /private/\n", content_type="text/plain")


class PracticeSite:
    """Serve it with `server.fallback = PracticeSite()`."""

    def __init__(self) -> None:
        shop = Shop()
        self._routes: dict[str, Route] = {
            "/": redirect(START),
            "/robots.txt": ROBOTS,
            "/private/": pages.layout("Staff only", "<p>robots.txt asks crawlers to keep out."),
            **shop.routes(),
            **{product.photo: pages.picture(product.sku) for product in shop.products},
            **account.routes(),
            **catalogue.routes(shop),
            **pages.routes(),
            **Market().routes(),
        }
        self._difficult = Difficult(self._main_site)

    def __call__(self, request: Request) -> Answer:
        name = request.host.removesuffix(".localhost")
        site = self._difficult.sites().get(name) or companies.site(name) or self._main_site
        return site(request)

    def _main_site(self, request: Request) -> Answer:
        route = self._routes.get(request.path, pages.NOT_FOUND)
        if callable(route):
            return route(request)
        assert isinstance(route, (Reply, str, bytes))
        return route
