"""The guard for the outputs of a job that has a case base."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.pair_decisions import is_pair_table
from cbr.cycle.revise import retain_table, with_plain_names
from cbr.errors import CbrError
from cbr.files.guard import OutputGuard


class _TrialEnded(Exception):
    """Rolls back the transaction of a trial. It says whether the trial would have changed the base."""

    def __init__(self, is_change: bool) -> None:
        self.is_change = is_change


def output_guard(domain: Domain, inputs: Sequence[Path] = ()) -> OutputGuard:
    """Return the guard of a job that reads `inputs`. It lets go of decisions only once they are retained."""
    return OutputGuard(
        inputs, domain.view.database.path, partial(_is_retained, domain), hints=domain.query_reader.file_hints
    )


def results_guard(domain: Domain, inputs: Sequence[Path]) -> OutputGuard:
    """Return the guard of a job that carries the decisions in its old results over into the new ones."""
    guard = output_guard(domain, inputs)
    guard.is_carried = _is_about_queries
    return guard


def _is_about_queries(table: pl.DataFrame) -> bool:
    return not is_pair_table(with_plain_names(table))


def _is_retained(domain: Domain, table: pl.DataFrame) -> bool:
    """Say whether `cbr retain` would take the table and change nothing, by trying it in a transaction."""
    try:
        with domain.view.database.writing():
            retained = retain_table(domain, table, None, "a trial")
            raise _TrialEnded(is_change=retained.entry is not None)
    except _TrialEnded as trial:
        return not trial.is_change
    except CbrError:
        return False
