import base64

from support.harness import CrawlTest
from support.proxy import Tunnel
from support.server import page


class Proxies(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.fallback = page()

    def http_proxy(self):
        proxy = self.serve()
        proxy.fallback = page()
        return proxy

    def tunnel(self, server):
        tunnel = Tunnel(server)
        self.addCleanup(tunnel.stop)
        return tunnel

    def test_the_environment_is_obeyed_with_its_exemptions_and_is_not_stored(self):
        proxy, exempt = self.http_proxy(), self.serve({"/": page()})
        env = {
            "http_proxy": f"http://ann:sesame@127.0.0.1:{proxy.port}",
            "NO_PROXY": f"a.test, 127.0.0.1:{exempt.port}",
        }
        self.crawl(self.server.url(), exempt.url(), env=env)
        self.assertEqual((proxy.targets(), exempt.targets()), ([self.server.url()], ["/"]))
        login = "Basic " + base64.b64encode(b"ann:sesame").decode()
        self.assertEqual(proxy.requests[0].header("Proxy-Authorization"), login)
        self.assertIsNone(exempt.requests[0].header("Proxy-Authorization"))
        self.assertNotIn(b"sesame", self.db.read_bytes())

    def test_the_setting_beats_the_environment(self):
        proxy = self.http_proxy()
        self.crawl(self.server.url(), env={"all_proxy": proxy.url("")}, proxy="none")
        self.assertEqual((proxy.targets(), self.server.targets()), ([], ["/"]))

    def test_https_goes_through_a_tunnel(self):
        authority = self.authority()
        secure = self.serve({"/": page()}, tls=authority.context("127.0.0.1"))
        tunnel = self.tunnel(secure)
        self.crawl(secure.url(), env={"HTTPS_PROXY": tunnel.address}, ca_file=authority.ca_file)
        self.assertEqual((tunnel.asked, self.count("page")), ([f"127.0.0.1:{secure.port}"], 1))

    def test_socks_carries_the_name_the_login_and_robots_txt(self):
        tunnel = self.tunnel(self.server)
        proxy = f"socks5h://ann:sesame@{tunnel.address}"
        self.crawl(self.server.url(host="shop.test"), proxies=proxy, robots=True)
        self.assertEqual(set(tunnel.asked), {f"ann:sesame@shop.test:{self.server.port}"})
        self.assertEqual(self.server.targets(), ["/robots.txt", "/"])

    def test_a_list_is_taken_in_turn_and_a_dead_one_is_rested(self):
        dead, one, other = self.http_proxy(), self.http_proxy(), self.http_proxy()
        dead.stop()
        self.crawl(
            *(self.server.url(f"/{n}") for n in range(8)),
            proxies=[proxy.url("") for proxy in (dead, one, other)],
            concurrency=1,
            retries=1,
            retry_wait="1ms",
        )
        self.assertEqual([len(each.requests) for each in (one, other, self.server)], [4, 4, 0])
        self.assertNotIn("retries", self.stats())
