"""What goes over the wire: keep-alive, TLS, timeouts, and odd but legal replies."""

import gzip
import socket
import struct
import subprocess
import threading
import time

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

    def test_a_handshake_that_hangs_does_not_hold_up_a_domain_with_a_delay(self):
        silent = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(silent.close)
        hanging = f"https://b.site.test:{silent.getsockname()[1]}/"
        self.server.routes.update({"/": page(links=[hanging, "/1"]), "/1": page(links=["/2"]),
                                   "/2": page()})
        running = self.start_crawl(self.server.url("/", "a.site.test"), polite_by="domain",
                                   allowed_domains="site.test", delay="10ms", timeout=0,
                                   connect_timeout=0, resolve=resolve("a.site.test", "b.site.test"))
        self.wait_until(lambda: self.count("page") == 3)
        self.assertEqual(self.count("creel_requests", "state = 'pending'"), 1)
        running.kill()

    def test_a_slow_handshake_does_not_use_up_the_delay(self):
        authority = self.authority()
        context, handshakes = authority.context("a.test"), []

        def shake_hands(*_):
            time.sleep(0 if handshakes else 0.4)
            handshakes.append(time.monotonic())

        context.sni_callback = shake_hands
        server = self.serve({"/1": page(), "/2": page()}, tls=context)
        self.crawl(server.url("/1", "a.test"), server.url("/2", "a.test"), delay="300ms",
                   delay_spread=0, resolve=resolve("a.test"), ca_file=authority.ca_file)
        self.assertEqual(server.targets(), ["/1", "/2"])
        self.assertGreaterEqual(server.requests[1].time - handshakes[0], 0.3)

    def test_interim_replies_folded_headers_and_trailers(self):
        self.server.routes["/"] = Reply(raw=(
            b"HTTP/1.1 103 Early Hints\r\nContent-Type: image/png\r\n\r\n"
            b"HTTP/1.1 200 OK\r\nContent-Type: text/html;\r\n charset=koi8-r\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n"
            b"9\r\n<title>\xc4\xc1\r\n0\r\nContent-Encoding: gzip\r\n\r\n"
        ))
        self.crawl(self.server.url())
        self.assertEqual(self.rows("SELECT status, title FROM page"), [(200, "да")])

    def test_escapes_are_sent_as_they_were_written(self):
        self.server.fallback = page()
        self.crawl(self.server.url("/a%2fb%C3%a9?q=%2f#part"), self.server.url("/plain"),
                   concurrency=1)
        self.assertCountEqual(self.server.targets(), ["/a%2fb%C3%a9?q=%2f", "/plain"])

    def test_the_end_inside_the_headers_is_no_page(self):
        self.server.routes["/"] = Reply(raw=b"HTTP/1.1 200 OK\r\nServer: x\r\n", close=True)
        self.crawl(self.server.url(), status=1)
        self.assertEqual(self.states(), {"/": "failed"})

    def test_a_redirect_needs_only_its_head(self):
        moved = Reply("x" * 100, status=302, headers={"Location": "/end"}, cut=5)
        self.server.routes.update({"/": moved, "/end": page(title="End")})
        self.crawl(self.server.url())
        self.assertEqual(self.column("SELECT title FROM page"), ["End"])
        self.crawl(self.server.url(), "--fresh", follow_redirects=False, allow_status=302, status=1)
        self.assertEqual(self.states(), {"/": "failed"})

    def test_gzip_needs_its_data_but_not_its_checksum(self):
        packed, coded = gzip.compress(b"<title>Whole</title>"), {"Content-Encoding": "gzip"}
        self.server.routes.update({"/data": Reply(packed[:-8], headers=coded),
                                   "/less": Reply(packed[:-10], headers=coded),
                                   "/cut": Reply(packed, headers=coded, cut=len(packed) - 8)})
        self.crawl(*map(self.server.url, self.server.routes), status=None)
        self.assertEqual(self.states(), {"/data": "done", "/less": "failed", "/cut": "failed"})
        self.assertEqual(self.column("SELECT title FROM page"), ["Whole"])

    def test_a_header_line_with_no_colon_is_named(self):
        self.server.routes["/"] = Reply(raw=b"HTTP/1.1 200 OK\r\nOops\r\n\r\n", close=True)
        self.crawl(self.server.url(), status=1)
        self.assertEqual(self.error(),
                         "the response has a header line with no colon, which libcurl refuses")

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

    def test_a_handshake_that_is_cut_off_is_retried_and_a_bad_certificate_is_not(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        authority, port = self.authority(), listener.getsockname()[1]
        context = authority.context()

        def reset_then_close_then_answer():
            for turn in range(3):
                with listener.accept()[0] as connection:
                    if turn < 2:
                        connection.recv(65536)
                        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                                              struct.pack("ii", turn == 0, 0))
                        continue
                    with context.wrap_socket(connection, True) as secure:
                        secure.recv(65536)
                        secure.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
                        secure.recv(1)

        threading.Thread(target=reset_then_close_then_answer, daemon=True).start()
        again = {"retries": 2, "retry_wait": "1ms", "outage_limit": 0}
        self.crawl(f"https://127.0.0.1:{port}/", ca_file=authority.ca_file, **again)
        self.assertEqual(self.rows("SELECT state, attempts FROM creel_requests"), [("done", 3)])
        self.crawl(self.serve(tls=context).url(), "--fresh", status=1, **again)
        self.assertEqual(self.rows("SELECT state, attempts FROM creel_requests"), [("failed", 1)])

    def test_the_environment_names_the_authorities_unless_ca_file_does(self):
        authority, other = self.authority(), self.authority("other").issue("other")[0]
        url = self.serve({"/": page()}, tls=authority.context()).url()
        folder = self.write("trusted/ours.pem", authority.ca_file.read_bytes()).parent
        subprocess.run(["openssl", "rehash", folder], check=True)
        self.env.pop("SSL_CERT_FILE", None)
        for env in ({"SSL_CERT_FILE": authority.ca_file}, {"SSL_CERT_DIR": f"/missing:{folder}"},
                    {"SSL_CERT_FILE": other, "SSL_CERT_DIR": folder}):
            self.crawl(url, "--fresh", env=env)
            self.crawl(url, "--fresh", env=env, ca_file=other, status=1)
        self.crawl(url, "--fresh", env={"SSL_CERT_FILE": "missing.pem"}, status=1)
        self.assertEqual(self.error(),
                         "no certificate could be read from missing.pem (SSL_CERT_FILE)")

    def test_a_client_certificate_with_a_password(self):
        authority = self.authority()
        server = self.serve({"/": page()}, tls=authority.context(demand_client=True))
        certificate, key = authority.issue("crawler", password="open sesame")
        self.crawl(server.url(), ca_file=authority.ca_file, status=1)
        self.crawl(server.url(), "--fresh", ca_file=authority.ca_file, client_cert=certificate,
                   client_key=key, client_key_password="open sesame")
        self.assertEqual([request.client_name for request in server.requests], ["crawler"])
