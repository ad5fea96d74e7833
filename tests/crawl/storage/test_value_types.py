"""Export gives each value the type that it had, in a column that mixes them."""

import json

from support.harness import CrawlTest
from support.server import json_reply

ROWS = """
static void page(creel_response *res)
{
    CREEL_EACH(given, creel_value_members(creel_json(res))) {
        creel_item *row = creel_emit(res, "row");

        CREEL_EACH(field, creel_value_members(given))
            creel_item_set_value(row, creel_value_key(field), field);
    }
}
CREEL_SPIDER(.name = "rows", .callbacks = CREEL_CALLBACKS(page),
             .tables = CREEL_TABLES({"row", .key = CREEL_LIST("k")}));
"""

VALUES = [[1, 2], "[1,2]", {"a": 1}, '{"a":1}', "[]", [], True, 1, 0, False, 2, "1", None, 1.5]


class ValueTypes(CrawlTest):
    def store(self, rows, *words):
        self.server.routes["/"] = json_reply(rows)
        self.run_spider(ROWS, self.server.url(), *words)

    def exported(self):
        self.creel("export", self.db, "-o", "out.jsonl")
        rows = map(json.loads, (self.folder / "out.jsonl").read_text().splitlines())
        return [{k: v for k, v in row.items() if not k.startswith("_")} for row in rows]

    def assert_exported(self, rows):
        self.assertEqual(json.dumps(self.exported()), json.dumps(rows))

    def test_whichever_type_comes_first(self):
        rows = [{"k": k, "a": a, "b": VALUES[-k - 1]} for k, a in enumerate(VALUES)]
        rows.insert(0, {"k": -1, "a": None, "b": 7})
        self.store(rows)
        self.assert_exported(rows)

    def test_through_updates_passes_and_pruning(self):
        first = [{"k": k, "a": a, "b": a} for k, a in enumerate(VALUES)]
        updates = [{"k": k, "a": VALUES[k ^ 1]} for k in range(len(VALUES))]
        self.store(first)
        marks = self.count("creel_cell_marks")
        self.store(first + updates, "--again")
        self.creel("prune", self.db, "--keep", "1")
        self.assert_exported([{**old, **new} for old, new in zip(first, updates)])
        self.assertEqual(self.count("creel_cell_marks"), marks)

    def test_many_new_fields_and_the_names_of_the_rowid(self):
        wide = {"k": 2, "oid": "x", "rowid": "y", 'a"b': 0, **{f"f{i}": i for i in range(1500)}}
        self.store([{"k": 1, "_rowid_": "z"}, wide, {"k": 3, "last": 1}])
        self.assertEqual(
            self.rows('SELECT _id, _rowid_, oid, rowid, "a""b", f1499, last FROM row'),
            [(1, "z", *[None] * 5), (2, None, "x", "y", 0, 1499, None), (3, *[None] * 5, 1)],
        )
        self.assertEqual(self.value("PRAGMA integrity_check"), "ok")
