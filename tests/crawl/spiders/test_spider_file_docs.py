"""Each spider file in the manual runs and fits the schema, and the schema fits the program."""

import json
import re
import unittest

from support import docs
from support.harness import ROOT, CrawlTest
from support.server import Reply, json_reply, page, redirect

try:
    import jsonschema
    import yaml
except ImportError:
    jsonschema = None

SCHEMA = json.loads((ROOT / "docs/spider.schema.json").read_text())
BLOCKS = [block for path in docs.pages() for block in docs.blocks(path) if block.kind == "yaml"]
LIST = """<div class=pager><a class=next href=/list/2>2</a></div><a href=/contact>c</a>
<article class=card><h3>A lamp</h3><a class=product href=/p/1>more</a></article>"""
PRODUCT = """<h1>Lamp</h1><p class=sku>#007<p class=price>$12.50<div id=description><p>Bright</div>
<div class=review data-stars=4><p>Good</div><div class=review><p>Fine</div>"""
FORM = "<form method=post><input name=user><input name=password type=password></form>"

# By something that only that block holds: its options, a query, and the rows that it gives.
EXPECTED = {
    ".pager a": (["URL"], "SELECT name, price FROM product", [("Lamp", 12.5)]),
    "table: review": (
        [], "SELECT label, sku, price, description, stars FROM product, review ORDER BY stars",
        [("A lamp", "007", 12.5, "Bright", 0), ("A lamp", "007", 12.5, "Bright", 4)]),
    "companies.csv": (["--urls", "companies.csv"], "SELECT company_id, email FROM contact",
                      [("007", "ann@shop.test")]),
    "homes.yaml": (["-a", "city=Leeds"],
                   "SELECT count(*), sum(found_on LIKE '%city=Leeds&page=_') FROM home", [(4, 3)]),
    "parameter: page": ([], "SELECT id FROM product ORDER BY 1", [(1,), (2,), (3,)]),
    "graphql": (["--secret", "token=WORD"], "SELECT id FROM purchase ORDER BY 1", [(1,), (2,)]),
    "sitemap.xml": ([], "SELECT name FROM product", [("Lamp",)]),
    "a.logout": (["-a", "user=ann", "--secret", "password=WORD"], "SELECT number FROM purchase",
                 [("17",)]),
}


def graphql(request):
    if request.header("authorization") != "Bearer sesame":
        return Reply(status=401)
    first = json.loads(request.body)["variables"]["after"] is None
    return json_reply({"data": {"orders": {"nodes": [{"id": 1 if first else 2}], "more": first,
                                           "end": "a" if first else "b"}}})


def log_in(request):
    if request.form == {"user": "ann", "password": "sesame"}:
        return Reply("<a class=logout>Out</a>", headers={"Set-Cookie": "in=1"})
    return FORM


class Examples(CrawlTest):
    def test_each_example_stores_what_it_should(self):
        self.server.fallback = page(LIST)
        self.server.routes.update({
            "/p/1": PRODUCT, "/contact": "<a href='mailto:ann@shop.test?subject=x'>Write</a>",
            "/api/products": lambda request: json_reply({"results": [
                {"id": n} for n in [1, 2, 3][2 * int(request.query.get("page", 1)) - 2:][:2]]}),
            "/graphql": graphql, "/login": log_in,
            "/orders": lambda request: ("<li class=order><b>17</b>" if request.header("cookie")
                                        else redirect("/login")),
            "/sitemap.xml": Reply("<urlset><url><loc>/p/1</loc></url><url><loc>/a</loc></url>"
                                  "</urlset>", content_type="text/xml")})
        self.write("companies.csv", f"company_id,url\n007,{self.server.url()}\n")
        unused = set(EXPECTED)
        for block in BLOCKS:
            with self.subTest(str(block)):
                if "render_steps:" in block.text:
                    continue  # test_spider_file_browser.py runs it
                if block.page.parent == docs.GUIDES:
                    continue  # project/test_guides.py runs them
                [mark] = [mark for mark in EXPECTED if mark in block.text]
                words, query, rows = EXPECTED[mark]
                text = block.text.replace("https://example.com", self.server.url(""))
                words = [self.server.url() if word == "URL" else word for word in words]
                self.run_spider(self.write("example.yaml", text), "--fresh", *words,
                                env={"WORD": "sesame"})
                self.assertEqual(self.rows(query), rows)
                self.assertEqual(self.rows("SELECT message FROM creel_errors"), [])
                unused.remove(mark)
        self.assertEqual(unused, set())


class Schema(CrawlTest):
    def refusal(self, text):
        return self.creel("settings", self.write("a.yaml", text), status=1).stderr

    def test_it_lists_the_keys_that_the_program_takes(self):
        item = "pages: {a: {items: {table: t, fields: {f: %s}}}}"
        places = {
            "": "{?: 1}", "login": "login: {?: 1}", "argument": "arguments: {a: {?: 1}}",
            "start": "pages: {a: }\nstart: {?: 1}", "page": "pages: {a: {?: 1}}",
            "item": "pages: {a: {items: {?: 1}}}", "field": item % "{?: 1}",
            "lookup": item % "{query: a, or: {?: 1}}", "follow": "pages: {a: {follow: {?: 1}}}",
            "carried": "pages: {a: {follow: {carry: {f: {?: 1}}}}}",
            "browserStep": "pages: {a: {follow: {render_steps: {?: 1}}}}",
            "sitemap": "pages: {a: {sitemap: {?: 1}}}", "next": "pages: {a: {next: {?: 1}}}"}
        for name, text in places.items():
            with self.subTest(name):
                rule = SCHEMA["definitions"][name] if name else SCHEMA
                keys = (rule if "properties" in rule else rule["anyOf"][-1])["properties"]
                taken = re.search("keys here are (.*)", self.refusal(text.replace("?", "zzz")))
                self.assertEqual(set(taken[1].split(", ")), set(keys))

    def test_it_lists_the_field_types(self):
        said = self.refusal("pages: {a: {items: {table: t, fields: {f: {query: a, type: z}}}}}")
        self.assertEqual(set(re.split(", | and ", re.search("the types (.*)", said)[1])),
                         set(SCHEMA["definitions"]["type"]["enum"]))

    @unittest.skipUnless(jsonschema, "needs python3-jsonschema and python3-yaml")
    def test_it_takes_good_files_and_refuses_bad_ones(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        validator = jsonschema.Draft7Validator(SCHEMA)
        printed = self.creel("crawl", "http://a.test/", "--follow=a", "--allow=b", "--depth=2",
                             "--each=li", "--field=u:url:list=a", "--print-spider").stdout
        files = [path.read_text() for path in ROOT.glob("framework/cli/templates/*.yaml")]
        for text in [printed, *files, *(block.text for block in BLOCKS)]:
            validator.validate(yaml.safe_load(text))
        for text in ["name: a", "pages: {a: {folow: a}}", "pages: {a: {next: {step: 2}}}",
                     "pages:\n a:\n  items:\n   table: t\n   fields:\n    f: #id > p"]:
            self.assertFalse(validator.is_valid(yaml.safe_load(text)), text)
