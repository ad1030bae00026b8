"""Which of a table's first rows is the header, and what the columns are called."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.cell_kinds import Cells, column_kinds, filled_columns, first_wide, kind_at, kind_of, used_width
from cbr.files.formats import require_narrow
from cbr.schema import ROW
from cbr.schema.headers import DECISION
from cbr.schema.values import NO_VALUE

# A row's number in the file, and its cells.
Numbered = tuple[int, Cells]
# Given a file's first row: the column names if that row is data, else None.
Headless = Callable[[Cells], list[str] | None]
_MOST_TITLES = 20
# More words than this in a lone cell make it a title, and no column's name.
_MOST_WORDS_IN_A_NAME = 2
_ORDINALS = {2: "2nd", 3: "3rd"}


@dataclass(frozen=True)
class Hints:
    """What the caller knows of the file that it expects.

    Attributes:
        field_of: the field that a header stands for, or None.
        headless: the column names for a first row that is data, or None.
        as_shown: read a workbook's amounts as they are shown, such as `$1,253.50`, and not as plain numbers.
        main_fields: the fields that show a sheet to be the one meant.
        shapes: read a GIS file's `lines` or `areas` whole, and not a point for each row.
    """

    field_of: Callable[[str], str | None] = lambda _: None
    headless: Headless | None = None
    as_shown: bool = False
    main_fields: tuple[str, ...] = ()
    shapes: Literal["lines", "areas"] | None = None


@dataclass(frozen=True)
class Header:
    """A table's column names, and the rows that come before its data.

    Attributes:
        names: the name of each column, all different.
        above: the filled rows before the data: any titles, and then the header as it was typed.
        end: the number of the last row that is not data.
        is_typed: whether the file has a header of its own. It is then the row `end`.
    """

    names: list[str]
    above: list[Numbered]
    end: int
    is_typed: bool

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the header was read."""
        if not self.is_typed:
            return [advised(f"There is no header, so row {self.end + 1} is read as data.", "header_row")]
        notes: list[str] = []
        if len(self.above) > 1:
            notes.append(advised(f"The header is row {self.end}.", "header_row"))
        if numbered_names := self._numbered_names():
            notes.append(f"Columns share a name, so the later ones are called {', '.join(map(repr, numbered_names))}.")
        return notes

    def _numbered_names(self) -> list[str]:
        """Return the names such as `City (2nd)` that repeated ones were given."""
        _, cells = self.above[-1]
        pairs = zip(map(str.strip, cells), self.names, strict=False)
        return [name for typed, name in pairs if typed and name.startswith(f"{typed} (")]


def find_header(rows: Sequence[Numbered], hints: Hints, header_row: int | None, width: int) -> Header:
    """Return the header of a table with these first filled rows and at least `width` columns.

    `header_row` is the header's row number where the user has named it, or 0 for none.
    """
    if header_row:
        position = _position_of(header_row, rows)
        return _typed_header(rows, position, _stripped(rows[position][1]), width)

    start = _TableStart(rows, hints)
    position = 0 if header_row == 0 else start.header_position()
    number, cells = rows[position]
    supplied_names = hints.headless(cells) if hints.headless else None
    if supplied_names or header_row == 0 or start.is_plainly_data(position):
        data_width = max(used_width(row) for _, row in rows[position:])
        names = _distinct_names(supplied_names or [], max(width, data_width))
        return Header(names, list(rows[:position]), number - 1, is_typed=False)

    names = _stripped(cells)
    if position > 0:
        number_above, cells_above = rows[position - 1]
        if number_above == number - 1 and len(filled_columns(cells_above)) > 1:
            names = _with_group_names(names, cells_above, hints)
    return _typed_header(rows, position, names, width)


def is_result(name: str) -> bool:
    """Say whether a header is one of cbr's own. A reviewer may type that of the decisions in any way."""
    return name.startswith("cbr_") or plain_name(name) == DECISION


def plain_name(name: str) -> str:
    """Return a header such as `CBR Decision` as `cbr_decision`."""
    return "_".join(name.lower().split())


class _TableStart:
    """A table's first rows. A header differs from data in the kinds of its cells, and from a title in its names."""

    def __init__(self, rows: Sequence[Numbered], hints: Hints) -> None:
        self._numbers = [number for number, _ in rows]
        self._rows = [cells for _, cells in rows]
        self._hints = hints
        self._first_wide = first_wide(self._rows)
        body = self._rows[max(self._first_wide + 1, len(rows) // 2) :]
        self._column_kinds = column_kinds(body, 0.5)
        fill_counts = Counter(column for row in body for column in filled_columns(row))
        self._mostly_filled = {column for column, count in fill_counts.items() if 2 * count > len(body)}

    def header_position(self) -> int:
        """Return the position of the header's last row, or of the first row of data if there is no header."""
        nearby = range(self._first_wide, min(self._first_wide + _MOST_TITLES, len(self._rows)))
        first_data = next(filter(self._has_data_cell, nearby), nearby.stop)
        candidates = [position for position in nearby if self._may_be_header(position, first_data)]
        position = max(candidates, key=self._count_known_names)
        limit = min(first_data, len(self._rows) - 1)
        while position + 1 < limit and self._has_names_below(position):
            position += 1
        return position

    def is_plainly_data(self, position: int) -> bool:
        """Say whether a row is data beyond doubt. Years and other whole numbers may be names."""
        row = self._rows[position]
        if self._count_known_names(position) or not self._column_kinds:
            return False
        if any(kind_at(row, column) != kind for column, kind in self._column_kinds.items()):
            return False
        if not {"line", "date"}.isdisjoint(self._column_kinds.values()):
            return True
        text_columns = [column for column in filled_columns(row) if not kind_of(row[column])]
        if not text_columns:
            # No header is a row of numbers with decimals.
            return any("." in cell for cell in row)
        return any(self._recurs_below(position, column) for column in text_columns)

    def _recurs_below(self, position: int, column: int) -> bool:
        cell = self._rows[position][column]
        return any(column < len(row) and row[column] == cell for row in self._rows[position + 1 :])

    def _has_data_cell(self, position: int) -> bool:
        """Say whether a row has, for instance, a date in a column of dates."""
        return any(kind_at(self._rows[position], column) == kind for column, kind in self._column_kinds.items())

    def _count_known_names(self, position: int) -> int:
        """Return how many different fields and result columns a row names."""
        names = filter(None, _stripped(self._rows[position]))
        meanings = {name if is_result(name) else self._hints.field_of(name) for name in names}
        return len(meanings - {None})

    def _may_be_header(self, position: int, first_data: int) -> bool:
        is_above_data = bool(self._column_kinds) and position < first_data
        return position == self._first_wide or is_above_data or self._is_mostly_names(position)

    def _is_mostly_names(self, position: int) -> bool:
        half_of_cells = len(filled_columns(self._rows[position])) / 2
        names_needed = max(half_of_cells, min(2, len(self._mostly_filled)), 1)
        return not self._has_data_cell(position) and self._count_known_names(position) >= names_needed

    def _has_names_below(self, position: int) -> bool:
        """Say whether a row is a title or a row of groups, with the columns' names in the next one."""
        row = self._rows[position]
        below = self._rows[position + 1]
        if any(map(_looks_like_value, below)):
            return False
        filled_below = filled_columns(below)
        has_blank_row_between = self._numbers[position + 1] > self._numbers[position] + 1
        below_fills_gaps = bool((self._mostly_filled & filled_below) - filled_columns(row))
        has_known_names = self._count_known_names(position) > 0

        if filled_below.isdisjoint(self._column_kinds):
            # The next row has words only in columns of words, so it may well be data.
            return has_blank_row_between and below_fills_gaps and not has_known_names
        if has_known_names:
            if has_blank_row_between or any(map(is_result, row)):
                return False
            return below_fills_gaps or self._splits_a_name(row, below)
        if below_fills_gaps or _is_title_over_name(row, below):
            return True
        return has_blank_row_between and self._mostly_filled <= filled_below

    def _splits_a_name(self, row: Cells, below: Cells) -> bool:
        """Say whether two rows spell a field's name between them, as `Street` does over `Address`."""
        pairs = zip(row, below, strict=False)
        return any(self._hints.field_of(f"{upper} {lower}") for upper, lower in pairs if upper and lower)


def _looks_like_value(cell: str) -> bool:
    """Say whether a cell is a number, a date, a code or a placeholder such as `NA`, which no column is called."""
    text = cell.strip()
    return bool(text) and (text.lower() in NO_VALUE or bool(kind_of(text)))


def _is_title_over_name(row: Cells, below: Cells) -> bool:
    """Say whether a lone cell such as `Places to check soon` stands over a short one such as `Location`."""
    return len(filled_columns(row)) == 1 and _count_words(row) > _MOST_WORDS_IN_A_NAME >= _count_words(below)


def _count_words(row: Cells) -> int:
    return len(" ".join(row).split())


def _stripped(cells: Cells) -> list[str]:
    return [cell.strip() for cell in cells]


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _position_of(header_row: int, rows: Sequence[Numbered]) -> int:
    for position, (number, _) in enumerate(rows):
        if number == header_row:
            return position
    raise InputError(f"row {header_row} is empty, so it cannot be the header")


def _typed_header(rows: Sequence[Numbered], position: int, names: list[str], least_width: int) -> Header:
    """Return the header that stands at `position`. A blank cell at its end is a column only if data stands under it."""
    data_width = max((used_width(cells) for _, cells in rows[position + 1 :]), default=0)
    width = max(least_width, used_width(names), min(data_width, len(names)), 1)
    number, _ = rows[position]
    return Header(_distinct_names(names[:width], width), list(rows[: position + 1]), number, is_typed=True)


def _with_group_names(names: list[str], above: Cells, hints: Hints) -> list[str]:
    """Complete a header from the row above it, in which a group's name stands over its first column.

    `Mailing` and `Site` over two columns `City` give `Mailing City` and `Site City`.
    """
    width = max(len(names), used_width(above))
    counts = Counter(names)
    group = ""
    completed = []
    for name, upper in zip(_padded(names, width), _padded(_stripped(above), width), strict=False):
        group = upper or group
        if not name:
            completed.append(upper)
            continue
        is_repeated = counts[name] > 1 and not is_result(name)
        spells_a_field = bool(upper and hints.field_of(f"{upper} {name}"))
        completed.append(f"{group} {name}".strip() if is_repeated or spells_a_field else name)
    return completed


def _distinct_names(typed_names: list[str], width: int) -> list[str]:
    """Give every column a name of its own: `column_5` for a blank one, and `City (2nd)` for a repeated one."""
    require_narrow(max(width, len(typed_names)))
    names: dict[str, None] = {}
    for position, typed in enumerate(_padded(typed_names, width), 1):
        name = typed or f"column_{position}"
        if name == ROW or (name in names and is_result(name)):
            raise InputError(f"two columns are named {name!r}. Rename one")
        count = 1
        while name in names or (count > 1 and name in typed_names):
            count += 1
            ordinal = _ORDINALS.get(count, f"{count}th")
            name = f"{typed or 'column'} ({ordinal})"
        names[name] = None
    return list(names)
