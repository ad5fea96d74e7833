"""A page of offers that changes from day to day. A visit to /market/day/N makes it that day."""

from functools import partial

from support.practice.pages import layout
from support.server import Reply, Request, Route

FIRST = {"Lamp": "24.00", "Rug": "80.00", "Vase": "12.50"}
LATER = {"Lamp": "19.00", "Rug": "80.00", "Stool": "35.00"}
# Each day's offers, and the class of a price, which a redesign changes on the third.
DAYS = {1: (FIRST, "price"), 2: (LATER, "price"), 3: (LATER, "cost")}


class Market:
    def __init__(self) -> None:
        self._day = 1

    def routes(self) -> dict[str, Route]:
        days = {f"/market/day/{day}": partial(self._set_day, day) for day in DAYS}
        return {"/market/": self._offers, **days}

    def _set_day(self, day: int, request: Request) -> Reply:
        self._day = day
        return layout(f"It is now day {day}", "")

    def _offers(self, request: Request) -> Reply:
        offers, price_class = DAYS[self._day]
        return layout("Offers", "".join(
            f'<article class="offer"><h3>{name}</h3><p class="{price_class}">${price}</p></article>'
            for name, price in offers.items()))
