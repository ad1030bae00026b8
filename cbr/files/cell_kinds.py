"""What cells and rows look like: the evidence that tells a header from titles and from data."""

import re
from collections import Counter
from collections.abc import Sequence

Cells = Sequence[str]
_EXAMINED_CHARACTERS = 100
_KINDS = re.compile(
    r"""
      (?P<date>   \d{1,4} [-/.] \d\d? [-/.] \d{1,4} (?:[ T].*)? )
    | (?P<number> [-+($]* [\d.,]* \d [%)]? )
    | (?P<line>   (?!\d+(?:st|nd|rd|th)\b) \d\S* [ ]+ .* [^\W\d] .* )  # 12 Elm St, but not 1st Name
    | (?P<code>   [^\W\d_]{0,4} [-_]? \d{2} [\w-]* )                   # AB-1234
    """,
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


def kind_of(cell: str) -> str:
    """Return `number`, `date`, `code`, `line` for text that begins with a number, or nothing for other text."""
    match = _KINDS.fullmatch(cell.strip()[:_EXAMINED_CHARACTERS])
    return str(match.lastgroup) if match else ""


def kind_at(row: Cells, column: int) -> str:
    """Return the kind of a row's cell, or nothing if the row is too short to have it."""
    return kind_of(row[column]) if column < len(row) else ""


def column_kinds(rows: Sequence[Cells], least_share: float) -> dict[int, str]:
    """Return the kind, such as `date`, that this share of a column's cells have. Columns of plain text are left out."""
    counts: Counter[tuple[int, str]] = Counter()
    for row in rows:
        counts.update(enumerate(map(kind_of, row)))
    least_count = least_share * len(rows)
    return {column: kind for (column, kind), count in counts.items() if kind and count >= least_count}


def filled_columns(row: Cells) -> set[int]:
    """Return the positions of the cells that are not blank."""
    return {column for column, cell in enumerate(row) if cell.strip()}


def used_width(row: Cells) -> int:
    """Return a row's length without the blank cells at its end."""
    return max(filled_columns(row), default=-1) + 1


def first_wide(rows: Sequence[Cells]) -> int:
    """Return the position of the first row that fills most of the table's width. Rows above it are titles."""
    widths = [len(filled_columns(row)) for row in rows]
    # Above a short table, the titles may be the most rows, so the first third is not counted.
    frequencies = Counter(widths[len(widths) // 3 :])
    usual = max(frequencies, key=lambda width: (frequencies[width], width))
    return next(position for position, width in enumerate(widths) if width > usual / 2 or width == usual)
