"""Answers as JSON, written the same way by `--json` and by the API."""

import json
from dataclasses import is_dataclass
from enum import Enum


def json_text(value: object, indent: int | None = None) -> str:
    """Write a value, dataclasses included, as JSON."""
    return json.dumps(value, indent=indent, default=_serializable)


def _serializable(value: object) -> object:
    """Return a stand-in for a value that the json module cannot write."""
    if is_dataclass(value):
        return vars(value)
    if isinstance(value, Enum):
        return value.value
    return str(value)
