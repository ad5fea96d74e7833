"""Crawls of more hosts than fit in memory, and hosts that count as one."""

import collections
import random
import threading

from support.harness import CrawlTest, resolve
from support.server import Reply, page, redirect

# One stage as 1.0 knew them, which keeps a pointer to its data, and one whose data may leave.
COUNTERS = r"""
typedef struct old {
    struct old *self;
    int count;
} old;

static creel_deferred *count_old(creel_stage *self, creel_request *req)
{
    old *data = creel_host_data(self, req);

    if (!data->count++)
        data->self = data;
    creel_request_set_header(req, "Old", creel_format("%d", data->self == data ? data->count : -1));
    return creel_pass();
}

static void save(const void *data, creel_value *saved)
{
    creel_value_set_int(saved, NULL, *(const int *)data);
}

static void load(void *data, const creel_value *saved)
{
    *(int *)data = 100 + (int)creel_value_int(creel_value_at(saved, "/0"), 0);
}

static creel_deferred *count_new(creel_stage *self, creel_request *req)
{
    creel_request_set_header(req, "New", creel_format("%d", ++*(int *)creel_host_data(self, req)));
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "old", .request = count_old, .host_data_size = sizeof(old));
CREEL_MIDDLEWARE(.name = "new", .request = count_new, .host_data_size = sizeof(int),
                 .host_data_may_leave = true, .save_host_data = save, .load_host_data = load);
"""

ANYWHERE = r"""
#include <stdlib.h>

static void parse(creel_response *res)
{
    creel_item_set_text(creel_emit(res, "page"), "url", creel_response_url(res));
    CREEL_EACH(a, creel_css(creel_html(res), "a")) {
        const char *priority = creel_node_attr(a, "data-priority");
        creel_request_set_priority(creel_follow(res, creel_node_attr(a, "href"), NULL),
                                   priority ? atoi(priority) : 0);
    }
}

CREEL_SPIDER(.name = "anywhere", .callbacks = CREEL_CALLBACKS(parse));
"""


def names(count, domain="test"):
    return [f"h{n}.{domain}" for n in range(count)]


class ManyHosts(CrawlTest):
    def listed(self, hosts, path="/"):
        urls = "".join(f"{self.server.url(path, host)}\n" for host in hosts)
        return "--urls", self.write("urls.txt", urls)

    def test_a_host_is_finished_on_one_connection(self):
        hosts = names(200)
        self.server.fallback = page(links=["/1", "/2", "/3", "/4"])
        self.crawl(*self.listed(hosts), robots=True, concurrency=20, concurrency_per_host=1,
                   resolve=resolve(*hosts))
        self.assertEqual(self.count("page"), 1000)
        self.assertLessEqual(self.server.connections, 240)

    def test_endless_hosts_starve_no_other(self):
        endless, small = names(66, "endless"), names(10, "small")
        self.server.fallback = lambda request: page(
            links=[f"{request.path}a", f"{request.path}b"] if request.host in endless else [])
        self.start_crawl(*self.listed(endless + small), concurrency=4, queue_window=128,
                         resolve=resolve(*endless, *small))
        # Their turn comes after about 6,000 requests.
        self.wait_until(lambda: self.count("page", "url LIKE '%small%'") == 10, "the small hosts",
                        timeout=400)

    def test_a_host_comes_back_with_all_that_was_known_of_it(self):
        hosts = names(40)
        for host, following in zip(hosts, hosts[1:]):
            self.server.routes[f"{host}/"] = page(links=[self.server.url("/", following)])
        again = [self.server.url(path, hosts[0]) for path in ("/secret", "/again", "/more")]
        self.server.routes[f"{hosts[-1]}/"] = page(links=again)
        self.server.routes["/robots.txt"] = "User-agent: *\nDisallow: /secret$\n"
        self.server.fallback = page()
        self.run_spider(ANYWHERE, self.server.url("/", hosts[0]), "--plugin",
                        self.spider(COUNTERS, "counters"), robots=True, queue_window=10,
                        concurrency=1, max_pages_per_host=2, resolve=resolve(*hosts))
        sent = [(each.path, each.header("old"), each.header("new"))
                for each in self.server.requests if each.host == hosts[0]]
        self.assertEqual(sent, [("/robots.txt", "1", "1"), ("/", "2", "2"), ("/again", "3", "103")])
        self.assertEqual([path.name for path in self.folder.glob("*hosts*")], [])

    def test_a_host_that_has_left_is_still_owed_its_delay(self):
        hosts = names(20)
        for host, following in zip(hosts, hosts[1:]):
            self.server.routes[f"{host}/"] = page(links=[self.server.url("/", following)])
        self.server.routes[f"{hosts[-1]}/"] = page(links=[self.server.url("/again", hosts[0])])
        self.server.fallback = page()
        self.run_spider(ANYWHERE, self.server.url("/", hosts[0]), queue_window=10, delay_spread=0,
                        host_delay=f"{hosts[0]}=1s", resolve=resolve(*hosts))
        began = self.value("SELECT julianday(started_at) FROM creel_runs")
        ended = self.value("SELECT max(julianday(_at)) FROM page")
        self.assertGreaterEqual((ended - began) * 86400, 0.99)

    def random_web(self, seed):
        """Returns its hosts, and every URL that can be reached from the first."""
        chance, hosts = random.Random(seed), names(150)
        pages = [(host, f"/{n}") for host in hosts for n in range(chance.choice([1, 1, 4, 12]))]
        links = {each: chance.sample(pages, 3) for each in pages}
        for index, each in enumerate(pages[1:]):
            links[pages[index // 40]].append(each)
        for (host, path), targets in links.items():
            self.server.routes[f"{host}/moved{path}"] = redirect(
                self.server.url(path, f"www.{host}"))
            self.server.routes[f"www.{host}{path}"] = page(links=["/leaf"])
            self.server.routes[host + path] = [Reply(status=500)] * (chance.random() < 0.05) + [
                "".join(f"<a href={self.server.url(to, name)} data-priority={chance.randrange(3)}>"
                        for name, to in targets) + "<a href=/moved/0>"]
        self.server.fallback = page()
        reached = [*pages, *((f"www.{host}", to) for host in hosts for to in ("/0", "/leaf"))]
        return hosts, sorted(self.server.url(path, host) for host, path in reached)

    def test_a_random_web_is_stored_once_through_a_kill(self):
        for seed, depth_limit in (1, None), (2, 1000):
            hosts, reached = self.random_web(seed)
            self.db = self.folder / f"{seed}.db"
            words = [ANYWHERE, self.server.url("/0", hosts[0])]
            settings = dict(queue_window=40, concurrency=8, retries=2, retry_wait="5ms",
                            depth_limit=depth_limit,
                            resolve=resolve(*hosts, *(f"www.{host}" for host in hosts)))
            crawl = self.start_spider(*words, **settings)
            self.wait_until(lambda: self.count("page") > 200)
            crawl.kill()
            self.run_spider(*words, **settings)
            self.assertEqual(self.column("SELECT url FROM page ORDER BY url"), reached)
            self.server.routes.clear()
            self.server.forget()

    def test_priority_holds_past_the_window(self):
        self.server.routes["/"] = "".join(
            f"<a href=/{n} data-priority={n // 400}></a>" for n in range(800))
        self.server.fallback = page()
        self.run_spider(ANYWHERE, self.server.url(), concurrency=1, queue_window=100)
        self.assertEqual(self.server.targets()[1:],
                         [f"/{n}" for n in [*range(400, 800), *range(400)]])

    def test_under_a_depth_limit_no_host_waits_for_another(self):
        self.server.routes["busy.test/"] = Reply(status=503, headers={"Retry-After": "3600"})
        self.server.fallback = lambda request: page(links=[f"{request.path}x", f"{request.path}y"])
        self.start_crawl(*self.listed(["busy.test", "well.test"]), "--depth", 2, retries=1,
                         resolve=resolve("busy.test", "well.test"))
        self.wait_until(lambda: self.count("page") == 7, "the healthy host's pages")

    def at_once(self, hosts, expected, addresses, **settings):
        release = threading.Event()
        self.server.fallback = Reply(hold=release)
        crawl = self.start_crawl(*self.listed(hosts), "--fresh", concurrency_per_host=3,
                                 resolve=addresses, **settings)
        self.wait_until(lambda: self.server.at_once >= expected, f"{expected} at once")
        release.set()
        crawl.wait()
        self.assertEqual((self.count("page"), self.server.most_at_once), (len(hosts), expected))
        self.server.forget()

    def test_subdomains_can_count_as_one_host(self):
        hosts = names(30, "a.co.uk") + names(30, "b.co.uk")
        self.at_once(hosts, 60, resolve(*hosts))
        self.at_once(hosts, 6, resolve(*hosts), polite_by="domain")
        self.at_once(hosts, 3, resolve(*hosts), polite_by="address")
        self.assertIn("host, domain or address",
                      self.crawl(self.server.url(), polite_by="ip", status=2).stderr)

    def test_a_slow_domain_holds_no_slots_and_keeps_its_delay(self):
        crowd, others = names(300, "crowd.test"), [f"other{n}.test" for n in range(20)]
        self.server.fallback = page()
        crawl = self.start_crawl(*self.listed(crowd + others), polite_by="domain", robots=True,
                                 host_delay="crowd.test=1h", concurrency=4,
                                 resolve=resolve(*crowd, *others))
        self.wait_until(lambda: self.count("page") == 20, "the other hosts' pages")
        crawl.stop()
        by_domain = collections.Counter(each.host in crowd for each in self.server.requests)
        self.assertEqual(by_domain, {True: 1, False: 40})

    def test_the_summary_says_when_the_default_concurrency_binds(self):
        hosts = names(400)
        # After the first few, no answer comes before the crawl stops, however slow the machine is.
        self.server.fallback = lambda request: Reply(
            "<p>", delay=0 if request.host in hosts[:5] else 20)
        result = self.crawl(*self.listed(hosts), resolve=resolve(*hosts), max_time=5)
        self.assertIn("-s concurrency=", result.stderr)
        result = self.crawl(*self.listed(hosts[:1]), "--fresh", resolve=resolve(*hosts))
        self.assertNotIn("concurrency", result.stderr)
