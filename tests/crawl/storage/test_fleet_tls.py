"""A shared crawl through a Redis that wants TLS, a client certificate and a limited user."""

import threading

from support.fleet import FleetTest
from support.server import Reply, page

RIGHTS = "+@read +@write +@scripting +time +info -@admin".split()


class SecureRedis(FleetTest):
    def setUp(self):
        super().setUp()
        self.issuer = self.authority()
        self.start_redis(tls=self.issuer)
        certificate, key = self.issuer.issue("worker", password="open sesame")
        self.files = {"ca_file": self.issuer.ca_file, "client_cert": certificate, "client_key": key}
        self.settings = {**self.files, "client_key_password": "open sesame"}
        self.server.routes["/"] = page(links=[f"/{n}?{'x' * 1500}" for n in range(60)])
        self.server.fallback = page()

    def test_two_workers_share_a_crawl(self):
        for running in [self.worker(name, self.server.url(), **self.settings) for name in "ab"]:
            running.wait()
        self.merge("a", "b")
        self.assertEqual((self.count("page"), len(self.server.requests)), (61, 61))
        env = {f"CREEL_{name.upper()}": value for name, value in self.settings.items()}
        self.assertIn("61", self.creel("status", self.redis.url, env=env).stdout)

    def test_the_url_names_files_for_redis_alone(self):
        url = self.redis.url + "?" + "&".join(f"{name}={path}" for name, path in self.files.items())
        sites = self.authority("sites")
        server = self.serve({"/": page()}, tls=sites.context())
        self.worker("a", server.url(), redis=url, ca_file=sites.ca_file,
                    client_key_password="open sesame").wait()
        self.assertEqual(server.targets(), ["/"])

    def test_a_worker_connects_again_after_a_restart(self):
        self.server.routes["/"] = Reply('<a href="/a">a</a>', hold=(held := threading.Event()))
        running = self.worker("a", self.server.url(), **self.settings)
        self.wait_until(lambda: self.server.requests)
        self.redis.call("SAVE")
        self.redis.restart()
        held.set()
        running.wait()
        self.assertEqual(self.server.hits("/a"), 1)

    def test_each_mistake_is_named(self):
        for change, words in (
            ({"ca_file": None}, "TLS failed: self-signed certificate"),
            ({"client_cert": None, "client_key": None}, "certificate required"),
            ({"client_key_password": None}, "cannot use the key"),
            ({"redis": self.redis.url.replace("127.0.0.1", "localhost")}, "hostname mismatch"),
        ):
            result = self.worker("a", self.server.url(), **{**self.settings, **change}).wait(None)
            self.assertNotEqual(result.status, 0)
            self.assertIn(words, result.stderr)
        self.assertEqual(self.server.requests, [])

    def test_a_user_may_be_limited_to_the_crawls_keys(self):
        self.redis.call("ACL", "SETUSER", "worker", "on", ">w0rd", "~creel:shop:*", *RIGHTS)
        url = self.redis.url.replace("//", "//worker:w0rd@")
        self.worker("a", self.server.url(), redis=url, redis_crawl="shop", **self.settings).wait()
        self.assertEqual(self.count("page", db="a.db"), 61)
        other = self.worker("b", self.server.url(), redis=url, redis_crawl="other", **self.settings)
        self.assertIn("keys", other.wait(1).stderr)
        env = {f"CREEL_{name.upper()}": value for name, value in self.settings.items()}
        refusal = self.creel("status", url, env=env, status=1).stderr
        self.assertIn("add ~creel:crawls", refusal)
        self.assertNotIn("script", refusal)

    def test_a_limited_user_sees_only_its_own_crawl(self):
        self.worker("a", self.server.url("/a"), redis_crawl="other", **self.settings).wait()
        self.redis.call("ACL", "SETUSER", "worker", "on", ">w0rd", "~creel:shop:*",
                        "~creel:crawls", *RIGHTS)
        url = self.redis.url.replace("//", "//worker:w0rd@")
        self.worker("b", self.server.url("/a"), redis=url, redis_crawl="shop",
                    **self.settings).wait()
        env = {f"CREEL_{name.upper()}": value for name, value in self.settings.items()}
        shown = self.creel("status", url, "--json", env=env).stdout
        self.assertEqual(('"shop"' in shown, '"other"' in shown), (True, False))
