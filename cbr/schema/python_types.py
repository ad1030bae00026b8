"""Python values in columns of text. A column's Python type says how to read its text back.

It is `json` for numbers, booleans, lists and mappings, `enum:MODULE:NAME`, or a name in `_NAMES`.
"""

import json
import sys
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import UUID

JSON = "json"
_ENUM = "enum:"
# `datetime` stands before `date`, of which it is a subclass.
_NAMES: dict[type | tuple[type, ...], str] = {
    datetime: "datetime",
    date: "date",
    time: "time",
    Decimal: "decimal",
    UUID: "uuid",
    Path: "path",
    (bool, int, float, list, dict): JSON,
}
_READERS: dict[str, Callable[[str], object]] = {
    JSON: json.loads,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "decimal": Decimal,
    "uuid": UUID,
    "path": Path,
}
_seen_enums: dict[str, type[Enum]] = {}


def python_type(cls: type) -> str | None:
    """Return the name under which values of a class are stored, or None for text and for what cannot be stored."""
    if issubclass(cls, Enum):
        enum_name = f"{_ENUM}{cls.__module__}:{cls.__qualname__}"
        _seen_enums[enum_name] = cls
        return enum_name
    for classes, name in _NAMES.items():
        if issubclass(cls, classes):
            return name
    return None


def decoded(type_name: str | None, text: str | None) -> Any:
    """Return the value that a text stands for. A text that stands for none of this type is itself."""
    if type_name is None or text is None:
        return text
    if type_name.startswith(_ENUM):
        members = _enum(type_name) or ()
        return next((member for member in members if str(member.value) == text), text)
    try:
        return _READERS[type_name](text)
    except (KeyError, ValueError, ArithmeticError, RecursionError):
        return text


def encoded(type_name: str | None, value: object) -> str:
    """Return a value's text, or raise ValueError if that would not read back as an equal value."""
    try:
        text = _text_of(type_name, value)
    except (TypeError, ValueError):
        text = None
    if text is None or decoded(type_name, text) != value:
        contents = f"{type_name.partition(':')[0]} values" if type_name else "text"
        raise ValueError(
            f"a value that this column can keep: it is a {type(value).__name__}, and the column holds {contents}"
        )
    return text


def _text_of(type_name: str | None, value: object) -> str:
    if isinstance(value, Enum):
        return str(value.value)
    if type_name == JSON:
        # Text needs quotes only where it would read as another value, as "7" would.
        reads_as_itself = isinstance(value, str) and decoded(JSON, value) == value
        if not reads_as_itself:
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
    return value.isoformat() if isinstance(value, date) else str(value)


def _enum(type_name: str) -> type[Enum] | None:
    """Find an enumeration only among the modules that are loaded already, since opening a base must run no code."""
    if type_name in _seen_enums:
        return _seen_enums[type_name]
    module, _, qualified_name = type_name.removeprefix(_ENUM).partition(":")
    owner: object = sys.modules.get(module)
    for attribute in qualified_name.split("."):
        owner = getattr(owner, "__dict__", {}).get(attribute)
    return owner if isinstance(owner, type) and issubclass(owner, Enum) else None
