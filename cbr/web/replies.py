"""JSON replies, written as `--json` writes them."""

from dataclasses import dataclass
from typing import Any

from fastapi import Response

from cbr.advice import Caution, on_page
from cbr.answers_json import json_text
from cbr.jobs.previews import Preview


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


def previewed(preview: Preview, **more: Any) -> Response:
    """Return a preview in the page's words."""
    cautions = [note for note in preview.notes if isinstance(note, Caution)]
    notes = [on_page(note) for note in preview.notes if note not in cautions]
    worded = {"notes": notes, "caution": " ".join(cautions), "doubt": preview.doubt and on_page(preview.doubt)}
    return reply(vars(preview) | worded | more)
