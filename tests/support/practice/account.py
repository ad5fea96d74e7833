"""A login form with a hidden token, and two pages of orders behind it."""

import secrets

from support.practice.pages import layout
from support.server import Reply, Request, Route, redirect

USER, PASSWORD = "ann", "open-sesame"
TOTALS = ["19.90", "250.00", "7.25", "84.10", "42.00"]
PER_PAGE = 3
MENU = '<a href="/orders">Orders</a> <a class="logout" href="/logout">Log out</a>'


def routes() -> dict[str, Route]:
    token = secrets.token_hex(8)
    cookies: set[str] = set()

    def log_in(request: Request) -> Reply:
        if request.form == {"token": token, "username": USER, "password": PASSWORD}:
            cookie = f"session={secrets.token_hex(8)}"
            cookies.add(cookie)
            return Reply(status=303, headers={"Location": "/orders", "Set-Cookie": cookie})
        return layout(
            "Log in",
            ("<p>Wrong name or password.</p>" if request.method == "POST" else "")
            + f'<form method="post"><input type="hidden" name="token" value="{token}">'
            '<label>Name <input name="username"></label> '
            '<label>Password <input name="password" type="password"></label> '
            "<button>Log in</button></form>")

    def log_out(request: Request) -> Reply:
        cookies.difference_update(cookies_of(request))
        return redirect("/login")

    def orders(request: Request) -> Reply:
        if cookies.isdisjoint(cookies_of(request)):
            return redirect("/login")
        rows = [f'<li class="order"><b>{1001 + n}</b> <span class="total">${total}</span></li>'
                for n, total in enumerate(TOTALS)]
        if request.query.get("page") == "2":
            return layout("Your orders", f'<ul>{"".join(rows[PER_PAGE:])}</ul>', menu=MENU)
        older = '<a class="next" href="?page=2">Next</a>'
        return layout("Your orders", f'<ul>{"".join(rows[:PER_PAGE])}</ul>{older}', menu=MENU)

    return {"/login": log_in, "/logout": log_out, "/orders": orders}


def cookies_of(request: Request) -> list[str]:
    return request.headers.get("cookie", "").split("; ")
