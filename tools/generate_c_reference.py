#!/usr/bin/env python3
"""Writes docs/c-reference.md from the comments in the public headers.

Usage: generate_c_reference.py

A header's first comment introduces its section. Each declaration is described by the comment
directly above it, and one that has none is an error. Names that end in "_" are left out.
"""
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADERS = ROOT / "framework/include/creel"
PAGE = ROOT / "docs/c-reference.md"

# In the order in which a new user needs them.
ORDER = ["base.h", "spider.h", "response.h", "select.h", "item.h", "request.h", "links.h", "form.h",
         "feed.h", "query.h", "value.h", "text.h", "crawl.h", "cookies.h", "plugin.h", "stage.h",
         "deferred.h", "embed.h"]

OPENING = """\
<!-- Made from the headers by tools/generate_c_reference.py. Edit their comments, and run it. -->

# C reference

This page describes every public function, type and macro. `#include <creel/creel.h>` declares them
all. For an introduction, read [Spiders in C](spiders.md). The rules under [base.h](#baseh) say who
frees what, what NULL does and how a call fails."""

PIECE = re.compile(r"""
    (?P<comment>/\*.*?\*/\n)
  | (?P<blank>\n)
  | (?P<directive>\#(?:\\\n|[^\n])*\n)
  | (?P<declaration>typedef\ \w+\ \w+\ \{.*?\n\}\ \w+;\n | [^;]*;\n)
""", re.DOTALL | re.VERBOSE)
FOR_TOOLS = re.compile(r"/\* (NOLINT|clang-format)")
ATTRIBUTES = re.compile(r"(CREEL_API|CREEL_MUST_USE|CREEL_PRINTF\(.*?\)) ")
NAMES = [r"#define (\w+)", r"typedef (?:struct|enum) (\w+)", r"[^(]*?(\w+)\("]


class HeaderError(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    name: str
    code: str
    paragraphs: list[str]


@dataclass(frozen=True)
class Header:
    name: str
    summary: str
    paragraphs: list[str]
    entries: list[Entry]


def paragraphs_of(comment: str) -> list[str]:
    text = re.sub(r"^ \*", "", comment.strip()[2:-2], flags=re.MULTILINE)
    return [" ".join(part.split()) for part in text.split("\n\n") if part.strip()]


def commented_code(text: str) -> Iterator[tuple[str, str]]:
    """Each macro and declaration, after the comment that is directly above it or after ""."""
    comment = ""
    for piece in PIECE.finditer(text):
        if piece["comment"]:
            comment = comment if FOR_TOOLS.match(piece[0]) else piece[0]
        elif piece["blank"]:
            comment = ""
        elif piece["declaration"] or piece[0].startswith("#define"):
            yield comment, piece[0].strip()
            comment = ""


def prototype(code: str) -> str:
    """Without attributes, and broken only between parameters."""
    line = ATTRIBUTES.sub("", " ".join(code.split())).replace(" * ", " *")
    unbreakable = re.sub(r"(?<!,) ", "\0", line)
    return textwrap.fill(unbreakable, 100, subsequent_indent="    ").replace("\0", " ")


def shown(code: str, private: dict[str, str]) -> str:
    """The code as a user needs it. A struct shows the fields that a private macro gives it."""
    if code.startswith("#define"):
        is_plain = not re.search(r"\w_\b|__attribute__", code)
        return code if is_plain else re.sub(r"(#define \w+(\(.*?\))?).*", r"\1", code, flags=re.S)
    if re.match(r"typedef (struct|enum)", code):
        return re.sub(r"^ +(\w+_);$", lambda use: private[use[1]] + ";", code, flags=re.MULTILINE)
    return prototype(code)


def read_header(name: str, text: str) -> Header:
    opening, _, rest = text.partition("*/\n")
    summary, *introduction = paragraphs_of(opening + "*/")
    entries: dict[str, Entry] = {}
    private: dict[str, str] = {}
    for comment, code in commented_code(rest):
        bare = ATTRIBUTES.sub("", " ".join(code.split())) if code[0] != "#" else code
        found = next((match[1] for form in NAMES if (match := re.match(form, bare))), "")
        if found.endswith("_"):
            private[found] = re.sub(r" *\\$", "", code.partition("\n")[2], flags=re.MULTILINE)
        elif found and found not in entries and found != f"CREEL_{name[:-2].upper()}_H":
            if not paragraphs_of(comment):
                raise HeaderError(f"{name}: {found} has no description; write a comment above it")
            entries[found] = Entry(found, shown(code, private), paragraphs_of(comment))
    return Header(name, summary.removeprefix(f"{name}: "), introduction, list(entries.values()))


def read_headers() -> list[Header]:
    for path in HEADERS.glob("*.h"):
        if path.name not in (*ORDER, "creel.h"):
            raise HeaderError(f"{path.name} has no place in the reference; add it to ORDER")
    return [read_header(name, (HEADERS / name).read_text(encoding="utf-8")) for name in ORDER]


def anchors_of(headers: list[Header]) -> dict[str, str]:
    """As GitHub makes them: creel_links and CREEL_LINKS differ only by a number."""
    anchors: dict[str, str] = {}
    for entry in (entry for header in headers for entry in header.entries):
        anchor = entry.name.lower()
        anchors[entry.name] = f"{anchor}-1" if anchor in anchors.values() else anchor
    return anchors


def markdown(paragraph: str, anchors: dict[str, str]) -> str:
    """Links the names and pages that a comment mentions, and keeps its other text literal."""
    def marked(found: re.Match[str]) -> str:
        if found["page"]:
            return f"[{found['page']}]({found['page']})"
        if found["name"] in anchors:
            return f"[`{found[0]}`](#{anchors[found['name']]})"
        if found["name"]:
            return f"`{found[0]}`"
        return "\\" + found[0] if found["sign"] else found[0]

    return re.sub(r"`[^`]*`|docs/(?P<page>[\w-]+\.md)|\b(?P<name>(?:creel|CREEL)_\w+)(?:\(\))?"
                  r"|(?P<sign>[*<$_])", marked, paragraph)


def render(headers: list[Header]) -> str:
    anchors = anchors_of(headers)
    rows = [f"| [{header.name}](#{header.name.replace('.', '')}) | "
            f"{markdown(header.summary[0].upper() + header.summary[1:], anchors)} |"
            for header in headers]
    parts = [OPENING, "\n".join(["| Header | Is for |", "|---|---|", *rows])]
    for header in headers:
        parts.append(f"## {header.name}")
        parts += [markdown(paragraph, anchors) for paragraph in header.paragraphs]
        for entry in header.entries:
            # The label "c" is for whole examples, which the tests compile and run.
            parts += [f"### {entry.name}", f"```h\n{entry.code}\n```"]
            parts += [markdown(paragraph, anchors) for paragraph in entry.paragraphs]
    return "\n\n".join(parts) + "\n"


def main() -> None:
    if len(sys.argv) != 1:
        sys.exit(__doc__)
    try:
        PAGE.write_text(render(read_headers()), encoding="utf-8")
    except HeaderError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
