"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from support.harness import PATIENCE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowDown": 40, "/": 191}
MOST_TAB_STOPS = 90


class Browser:
    """One tab. `events` holds what it reported: exceptions, log entries and requests."""

    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []
        self._profile = tempfile.mkdtemp(prefix="creel-browser-")
        self._unread, self._last_id = b"", 0
        self._session: dict[str, str] = {}
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3, and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", str(CHROMIUM), *FLAGS,
             *as_root, f"--user-data-dir={self._profile}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        shutil.rmtree(self._profile, ignore_errors=True)

    def call(self, method: str, **params: object) -> Any:
        assert self._process.stdin
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._last_id:
            self.events.append(message)
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, address: str) -> None:
        self.call("Page.navigate", url=address)

    def evaluate(self, script: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        """The text of each match that is on show."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.evaluate(
            f"{found}.filter(e => e.getClientRects().length).map(e => e.textContent)"))

    def wait_for(self, selector: str, text: str = "") -> list[str]:
        """Waits until some match holds the text, and gives the text of them all."""
        deadline = time.monotonic() + PATIENCE
        while not any(text in each for each in self.texts(selector)):
            if time.monotonic() > deadline:
                raise AssertionError(f"no {selector} with {text!r} in {self.texts('body')}")
            time.sleep(0.05)
        return self.texts(selector)

    def click(self, selector: str, text: str = "") -> None:
        self.wait_for(selector, text)
        self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                      f".find(e => e.textContent.includes({json.dumps(text)})).click()")

    def type(self, selector: str, text: str) -> None:
        """Replaces what a field holds."""
        self.evaluate(f"(e => (e.focus(), e.select()))"
                      f"(document.querySelector({json.dumps(selector)}))")
        self.call("Input.insertText", text=text)

    def press(self, key: str, times: int = 1) -> None:
        """One of KEY_CODES, as a user would press it."""
        for _ in range(times):
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key,
                          windowsVirtualKeyCode=KEY_CODES[key],
                          text="\r" if key == "Enter" and kind == "keyDown" else "")

    def tab_to(self, selector: str, text: str = "") -> None:
        """Presses Tab until a match that holds the text has the focus."""
        self.wait_for(selector, text)
        for _ in range(MOST_TAB_STOPS):
            self.press("Tab")
            if any(text in each for each in self.texts(f":is({selector}):focus")):
                return
        raise AssertionError(f"the Tab key does not reach {selector} with {text!r}")

    def save_downloads_in(self, folder: Path) -> None:
        self.call("Page.enable")
        self.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))

    def emulate(self, width: int, height: int, scheme: str = "light") -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            ready, _, _ = select.select([self._process.stdout], [], [], PATIENCE)
            more = os.read(self._process.stdout.fileno(), 1 << 20) if ready else b""
            if not more:
                raise AssertionError("Chromium ended, or does not answer")
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
