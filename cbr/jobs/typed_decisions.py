"""Decisions that were typed into a results file, carried over when the file is answered again."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import are_results, shown_id
from cbr.cycle.revise import LOST, NEW, NONE, OK, Reviewed, read_decisions, with_plain_names
from cbr.errors import InputError
from cbr.files import Source
from cbr.files.frames import with_results
from cbr.files.header import plain_name
from cbr.files.reading import table_file
from cbr.files.table_file import TableFile, UnreadableError
from cbr.files.workbook import Workbook
from cbr.schema import ROW, cell_text
from cbr.schema.headers import DECISION
from cbr.store import history


class Carrier:
    """Joins rows and their results, with the decisions of the input and of the output that is about to be replaced.

    Each is written anew, so that it means beside the new results what it meant beside the old ones.
    """

    def __init__(self, domain: Domain, output: Path) -> None:
        self._domain, self._output = domain, output
        # By each input's key, and which of the rows with that key it is.
        typed = self._typed_into(output)
        self._waiting = {place: row for place, row in typed.items() if not self._is_settled(row)}
        self._settled, self._placed, self._seen = len(typed) - len(self._waiting), 0, Counter[str]()

    @property
    def notes(self) -> list[str]:
        """What became of the decisions in the old output."""
        counts = {"are not yet retained were kept": self._placed, "the base has settled were left out": self._settled}
        return [f"Decisions in {self._output} that {what}: {count:,}." for what, count in counts.items() if count]

    def joined(self, rows: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
        """Return the rows with their results, and with a column of decisions where there are any."""
        domain, rows = self._domain, with_plain_names(rows)
        if DECISION not in rows.columns and not self._waiting:
            return with_results(rows, results)
        given = _decisions_in(rows)
        # Decisions with no results beside them name today's ids, and stay as they are.
        has_results = any(given) and are_results(rows.columns)
        own, cells = iter(read_decisions(domain, rows) if has_results else ()), []
        for place, said, result in zip(
            self._places(rows, self._seen), given, results.iter_rows(named=True), strict=True
        ):
            cell = _rewritten(next(own), result) if said and has_results else said
            if row := self._waiting.get(place):
                if cell not in ("", kept := _rewritten(row, result)):
                    raise self._refusal(f"and its row {row.cells[ROW]} says {kept!r} where the input says {cell!r}")
                cell, self._placed = kept, self._placed + 1
            cells.append(cell or None)
        return with_results(rows, results).with_columns(pl.Series(DECISION, cells, pl.String))

    def require_rows_in(self, chunks: Iterable[pl.DataFrame]) -> None:
        """Refuse, before any row is answered, if a decision in the output is on a row that the input lacks."""
        if not self._waiting:
            return
        unplaced = set(self._waiting)
        seen = Counter[str]()
        for chunk in chunks:
            unplaced.difference_update(self._places(with_plain_names(chunk), seen))
        if unplaced:
            raise self._refusal(f"{len(unplaced):,} of them on rows that this input lacks")

    def require_all_placed(self) -> None:
        """Refuse to replace the output if a decision in it has found no row."""
        if lost := len(self._waiting) - self._placed:
            raise self._refusal(f"{lost:,} of them on rows that this input lacks")

    def _places(self, rows: pl.DataFrame, seen: Counter[str]) -> list[tuple[str, int]]:
        places = []
        for key in self._domain.keys(self._domain.queries(rows, self._domain.study.columns)):
            seen[key] += 1
            places.append((key, seen[key]))
        return places

    def _typed_into(self, output: Path) -> dict[tuple[str, int], Reviewed]:
        table = self._reviewed(output)
        if table is None:
            return {}
        try:
            places = zip(self._places(table, Counter()), _decisions_in(table), strict=True)
            return dict(
                zip((place for place, said in places if said), read_decisions(self._domain, table), strict=True)
            )
        except InputError:
            raise self._refusal("on another file's rows") from None

    def _reviewed(self, output: Path) -> pl.DataFrame | None:
        """Return the old output if it holds decisions. One that cannot be read holds none."""
        hints = self._domain.file_hints
        try:
            file = table_file(Source(output, all_sheets=True), hints) if output.is_file() else None
            table = _with_decisions(file) if file else None
            others = file.unread if isinstance(file, Workbook) else []
        except InputError:
            return None
        for name in others:
            with suppress(UnreadableError):
                if _with_decisions(table_file(Source(output, sheet=name), hints)) is not None:
                    raise self._refusal(f"on the sheet {name!r}")
        return table

    def _is_settled(self, row: Reviewed) -> bool:
        """Say whether the base has this decision, has set it aside, or has got a later one."""
        if (stored := self._domain.memory.latest.get(row.key)) is None:
            return False
        if row.decision and row.decision.case_id == stored.case_id and not row.decision.new_case:
            return True
        with self._domain.view.database.reading() as session:
            is_later = history.came_after(history.entries(session, stored.action)[0], self._output)
        return is_later or row.decision is None and row.key not in self._domain.memory.in_force

    def _refusal(self, why: str) -> InputError:
        advice = f"Keep them with `cbr retain --input {self._output}`, or name another output."
        return InputError(f"{self._output} holds decisions, {why}. Nothing was written. {advice}")


def _decisions_in(table: pl.DataFrame) -> list[str]:
    return (
        [(cell_text(cell) or "").strip() for cell in table[DECISION]]
        if DECISION in table.columns
        else [""] * table.height
    )


def _with_decisions(file: TableFile) -> pl.DataFrame | None:
    """Return a file's table if it holds decisions."""
    if DECISION not in map(plain_name, file.columns()):
        return None
    table = with_plain_names(file.table())
    return table if any(_decisions_in(table)) else None


def _rewritten(row: Reviewed, result: dict[str, object]) -> str:
    said: str = row.cells[DECISION]
    # A number is a solution in the results of `solve`, and an id in any others.
    if ("cbr_solution" in row.cells) != ("cbr_solution" in result):
        return said if said.startswith(LOST) else LOST + said
    if "cbr_solution" in row.cells:
        is_changed = said.lower() == OK and row.cells.get("cbr_solution") != cell_text(result.get("cbr_solution"))
        return row.cells.get("cbr_solution") or LOST + said if is_changed else said
    if row.decision is None:
        shown = row.cells.get("cbr_address") or shown_id(row.cells) if said.lower() == OK else None
        return said if said.startswith(LOST) else f"{LOST}{said}{f' for {shown}' * bool(shown)}"
    if said.lower() in (NONE, NEW) or row.decision.case_id is None:
        return said
    is_shown = shown_id(result) == row.decision.case_id and result.get("cbr_status") != "unknown_number"
    return said if said.lower() == OK and is_shown else row.decision.case_id
