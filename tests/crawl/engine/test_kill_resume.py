"""kill -9 at any moment, and a full disk, leave a crawl that ends as an unbroken one does."""

import random
import time
from collections import Counter

from support.harness import CREEL, CrawlTest
from support.server import Reply, page

TALLY = r"""
static void product(creel_response *res)
{
    creel_crawl *crawl = creel_response_crawl(res);
    creel_item *item = creel_emit(res, "product");
    const char *number = creel_regex(creel_response_url(res), "(\\d+)$");

    creel_item_set_text(item, "key", creel_response_url(res));
    creel_item_set_text(item, "seen_as", creel_css_text(creel_html(res), "title"));
    creel_item_set_text(item, creel_format("column %c", *number), number);
    creel_item_set_text(creel_emit(res, creel_format("table %c", *number)), "key",
                        creel_regex(number, ".$"));
    creel_state_add(crawl, "products", 1);
    creel_stats_add(crawl, "products", 1);
}

static void list(creel_response *res)
{
    creel_follow_css(res, "a[href^='/p']", product);
    creel_follow_css(res, "a[href^='/l']", list);
}

static void idle(creel_crawl *crawl)
{
    creel_log(CREEL_WARNING, "products=%s.", creel_value_text(creel_state(crawl, "products")));
}

CREEL_SPIDER(.name = "tally", .callbacks = CREEL_CALLBACKS(list, product), .parallel = true,
             .idle = idle, .settings = CREEL_LIST("unique=key", "retry_wait=20ms"));
"""
LISTS, PER_LIST = 20, 20
TABLES = ["product"] + [f"table {n}" for n in range(10)]


class Resuming(CrawlTest):
    def setUp(self):
        super().setUp()
        self.url = self.server.url("/l0")
        self.server.fallback = self.answer

    def answer(self, request):
        number = int(request.path[2:])
        if request.path.startswith("/l"):
            links = [f"/p{number * PER_LIST + n}" for n in range(PER_LIST)]
            reply = page(links=links + [f"/l{n}" for n in (number + 1, 0) if n < LISTS])
            reply.headers = {"Set-Cookie": "visitor=known"} if number == 0 else {}
            return reply
        if number % 97 == 5:
            return Reply(status=408)  # after a 5xx, a probe would ask for a settled page again
        return Reply(f"<title>{request.header('Cookie')}</title>", delay=0.02)

    def results(self):
        self.assertEqual(self.column("PRAGMA integrity_check"), ["ok"])
        found = {"stats": {name: value for name, value in self.stats().items()
                           if not name.startswith("downloads")}}
        found["requests"] = self.rows(
            "SELECT url, state, status, attempts FROM creel_requests ORDER BY url")
        for table in TABLES:
            names = self.column("SELECT name FROM pragma_table_info(?) ORDER BY name", table)
            columns = ", ".join(f'"{name}"' for name in names if not name.startswith("_"))
            found[table] = self.rows(f'SELECT {columns} FROM "{table}" ORDER BY key')
        return found

    def unbroken(self):
        self.assertIn("products=395.", self.run_spider(TALLY, self.url, retries=2).stderr)
        expected = self.results()
        self.assertEqual(self.column("SELECT DISTINCT seen_as FROM product"), ["visitor=known"])
        self.assertEqual(expected["stats"]["retries"], 10)
        self.assertEqual(len(self.server.requests), LISTS + LISTS * PER_LIST + 10)
        self.db = self.folder / "broken.db"
        self.server.forget()
        return expected

    def settled(self):
        """The paths that are committed, and so must not be asked for again."""
        if not self.count("creel_requests"):
            return set()
        return {path for path, state in self.states().items() if state != "pending"}

    def test_kills_at_seeded_moments(self):
        expected, moments = self.unbroken(), random.Random(7)
        for kill in range(30):
            settled = self.settled() if kill >= 15 else set()
            self.server.forget()
            running = self.start_spider(TALLY, self.url, retries=2)
            if kill < 15:  # while it starts, and makes its file
                time.sleep(moments.uniform(0, 0.03))
            else:
                requests = moments.randint(1, 70)
                self.wait_until(lambda: len(self.server.requests) >= requests or not running.alive)
            running.kill()
            self.assertEqual(settled & set(self.server.targets()), set())
        self.run_spider(TALLY, self.url, retries=2)
        self.assertEqual(self.results(), expected)
        self.assertGreater(self.count("creel_runs", "ending IS NULL"), 5)

    def test_state_and_cookies_agree_after_a_kill(self):
        expected = self.unbroken()
        running = self.start_spider(TALLY, self.url, retries=2)
        self.wait_until(lambda: self.count("product") > 50)
        running.kill()
        self.assertIn("products=395.", self.creel("resume", self.db).stderr)
        self.assertEqual(self.results(), expected)
        self.assertEqual(Counter(self.server.targets())["/l0"], 1)

    def test_a_full_disk_stops_it_and_loses_nothing(self):
        expected = self.unbroken()
        words = ["run", self.spider(TALLY), *self.flags(retries=2), self.url]
        for kilobytes in (1, 40, 200, 400):
            limited = ("prlimit", f"--fsize={kilobytes * 1024}", CREEL)
            result = self.creel(*words, status=1, program=limited)
            self.assertRegex(result.stderr, r"error: .*broken\.db.*(full|too large|I/O)")
        self.creel(*words)
        self.assertEqual(self.results(), expected)
