"""Matching real records, before and after 300 labelled queries: python benchmarks/records.py [SUITE]..."""

import sys
import tempfile
from pathlib import Path

from common import CBR, SHARED, output, print_table, run

SUITES = ["abt-buy", "amazon-google", "dblp-acm"]


def measure(suite: Path, folder: Path) -> dict[str, float]:
    db, test = ["--db", folder / f"{suite.name}.db"], ["--input", suite / "test.csv.gz"]
    evaluate = [*CBR, "evaluate", *db, *test, "--learner", "case-based", "--json"]
    seconds = run(*CBR, "import", suite / "cases.csv.gz", *db, "--schema", "auto")[0]
    before = output(*evaluate)["overall"]
    seconds += run(*CBR, "learn", *db, "--input", suite / "train.csv.gz")[0]
    seconds += run(*CBR, "retrieve", *db, *test, "--output", folder / "results.csv")[0]
    after = output(*evaluate)["overall"]
    return {"top1, no labels": before["top1"], "top1": after["top1"], "F1 at 0.5": after["f1"], "seconds": seconds}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "suite", {name: measure(SHARED / "records" / name, Path(folder)) for name in sys.argv[1:] or SUITES}
        )
