"""The tutorial, followed to the letter: each command runs, and prints the lines that are shown."""

import csv

from support.harness import ROOT
from support.walkthrough import Walkthrough


class Tutorial(Walkthrough):
    def test_ends_with_every_product(self):
        self.follow(ROOT / "docs/tutorial.md")
        with open(self.folder / "products.csv", encoding="utf-8-sig", newline="") as file:
            skus = sorted(row["sku"] for row in csv.DictReader(file))
        self.assertEqual(skus, [f"{number:07d}" for number in range(60)])
