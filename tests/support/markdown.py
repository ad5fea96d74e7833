"""Compares HTML with what cmark-gfm makes of its Markdown, letter by letter."""

from __future__ import annotations

import subprocess
from html.parser import HTMLParser
from typing import NamedTuple

VOID = set("area base br col embed hr img input link meta param source track wbr".split())
UNREAD = set(
    "iframe noembed noframes rp script select style template textarea title datalist video "
    "audio svg annotation".split()
)
CODE = {"code", "tt", "kbd", "samp", "pre", "xmp", "listing", "plaintext"}
STRESSES = {
    "b": "strong",
    "strong": "strong",
    "i": "em",
    "em": "em",
    "s": "del",
    "del": "del",
    "strike": "del",
}
HEADINGS = {f"h{rank}" for rank in range(1, 7)}


class Letter(NamedTuple):
    text: str
    blocks: tuple[str, ...]  # the quotes, items, heading and cell round it
    is_code: bool
    link: str | None
    stresses: frozenset[str]


class Letters(HTMLParser):
    """Reads markup in which every element is closed."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.open: list[tuple[str, dict[str, str | None]]] = []
        self.letters: list[Letter] = []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in VOID:
            self.open.append((tag, dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        if tag not in VOID and self.open:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        tags = [tag for tag, _ in self.open]
        if not data.strip() or any(tag in UNREAD or "hidden" in attrs for tag, attrs in self.open):
            return
        if "pre" in tags and "button" in tags:
            return
        blocks = [
            f"{tags[at - 1]} li" if tag == "li" else "td" if tag == "th" else tag
            for at, tag in enumerate(tags)
            if tag in HEADINGS | {"blockquote", "li", "td", "th"}
        ]
        link = next((attrs.get("href") for tag, attrs in self.open if tag == "a"), None)
        stresses = frozenset(STRESSES[tag] for tag in tags if tag in STRESSES)
        self.letters += [
            Letter(c, tuple(blocks), bool(CODE & set(tags)), link, stresses)
            for c in data
            if c > " " and not c.isspace()
        ]


def render(documents: list[str]) -> list[str]:
    """Each as HTML. Raw HTML in one would be left out, with the same mark that parts them."""
    command = ["cmark-gfm", "-e", "table", "-e", "strikethrough"]
    source = "\n\n<!-- -->\n\n".join(documents).encode()
    html = subprocess.run(command, input=source, stdout=subprocess.PIPE, check=True).stdout
    return html.decode().split("<!-- raw HTML omitted -->")
