"""Which of a table's first rows is the header, and what the columns are called."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.formats import require_narrow
from cbr.schema import ROW
from cbr.schema.headers import DECISION
from cbr.schema.values import NO_VALUE

Cells = Sequence[str]
# A row's number in the file, and its cells.
Numbered = tuple[int, Cells]
# Given a file's first row: the column names if that row is data, else None.
Headless = Callable[[Cells], list[str] | None]
_MOST_TITLES = 20
_KINDS = re.compile(
    r"(?P<whole>[-+]?\d+)|(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T].*)?)|(?P<number>[-+($]*[\d.,]*\d[%)]?)"
    r"|(?P<line>(?!\d+(?:st|nd|rd|th)\b)\d\S* +.*[^\W\d].*)|(?P<code>[^\W\d_]{0,4}[-_]?\d{2}[\w-]*)",
    re.DOTALL | re.IGNORECASE,
)


@dataclass(frozen=True)
class Hints:
    """What the caller knows of the file that it expects.

    Attributes:
        field_of: the field that a header stands for, or None.
        headless: the column names for a first row that is data, or None.
        as_shown: read a workbook's amounts as they are shown, such as `$1,253.50`, and not as plain numbers.
        main_fields: the fields that show a sheet to be the one meant.
        lines: read a GIS file's lines, and not its points.
    """

    field_of: Callable[[str], str | None] = lambda _: None
    headless: Headless | None = None
    as_shown: bool = False
    main_fields: tuple[str, ...] = ()
    lines: bool = False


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
        notes: list[str] = [advised(f"The header is row {self.end}.", "header_row")] if len(self.above) > 1 else []
        typed = [cell.strip() for cell in self.above[-1][1]]
        again = [new for old, new in zip(typed, self.names, strict=False) if old and new.startswith(f"{old} (")]
        return notes + [f"Columns share a name, so the later ones are called {', '.join(map(repr, again))}."] * bool(
            again
        )


def find_header(rows: Sequence[Numbered], hints: Hints, given: int | None, width: int) -> Header:
    """Return the header of a table with these first filled rows and at least `width` columns.

    `given` is the header's row number where the user has named it, or 0 for none.
    """
    if given:
        if (at := next((at for at, (number, _) in enumerate(rows) if number == given), None)) is None:
            raise InputError(f"row {given} is empty, so it cannot be the header")
    else:
        at = 0 if given == 0 else _Start(rows, hints).position()
        names = hints.headless(rows[at][1]) if hints.headless else None
        if names or given == 0 or _Start(rows, hints).is_headless(at):
            width = max(width, *(_used(cells) for _, cells in rows[at:]))
            return Header(_completed(names or [], width), list(rows[:at]), rows[at][0] - 1, is_typed=False)
    number, cells = rows[at]
    names = [cell.strip() for cell in cells]
    if at and not given and rows[at - 1][0] == number - 1 and len(_filled(rows[at - 1][1])) > 1:
        names = _under_groups(names, rows[at - 1][1], hints)
    used = max((_used(row) for _, row in rows[at + 1 :]), default=0)
    width = max(width, _used(names), min(used, len(names)), 1)
    return Header(_completed(names[:width], width), list(rows[: at + 1]), number, is_typed=True)


def first_wide(rows: Sequence[Cells]) -> int:
    """Return the position of the first row that fills most of the table's width. Rows above it are titles."""
    counts = [len(_filled(row)) for row in rows]
    # Above a short table, the titles may be the most rows.
    usual = max(Counter(counts[len(counts) // 3 :]).items(), key=lambda item: (item[1], item[0]))[0]
    return next(position for position, count in enumerate(counts) if count > usual / 2 or count == usual)


def column_kinds(rows: Sequence[Cells], least_share: float) -> dict[int, str]:
    """Return what each column holds, such as dates, unless that is plain text."""
    counts = Counter((at, kind_of(cell)) for row in rows for at, cell in enumerate(row))
    return {at: kind for (at, kind), count in counts.items() if kind and count >= least_share * len(rows)}


def kind_of(cell: str) -> str:
    """Return `number`, `date`, `code`, `line` for text that begins with a number, or nothing for other text."""
    found = _KINDS.fullmatch(cell.strip()[:100])
    return str(found.lastgroup).replace("whole", "number") if found else ""


def is_result(name: str) -> bool:
    """Say whether a header is one of cbr's own. A reviewer may type that of the decisions in any way."""
    return name.startswith("cbr_") or plain_name(name) == DECISION


def plain_name(name: str) -> str:
    """Return a header such as `CBR Decision` as `cbr_decision`."""
    return "_".join(name.lower().split())


class _Start:
    """A table's first rows. A header differs from data in the kinds of its cells, and from a title in its names."""

    def __init__(self, rows: Sequence[Numbered], hints: Hints) -> None:
        self._numbers, self._rows, self._hints = [number for number, _ in rows], [row for _, row in rows], hints
        self._first = first_wide(self._rows)
        body = self._rows[max(self._first + 1, len(rows) // 2) :]
        self._kinds = column_kinds(body, 0.5)
        used = Counter(at for row in body for at in _filled(row))
        self._core = {at for at, count in used.items() if 2 * count > len(body)}

    def position(self) -> int:
        """Return the position of the header's last row, or of the first row of data if there is no header."""
        near = range(self._first, min(self._first + _MOST_TITLES, len(self._rows)))
        data = next((at for at in near if self._is_data(at)), near.stop)
        named = [at for at in near if at == self._first or at < data and self._kinds or self._is_mostly_names(at)]
        at = max(named, key=self._known)
        while at + 1 < min(data, len(self._rows) - 1) and self._gives_way(at):
            at += 1
        return at

    def is_headless(self, at: int) -> bool:
        """Say whether a row is plainly data. Years and other whole numbers may be names."""
        row, below = self._rows[at], self._rows[at + 1 :]
        if self._known(at) or not self._kinds or any(_kind_at(row, c) != kind for c, kind in self._kinds.items()):
            return False
        texts = [(c, cell) for c, cell in enumerate(row) if cell.strip() and not kind_of(cell)]
        repeats = any(other[c : c + 1] == [cell] for c, cell in texts for other in map(list, below))
        has_decimals = not texts and any("." in cell for cell in row)
        return repeats or has_decimals or not {"line", "date"}.isdisjoint(self._kinds.values())

    def _is_data(self, at: int) -> bool:
        return any(_kind_at(self._rows[at], column) == kind for column, kind in self._kinds.items())

    def _known(self, at: int) -> int:
        cells = filter(None, map(str.strip, self._rows[at]))
        return len({cell if is_result(cell) else self._hints.field_of(cell) for cell in cells} - {None})

    def _is_mostly_names(self, at: int) -> bool:
        count = len(_filled(self._rows[at]))
        return not self._is_data(at) and self._known(at) >= max(count / 2, min(2, len(self._core)), 1)

    def _gives_way(self, at: int) -> bool:
        """Say whether a row is a title or a row of groups, with the columns' names in the next one."""
        row, below = self._rows[at], self._rows[at + 1]
        if any(cell.strip() and (cell.strip().lower() in NO_VALUE or kind_of(cell)) for cell in below):
            return False
        is_apart, fills_gaps = self._numbers[at + 1] > self._numbers[at] + 1, self._core & _filled(below) - _filled(row)
        if not self._kinds.keys() & _filled(below):
            return bool(is_apart and fills_gaps) and not self._known(at)
        if self._known(at):
            is_split = any(self._hints.field_of(f"{a} {b}") for a, b in zip(row, below, strict=False) if a and b)
            return not is_apart and bool(fills_gaps or is_split) and not any(map(is_result, row))
        is_sentence = len(_filled(row)) == 1 and len(" ".join(row).split()) > 2 >= len(" ".join(below).split())
        return bool(fills_gaps) or is_sentence or is_apart and self._core <= _filled(below)


def _kind_at(row: Cells, at: int) -> str:
    return kind_of(row[at]) if at < len(row) else ""


def _filled(row: Cells) -> set[int]:
    return {at for at, cell in enumerate(row) if cell.strip()}


def _used(row: Cells) -> int:
    return max(_filled(row), default=-1) + 1


def _under_groups(names: list[str], above: Cells, hints: Hints) -> list[str]:
    """Complete a header from the row above it, in which a group's name stands over its first column."""
    width, counts, group, found = max(len(names), _used(above)), Counter(names), "", []
    for at in range(width):
        name, over = (row[at].strip() if at < len(row) else "" for row in (names, above))
        group = over or group
        needs_group = name and (counts[name] > 1 and not is_result(name) or over and hints.field_of(f"{over} {name}"))
        found.append(f"{group} {name}".strip() if needs_group else name or over)
    return found


def _completed(names: list[str], width: int) -> list[str]:
    """Give every column a name of its own."""
    require_narrow(width := max(width, len(names)))
    found: dict[str, None] = {}
    for position, given in enumerate([*names, *[""] * (width - len(names))], 1):
        name, count = given or f"column_{position}", 1
        if name == ROW or name in found and is_result(name):
            raise InputError(f"two columns are named {name!r}. Rename one")
        while name in found or count > 1 and name in names:
            count += 1
            name = f"{given or 'column'} ({count}{ {2: 'nd', 3: 'rd'}.get(count, 'th') })"
        found[name] = None
    return list(found)
