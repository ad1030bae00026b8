"""Matching real records, with no labels and with some: python benchmarks/records.py [SUITE]..."""

import sys

import polars as pl
from common import SHARED, print_table

from cbr import CaseBase

SUITES = ["computers", "cameras", "members", "amazon-google", "abt-buy", "dblp-acm"]
LABELS = ("truth", "other")
LABELS_TAKEN_FROM_TEST = 200


def scores(base: CaseBase, test: pl.DataFrame, accept: float | None = None) -> dict[str, float]:
    """Where the labels are incomplete, only a case in the column `other` counts as wrong."""
    found = base.retrieve_many(test.drop(LABELS, strict=False), k=1, accept=accept)
    first = right = wrong = 0
    for row, matches in zip(test.iter_rows(named=True), found, strict=True):
        for match in matches:
            is_right = match.id in row["truth"].split(";")
            is_wrong = match.id in (row["other"] or "").split(";") if "other" in row else not is_right
            first += is_right
            right += is_right and match.status == "accepted"
            wrong += is_wrong and match.status == "accepted"
    wanted = (test["truth"] != "none").sum()
    shares = {"top1": first / wanted, "resolved": right / wanted, "precision": right / max(right + wrong, 1)}
    return {name: 100 * share for name, share in shares.items()} | {"F1": 200 * right / (right + wrong + wanted)}


def measure(name: str) -> dict[str, object]:
    paths = {path.name.split(".")[0]: path for path in (SHARED / "records" / name).glob("*.csv*")}
    parts = {part: pl.read_csv(path, infer_schema=False) for part, path in paths.items()}
    with CaseBase.from_table(parts["cases"]) as base:
        before = scores(base, parts["test"])
        if "train" not in parts:
            shuffled = parts["test"].sample(fraction=1, shuffle=True, seed=0)
            parts |= {"train": shuffled[:LABELS_TAKEN_FROM_TEST], "test": shuffled[LABELS_TAKEN_FROM_TEST:]}
        base.learn(parts["train"].drop("other", strict=False))
        after, at_half = scores(base, parts["test"]), scores(base, parts["test"], 0.5)
    return {
        "no labels: top1": before["top1"],
        "resolved / precision": "{resolved:.1f} / {precision:.1f}".format(**before),
        "with labels: top1": after["top1"],
        "then resolved / precision": "{resolved:.1f} / {precision:.1f}".format(**after),
        "F1 at 0.5": at_half["F1"],
    }


if __name__ == "__main__":
    print_table("suite", {name: measure(name) for name in sys.argv[1:] or SUITES})
