"""The README's examples print what it shows, and its two spiders store the same products."""

from support.harness import ROOT
from support.shop import Shop
from support.walkthrough import Walkthrough


class Readme(Walkthrough):
    def check_usage(self, block):
        """test_demo.py runs the demo, and this is one of the tests."""
        usage = self.creel("--help", program=[ROOT / "dev"]).stdout
        for line in block.splitlines():
            self.assertRegex(usage, rf"(?m)^ +{line.split()[1]}\b")

    def run_c(self, source):
        self.write("shop.c", source)
        self.follow_session(f"$ creel run shop.c http://127.0.0.1:{self.port}/ --db c.db\n")

    def test_each_example_finds_every_product(self):
        self.follow(ROOT / "README.md", {"./dev demo": self.check_usage, "#include": self.run_c})
        products = Shop().products
        self.assertEqual(self.count("card", db="site.db"), len(products))
        for db in ("shop.db", "c.db"):
            self.assertCountEqual(self.rows("SELECT name, price FROM product", db=db),
                                  [(p.name, p.price) for p in products])
