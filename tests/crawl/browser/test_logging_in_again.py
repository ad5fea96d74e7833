"""A spider file's login on a site whose scripts send a stranger to the login page."""

from support.rendering import RenderTest, app
from support.server import Reply, page, redirect

FORM = "<form method=post action=/login><input type=password name=pw></form>"
SHELL = app("""const text = await get('/data' + location.pathname);
    if (text) document.body.innerHTML = text; else location = '/login';""")


class Scripts(RenderTest):
    def log_in(self, request):
        if request.method == "GET":
            return redirect("/home") if self.left else FORM
        self.logins, self.left = self.logins + 1, 1
        return Reply("<p class=out>")

    def data(self, request):
        if not self.left:
            return Reply(status=401)
        self.left -= 1
        number = int(request.path.rpartition("/")[2])
        return page(f"<p class=out><h1>{number}</h1>", links=[f"/{min(number + 1, 3)}"])

    def test_each_session_that_ends_is_renewed(self):
        self.logins = self.left = 0
        self.server.routes.update({"/login": self.log_in, "/home": "<p class=out><h1>Home</h1>"})
        for number in 1, 2, 3:
            self.server.routes.update({f"/{number}": SHELL, f"/data/{number}": self.data})
        self.run_spider(self.write("mine.yaml", f"""
            login: {{url: /login, fields: {{pw: sesame}}, check: .out}}
            start: {self.server.url("/1")}
            pages: {{a: {{follow: a, items: {{table: t, fields: {{name: h1}}}}}}}}
            """), render="always")
        self.assertEqual(self.column("SELECT name FROM t ORDER BY 1"), ["1", "2", "3"])
        self.assertEqual(self.logins, 3)
