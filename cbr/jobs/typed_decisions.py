"""Decisions that were typed into a results file, carried over when the file is answered again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import SOLUTION, are_results, shown_id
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
from cbr.store.decisions import Case
from cbr.store.replacing import is_older_than_edition

# What ties a row of the old output to one of the input: its key, and which of the rows with that key it is.
RowKey = tuple[str, int]


class Carrier:
    """Joins rows and their results, with the decisions of the input and of the output that is about to be replaced.

    Each is written anew, so that it means beside the new results what it meant beside the old ones.
    `inputs` are the files that the rows come from.
    """

    def __init__(self, domain: Domain, output: Path, inputs: Sequence[Path] = ()) -> None:
        self._domain = domain
        self._output = output
        self._inputs = inputs
        typed = self._decisions_of_output()
        self._unretained = {row_key: row for row_key, row in typed.items() if not self._is_settled(row)}
        self._settled_count = len(typed) - len(self._unretained)
        self._placed_count = 0
        self._key_counts = Counter[str]()

    @property
    def notes(self) -> list[str]:
        """What became of the decisions in the old output."""
        counts = {
            "are not yet retained were kept": self._placed_count,
            "the base has settled were left out": self._settled_count,
        }
        return [f"Decisions in {self._output} that {fate}: {count:,}." for fate, count in counts.items() if count]

    def joined(self, rows: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
        """Return the rows with their results, and with a column of decisions where there are any."""
        rows = with_plain_names(rows)
        if DECISION not in rows.columns and not self._unretained:
            return with_results(rows, results)
        cells = self._decisions_of_input(rows, results)
        for position, row_key in enumerate(self._row_keys(rows, self._key_counts)):
            if row_key not in self._unretained:
                continue
            old_row = self._unretained[row_key]
            carried = _rewritten(old_row, results.row(position, named=True))
            if cells[position] not in ("", carried):
                number = old_row.cells[ROW]
                raise self._refusal(f"and its row {number} says {carried!r} where the input says {cells[position]!r}")
            cells[position] = carried
            self._placed_count += 1
        column = pl.Series(DECISION, [cell or None for cell in cells], pl.String)
        return with_results(rows, results).with_columns(column)

    def require_rows_in(self, chunks: Iterable[pl.DataFrame]) -> None:
        """Refuse, before any row is answered, if a decision in the output is on a row that the input lacks."""
        if not self._unretained:
            return
        unplaced = set(self._unretained)
        key_counts = Counter[str]()
        for chunk in chunks:
            unplaced.difference_update(self._row_keys(with_plain_names(chunk), key_counts))
        if unplaced:
            raise self._refusal(f"{len(unplaced):,} of them on rows that this input lacks")

    def require_all_placed(self) -> None:
        """Refuse to replace the output if a decision in it has found no row."""
        if lost := len(self._unretained) - self._placed_count:
            raise self._refusal(f"{lost:,} of them on rows that this input lacks")

    def _decisions_of_input(self, rows: pl.DataFrame, results: pl.DataFrame) -> list[str]:
        """Return each input row's `cbr_decision`, as it reads beside the new results."""
        cells = _decision_cells(rows)
        decided = [position for position, cell in enumerate(cells) if cell]
        if not decided:
            return cells
        if are_results(rows.columns):
            for position, row in zip(decided, read_decisions(self._domain, rows), strict=True):
                cells[position] = _rewritten(row, results.row(position, named=True))
        elif self._has_old_input():
            # Decisions with no results beside them stay as they are, but for ids that an edition has moved.
            for position, row in zip(decided, read_decisions(self._domain, rows, is_old=True), strict=True):
                if row.decision is None and row.cells[DECISION].lower() not in (OK, NONE, NEW):
                    cells[position] = _marked_lost(cells[position])
        return cells

    def _has_old_input(self) -> bool:
        return any(is_older_than_edition(self._domain.view.database, path) for path in self._inputs)

    def _row_keys(self, rows: pl.DataFrame, key_counts: Counter[str]) -> list[RowKey]:
        """Return each row's `RowKey`. `key_counts` has counted the rows before them, and is brought up to date."""
        row_keys = []
        for key in self._domain.query_reader.keys(self._domain.query_reader.queries(rows, self._domain.study.columns)):
            key_counts[key] += 1
            row_keys.append((key, key_counts[key]))
        return row_keys

    def _decisions_of_output(self) -> dict[RowKey, Reviewed]:
        table = self._reviewed_output()
        if table is None:
            return {}
        try:
            row_keys = self._row_keys(table, Counter())
            reviewed = read_decisions(self._domain, table)
        except InputError:
            raise self._refusal("on another file's rows") from None
        decided = [row_key for row_key, cell in zip(row_keys, _decision_cells(table), strict=True) if cell]
        return dict(zip(decided, reviewed, strict=True))

    def _reviewed_output(self) -> pl.DataFrame | None:
        """Return the old output if it holds decisions. One that cannot be read holds none."""
        if not self._output.is_file():
            return None
        hints = self._domain.query_reader.file_hints
        try:
            file = table_file(Source(self._output, all_sheets=True), hints)
            table = _table_with_decisions(file)
            other_sheets = file.unread if isinstance(file, Workbook) else []
        except InputError:
            return None
        for sheet in other_sheets:
            with suppress(UnreadableError):
                if _table_with_decisions(table_file(Source(self._output, sheet=sheet), hints)) is not None:
                    raise self._refusal(f"on the sheet {sheet!r}")
        return table

    def _is_settled(self, row: Reviewed) -> bool:
        """Say whether the base has this decision, has set it aside, or has got a later one."""
        memory = self._domain.memory
        stored = memory.latest.get(row.key)
        if stored is None:
            return False
        if row.decision is None and row.key not in memory.in_force:
            return True
        if row.decision and row.decision.case_id == stored.case_id and not row.decision.new_case:
            return True
        with self._domain.view.database.reading() as session:
            (entry,) = history.entries(session, stored.action)
        return history.came_after(entry, self._output)

    def _refusal(self, why: str) -> InputError:
        advice = f"Keep them with `cbr retain --input {self._output}`, or name another output."
        return InputError(f"{self._output} holds decisions, {why}. Nothing was written. {advice}")


def _decision_cells(table: pl.DataFrame) -> list[str]:
    """Return each row's `cbr_decision` as trimmed text, which is empty where it has none."""
    if DECISION not in table.columns:
        return [""] * table.height
    return [(cell_text(cell) or "").strip() for cell in table[DECISION]]


def _table_with_decisions(file: TableFile) -> pl.DataFrame | None:
    """Return a file's table if it holds decisions."""
    if DECISION not in map(plain_name, file.columns()):
        return None
    table = with_plain_names(file.table())
    return table if any(_decision_cells(table)) else None


def _rewritten(row: Reviewed, result: Case) -> str:
    """Return the `cbr_decision` that means beside a new result what the row's meant beside its old one."""
    cell: str = row.cells[DECISION]
    word = cell.lower()
    # A number is a solution in the results of `solve`, and an id in any others.
    if (SOLUTION in row.cells) != (SOLUTION in result):
        return _marked_lost(cell)
    if SOLUTION in row.cells:
        return _rewritten_solution(row, result)
    if row.decision is None:
        confirmed = row.cells.get("cbr_address") or shown_id(row.cells)
        return _marked_lost(f"{cell} for {confirmed}" if word == OK and confirmed else cell)
    if word in (NONE, NEW) or row.decision.case_id is None:
        return cell
    is_shown_again = shown_id(result) == row.decision.case_id and result.get("cbr_status") != "unknown_number"
    return cell if word == OK and is_shown_again else row.decision.case_id


def _rewritten_solution(row: Reviewed, result: Case) -> str:
    cell: str = row.cells[DECISION]
    if row.decision is None:
        return _marked_lost(cell)
    if cell.lower() == OK and row.cells[SOLUTION] != cell_text(result[SOLUTION]):
        return row.cells[SOLUTION] or _marked_lost(cell)
    return cell


def _marked_lost(cell: str) -> str:
    return cell if cell.startswith(LOST) else LOST + cell
