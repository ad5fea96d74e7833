"""A SOCKS5 and CONNECT proxy on loopback that only ever connects to one Server.

For a plain http URL no mock is needed: a Server is itself an HTTP proxy that answers everything.
"""

from __future__ import annotations

import contextlib
import select
import socket
import socketserver
import threading

from support.server import Server


def read_exactly(client: socket.socket, count: int) -> bytes:
    return client.recv(count, socket.MSG_WAITALL)


def read_counted(client: socket.socket) -> bytes:
    return read_exactly(client, read_exactly(client, 1)[0])


def greet_socks(client: socket.socket) -> str:
    """Returns where the client wants to go, as "HOST:PORT" or "USER:PASSWORD@HOST:PORT"."""
    read_exactly(client, 1)
    login = ""
    if 2 in read_counted(client):
        client.sendall(b"\x05\x02")
        read_exactly(client, 1)
        login = f"{read_counted(client).decode()}:{read_counted(client).decode()}@"
        client.sendall(b"\x01\x00")
    else:
        client.sendall(b"\x05\x00")
    by_name = read_exactly(client, 4)[3] == 3
    host = read_counted(client).decode() if by_name else socket.inet_ntoa(read_exactly(client, 4))
    port = int.from_bytes(read_exactly(client, 2), "big")
    client.sendall(b"\x05\x00\x00\x01" + bytes(6))
    return f"{login}{host}:{port}"


def greet_connect(client: socket.socket) -> str:
    head = b""
    while not head.endswith(b"\r\n\r\n") and (more := client.recv(4096)):
        head += more
    client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
    return head.split()[1].decode()


def relay(one: socket.socket, other: socket.socket) -> None:
    while ready := select.select([one, other], [], [], 60)[0]:
        if not (data := ready[0].recv(65536)):
            return
        (other if ready[0] is one else one).sendall(data)


class Tunnel(socketserver.ThreadingTCPServer):
    """`asked` records each destination that a client named."""

    daemon_threads = True

    def __init__(self, server: Server) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.asked: list[str] = []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self._target = (server.address, server.port)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        with contextlib.suppress(OSError), socket.create_connection(self._target) as target:
            socks = request.recv(1, socket.MSG_PEEK) == b"\x05"
            self.asked.append(greet_socks(request) if socks else greet_connect(request))
            relay(request, target)

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
