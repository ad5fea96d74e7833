"""The guide that needs a browser, which runs in a network namespace and so in its own process."""

from support.docs import GUIDES
from support.rendering import RenderTest
from support.shop import Shop
from support.walkthrough import Walkthrough


class Guides(Walkthrough, RenderTest):
    def test_scripts(self):
        self.follow(GUIDES / "scripts.md")
        self.assertEqual(self.rows("SELECT name, price FROM product ORDER BY _id", db="app.db"),
                         [(product.name, product.price) for product in Shop().products])
