"""`./dev demo` really kills its crawl, and ends with every product."""

import re
import sys

from support.harness import CREEL, ROOT, CrawlTest


class Demo(CrawlTest):
    def test_is_killed_halfway_and_resumed(self):
        result = self.creel(CREEL, self.folder, program=[sys.executable, ROOT / "tools/demo.py"],
                            env={"PYTHONPATH": str(ROOT / "tests")})
        at_kill = int(re.search(r"Killed with (\d+) products", result.stdout)[1])
        self.assertTrue(500 <= at_kill < 1000, at_kill)
        self.db = self.folder / "shop.db"
        self.assertEqual(self.rows("SELECT count(*), count(DISTINCT sku) FROM product"),
                         [(1000, 1000)])
        self.assertEqual(self.count("creel_runs"), 2)
        self.assertIn(self.value("SELECT sku FROM product WHERE in_stock ORDER BY price LIMIT 1"),
                      result.stdout)
