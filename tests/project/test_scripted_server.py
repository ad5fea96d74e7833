"""The scripted server does what the other tests rely on."""

import http.client
import ssl
import threading

from support.harness import CrawlTest
from support.server import Reply, json_reply


class ScriptedServer(CrawlTest):
    def connect(self):
        client = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=30)
        self.addCleanup(client.close)
        return client

    def get(self, client, target, **options):
        client.request("POST" if "body" in options else "GET", target, **options)
        response = client.getresponse()
        return response.status, response.read()

    def test_routes_on_one_connection(self):
        self.server.routes.update({
            "/turns": [Reply(status=503), "second"],
            "/echo": lambda request: json_reply([request.query, request.form]),
            "/chunks": Reply(chunks=[b"a", b"b"], drip=0.001),
            "a.test/chunks": Reply("drip", drip=0.001),
        })
        client = self.connect()
        self.assertEqual([self.get(client, "/turns")[0] for _ in range(3)], [503, 200, 200])
        self.assertEqual(self.get(client, "/echo?a=1", body="b=2")[1], b'[{"a": "1"}, {"b": "2"}]')
        self.assertEqual(self.get(client, "/chunks")[1], b"ab")
        self.assertEqual(self.get(client, "/chunks", headers={"Host": "a.test:1"})[1], b"drip")
        self.assertEqual(self.get(client, "/other")[0], 404)
        self.assertEqual((self.server.connections, self.server.most_at_once), (1, 1))

    def test_cuts_off_and_restarts(self):
        self.server.routes["/"] = [Reply("whole", cut=2), "whole"]
        with self.assertRaises(http.client.IncompleteRead):
            self.get(self.connect(), "/")
        self.server.stop()
        with self.assertRaises(ConnectionRefusedError):
            self.get(self.connect(), "/")
        self.server.start()
        self.assertEqual(self.get(self.connect(), "/"), (200, b"whole"))

    def test_holds_hundreds_of_requests(self):
        release = threading.Event()
        self.server.fallback = Reply(hold=release)
        clients = [self.connect() for _ in range(300)]
        for client in clients:
            client.request("GET", "/")
        self.wait_until(lambda: self.server.most_at_once == 300)
        release.set()
        self.assertEqual({client.getresponse().status for client in clients}, {200})

    def test_demands_a_client_certificate(self):
        authority = self.authority()
        server = self.serve({"/": lambda request: request.client_name},
                            authority.context(demand_client=True))
        trust = ssl.create_default_context(cafile=authority.ca_file)
        client = http.client.HTTPSConnection("127.0.0.1", server.port, context=trust)
        self.addCleanup(client.close)
        with self.assertRaises(OSError):
            self.get(client, "/")
        client.close()
        trust.load_cert_chain(*authority.issue("visitor", password="word"), password="word")
        self.assertEqual(self.get(client, "/"), (200, b"visitor"))
