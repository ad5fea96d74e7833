"""A single-page-app shop for nginx to serve: empty shells that React fills from /api/*.json.

It draws the markup of `sites.build_shop`, and polls for ever. install-peers brings React.
"""

import json
import os
import random
from pathlib import Path

MODULES = Path(os.environ.get("PEERS", "/opt/peers")) / "node/node_modules"
WORDS = "oak linen amber river slate copper meadow cedar harbor ember willow café 茶壶".split()
PER_LIST = 20
BADGES = 4

SHELL = (
    '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Shop</title>'
    '<link rel="stylesheet" href="/static/shop.css"><script defer src="/static/vendor.js"></script>'
    '<script defer src="/static/app.js"></script><script async src="/static/analytics.js"></script>'
    '</head><body><div id="root"></div></body></html>'
)

APP = """
const h = React.createElement;
const json = (url) => fetch(url).then((response) => response.json());
const link = (className, href, text) => h('a', { className, href, key: href }, text);

const List = ({ cards, pages }) => h('main', null,
  cards.map(({ id, name }) =>
    h('article', { className: 'card', key: id },
      h('h3', null, link('product', `../p/${id}.html`, name)))),
  h('div', { className: 'pager' }, pages.map((n) => link('page', `${n}.html`, n))));

const Product = ({ name, price, photo, sku, description, reviews }) => h('main', null,
  h('div', { className: 'detail' },
    h('h1', null, name),
    h('p', { className: 'price big' }, price),
    h('img', { className: 'photo', src: photo, alt: '' }),
    h('table', { className: 'facts' },
      h('tbody', null, h('tr', null, h('th', null, 'SKU'), h('td', { className: 'sku' }, sku)))),
    h('div', { id: 'description' }, h('p', null, description))),
  reviews.map(({ stars, text }, key) =>
    h('div', { className: 'review', key },
      h('span', { className: `stars s${stars}` }), h('p', null, text))));

function App() {
  const [, kind, id] = location.pathname.match(/^\\/(list|p)\\/(\\d+)\\.html$/);
  const [loaded, setLoaded] = React.useState(null);
  React.useEffect(() => {
    Promise.all([json('/api/site.json'), json(`/api/${kind}/${id}.json`)]).then(([site, page]) => {
      document.title = page.title;
      setLoaded({ site, page });
    });
  }, []);
  if (!loaded) return h('p', { className: 'loading' }, 'Loading');
  const { site, page } = loaded;
  return h(React.Fragment, null,
    h('nav', null, h('ul', { className: 'menu' }, site.menu.map(({ href, text }, key) =>
      h('li', { className: 'menu-item', key }, link('menu-link', href, text))))),
    h(kind === 'list' ? List : Product, page),
    h('footer', null, h('p', null, page.footer),
      site.badges.map((src) => h('img', { className: 'badge', src, alt: '', key: src }))));
}

ReactDOM.createRoot(document.getElementById('root')).render(h(App));
"""

ANALYTICS = """
let beats = 0;
const beat = () => fetch(`/collect.json?page=${location.pathname}&beat=${beats++}`).catch(() => {});
beat();
setInterval(beat, 400);
"""

STYLE = """
@font-face { font-family: Shop; src: url(/static/shop.ttf); }
body { font: 16px/1.5 Shop, serif; margin: 0 auto; max-width: 60em; }
.menu { display: flex; flex-wrap: wrap; gap: .5em; list-style: none; }
.card, .review { border: 1px solid #ccc; border-radius: 6px; margin: .5em 0; padding: .5em; }
.photo { width: 320px; height: 240px; }
.stars { display: block; height: 16px; background: url(/static/badge0.svg); }
"""


def picture(rng: random.Random, circles: int) -> str:
    shapes = "".join(
        f'<circle cx="{rng.randrange(320)}" cy="{rng.randrange(240)}" r="{rng.randrange(40)}"'
        f' fill="#{rng.randrange(4096):03x}"/>'
        for _ in range(circles)
    )
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 320 240">{shapes}</svg>'


def bitmap(rng: random.Random, width: int = 160, height: int = 120) -> bytes:
    """A BMP of noise. Browsers go by an image's bytes, so it may be named .jpg."""
    pixels = rng.randbytes(width * height * 3)
    fields = [54 + len(pixels), 0, 54, 40, width, height, 1 | 24 << 16, 0, len(pixels), 0, 0, 0, 0]
    return b"BM" + b"".join(field.to_bytes(4, "little") for field in fields) + pixels


def write_assets(root: Path, products: int) -> None:
    rng = random.Random(2)
    static = root / "static"
    bundles = [MODULES / f"{name}/umd/{name}.production.min.js" for name in ("react", "react-dom")]
    (static / "vendor.js").write_bytes(b"\n".join(bundle.read_bytes() for bundle in bundles))
    (static / "app.js").write_text(APP)
    (static / "analytics.js").write_text(ANALYTICS)
    (static / "shop.css").write_text(
        STYLE + "".join(f".u{n} {{ margin: {n}px; }}\n" for n in range(1000)))
    (static / "shop.ttf").write_bytes(rng.randbytes(300_000))  # no crawler here loads it
    (root / "collect.json").write_text("{}")
    for n in range(BADGES):
        (static / f"badge{n}.svg").write_text(picture(rng, 10))
    for p in range(products):
        (root / f"img/{p}.jpg").write_bytes(bitmap(rng))


def build_spa(root: Path, products: int) -> None:
    """Lists of 20 products, and a page for each product, all empty until scripts run."""
    rng = random.Random(1)
    lists = products // PER_LIST

    def words(count: int) -> str:
        return " ".join(rng.choices(WORDS, k=count))

    def page(path: str, title: str, **fields: object) -> None:
        (root / f"{path}.html").write_text(SHELL)
        data = dict(fields, title=title, config=words(120), footer=words(40))
        (root / f"api/{path}.json").write_bytes(json.dumps(data, ensure_ascii=False).encode())

    for folder in ("list", "p", "api/list", "api/p", "img", "static"):
        (root / folder).mkdir(parents=True)
    write_assets(root, products)
    menu = [{"href": f"/list/{n % lists}.html", "text": words(2)} for n in range(40)]
    badges = [f"/static/badge{n}.svg" for n in range(BADGES)]
    (root / "api/site.json").write_text(json.dumps({"menu": menu, "badges": badges}))
    for n in range(lists):
        cards = [{"id": p, "name": words(3)} for p in range(n * PER_LIST, (n + 1) * PER_LIST)]
        later = [m for m in range(n * 4 + 1, n * 4 + 5) if m < lists]
        page(f"list/{n}", f"List {n}", cards=cards, pages=later)
    for p in range(products):
        reviews = [{"stars": rng.randint(1, 5), "text": words(50)} for _ in range(15)]
        page(
            f"p/{p}",
            f"Product {p}",
            name=f"{words(3)} & no. {p}",
            price=f"{rng.randint(100, 99999) / 100:.2f}",
            photo=f"/img/{p}.jpg",
            sku=f"{p:07d}",
            description=words(100),
            reviews=reviews,
        )
