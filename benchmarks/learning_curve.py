"""Rows unresolved against decisions made, with the labels as the reviewer: python benchmarks/learning_curve.py"""

import tempfile
from pathlib import Path

import polars as pl
from common import ADDRESSES, print_table

from cbr.address import Corrector
from cbr.cycle.answers import studied
from cbr.files import read_table
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.review import ReviewQueue

SUITE = ADDRESSES / "vermont"
SHOWN = (0, 10, 25, 50, 100, 150, 200, 300, 400, 500)


def curve(corrector: Corrector, table: pl.DataFrame) -> dict[str, dict]:
    domain = corrector.base.domain
    truths = [(truth or "none").split(";") for truth in table["truth"]]
    answers = dict(zip(domain.query_reader.keys(domain.query_reader.queries(table, None)), truths, strict=True))
    study = studied(corrector.base.domain, table, None).study
    review, rows, made = ReviewQueue(AnsweredTable(corrector.base, table, study), "labels"), {}, 0
    while True:
        group = review.next()
        if made in SHOWN or group is None:
            found = zip(corrector.correct_many(table["address"]), truths, strict=True)
            wrong = sum(answer.accepted and answer.id not in truth for answer, truth in found)
            rows[str(made)] = {"rows unresolved": review.rows_left, "wrong accepts": wrong}
        if group is None:
            return rows
        review.decide(group.row, answers[group.key][0])
        made += 1


if __name__ == "__main__":
    files = [SUITE / name for name in ("queries.csv.gz", "followups.csv")]
    table = pl.concat(read_table(path).select("address", "truth") for path in files)
    with tempfile.TemporaryDirectory() as folder:
        print(f"{table.height:,} rows")
        print_table("decisions", curve(Corrector.create(Path(folder, "list.db"), SUITE / "reference.csv.gz"), table))
