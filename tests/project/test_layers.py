"""Each layer uses only earlier ones, judged by its symbols and by its includes."""

import graphlib
import json
import re
import shlex
import subprocess
import unittest
from pathlib import Path

from support.harness import BUILD, ROOT

# Layers in one step do not know each other.
STEPS = [
    {"base"}, {"async"}, {"text"}, {"html"}, {"extract"}, {"http"}, {"net"}, {"browser"},
    {"engine"}, {"storage", "middlewares", "pipelines", "spiders"}, {"app"}, {"cli"},
]
RANK = {layer: rank for rank, step in enumerate(STEPS) for layer in step}
LIKE_PLUGINS = {"middlewares", "pipelines", "spiders"}
# The engine's modules, lowest first. Each is used through the header that has its name.
MODULES = ["commit", "hosts", "schedule", "job", "crawl"]
STORAGE_INTERFACES = {"engine/schedule/frontier.h", "engine/schedule/seen.h", "engine/hosts/gate.h",
                      "engine/commit/store.h", "engine/commit/outcome.h", "engine/control.h"}
BLUEPRINT = "engine/job/blueprint.h"
BROWSER = "browser/browser.h"
# Private headers that a layer of plugins may use.
GRANTED = {"spiders": (BLUEPRINT, "extract/references.h"), "middlewares": ("http/refresh.h",)}
# These hold only types and inline code, so a plugin could copy them.
SELF_CONTAINED = {"base/clock.h", "base/folders.h", "base/list.h", "base/plural.h",
                  "base/setting_spec.h", "base/status_list.h", "base/stored_errors.h",
                  "text/hex.h"}


def declared_in(*headers):
    return {name for header in headers
            for name in re.findall(r"\bcreel__\w+", (ROOT / "framework" / header).read_text())}


def layer_of(path):
    return path.parts[path.parts[0] == "framework"]


def module_of(path):
    """The engine module that holds a file, or None."""
    return path.parts[2] if layer_of(path) == "engine" and len(path.parts) > 3 else None


def renders(path):
    """Whether the file is part of the render middleware, the one stage that may use the browser."""
    return path.parts[:2] == ("middlewares", "render")


def include_fault(source, header):
    """Why the file `source` may not include `header`, or None. Both are relative to the root."""
    user, owner, name = layer_of(source), layer_of(header), str(header).removeprefix("framework/")
    if user != owner:
        if user in LIKE_PLUGINS:
            allowed = name in SELF_CONTAINED or name in GRANTED.get(user, ())
            return None if allowed or (renders(source) and name == BROWSER) else "is not public"
        if RANK[owner] >= RANK[user]:
            return "is not in an earlier layer"
        if (user, owner) == ("storage", "engine") and name not in STORAGE_INTERFACES:
            return "is not an interface for storage"
    module = module_of(header)
    if not module or module == module_of(source):
        return None
    if user == "engine" and module not in MODULES[:MODULES.index(module_of(source) or "commit")]:
        return "is not in a lower module"
    offered = header.stem == module or name in STORAGE_INTERFACES or name == BLUEPRINT
    return None if offered else "is private to its module"


def read_includes():
    """(source, header) for each include of one of the product's files by another."""
    for top in "framework", "storage", "middlewares", "pipelines":
        for source in (ROOT / top).rglob("*.[ch]"):
            for name in re.findall(r'^#include "(.*\.h)"', source.read_text(), re.M):
                folder = next(folder for folder in (source.parent, ROOT / "framework", ROOT)
                              if (folder / name).exists())
                yield source.relative_to(ROOT), (folder / name).resolve().relative_to(ROOT)


def fault(user, owner, symbol):
    """Why `user` may not use a symbol of the layer `owner`, or None."""
    if user == owner:
        return None
    if symbol in declared_in(*GRANTED.get(user, ())):
        return None
    if (user, owner) == ("storage", "engine") and symbol.startswith("creel__"):
        return None if symbol in declared_in(*STORAGE_INTERFACES) else "is not for storage"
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
            objects[str(built)] = (source, layer_of(source), [], [])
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
        for_rendering = declared_in(BROWSER)
        faults = [f"{source} uses {symbol} of {owners[symbol]}, which {reason}"
                  for source, layer, symbol in uses
                  if not (renders(source) and symbol in for_rendering)
                  and (reason := fault(layer, owners[symbol], symbol))]
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def test_includes_keep_the_same_order(self):
        includes = list(read_includes())
        self.assertIn((Path("storage/redis/fleet.h"), Path("framework/engine/schedule/frontier.h")),
                      includes)
        faults = [f"{source} includes {header}, which {reason}" for source, header in includes
                  if (reason := include_fault(source, header))]
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def test_the_engines_files_call_in_one_direction(self):
        files = [entry for entry in self.objects if entry[1] == "engine"]
        owners = {symbol: source for source, _, defined, _ in files for symbol in defined}
        calls = {source: {owners[symbol] for symbol in used if symbol in owners}
                 for source, _, _, used in files}
        self.assertEqual({module_of(source) for source in calls}, set(MODULES))
        self.assertEqual([(source, called) for source in calls for called in calls[source]
                          if MODULES.index(module_of(called)) > MODULES.index(module_of(source))],
                         [])
        graphlib.TopologicalSorter(calls).prepare()  # raises an error that names any circle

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
        self.assertIsNotNone(fault("storage", "engine", "creel__crawl_end"))
        for source, header in (("engine/hosts/slots.c", "engine/job/job.h"),
                               ("engine/job/page.c", "engine/hosts/private.h"),
                               ("net/client.c", "engine/control.h"),
                               ("browser/tabs.c", "engine/control.h"),
                               ("spiders/site.c", BROWSER),
                               ("spiders/site.c", "base/memory.h")):
            self.assertIsNotNone(include_fault("framework" / Path(source),
                                               "framework" / Path(header)))
        self.assertIsNotNone(include_fault(Path("storage/redis/worker.h"),
                                           Path("framework/engine/crawl/crawl.h")))
