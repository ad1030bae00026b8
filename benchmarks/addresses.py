"""Accuracy on the address suites, by their own scorer: python benchmarks/addresses.py [SUITE]..."""

import sys
import tempfile
from pathlib import Path

from common import ADDRESSES, CBR, SHARED, output, print_table, run

SUITES = [
    "milwaukee",
    "josephine",
    "cambridge",
    "vermont",
    "dc",
    "queens",
    "alexandria",
    "somerset",
    "hard",
    "reported",
]
# The published files, by the suite whose list they go with.
PUBLISHED = {"vermont": "nonprofits", "milwaukee": "calls", "cambridge": "stores"}


def score(db: Path, queries: Path) -> dict:
    results = db.with_suffix(".csv")
    run(*CBR, "correct", "--db", db, "--input", queries, "--output", results)
    figures = output(sys.executable, SHARED / "tools" / "score.py", queries, results, "--json")
    return figures | {"ece": f"{figures['ece']:.4f}"}


if __name__ == "__main__":
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or SUITES:
            suite, db = ADDRESSES / name, Path(folder, f"{name}.db")
            run(*CBR, "import", *suite.glob("reference.csv*"), "--db", db)
            rows[name] = score(db, queries := next(suite.glob("queries.csv*")))
            if name in PUBLISHED:
                rows[PUBLISHED[name]] = score(db, ADDRESSES / "published" / f"{PUBLISHED[name]}.csv")
            if (lessons := suite / "lessons.csv").exists():
                score(db, queries)
                before = db.with_suffix(".csv").read_bytes()
                rows[f"{name} follow-ups, before the lessons"] = score(db, suite / "followups.csv")
                run(*CBR, "retain", "--db", db, "--input", lessons)
                rows[f"{name} follow-ups, after"] = score(db, suite / "followups.csv")
                rows[f"{name}, after the lessons"] = score(db, queries)
                run(*CBR, "undo", "--db", db)
                score(db, queries)
                print(f"After undo the results are the same bytes: {db.with_suffix('.csv').read_bytes() == before}")
    print_table("suite", rows)
