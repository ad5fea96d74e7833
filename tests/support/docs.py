"""The manual's pages, and the fenced blocks in them."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from support.harness import ROOT

FENCE = re.compile(r"^ *```([^\n`]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
GUIDES = ROOT / "docs/guides"


@dataclass(frozen=True)
class Block:
    page: Path
    line: int  # of its first line of code
    kind: str  # what follows the opening fence
    text: str
    lead: str  # the paragraph in front of it, on one line

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def pages() -> list[Path]:
    return sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [
        Block(page, text.count("\n", 0, found.start(2)) + 1, found[1], textwrap.dedent(found[2]),
              " ".join(text[: found.start()].rstrip().rpartition("\n\n")[2].split()))
        for found in FENCE.finditer(text)
    ]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))
