#!/usr/bin/env python3
"""Trains the model of main content, and writes framework/extract/content/trees.inc.

    cmake --build build --target content_probe
    tools/train_content.py build/content_probe.so ../shared/vectors/extraction

It needs numpy and LightGBM, and a few seconds of one core. The labelled pages are the sets
`articles`, `snippets` and `mixed`, which docs/automatic.md credits.

With --cross-validate FOLDER it writes no model. FOLDER/SET.jsonl then has the `auto:text` of each
page from a model that has not seen its site, and scoring that shows whether a change carries over.
"""

# Only training needs LightGBM and numpy, so they need not be installed for the type check.
# mypy: disable-error-code="import"

import argparse
import ctypes
import gzip
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

Array = Any
OUTPUT = Path(__file__).resolve().parents[1] / "framework/extract/content/trees.inc"
SET_WEIGHTS = {"articles": 3.0, "snippets": 1.3, "mixed": 1.3}
DEPTH, LEAF_SCALE, FOLDS, SHINGLE = 5, 256, 4, 4
TREES = 120
SETTINGS = {
    "objective": "cross_entropy",
    "max_depth": DEPTH,
    "num_leaves": 2**DEPTH,
    "learning_rate": 0.17,
    "extra_trees": True,  # random thresholds carry over to other sites better than the best ones
    "feature_fraction": 0.25,
    "min_sum_hessian_in_leaf": 3,
    "lambda_l2": 20,
    "max_bin": 63,
    "boost_from_average": False,
    "num_threads": 1,
    "seed": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@dataclass
class Page:
    kind: str
    key: str
    truth: dict[str, Any]
    outline: int
    texts: list[str]
    rows: Array
    labels: Array
    weights: Array


def fold_of(page: Page) -> int:
    return hashlib.sha256(page.truth["site"].encode()).digest()[0] % FOLDS


def words(text: str) -> list[str]:
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.lower())


def label_by_text(texts: list[str], wanted: str) -> tuple[Array, Array]:
    """A block's label is the share of its words that lie in runs which the wanted text has too."""
    truth, blocks = words(wanted), [words(text) for text in texts]
    runs = {tuple(truth[at:at + SHINGLE]) for at in range(len(truth))}
    page = [word for block in blocks for word in block]
    covered = np.zeros(len(page))
    for at in range(len(page)):
        if tuple(page[at:at + SHINGLE]) in runs:
            covered[at:at + SHINGLE] = 1
    sizes = np.array([len(block) for block in blocks])
    labels = np.array(
        [covered[end - size:end].sum() / max(size, 1) for size, end in zip(sizes, sizes.cumsum())]
    )
    lines = {tuple(words(line)) for line in wanted.splitlines()}
    sure = labels > 0.5
    for at, block in enumerate(blocks):
        if (
            0 < len(block) < SHINGLE
            and tuple(block) in lines
            and sure[max(at - 2, 0):at + 3].any()
        ):
            labels[at] = 1
    found = (labels * sizes).sum()
    # Menus and teasers repeat the content's words. The copy among other content is the real one.
    company = np.convolve(np.pad(labels * np.sqrt(sizes), 5), np.ones(11), "valid")
    copies: dict[tuple[str, ...], list[int]] = {}
    for at in np.flatnonzero(labels > 0.5):
        copies.setdefault(tuple(blocks[at]), []).append(at)
    joined = " ".join(truth)
    for same, places in copies.items():
        allowed = max(joined.count(" ".join(same)), 1)
        labels[sorted(places, key=lambda at: -float(company[at]))[allowed:]] = 0
    weights = np.maximum(sizes, 0.5) ** 0.75
    weights *= 100 / max((weights * labels).sum(), 60)
    # Text that a script adds is not in the page, and says little about the blocks that are.
    return np.clip((labels - 0.25) * 2, 0, 1), weights * min(
        1, (found / max(len(truth), 1) / 0.7) ** 2
    )


def label_by_passages(texts: list[str], truth: dict[str, Any]) -> tuple[Array, Array]:
    """Only blocks with a passage are known, and the long ones between the wanted passages."""
    labels, weights = np.zeros(len(texts)), np.zeros(len(texts))
    for side in "without", "with":
        for passage in truth[side]:
            places = [at for at, text in enumerate(texts) if " ".join(passage.split()) in text]
            for at in places if side == "without" or len(places) == 1 else []:
                labels[at], weights[at] = side == "with", 10 / len(places)
    wanted = np.flatnonzero(labels)
    between = (
        [at for at in range(wanted[0], wanted[-1]) if not weights[at] and len(texts[at]) > 150]
        if len(wanted)
        else []
    )
    labels[between], weights[between] = 1, min(4, 30 / max(len(between), 1))
    return labels, weights


class Probe:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.probe_open.restype = ctypes.c_void_p
        self.library.probe_text.restype = ctypes.c_char_p
        self.library.probe_content.restype = ctypes.c_char_p
        self.width: int = self.library.probe_width()

    def content(self, page: Page, chances: Array) -> str:
        given = chances.astype(np.float32)
        text = self.library.probe_content(ctypes.c_void_p(page.outline), given.ctypes)
        return str(text.decode()) if text else ""

    def read(self, folder: Path) -> Iterator[Page]:
        for key, truth in json.loads((folder / "truth.json").read_bytes()).items():
            body = gzip.decompress((folder / f"{key}.html.gz").read_bytes())
            header = f"text/html; charset={truth['charset']}" if truth["charset"] else "text/html"
            outline = self.library.probe_open(body, ctypes.c_size_t(len(body)), header.encode())
            texts: list[str] = []
            while text := self.library.probe_text(ctypes.c_void_p(outline), len(texts)):
                texts.append(text.decode())
            if texts:
                known = (
                    label_by_text(texts, truth["text"])
                    if "text" in truth
                    else label_by_passages(texts, truth)
                )
                page = Page(
                    folder.name,
                    key,
                    truth,
                    outline,
                    texts,
                    np.zeros((len(texts), self.width), np.uint8),
                    *known,
                )
                self.library.probe_features(ctypes.c_void_p(outline), page.rows.ctypes)
                yield page


def fit(pages: list[Page]) -> Any:
    rows, labels = np.concatenate([page.rows for page in pages]), np.concatenate(
        [page.labels for page in pages]
    )
    weights = np.concatenate([page.weights * SET_WEIGHTS[page.kind] for page in pages])
    # Light rows are many. A sample of them, made heavier, teaches the same in less time.
    kept = np.random.default_rng(1).random(len(weights)) < weights
    data = lightgbm.Dataset(
        rows[kept].astype(np.float32), labels[kept], weight=np.maximum(weights[kept], 1)
    )
    return lightgbm.train(SETTINGS, data, TREES)


def cross_validate(probe: Probe, pages: list[Page], folder: Path) -> None:
    lines = dict.fromkeys(SET_WEIGHTS, "")
    for fold in range(FOLDS):
        model = fit([page for page in pages if fold_of(page) != fold])
        for page in pages:
            if fold_of(page) == fold:
                text = probe.content(page, model.predict(page.rows, num_threads=1))
                lines[page.kind] += json.dumps({"id": page.key, "text": text}) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    for kind, written in lines.items():
        (folder / f"{kind}.jsonl").write_text(written)


def tree_source(root: dict[str, Any]) -> str:
    features, thresholds, leaves = [0] * 2**DEPTH, [0] * 2**DEPTH, [0] * 2**DEPTH

    def place(node: dict[str, Any], at: int) -> None:
        if at >= 2**DEPTH:
            leaves[at - 2**DEPTH] = round(node["leaf_value"] * LEAF_SCALE)
            return
        features[at], thresholds[at] = node.get("split_feature", 0), int(node.get("threshold", 0))
        place(node.get("left_child", node), 2 * at)
        place(node.get("right_child", node), 2 * at + 1)

    place(root, 1)
    return (
        "{"
        + ",".join("{" + ",".join(map(str, part)) + "}" for part in (features, thresholds, leaves))
        + "},\n"
    )


def model_source(model: Any) -> str:
    trees = "".join(tree_source(tree["tree_structure"]) for tree in model.dump_model()["tree_info"])
    return f"static const creel__tree trained_trees[] = {{\n{trees}}};\n"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("probe", type=Path)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--cross-validate", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    probe = Probe(args.probe)
    pages = [page for kind in SET_WEIGHTS for page in probe.read(args.sets / kind)]
    if args.cross_validate:
        cross_validate(probe, pages, args.cross_validate)
        return
    OUTPUT.write_text(
        "/* Made by tools/train_content.py, from the labelled pages that docs/automatic.md"
        f" credits. */\nenum {{ TRAINED_FEATURES = {probe.width} }};\n"
        + model_source(fit(pages))
    )
    print(f"trained on {len(pages)} pages, and wrote {OUTPUT}")


if __name__ == "__main__":
    main()
