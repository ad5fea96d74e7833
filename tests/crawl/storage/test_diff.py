"""`creel diff`, and what `creel_changes` says of pages that could not be fetched."""

import json

from support.harness import CrawlTest
from support.server import Reply, json_reply, page, redirect

KEYED = r"""
static void parse(creel_response *res)
{
    CREEL_EACH(row, creel_value_members(creel_json(res))) {
        creel_item *item = creel_emit(res, creel_arg(creel_response_crawl(res), "table"));

        CREEL_EACH(field, creel_value_members(row))
            creel_item_set_value(item, creel_value_key(field), field);
    }
}
CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse),
             .tables = CREEL_TABLES({.name = "keyed", .key = CREEL_LIST("shop", "sku")}));
"""


class Diff(CrawlTest):
    def diff(self, *words):
        lines = self.creel("diff", self.db, "--format", "jsonl", *words).stdout.splitlines()
        return [json.loads(line) for line in lines]


class Pages(Diff):
    def setUp(self):
        super().setUp()
        self.server.fallback = lambda request: self.product(request.path[1:], 5)
        self.server.routes.update({"/": page(links=["/a", "/b", "/c", "/d", "/e", "/more"]),
                                   "/more": page(links=["/most"]), "/most": page(links=["/f"])})
        self.again()

    @staticmethod
    def product(name, price):
        return page(f"<h1>{name}</h1><b>{price}</b>")

    def again(self, **settings):
        self.crawl(self.server.url(), "--again", "--item", "product", "--field", "name=h1",
                   "--field", "price:number=b", **settings)

    def changes(self, *words):
        return {line["key"]: line["change"] for line in self.diff("--key", "name", *words)}

    def test_new_changed_gone_and_unreachable(self):
        self.server.routes.update({
            "/": page(links=["/a", "/b", "/c", "/d", "/g", "/more"]), "/b": self.product("b", 6),
            "/c": Reply(status=404), "/d": Reply(status=500), "/more": Reply(status=403)})
        self.again()
        self.assertEqual(self.changes(), {"b": "changed", "c": "gone", "d": "unreachable",
                                          "e": "gone", "f": "unreachable", "g": "new"})
        lines = {line["key"]: line for line in self.diff("product", "--key", "name")}
        self.assertEqual(lines["b"], {"table": "product", "change": "changed", "key": "b",
                                      "field": "price", "old": 5, "new": 6,
                                      "url": self.server.url("/b")})
        self.assertEqual(json.loads(lines["g"]["new"]), {"name": "g", "price": 5})
        self.assertNotIn("b", self.changes("--ignore", "price"))
        gone = self.rows("SELECT url, unreachable FROM creel_changes WHERE change = 'gone'")
        self.assertEqual({url.rpartition("/")[2]: flag for url, flag in gone},
                         {"c": 0, "d": 1, "e": 0, "more": 1, "most": 1, "f": 1})
        self.creel("diff", self.db, "--exit-code", status=1)

    def test_changes_to_or_from_a_failed_pass_get_a_warning(self):
        self.server.routes["/b"] = self.product("b", "")
        self.again(min_fill="price=100%", status=1)
        self.assertRegex(self.creel("diff", self.db).stderr, "pass 2 failed .*min_fill.* --to ")
        self.server.routes["/b"] = self.product("b", 6)
        self.again()
        self.assertRegex(self.creel("diff", self.db).stderr, "pass 2 failed .*min_fill.* --from ")
        self.assertEqual(self.creel("diff", self.db, "--from", 1).stderr, "")

    def test_rows_behind_a_login_or_past_a_limit_are_unreachable(self):
        self.again(max_pages=1, limit_ends_pass=True)
        self.assertEqual(self.changes(), dict.fromkeys("abcdef", "unreachable"))
        self.server.routes.update({f"/{name}": redirect("/login") for name in "abcde"})
        self.server.routes["/login"] = page()
        self.again(limit_ends_pass=True)
        self.assertEqual(self.changes("--from", "1", "--to", "last"),
                         dict.fromkeys("abcde", "unreachable"))

    def test_so_is_a_single_row_behind_a_login(self):
        self.server.routes.update({"/a": redirect("/login"), "/login": page()})
        self.again()
        self.assertEqual(self.changes(), {"a": "unreachable"})

    def test_equal_passes_and_mistakes(self):
        self.assertIn("no pass before", self.creel("diff", self.db, status=1).stderr)
        self.again()
        self.assertEqual(self.diff("--exit-code") + self.diff("page", "--exit-code"), [])
        for words, cause in [(["nope"], 'no item table "nope"'), (["--key", "x"], 'no field "x"'),
                             (["--ignore", "x"], 'no field "x"'), (["--to", "7"], "no pass 7"),
                             (["--from", "2", "--to", "1"], "earlier")]:
            self.assertIn(cause, self.creel("diff", self.db, *words, status=1).stderr)


class Rows(Diff):
    def passes(self, table, *passes):
        for rows in passes:
            self.server.routes["/"] = json_reply(rows)
            self.run_spider(KEYED, self.server.url(), "--again", "-a", f"table={table}")
        return [(line["change"], line["key"], line["field"], line["old"], line["new"])
                for line in self.diff(table)]

    def test_the_declared_key_is_used(self):
        one, other = {"shop": 1, "sku": "x"}, {"shop": 2, "sku": "x"}
        self.assertEqual(
            self.passes("keyed", [{**one, "n": 1}, {**other, "n": 2}],
                        [{**other, "n": 2}, {**one, "n": "1"}]),
            [("changed", '{"shop":1,"sku":"x"}', "n", 1, "1")])

    def test_without_a_key_equal_rows_are_paired_in_any_order(self):
        self.assertEqual(
            self.passes('pairs_0', [{'a"\'%': n} for n in (1, 2, 2, 3)],
                        [{'a"\'%': n} for n in (4, 3, 2, 1)]),
            [("new", None, None, None, '{"a\\"\'%":4}'),
             ("gone", None, None, '{"a\\"\'%":2}', None)])

    def test_a_very_wide_table(self):
        row = {"url": "u", **{f"f{n}": n for n in range(1500)}}
        self.assertEqual(self.passes("wide", [row], [{**row, "f1499": None}]),
                         [("changed", "u", "f1499", 1499, None)])
