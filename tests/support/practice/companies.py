"""200 companies, each with a site at companyN.localhost. A few of them give nothing."""

from support.practice.pages import NOT_FOUND, layout
from support.server import Handler, Reply

NUMBERS = {f"company{number}": number for number in range(1, 201)}
GONE, NO_ROBOTS, NO_CONTACT = (50, 150), (75,), (120,)


def site(name: str) -> Handler | None:
    if name not in NUMBERS:
        return None
    number = NUMBERS[name]
    contact = "" if number in NO_CONTACT else '<a href="/contact">Contact</a>'
    replies = {
        "/": layout(f"Company {number}", f'<a href="/news">News</a> {contact}'),
        "/news": layout("News", "<p>Nothing has happened."),
        "/contact": layout("Contact", f'<a href="mailto:hello@{name}.example">Write to us</a>'),
    }
    if number in NO_ROBOTS:
        replies["/robots.txt"] = Reply("User-agent: *\nDisallow: /\n", content_type="text/plain")
    return lambda request: NOT_FOUND if number in GONE else replies.get(request.path, NOT_FOUND)
