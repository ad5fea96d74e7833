"""What a release offered is still there.

To record what is new: CREEL_RECORD=1 ./dev test -R releases. That only ever adds lines.
"""

import json
import os
import re
import subprocess

from support.harness import BUILD, CREEL, ROOT, CrawlTest
from support.server import page

RELEASES = ROOT / "tests/releases"
HEADERS = ROOT / "framework/include"


def exported(path):
    listing = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True, check=True)
    return {line.split()[-1] for line in listing.stdout.decode().splitlines()}


def keys(prefix, value):
    """The path of each key in a JSON value."""
    if isinstance(value, list):
        for member in value:
            yield from keys(prefix, member)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield prefix + key
            yield from keys(f"{prefix}{key}.", member)


def positions(code):
    """A C expression for each field's offset and each enum member, in preprocessed headers."""
    for kind, name, body in re.findall(r"typedef (struct|enum) (creel_\w+) \{(.*?)\}", code, re.S):
        if kind == "enum":
            yield from re.findall(r"CREEL_\w+", body)
            continue
        body = re.sub(r"\(\*(\w+)\)\(.*?\)", r" \1", body, flags=re.S)  # function pointers
        for field in re.findall(r"(\w+)(?:\[\d+\])?\s*[,;]", body):
            yield f"offsetof({name}, {field})"


class Surface(CrawlTest):
    def check(self, name, present):
        path = RELEASES / name
        if os.environ.get("CREEL_RECORD"):
            known = set(path.read_text().splitlines()) if path.exists() else set()
            path.write_text("".join(f"{line}\n" for line in sorted(known | present)))
        promised = set(path.read_text().splitlines())
        self.assertEqual(promised - present, set(), "these have disappeared")
        self.assertEqual(present - promised, set(), f"these are new; {__doc__}")

    def test_exported_symbols(self):
        symbols = exported(BUILD / "libcreel.so")
        self.check("symbols.txt", symbols)
        self.assertEqual(symbols - exported(CREEL), set(), "plugins bind to the program")

    def commands(self):
        for command in re.findall(r"^  (\w+)  ", self.creel("--help").stdout, re.M):
            yield f"creel {command}"
            text = self.creel(command, "--help").stdout
            for flags, choices in re.findall(
                    r"^ {2,6}((?:-\w, )?--[\w-]+)(?: ([a-z]+\|[a-z|]+))?", text, re.M):
                for flag in flags.split(", "):
                    yield f"creel {command} {flag}"
                    yield from (f"creel {command} {flag} {choice}"
                                for choice in choices.split("|") if choice)

    def settings(self):
        for setting in json.loads(self.creel("settings", "--format", "json").stdout):
            yield f"setting {setting['name']}"

    def offered(self, pattern, *words):
        """The names that the program lists when it refuses an unknown one."""
        message = self.creel(*words, status=2).stderr
        return re.split(", | and | or ", re.search(pattern, message)[1])

    def queries(self):
        select = ("select", self.write("empty.html", ""))
        yield from (f"query {name}" for name in self.offered("a page has (.*)", *select, "page:?"))
        yield from (f"query auto:{name}" for name in self.offered("comes (.*)", *select, "auto:?"))
        for query in ("css:a", "xpath://a", "json:/a", "table:#a", "column:A", "carried:a",
                      "schema:Product"):
            self.creel(*select, query, status=1)  # an unknown prefix would be wrong usage
            yield f"query {query.split(':')[0]}:"
        for name in self.offered("the types (.*)", *select, "a", "--as", "?"):
            yield f"field type {name}"
        for name in self.offered("the types (.*);", "crawl", self.server.url(), "--db", "no.db",
                                 "-s", "convert=a=?"):
            yield f"convert type {name}"

    def spider_file_keys(self):
        """test_spider_file_docs.py holds the schema to the keys that the program takes."""
        schema = json.loads((ROOT / "docs/spider.schema.json").read_text())
        for place, rule in {"top": schema, **schema["definitions"]}.items():
            for form in [rule, *rule.get("anyOf", [])]:
                yield from (f"spider file {place}.{key}" for key in form.get("properties", ()))

    def sql_functions(self):
        """Each that the help lists, with its numbers of arguments, or a table's columns."""
        text = " ".join(self.creel("sql", "--help").stdout.split()).lower()
        names = re.split(", | and ", re.search(r"there are (.*?)\.", text)[1])
        rows = self.creel("sql", self.db, "--format", "json", f"""
            WITH listed(n) AS (SELECT value FROM json_each('{json.dumps(names)}'))
            SELECT n || '/' || narg AS entry FROM listed JOIN pragma_function_list ON name = n
            UNION SELECT n || '.' || name FROM listed, pragma_table_info(n)""").stdout
        return [f"sql {row['entry']}" for row in json.loads(rows)]

    def results(self):
        self.server.routes["/"] = page(links=["/gone"])
        streamed = self.crawl(self.server.url(), "--stream", max_failed=0, status=1).stdout
        yield from keys("json stream ", json.loads(streamed))
        yield from self.column(
            "SELECT 'column ' || s.name || '.' || c.name FROM sqlite_schema s, "
            "pragma_table_info(s.name) c WHERE s.type = 'view' OR s.name = 'page'")
        status = json.loads(self.creel("status", self.db, "--json").stdout)
        yield from keys("json status ", {**status, "stats": None})
        metrics = self.creel("status", self.db, "--format", "prometheus").stdout
        for name, labels in re.findall(r"^(\w+)\{(.*)\}", metrics, re.M):
            yield f"metric {name} " + ",".join(re.findall(r'(\w+)="[^"]*"', labels))
        self.server.routes["/"] = page(title="Changed", links=["/gone"])
        self.crawl(self.server.url(), "--again")
        changes = self.creel("diff", self.db, "--format", "json").stdout
        yield from keys("json diff ", json.loads(changes))
        links = self.creel("check", self.server.url(), "--format", "json", status=1).stdout
        yield from keys("json check ", json.loads(links))

    def test_all_that_is_not_c(self):
        self.check("surface.txt", {*self.commands(), *self.settings(), *self.queries(),
                                   *self.spider_file_keys(), *self.results(),
                                   *self.sql_functions()})

    def test_the_version_is_the_same_everywhere(self):
        project = (ROOT / "CMakeLists.txt").read_text()
        built = re.search(r"creel VERSION ((\d+\.\d+)\.\d+)", project)
        self.assertIn(built[1], self.creel("--version").stdout.split())
        header = (HEADERS / "creel/base.h").read_text()
        self.assertEqual(re.findall(r"#define CREEL_VERSION_(?:MAJOR|MINOR) (\d+)", header),
                         built[2].split("."))


class Headers(CrawlTest):
    def printed(self, include, statements):
        source = self.write("probe.c", "#include <creel/creel.h>\n#include <creel/embed.h>\n"
                            "#include <stdio.h>\nint main(void) {\n%s\n}" % "\n".join(statements))
        self.creel("-I", include, source, "-o", "probe", program=["cc"])
        return self.creel(program=[self.folder / "probe"]).stdout.splitlines()

    def test_macros_stay_and_no_field_or_enum_member_moves(self):
        for release in sorted(path.parent for path in RELEASES.glob("*/creel")):
            with self.subTest(release.name):
                text = "".join(path.read_text() for path in release.glob("creel/*.h"))
                macros = re.findall(r"^#define (CREEL_\w*[A-Z])\b", text, re.M)
                code = self.creel("-E", "-P", "-I", release, "-include", "creel/embed.h",
                                  release / "creel/creel.h", program=["cc"]).stdout
                numbers = list(positions(code))
                self.assertIn("offsetof(creel_middleware, request)", numbers)
                self.assertIn("CREEL_CRASHED", numbers)
                statements = [f'printf("{name} %zu\\n", (size_t){name});' for name in numbers]
                statements += [f'#ifdef {name}\nputs("{name}");\n#endif' for name in macros]
                self.assertEqual(self.printed(HEADERS, statements),
                                 self.printed(release, statements))
