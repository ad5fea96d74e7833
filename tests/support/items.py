"""A spider that emits whatever items a page lists, for testing what happens to them."""

import hashlib
from collections.abc import Iterable
from typing import Any

from support.harness import CrawlTest, Result
from support.server import Reply, json_reply

# Emits what the page lists: {"items": [[TABLE, FIELDS], ...], "links": [...]}.
SPIDER = r"""
static void parse(creel_response *res)
{
    CREEL_EACH(entry, creel_value_members(creel_value_get(creel_json(res), "items"))) {
        creel_item *item = creel_emit(res, creel_value_text(creel_value_at(entry, "/0")));

        CREEL_EACH(field, creel_value_members(creel_value_at(entry, "/1")))
            creel_item_set_value(item, creel_value_key(field), field);
    }
    CREEL_EACH(link, creel_value_members(creel_value_get(creel_json(res), "links")))
        creel_follow(res, creel_value_text(link), parse);
}
CREEL_SPIDER(.name = "echo", .callbacks = CREEL_CALLBACKS(parse));
"""


def listing(*items: object, links: Iterable[str] = ()) -> Reply:
    """An item is a map of fields for the table `t`, or a (table, fields) pair."""
    pairs = [("t", item) if isinstance(item, dict) else item for item in items]
    return json_reply({"items": pairs, "links": list(links)})


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class PipelineTest(CrawlTest):
    def emit(self, *items: object, **settings: Any) -> Result:
        self.server.routes["/"] = listing(*items)
        return self.run_spider(SPIDER, self.server.url(), "--fresh", **settings)

    def problems(self) -> str:
        return "\n".join(self.column("SELECT message FROM creel_errors"))

    def drops(self) -> dict[str, int]:
        return {name.split("/", 2)[2]: count for name, count in self.stats().items()
                if name.startswith("items/dropped/")}
