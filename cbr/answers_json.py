"""Answers as JSON, written the same way by `--json` and by the API."""

import json
from dataclasses import is_dataclass
from typing import Any


def json_text(value: Any, indent: int | None = None) -> str:
    """Write a value, dataclasses included, as JSON."""
    return json.dumps(value, indent=indent, default=lambda item: vars(item) if is_dataclass(item) else str(item))
