"""A mistake in a spider file is named, with its line and its cure, before a crawl file is made."""

from support.harness import CrawlTest

FIELD = "pages:\n  a:\n    items:\n      - table: t\n        fields:\n          %s\n"
AT_FIELD = "a.yaml:6: pages.a.items[1].fields."
FOLLOW = "pages:\n  product:\n  list:\n    follow:\n      - %s\n"
AT_FOLLOW = "a.yaml:5: pages.list.follow[1]"
PAGES = "\npages: {a: }\n"

MISTAKES = [
    (FIELD % "description: #description > p", AT_FIELD + "description", '"#description > p"'),
    (FIELD % "é日本: div #price", AT_FIELD + "é日本", 'quotes: "div #price"'),
    (FIELD % "f: h3 >", AT_FIELD + "f", "at position 5"),
    (FIELD % "f: [href]", AT_FIELD + "f", "quotes"),
    (FIELD % "f: @id", "a.yaml:6:", "`f: @id`", "quotes"),
    (FIELD % "f: *.price", "a.yaml:6:", "quotes"),
    (FIELD % "f: {query: #a, type: int}", "a.yaml:6:", "quotes"),
    (FIELD % 'f: {query: a, regex: "\\d"}', "a.yaml:6:", "single"),
    (FIELD % 'f: {query: a, regex: "\\bx"}', AT_FIELD + "f.regex", "single"),
    (FIELD % "f: {query: a, regex: (}", AT_FIELD + "f.regex", '"("'),
    (FIELD % "f: {query: a, typ: int}", AT_FIELD + "f.typ", "did you mean type?"),
    (FIELD % "f: {query: a, type: integer}", AT_FIELD + "f.type", "is not one of"),
    (FIELD % "f: {type: int}", AT_FIELD + "f", "`query` is missing"),
    (FIELD % "f: {query: a, type: int, default: none}", AT_FIELD + "f.default", "such as 0"),
    (FIELD % "f: {query: a, required: maybe}", AT_FIELD + "f.required", "true or false"),
    (FIELD % "_f: a", AT_FIELD + "_f", "Creel's own"),
    (FIELD % "f: a\n          f: b", "a.yaml:7:", "twice"),
    (FIELD % "f: a\n          F: b", "a.yaml:7:", "another case"),
    (FIELD % "f: a\n        key: sku", "a.yaml:7: pages.a.items[1].key", 'no field "sku"'),
    (FIELD % "f: a\n        each: json:/all", AT_FIELD + "f", "json:/NAME"),
    (FOLLOW % "to: prodcut", AT_FOLLOW + ".to", "did you mean product?"),
    (FOLLOW % "link: a", AT_FOLLOW + ".link", "did you mean links?"),
    (FOLLOW % "#next", AT_FOLLOW, "comment"),
    (FOLLOW % "url: /${id}", AT_FOLLOW + ".url", "`arguments`"),
    (FOLLOW % "url: /${json:/id", AT_FOLLOW + ".url", "never closed"),
    (FOLLOW % "{url: a, links: a}", AT_FOLLOW + ".url", "remove one"),
    (FOLLOW % "settings: {delay: 1}", AT_FOLLOW + ".settings.delay", "whole crawl"),
    (FOLLOW % "settings: {timeout: soon}", AT_FOLLOW + ".settings.timeout", "a time"),
    (FOLLOW % "render_steps: [{clik: a}]", AT_FOLLOW + ".render_steps[1].clik",
     "did you mean click?"),
    (FOLLOW % "render_steps: [{wait: a}, {type: a}]", AT_FOLLOW + ".render_steps[2]", "text"),
    (FOLLOW % "render_steps:\n          - click: #go", "a.yaml:6:", "comment"),
    ("settings: {browser: /none}\n" + FOLLOW % "render_steps: {scroll: }", "/none"),
    ("settings:\n  dealy: 1" + PAGES, "a.yaml:2: settings.dealy", "did you mean delay?"),
    ("settings:\n  decimal_mark: x" + PAGES, "a.yaml:2: settings.decimal_mark", "must be"),
    ("start: http://a.test/{1-5}" + PAGES, "a.yaml:1: start", "{1..20}"),
    ("start: http://a.test/{1..5..0}" + PAGES, "a.yaml:1: start", "steps of 0"),
    ("login: {fields: {a: b}}" + PAGES, "a.yaml:1: login", "`check` is missing"),
    ("pages: {a: {next: {parameter: p}}}", "a.yaml:1: pages.a.next", "`while`"),
    ("pages: {a: {sitemap: {to: a}}}", "a.yaml:1: pages.a.sitemap.to", "reads sitemaps"),
    ("pages:\n\ta:", "a.yaml:2:", "not tabs"),
    ("name: a", "a.yaml:1:", "`pages` is missing"),
    ("- a", "a.yaml:1:", "expected a map"),
    ("# nothing", "a.yaml:1:", "empty"),
    (PAGES + "---\na: b", "a.yaml:3:", "second document"),
    (b"\nname: caf\xe9\n", "a.yaml:2:", "UTF-8"),
    ("a: " + "[" * 1_000_000, "a.yaml:1:", "32 deep"),
    ("a: &a [*a]", "a.yaml:1:", "no anchor"),
    ("".join(f"a{n}: &a{n} [{f'*a{n - 1}' if n else 'x'}]\n" for n in range(40)), "32 deep"),
    ("".join(f"a{n}: &a{n} [{(f'*a{n - 1},' if n else 'x,') * 9}]\n" for n in range(20)),
     "aliases"),
    ("#" * (5 << 20), "larger than 4 MB"),
]


class Mistakes(CrawlTest):
    def test_each_is_named_before_there_is_a_crawl_file(self):
        for text, *parts in MISTAKES:
            with self.subTest(text[-80:]):
                self.write("a.yaml", text)
                said = self.creel("run", "a.yaml", self.server.url(), "--db", self.db, status=1)
                for part in parts:
                    self.assertIn(part, said.stderr)
                self.assertFalse(self.db.exists())
        self.assertEqual(self.server.requests, [])

    def test_what_the_command_lacks_is_named(self):
        path = self.write("a.yaml", "arguments: {user: , word: {secret: true}}" + PAGES)
        for words, message in [([], "needs -a user=VALUE --secret word=ENV_VAR"),
                               (["-auser=a", "-aword=b"], "give it with --secret word=ENV_VAR"),
                               (["-auser=a", "--secret=word=PATH"], "no start URLs")]:
            self.assertIn(message, self.run_spider(path, *words, status=2).stderr)
            self.assertFalse(self.db.exists())

    def test_files_as_editors_save_them_are_read_alike(self):
        self.server.routes["/"] = "<h1>Lamp</h1>"
        good, bad = FIELD % "naïve: h1 # a note", FIELD % "naïve: #id"
        for encoding, ending in ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r"):
            with self.subTest(encoding):
                path = self.write("a.yaml", good.replace("\n", ending).encode(encoding))
                self.run_spider(path, self.server.url(), "--fresh")
                self.assertEqual(self.column("SELECT naïve FROM t"), ["Lamp"])
                self.write("a.yaml", bad.replace("\n", ending).encode(encoding))
                self.assertIn(AT_FIELD + "naïve: YAML reads `#id`",
                              self.run_spider(path, self.server.url(), status=1).stderr)
