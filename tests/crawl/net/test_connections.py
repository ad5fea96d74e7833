"""What goes over the wire: keep-alive, TLS, timeouts, and odd but legal replies."""

from support.harness import CrawlTest, resolve
from support.server import Reply, page


class Connections(CrawlTest):
    def error(self):
        return self.value("SELECT error FROM creel_requests")

    def test_connections_are_kept(self):
        self.server.routes["/"] = page(links=[f"/{n}" for n in range(30)])
        self.server.fallback = page()
        self.crawl(self.server.url(), concurrency_per_host=2)
        self.assertEqual(self.count("page"), 31)
        self.assertLessEqual(self.server.connections, 2)

    def test_interim_replies_folded_headers_and_trailers(self):
        self.server.routes["/"] = Reply(raw=(
            b"HTTP/1.1 103 Early Hints\r\nContent-Type: image/png\r\n\r\n"
            b"HTTP/1.1 200 OK\r\nContent-Type: text/html;\r\n charset=koi8-r\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n"
            b"9\r\n<title>\xc4\xc1\r\n0\r\nContent-Encoding: gzip\r\n\r\n"
        ))
        self.crawl(self.server.url())
        self.assertEqual(self.rows("SELECT status, title FROM page"), [(200, "да")])

    def test_the_end_inside_the_headers_is_no_page(self):
        self.server.routes["/"] = Reply(raw=b"HTTP/1.1 200 OK\r\nServer: x\r\n", close=True)
        self.crawl(self.server.url(), status=1)
        self.assertEqual(self.states(), {"/": "failed"})

    def test_total_and_stall_timeouts(self):
        self.server.routes["/"] = Reply("x" * 100, cut=5, stall=True)
        self.crawl(self.server.url(), timeout="200ms", status=1)
        self.assertEqual(self.error(), "timed out after 0.2 s")
        self.crawl(self.server.url(), "--fresh", timeout=0, stall_timeout="200ms", status=1)
        self.assertEqual(self.error(), "nothing came for 0.2 s")

    def test_a_bad_connection_setting_is_named(self):
        for name, value in (("resolve", "a.test"), ("ca_file", "missing.pem"), ("host_delay", "x")):
            result = self.crawl(self.server.url(), status=None, **{name: value})
            self.assertNotEqual(result.status, 0)
            self.assertIn(name, result.stderr)
            self.assertFalse(self.db.exists())

    def test_certificates_are_checked(self):
        authority = self.authority()
        server = self.serve({"/": page()}, tls=authority.context("a.test"))
        names = resolve("a.test", "b.test")
        self.crawl(server.url("/", "a.test"), resolve=names, status=1)
        self.assertIn("certificate", self.error())
        trusted = {"resolve": names, "ca_file": authority.ca_file}
        self.crawl(server.url("/", "b.test"), "--fresh", status=1, **trusted)
        self.assertIn("b.test", self.error())
        self.assertEqual(server.requests, [])
        self.crawl(server.url("/", "a.test"), "--fresh", **trusted)
        self.crawl(server.url("/", "b.test"), "--fresh", resolve=names, verify_tls=False)
        self.assertEqual(len(server.requests), 2)

    def test_a_client_certificate_with_a_password(self):
        authority = self.authority()
        server = self.serve({"/": page()}, tls=authority.context(demand_client=True))
        certificate, key = authority.issue("crawler", password="open sesame")
        self.crawl(server.url(), ca_file=authority.ca_file, status=1)
        self.crawl(server.url(), "--fresh", ca_file=authority.ca_file, client_cert=certificate,
                   client_key=key, client_key_password="open sesame")
        self.assertEqual([request.client_name for request in server.requests], ["crawler"])
