"""Prints what html5lib makes of each page in a folder, for test_html_pages.c to compare with.

Each page is five fields, and each field is its length in bytes, a line feed and its UTF-8:
the file's name, the markup, the first title, all text, and the links in order, a line each.
Exits with status 77 when html5lib is not installed.
"""
import importlib
import sys
from pathlib import Path
from xml.etree.ElementTree import Element

try:
    html5lib = importlib.import_module("html5lib")  # it may or may not have type stubs
except ImportError:
    sys.exit(77)


def all_text(element: Element) -> str:
    # A comment is an element whose tag is a function.
    own = (element.text or "") if isinstance(element.tag, str) else ""
    return own + "".join(all_text(child) + (child.tail or "") for child in element)


def summarise(path: Path) -> list[str]:
    markup = path.read_bytes().decode("utf-8-sig", errors="replace")
    root = html5lib.parse(markup, namespaceHTMLElements=False)
    links = [element.attrib["href"] + "\n" for element in root.iter()
             if str(element.tag).rpartition("}")[2] in ("a", "area") and "href" in element.attrib]
    return [path.name, markup, root.findtext(".//title", ""), all_text(root), "".join(links)]


def main() -> None:
    for path in sorted(Path(sys.argv[1]).glob("*.html")):
        for field in summarise(path):
            data = field.encode()
            sys.stdout.buffer.write(b"%d\n%s" % (len(data), data))


if __name__ == "__main__":
    main()
