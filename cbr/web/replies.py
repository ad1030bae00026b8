"""JSON replies, written as `--json` writes them."""

import json
from dataclasses import dataclass
from typing import Any

from fastapi import Response

from cbr.jobs.facts import plain


@dataclass(frozen=True)
class Problem:
    detail: str


def reply(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, default=plain), status, media_type="application/json")


def problem(status: int, detail: str) -> Response:
    return reply(Problem(detail), status)
