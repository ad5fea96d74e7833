"""Pages that scripts draw: when they are ready, and what the callback gets."""

from support.harness import CrawlTest, resolve
from support.rendering import RenderTest, app
from support.server import Reply, page, redirect

H1 = ["--no-follow", "--field", "h1=h1"]


class Drawing(RenderTest):
    def test_pages_are_read_when_they_have_settled(self):
        expected = {"/timer": "late", "/polls": "polled", "/chain": "abc", "/clock": "ticking",
                    "/shadow": "in shade, slotted", "/alert": "dismissed", "/latin": "café",
                    "/storage": "null", "/storage?again": "null", "/missing": "gone"}
        self.server.routes.update({
            "/timer": app("setTimeout(() => show('late'), 300)", "Some text"),
            "/polls": app("""setInterval(() => get('/beat'), 30);
                (async () => { for (;;) { await get('/beat?2'); await sleep(40) } })();
                show(await get('/slow'))""", "Some text"),
            "/chain": app("show(await get('/a') + await get('/b') + await get('/c'))", "Some text"),
            "/clock": app("""show('ticking');
                setInterval(() => time.textContent = Date.now(), 20)""", "<p id=time>"),
            "/shadow": app("""host.attachShadow({mode: 'open'}).innerHTML =
                '<h1>in shade, <slot></slot></h1>'""", "<div id=host>slotted</div>"),
            "/alert": app("alert('a'); confirm('b'); show('dismissed')"),
            "/latin": Reply(app("show('café')").body.encode("latin-1"),
                            content_type="text/html; charset=latin1"),
            "/storage": app("show(`${sessionStorage.getItem('k')}`); sessionStorage.k = 1"),
            "/missing": Reply(app("show('gone')").body, status=404, headers={"X-Id": "7"}),
            "/beat": "", "/slow": Reply("polled", delay=0.3), "/a": "a", "/b": "b", "/c": "c"})
        result = self.crawl(*self.urls(*expected), *H1, "--field", "id=page:header/X-Id",
                            render="always", render_tabs=1, allow_status=404)
        self.assertEqual(self.headings(), expected)
        self.assertEqual(self.rows("SELECT id, status FROM page WHERE id"), [("7", 404)])
        self.assertEqual(self.count("creel_errors"), 0)
        self.assertEqual(self.server.hits("/timer"), 1)
        self.assertIn("Rendered: 10 pages, 100%", result.stderr)
        self.assertEqual(self.profiles(), [])
        self.wait_until(lambda: not self.browser_processes())

    def test_data_is_waited_for_when_it_is_slow_or_asked_for_late(self):
        self.server.routes.update({
            "/slow": app("show(await get('/report'))", "Some text"),
            "/late": app("""let ticks = 0;
                setInterval(async () => ++ticks == 3 && show(await get('/data')), 10)""", "Text"),
            "/report": Reply("slow", delay=6.5), "/data": Reply("late", delay=1)})
        self.crawl(*self.urls("/slow", "/late"), *H1, render="always", timeout=60)
        self.assertEqual(self.headings(), {"/slow": "slow", "/late": "late"})
        self.assertEqual(self.count("creel_errors"), 0)

    def test_a_page_that_leads_elsewhere_never_gives_the_previous_one(self):
        file = Reply("x", headers={"Content-Disposition": "attachment"})
        self.server.routes.update({
            "/first": app("show('first')"), "/204": Reply(status=204), "/file": file,
            "/to-204": app("location = '/204'; show('stayed')"),
            "/to-file": app("location = '/file'; show('stayed too')"),
            "/moves": app("location = '/hop'"), "/hop": redirect("/end"),
            "/end": app("show('arrived')"), "/away-end": app("show('away')"),
            "/away": app(f"location = '{self.server.url('/away-end', 'other.test')}'"),
            "/back": app("history.back(); show('nowhere')"),
            "/circle": app("location.reload()"),
            "/to-secret": app("location = '/secret'"),
            "/robots.txt": Reply("User-agent: *\nDisallow: /secret", content_type="text/plain")})
        self.crawl(*self.urls("/first", "/back", "/204", "/file", "/to-204", "/to-file", "/moves",
                              "/away", "/circle", "/to-secret"), *H1, "--field", "at=page:url",
                   robots=True, concurrency=1,
                   render="always", render_tabs=1, max_redirects=3, resolve=resolve("other.test"))
        self.assertEqual({path: text for path, text in self.headings().items() if text},
                         {"/first": "first", "/to-204": "stayed", "/to-file": "stayed too",
                          "/moves": "arrived", "/away": "away", "/back": "nowhere"})
        self.assertEqual(self.value("SELECT at FROM page WHERE h1 = 'arrived'"),
                         self.server.url("/end"))
        self.assertEqual((self.server.hits("/end"), self.server.hits("/secret")), (1, 0))
        self.assertEqual(list(self.errors()), ["/circle"])
        self.assertIn("more than 3 redirects", self.errors()["/circle"])
        self.assertEqual(self.states()["/to-secret"], "skipped")

    def test_links_stored_bodies_replay_and_a_later_pass(self):
        self.server.routes.update({
            "/": app("document.body.innerHTML = '<main><a href=/next>next</a>'"),
            "/next": lambda asked: Reply(status=304) if asked.header("If-None-Match") else Reply(
                app("document.body.innerHTML = `<main><h1>${await get('/data')}`").body,
                headers={"ETag": '"1"'}),
            "/data": ["old", "new"]})
        settings = {"render": "always", "render_wait": "main", "store_bodies": True,
                    "render_tabs": 1}
        self.crawl(self.server.url(), "--field", "h1=h1", **settings)
        self.creel("replay", self.db, "site", "--db", "replayed.db", "-s", "browser=/absent")
        self.assertEqual(self.column("SELECT h1 FROM page WHERE h1 NOT NULL", db="replayed.db"),
                         ["old"])
        self.crawl(self.server.url(), "--field", "h1=h1", "--again", **settings)
        self.assertEqual(self.column("SELECT h1 FROM page WHERE h1 NOT NULL ORDER BY _pass"),
                         ["old", "new"])


class Auto(RenderTest):
    def test_it_draws_what_needs_it_and_remembers_that(self):
        words = "Plenty of words that were in the page as it was sent. " * 3
        paths = [f"/{kind}/{n}" for n in range(4) for kind in ("blog", "shop", "app", "plain")]
        for path in paths:
            self.server.routes[path] = {
                "blog": page(f"<h1>{path}</h1>{words}<script>window.counted = 1</script>"),
                "shop": app("show(location.pathname)", words),
                "app": app("show(location.pathname)"),
                "plain": page(f"<h1>{path}</h1>")}[path.split("/")[1]]
        words = [*self.urls(*paths), *H1]
        self.crawl(*words, render="auto", render_tabs=1, concurrency=1, max_pages=8)
        result = self.crawl(*words, render="auto", render_tabs=1, max_pages=0)
        self.assertEqual(self.headings(), {path: path for path in paths})
        self.assertEqual((self.stats()["render/samples"], self.stats()["render/pages"]), (3, 9))
        self.assertIn("Rendered: 9 pages, 56%", result.stderr)


class WithoutABrowser(CrawlTest):
    def test_asking_for_one_is_an_error_before_the_file_is_touched(self):
        self.server.routes["/"] = page(title="Kept")
        for words in (["-s", "render=auto"], ["--step", "scroll"]):
            result = self.crawl(self.server.url(), *words, status=1, env={"PATH": "/absent"})
            self.assertIn("chromium-headless-shell", result.stderr)
            self.assertFalse(self.db.exists())
        self.crawl(self.server.url())
        self.crawl(self.server.url(), "--fresh", render="always", browser="/absent", status=1)
        self.assertEqual(self.column("SELECT title FROM page"), ["Kept"])

    def test_one_that_cannot_start_stops_the_crawl_and_loses_nothing(self):
        broken = self.write("broken", "#!/bin/sh\necho 'no libnss3' >&2\n")
        broken.chmod(0o755)
        self.server.routes["/"] = app("show('x')")
        result = self.crawl(self.server.url(), render="always", browser=broken, status=1)
        self.assertIn("no libnss3", result.stderr)
        self.assertEqual(self.states(), {"/": "pending"})

    def test_empty_shells_are_pointed_out(self):
        self.server.routes.update({"/shell": app("show('x')"), "/full": page("Text")})
        self.assertIn("render=auto", self.crawl(self.server.url("/shell")).stderr)
        self.server.routes["/other"] = app("show('y')")
        both = self.crawl(self.server.url("/shell"), self.server.url("/other"), "--fresh")
        self.assertIn("2 of 2 pages", both.stderr)
        self.assertNotIn("render", self.crawl(self.server.url("/full"), "--fresh").stderr)

    def test_bad_settings_and_steps_name_their_fault(self):
        for words, message in (
                (["-s", "render=yes"], "never, always or auto"),
                (["-s", "render_wait=//h1"], "CSS selector"),
                (["-s", "render_block=(ads"], "regular expressions"),
                (["--step", "clik a"], "did you mean click"),
                (["--step", "type #user"], 'either "text" or "arg"'),
                (["--step", "press Entre"], 'no key "Entre"'),
                (["--step", "more a=often"], "whole number"),
                (["-s", 'render_steps=[{"click": "a"}, {"wait": "p", "times": 2}]'], "step 2"),
                (["--step", "type #p={password}", "-s", "browser=true"], '"password"')):
            with self.subTest(words):
                self.assertIn(message, self.crawl(self.server.url(), *words, status=2).stderr)
                self.assertFalse(self.db.exists())
