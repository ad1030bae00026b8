"""The routes of a file's review and of its check. Each tab keeps its own steps, and sends the one to take back."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field

from cbr.errors import InputError
from cbr.jobs.cards import OTHERS_SHOWN
from cbr.jobs.checking import RowCheck
from cbr.jobs.review import EVERY, ReviewQueue, Scope
from cbr.jobs.sample import Sample
from cbr.jobs.steps import Step
from cbr.web.api import Body, Served
from cbr.web.file_routes import TypedFile
from cbr.web.replies import reply
from cbr.web.uploads import Text

routes = APIRouter(prefix="/page")


class Move(Body):
    """One step of any review, on the card with this `stamp`. An undo sends the `step` to take back.

    Attributes:
        value: what is decided: a `cbr_decision`, or on a pair `same` or `different`.
        whole: decide the row's whole group.
        open: asks for that row's card, in place of the next one.
        size: the size of a sample.
        repair: asks for the accepted rows with that repair, in place of the sample.
    """

    action: Literal["show", "decide", "confirm", "skip", "undo"]
    scope: Scope = EVERY
    row: int = -1
    value: Text = ""
    whole: bool = False
    edition: Text = ""
    stamp: Text = ""
    step: Step | None = None
    open: int | None = None
    size: int = Field(default=1, ge=1)
    repair: Text = ""

    def step_to_undo(self) -> Step:
        """Return the step that an undo has sent."""
        if self.step is None:
            raise InputError("This tab has no step to undo.")
        return self.step


class SearchRequest(Body):
    """A reviewer's search, for the row at a position."""

    text: Text
    row: int


class Effects(Body):
    """A choice for a row's group."""

    row: int
    id: Text
    scope: Scope = EVERY


@routes.post("/review")
def review_rows(move: Move, server: Served, folder: TypedFile) -> Response:
    """Take one step of the review, and return it with the next card. After an undo, that is the step's own."""
    with server.idle():
        review = server.opened(folder).review
        step = _review_step(review, move)
        row = move.step.row if move.step else move.open
        card = review.next(move.scope) if row is None else review.open(row, move.scope)
        return reply({"step": step, "card": card, "counts": review.counts(move.scope)})


def _review_step(review: ReviewQueue, move: Move) -> Step | None:
    if move.action == "undo":
        return review.undo(move.step_to_undo())
    if move.action == "skip":
        return review.skip(move.row, move.stamp)
    if move.action == "decide":
        return review.decide(move.row, move.value, move.scope if move.whole else None, move.edition, move.stamp)
    return None


@routes.post("/check")
def check_rows(move: Move, server: Served, folder: TypedFile) -> Response:
    """Take one step of the check of a sample, and return it with the next card."""
    with server.idle():
        check = server.opened(folder).check
        step = _check_step(check, move)
        counts = findings(check.sample(), offers_threshold=check.has_threshold)
        counts["with_repair"] = check.count_with(move.repair) if move.repair else 0
        card = check.open(move.step.row) if move.step else check.next(move.size, move.repair)
        return reply({"step": step, "card": card, "counts": counts})


def _check_step(check: RowCheck, move: Move) -> Step | None:
    if move.action == "undo":
        return check.undo(move.step_to_undo())
    if move.action == "confirm":
        return check.confirm(move.row, move.stamp)
    if move.action == "skip":
        return check.doubt(move.row, move.stamp)
    if move.action == "decide":
        return check.decide(move.row, move.value, move.edition, move.stamp)
    return None


def findings(sample: Sample, *, offers_threshold: bool) -> dict[str, object]:
    """Return how far a check has come, and what it shows."""
    threshold = sample.threshold() if offers_threshold else None
    return {
        "checked": sample.checked_count,
        "total": sample.drawn.height,
        "sentence": sample.sentence,
        "threshold": threshold._asdict() if threshold else None,
    }


@routes.post("/search")
def search(body: SearchRequest, server: Served, folder: TypedFile) -> Response:
    """Return other choices for the row that is shown."""
    with server.idle():
        return reply(server.opened(folder).review.search(body.text, body.row))


@routes.post("/effects")
def effects(body: Effects, server: Served, folder: TypedFile) -> Response:
    """Return what a choice would make of the other inputs on a card."""
    with server.idle():
        return reply(server.opened(folder).review.effects(body.row, body.id, body.scope, OTHERS_SHOWN))
