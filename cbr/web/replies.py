"""JSON replies, written as `--json` writes them."""

from dataclasses import dataclass
from typing import Any

from fastapi import Response

from cbr.answers_json import json_text


@dataclass(frozen=True)
class Problem:
    """The body of a refusal."""

    detail: str


def reply(value: Any, status: int = 200) -> Response:
    """Return a value as a JSON response."""
    return Response(json_text(value), status, media_type="application/json")


def problem(status: int, detail: str) -> Response:
    """Return a refusal."""
    return reply(Problem(detail), status)
