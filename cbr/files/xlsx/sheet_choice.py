"""Telling a sheet that holds a table from a cover or from notes, by its first rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cbr.files.cell_kinds import Cells, column_kinds, kind_of
from cbr.files.header import Header, Hints, is_result
from cbr.schema.headers import unspaced

_LONG_TABLE_ROWS = 10
# The share of a column's cells that must be of one kind.
_TYPED_COLUMN_SHARE = 0.8
_ADDRESS_COLUMN_SHARE = 0.5
# An empty table outranks a cover of this many rows.
_EMPTY_TABLE_ROWS = 100


class SheetRank(NamedTuple):
    """How likely a sheet is to be the one meant. The greatest is read."""

    has_results: bool
    is_sought_table: bool
    is_table: bool
    cell_count: int


@dataclass(frozen=True)
class SheetStart:
    """A sheet's header, and the first rows under it."""

    header: Header
    rows: list[Cells]
    hints: Hints

    @property
    def rank(self) -> SheetRank:
        """Order the sheets: an earlier run's results, a table of what is sought, any table, the most cells."""
        has_results = any(map(is_result, self.header.names))
        if self._holds_table and self.rows:
            # Tables tie, whatever their size, so that the first is read.
            return SheetRank(has_results, self._has_sought_columns, is_table=True, cell_count=0)
        row_count = _EMPTY_TABLE_ROWS if self._holds_table else len(self.rows)
        cell_count = len(self.header.names) * row_count
        return SheetRank(has_results, is_sought_table=False, is_table=False, cell_count=cell_count)

    def is_table_like(self, other: "SheetStart") -> bool:
        """Say whether this is a table, and the narrower of the two sheets shares most of its columns with the other."""
        columns = self._input_columns
        other_columns = other._input_columns
        shares_most = 2 * len(columns & other_columns) > min(len(columns), len(other_columns))
        return shares_most and self._holds_table

    @property
    def _input_columns(self) -> set[str]:
        names = [name for name in self.header.names if not is_result(name)]
        return set(column_keys(names, self.hints))

    @property
    def _has_sought_columns(self) -> bool:
        if not self.hints.main_fields:
            return True
        has_address_lines = "line" in column_kinds(self.rows, _ADDRESS_COLUMN_SHARE).values()
        fields = set(map(self.hints.field_of, self.header.names))
        return has_address_lines or not fields.isdisjoint(self.hints.main_fields)

    @property
    def _holds_table(self) -> bool:
        width = len(self.header.names)
        if width == 0 or self._is_form:
            return False
        if self._names_fields:
            return True
        if width > 2 and self.rows:
            return True
        if width == 2 and len(self.rows) >= _LONG_TABLE_ROWS:
            return True
        return len(self.rows) > 1 and bool(column_kinds(self.rows, _TYPED_COLUMN_SHARE))

    @property
    def _is_form(self) -> bool:
        """Whether most rows are a label and its value, such as `Prepared by:` and a name."""
        label_count = sum(1 for row in self.rows if row and row[0].strip().endswith(":"))
        return len(self.header.names) <= 2 and 2 * label_count > len(self.rows)

    @property
    def _names_fields(self) -> bool:
        """Whether the header names a known field. A label with its value, such as an office's address, does not."""
        names = self.header.names
        if len(names) == 2 and kind_of(names[1]):
            return False
        return any(self.hints.field_of(name) for name in names)


def column_keys(names: Sequence[str], hints: Hints) -> list[str]:
    """Return the key that matches each column with one of another sheet: its field, or else its name."""
    keys: list[str] = []
    for name in names:
        candidates = (hints.field_of(name), unspaced(name), repr(name))
        keys.append(next(key for key in candidates if key and key not in keys))
    return keys
