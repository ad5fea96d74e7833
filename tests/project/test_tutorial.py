"""The tutorial, followed to the letter: each command runs, and prints the lines that are shown."""

import csv
import re
import shlex
import sys

from support import docs
from support.harness import ROOT, CrawlTest

SHOWN_ADDRESS = "http://127.0.0.1:8000/"


class Tutorial(CrawlTest):
    def open_shop(self):
        shop = self.start(0, program=[sys.executable, ROOT / "tools/serve_shop.py"],
                          env={"PYTHONPATH": str(ROOT / "tests")})
        return self.wait_until(lambda: re.search(r"(http://\S+) until", shop.stdout))[1]

    def follow(self, step):
        command, *lines = step.splitlines()
        program, *words = shlex.split(command)
        typed = [line.removeprefix("creel> ") for line in lines if line.startswith("creel> ")]
        self.assertEqual(program, "creel")
        result = self.creel(*words, stdin="\n".join(typed))
        self.assertNotRegex(result.stderr, "error|warning")
        printed = iter((result.stdout + result.stderr).splitlines())
        for line in lines:
            if not line.startswith("creel> "):
                self.assertTrue(line in printed, f"{command} lacks {line!r}:\n{result.stdout}")

    def test_ends_with_every_product(self):
        address = self.open_shop()
        for block in docs.blocks(ROOT / "docs/tutorial.md"):
            text = block.text.replace(SHOWN_ADDRESS, address)
            if block.kind == "c":
                self.write("shop.c", text)
            elif block.kind == "console":
                for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                    self.follow(step)
        with open(self.folder / "products.csv", encoding="utf-8-sig", newline="") as file:
            skus = sorted(row["sku"] for row in csv.DictReader(file))
        self.assertEqual(skus, [f"{number:07d}" for number in range(60)])
