"""The built-in filters and processors, and what any stage can do to an item."""

import datetime
import json
import threading

from support.items import SPIDER, PipelineTest, listing, sha256
from support.server import Reply

STAGES = r"""
#include <string.h>

static creel_deferred *split(creel_stage *self, creel_item *item)
{
    CREEL_EACH(size, creel_value_members(creel_item_value(item, "sizes")))
        creel_item_set_value(creel_item_split(item, "size"), "name", size);
    return creel_pass();
}

static creel_deferred *judge(creel_stage *self, const creel_item *item)
{
    const char *name = creel_item_text(item, "name");

    if (strcmp(name, "last") == 0)
        creel_stop(creel_stage_crawl(self), "found it");
    return strcmp(name, "bad") == 0 ? creel_fail("a bad name") : creel_pass();
}
CREEL_PROCESSOR(.name = "split", .order = 50, .item = split);
CREEL_FILTER(.name = "judge", .item = judge);
"""


class Processors(PipelineTest):
    def test_without_settings_items_are_untouched(self):
        self.emit({"a": " 007 "}, {"a": " 007 "})
        self.assertEqual(self.rows("SELECT a FROM t"), [(" 007 ",)] * 2)
        self.assertFalse((self.folder / "files").exists())

    def test_trim_takes_any_white_space_from_the_ends_only(self):
        self.emit({"a": "\u00a0\u3000 x  茶\n\u2003", "b": " y ", "c": [" p ", {"k": "\tq"}, 7],
                   "d": " \n"}, ("other", {"b": " y ", "z": " \0 "}), trim="a,c,d,other.*")
        self.assertEqual(self.rows("SELECT a, b, c, d FROM t"),
                         [("x  茶", " y ", '["p",{"k":"q"},7]', "")])
        self.assertEqual(self.rows("SELECT b, z FROM other"), [("y", " \0 ")])

    def test_normalize_makes_equal_looking_text_equal(self):
        cases = {" cafe\u0301\u00a0\n au\u200b  la\u00adit\0\ufeff ": "café au lait",
                 "10² ﬁ": "10² ﬁ", "می\u200cخواهم 👩\u200d💻": "می\u200cخواهم 👩\u200d💻",
                 "\U0001d160": "\U0001d158\U0001d165\U0001d16e", "": ""}
        self.emit(*({"a": text} for text in cases), normalize="*")
        self.assertEqual(self.column("SELECT a FROM t ORDER BY _id"), list(cases.values()))

    def test_convert(self):
        cases = [
            ("number", "$1,299.50", 1299.5), ("number", "9007199254740993", 9007199254740993),
            ("number", " ", None), ("number", ["1", "2.5"], "[1,2.5]"), ("number", None, None),
            ("int", "007", 7), ("int", "12 left", 12), ("int", 3.0, 3), ("real", "4", 4.0),
            ("bool", " Yes", 1), ("bool", "off", 0), ("text", 7, "7"), ("text", " a", " a"),
            ("json", '{"a": [1]}', '{"a":[1]}'), ("json", "2", 2),
            ("url", "../a b", self.server.url("/a%20b")),
            ("time", "2024-02-29T23:30:00.25-01:00", "2024-03-01T00:30:00Z"),
            ("time", "2024-02-29 10:05", "2024-02-29T10:05:00Z"),
            ("time", "Thu, 29 Feb 2024 10:00:00 GMT", "2024-02-29T10:00:00Z"),
            ("time", "Thu, 29 Feb 2024 10:00:00 +0530", "2024-02-29T04:30:00Z"),
            ("time", "March 4, 2020", "2020-03-04T00:00:00Z"),
            ("time", 86400, "1970-01-02T00:00:00Z"),
        ]
        self.emit(*({kind: given} for kind, given, _ in cases), env={"TZ": "XXX-9"},
                  convert=[f"{kind}={kind}" for kind in {case[0] for case in cases}])
        for row, (kind, given, wanted) in enumerate(cases):
            got = self.column(f'SELECT "{kind}" FROM t ORDER BY _id')[row]
            self.assertEqual((got, type(got)), (wanted, type(wanted)), given)
        self.assertEqual(self.problems(), "")

    def test_what_cannot_be_converted_is_null_and_its_text_is_recorded(self):
        fields = {"number": "ask us", "int": "2.5", "bool": "maybe", "url": "mailto:a@b.test",
                  "time": ["03/04/2020", "2023-02-30", "2024-01-01 10:00 IST"], "json": "{oops"}
        self.emit({"kept": 1, **fields}, convert=[f"{kind}={kind}" for kind in fields])
        self.assertEqual(self.rows("SELECT kept, number, int, bool, url, json, time FROM t"),
                         [(1, None, None, None, None, None, "[null,null,null]")])
        for text in ("ask us", "2.5", "maybe", "mailto:a@b.test", "{oops", *fields["time"]):
            self.assertIn(text, self.problems())

    def test_convert_follows_the_decimal_mark(self):
        self.emit({"a": "1.299,50 €"}, convert="a=number", decimal_mark=",")
        self.assertEqual(self.value("SELECT a FROM t"), 1299.5)

    def test_constant_timestamp_and_hash(self):
        before = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(seconds=1)
        self.emit({"b": {"y": 1, "x": "é"}, "a": 2}, {"a": 2, "c": None, "b": {"x": "é", "y": 1}},
                  {"a": 3}, ("other", {"a": 2}), env={"TZ": "XXX-9"}, hash="t.*",
                  constant=["t.shop=a=b, c", "*.v.1=7"], convert="*.v.1=int", timestamp="t.seen")
        self.assertEqual(self.rows('SELECT DISTINCT shop, "v.1" FROM t'), [("a=b, c", 7)])
        content = '{"a":2,"b":{"x":"é","y":1},"shop":"a=b, c","v.1":7}'.encode()
        hashes = self.column("SELECT hash FROM t ORDER BY _id")
        self.assertEqual(hashes[:2], [sha256(content)] * 2)
        self.assertNotEqual(hashes[2], hashes[0])
        seen = datetime.datetime.strptime(self.value("SELECT max(seen) FROM t"),
                                          "%Y-%m-%dT%H:%M:%S.%f%z")
        self.assertTrue(before <= seen <= datetime.datetime.now(datetime.timezone.utc), seen)
        self.assertEqual(self.column("SELECT name FROM pragma_table_info('other') "
                                     "WHERE name NOT GLOB '_*'"), ["a", "v.1"])


class Filters(PipelineTest):
    def kept(self):
        return self.column("SELECT n FROM t ORDER BY n") if self.count("t") else []

    def test_require_drops_what_is_absent_null_or_empty(self):
        values = [0, False, "x", [0], None, "", " ", [], {}]
        self.emit(*({"n": n, "a": a} for n, a in enumerate(values)), {"n": 99}, ("other", {"n": 1}),
                  require="T.a", trim="a")
        self.assertEqual(self.kept(), [0, 1, 2, 3])
        self.assertEqual((self.count("other"), self.drops()), (1, {"missing a": 6}))

    def test_keep(self):
        big = 2**63 - 1
        cases = [  # condition, values that meet it, values that do not
            ("<500", [499.5, -1, "60"], [500, "1000", None, ""]),
            (" >= 4.5", [4.5, 5], [4]), ("<=1", [1], [2]), (f">{big - 1}", [big], [big - 1]),
            ("=7", [7, 7.0, "7", [1, 7]], ["007", 8, None, []]), ("==true", [True], [False]),
            ("=0.1", [0.1], [0.2]), ("!=sold", ["new", None, 3, []], ["sold", ["a", "sold"]]),
            (">2024-01-31", ["2024-02-01"], ["2023-12-31"]),
            (r"~^(?i)oak\d{1,2}$", ["Oak12"], ["oak123", None]), ("!~x", ["a", None], ["axb"]),
        ]
        items = [(f"c{n}", {"a": value, "good": value_at < len(good)})
                 for n, (_, good, bad) in enumerate(cases)
                 for value_at, value in enumerate(good + bad)]
        self.emit(*items, keep=[f"c{n}.a{case[0]}" for n, case in enumerate(cases)])
        for n, (condition, good, bad) in enumerate(cases):
            self.assertEqual(self.column(f"SELECT good FROM c{n}"), [1] * len(good), condition)
            self.assertEqual(self.drops()[f"not c{n}.a{condition}"], len(bad))

    def test_keep_does_not_guess_whether_text_is_less_than_a_number(self):
        self.emit({"n": 1, "a": "$5"}, {"n": 2, "a": "5"}, keep="a<10")
        self.assertEqual(self.kept(), [2])
        self.assertIn("convert=a=number", self.problems())

    def test_unique_is_by_table_and_by_all_of_the_key(self):
        keys = [("a", "bc"), ("ab", "c"), ("a", "bc"), (None, None), (None, None), ("1", None),
                (1, None), (None, "1"), (" a", "bc")]
        self.emit(*({"n": n, "x": x, "y": y} for n, (x, y) in enumerate(keys)),
                  ("other", {"x": "a", "y": "bc"}), unique="x,y", trim="x")
        self.assertEqual(self.kept(), [0, 1, 3, 4, 5, 6, 7])
        self.assertEqual((self.count("other"), self.drops()), (1, {"duplicate": 2}))

    def test_unique_remembers_across_a_kill_but_not_across_passes(self):
        later = listing({"n": 1}, {"n": 2})
        later.hold = threading.Event()
        self.server.routes.update({"/": listing({"n": 1}, links=["/later"]), "/later": later})
        running = self.start_spider(SPIDER, self.server.url(), unique="n")
        self.wait_until(lambda: self.count("t"))
        running.kill()
        later.hold.set()
        self.creel("resume", self.db)
        self.assertEqual(self.kept(), [1, 2])
        self.run_spider(SPIDER, self.server.url(), "--again", unique="n")
        self.assertEqual(self.kept(), [1, 1, 2, 2])


class Mistakes(PipelineTest):
    def test_a_bad_entry_is_named_before_anything_is_fetched(self):
        self.write("taken", "")
        for setting, value, words in [
            ("convert", "price", "looks like price=number"), ("convert", "a=float", "real"),
            ("constant", "=x", "names no field"), ("require", "*", "names no field"),
            ("trim", ".a", "names no table"), ("keep", "a=>3", "none of"),
            ("keep", "a<", "nothing to compare"), ("keep", "a!b", "none of"),
        ]:
            result = self.emit({"a": 1}, status=1, **{setting: value})
            self.assertIn(f'{setting}, "{value}"', result.stderr)
            self.assertIn(words, result.stderr)
        self.assertIn("(oops", self.emit(status=1, keep="a~(oops").stderr)
        self.assertIn("taken", self.emit(status=1, files="a", files_dir="taken/x").stderr)
        self.assertEqual(self.server.requests, [])

    def test_an_entry_that_no_item_met_is_pointed_out(self):
        result = self.emit({"name": "a"}, trim="name,nmae,prodcut.name", constant="new=1")
        self.assertEqual([f'"{entry}"' in result.stderr
                          for entry in ("name", "new=1", "nmae", "prodcut.name")],
                         [False, False, True, True])


class OwnStages(PipelineTest):
    def run_with_stages(self, **settings):
        self.run_spider(SPIDER, self.server.url(), "--plugin", self.spider(STAGES, "stages"),
                        **settings)

    def test_split_items_go_on_through_later_stages(self):
        self.server.routes["/"] = listing({"name": "shirt", "sizes": [" S", "M ", "S"]})
        self.run_with_stages(trim="name", unique="name")
        self.assertEqual(self.column("SELECT name FROM size ORDER BY name"), ["M", "S"])
        self.assertEqual(self.count("t"), 1)

    def test_a_failure_records_the_item_and_the_crawl_goes_on(self):
        self.server.routes.update({"/": listing({"name": "bad", "n": 1}, {"name": "good"},
                                                links=["/next"]),
                                   "/next": listing({"name": "more"})})
        self.run_with_stages()
        self.assertEqual(self.column("SELECT name FROM t ORDER BY _id"), ["good", "more"])
        ((message, item),) = self.rows("SELECT message, item FROM creel_errors")
        self.assertIn("a bad name", message)
        self.assertEqual(json.loads(item), {"name": "bad", "n": 1})

    def test_a_stage_stops_the_crawl(self):
        self.server.routes.update({"/": listing({"name": "last"}, links=["/next"]),
                                   "/next": Reply(raw=b"", stall=True)})
        self.run_with_stages()
        self.assertEqual(self.column("SELECT name FROM t"), ["last"])
        self.assertEqual(self.states(), {"/": "done", "/next": "pending"})
