"""A scripted name server on 127.0.0.1:53, for a test that has a network namespace of its own."""

import socket
import struct
import threading

FAILURE, IPV4_FAILURE, SILENCE = "failure", "IPv4 failure", "silence"
A, AAAA = 1, 28
SERVER_FAILURE, NO_SUCH_NAME = 2, 3


class NameServer:
    """`answers` gives each name's answers in turn, and the last one repeats. An answer is a list of
    addresses, FAILURE, SILENCE, or IPV4_FAILURE for a name that has no IPv6 address either. `asked`
    has the names whose IPv4 addresses were asked for. `delays` has the seconds that a name's
    answers take, and the names in `ipv6_silent` get none about IPv6."""

    def __init__(self) -> None:
        self.answers: dict[str, list[list[str] | str]] = {}
        self.asked: list[str] = []
        self.delays: dict[str, float] = {}
        self.ipv6_silent: set[str] = set()
        self._timers: list[threading.Timer] = []
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        # A crawl of many hosts asks in bursts, and a lost query costs seconds.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self._socket.bind(("127.0.0.1", 53))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._socket.sendto(b"", ("127.0.0.1", 53))
        self._thread.join()
        for timer in self._timers:
            timer.cancel()
            timer.join()
        self._socket.close()

    def _serve(self) -> None:
        while (received := self._socket.recvfrom(512))[0]:
            self._answer(*received)

    def _answer(self, query: bytes, client: tuple[str, int]) -> None:
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1:][:query[at]].decode().lower())
            at += query[at] + 1
        name, kind = ".".join(labels), int.from_bytes(query[at + 1:at + 3], "big")
        if kind == A:
            self.asked.append(name)
        turns = self.answers.get(name, [[]])
        answer = turns[min(max(self.asked.count(name), 1), len(turns)) - 1]
        if answer == SILENCE or (kind == AAAA and name in self.ipv6_silent):
            return
        if answer == IPV4_FAILURE:
            answer = FAILURE if kind == A else ["127.0.0.1"]
        code = SERVER_FAILURE if answer == FAILURE else 0 if answer else NO_SUCH_NAME
        family = socket.AF_INET6 if kind == AAAA else socket.AF_INET
        addresses = [socket.inet_pton(family, address) for address in ([] if code else answer)
                     if (":" in address) == (kind == AAAA)]
        records = [struct.pack(">HHHIH", 0xC00C, kind, 1, 300, len(address)) + address
                   for address in addresses]
        start = query[:2] + struct.pack(">5H", 0x8180 | code, 1, len(records), 0, 0)
        reply = start + query[12:at + 5] + b"".join(records)
        if name in self.delays:
            timer = threading.Timer(self.delays[name], self._socket.sendto, (reply, client))
            self._timers.append(timer)
            timer.start()
        else:
            self._socket.sendto(reply, client)
