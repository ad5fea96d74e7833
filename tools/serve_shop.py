"""`./dev shop`: serves the practice site on loopback, for the tutorial and the guides.

Usage: serve_shop.py [PORT], with tests/ on PYTHONPATH. Port 0 takes any free one.
"""

import argparse
import contextlib
import signal
import sys

from support.practice import PracticeSite
from support.server import Server


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev shop")
    parser.add_argument("port", type=int, nargs="?", default=8000)
    port = parser.parse_args().port
    try:
        server = Server(port=port)
    except (OSError, OverflowError) as error:
        sys.exit(f"cannot listen on port {port}: {error}; name another, as in ./dev shop 8001")
    server.fallback = PracticeSite()
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"The shop is at {server.url()} until you press Ctrl-C.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
