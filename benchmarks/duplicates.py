"""Finding duplicates, linking people and splitting addresses: python benchmarks/duplicates.py [NAME]..."""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from common import ADDRESSES, CBR, SHARED, print_table, run

from cbr import CaseBase
from cbr.address import standardize_many

SUITES = ["restaurants", "cora", "febrl", "historical", "households", "households-few"]


def suite(name):
    return [
        pl.read_csv(SHARED / "duplicates" / name / f"{part}.csv.gz", infer_schema=False)
        for part in ("records", "truth")
    ]


def pairwise(groups, truth):
    both = groups.join(truth, on="id")
    found, true, right = (
        both.group_by(by).len().select((pl.col("len") * (pl.col("len") - 1)).sum()).item()
        for by in ("cbr_entity", "entity", ["cbr_entity", "entity"])
    )
    return 200 * right / (found + true), 100 * right / max(found, 1)


def duplicates(name, rounds=5):
    (records, truth), start = suite(name), time.perf_counter()
    entity = dict(truth.select("id", "entity").iter_rows())
    with CaseBase.from_table(records) as base:
        (before, precision), seconds = pairwise(base.dedupe().groups(), truth), time.perf_counter() - start
        for _ in range(rounds):
            for one, other in base.dedupe().questions(20).select("id", "other_id").iter_rows():
                base.decide_pair(one, other, same=entity[one] == entity[other])
        return {
            "F1, no labels": before,
            "precision": precision,
            "F1, 100 answers": pairwise(base.dedupe().groups(), truth)[0],
            "seconds": seconds,
        }


def look_alikes():
    """No two rows of these are duplicates."""
    figures = {}
    for name in ("duplicates/congress/records", "duplicates/foundations/records", "records/computers/cases"):
        with CaseBase.from_table(pl.read_csv(SHARED / f"{name}.csv.gz", infer_schema=False)) as base:
            figures[f"{name.split('/')[1]}: rows merged"] = (base.dedupe().groups()["cbr_size"] > 1).sum()
    return figures


def linking():
    records, truth = suite("febrl")
    records = records.join(truth, on="id", maintain_order="left")
    is_case = pl.col("entity").is_first_distinct() & (pl.col("entity").cast(pl.Int64) % 5 != 0)
    cases, queries = records.filter(is_case), records.filter(~is_case)
    with CaseBase.from_table(cases.drop("entity")) as base:
        found = base.retrieve_many(queries.drop("id", "entity"), k=1).to_frame()
    is_accepted, is_known = found["cbr_status"] == "accepted", queries["entity"].is_in(cases["entity"].implode())
    is_right = found["id"].replace_strict(cases["id"], cases["entity"]) == queries["entity"]
    f1 = 200 * (is_accepted & is_right).sum() / (is_accepted.sum() + is_known.sum())
    return {"F1": f1, "strangers accepted": 100 * is_accepted.filter(~is_known).mean()}


def whole_commands(records, folder):
    records.write_csv(source := folder / f"{records.height}.csv")
    db = ["--db", source.with_suffix(".db")]
    steps = (
        run(*CBR, "import", source, "--schema", "auto", *db),
        run(*CBR, "dedupe", *db, "--output", folder / "out.csv"),
    )
    return steps[0][0] + steps[1][0], max(steps[0][1], steps[1][1])


def speed():
    """$SPLINK names a Python that has Splink 5. The tenth is made of whole entities."""
    records, truth = suite("historical")
    tenth = records.filter(pl.col("id").is_in(truth.filter(pl.col("entity").cast(pl.Int64) % 10 == 0)["id"].implode()))
    with tempfile.TemporaryDirectory() as folder:
        small, large = (whole_commands(own, Path(folder)) for own in (tenth, records))
        source = Path(folder, f"{records.height}.csv")
        peer = run(os.environ["SPLINK"], Path(__file__).with_name("splink_dedupe.py"), source, Path(folder, "peer.csv"))
    return {
        "cbr / Splink": large[0] / peer[0],
        "time, 10 x rows": large[0] / small[0],
        "memory, 10 x rows": large[1] / small[1],
    }


def parts():
    def plain(row):
        number, unit, city, zip_code = (re.sub(r"\W", "", text or "").upper() for text in row)
        return number, unit, city, zip_code[:5]

    queries = pl.read_csv(ADDRESSES / "parts" / "queries.csv", infer_schema=False)
    found = [own.fields for own in standardize_many(queries["address"])]
    found = [
        ((own["number"] or "") + (own["number_suffix"] or ""), own["unit"], own["city"], own["zip"]) for own in found
    ]
    right = [
        plain(own) == plain(row)
        for own, row in zip(found, queries.select("number", "unit", "city", "zip").iter_rows(), strict=True)
    ]
    return {
        "right": 100 * sum(right) / len(right),
        "of the rows not seen in development": 100 * sum(right[::2]) / len(right[::2]),
    }


if __name__ == "__main__":
    for name in sys.argv[1:] or [*SUITES, "look_alikes", "linking", "parts"]:
        print_table("", {name: duplicates(name) if name in SUITES else globals()[name]()})
