"""The shop's products as a JSON API, and a page whose script draws them from that API."""

from support.server import Reply, Request, Route, json_reply
from support.shop import PER_LIST, Shop

TOKEN = "practice-token"
# By cursor: the sales on that page, and the next cursor.
SALES = {"": ([1, 2], "c7f2"), "c7f2": ([3, 4], "09be"), "09be": ([5], None)}

APP = """<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Catalogue</title></head>
<body><div id="root"></div><script type="module" src="/app/main.js"></script></body></html>"""
SCRIPT = """
const make = (tag, className, textContent) =>
    Object.assign(document.createElement(tag), {className, textContent});
const root = document.querySelector('#root');
const more = make('button', 'more', 'Show more');
let page = 0;

more.onclick = async () => {
    const {results, pages} = await (await fetch(`/api/products?page=${++page}`)).json();
    for (const {name, price} of results) {
        const card = make('article', 'card', '');
        card.append(make('h3', '', name), make('p', 'price', price.amount.toFixed(2)));
        root.append(card);
    }
    if (page < pages)
        root.append(more);
    else
        more.remove();
};
more.onclick();
"""


def routes(shop: Shop) -> dict[str, Route]:
    records = [{"id": p.number, "name": p.name, "price": {"amount": p.price, "currency": "EUR"}}
               for p in shop.products]

    def products(request: Request) -> Reply:
        page = request.query.get("page", "1")
        if not page.isdecimal() or int(page) < 1:
            return json_reply({"error": "page must be a number from 1"}, 400)
        first = (int(page) - 1) * PER_LIST
        return json_reply({"pages": shop.lists, "results": records[first:][:PER_LIST]})

    def sales(request: Request) -> Reply:
        if request.header("authorization") != f"Bearer {TOKEN}":
            return json_reply({"error": "a token is needed"}, 401)
        if (cursor := request.query.get("after", "")) not in SALES:
            return json_reply({"error": "no such cursor"}, 400)
        numbers, after = SALES[cursor]
        return json_reply({"sales": [{"id": n, "product": n * 7} for n in numbers],
                           "next_cursor": after})

    return {
        "/api/products": products,
        "/api/sales": sales,
        "/app/": APP,
        "/app/main.js": Reply(SCRIPT, content_type="text/javascript"),
    }
