"""Spider files: what their steps store and send, and the commands that take them."""

import json
import textwrap
import threading

from support.fleet import FleetTest
from support.harness import CrawlTest, resolve
from support.server import Reply, json_reply, page, redirect

SHOP = """
pages:
  list:
    follow:
      - nav
      - {each: li, links: a, to: product, carry: {label: b}}
  product:
    items: {table: product, key: name, fields: {name: h1, label: "carried:label"}}
"""
PRODUCTS = [(f"p{n}", f"label {n}") for n in range(6)]
STORED = "SELECT name, label FROM product ORDER BY 1"


def shop_routes():
    routes = {f"/p/{n}": page(f"<h1>p{n}</h1>") for n in range(6)}
    for start, path in (0, "/"), (3, "/more"):
        routes[path] = page("<nav><a href=/>1</a><a href=/more>2</a></nav>" + "".join(
            f"<li><b>label {n}</b><a href=/p/{n}>x</a>" for n in range(start, start + 3)))
    return routes


class FileTest(CrawlTest):
    def file(self, text):
        return self.write("mine.yaml", textwrap.dedent(text).replace("SITE", self.server.url("")))

    def run_file(self, text, *words, **options):
        return self.run_spider(self.file(text), *words, **options)

    def errors(self):
        return self.column("SELECT message FROM creel_errors")


class Fields(FileTest):
    def test_regexes_other_queries_defaults_and_lists(self):
        self.server.routes["/"] = "<li>Size 3<li>SKU 007<li>SKU 8<p class=a></p><p class=b>$5</p>"
        self.run_file(r"""
            start: SITE/
            pages:
              a:
                items:
                  table: t
                  fields:
                    sku: &sku {query: li, regex: 'SKU (\d+)'}
                    skus: {<<: *sku, type: int, list: true}
                    price: {query: .none, or: [.a, .b], type: number}
                    other: {query: .none, or: {query: .b, regex: '^.'}}
                    none: {query: .none, list: yes, default: [1]}
                    no: {query: .none, default: no}
                    code: {query: .none, default: 007}
                    version: {query: .none, default: 1.10}
                    zero: {query: .none, default: 0}
                    real: {query: .none, type: number, default: 1.10}
            """)
        self.assertEqual(
            self.rows('SELECT sku, skus, price, other, none, "no", code, version, zero, real '
                      'FROM t'),
            [("007", "[7,8]", 5, "$", "[1]", "no", "007", "1.10", 0, 1.1)])

    def test_a_row_without_a_required_field_is_dropped_and_counted(self):
        self.server.routes["/"] = "<li><b>1</b><li><b></b><li>"
        self.run_file("pages: {a: {items: {table: t, each: li, "
                      "fields: {n: {query: b, required: true}}}}}", self.server.url())
        self.assertEqual(self.column("SELECT n FROM t"), ["1"])
        self.assertEqual(self.stats()["items/dropped/missing n"], 2)

    def test_a_key_joins_the_rows_of_two_pages(self):
        self.server.routes.update({"/": json_reply([{"id": "a b&c", "name": "Lamp"}, {}]),
                                   "/item": lambda request: json_reply({"n": request.query["id"]})})
        self.run_file("""
            pages:
              list:
                items: {table: t, key: id, fields: {id: json:/0/id, name: json:/0/name}}
                follow:
                  - each: "json:"
                    url: /item?id=${json:/id}
                    to: item
                    carry: {id: json:/id}
              item:
                items: {table: t, fields: {id: "carried:id", echo: json:/n}}
            """, self.server.url())
        self.assertEqual(self.rows("SELECT id, name, echo FROM t"), [("a b&c", "Lamp", "a b&c")])
        self.assertEqual(self.server.hits("/item"), 1)


class Requests(FileTest):
    def test_ranges_and_arguments_make_start_urls(self):
        self.server.fallback = page()
        self.run_file("""
            arguments: {q: none, code: 007}
            start: ["SITE/{08..10}/{4..0..4}", "SITE/s?q=${q}&c=${code}"]
            pages: {a: }
            """, "-a", "q=é & x")
        self.assertCountEqual(self.server.targets(), [
            *(f"/{a}/{b}" for a in ("08", "09", "10") for b in (4, 0)),
            "/s?q=%C3%A9%20%26%20x&c=007"])

    def test_given_urls_replace_the_files_and_keep_the_first_steps_shape(self):
        self.server.fallback = page("<h1>x</h1>")
        text = """
            start: {url: SITE/own, to: b, json: {n: 1, code: 007, ok: true, s: "1"}}
            pages: {a: , b: {items: {table: t, fields: {u: "page:url"}}}}
            """
        self.write("list.txt", self.server.url("/listed"))
        self.run_file(text, self.server.url("/typed"), "--urls", "list.txt")
        self.assertCountEqual(
            [(each.method, each.path, json.loads(each.body)) for each in self.server.requests],
            [("POST", path, {"n": 1, "code": "007", "ok": True, "s": "1"})
             for path in ("/typed", "/listed")])
        self.assertEqual(self.count("t"), 2)

    def test_settings_of_the_crawl_and_of_one_step(self):
        self.server.routes["/"] = page(links=["/gone", "/lost"])
        self.run_file("""
            settings: {headers: {X-A: "1, 2"}}
            pages:
              a: {follow: [{allow: gone, to: b, settings: {allow_status: [404, 410]}}, {to: b}]}
              b: {items: {table: t, fields: {url: "page:url", status: "page:status"}}}
            """, self.server.url(), status=None)
        self.assertEqual(self.rows("SELECT url, status FROM t"), [(self.server.url("/gone"), 404)])
        self.assertEqual({each.header("x-a") for each in self.server.requests}, {"1, 2"})

    def test_a_kind_of_page_that_no_step_leads_to_is_reported(self):
        self.server.routes.update(shop_routes())
        self.assertNotIn("warning", self.run_file(SHOP, self.server.url()).stderr)
        result = self.run_file(SHOP.replace("to: product, ", ""), self.server.url(), "--fresh")
        self.assertIn("add `to: product`", result.stderr)

    def test_one_sitemap_feeds_two_kinds_of_page(self):
        self.server.fallback = page()
        self.server.routes["/sitemap.xml"] = Reply(
            "".join(f"{self.server.url(path)}\n" for path in ("/p/1", "/blog/1", "/x")),
            content_type="text/plain")
        self.server.routes["/robots.txt"] = Reply(status=404)
        self.run_file("""
            pages:
              map: {sitemap: [{allow: /p/, to: p}, {allow: /blog/, to: b}]}
              p: {items: {table: p, fields: {url: "page:url"}}}
              b: {items: {table: b, fields: {url: "page:url"}}}
            """, self.server.url())
        self.assertEqual(self.rows("SELECT p.url, b.url FROM p, b"),
                         [(self.server.url("/p/1"), self.server.url("/blog/1"))])
        self.assertEqual(self.server.hits("/x"), 0)


class Paging(FileTest):
    def page_through(self, start, paging, answer):
        self.server.forget()
        self.server.routes["/api"] = answer
        self.run_file(f"""
            start: {start}
            pages: {{a: {{items: {{table: t, each: "json:/r"}}, next: {paging}}}}}
            """, "--fresh")
        return self.column("SELECT value FROM t ORDER BY 1")

    def test_numbers_end_at_an_empty_page_a_404_or_a_repeat(self):
        for end in json_reply({"r": []}), Reply(status=404), json_reply({"r": [3], "page": 9}):
            def answer(request, end=end):
                number = int(request.query.get("p", 1))
                return json_reply({"r": [number]}) if number <= 3 else end

            self.assertEqual(self.page_through("SITE/api", "{parameter: p}", answer), [1, 2, 3])
            self.assertEqual((self.server.hits("/api"), self.errors()), (4, []))

    def test_a_parameter_that_the_site_ignores_is_reported(self):
        same = json_reply({"r": [1]})
        self.assertEqual(self.page_through("SITE/api", "{parameter: p}", same), [1])
        self.assertIn('does the site read "p"', self.errors()[0])

    def test_an_offset_in_a_form_keeps_the_other_fields_and_headers(self):
        def answer(request):
            sound = request.form["q"] == "a b" and request.header("x-k") == "v"
            return json_reply({"r": list(range(5))[int(request.form.get("from", 0)):][:2 * sound]})

        self.assertEqual(self.page_through("{url: SITE/api, form: {q: a b}, headers: {X-K: v}}",
                                           "{form: from, step: 2}", answer), list(range(5)))

    def test_a_number_in_json_goes_on_past_an_empty_page_while_there_is_more(self):
        def answer(request):
            other, number = json.loads(request.body)["at"]
            return json_reply({"r": [number + other] * (number != 1), "more": number < 2})

        self.assertEqual(self.page_through("{url: SITE/api, json: {at: [0, 0]}}",
                                           "{json: /at/1, while: json:/more}", answer), [0, 2])

    def test_a_cursor_is_sent_as_it_came(self):
        after = {None: "a+/=&b", "a+/=&b": 7, "7": None}
        self.assertEqual(self.page_through(
            "SITE/api", "{parameter: c, cursor: json:/c}",
            lambda request: json_reply({"r": [1], "c": after[request.query.get("c")]})), [1] * 3)


class Cursors(FileTest):
    def read(self, keys, **options):
        return self.run_file("""
            start: SITE/api
            pages:
              a:
                items: {table: t, each: "json:/all", fields: {n: "json:/n"}}
                next: {%s}
            """ % keys, "--fresh", **options)

    @staticmethod
    def answer(request):
        n = int(request.query.get("c", 0))
        return json_reply({"all": [{"n": n}], "next": n + 1 if n < 2 else None, "more": n < 2})

    def test_a_misspelling_that_ends_the_pages_is_reported(self):
        self.server.routes["/api"] = self.answer
        for keys, warning in [
            ("parameter: c, cursor: json:/nxt", "`cursor: json:/nxt` finds nothing"),
            ("parameter: c, cursor: json:/nxt, while: json:/more", "the pages end early"),
            ("parameter: c, cursor: json:/next, while: json:/mor", "`while: json:/mor` finds"),
            ("parameter: c, while: json:/mor", "`while: json:/mor` finds"),
            ("parameter: after, cursor: json:/next", 'does the site read "after"?'),
        ]:
            with self.subTest(keys):
                self.assertIn(warning, self.read(keys).stderr)
                self.assertEqual(self.column("SELECT n FROM t"), [0])
        self.assertNotIn("warning", self.read("parameter: c, cursor: json:/next").stderr)
        self.assertEqual(self.count("t"), 3)

    def test_a_cursor_that_stands_still_is_reported(self):
        self.server.routes["/api"] = lambda request: json_reply(
            {"all": [{"n": len(request.query)}], "next": "same"})
        self.assertIn("gave back the cursor", self.read("parameter: c, cursor: json:/next").stderr)
        self.assertEqual(self.count("t"), 2)

    def test_an_error_with_the_status_200_is_not_the_last_page(self):
        for keys in "cursor: json:/next", "first: 0, while: json:/more":
            with self.subTest(keys):
                self.server.routes["/api"] = lambda request: (
                    json_reply({"errors": ["slow down"]}) if request.query
                    else self.answer(request))
                self.read("parameter: c, " + keys)
                self.assertIn("slow down", self.errors()[0])
                self.server.routes["/api"] = self.answer
                self.creel("retry", self.db)
                self.creel("resume", self.db)
                self.assertEqual(self.column("SELECT n FROM t ORDER BY 1"), [0, 1, 2])


class Login(FileTest):
    TEXT = """
        arguments: {password: {secret: true}}
        login: {fields: {pw: "${password}"}, check: .out}
        start: SITE/a
        pages: {a: {follow: a, items: {table: t, fields: {name: h1}}}}
        """

    def setUp(self):
        super().setUp()
        self.session = 1
        self.server.routes.update({"/login": self.log_in, "/a": self.private, "/b": self.private})

    def log_in(self, request):
        if request.form == {"token": "t", "pw": "open-sesame"}:
            return Reply("<p class=out>", headers={"Set-Cookie": f"s={self.session}"})
        return ("<form method=post><input type=hidden name=token value=t>"
                "<input type=password name=pw></form>")

    def private(self, request):
        if request.header("cookie") != f"s={self.session}":
            return redirect("/login")
        return f"<p class=out><h1>{request.path}</h1><a href=/b>b</a>"

    def start_with(self, password, text=TEXT, **options):
        return self.run_file(text, "--secret", "password=W", env={"W": password}, **options)

    def resume(self):
        self.creel("resume", self.db, "-smax_pages=0", "--secret=password=W",
                   env={"W": "open-sesame"})

    def test_each_run_logs_in_and_the_password_is_not_stored(self):
        self.start_with("open-sesame", max_pages=1)
        self.session += 1
        self.resume()
        self.assertEqual(self.column("SELECT name FROM t ORDER BY 1"), ["/a", "/b"])
        for path in self.folder.glob("test.db*"):
            self.assertNotIn(b"open-sesame", path.read_bytes())

    def test_a_session_that_is_still_good_is_kept(self):
        self.start_with("open-sesame", max_pages=1)
        self.server.forget()
        self.resume()
        self.assertEqual((self.count("t"), self.server.hits("/login")), (2, 0))

    def test_a_refusal_fails_the_run_and_gives_the_likely_cause(self):
        self.assertIn("password right?", self.start_with("wrong-word", status=1).stderr)
        self.assertIn('no field named "pass"',
                      self.start_with("open-sesame", self.TEXT.replace("pw:", "pass:"),
                                      status=1).stderr)
        self.assertFalse(self.db.exists())

    def test_another_form_with_a_password_is_a_page(self):
        self.server.routes["/b"] = "<h1>/b</h1><form><input type=password name=new></form>"
        self.start_with("open-sesame")
        self.assertEqual(self.column("SELECT name FROM t ORDER BY 1"), ["/a", "/b"])

    def test_a_count_of_zero_does_not_pass_the_check(self):
        text = self.TEXT.replace("check: .out", "check: 'count(//p)'")
        self.assertIn("the login failed", self.start_with("wrong", text, status=1).stderr)

    def test_a_saved_page_needs_no_login_and_no_browser(self):
        path = self.file(self.TEXT.replace("SITE/a", "{url: SITE/a, render_steps: {wait: .never}}"))
        said = self.creel("parse", path, self.write("a.html", "<h1>Saved</h1>"), "-sbrowser=/none")
        self.assertIn('name: "Saved"', said.stdout)


class Commands(FileTest):
    def setUp(self):
        super().setUp()
        self.server.routes.update(shop_routes())

    def test_a_killed_crawl_resumes_with_the_file_as_it_has_been_edited(self):
        gate = threading.Event()
        self.addCleanup(gate.set)
        self.server.routes["/p/4"] = lambda request: gate.wait(60) and page("<h1>p4</h1>")
        running = self.start_spider(self.file(SHOP), self.server.url())
        self.wait_until(lambda: self.count("product") == 5, "five products")
        running.kill()
        gate.set()
        self.file(SHOP.replace("to: product", "to: item").replace("  product:", "  item:"))
        self.assertIn("put it back in `pages`", self.creel("resume", self.db, status=1).stderr)
        self.file(SHOP.replace("name: h1", "name: h1, added: h1"))
        self.creel("resume", self.db)
        self.assertEqual(self.rows(STORED), PRODUCTS)
        self.assertEqual(self.column("SELECT added FROM product WHERE added NOTNULL"), ["p4"])

    def test_again_replay_parse_bench_and_settings(self):
        path = self.file(f"start: SITE/\nsettings: {{max_redirects: 3}}{SHOP}")
        self.run_spider(path, store_bodies=True)
        self.creel("resume", self.db, "--again")
        self.assertEqual(self.server.hits("/p/0"), 2)
        self.creel("replay", self.db, path)
        self.assertEqual(self.server.hits("/p/0"), 2)
        self.assertEqual(self.rows(STORED, db=self.folder / "mine-replay.db"), PRODUCTS)
        url = self.server.url("/p/1")
        self.assertIn('name: "p1"\n  label: "x"',
                      self.creel("parse", path, url, "-c", "product", "--meta=label=x").stdout)
        self.assertIn("list, product", self.creel("parse", path, url, "-cz", status=2).stderr)
        self.assertIn("max_redirects = 3", self.creel("settings", path, "--changed").stdout)
        self.server.forget()
        self.creel("bench", path, "--runs=1", *self.flags()[2:])
        self.assertEqual(self.server.hits("/p/0"), 1)

    def test_a_plugin_adds_stages(self):
        plugin = self.spider("""static creel_deferred *mark(creel_stage *self, creel_item *item)
            { creel_item_set_int(item, "marked", 1); return creel_pass(); }
            CREEL_PROCESSOR(.name = "mark", .item = mark);""")
        self.run_file(SHOP, self.server.url(), "--plugin", plugin)
        self.assertEqual(self.value("SELECT sum(marked) FROM product"), 6)

    def test_each_template_of_new_runs_as_it_is(self):
        self.server.routes.update({
            "/api": json_reply({"results": [{"id": 1}]}),
            "/map": Reply(self.server.url("/p/1"), content_type="text/plain"),
            "/in": ["<form method=post><input name=password type=password></form>",
                    "<a href=/logout>Out</a>"]})
        for template, path, table, rows in [
                ("basic", "/?a={1}", "page", 9), ("rules", "/", "page", 7),
                ("api", "/api", "record", 1), ("sitemap", "/map", "page", 1),
                ("login", "/in", "page", 1)]:
            with self.subTest(template):
                name = f"{template}: #1.yaml"
                self.creel("new", name, self.server.url(path), "--template", template)
                self.run_spider(self.folder / name, "--fresh", "-auser=a", "--secret=password=PATH")
                self.assertEqual(self.count(table), rows)
        schema = json.loads((self.folder / "spider.schema.json").read_text())
        self.assertEqual(schema["required"], ["pages"])


class Flags(FileTest):
    def test_follow_takes_only_those_links(self):
        self.server.routes.update(shop_routes())
        self.crawl(self.server.url(), "--follow", "nav", "--follow", "//li[1]/a/@href")
        self.assertCountEqual(self.server.targets(), ["/", "/more", "/p/0", "/p/3"])

    def test_a_column_of_the_list_reaches_every_page_of_its_site(self):
        self.server.routes.update({"/": page(links=["/a"]), "/a": page(links=["/b"]), "/b": page()})
        self.write("list.csv", f"company_id,url\n007,{self.server.url('/', 'a.test')}\n"
                               f"1.10,{self.server.url('/', 'b.test')}\n")
        self.crawl("--urls", "list.csv", "--field", "id=carried:company_id",
                   resolve=resolve("a.test", "b.test"))
        self.assertEqual(self.column("SELECT id FROM page ORDER BY url"),
                         ["007"] * 3 + ["1.10"] * 3)

    def test_the_arguments_and_callbacks_that_crawl_files_hold_keep_their_names(self):
        self.server.routes.update(shop_routes())
        self.server.routes["/robots.txt"] = Reply(f"Sitemap: {self.server.url('/map')}",
                                                  content_type="text/plain")
        self.server.routes["/map"] = Reply(self.server.url("/more"), content_type="text/plain")
        words = ["-aeach=li", "-aitem=t", "-afield=a=b\nn:int=b", "-adeny=x\ny", "-afollow=false"]
        for spider, rows, callbacks in [("site", 3, ["page"]),
                                        ("sitemap", 6, ["start", "robots", "sitemap", "page"])]:
            self.creel("run", spider, self.server.url(), *words, "--fresh", *self.flags())
            self.assertEqual(self.count("t", "a = 'label ' || n"), rows)
            self.assertEqual(self.column("SELECT callback FROM creel_requests ORDER BY depth"),
                             callbacks)

    def tables(self):
        names = self.column("SELECT name FROM sqlite_master WHERE name IN ('page', 'item', 't')")
        columns = {name: self.column(f"SELECT name FROM pragma_table_info('{name}') "
                                     "WHERE substr(name, 1, 1) != '_'") for name in names}
        return {name: (each, sorted(self.rows(f"SELECT {', '.join(each)} FROM {name}"), key=repr))
                for name, each in columns.items()}

    def test_the_printed_spider_stores_the_same_rows(self):
        self.server.routes.update(shop_routes())
        self.server.routes["/sitemap.xml"] = Reply(self.server.url("/p/1"),
                                                   content_type="text/plain")
        for flags in [[], ["--no-follow", "--each=li"], ["--sitemap", "--field=title=h1"],
                      ["--depth=1", "--deny=p/[12]", "--deny", ": #", "--field=no=#x, h1"],
                      ["--follow=nav", "--item=t", "--field=u:url:list=li a", "--field=n:int=b"]]:
            with self.subTest(flags):
                self.crawl(self.server.url(), *flags, "--fresh")
                expected = self.tables()
                self.server.forget()
                printed = self.crawl(self.server.url(), *flags, "--print-spider").stdout
                self.assertEqual(self.server.requests, [])
                self.creel("run", self.write("a.yaml", printed), "--db", self.db, "--fresh")
                self.assertEqual(self.tables(), expected)
                self.assertTrue(expected["page"][1])

    def test_the_printed_spider_finishes_the_flags_crawl_and_holds_no_secret(self):
        self.server.routes.update(shop_routes())
        self.crawl(self.server.url(), max_pages=2)
        printed = self.crawl(self.server.url(), "--print-spider", http_password="sesame").stdout
        self.assertNotIn("sesame", printed)
        self.run_file(printed)
        self.assertEqual((self.count("page"), self.server.hits("/")), (8, 1))


class Workers(FleetTest):
    def test_workers_share_a_spider_files_crawl(self):
        self.start_redis()
        self.server.routes.update(shop_routes())
        path = self.write("shop.yaml", f"start: {self.server.url()}{SHOP}")
        for worker in [self.worker(name, spider=path) for name in ("one", "two")]:
            worker.wait()
        self.merge("one", "two")
        self.assertEqual(self.rows(STORED), PRODUCTS)
