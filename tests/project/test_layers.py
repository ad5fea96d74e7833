"""Each layer uses only earlier ones, judged by the symbols in its object files."""

import json
import shlex
import subprocess
import unittest
from pathlib import Path

from support.harness import BUILD, ROOT

# Layers in one step do not know each other.
STEPS = [
    {"base"}, {"async"}, {"text"}, {"html"}, {"extract"}, {"http"}, {"net"}, {"engine"},
    {"storage", "middlewares", "pipelines", "spiders"}, {"app"}, {"cli"},
]
RANK = {layer: rank for rank, step in enumerate(STEPS) for layer in step}
LIKE_PLUGINS = {"middlewares", "pipelines", "spiders"}


def fault(user, owner, symbol):
    """Why `user` may not use a symbol of the layer `owner`, or None."""
    if user == owner:
        return None
    if user in LIKE_PLUGINS and symbol.startswith("creel__"):
        return "is not public"
    # Built-in stages and spiders reach the loader just as a plugin does.
    if user in LIKE_PLUGINS and symbol == "creel_declare":
        return None
    return None if RANK[owner] < RANK[user] else "is not in an earlier layer"


def read_objects():
    """(source, layer, defined symbols, used symbols) for each file of the product."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        built = Path(entry["directory"], words[words.index("-o") + 1])
        if ROOT not in source.parents or BUILD in source.parents:
            continue
        source = source.relative_to(ROOT)
        if source.parts[0] not in ("tests", "docs", "tools"):
            objects[str(built)] = (source, source.parts[source.parts[0] == "framework"], [], [])
    listing = subprocess.check_output(["nm", "-APg", *objects], text=True)
    for line in listing.splitlines():
        built, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        objects[built][3 if kind in "Uwv" else 2].append(symbol)
    return list(objects.values())


class Layers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.objects = read_objects()

    def test_every_folder_is_a_layer_and_was_read(self):
        self.assertEqual({layer for _, layer, defined, used in self.objects if defined + used},
                         set(RANK))

    def test_layers_use_only_earlier_ones(self):
        owners = {symbol: layer for _, layer, defined, _ in self.objects for symbol in defined}
        uses = [(source, layer, symbol) for source, layer, _, used in self.objects
                for symbol in used if symbol in owners]
        self.assertIn((Path("pipelines/require.c"), "pipelines", "creel_drop"), uses)
        faults = [f"{source} uses {symbol} of {owners[symbol]}, which {reason}"
                  for source, layer, symbol in uses
                  if (reason := fault(layer, owners[symbol], symbol))]
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def test_only_storage_talks_to_sqlite(self):
        users = {layer for _, layer, _, used in self.objects
                 if any(symbol.startswith("sqlite3_") for symbol in used)}
        self.assertEqual(users, {"storage"})

    def test_only_net_talks_to_libcurl(self):
        users = {layer for _, layer, _, used in self.objects
                 if any(symbol.startswith("curl_") for symbol in used)}
        self.assertEqual(users, {"net"})

    def test_the_rule_refuses_what_it_should(self):
        self.assertIsNone(fault("engine", "base", "creel__malloc"))
        self.assertIsNotNone(fault("base", "engine", "creel_stop"))
        self.assertIsNotNone(fault("pipelines", "base", "creel__malloc"))
        self.assertIsNotNone(fault("pipelines", "storage", "creel_open"))
