"""A shared crawl loses nothing when workers die or freeze, or Redis forgets."""

import shutil
import signal
import threading
from pathlib import Path

from support.fleet import FleetTest, Turnstile
from support.server import Reply, page
from support.shop import START, Shop

SHOP = r"""
static void product(creel_response *res)
{
    creel_node *page = creel_html(res);
    creel_item *item = creel_emit(res, "product");

    creel_item_set_text(item, "url", creel_response_url(res));
    creel_item_set_text(item, "name", creel_css_text(page, "h1"));
    creel_item_parse_number(item, "price", creel_css_text(page, "p.price"));
    creel_item_set_text(item, "sku", creel_css_text(page, "td.sku"));
    creel_item_set_text(item, "photo", creel_css_text(page, "img.photo::attr(src)"));
    creel_item_set_text(item, "description", creel_css_text(page, "#description"));
}

static void list(creel_response *res)
{
    creel_follow_css(res, "a.product", product);
    creel_follow_css(res, "a.page", list);
}

CREEL_SPIDER(.name = "shop", .callbacks = CREEL_CALLBACKS(list, product), .parallel = true);
"""
REQUESTS = """SELECT r.url, r.state, r.status, r.depth, r.callback, r.content_hash, p.url
    FROM creel_requests r LEFT JOIN creel_requests p ON p.id = r.parent ORDER BY r.url"""
PRODUCTS = """SELECT r.url, p.url, name, price, sku, photo, description
    FROM product p JOIN creel_requests r ON r.id = _request ORDER BY sku"""


class Faults(FleetTest):
    def open_shop(self, products, limit):
        self.shop = Shop(products)
        self.turnstile = self.server.fallback = Turnstile(self.shop.routes(), limit)
        self.addCleanup(self.turnstile.allow)

    def shopper(self, name, **settings):
        settings = {"concurrency": 2, "redis_lease": 2, **settings}
        return self.worker(name, self.server.url(START), spider=SHOP, **settings)

    def wait_for_done(self, count):
        self.wait_until(lambda: self.fleet().get("done", 0) >= count, f"{count} to be done")

    def let_through_until_all_are_busy(self, counts):
        """A quick worker leases ahead, and for a while it may hold all that is known."""
        for count in counts:
            self.turnstile.allow(count)
            self.wait_for_done(count)
            if all(each["leased"] and each["settled"] for each in self.fleet()["workers"].values()):
                return
        self.fail(f"a worker has had no share of the crawl: {self.fleet()}")

    def assert_whole_shop(self):
        rows = [row[1:] for row in self.rows(PRODUCTS)]
        self.assertEqual(rows, self.shop.product_rows(self.server.url("")))
        self.assertTrue(self.is_finished())

    def test_one_killed_one_frozen_and_redis_restarted_equal_a_single_crawl(self):
        self.start_redis(tcp=True)
        self.open_shop(products=300, limit=0)
        killed, frozen, steady = map(self.shopper, ("killed", "frozen", "steady"))
        self.wait_for_workers(killed="working", frozen="working", steady="working")
        self.let_through_until_all_are_busy(range(80, 150))
        killed.kill()
        frozen.send(signal.SIGSTOP)
        self.wait_for_workers(killed="lost", frozen="lost", steady="working")
        self.turnstile.allow(160)
        self.wait_for_done(150)
        frozen.send(signal.SIGCONT)
        self.wait_for_workers(frozen="working")
        self.redis.restart()
        self.turnstile.allow()
        self.assertIn("has forgotten", steady.wait().stderr)
        frozen.wait()

        self.assertEqual(self.merge("killed", "frozen", "steady").stderr, "")
        self.assert_whole_shop()
        single = Path("single.db")
        self.creel("run", self.spider(SHOP), self.server.url(START), "--db", single,
                   "-s", "robots=false")
        for query in (PRODUCTS, REQUESTS):
            self.assertEqual(self.rows(query), self.rows(query, db=single))
        self.assertEqual(self.stats()["requests/done"], 315)
        # The dead worker's pages were fetched again, so the merge had to choose.
        parts = [Path(f"{name}.db") for name in ("killed", "frozen", "steady")]
        self.assertGreater(sum(self.count("creel_requests", db=part) for part in parts), 315)

        # And the survivors' files are enough.
        self.db = self.folder / "survivors.db"
        self.assertIn("killed.db was not given", self.merge("frozen", "steady").stderr)
        self.assert_whole_shop()

    def wake_a_worker_whose_lease_has_passed_on(self, late_reply):
        """Returns the two workers, once Redis has heard the late one's outcome."""
        self.start_redis()
        late_reply.hold, self.second_reply = threading.Event(), threading.Event()
        for hold in (late_reply.hold, self.second_reply):
            self.addCleanup(hold.set)
        self.server.routes["/"] = [late_reply, Reply("<title>second", hold=self.second_reply)]
        # With a shorter lease, a busy machine could make it lose the request and take it again.
        late = self.worker("late", self.server.url(), retries=3, redis_lease=4)
        self.wait_until(lambda: self.server.hits("/"))
        late.send(signal.SIGSTOP)
        other = self.worker("other")
        self.wait_until(lambda: self.server.hits("/") == 2)
        late_reply.hold.set()
        late.send(signal.SIGCONT)
        self.wait_until(lambda: self.fleet()["workers"]["late"]["journal"] >= 2)
        return late, other

    def test_a_retry_needs_the_current_lease(self):
        workers = self.wake_a_worker_whose_lease_has_passed_on(Reply(status=500))
        fleet = self.fleet()
        self.assertEqual((fleet["delayed"], fleet["workers"]["other"]["leased"]), (0, 1))
        self.second_reply.set()
        for worker in workers:
            worker.wait()
        self.assertEqual(self.server.hits("/"), 2)

    def test_done_is_final_whoever_holds_the_lease(self):
        late, other = self.wake_a_worker_whose_lease_has_passed_on(page(title="first"))
        late.wait()
        self.second_reply.set()
        other.wait()
        self.assertEqual((self.fleet()["done"], self.fleet()["pending"]), (1, 0))
        self.merge("other", "late")
        self.assertEqual(self.column("SELECT title FROM page"), ["first"])

    def test_a_redis_that_is_behind_is_caught_up_without_fetching_again(self):
        self.start_redis()
        self.open_shop(products=100, limit=20)
        worker = self.shopper("a", redis_lease=30)
        self.wait_for_done(20)
        self.redis.call("SAVE")
        self.turnstile.allow(60)
        self.wait_for_done(60)
        self.redis.restart()
        self.wait_until(lambda: "has forgotten 40 " in worker.stderr, "the replay")
        self.wait_for_done(60)
        settled = self.column("SELECT url FROM creel_requests", db=Path("a.db"))
        self.turnstile.allow()
        worker.wait()
        fetched = [self.server.url(path) for path in self.server.targets()]
        self.assertEqual({fetched.count(url) for url in settled}, {1})
        self.merge("a")
        self.assert_whole_shop()

    def test_keys_and_scripts_that_vanish_under_an_open_connection_are_rebuilt(self):
        self.start_redis()
        self.open_shop(products=60, limit=30)
        worker = self.shopper("a")
        self.wait_for_done(30)
        self.redis.call("SCRIPT", "FLUSH")
        self.redis.call("FLUSHALL")
        self.turnstile.allow()
        self.assertIn("has forgotten", worker.wait().stderr)
        self.merge("a")
        self.assert_whole_shop()

    def test_a_full_redis_is_waited_for(self):
        self.start_redis()
        self.open_shop(products=40, limit=10)
        worker = self.shopper("a")
        self.wait_for_done(10)
        self.redis.call("CONFIG", "SET", "maxmemory", 1)
        self.turnstile.allow()
        self.wait_until(lambda: "OOM" in worker.stderr, "the warning")
        self.redis.call("CONFIG", "SET", "maxmemory", 0)
        worker.wait()
        self.merge("a")
        self.assert_whole_shop()

    def test_a_worker_stops_while_redis_is_frozen_and_resumes_into_an_empty_one(self):
        self.start_redis()
        self.open_shop(products=60, limit=30)
        worker = self.shopper("a")
        self.wait_for_done(30)
        self.redis.process.send_signal(signal.SIGSTOP)
        worker.stop()
        self.redis.restart()
        self.turnstile.allow()
        self.creel("resume", "a.db")
        self.assertLessEqual(len(self.server.requests), 63 + 2)
        self.merge("a")
        self.assert_whole_shop()

    def test_a_worker_that_leaves_gives_its_leases_back_at_once(self):
        self.start_redis()
        self.open_shop(products=40, limit=10)
        worker = self.shopper("a", redis_lease="1h")
        self.wait_for_done(10)
        worker.stop()
        fleet = self.fleet()
        self.assertEqual((fleet["leased"], fleet["queued"]), (0, fleet["pending"]))
        self.assertEqual(fleet["workers"]["a"]["state"], "left")
        self.turnstile.allow()
        self.worker("b", spider=SHOP).wait()
        self.merge("a", "b")
        self.assert_whole_shop()

    def test_start_requests_that_are_lost_with_their_worker_leave_the_crawl_unfinished(self):
        self.start_redis()
        release = threading.Event()
        self.addCleanup(release.set)
        self.server.routes.update({"/own": page(), "/sole": Reply(hold=release)})
        sole = self.worker("sole", self.server.url("/sole"), redis_lease=1)
        self.wait_until(lambda: self.server.hits("/sole"))
        other = self.worker("other", self.server.url("/own"), redis_lease=1)
        self.wait_for_done(1)
        self.redis.stop()
        sole.kill()
        release.set()
        self.redis.start()
        self.assertIn("only the worker", other.wait(1).stderr)
        self.assertIn("not marked as finished", self.merge("other").stderr)
        self.assertFalse(self.is_finished())

        self.creel("resume", "sole.db")
        self.merge("other", "sole")
        self.assertEqual(self.states(), {"/own": "done", "/sole": "done"})
        self.assertTrue(self.is_finished())

    def test_a_stale_copy_of_a_worker_file_is_refused(self):
        self.start_redis()
        self.server.routes.update({"/": page(links=["/a"]), "/a": page()})
        self.worker("a", self.server.url(), max_pages=1).wait()
        shutil.copy(self.folder / "a.db", self.folder / "copy.db")
        self.creel("resume", "a.db", "-s", "max_pages=0")
        self.assertIn("is a copy", self.creel("resume", "copy.db", status=1).stderr)
        self.merge("copy", "a")
        self.assertEqual(self.states(), {"/": "done", "/a": "done"})
