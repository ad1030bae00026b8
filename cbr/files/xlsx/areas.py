"""Places on a sheet: column letters, and ranges such as `A1:C9`."""

import re
from functools import cache
from typing import NamedTuple

from cbr.files.xlsx.limits import MOST_COLUMNS

_CELL_NAME = re.compile(r"([A-Z]{1,3})\$?(\d+)")
_LETTER_COUNT = 26


class Area(NamedTuple):
    """A rectangle of cells, counted from 1."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, text: str) -> "Area":
        """Read `A1:C9` or `A1`. A text that names no cell is read as `A1`."""
        corners = _CELL_NAME.findall(text) or [("A", "1")]
        left, top = corners[0]
        right, bottom = corners[-1]
        return cls(column_number(left), int(top), column_number(right), int(bottom))

    def overlaps(self, other: "Area") -> bool:
        """Say whether the two share a cell."""
        shares_columns = self.left <= other.right and other.left <= self.right
        shares_rows = self.top <= other.bottom and other.top <= self.bottom
        return shares_columns and shares_rows

    def absolute(self) -> str:
        """Write it as `$A$1:$C$9`."""
        return f"${column_letters(self.left)}${self.top}:${column_letters(self.right)}${self.bottom}"

    def __str__(self) -> str:
        return self.absolute().replace("$", "")


@cache
def column_number(letters: str) -> int:
    """Return 1 for `A`, and 27 for `AA`."""
    number = 0
    for letter in letters.upper():
        number = _LETTER_COUNT * number + ord(letter) - ord("A") + 1
        if number > MOST_COLUMNS:
            break
    if not 0 < number <= MOST_COLUMNS:
        raise ValueError(f"no column is {letters!r}")
    return number


@cache
def column_letters(number: int) -> str:
    """Return `A` for 1, and `AA` for 27."""
    leading, last = divmod(number - 1, _LETTER_COUNT)
    last_letter = chr(ord("A") + last)
    return column_letters(leading) + last_letter if leading else last_letter
