"""Whether the bound of a checked sample holds: python benchmarks/samples.py

Each suite is answered with default settings, and its labels answer for the person who checks. Of many random samples,
the bound must hold in 95%: both at the end, and at every look on the way, where she might have stopped. Where a suite's
labels are incomplete, a match that they do not name counts as wrong.
"""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from common import ADDRESSES, CBR, SHARED, print_table, run

from cbr import CaseBase
from cbr.jobs.sample import ROWS, Sample, items_of
from cbr.learning.error_bound import most_wrong

DRAWS = 500
SIZE = 300
LOOKS = range(25, SIZE + 1, 25)


def simulated(listed, queries, command, *flags):
    with tempfile.TemporaryDirectory() as folder:
        db, output = Path(folder, "cases.db"), Path(folder, "out.parquet")
        run(*CBR, "import", listed, "--db", db, *flags)
        run(*CBR, command, "--db", db, "--input", queries, "--output", output)
        results = pl.read_parquet(output)
        with CaseBase.open(db) as base:
            items = items_of(results, base.domain.statuses)
    is_right = pl.col("truth").str.split(";").list.contains(pl.col("cbr_id")).fill_null(False)
    is_wrong = results.select(~is_right).to_series().to_numpy()

    held_at_end = held_throughout = 0
    bounds = []
    for seed in range(DRAWS):
        drawn = Sample(items, [], ROWS, seed).drawn
        weights = drawn["weight"].to_numpy()
        verdicts = is_wrong[drawn["row"].to_numpy()]
        # A small suite is checked to half at most, since checking all of it would be right for certain.
        sizes = [size for size in LOOKS if size <= len(verdicts) / 2]
        at_each_look = [most_wrong(weights, verdicts[:size]) for size in sizes]
        held_at_end += at_each_look[-1] >= verdicts.sum()
        held_throughout += min(at_each_look) >= verdicts.sum()
        bounds.append(100 * (1 - at_each_look[-1] / len(verdicts)))
    return {
        "accepted": len(verdicts),
        "right %": float(100 * (1 - np.mean(verdicts))),
        "checked": sizes[-1],
        "median bound %": median(bounds),
        "holds %": float(100 * held_at_end / DRAWS),
        "at every look %": float(100 * held_throughout / DRAWS),
    }


if __name__ == "__main__":
    rows = {}
    for name in ("alexandria", "dc", "vermont", "cambridge"):
        rows[name] = simulated(ADDRESSES / name / "reference.csv.gz", ADDRESSES / name / "queries.csv.gz", "correct")
    for name in ("amazon-google", "computers", "cameras", "abt-buy", "members"):
        folder = SHARED / "records" / name
        rows[name] = simulated(
            next(folder.glob("cases.*")), next(folder.glob("test.*")), "retrieve", "--schema", "auto"
        )
    print_table("suite", rows)
