"""`creel sql`, its functions, and the same functions as an extension."""

import contextlib
import fcntl
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
import threading
import unittest

from support.harness import BUILD, CREEL, ROOT, SANITIZE, CrawlTest
from support.server import Reply, page

EXTENSION = BUILD / "creel_sql.so"
MANUAL = (ROOT / "docs/sql.md").read_text()
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {}) "
CARDS = ('<h1>Shop</h1><div class=card id=a><h2>Pan</h2><a href="pan?x=1">see</a></div>'
         '<div class=card><h2>Pot</h2><a href="/pot">see</a></div><script>hidden()</script>')


class SqlTest(CrawlTest):
    def setUp(self):
        super().setUp()
        self.db = self.folder / "site.db"
        self.server.routes["/"] = page(CARDS, title="Home")
        self.crawl(self.server.url(), "--no-follow", store_bodies=True)

    def sql(self, query, *words, **options):
        return self.creel("sql", self.db, query, *words, **options)

    def ask(self, query):
        return [tuple(row.values()) for row in json.loads(self.sql(query, "--format=json").stdout)]

    def refused(self, query):
        result = self.sql(query, status=1)
        self.assertEqual(result.stdout, "")
        return result.stderr


class Command(SqlTest):
    def on_terminal(self, *words, columns=80):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        subprocess.run([CREEL, "sql", self.db, *words], stdout=theirs, env=self.env, check=True)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")

    def test_wide_and_combining_characters_line_up(self):
        table = self.sql("SELECT column1 AS 名字, column2 AS n, column3 AS rest FROM (VALUES"
                         " ('北京市', 7, NULL), ('e\u0301', 12.5, x'0001'), ('🙂', -1, 'a'))").stdout
        self.assertEqual(table, "名字    n     rest\n"
                                "------  ----  ---------\n"
                                "北京市     7\n"
                                "e\u0301       12.5  <2 bytes>\n"
                                "🙂        -1  a\n")

    def test_control_codes_never_reach_a_terminal(self):
        query = "SELECT char(27, 155, 7, 13, 0) || CAST(x'ff' AS TEXT) || 'end' AS \"a\x1bb\""
        for form in ("table", "csv", "json", "jsonl"):
            shown = self.on_terminal(query, "--format", form)
            self.assertIn("\ufffdend", shown)
            self.assertNotRegex(shown, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        self.assertNotIn("\x1b", self.refused('SELECT "a\x1b[2J"'))

    def test_a_terminal_gets_lines_that_fit_unless_raw(self):
        query = f"SELECT 'short' AS a, '{'长' * 40}' AS b"
        self.assertEqual(self.on_terminal(query, columns=30).splitlines()[2],
                         f"short  {'长' * 11}…")
        self.assertIn("长" * 40, self.on_terminal(query, "--raw", columns=30))
        self.assertIn("长" * 40, self.sql(query).stdout)

    def test_rows_past_those_that_set_the_widths_are_whole(self):
        lines = self.sql(COUNTING.format(2500) + "SELECT i * i, 'x' FROM n").stdout.splitlines()
        self.assertEqual([int(line.split()[0]) for line in lines[2:]],
                         [i * i for i in range(1, 2501)])

    def test_no_rows_in_each_format(self):
        for form, text in {"table": "a\n-\n", "csv": "a\n", "json": "[]\n", "jsonl": ""}.items():
            self.assertEqual(self.sql("SELECT 1 AS a WHERE 0", "--format", form).stdout, text)

    def test_a_saved_script_on_standard_input(self):
        script = "-- two\r\nSELECT '中' AS a, 2 AS a;\r\nSELECT title FROM page; -- end\r\n"
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            result = self.creel("sql", self.db, "--format=jsonl", stdin=script.encode(encoding))
            self.assertEqual(result.stdout, '{"a":"中","a_2":2}\n{"title":"Home"}\n')
        self.assertIn("not UTF-8", self.sql("-", stdin=b"SELECT 1\0;", status=1).stderr)

    def test_no_query_lists_tables_and_columns(self):
        listed = self.creel("sql", self.db).stdout
        self.assertRegex(listed, r"\Apage\n    _id, .*url, status, title")
        self.assertIn("creel_requests\n    id, url, ", listed)

    def test_errors_are_plain_and_the_file_never_changes(self):
        before = self.db.read_bytes()
        self.assertEqual(self.refused("SELECT nope FROM page"),
                         "creel: error: no such column: nope\n")
        for query in ("DELETE FROM page", "VACUUM INTO 'copy.db'", "PRAGMA user_version = 9"):
            self.assertIn("read-only", self.refused(query))
        self.assertIn("cannot be opened", self.creel("sql", "none.db", "SELECT 1", status=1).stderr)
        self.assertEqual((self.db.read_bytes(), os.listdir(self.folder)), (before, ["site.db"]))

    def test_it_answers_during_a_crawl(self):
        gate = threading.Event()
        self.server.routes.update({"/": page(links=["/a"]), "/a": Reply("<p>", hold=gate)})
        crawl = self.start_crawl(self.server.url(), "--again")
        self.wait_until(lambda: self.count("page") == 2)
        self.assertEqual(self.ask("SELECT state FROM creel_requests WHERE pass = 2 ORDER BY id"),
                         [("done",), ("pending",)])
        gate.set()
        crawl.wait()

    def test_a_closed_pipe_ends_the_query_quietly(self):
        command = [CREEL, "sql", self.db, COUNTING.format(10 ** 9) + "SELECT i FROM n"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual((process.stderr.read(), process.wait()), (b"", 0))


class Functions(SqlTest):
    def test_scalar_functions(self):
        url = "'https://u@Example.com/a/b?q=%E4%B8%AD+x#top'"
        expected = {
            "css(body, 'h2')": "Pan", "css(body, 'h9')": None, "css(body, NULL)": None,
            "css(body, 'a::attr(href)')": "pan?x=1", "css(NULL, 'a')": None, "css('', 'a')": None,
            "css(x'', 'a')": None, "css(42, 'body')": "42", "xpath(body, 'count(//h2)')": "2",
            "xpath(body, '(//h2)[2]')": "Pot", "readable_text(body, '#a')": "Pan\nsee",
            "readable_text('<p>a<script>b</script><p>c')": "a\nc",
            "css('<meta charset=gbk><p>中文', 'p')": "中文",
            "css(CAST('<meta charset=gbk><p>' AS BLOB), 'meta::attr(charset)')": "gbk",
            "css('<?xml version=\"1.0\"?><rss><link>here</link></rss>', 'link')": "here",
            "css('<tr><td>1<td>2', 'td + td')": "2",
            "body_text(body)": page(CARDS, title="Home").body,
            f"url_part({url}, 'host')": "example.com", f"url_part({url}, 'port')": 443,
            f"url_part({url}, 'path')": "/a/b", f"url_param({url}, 'q')": "中 x",
            f"url_join({url}, '../c')": "https://u@example.com/c", "url_part('?', 'host')": None,
            "body REGEXP '<h2>P.t'": 1, "'abc' REGEXP '^b'": 0, "NULL REGEXP 'a'": None,
            r"regexp_extract(body, 'x=(\d)')": "1", "regexp_extract('abc', 'x')": None,
        }
        [row] = self.ask(f"SELECT {', '.join(expected)} FROM creel_responses")
        self.assertEqual(dict(zip(expected, row)), expected)

    def test_a_body_is_read_in_the_charset_of_its_header(self):
        body = "<p>北京".encode("gbk")
        self.server.routes["/"] = Reply(body, content_type="text/html; charset=gbk")
        self.crawl(self.server.url(), "--fresh", store_bodies=True)
        self.assertEqual(self.ask("SELECT css(body, 'p'), body REGEXP '北京', hex(body_bytes(body))"
                                  " FROM creel_responses"), [("北京", 1, body.hex().upper())])

    def test_a_row_for_each_match(self):
        self.assertEqual(self.ask("SELECT m.* FROM creel_responses, css_each(body, 'a') m"), [
            (1, "see", '<a href="pan?x=1">see</a>', "a", '{"href":"pan?x=1"}'),
            (2, "see", '<a href="/pot">see</a>', "a", '{"href":"/pot"}')])
        self.assertEqual(self.ask("SELECT text, tag FROM xpath_each('<a href=x><a href=y>',"
                                  " '//@href') WHERE position = 1 OR text = 'y'"),
                         [("x", None), ("y", None)])
        self.assertEqual(self.ask("SELECT * FROM xpath_each('<p>', 'count(//p)')"),
                         [(1, "1", "1", None, None)])
        self.assertEqual(self.ask("SELECT 1 FROM css_each(NULL, 'a') UNION ALL"
                                  " SELECT 1 FROM css_each('<a>', NULL)"), [])
        self.assertEqual(self.ask(re.search(r"```sql\n(.*?)```", MANUAL, re.S)[1]),
                         [("Pan", self.server.url("/pan?x=1")), ("Pot", self.server.url("/pot"))])

    def test_matches_outlive_their_page_in_the_cache(self):
        markup = "".join(f"<p><b>{i}</b>" for i in range(50))
        self.assertEqual(self.ask(f"SELECT css(html, 'b') FROM css_each('{markup}', 'p')"),
                         [(str(i),) for i in range(50)])

    def test_mistakes_are_sql_errors(self):
        for query, message in {
            "SELECT css('<p>', 'p[')": 'bad CSS selector "p[" at position',
            "SELECT * FROM css_each('<p>', 'p[')": '"p[" at position',
            "SELECT xpath('<p>', '//p[')": '"//p[" at position',
            "SELECT * FROM xpath_each('<p>')": "take a page and a query",
            "SELECT 'a' REGEXP '('": '"(" at position',
            "SELECT url_part('http://a.test/', 'hots')": "did you mean host?",
            "SELECT css(substr(body, 1, 30), 'p') FROM creel_responses": "body is damaged",
        }.items():
            self.assertIn(message, self.refused(query))

    @unittest.skipIf(SANITIZE, "a sanitizer holds on to freed memory")
    def test_memory_stays_flat(self):
        text = "printf('<p>%.20000c', 'x')"
        query = COUNTING.format(5000) + (f"SELECT sum(length(css({text} || i, 'p')) + length("
                                         f"readable_text({text}, 'p, b' || i))) FROM n")
        limited = ["sh", "-c", 'ulimit -d 50000 && exec "$@"', "sh", CREEL]
        self.assertIn("200018893", self.sql(query, program=limited).stdout)


@unittest.skipIf(SANITIZE, "the programs that load it have no sanitizer")
class Extension(SqlTest):
    @unittest.skipUnless(shutil.which("sqlite3"), "needs the sqlite3 shell")
    def test_the_sqlite3_shell(self):
        query = "SELECT text FROM creel_responses, css_each(body, 'h2') WHERE text REGEXP 'P.t'"
        for load in (f".load '{EXTENSION}'", f"SELECT load_extension('{EXTENSION}')"):
            shown = self.creel("-readonly", self.db, load, query, program=["sqlite3"]).stdout
            self.assertEqual(shown.strip(), "Pot")

    @unittest.skipUnless(os.path.exists("/usr/bin/python3"), "needs the system's Python")
    def test_the_python_of_the_manual_also_from_threads(self):
        (self.folder / "build").symlink_to(BUILD)
        example = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
        threaded = (f"import threading\nthread = threading.Thread(target=exec, args=({example!r}"
                    " + 'db.close()', {}))\nthread.start()\nthread.join()\n")
        shown = self.creel("-c", threaded + example, program=["/usr/bin/python3"]).stdout
        self.assertEqual(shown, "[('Shop',)]\n" * 2)

    def test_it_exports_one_symbol_and_links_no_sqlite(self):
        symbols = self.creel("-DP", "--defined-only", EXTENSION, program=["nm"]).stdout
        self.assertEqual([line.split()[0] for line in symbols.splitlines()],
                         ["sqlite3_creelsql_init"])
        needed = self.creel("-d", EXTENSION, program=["readelf"]).stdout
        self.assertIn("libxml2", needed)
        self.assertNotRegex(needed, "libsqlite3|libcurl|libevent")
