"""Steps, by the examples of docs/rendering.md."""

import json
import re
import shlex

from support.harness import ROOT
from support.rendering import RenderTest, app
from support.server import Reply, json_reply, redirect

PASSWORD = 'a "long" password'


class Steps(RenderTest):
    def run_example(self, marker, **options):
        """Runs the manual's command that holds `marker`, against the test's server."""
        manual = (ROOT / "docs/rendering.md").read_text().replace("\\\n", "")
        (line,) = [line for line in re.findall(r"^creel .*", manual, re.M) if marker in line]
        words = shlex.split(line.replace("https://example.com", self.server.url("")))
        return self.creel(*words[1:], "--db", self.db, "-s", "render_tabs=1", **options)

    def serve_shop_with_login(self):
        def log_in(request):
            if request.form != {"user": "ann", "password": PASSWORD}:
                return Reply("Wrong", 403)
            return Reply("", 303, {"Location": "/account", "Set-Cookie": "s=1; HttpOnly"})

        def private(reply):
            return lambda asked: reply(asked) if asked.header("Cookie") else redirect("/login")

        self.server.routes.update({
            "/login": app("""document.body.innerHTML = `<form method=post action=/session>
                <input id=user name=user value=old><input id=password name=password type=password>
                <button>Log in</button></form>`"""),
            "/session": log_in,
            "/account": private(lambda _: app(
                "document.body.innerHTML = '<a class=account href=orders>Orders</a>'")),
            "/orders": private(lambda _: app("""
                let page = 0;
                const older = document.querySelector('.older');
                older.onclick = async () => {
                    show(await get(`/api/orders?page=${++page}`));
                    older.hidden = page === 3;
                };
                older.click();""", "<title>Orders</title><button class=older>Older</button>")),
            "/api/orders": private(lambda request: json_reply(
                {"orders": [{"id": "</script>" + request.query["page"]}]}))})

    def test_a_login_by_flags(self):
        self.serve_shop_with_login()
        result = self.run_example("--start-step", env={"PASSWORD": PASSWORD})
        self.assertEqual(self.column("SELECT url FROM page"), self.urls("/account", "/orders"))
        self.assertEqual(self.server.hits("/session"), 1)
        self.assertNotIn(b"long", self.db.read_bytes() + result.stderr.encode())

    def test_a_login_and_an_apis_answers_in_c(self):
        self.serve_shop_with_login()
        self.run_spider(ROOT / "docs/examples/render_login.c", self.server.url("/login"), "-a",
                        "user=ann", "--secret", "password=PASSWORD", env={"PASSWORD": PASSWORD})
        self.assertEqual(self.column("SELECT id FROM purchase"),
                         ["</script>1", "</script>2", "</script>3"])

    def test_an_endless_list(self):
        self.server.routes.update({
            "/api": lambda request: "" if int(request.query["n"]) > 4 else
            f"<article style=height:2000px><h2>{request.query['n']}</h2></article>",
            "/feed": app("""let n = 0;
                new IntersectionObserver(async ([{isIntersecting}]) => {
                    if (isIntersecting) list.innerHTML += await get(`/api?n=${++n}`);
                }).observe(end);""", "<div id=list></div><p id=end>End")})
        self.run_example("--step scroll")
        self.assertEqual(self.column("SELECT title FROM post"), ["1", "2", "3", "4"])

    def test_the_other_steps(self):
        self.server.routes["/"] = app("""
            size.onchange = () => show(size.value);
            onkeydown = (event) => show(event.key);
            covered.onclick = () => show('clicked');
            more.onclick = () => show('more');""", """<img src=/logo>
            <select id=size><option>Small<option value=L>Large</select>
            <button id=covered>a</button><button id=more>b</button>
            <div style='position: fixed; inset: 0'>A banner</div>""")
        steps = ["select [id=size]=Large", "press Escape", "click #covered", "more #more=2",
                 "script Promise.resolve({sum: 1 + 1})", "screenshot shots/", "pdf page.pdf"]
        result = self.creel("select", self.server.url(), "h1", "script[data-creel=script]",
                            "meta[data-creel]::attr(content)", "--json",
                            *(word for step in steps for word in ("--step", step)))
        headings, values, (picture, document) = json.loads(result.stdout).values()
        self.assertEqual(headings, ["L", "Escape", "clicked", "more", "more"])
        self.assertEqual(values, ['{"sum":2}'])
        self.assertEqual((self.folder / picture).read_bytes()[:4], b"\x89PNG")
        self.assertEqual(document, "page.pdf")
        self.assertEqual((self.folder / document).read_bytes()[:4], b"%PDF")
        self.assertEqual(self.server.hits("/logo"), 1)
