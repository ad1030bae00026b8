"""From a value that a user gives to the stored one, for each field type.

A parser raises ValueError with what it expected, in words that finish the sentence "'abc' is not …".
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import cache, partial
from typing import Annotated, Any

import pydantic

from cbr.schema import spelling
from cbr.schema.fields import Field
from cbr.schema.python_types import decoded
from cbr.schema.values import MAX_CELL, NO_VALUE, TEXTUAL, Stored, as_text, is_blank, plain_value

Parser = Callable[[object], Stored]
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S*")
_DAY_LENGTH = len("2024-05-01")
_Latitude = Annotated[float, pydantic.Field(ge=-90, le=90)]
_Longitude = Annotated[float, pydantic.Field(ge=-180, le=180)]
_ANNOTATIONS: dict[str, Any] = {
    "number": pydantic.FiniteFloat,
    "boolean": bool,
    "point": tuple[_Latitude, _Longitude],
    "vector": list[pydantic.FiniteFloat],
}


class TooManyDigits(ValueError):
    """A number that a float would round. Even a lenient field refuses it, as SQLite would round it there too."""

    def __init__(self) -> None:
        super().__init__("a number that can be kept exactly, which has about 15 digits. Make the field a symbol")


def parser(name: str, field: Field, column: Sequence[object], *, is_query: bool = False) -> Parser:
    """Return the parser for a column's values. The column settles the decimal mark and the order of day and month."""
    texts = (value.strip() for value in column if isinstance(value, str))
    parse = _parser_of_type(name, field, texts, is_query)

    def parse_or_skip(value: object) -> Stored:
        value = plain_value(value)
        if is_blank(value):
            return None
        if isinstance(value, str):
            if len(value) > MAX_CELL:
                raise ValueError(f"at most {MAX_CELL:,} characters long")
            if field.type not in TEXTUAL and value.strip().lower() in NO_VALUE:
                return None
        stored = parse(value)
        # An empty set asks for nothing.
        return None if is_query and stored == "" else stored

    return parse_or_skip


def _parser_of_type(name: str, field: Field, texts: Iterable[str], is_query: bool) -> Parser:
    if field.type == "number":
        decimal = field.decimal or spelling.decimal_mark(name, texts)
        return partial(_number, field, decimal, is_query)
    if field.type == "date":
        formats = [field.date_format, "%Y-%m-%d"] if field.date_format else spelling.date_formats(name, texts)
        return partial(_date, formats, is_query)
    if field.type == "set":
        # Some tables write `a|b`. In a column that uses semicolons, a bar is part of a member.
        separator = ";" if any(";" in text for text in texts) else "|"
        return partial(_set, separator, is_query)
    if field.type in _PARSERS:
        return _PARSERS[field.type]
    # A symbol that no case may have is no error in a query: it equals nothing. An ordered one needs its rank.
    return _symbol_parser(field, allows_unknown=is_query and field.type != "ordered")


@cache
def _adapter(field_type: str) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(_ANNOTATIONS[field_type])


def _validated(field_type: str, value: object, expected: str) -> Any:
    try:
        return _adapter(field_type).validate_python(value)
    except pydantic.ValidationError:
        raise ValueError(expected) from None


def _number(field: Field, decimal: str, is_query: bool, value: object) -> float:
    unchecked = spelling.read_number(value, decimal) if isinstance(value, str) else value
    number = float(_validated("number", unchecked, "a number"))
    if not is_query and _is_rounded(value, number, decimal):
        raise TooManyDigits
    low = -math.inf if field.minimum is None else field.minimum
    high = math.inf if field.maximum is None else field.maximum
    if not low <= number <= high:
        raise ValueError(f"a number from {low:g} to {high:g}")
    return number


def _is_rounded(value: object, number: float, decimal: str) -> bool:
    """Say whether the float `number` lacks digits of `value`."""
    if isinstance(value, str):
        return abs(number) >= spelling.EXACT_WHOLE_NUMBERS and spelling.is_too_long(value, decimal)
    if isinstance(value, Decimal):
        return value not in (number, Decimal(repr(number)))
    return isinstance(value, int) and value != number


def _date(formats: list[str], is_query: bool, value: object) -> str:
    """A case keeps its time of day. A query needs only the day, by which dates are compared."""
    moment = value
    if isinstance(value, str) and _ISO_MOMENT.fullmatch(value):
        moment = decoded("datetime", value)
    elif isinstance(value, str):
        moment = spelling.read_moment(value.strip(), formats)
    if not isinstance(moment, date):
        raise ValueError("a date, such as 2024-05-01")
    text = moment.isoformat()
    if is_query:
        return text[:_DAY_LENGTH]
    # pandas has no type for a day, and gives one as its midnight.
    return text.removesuffix("T00:00:00") if type(moment).__name__ == "Timestamp" else text


def _symbol_parser(field: Field, *, allows_unknown: bool) -> Parser:
    """A value that the schema names is stored in the schema's spelling, whatever its case."""
    named = dict.fromkeys([*field.values, *field.parents, *field.parents.values()])
    spellings: dict[str, str | None] = {}
    for text in named:
        key = spelling.loose_key(text)
        # Between `mW` and `MW` there is no guessing.
        spellings[key] = None if key in spellings else text

    def parse(value: object) -> str | None:
        if isinstance(value, list | tuple | set | frozenset | dict | bytes | pydantic.BaseModel):
            raise ValueError("a single value")
        text = as_text(value)
        if named and text not in named:
            text = spellings.get(spelling.loose_key(text)) or text
        if allows_unknown or not field.values or text in field.values:
            return text
        if field.type == "ordered" and text.lower() in NO_VALUE:
            return None
        raise ValueError(f"one of {', '.join(field.values)}")

    return parse


def _set(separator: str, is_query: bool, value: object) -> str | None:
    """A case's members keep their order, and an empty list is stored as an empty text."""
    is_text = isinstance(value, str) or not isinstance(value, Iterable)
    members = _member_texts(_split(value, separator))
    if is_query or isinstance(value, set | frozenset):
        members = sorted(set(members))
    if is_text and not members:
        return None
    return ";".join(members)


def _sequence(value: object) -> str | None:
    if isinstance(value, set | frozenset):
        raise ValueError("a list, as a sequence has an order")
    steps = _split(value.strip("; ") if isinstance(value, str) else value, ";")
    texts = _member_texts(steps)
    if texts and len(texts) < len(steps):
        raise ValueError("a sequence without blank steps")
    return ";".join(texts) or None


def _split(value: object, separator: str) -> list[object]:
    """Return the members of a collection, or of a text with this separator."""
    if isinstance(value, dict | bytes | pydantic.BaseModel):
        raise ValueError("a set or a list")
    if isinstance(value, str) or not isinstance(value, Iterable):
        return list(as_text(value).split(separator))
    return list(value)


def _member_texts(members: list[object]) -> list[str]:
    if any(isinstance(member, list | tuple | set | dict | pydantic.BaseModel) for member in members):
        raise ValueError("a set of single values")
    texts = [as_text(member) for member in members if not is_blank(member)]
    if any(";" in text for text in texts):
        raise ValueError("a set whose members hold no ';'")
    return texts


def _numbers_in(value: object) -> object:
    """Split a text such as `[1, 2]` or `1;2`. Any other value stays as it is."""
    return re.split(r"[,;\s]+", value.strip("()[] ")) if isinstance(value, str) else value


def _vector(value: object) -> str | None:
    numbers = _validated("vector", _numbers_in(value), "a list of numbers")
    return ";".join(map(repr, numbers)) or None


def _point(value: object) -> str:
    latitude, longitude = _validated("point", _numbers_in(value), "a point: latitude,longitude")
    return f"{latitude},{longitude}"


def _boolean(value: object) -> bool:
    trimmed = value.strip() if isinstance(value, str) else value
    return bool(_validated("boolean", trimmed, "true or false"))


_PARSERS: dict[str, Parser] = {"point": _point, "boolean": _boolean, "sequence": _sequence, "vector": _vector}
