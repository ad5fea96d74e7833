"""The guides, followed to the letter against the practice site, and what each leaves behind."""

import csv
import json
import re
import shlex
import shutil
import unittest
import zipfile

from support.docs import GUIDES
from support.harness import CREEL, ROOT, Result
from support.shop import Shop
from support.walkthrough import Walkthrough, disagreement, steps

PRODUCTS = Shop().products


class Guides(Walkthrough):
    def csv_rows(self, name, *columns):
        with open(self.folder / name, encoding="utf-8-sig", newline="") as file:
            return sorted(tuple(row[column] for column in columns) for row in csv.DictReader(file))

    def json_rows(self, name):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    def test_shop(self):
        self.follow(GUIDES / "shop.md")
        self.assertEqual(self.csv_rows("products.csv", "sku", "name", "price"),
                         [(p.sku, p.name, str(p.price)) for p in PRODUCTS])
        photos = self.rows("SELECT sku, photo_path FROM product", db="shop.db")
        self.assertEqual(len(photos), len(PRODUCTS))
        for sku, path in photos:
            self.assertIn(sku, (self.folder / "files" / path).read_text())

    def test_login(self):
        self.follow(GUIDES / "login.md")
        self.assertEqual(self.csv_rows("orders.csv", "number"),
                         [(str(number),) for number in range(1001, 1006)])
        self.assertEqual(self.count("purchase", db="orders.db"), 5)
        self.assertEqual(self.count("purchase", db="public.db"), 5)
        self.assertNotIn(b"open-sesame", (self.folder / "orders.db").read_bytes())

    def test_json_api(self):
        self.follow(GUIDES / "json-api.md")
        self.assertEqual(sorted((row["id"], row["name"], row["price"])
                                for row in self.json_rows("products.jsonl")),
                         [(p.number, p.name, p.price) for p in PRODUCTS])
        self.assertEqual(self.column("SELECT in_stock FROM product ORDER BY id", db="api.db"),
                         [p.stock for p in PRODUCTS])
        self.assertEqual(self.column("SELECT id FROM sale ORDER BY 1", db="sales.db"),
                         [1, 2, 3, 4, 5])
        self.assertNotIn(b"practice-token", (self.folder / "sales.db").read_bytes())

    def test_many_sites(self):
        self.follow(GUIDES / "many-sites.md")
        self.assertEqual(len(set(self.csv_rows("homes.csv", "url", "title"))), 197)
        self.assertCountEqual(
            self.rows("SELECT site, email FROM contact", db="contacts.db"),
            [(f"http://company{n}.localhost:{self.port}/", f"hello@company{n}.example")
             for n in range(1, 201) if n not in (50, 75, 120, 150)])

    def test_markdown(self):
        self.follow(GUIDES / "markdown.md")
        texts = [row["text"] for row in self.json_rows("pages.jsonl")]
        self.assertCountEqual([text.partition("\n")[0] for text in texts],
                              ["# Help", "# Delivery", "# Returns"])
        self.assertNotIn("Open all hours", "".join(texts))

    def test_links(self):
        self.follow(GUIDES / "links.md")
        self.assertIn(("Winter sale", f'["http://127.0.0.1:{self.port}/blog/"]'),
                      self.csv_rows("links.csv", "text", "pages"))

    def test_archive(self):
        self.follow(GUIDES / "archive.md")
        with zipfile.ZipFile(self.folder / "help.wacz") as packed:
            [name] = [name for name in packed.namelist() if name.startswith("archive/")]
            self.assertEqual(packed.read(name), (self.folder / name).read_bytes())

    def test_troubleshooting(self):
        def start(command):
            self.start(*shlex.split(command)[1:])

        def ask(session):
            [(command, shown)] = steps(session)
            self.wait_until(lambda: not disagreement(shown, self.shell(command)), session)

        self.follow(GUIDES / "troubleshooting.md", {"--db slow.db": start, "status slow.db": ask})
        self.assertEqual(self.count("page", "title LIKE 'Product %'", db="busy.db"), len(PRODUCTS))
        self.assertEqual(self.count("creel_requests", "attempts > 1", db="busy.db"), 1)

    def test_each_guide_has_a_test(self):
        tests = "".join(path.read_text() for path in ROOT.glob("tests/project/test_guides*.py"))
        self.assertCountEqual(set(re.findall(r'GUIDES / "([\w-]+\.md)"', tests)),
                              [path.name for path in GUIDES.glob("*.md")])


class Nightly(Walkthrough):
    def setUp(self):
        super().setUp()
        (self.home / ".local/bin").mkdir(parents=True)
        (self.home / ".local/bin/creel").symlink_to(CREEL)
        self.follow(GUIDES / "nightly.md", {"MAILTO": lambda text: self.write("crontab", text)})
        self.units = self.home / ".config/systemd/user"

    def run_unattended(self, command):
        """With nothing but HOME, and from that folder, as cron runs a line."""
        kept = [f"{name}={value}" for name, value in self.env.items()
                if name in ("HOME", "LD_LIBRARY_PATH")]  # the second for `./dev test-latest`
        return self.creel("-i", "-C", self.home, *kept, "/bin/sh", "-c", command, program=["env"],
                          status=None)

    def set_day(self, day):
        self.creel("select", f"http://127.0.0.1:{self.port}/market/day/{day}", "h1")

    def test_the_cron_line_is_silent_until_something_changes_or_fails(self):
        line = (self.folder / "crontab").read_text().splitlines()[-1]
        *when, command = line.split(maxsplit=5)
        self.assertEqual(when, ["15", "3", "*", "*", "*"])
        self.assertNotIn("%", command)  # cron would end the command there
        self.assertEqual(self.run_unattended(command), Result(0, b"", ""))

        self.set_day(1)  # which has no .cost
        exported = (self.folder / "offers.csv").read_bytes()
        failed = self.run_unattended(command)
        self.assertEqual((failed.status, failed.stdout), (1, ""))
        self.assertIn("min_fill", failed.stderr)
        self.assertEqual((self.folder / "offers.csv").read_bytes(), exported)

        self.set_day(3)
        changed = self.run_unattended(command)
        self.assertEqual(changed.status, 0)
        self.assertIn("may not be real", changed.stderr)
        self.assertIn(("Stool", "new"), [(row["key"], row["change"])
                                         for row in map(json.loads, changed.stdout.splitlines())])

    def test_the_systemd_units_are_valid_and_run_a_pass(self):
        [command] = re.findall("^ExecStart=(.*)", (self.units / "offers.service").read_text(), re.M)
        passes = self.count("creel_passes", db="offers.db")
        self.assertEqual(self.run_unattended(command.replace("%h", str(self.home))).status, 0)
        self.assertEqual(self.count("creel_passes", "finished", db="offers.db"), passes + 1)

        if not shutil.which("systemd-analyze"):
            self.skipTest("there is no systemd-analyze")
        verified = self.creel("--user", "verify", *self.units.iterdir(),
                              program=["systemd-analyze"], env={"XDG_RUNTIME_DIR": str(self.home)})
        # A key that it does not know is only a warning.
        self.assertNotIn("offers.", verified.stdout + verified.stderr)


class Comparison(unittest.TestCase):
    def test_a_page_that_differs_from_the_program_is_noticed(self):
        result = Result(0, b"a  1\nb  2\n", "2025-03-01T12:00:00Z Finished in 0.5 s: 3 done\n")
        for shown in (["a 1", "b 2"], ["a 1", "...", "Finished in 12 s: 3 done"]):
            self.assertIsNone(disagreement(shown, result), shown)
        for shown in ([], ["a 1"], ["b 2", "a 1"], ["...", "Finished in 0.5 s: 4 done"]):
            self.assertIsNotNone(disagreement(shown, result), shown)
        self.assertIsNotNone(disagreement(["..."], Result(0, b"", "creel: warning: odd\n")))
