"""Exit status 0 can be trusted: what is missing is said, after a kill and on a repeat too."""

import json
import sqlite3
import threading

from support.harness import CrawlTest, resolve
from support.server import Reply, page, redirect

SHOP = r"""
static void product(creel_response *res)
{
    creel_item *item = creel_emit(res, "product");

    if (creel_arg(creel_response_crawl(res), "broken"))
        creel_error("no such layout");
    creel_item_set_text(item, "name", creel_response_title(res));
    creel_item_set_text(item, "price", creel_css_text(creel_html(res), ".price"));
    creel_item_set_text(item, "link", creel_meta_text(creel_response_request(res), "link"));
}

static void list(creel_response *res)
{
    CREEL_EACH(link, creel_links(res, NULL))
        creel_meta_set_text(creel_follow(res, link->url, product), "link", link->text);
}

static void open_shop(creel_crawl *crawl)
{
    const char *gate = creel_arg(crawl, "gate");

    if (gate)
        creel_await_response(creel_fetch(creel_request_new(NULL, gate)));
}

static void close_shop(creel_crawl *crawl)
{
    if (creel_arg(crawl, "upload"))
        creel_error("the upload failed");
}

CREEL_SPIDER(.name = "shop", .callbacks = CREEL_CALLBACKS(list, product), .open = open_shop,
             .close = close_shop);
"""
PATHS = [f"/p/{n}" for n in range(30)]


def product(request):
    return page('<p class="price">5</p>', title=request.path)


class Shop(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = page(links=PATHS)
        self.server.fallback = product

    def shop(self, *words, **options):
        return self.run_spider(SHOP, self.server.url(), *words, **options).stderr

    def kill_at(self, path, done, *words, **settings):
        """Runs until that many requests are settled, with one held back."""
        self.server.routes[path] = Reply(hold=threading.Event())
        running = self.start_spider(SHOP, self.server.url(), *words, **settings)
        self.wait_until(lambda: self.count("creel_requests", "state != 'pending'") >= done)
        stderr = running.kill().stderr
        del self.server.routes[path]
        return stderr

    def findings(self):
        report = json.loads(self.creel("status", self.db, "--json").stdout)
        return [(finding["kind"], finding["fails"]) for finding in report["findings"]]


class Limits(Shop):
    def test_a_run_that_a_limit_stops_again_fails_and_says_what_to_do(self):
        self.server.routes["/p/0"] = Reply(status=500)
        for limit in ("max_pages", "max_items", "max_errors"):
            with self.subTest(limit):
                self.shop("--fresh", concurrency=1, **{limit: 1})
                said = self.shop("--again", status=1, **{limit: 1})
                self.assertRegex(said, f"fetched nothing.*{limit}=1.*limit_ends_pass")
                self.assertEqual(self.findings(), [("stalled", True)])
                self.shop("--again")
                self.assertEqual((self.count("product"), self.findings()), (29, []))

    def test_a_limit_can_bound_each_pass(self):
        for _ in range(3):
            self.shop("--again", max_pages=5, limit_ends_pass=True)
        self.assertEqual(self.rows("SELECT pass, done FROM creel_passes"), [(1, 5), (2, 5), (3, 5)])

    def test_a_bounded_pass_that_was_killed_is_carried_on(self):
        self.kill_at("/p/1", 4, "--again", max_pages=5, limit_ends_pass=True)
        self.shop("--again", max_pages=5, limit_ends_pass=True)
        self.assertEqual(self.rows("SELECT pass, done FROM creel_passes"), [(1, 5)])

    def test_a_limit_reached_before_any_success_fails(self):
        self.server.routes["/"] = Reply(hold=threading.Event())
        self.assertIn("before any request had succeeded", self.shop(max_time=0.2, status=1))


class Failures(Shop):
    def test_a_callback_that_fails_on_all_of_its_pages_fails_the_crawl(self):
        self.kill_at("/p/29", 30, "-a", "broken=1")
        for _ in range(2):
            said = self.shop("-a", "broken=1", "-o", "out.csv", status=1)
            self.assertIn('the callback "product" failed on all of its pages (30)', said)
        self.assertFalse((self.folder / "out.csv").exists())
        self.creel("retry", self.db)
        self.shop()
        self.assertEqual((self.count("product"), self.findings()), (30, []))

    def test_so_does_a_site_that_refuses_all_of_a_callbacks_pages(self):
        self.server.fallback = Reply(status=403)
        self.assertRegex(self.shop(status=1), 'requests for "product" all failed.*HTTP 403')

    def test_one_success_makes_that_a_warning(self):
        self.server.fallback = Reply(status=404)
        self.server.routes["/p/3"] = product
        self.assertIn("most requests failed (29 of 31)", self.shop())

    def test_a_close_hook_that_fails_fails_the_crawl(self):
        for _ in range(2):
            self.assertIn("the upload failed", self.shop("-a", "upload=1", status=1))


class Fields(Shop):
    def redesign(self):
        self.server.fallback = lambda request: page('<p class="price"></p>', title=request.path)
        self.server.routes["/p/0"] = product

    def test_min_fill_names_the_field(self):
        self.redesign()
        for rule in ("price=90%", "product.price=4%", "name=100%,price=50%"):
            self.assertIn("product.price is filled in 1 of 30 rows (3.3%)",
                          self.shop(min_fill=rule, status=1))
        self.shop(min_fill="name=100%,product.price=3%")
        self.assertIn("no row has the field prise", self.shop(min_fill="prise=1%", status=1))
        for rule in ("price", "price=90", "price=101%", "=5%", "price=nan%"):
            self.assertIn("price=90%", self.shop(min_fill=rule, status=2))

    def test_a_pass_is_compared_with_the_one_before(self):
        self.shop("--again")
        self.shop("--again")
        self.assertEqual(self.findings(), [])
        self.redesign()
        self.assertIn("product.price is filled in 3.3% of rows, but was in 100%",
                      self.shop("--again"))
        self.server.routes["/"] = page(links=PATHS[:4])
        self.assertIn("product has 4 rows, but had 30", self.shop("--again"))
        self.assertIn("product has 4 rows, but had 30", self.shop())
        self.assertEqual(self.findings(), [("fewer_rows", False)])


class Crowds(Shop):
    def lose_and_retry(self, answer, live, summary, **settings):
        self.server.routes["/login"] = lambda request: page(request.target, title="Log in")
        self.server.routes.update({path: answer for path in PATHS[5:]})
        self.assertRegex(self.kill_at("/p/29", 30, **settings), live)
        self.server.routes["/p/29"] = answer
        for _ in range(2):
            self.assertRegex(self.shop(**settings), summary)
        self.server.routes.update({path: product for path in PATHS})
        self.assertIn("Queued 25 ", self.creel("retry", self.db).stdout)
        self.shop()
        self.assertCountEqual(self.rows("SELECT name, link FROM product"), zip(PATHS, PATHS))
        self.assertEqual(self.rows("SELECT done, skipped, items FROM creel_passes"), [(31, 0, 30)])
        stats = self.stats()
        self.assertEqual((stats["requests/done"], stats["items/scraped"]), (31, 30))
        self.assertIn("product: 30 rows", self.creel("status", self.db).stdout)
        self.assertEqual(self.findings(), [])

    def test_pages_that_end_at_a_login_page(self):
        self.lose_and_retry(redirect("/login"), r"redirected to \S+/login so far",
                            r"25 pages were redirected to \S+/login,")

    def test_a_login_page_that_is_told_the_way_back(self):
        self.lose_and_retry(
            lambda request: redirect("/login?next=" + request.path.replace("/", "%2F")),
            r"redirected to \S+/login so far", r"25 pages were redirected to \S+/login,")

    def test_a_login_page_with_a_new_token_each_time(self):
        self.lose_and_retry(lambda request: redirect(f"/login?state={request.path[3:]}"),
                            r"redirected to \S+/login so far", r"25 pages .* to \S+/login,")

    def test_a_login_page_that_robots_txt_forbids(self):
        self.server.routes["/robots.txt"] = "User-agent: *\nDisallow: /login"
        self.lose_and_retry(redirect("/login"), r"redirected to \S+/login so far",
                            r"25 pages .* to \S+/login,", robots=True)

    def test_a_login_page_on_another_site(self):
        self.lose_and_retry(redirect(self.server.url("/enter", "id.test")), "/enter so far",
                            r"25 pages .* to http://id.test:\d+/enter,", stay_on_host=True,
                            resolve=resolve("id.test"))

    def test_a_kill_after_the_first_of_them(self):
        self.server.routes["/login"] = page(title="Log in")
        self.server.routes.update({path: redirect("/login") for path in PATHS[5:]})
        self.kill_at("/p/6", 7, concurrency=1)
        self.server.routes["/p/6"] = redirect("/login")
        self.assertIn("25 pages were redirected", self.shop())
        self.creel("retry", self.db)
        self.assertEqual(self.count("product", "name = 'Log in'"), 0)

    def test_pages_with_one_body(self):
        self.lose_and_retry(page(title="Are you a robot?"), "one identical body so far",
                            "25 pages had one identical body")

    def test_ordinary_redirects_and_a_few_twins_are_no_crowd(self):
        self.server.routes.update({path: redirect(f"/item?id={path[3:]}") for path in PATHS[3:]})
        self.server.routes["/item"] = lambda request: page(title=request.target)
        self.server.routes.update({path: page(title="Twin") for path in PATHS[:3]})
        self.assertNotIn("warning", self.shop().lower())
        self.assertEqual(self.count("creel_spares"), 0)


class Replacing(Shop):
    def test_fresh_keeps_the_old_crawl_until_the_new_one_has_started(self):
        self.shop()
        before, gate = self.db.read_bytes(), ["-a", f"gate={self.server.url('/gate')}"]
        self.server.routes["/gate"] = Reply(status=403)
        self.assertIn("still holds the old one", self.shop("--fresh", *gate, status=1))
        self.assertEqual([path.name for path in self.folder.iterdir()], [self.db.name])

        self.server.routes["/gate"] = Reply(hold=threading.Event())
        running = self.start_spider(SHOP, self.server.url(), "--fresh", *gate)
        self.wait_until(lambda: self.server.hits("/gate") == 2)
        running.kill()
        self.assertEqual(self.db.read_bytes(), before)

        self.server.routes.update({"/gate": page(), "/": page(links=PATHS[:2])})
        self.shop("--fresh", *gate)
        self.assertEqual([path.name for path in self.folder.iterdir()], [self.db.name])
        self.assertEqual((self.count("product"), self.count("creel_runs")), (2, 1))


class Pruning(Shop):
    def size(self):
        return sum(path.stat().st_size for path in self.folder.glob("test.db*"))

    def test_it_shrinks_a_file_that_is_open_elsewhere_or_says_why_not(self):
        self.server.fallback = lambda request: page(title=request.path * 4000)
        for _ in range(3):
            self.shop("--again")
        other = sqlite3.connect(self.db, isolation_level=None)
        self.addCleanup(other.close)
        other.execute("BEGIN")
        other.execute("SELECT count(*) FROM product").fetchall()
        before = self.size()
        said = self.creel("prune", self.db, "--keep", "1", status=1).stderr
        self.assertIn("another program is in the middle of reading it", said)
        self.assertLess(self.size(), before * 1.05)
        other.execute("COMMIT")
        self.creel("prune", self.db, "--keep", "1")
        self.assertLess(self.size(), before * 0.6)


class InnerResponses(CrawlTest):
    SPIDER = r"""
    static void parse(creel_response *res)
    {
        const char *url = creel_response_url(res);

        if (creel_follow_links(res, NULL, parse))
            return;
        creel_await_response(creel_fetch(creel_request_new(res, "/token")));
        creel_await_response(creel_fetch(creel_request_new(res, creel_format("%s/a", url))));
        creel_await_response(creel_fetch(creel_request_new(res, creel_format("%s/b", url))));
    }
    CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
    """

    def test_a_kill_leaves_each_fetch_stored_once(self):
        gate = threading.Event()
        self.server.fallback = product
        self.server.routes["/"] = page(links=PATHS[:6])
        self.server.routes.update({f"{path}/b": Reply("b", hold=gate) for path in PATHS[3:6]})
        running = self.start_spider(self.SPIDER, self.server.url(), store_bodies=True)
        self.wait_until(lambda: self.count("creel_inner_responses") == 15
                        and self.count("creel_requests", "state = 'done'") == 4)
        running.kill()
        gate.set()
        self.run_spider(self.SPIDER, self.server.url(), store_bodies=True)
        self.assertEqual(self.count("creel_inner_responses", "url LIKE '%/token'"), 6)
        self.assertEqual(self.count("creel_inner_responses"), 18)


class Metrics(Shop):
    def test_the_status_in_prometheus_format(self):
        self.db = self.folder / 'a"b\\.db'
        self.server.routes["/p/1"] = Reply(status=404)
        self.shop(max_failed=0, status=1)
        lines = self.creel("status", self.db.name, "--format", "prometheus").stdout.splitlines()
        labels = r'db="a\"b\\.db",spider="shop"'
        for name, more, value in [("requests", ',state="done"', 30), ("run_failed", "", 1),
                                  ("failures", ',cause="http 404"', 1),
                                  ("rows", ',table="product"', 29),
                                  ("findings", ',kind="max_failed"', 1),
                                  ("state", ',state="finished"', 1)]:
            self.assertIn(f"creel_{name}{{{labels}{more}}} {value}", lines)
        series = [line.rpartition(" ")[0] for line in lines if not line.startswith("#")]
        self.assertEqual(len(series), len(set(series)))
        for name in {line.partition("{")[0] for line in series}:
            self.assertIn(f"# TYPE {name} gauge", lines)
