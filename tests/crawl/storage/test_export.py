"""`creel export`, judged by Python's csv, json, gzip and xml modules."""

import base64
import csv
import gzip
import io
import json
import os
import random
import unittest
from xml.etree import ElementTree

from support.harness import CREEL, SANITIZE
from support.items import SPIDER, PipelineTest, listing
from support.server import page

ITEM = {"sku": "007", "big": 2 ** 63 - 1, "price": 19.99, "whole": 2.0, "sold": True,
        "tags": ["a", 1, None], "size": {"w h": 2}, "名字": 'a,"b"\r\n<c>&', "text": "[1]"}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {}) "


def fields(row):
    return {name: value for name, value in row.items() if not name.startswith("_")}


def xml_value(element):
    text = element.text or ""
    return base64.b64decode(text) if element.get("encoding") == "base64" else text.encode()


class ExportTest(PipelineTest):
    def export(self, *words, **options):
        return self.creel("export", self.db, *words, **options)

    def exported(self, name, *words):
        self.export(*words, "-o", name)
        return (self.folder / name).read_bytes()

    def csv_rows(self, content):
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


class Formats(ExportTest):
    def test_json_gives_back_the_items(self):
        self.emit(ITEM, {"late": "x"})
        expected = [{**ITEM, "late": None}, {**dict.fromkeys(ITEM), "late": "x"}]
        whole = self.exported("a.json", "t")
        # As text, since True == 1 and 2.0 == 2.
        self.assertEqual(repr([fields(row) for row in json.loads(whole)]), repr(expected))
        lines = self.exported("a.jsonl", "t")
        self.assertEqual([json.loads(line) for line in lines.splitlines()], json.loads(whole))
        self.assertEqual(self.export("t").raw, lines)
        self.assertEqual(gzip.decompress(self.export("t", "--gzip").raw), lines)
        self.assertEqual(gzip.decompress(self.exported("A.JSON.GZ", "t")), whole)
        self.assertEqual(self.exported("a.txt", "t", "--format", "json"), whole)

    def test_it_says_what_it_wrote_as_a_crawl_does(self):
        self.emit(ITEM)
        self.assertEqual(self.export("t", "-o", "a.csv").stderr, "Exported 1 row to a.csv\n")
        self.assertEqual(self.export("t", "-o", "a.csv", "--quiet").stderr, "")

    def test_text_among_lists_stays_text(self):
        values = [[1, 2.0, 1e300, "é\n/"], {"a": None}, "[1, 2]", '{"a": 1}', "[1] A note", "[01]"]
        self.emit(*({"mixed": value} for value in values))
        self.assertEqual([row["mixed"] for row in json.loads(self.exported("a.json", "t"))], values)

    def test_csv_has_every_column(self):
        self.emit(ITEM, {"late": "x"})
        content = self.exported("a.csv", "t")
        first, second = map(fields, self.csv_rows(content))
        self.assertEqual(first, {**ITEM, "big": str(2 ** 63 - 1), "price": "19.99", "whole": "2.0",
                                 "sold": "true", "tags": '["a",1,null]', "size": '{"w h":2}',
                                 "late": ""})
        self.assertEqual(second, {**dict.fromkeys(ITEM, ""), "late": "x"})
        self.assertTrue(content.startswith(b"\xef\xbb\xbf_id,") and content.endswith(b"x\r\n"))
        self.assertEqual(self.export("--query", "SELECT NULL AS a", "--format=csv").raw, b'a\n""\n')

    def test_formulas_stay_text_unless_raw(self):
        formulas = ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", " \r\n=1", "＝1", "\x01=1"]
        self.emit(*({"=name": text, "n": -5} for text in formulas), {"=name": "a;=1", "n": -1.5})
        content = self.exported("a.csv", "t")
        self.assertEqual([(row["'=name"], row["n"]) for row in self.csv_rows(content)],
                         [("'" + text, "-5") for text in formulas] + [("a;=1", "-1.5")])
        self.assertIn(b'"a;=1"', content)
        after_nul = self.export("--query", "SELECT char(0) || '=1' AS a", "--format=csv")
        self.assertEqual(after_nul.raw, b'a\n"\'\0=1"\n')
        raw = self.exported("a.csv", "t", "--raw")
        self.assertEqual([row["=name"] for row in self.csv_rows(raw)][:-1], formulas)
        self.assertTrue(raw.startswith(b"_id,"))

    def test_xml_nests_lists_and_maps(self):
        self.emit(ITEM)
        [item] = ElementTree.fromstring(self.exported("a.xml", "t"))
        self.assertEqual([item.findtext(name) for name in ("sku", "名字", "sold")],
                         ["007", ITEM["名字"], "true"])
        self.assertEqual([value.text for value in item.find("tags")], ["a", "1", None])
        self.assertEqual(item.findtext("size/field[@name='w h']"), "2")

    def test_any_name_and_any_bytes_survive_each_format(self):
        self.emit(ITEM)
        chance = random.Random(5)
        alphabet = "aZ_:.-1 \t\r\n\"'<>&],;é中·\x01\x1b\x7f\x85\ufeff\ufffe\u2028𠀀🙂"

        def text(more=""):
            return "".join(chance.choices(alphabet + more, k=chance.randrange(5)))

        row = {name: text("\0") for name in ("xmlns", "field", *(text() for _ in range(400)))}
        query = "SELECT " + ", ".join(
            "CAST(x'{}' AS TEXT) AS \"{}\"".format(value.encode().hex(), name.replace('"', '""'))
            for name, value in row.items())
        self.assertEqual(json.loads(self.exported("a.json", "--query", query)), [row])
        written = self.export("--query", query, "--format=csv", "--raw").stdout
        # Before 3.11, Python's reader refuses a NUL.
        self.assertEqual(list(csv.reader(io.StringIO(written.replace("\0", "~"), newline=""))),
                         [list(row), [value.replace("\0", "~") for value in row.values()]])
        [item] = ElementTree.fromstring(self.exported("a.xml", "--query", query))
        lost = dict.fromkeys(map(ord, "\x01\x1b\ufffe"), "\ufffd")
        self.assertEqual([(field.get("name", field.tag), xml_value(field)) for field in item],
                         [(name.translate(lost), value.encode()) for name, value in row.items()])

    def test_blobs_and_bad_text(self):
        self.emit(ITEM)
        query = ["--query", "SELECT x'00ff10' AS blob, CAST(x'61ff' AS TEXT) AS bad"]
        expected = [{"blob": "AP8Q", "bad": "a\ufffd"}]
        self.assertEqual(json.loads(self.exported("a.json", *query)), expected)
        self.assertEqual(self.csv_rows(self.exported("a.csv", *query)), expected)
        [item] = ElementTree.fromstring(self.exported("a.xml", *query))
        self.assertEqual([xml_value(field) for field in item], [b"\0\xff\x10", b"a\xff"])


class Choices(ExportTest):
    def test_several_tables_share_a_file_or_get_one_each(self):
        self.emit(("a", {"x": 1}), ("../b", {"y": 2, "x": 3}))
        rows = self.csv_rows(self.exported("all.csv"))
        self.assertEqual([(row["_table"], row["x"], row["y"]) for row in rows],
                         [("../b", "3", "2"), ("a", "1", "")])
        self.export("-o", "{table}.json")
        self.assertEqual({path.name: fields(json.loads(path.read_text())[0])
                          for path in self.folder.glob("*.json")},
                         {"a.json": {"x": 1}, "%2E.%2Fb.json": {"y": 2, "x": 3}})

    def test_extracted_items_leave_out_the_pages(self):
        self.server.routes["/"] = page("<p>a<p>b")
        self.crawl(self.server.url(), "--each", "p", "--field", "text=p")
        self.assertEqual([fields(row) for row in json.loads(self.exported("a.json"))],
                         [{"text": "a"}, {"text": "b"}])

    def test_passes(self):
        self.emit({"n": 1})
        self.server.routes["/"] = listing({"n": 2})
        self.run_spider(SPIDER, self.server.url(), "--again")
        for words, numbers in {(): [2], ("t",): [1, 2], ("t", "--pass=1"): [1],
                               ("T", "--pass=last"): [2]}.items():
            self.assertEqual([row["n"] for row in json.loads(self.exported("a.json", *words))],
                             numbers)

    def test_one_table_fills_in_its_name_and_needs_a_real_pass(self):
        self.emit(ITEM)
        self.export("t", "-o", "{table}.json")
        refusal = self.export("t", "--pass", 2, "-o", "t.json", status=1)
        self.assertIn("no pass 2", refusal.stderr)
        self.assertEqual(len(json.loads((self.folder / "t.json").read_bytes())), 1)
        self.export("--query", "SELECT 1", "-o", "{table}.json", status=2)

    def test_a_crawl_without_items_gives_an_empty_document(self):
        self.emit()
        self.assertEqual(json.loads(self.exported("a.json")), [])
        self.assertEqual(len(ElementTree.fromstring(self.exported("a.xml"))), 0)
        self.assertEqual(self.exported("a.csv"), b"")
        self.assertEqual(gzip.decompress(self.exported("a.jsonl.gz")), b"")


class Targets(ExportTest):
    def setUp(self):
        super().setUp()
        self.emit({"n": 1}, {"n": 2}, {"n": 3})

    def test_refusals_name_the_cause(self):
        (self.folder / "folder.csv").mkdir()
        for words, status, message in [
            (["t", "-o", "a.xlsx"], 2, "cannot tell the format of a.xlsx"),
            (["t", "-o", "no/a.csv"], 2, "cannot write to no/a.csv: No such file"),
            (["t", "-o", "folder.csv"], 2, "it is a folder"),
            (["t", "-o", "./test.db", "--format=csv"], 2, "is the crawl file"),
            (["t", "-o", "a/", "--gzip"], 2, "only take plain JSON"),
            (["t", "--query", "SELECT 1"], 2, "either a table or --query"),
            (["creel_request", "-o", "a.csv"], 1, "did you mean creel_requests?"),
            (["--query", "SELECT nope", "-o", "a.csv"], 1, "no such column: nope"),
            (["t", "-o", "/dev/full", "--format=csv"], 1, "No space left"),
        ]:
            self.assertIn(message, self.export(*words, status=status).stderr)
        self.assertEqual(sorted(os.listdir(self.folder)), ["folder.csv", "test.db"])

    def test_a_failed_or_killed_export_leaves_the_old_file(self):
        old = self.exported("a.json", "t")
        failing = ENDLESS.format(20000) + "SELECT json(iif(i < 20000, i, '{')) FROM n"
        self.assertIn("malformed", self.export("--query", failing, "-o", "a.json", status=1).stderr)
        self.assertFalse(self.export("--query", failing, "--format=json", status=1)
                         .stdout.rstrip().endswith("]"))
        endless = ["--query", ENDLESS.format(10 ** 8) + "SELECT i FROM n", "-o", "a.json"]
        small_disk = ["sh", "-c", 'ulimit -f 200 && exec "$@"', "sh", CREEL]
        self.assertIn("too large", self.export(*endless, status=1, program=small_disk).stderr)
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.json", "test.db"])

        running = self.start("export", self.db, *endless)
        with open(f"/proc/{running.process.pid}/io", "rb", buffering=0) as counters:
            self.wait_until(lambda: int(os.pread(counters.fileno(), 200, 0).split()[3]) > 100000)
        running.kill()
        self.assertEqual((self.folder / "a.json").read_bytes(), old)

    def test_a_link_and_a_private_mode_are_kept(self):
        real = self.write("real.txt", "old")
        real.chmod(0o600)
        (self.folder / "link.json").symlink_to(real)
        self.export("t", "-o", "link.json")
        self.assertEqual((len(json.loads(real.read_text())), real.stat().st_mode & 0o777),
                         (3, 0o600))

    def test_a_file_for_each_row(self):
        def held():
            return {path.name: json.loads(path.read_text())["n"]
                    for path in (self.folder / "rows").iterdir()}

        self.export("t", "-o", "rows/")
        self.assertEqual(held(), {f"0000000{n}.json": n for n in (1, 2, 3)})
        self.export("--query", "SELECT 9 AS n", "-o", "rows/")
        self.assertEqual(held(), {"00000001.json": 9})
        self.write("rows/mine.json", '{"n": 0}')
        self.assertIn("other files", self.export("t", "-o", "rows/", status=2).stderr)
        self.assertEqual(held(), {"00000001.json": 9, "mine.json": 0})
        self.assertEqual(sorted(os.listdir(self.folder)), ["rows", "test.db"])

    @unittest.skipIf(SANITIZE, "a sanitizer holds on to freed memory")
    def test_memory_does_not_grow_with_the_rows(self):
        query = ENDLESS.format(3000) + "SELECT printf('%.10000c', 'x') AS x FROM n"
        limited = ["sh", "-c", 'ulimit -d 20000 && exec "$@"', "sh", CREEL]
        result = self.export("--query", query, "-o", "/dev/null", "--format=csv", program=limited)
        self.assertIn("3,000 rows", result.stderr)
