"""Runs the queries of docs/cookbook.md, as printed, on the crawl that the page describes."""

import json
import re
import shlex

from support.harness import QUICK, ROOT, CrawlTest, resolve, setting_flags
from support.server import Reply, page, redirect

COOKBOOK = (ROOT / "docs/cookbook.md").read_text()


def product(sku, price, brand, more=""):
    return page(f'<p class=sku>{sku}<p class=price>${price}<p class=brand>{brand}</p>{more}')


class Cookbook(CrawlTest):
    def crawl_twice(self):
        routes, origin = self.server.routes, self.server.url("")
        links = ["/pan", "/pot", "/lid", "/missing", "/old", "/moved", "/about", "/about-copy"]
        routes.update({
            "/": page(links=links + ["/cup"]),
            "/pan": product("007", "20.00", "Acme", "<ul class=colours><li>red<li>blue</ul>"),
            "/pot": product("008", "35.50", "Zenith", "<img src=pot.png><img alt=x src=b.png>"),
            "/lid": product("009", "4.00", "Acme", '<a href="/lost">manual</a>'
                                                   '<a href="/missing">spares</a>'),
            "/cup": product("010", "2.00", "Acme"),
            "/old": redirect("/older", 301), "/older": redirect("/oldest"), "/oldest": "<p>end",
            "/moved": redirect("/here"), "/here": "<p>here",
            "/about": "<p>about", "/about-copy": "<p>about",
            "/lost": Reply(status=410), "/missing": Reply(status=404),
        })
        slow = self.serve()
        slow.routes["/"] = Reply("<p>slow", delay=0.5)
        shown = re.search(r"```sh\n(.*?)```", COOKBOOK, re.S)[1].replace("\\\n", "")
        words = shlex.split(shown.replace("https://shop.example", origin))[1:]
        words += [slow.url().replace("127.0.0.1", "slow.test"),
                  *setting_flags({**QUICK, "resolve": resolve("slow.test")})]
        self.creel(*words)
        routes.update({
            "/": page(links=links + ["/jar"]),
            "/pan": product("007", "17.25", "Acme", "<ul class=colours><li>red<li>blue</ul>"),
            "/jar": product("011", "3.00", "Nadir"),
        })
        self.creel(*words)

    def answers(self, section):
        outputs = [self.creel("sql", "shop.db", "--format", "json", stdin=query).stdout
                   for query in re.findall(r"```sql\n(.*?)```", section, re.S)]
        return [[tuple(row.values()) for row in json.loads(text.replace(self.server.url(""), ""))]
                for text in outputs]

    def test_every_query_gives_the_right_answer(self):
        self.crawl_twice()
        found = {section.partition("\n")[0]: self.answers(section)
                 for section in COOKBOOK.split("\n## ")[1:]}

        [[(copies, urls)]] = found.pop("Duplicate content")
        self.assertEqual((copies, sorted(json.loads(urls))), (2, ["/about", "/about-copy"]))
        [hosts] = found.pop("Slowest hosts")
        self.assertEqual({(row[0].partition(":")[0], row[1]) for row in hosts},
                         {("slow.test", 1), ("127.0.0.1", 11)})
        self.assertGreaterEqual(hosts[0][2], max(hosts[1][2], 0.5))
        self.assertEqual(found, {
            "Broken links with their sources": [
                [("/lost", 410, "/lid", "manual"), ("/missing", 404, "/", "/missing"),
                 ("/missing", 404, "/lid", "spares")],
                [("/lost", 410, "/lid"), ("/missing", 404, "/")]],
            "Redirect chains": [[(2, "/old -301-> /older -302-> /oldest")]],
            "A forgotten field": [[("007", "Acme", '["red","blue"]'), ("008", "Zenith", "[]"),
                                   ("009", "Acme", "[]"), ("011", "Nadir", "[]")]],
            "Prices that changed since the last pass": [[("007", 20.0, 17.25, -2.75)]],
            "Pages that are new, changed or gone": [
                [("changed", "/"), ("changed", "/pan"), ("gone", "/cup"), ("new", "/jar")]],
            "Images without a description": [[("/pot", "/pot.png")]],
        })
