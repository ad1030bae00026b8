"""Single values: which are missing, their text, and the Python value that a stored one stands for.

Numbers are stored as floats and booleans as such. All else is text that any SQLite tool shows plainly:
`2024-05-01` for a date, `a;b` for a set, `43.04,-87.9` for a point.
"""

from datetime import date, datetime
from enum import Enum
from typing import Any, TypeAlias

import polars as pl

from cbr.schema import spelling
from cbr.schema.fields import SYMBOLIC, TEXTS, Field
from cbr.schema.python_types import decoded

MAX_CELL = 100_000
NO_VALUE = frozenset({"", "?", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"})
TEXTUAL = (*TEXTS, *SYMBOLIC)
# `present` leaves the other types as they are stored.
CONVERTED = ("number", "date", "set", "point", "sequence", "vector")
# From here on, Python writes a float with an exponent.
_EXPONENT_FROM = 1e16
Stored: TypeAlias = str | float | bool | None


def is_blank(value: object) -> bool:
    """Say whether a value is blank text, None, NaN or one of pandas' missing values."""
    if isinstance(value, str):
        return not value.strip()
    # pandas marks gaps with NA and NaT, and pandas need not be installed.
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    # Only NaN differs from itself. An array answers with an array, hence `is True`.
    return (value != value) is True


def without_gaps(column: pl.Series) -> pl.Series:
    """Return a column's trimmed texts, without blanks and placeholders such as `n/a`."""
    texts = column.drop_nulls().str.strip_chars()
    return texts.filter(~texts.str.to_lowercase().is_in(NO_VALUE))


def plain_value(value: Any) -> Any:
    """Return a NumPy scalar or array as a Python number or list, and any other value as it is."""
    return value.tolist() if getattr(value, "ndim", None) is not None else value


def as_text(value: object) -> str:
    """Return a single value as trimmed text: `7.0` is `7`, and an enumeration's member is its value."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXPONENT_FROM:
        return str(int(value))
    return str(value).strip()


def present(field: Field, stored: Any) -> Any:
    """Return a stored value as the Python value that a caller expects, such as a list for the set `a;b`."""
    if stored is None:
        return None
    if field.type == "number":
        return _present_number(field, stored)
    if field.type == "date":
        return datetime.fromisoformat(stored) if "T" in stored else date.fromisoformat(stored)
    if field.type == "set":
        return [decoded(field.python_type, member) for member in stored.split(";") if member]
    if field.type == "vector":
        return [float(number) for number in stored.split(";")]
    if field.type == "sequence":
        return [_present_step(step) for step in stored.split(";")]
    if field.type == "point":
        return tuple(map(float, stored.split(",")))
    return decoded(field.python_type, stored)


def _present_number(field: Field, stored: str | float) -> object:
    """A lenient field stores text: its numbers, and strays that come back as they were typed."""
    number = spelling.read_number(stored, ".") if isinstance(stored, str) else stored
    if number is None:
        return stored
    if field.python_type:
        return decoded(field.python_type, as_text(number))
    is_whole = float(number).is_integer() and abs(number) < _EXPONENT_FROM
    return int(number) if is_whole else number


def _present_step(text: str) -> str | float:
    """A sequence's step comes back as a number if that is just how it is written: `7`, but not `007`."""
    number = spelling.read_number(text, ".")
    if number is None or as_text(number) != text:
        return text
    return int(number) if number.is_integer() else number
