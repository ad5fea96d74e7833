"""Follows a page of the manual as a reader would, against the practice site.

A block that follows "Save ... as `NAME`" or "Replace `NAME`" is written to that file. In a
`console` block, each command runs in a shell that keeps its folder and its variables, and then:

- its standard output must be what is shown, where a line `...` stands for any lines;
- the lines of its log that are shown must be there, and every warning and error must be shown;
- its status must be 0, unless the next command is `echo $?`.
"""

import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from support import docs
from support.harness import CREEL, ROOT, CrawlTest, Result

SHOWN_PORT = re.compile(r"(?<=[:_])8000\b")
SAVED = re.compile(r"\b(?:[Ss]ave [^`]*as|Replace) `([^`]+)`")
PROMPT = "creel> "
SHOW_STATUS = "echo $?"

# What differs from run to run, or between a terminal and a file.
VARYING = [
    (r"^\d{4}-\d\d-\d\dT[\d:]+Z ", ""),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME"),
    (r"\b(\d+ min )?[\d.]+ s\b", "DURATION"),
    (r"such as http\S+", "such as URL"),
    (r"---+", "---"),
]

SHELL = """. ~/.state
(exit {status})
{command}
status=$?
export -p > ~/.state
exit $status"""


def steady(line: str) -> str:
    for pattern, stand_in in VARYING:
        line = re.sub(pattern, stand_in, line)
    return " ".join(line.split())


def steps(session: str) -> list[tuple[str, list[str]]]:
    """Each command of a `console` block, with the lines that are shown below it."""
    found = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    return [(command, below.splitlines()) for command, below in found]


def disagreement(shown: list[str], result: Result) -> str | None:
    lines = [steady(line) for line in shown if line and not line.startswith(PROMPT)]
    log = [steady(line) for line in result.stderr.splitlines()]
    for line in log:
        if re.search(r"\b(warning|error): ", line) and line not in lines:
            return f"the page does not show {line!r}"
    pattern = "".join("(.*\n)*" if line == "..." else re.escape(line) + "\n"
                      for line in lines if line not in log)
    printed = "".join(steady(line) + "\n" for line in result.stdout.splitlines() if line)
    return None if re.fullmatch(pattern, printed) else "the page shows other output"


class Walkthrough(CrawlTest):
    """`self.folder` is wherever the reader's shell is, and `self.home` is their home folder."""

    def setUp(self) -> None:
        super().setUp()
        site = self.start(0, program=[sys.executable, ROOT / "tools/serve_shop.py"],
                          env={"PYTHONPATH": str(ROOT / "tests")})
        self.port = self.wait_until(lambda: re.findall(r":(\d+)/ until", site.stdout))[0]
        self.home, self._status = self.folder, 0
        self.env["HOME"] = str(self.home)
        self.write(".state", "")
        self.folder = self.home / "clone"
        self.folder.mkdir()
        (self.folder / "build").symlink_to(CREEL.parent)
        self._preparation = docs.blocks(ROOT / "docs/tutorial.md")[0]
        self.follow_session(self._preparation.text)

    def follow(self, page: Path, others: Mapping[str, Callable[[str], None]] | None = None) -> None:
        """`others` takes over the blocks that hold one of its keys. No block is passed over."""
        unused = dict(others or {})
        for block in docs.blocks(page):
            text = SHOWN_PORT.sub(self.port, block.text)
            if mark := next((mark for mark in unused if mark in text), None):
                unused.pop(mark)(text)
            elif saved := SAVED.search(block.lead):
                self.write(saved[1].replace("~", str(self.home)), text)
            elif block != self._preparation:
                self.assertEqual(block.kind, "console", f"nothing runs {block}")
                self.follow_session(text)
        self.assertEqual(list(unused), [])

    def follow_session(self, session: str) -> None:
        found = steps(session)
        self.assertTrue(found, session)
        for (command, shown), (following, _) in zip(found, [*found[1:], ("", [])]):
            typed = [line.removeprefix(PROMPT) for line in shown if line.startswith(PROMPT)]
            result = self.shell(command, "\n".join(typed))
            about = f"\n$ {command}\n{result.stdout}{result.stderr}"
            if fault := disagreement(shown, result):
                self.fail(fault + about)
            if following != SHOW_STATUS:
                self.assertEqual(result.status, 0, about)

    def shell(self, command: str, typed: str = "") -> Result:
        script = SHELL.format(status=self._status, command=command)
        result = self.creel("-c", script, program=["bash"], stdin=typed, status=None)
        state = (self.home / ".state").read_text(encoding="utf-8")
        [folder] = re.findall(r'^declare -x PWD="(.*)"$', state, re.MULTILINE)
        self.folder, self._status = Path(folder), result.status
        return result
