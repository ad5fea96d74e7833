"""Pages that never change: help pages to convert and archive, and a blog with broken links."""

from support.server import Reply, Request, Route, redirect

NOT_FOUND = Reply("Not found", 404)


def layout(title: str, main: str, head: str = "", menu: str = "") -> Reply:
    return Reply(
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>{head}'
        f"</head><body><nav>{menu}</nav><main><h1>{title}</h1>{main}</main>"
        "<footer><p>Open all hours</p></footer></body></html>"
    )


def picture(label: str) -> Reply:
    return Reply(
        '<svg xmlns="http://www.w3.org/2000/svg" width="160" height="40">'
        f'<text x="10" y="25">{label}</text></svg>',
        content_type="image/svg+xml",
    )


def help_page(title: str, main: str) -> Reply:
    menu = ('<img src="/help/logo.svg" alt="The shop"> <a href="/list/0.html">Shop</a> '
            '<a href="/help/">Help</a>')
    return layout(title, main, '<link rel="stylesheet" href="/help/style.css">', menu)


def blog(request: Request) -> Reply:
    port = request.headers.get("host", "").partition(":")[2]
    return layout(
        "The blog",
        '<p>New: <a href="/blog/spring.html">Spring colours</a>. '
        'Still popular: <a href="/blog/winter.html">Winter sale</a>.</p>'
        f'<p>We buy from <a href="http://strict.localhost:{port}/">Our supplier</a>.',
    )


def routes() -> dict[str, Route]:
    return {
        "/help/": help_page(
            "Help",
            "<p>These pages answer the questions that customers ask us most often. Read about "
            '<a href="delivery.html">delivery</a> before you order, and about '
            '<a href="returns.html">returns</a> if something is not right.</p>'),
        "/help/delivery.html": help_page(
            "Delivery",
            "<p>We pack each order by hand, and send it on the next working day.</p>"
            "<table><tr><th>Where</th><th>Days</th></tr><tr><td>At home</td><td>2</td></tr>"
            "<tr><td>Abroad</td><td>7</td></tr></table>"),
        "/help/returns.html": help_page(
            "Returns",
            "<p>You can send anything back within <b>30 days</b>, and we will give you a refund."
            "</p><ol><li>Put it back in its box.</li>"
            '<li>Choose a kind of <a href="delivery.html">delivery</a>.</li></ol>'),
        "/help/style.css": Reply("body { font-family: sans-serif; background: url(paper.svg) }",
                                 content_type="text/css"),
        "/help/logo.svg": picture("The shop"),
        "/help/paper.svg": picture(""),
        "/blog/": blog,
        "/blog/spring.html": layout(
            "Spring colours",
            '<img src="/blog/vase.png" alt="A green vase"><p>Green is back. See '
            '<a href="/blog/care.html#linen">Washing linen</a> and '
            '<a href="/blog/tips.html">Our tips</a>.'),
        "/blog/tips.html": redirect("/blog/care.html", 301),
        "/blog/care.html": layout("Care", '<h2 id="oak">Oak</h2><p>Oil it once a year.'),
    }
