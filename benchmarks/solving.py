"""Text, house prices, and how true the confidence is: python benchmarks/solving.py [MEASUREMENT]..."""

import json
import random
import sys
import time

import numpy as np
import polars as pl
from common import SHARED, print_table
from sklearn.model_selection import StratifiedKFold

from cbr import CaseBase


def calibration_error(confidence, right):
    bins = np.minimum(np.asarray(confidence) * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, np.asarray(confidence) - right)).sum() / len(right))


def banking():
    return [pl.read_csv(SHARED / "texts" / "banking" / f"{name}.csv.gz") for name in ("cases", "test")]


def texts(**options):
    (cases, test), start = banking(), time.perf_counter()
    with CaseBase.from_table(cases, target="intent", **options) as base:
        seconds, found = time.perf_counter() - start, base.solve_many(test.select("text")).to_frame()
    right, confidence = (found["cbr_solution"] == test["intent"]).to_numpy(), found["cbr_confidence"].to_numpy()
    good = np.cumsum(right[np.argsort(-confidence, kind="stable")])
    at_95 = good[good >= 0.95 * np.arange(1, len(good) + 1)].max() / len(good)
    figures = {
        "accuracy": 100 * right.mean(),
        "right at 95": 100 * at_95,
        "ECE, %": 100 * calibration_error(confidence, right),
    }
    return figures | {"import, s": seconds}


def embedded():
    return texts(embed="text")


def unknown():
    cases, test = banking()
    is_out = pl.col("intent").is_in(random.Random(0).sample(sorted(set(cases["intent"])), 10))
    with CaseBase.from_table(cases.filter(~is_out), target="intent") as base:
        status = [
            base.solve_many(test.filter(rows).select("text")).to_frame()["cbr_status"] for rows in (is_out, ~is_out)
        ]
    return {
        name: 100 * (own == "accepted").mean()
        for name, own in zip(("unknown accepted", "known accepted"), status, strict=True)
    }


def answers(**options):
    cases, test = (pl.read_csv(SHARED / "texts" / "faq" / f"{name}.csv.gz") for name in ("cases", "test"))
    with CaseBase.from_table(cases, target="answer", **options) as base:
        found = base.solve_many(test.select("question")).to_frame()
    is_right, is_accepted = found["cbr_solution"] == test["answer"].str.strip_chars(), found["cbr_status"] == "accepted"
    return {"right": 100 * is_right.mean(), "accepted": is_accepted.sum(), "wrongly": (is_accepted & ~is_right).sum()}


def embedded_answers():
    return answers(embed="question")


def prices():
    sales = pl.read_csv(SHARED / "tabular" / "ames.csv.gz", infer_schema=False)
    is_test = sales["Order"].cast(pl.Int64) % 5 == 0
    cases, test = (sales.filter(rows).drop("Order", "PID") for rows in (~is_test, is_test))
    with CaseBase.from_table(cases, target="SalePrice") as base:
        found = base.solve_many(test.drop("SalePrice")).to_frame()
    truth = test["SalePrice"].cast(pl.Float64)
    errors = (found["cbr_solution"] - truth).abs()
    return {
        "mean absolute error": errors.mean(),
        "coverage": 100 * ((found["cbr_low"] <= truth) & (truth <= found["cbr_high"])).mean(),
        "width": (found["cbr_high"] - found["cbr_low"]).mean(),
        "ECE, %": 100 * calibration_error(found["cbr_confidence"], (errors <= found["cbr_solution"] / 10).to_numpy()),
    }


def tables():
    figures = []
    for name, about in json.loads((SHARED / "tabular" / "columns.json").read_text()).items():
        if about["task"] == "classification":
            table, target = pl.read_csv(SHARED / "tabular" / f"{name}.csv", infer_schema=False), about["target"]
            found, truth = [], []
            for seen, held in StratifiedKFold(3, shuffle=True, random_state=0).split(table, table[target]):
                with CaseBase.from_table(table[seen], target=target) as base:
                    found += base.solve_many(table[held].drop(target))
                truth += table[held][target].to_list()
            right = np.array(
                [str(own.value).lower() == answer.lower() for own, answer in zip(found, truth, strict=True)]
            )
            figures.append((right.mean(), calibration_error([own.confidence for own in found], right)))
    return dict(zip(("accuracy", "ECE, %"), (100 * np.mean(figures, axis=0)).tolist(), strict=True))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("texts", "embedded", "unknown", "answers", "embedded_answers", "prices", "tables"):
        print_table("", {name: globals()[name]()})
