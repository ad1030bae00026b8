"""The results file that a review writes when it ends."""

from pathlib import Path

import polars as pl

from cbr.cycle.answers import results
from cbr.cycle.domain import Domain
from cbr.cycle.query_options import QueryOptions
from cbr.files.keep_layout import ResultsWriter
from cbr.files.table_file import TableFile
from cbr.jobs.output_guards import results_guard
from cbr.jobs.typed_decisions import Carrier
from cbr.source import files_of


class ReviewedResults:
    """The output of a review of `file`. One that may not be written is refused at once, and not after the review."""

    def __init__(self, domain: Domain, file: TableFile, output: Path, *, keep_layout: bool) -> None:
        self._output = output
        self._inputs = file.paths
        self._guard = results_guard(domain, files_of(file.source))
        self._guard.check(output)
        self._writer = ResultsWriter(file, output, keep_layout=keep_layout, choices=domain.review_hints.decision_words)

    def require_rows_in(self, domain: Domain, table: pl.DataFrame) -> None:
        """Refuse if the old output has a decision on a row that the table lacks."""
        Carrier(domain, self._output).require_rows_in([table])

    def write(self, domain: Domain, table: pl.DataFrame, accept: float | None) -> list[str]:
        """Answer the table with the decisions applied, write it, and return notes for the user."""
        carrier = Carrier(domain, self._output, self._inputs)
        rows_with_results = carrier.joined(table, results(domain, table, options=QueryOptions(accept=accept)))
        carrier.require_all_placed()
        with self._guard.writing(), self._writer.writing() as write:
            write(table, rows_with_results)
        return [*carrier.notes, *self._writer.notes]
