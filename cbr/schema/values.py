"""Single values: from what a user gives to what is stored, and back.

Numbers are stored as floats and booleans as such. All else is text that any SQLite tool shows plainly:
`2024-05-01` for a date, `a;b` for a set, `43.04,-87.9` for a point.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Annotated, Any

import pydantic

from cbr.schema import spelling
from cbr.schema.fields import SYMBOLIC, TEXTS, Field
from cbr.schema.python_types import decoded

MAX_CELL = 100_000
NO_VALUE = frozenset({"", "?", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"})
TEXTUAL = (*TEXTS, *SYMBOLIC)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S*")
# `present` leaves the other types as they are stored.
CONVERTED = ("number", "date", "set", "point", "sequence", "vector")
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
        parse: Parser = lambda value: _number(value, field, decimal, is_query)  # noqa: E731
    elif field.type == "date":
        formats = [field.date_format, "%Y-%m-%d"] if field.date_format else spelling.date_formats(name, texts)
        parse = lambda value: _date(value, formats)[: 10 if is_query else None]  # noqa: E731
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
        stored = parse(value)
        return None if is_query and stored == "" else stored

    return parse_or_skip


def present(field: Field, stored: Any) -> Any:
    """A stored value as the Python value that a caller expects."""
    if stored is None:
        return None
    if field.type == "number":
        number = spelling.read_number(stored, ".") if isinstance(stored, str) else stored
        if number is None:
            return stored
        if field.python_type:
            return decoded(field.python_type, as_text(number))
        return int(number) if float(number).is_integer() and abs(number) < 1e15 else number
    if field.type == "date":
        return (datetime if "T" in stored else date).fromisoformat(stored)
    if field.type == "set":
        return [decoded(field.python_type, member) for member in stored.split(";") if member]
    if field.type == "vector":
        return list(map(float, stored.split(";")))
    if field.type == "sequence":
        return [_step(step) for step in stored.split(";")]
    if field.type == "point":
        return tuple(map(float, stored.split(",")))
    return decoded(field.python_type, stored)


@cache
def _adapter(kind: str) -> pydantic.TypeAdapter[Any]:
    latitude = Annotated[float, pydantic.Field(ge=-90, le=90)]
    longitude = Annotated[float, pydantic.Field(ge=-180, le=180)]
    kinds: dict[str, Any] = {"number": pydantic.FiniteFloat, "boolean": bool, "point": tuple[latitude, longitude]}
    return pydantic.TypeAdapter(kinds.get(kind, list[pydantic.FiniteFloat]))


def _validated(kind: str, value: Any, expected: str) -> Any:
    try:
        return _adapter(kind).validate_python(value)
    except pydantic.ValidationError:
        raise ValueError(expected) from None


def _number(value: Any, field: Field, decimal: str, is_query: bool) -> float:
    number = _validated("number", spelling.read_number(value, decimal) if isinstance(value, str) else value, "a number")
    if not is_query and isinstance(value, int | Decimal) and value not in (number, Decimal(repr(number))):
        raise ValueError("a number that can be kept exactly, which has about 15 digits. Make the field a symbol")
    low = -math.inf if field.minimum is None else field.minimum
    high = math.inf if field.maximum is None else field.maximum
    if not low <= number <= high:
        raise ValueError(f"a number from {low:g} to {high:g}")
    return float(number)


def _date(value: Any, formats: list[str]) -> str:
    day = value
    if isinstance(value, str):
        day = decoded("datetime", value) if _MOMENT.fullmatch(value) else spelling.read_date(value.strip(), formats)
    if not isinstance(day, date):
        raise ValueError("a date, such as 2024-05-01")
    # pandas has no type for a day, and gives one as its midnight.
    return day.isoformat().removesuffix("T00:00:00" if type(day).__name__ == "Timestamp" else "")


def _symbol_parser(field: Field, *, is_open: bool) -> Parser:
    """A value that the schema names is stored in the schema's spelling, whatever its case."""
    named = dict.fromkeys([*field.values, *field.parents, *field.parents.values()])
    spellings: dict[str, str | None] = {}
    for text in named:
        # Between `mW` and `MW` there is no guessing.
        key = _loosely(text)
        spellings[key] = None if key in spellings else text

    def parse(value: Any) -> str | None:
        if isinstance(value, list | tuple | set | frozenset | dict | bytes | pydantic.BaseModel):
            raise ValueError("a single value")
        if (text := as_text(value)) not in named and named:
            text = spellings.get(_loosely(text)) or text
        if field.values and not is_open and text not in field.values:
            if field.type == "ordered" and text.lower() in NO_VALUE:
                return None
            raise ValueError(f"one of {', '.join(field.values)}")
        return text

    return parse


def _loosely(text: str) -> str:
    return spelling.folded(" ".join(text.split()))


def _set(value: Any) -> str | None:
    """A list keeps its order, and an empty one is stored as an empty text."""
    if isinstance(value, dict | bytes | pydantic.BaseModel):
        raise ValueError("a set or a list")
    is_text = isinstance(value, str) or not isinstance(value, Iterable)
    given = re.split("[;|]", as_text(value)) if is_text else list(value)
    if any(isinstance(member, list | tuple | set | dict | pydantic.BaseModel) for member in given):
        raise ValueError("a set of single values")
    members = [as_text(member) for member in given if not is_blank(member)]
    if any(";" in member for member in members):
        raise ValueError("a set whose members hold no ';'")
    text = ";".join(members if isinstance(value, list) else sorted(set(members)))
    return text or None if is_text else text


def _sequence(value: Any) -> str | None:
    if isinstance(value, set | frozenset):
        raise ValueError("a list, as a sequence has an order")
    steps = value.split(";") if isinstance(value, str) else value
    return _set(list(steps) if isinstance(steps, tuple) else steps) or None


def _step(text: str) -> Any:
    """A sequence's step comes back as a number if that is just how it is written."""
    number = spelling.read_number(text, ".")
    return text if number is None or as_text(number) != text else int(number) if number.is_integer() else number


def _vector(value: Any) -> str | None:
    numbers = re.split(r"[,;\s]+", value.strip("()[] ")) if isinstance(value, str) else value
    return ";".join(map(repr, _validated("vector", numbers, "a list of numbers"))) or None


def _point(value: Any) -> str:
    pair = re.split(r"[,;\s]+", value.strip("()[] ")) if isinstance(value, str) else value
    return "{},{}".format(*_validated("point", pair, "a point: latitude,longitude"))


def _boolean(value: Any) -> bool:
    return bool(_validated("boolean", value.strip() if isinstance(value, str) else value, "true or false"))


_PARSERS: dict[str, Parser] = {
    "set": _set,
    "point": _point,
    "boolean": _boolean,
    "sequence": _sequence,
    "vector": _vector,
}
