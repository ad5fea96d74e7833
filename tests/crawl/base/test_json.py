"""The JSON parser agrees with Python's on seeded random documents."""

import json
import random
import struct

from support.harness import CrawlTest
from support.server import Reply

SPIDER = """
#include <creel/creel.h>

static void page(creel_response *res)
{
    creel_item_set_text(creel_emit(res, "echo"), "json", creel_value_json(creel_json(res)));
}

CREEL_SPIDER(.name = "echo", .callbacks = CREEL_CALLBACKS(page));
"""
CHARACTERS = "ab \"'\\/\b\f\n\r\t\x01\x7fé€\uffff😀\U0010ffff"


def text(chance, longest):
    characters = chance.choice([CHARACTERS, "abc"])
    return json.dumps("".join(chance.choices(characters, k=chance.randrange(longest))),
                      ensure_ascii=chance.random() < 0.5)


def number(chance):
    digits = str(chance.randrange(10 ** chance.randrange(1, 25)))
    point = chance.randrange(1, len(digits) + 1)
    real = f"{chance.choice(['', '-'])}{digits[:point]}.{digits[point:] or 0}"
    any_bits = struct.unpack("<d", struct.pack("<Q", chance.getrandbits(62)))[0]
    # Just at, and either side of, the midpoint between two doubles.
    tie = 2**54 + 4 * chance.getrandbits(50) + 2
    return chance.choice([
        real, f"{real}{chance.choice('eE')}{chance.randrange(-340, 280):+}", repr(any_bits),
        f"{chance.randrange(2**63, 10**19)}e0",
        repr(chance.uniform(-180, 180)), f"{tie}.0", f"{tie}.1", f"{tie - 1}.9",
        str(chance.randrange(-2**63, 2**63) >> chance.randrange(64)), str(chance.randrange(5))])


def document(chance, depth):
    kind = chance.randrange(7 if depth else 4)
    if kind < 4:
        return [number(chance), number(chance), text(chance, 30),
                chance.choice(["true", "false", "null"])][kind]
    members = [document(chance, depth - 1) for _ in range(chance.choice([0, 1, 3, 8, 40]))]
    space = chance.choice(["", " ", "\r\n\t "])
    if kind == 4:
        return f"[{space}{f'{space},{space}'.join(members)}]"
    return "{%s}" % ",".join(f"{space}{text(chance, 6)}{space}:{space}{member}{space}"
                             for member in members)


def exact(value):
    """Tells apart what Python holds equal: 1 and 1.0, or maps in another order."""
    return json.dumps(value, indent=0).splitlines()


class AgainstPython(CrawlTest):
    def echo(self, body):
        self.server.routes["/"] = Reply(body, content_type="application/json; charset=utf-8")
        self.run_spider(self.spider(SPIDER), self.server.url())
        ours = exact(json.loads(self.value("SELECT json FROM echo")))
        theirs = exact(json.loads(body))
        self.assertEqual(next(((a, b) for a, b in zip(ours, theirs) if a != b), None), None)
        self.assertEqual(len(ours), len(theirs))

    def test_random_documents(self):
        chance = random.Random(15)
        self.echo(f"[{','.join(document(chance, 2) for _ in range(600))}]")

    def test_huge_lists_inside_other_containers(self):
        self.echo(json.dumps({"a": [1, 2, list(range(70000)), 3, [None] * 70000], "b": 4}))
