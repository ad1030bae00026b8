"""Decisions that were typed into a results file, carried over when the file is answered again."""

from contextlib import closing
from pathlib import Path

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.revise import DECISION, NEW, NONE, OK, Reviewed, is_in_force, read_decisions, with_plain_names
from cbr.errors import InputError
from cbr.files import Source, read_chunks, read_table
from cbr.files.frames import with_results
from cbr.schema import cell_text

# Marks a decision whose case cannot be found any more. `cbr retain` refuses its row.
_LOST = "decide again, was: "


class Carrier:
    """Joins rows and their results, with the decisions of the input and of the output that is about to be replaced.

    Each is written anew, so that it means beside the new results what it meant beside the old ones.
    """

    def __init__(self, domain: Domain, output: Path) -> None:
        self._domain, self._output = domain, output
        self._waiting = {row.key: row for row in self._typed_into(output) if not self._is_retained(row)}
        self._placed: set[str] = set()

    @property
    def count(self) -> int:
        """The number of decisions that were taken over from the old output."""
        return len(self._placed)

    def joined(self, rows: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
        """Return the rows with their results, and with a column of decisions where there are any."""
        domain, rows = self._domain, with_plain_names(rows)
        if DECISION not in rows.columns and not self._waiting:
            return with_results(rows, results)
        keys = domain.keys(domain.queries(rows, domain.study.columns))
        given = (
            [(cell_text(cell) or "").strip() for cell in rows[DECISION]]
            if DECISION in rows.columns
            else [""] * len(keys)
        )
        # Decisions with no results beside them name today's ids, and stay as they are.
        has_results = any(given) and not {"cbr_id", "cbr_solution"}.isdisjoint(rows.columns)
        own, cells = iter(read_decisions(domain, rows) if has_results else ()), []
        for key, said, result in zip(keys, given, results.iter_rows(named=True), strict=True):
            row = next(own) if said and has_results else None
            if key in self._waiting:
                row = self._waiting[key]
                self._placed.add(key)
            cells.append(_rewritten(row, result) if row else said or None)
        return with_results(rows, results).with_columns(pl.Series(DECISION, cells, pl.String))

    def require_all_placed(self) -> None:
        """Refuse to replace the output if a decision in it has found no row."""
        if lost := len(self._waiting.keys() - self._placed):
            raise self._refusal(f"{lost:,} of them on rows that this input lacks")

    def _typed_into(self, output: Path) -> list[Reviewed]:
        try:
            if not output.is_file():
                return []
            with closing(read_chunks(Source(output), 1)) as chunks:
                if DECISION not in with_plain_names(next(chunks)).columns:
                    return []
            table = with_plain_names(read_table(output))
        except InputError:
            return []
        try:
            return (
                read_decisions(self._domain, table)
                if table[DECISION].cast(pl.String).str.strip_chars().ne("").any()
                else []
            )
        except InputError:
            raise self._refusal("on another file's rows") from None

    def _is_retained(self, row: Reviewed) -> bool:
        stored = self._domain.memory.latest.get(row.key)
        is_lapsed = stored is not None and row.key not in self._domain.memory.in_force
        return is_lapsed or bool(row.decision and is_in_force(self._domain, row.key, row.decision))

    def _refusal(self, why: str) -> InputError:
        advice = f"Keep them with `cbr retain --input {self._output}`, or name another output."
        return InputError(f"{self._output} holds decisions, {why}. Nothing was written. {advice}")


def _rewritten(row: Reviewed, result: dict[str, object]) -> str:
    said: str = row.cells[DECISION]
    if "cbr_id" not in row.cells:
        is_changed = said.lower() == OK and row.cells.get("cbr_solution") != cell_text(result.get("cbr_solution"))
        return row.cells.get("cbr_solution") or _LOST + said if is_changed else said
    if row.decision is None:
        shown = row.cells.get("cbr_address") or row.cells.get("cbr_id") if said.lower() == OK else None
        return said if said.startswith(_LOST) else f"{_LOST}{said}{f' for {shown}' * bool(shown)}"
    if said.lower() in (NONE, NEW) or row.decision.case_id is None:
        return said
    is_shown = result.get("cbr_id") == row.decision.case_id and result.get("cbr_status") != "unknown_number"
    return said if said.lower() == OK and is_shown else row.decision.case_id
