"""Spider files on sites that want a login or a token for every page."""

import threading

from support.harness import CrawlTest, resolve
from support.server import Reply, json_reply, page, redirect

FORM = "<form method=post action=/login><input type=password name=pw></form>"
PAGES = [f"/p/{n:02}" for n in range(20)]


class Sessions(CrawlTest):
    host = None

    def setUp(self):
        super().setUp()
        self.lock = threading.Lock()
        self.logins, self.left, self.lasts = 0, 0, 6
        self.password, self.links = "open-sesame", PAGES
        self.refusal = redirect("/login")
        self.server.routes.update({"/login": self.log_in, "/welcome": page("<h1>Welcome</h1>"),
                                   "/home": "<p class=out><h1>Home</h1>"})
        self.server.fallback = self.private

    def knows(self, request):
        return self.left > 0 and request.header("cookie") == f"s={self.logins}"

    def log_in(self, request):
        with self.lock:
            if request.form.get("pw") != self.password:
                return redirect("/home") if self.knows(request) else FORM
            self.logins += 1
            self.left = self.lasts
            return Reply("<p class=out>", headers={"Set-Cookie": f"s={self.logins}; Path=/"})

    def private(self, request):
        with self.lock:
            if not self.knows(request):
                return self.refusal
            self.left -= 1
        return page(f"<p class=out><h1>{request.path}</h1>", links=self.links)

    def run_file(self, *words, **options):
        path = self.write("mine.yaml", f"""
            arguments: {{password: {{secret: true}}}}
            login: {{url: /login, fields: {{pw: "${{password}}"}}, check: .out}}
            start: {self.server.url("/", self.host)}
            pages: {{a: {{follow: a, items: {{table: t, fields: {{name: h1}}}}}}}}
            """)
        return self.run_spider(path, "--secret", "password=W", *words, env={"W": "open-sesame"},
                               **{"concurrency": 1, **options})

    def assert_complete(self):
        self.assertEqual(self.column("SELECT name FROM t ORDER BY 1"), ["/", *PAGES])

    def test_it_logs_in_again_however_the_site_turns_a_page_away(self):
        for refusal in [redirect("/login"), Reply(FORM), Reply(status=401), Reply(status=403),
                        Reply(FORM, status=403), redirect("/welcome")]:
            with self.subTest(refusal):
                self.refusal, self.logins, self.left = refusal, 0, 0
                self.run_file("--fresh")
                self.assert_complete()
                self.assertEqual(self.logins, 4)

    def test_pages_that_find_one_session_gone_share_a_login(self):
        self.lasts = 12
        self.run_file(concurrency=8)
        self.assert_complete()
        self.assertEqual(self.logins, 2)

    def test_the_cache_holds_back_neither_the_login_nor_the_page(self):
        self.run_file(cache=True)
        self.assert_complete()

    def test_a_redirect_that_a_login_has_overtaken_is_not_followed(self):
        arrived, renewed = threading.Event(), threading.Event()
        self.addCleanup(renewed.set)

        def late(request):
            arrived.set()
            renewed.wait(60)
            return redirect("/login")

        def expiring(request):
            arrived.wait(60)
            self.left = 0
            return redirect("/login")

        self.links = ["/late", "/expiring"]
        self.server.routes.update({
            "/late": [late, self.private],
            "/expiring": [expiring, lambda request: renewed.set() or self.private(request)]})
        self.run_file(concurrency=2)
        self.assertEqual(self.column("SELECT name FROM t ORDER BY 1"), ["/", "/expiring", "/late"])

    def test_a_login_that_fails_once_is_tried_again(self):
        self.lasts = 12
        self.server.routes["/login"] = [self.log_in] * 4 + [Reply(status=400), self.log_in]
        self.run_file()
        self.assert_complete()
        self.assertEqual([each.method for each in self.server.received("/login")[3:]],
                         ["GET", "POST"] * 2)

    def test_a_login_that_stops_working_leaves_the_pages_queued(self):
        def change_password(request):
            self.password = "another"
            return self.private(request)

        self.server.routes["/"] = change_password
        self.assertIn("logging in again failed", self.run_file(status=1).stderr)
        self.assertEqual(set(self.states().values()), {"done", "pending"})
        self.password = "open-sesame"
        self.run_file()
        self.assert_complete()

    def test_pages_that_no_login_helps_fail_the_run_after_a_few_logins(self):
        for refusal in Reply(status=401), Reply(FORM):
            with self.subTest(refusal):
                self.logins, self.left, self.lasts = 0, 0, 100
                self.server.routes.update(dict.fromkeys(PAGES[5:], refusal), **{"/login": [
                    FORM, self.log_in] * 20})
                self.server.forget()
                said = self.run_file("--fresh", status=1).stderr
                self.assertIn("logging in again did not help some pages (15)", said)
                self.assertIn("  Failed: 15 requests, such as", said)
                self.assertEqual(self.logins, 9)
                self.run_file(status=1)
                for path in PAGES[5:]:
                    del self.server.routes[path]
                self.creel("retry", self.db)
                self.run_file()
                self.assert_complete()

    def test_a_link_that_logs_out_is_named_and_costs_no_other_page(self):
        def log_out(request):
            self.left = 0
            return redirect("/login")

        self.lasts, self.links = 100, ["/logout", *PAGES]
        self.server.routes["/logout"] = log_out
        self.assertIn("/logout; `deny` any link that logs out", self.run_file(status=1).stderr)
        self.assert_complete()
        # The files of earlier versions are judged by these words too.
        self.assertRegex(self.value("SELECT error FROM creel_requests WHERE state = 'failed'"),
                         "^the session has probably ended: ")

    def test_a_refusal_that_is_not_about_the_session_is_an_ordinary_failure(self):
        self.lasts = 100
        self.links = [*PAGES, "/admin", self.server.url("/theirs", "other.test")]
        self.server.routes.update({"/admin": Reply(status=403), "/theirs": Reply(status=401)})
        self.run_file(resolve=resolve("other.test"))
        self.assert_complete()
        self.assertEqual(self.column("SELECT error FROM creel_requests WHERE state = 'failed' "
                                     "ORDER BY 1"), ["HTTP 401", "HTTP 403"])
        self.assertEqual(self.server.hits("/theirs"), 1)

    def test_a_refusal_that_allow_status_lists_calls_for_no_login(self):
        self.lasts, self.links = 100, ["/admin"]

        def expire_once(request):
            if self.logins > 1:
                return self.private(request)
            self.left = 0
            return Reply(status=401)

        self.server.routes["/admin"] = expire_once
        for allowed, logins in ("401", 1), ("404,4XX", 1), ("all", 1), ("403,5xx", 2):
            with self.subTest(allowed):
                self.logins = 0
                self.run_file("--fresh", allow_status=allowed)
                self.assertEqual(self.logins, logins)

    def test_forbidden_pages_do_not_use_up_the_logins_for_good(self):
        self.lasts, self.refusal = 100, Reply(status=403)
        forbidden = [f"/admin/{n}" for n in range(4)]
        self.server.routes.update(dict.fromkeys(forbidden, self.refusal))
        self.links = [*forbidden, "/gate"]

        def gate(request):
            if self.server.hits(forbidden[-1]) < 3 and self.server.hits("/gate") < 50:
                return page(links=[f"/gate?{len(self.server.requests)}"])
            self.left = 0
            return page(links=PAGES)

        self.server.routes["/gate"] = gate
        self.run_file()
        self.assertGreaterEqual(self.count("t", "name LIKE '/p/%'"), len(PAGES) - 2)

    def test_a_page_whose_retries_went_on_other_errors_still_gets_its_login(self):
        def expire(request):
            self.left = 0
            return self.refusal

        self.lasts = 100
        self.server.routes["/"] = [Reply(status=408)] * 5 + [expire, self.private]
        self.run_file(retries=5, retry_wait="1ms")
        self.assert_complete()

    def test_a_neighbour_under_a_public_suffix_is_another_site(self):
        self.lasts, self.host = 100, "shop.co.uk"
        self.links = [*PAGES, self.server.url("/theirs", "other.co.uk")]
        self.server.routes["/theirs"] = Reply(status=401)
        self.run_file(resolve=resolve("shop.co.uk", "other.co.uk"))
        self.assertEqual((self.logins, self.server.hits("/theirs")), (1, 1))

    def test_a_pool_of_sessions_is_refused(self):
        self.assertIn("`login` needs one cookie jar", self.run_file(sessions=4, status=1).stderr)
        self.assertEqual(self.server.requests, [])


class Headers(CrawlTest):
    def run_file(self, pages, *words, path="/", **options):
        file = self.write("mine.yaml", f"""
            arguments: {{token: {{secret: true}}}}
            start:
              url: {self.server.url(path)}
              headers: {{X-Client: "${{token}}", Accept-Language: de, Content-Type: a/b}}
            pages: {pages}
            """)
        return self.run_spider(file, "--secret=token=T", *words, env={"T": "Xq7-token"},
                               resolve=resolve("other.test"), **options)

    def sent(self, name):
        return {each.path: each.header(name) for each in self.server.requests}

    def test_every_kind_of_step_passes_them_on_also_after_a_resume(self):
        self.server.routes.update({"/": page(links=["/a"]), "/a": page(links=["/b"]), "/b": page()})
        for follow in "a", "{deny: x}", "{url: '${a::attr(href)}'}":
            with self.subTest(follow):
                self.server.forget()
                self.run_file(f"{{a: {{follow: {follow}}}}}", "--fresh", max_pages=1)
                for path in self.folder.glob("test.db*"):
                    self.assertNotIn(b"Xq7", path.read_bytes())
                self.run_file(f"{{a: {{follow: {follow}}}}}", max_pages=0)
                self.assertEqual(self.sent("x-client"),
                                 dict.fromkeys(["/", "/a", "/b"], "Xq7-token"))
                self.assertEqual(self.sent("content-type"), {"/": "a/b", "/a": None, "/b": None})

    def test_the_pages_of_a_sitemap_get_them(self):
        self.server.routes.update({"/map": Reply(self.server.url("/a"), content_type="text/plain"),
                                   "/a": page()})
        self.run_file("{m: {sitemap: {to: a}}, a: }", path="/map")
        self.assertEqual(self.sent("x-client")["/a"], "Xq7-token")

    def test_a_steps_own_header_wins(self):
        self.server.routes.update({"/": page(links=["/a"]), "/a": page()})
        self.run_file("{a: {follow: {links: a, headers: {x-client: own}}}}")
        self.assertEqual(self.sent("x-client"), {"/": "Xq7-token", "/a": "own"})

    def test_neither_a_link_nor_a_redirect_takes_them_to_another_site(self):
        self.server.fallback = page()
        self.server.routes.update({
            "/": page(links=[self.server.url("/linked", "other.test"), "/away", "/moved"]),
            "/away": redirect(self.server.url("/there", "other.test")),
            "/moved": redirect("/here")})
        self.run_file("{a: {follow: a}}")
        self.assertEqual({path for path, value in self.sent("x-client").items() if not value},
                         {"/linked", "/there"})
        self.assertEqual(set(self.sent("accept-language").values()), {"de"})

    def test_a_crawl_whose_followed_pages_are_all_refused_fails(self):
        self.server.routes["/"] = json_reply({"next": "/2"})
        for status, ending in (401, 1), (403, 1), (429, 1), (404, 0):
            with self.subTest(status):
                self.server.routes["/2"] = Reply(status=status)
                said = self.run_file("{a: {follow: 'json:/next'}}", "--fresh", status=ending).stderr
                self.assertEqual("the site refused 1, such as" in said, bool(ending))

    def test_one_refusal_among_pages_that_succeed_does_not(self):
        self.server.routes.update({"/": page(links=["/a", "/b"]), "/a": page(),
                                   "/b": Reply(status=403)})
        self.run_file("{a: {follow: a}}")
        self.assertEqual(self.states(), {"/": "done", "/a": "done", "/b": "failed"})

    def test_nor_does_the_only_link_of_several_good_start_pages(self):
        self.server.routes.update({"/": page(links=["/admin"]), "/a": page(),
                                   "/admin": Reply(status=403)})
        self.crawl(self.server.url(), self.server.url("/a"))
        self.assertEqual(self.states(), {"/": "done", "/a": "done", "/admin": "failed"})
