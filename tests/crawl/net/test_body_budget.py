"""Large bodies take turns for the budget, so that it never fills with unfinished ones."""

from support.harness import CrawlTest
from support.server import Reply

# Lets pages through only in pairs: they get stuck if bodies can end only one at a time.
IN_PAIRS = r"""
static creel_deferred *pair_up(creel_stage *self, creel_item *item)
{
    int *arrived = creel_stage_data(self), mine = ++*arrived;

    for (int tries = 0; *arrived < mine + mine % 2; tries++) {
        if (tries == 3000) {
            creel_abort(creel_stage_crawl(self), "no second page came");
            break;
        }
        creel_await(creel_sleep(0.01));
    }
    return creel_pass();
}

CREEL_PROCESSOR(.name = "pairs", .coroutine = true, .data_size = sizeof(int), .item = pair_up);
"""


class BodyBudget(CrawlTest):
    def test_large_bodies_that_arrive_together_still_end_together(self):
        body = b"<title>Large</title>".ljust(256 << 10)
        paths = [f"/{n}" for n in range(32)]
        # The oldest transfer is answered when the others have filled the budget.
        self.server.routes.update(
            {path: Reply(body, delay=0.1 if path == "/0" else 0, drip=0.01, drip_size=16 << 10)
             for path in paths})
        self.crawl(*map(self.server.url, paths), "--plugin", self.spider(IN_PAIRS, "pairs"),
                   body_budget="2MB", concurrency_per_host=32)
        self.assertEqual(self.column("SELECT title FROM page"), ["Large"] * 32)
