"""Answers as JSON, written the same way by `--json` and by the API."""

import json
from dataclasses import is_dataclass
from enum import Enum
from typing import Any


def json_text(value: Any, indent: int | None = None) -> str:
    """Write a value, dataclasses included, as JSON."""
    return json.dumps(value, indent=indent, default=_plain)


def _plain(item: Any) -> Any:
    return vars(item) if is_dataclass(item) else item.value if isinstance(item, Enum) else str(item)
