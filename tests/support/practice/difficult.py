"""Copies of the main site that are slow, that refuse a crawler, or that send a block page."""

import collections

from support.practice.pages import layout
from support.server import Answer, Handler, Reply, Request


class Difficult:
    def __init__(self, main_site: Handler) -> None:
        self._main_site = main_site
        self._visits: collections.Counter[str] = collections.Counter()

    def sites(self) -> dict[str, Handler]:
        """By the name in front of `.localhost`."""
        return {"slow": self._slow, "strict": self._strict, "busy": self._busy}

    def _slow(self, request: Request) -> Answer:
        if request.path == "/robots.txt":
            return Reply("User-agent: *\nCrawl-delay: 10\n", content_type="text/plain")
        return self._main_site(request)

    def _strict(self, request: Request) -> Answer:
        agent = request.headers.get("user-agent", "")
        if "@" in agent or agent.startswith("Mozilla/"):
            return self._main_site(request)
        return Reply("Crawlers must give an email address in their User-Agent.", 403)

    def _busy(self, request: Request) -> Answer:
        """A product's page is sent at every second visit, and the first one's at every third."""
        if request.path.startswith("/p/"):
            self._visits[request.path] += 1
            if self._visits[request.path] % (3 if request.path == "/p/0.html" else 2):
                return layout("Just a moment", "<p>We are very busy. Please try again.")
        return self._main_site(request)
