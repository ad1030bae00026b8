"""Python values in columns of text. A column's Python type says how to read its text back.

It is `json` for numbers, booleans, lists and mappings, `enum:MODULE:NAME`, or a name in `_NAMES`.
"""

import json
import sys
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import reduce
from pathlib import Path
from typing import Any
from uuid import UUID

JSON, _ENUM = "json", "enum:"
# `datetime` stands before `date`, of which it is a subclass.
_NAMES = {
    datetime: "datetime",
    date: "date",
    time: "time",
    Decimal: "decimal",
    UUID: "uuid",
    Path: "path",
    (bool, int, float, list, dict): JSON,
}
_READERS: dict[str, Callable[[str], Any]] = {
    JSON: json.loads,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "decimal": Decimal,
    "uuid": UUID,
    "path": Path,
}
_seen_enums: dict[str, type[Enum]] = {}


def python_type(kind: type) -> str | None:
    """Return the name under which values of a class are stored, or None for text and for what cannot be stored."""
    if issubclass(kind, Enum):
        _seen_enums[name := f"{_ENUM}{kind.__module__}:{kind.__qualname__}"] = kind
        return name
    return next((name for classes, name in _NAMES.items() if issubclass(kind, classes)), None)  # type: ignore[arg-type]


def decoded(name: str | None, text: str | None) -> Any:
    """Return the value that a text stands for. A text that stands for none of this type is itself."""
    if name is None or text is None:
        return text
    if name.startswith(_ENUM):
        return next((member for member in _enum(name) or () if str(member.value) == text), text)
    try:
        return _READERS[name](text)
    except (KeyError, ValueError, ArithmeticError, RecursionError):
        return text


def encoded(name: str | None, value: Any) -> str:
    """Return a value's text, or raise ValueError if that would not read back as an equal value."""
    try:
        if isinstance(value, Enum):
            text = str(value.value)
        elif name == JSON and not (isinstance(value, str) and decoded(name, value) == value):
            text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        else:
            text = value.isoformat() if isinstance(value, date) else str(value)
    except (TypeError, ValueError):
        text = None
    if text is None or decoded(name, text) != value:
        held = f"{name.partition(':')[0]} values" if name else "text"
        raise ValueError(
            f"a value that this column can keep: it is a {type(value).__name__}, and the column holds {held}"
        )
    return text


def _enum(name: str) -> type[Enum] | None:
    """Look only among the modules that are loaded already, since opening a base must run no code."""
    if name in _seen_enums:
        return _seen_enums[name]
    module, _, path = name.removeprefix(_ENUM).partition(":")
    found = reduce(
        lambda owner, part: getattr(owner, "__dict__", {}).get(part), path.split("."), sys.modules.get(module)
    )
    return found if isinstance(found, type) and issubclass(found, Enum) else None
