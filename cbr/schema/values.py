"""Single values: from what a user gives to what is stored, and back.

Numbers are stored as floats and booleans as such. All else is text that any SQLite tool shows plainly:
`2024-05-01` for a date, `a;b` for a set, `43.04,-87.9` for a point.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from enum import Enum
from functools import cache
from typing import Annotated, Any

import pydantic

from cbr.schema import spelling
from cbr.schema.fields import Field

MAX_CELL = 100_000
NO_VALUE = frozenset({"", "?", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"})
TEXTUAL = ("text", "symbol", "ordered", "taxonomy", "set")
# `present` leaves the other types as they are stored.
CONVERTED = ("number", "date", "set", "point")
Parser = Callable[[Any], Any]


def is_blank(value: Any) -> bool:
    """Say whether a value is None, NaN or one of pandas' missing values."""
    if isinstance(value, str):
        return not value.strip()
    # pandas marks gaps with NA and NaT, and pandas need not be installed.
    return value is None or type(value).__name__ in ("NAType", "NaTType") or (value != value) is True


def as_text(value: Any) -> str:
    """Return a single value as text."""
    value = value.value if isinstance(value, Enum) else value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value).strip()


def parser(name: str, field: Field, column: Sequence[Any], *, is_query: bool = False) -> Parser:
    """A function from a given value to the stored one. It raises ValueError, saying what was expected."""
    texts = (value.strip() for value in column if isinstance(value, str))
    if field.type == "number":
        decimal = field.decimal or spelling.decimal_mark(name, texts)
        parse: Parser = lambda value: _number(value, field, decimal)  # noqa: E731
    elif field.type == "date":
        formats = [field.date_format, "%Y-%m-%d"] if field.date_format else spelling.date_formats(name, texts)
        parse = lambda value: _date(value, formats)  # noqa: E731
    else:
        # A symbol that no case may have is no error in a query: it equals nothing. An ordered one needs its rank.
        parse = _PARSERS.get(field.type) or _symbol_parser(field, is_open=is_query and field.type != "ordered")

    def parse_or_skip(value: Any) -> Any:
        if getattr(value, "ndim", None) is not None:
            value = value.tolist()
        if is_blank(value):
            return None
        if isinstance(value, str):
            if len(value) > MAX_CELL:
                raise ValueError(f"at most {MAX_CELL:,} characters long")
            if field.type not in TEXTUAL and value.strip().lower() in NO_VALUE:
                return None
        return parse(value)

    return parse_or_skip


def present(field: Field, stored: Any) -> Any:
    """A stored value as the Python value that a caller expects."""
    if stored is None:
        return None
    if field.type == "number":
        number = spelling.read_number(stored, ".") if isinstance(stored, str) else stored
        if number is None:
            return stored
        return int(number) if float(number).is_integer() and abs(number) < 1e15 else number
    if field.type == "date":
        return date.fromisoformat(stored)
    if field.type == "set":
        return stored.split(";")
    if field.type == "point":
        return tuple(map(float, stored.split(",")))
    return stored


@cache
def _adapter(kind: str) -> pydantic.TypeAdapter[Any]:
    latitude = Annotated[float, pydantic.Field(ge=-90, le=90)]
    longitude = Annotated[float, pydantic.Field(ge=-180, le=180)]
    kinds: dict[str, Any] = {"number": pydantic.FiniteFloat, "boolean": bool, "point": tuple[latitude, longitude]}
    return pydantic.TypeAdapter(kinds[kind])


def _validated(kind: str, value: Any, expected: str) -> Any:
    try:
        return _adapter(kind).validate_python(value)
    except pydantic.ValidationError:
        raise ValueError(expected) from None


def _number(value: Any, field: Field, decimal: str) -> float:
    number = _validated("number", spelling.read_number(value, decimal) if isinstance(value, str) else value, "a number")
    low = -math.inf if field.minimum is None else field.minimum
    high = math.inf if field.maximum is None else field.maximum
    if not low <= number <= high:
        raise ValueError(f"a number from {low:g} to {high:g}")
    return float(number)


def _date(value: Any, formats: list[str]) -> str:
    day = spelling.read_date(value.strip(), formats) if isinstance(value, str) else value
    if not isinstance(day, date):
        raise ValueError("a date, such as 2024-05-01")
    return (day.date() if isinstance(day, datetime) else day).isoformat()


def _symbol_parser(field: Field, *, is_open: bool) -> Parser:
    """A value that the schema names is stored in the schema's spelling, whatever its case."""
    named = dict.fromkeys([*field.values, *field.parents, *field.parents.values()])
    spellings: dict[str, str | None] = {}
    for text in named:
        # Between `mW` and `MW` there is no guessing.
        key = spelling.folded(text)
        spellings[key] = None if key in spellings else text

    def parse(value: Any) -> str | None:
        if isinstance(value, list | tuple | set | dict):
            raise ValueError("a single value")
        if (text := as_text(value)) not in named and named:
            text = spellings.get(spelling.folded(text)) or text
        if field.values and not is_open and text not in field.values:
            if field.type == "ordered" and text.lower() in NO_VALUE:
                return None
            raise ValueError(f"one of {', '.join(field.values)}")
        return text

    return parse


def _set(value: Any) -> str | None:
    given = value if isinstance(value, Iterable) and not isinstance(value, str) else re.split("[;|]", as_text(value))
    members = {as_text(member) for member in given if not is_blank(member)}
    if any(";" in member for member in members):
        raise ValueError("a set whose members hold no ';'")
    return ";".join(sorted(members)) or None


def _point(value: Any) -> str:
    pair = re.split(r"[,;\s]+", value.strip("()[] ")) if isinstance(value, str) else value
    return "{},{}".format(*_validated("point", pair, "a point: latitude,longitude"))


def _boolean(value: Any) -> bool:
    return bool(_validated("boolean", value.strip() if isinstance(value, str) else value, "true or false"))


_PARSERS: dict[str, Parser] = {"set": _set, "point": _point, "boolean": _boolean}
