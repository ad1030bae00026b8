"""The routes of a file's review. Each tab keeps its own steps, and sends the one to take back."""

from typing import Literal

from fastapi import APIRouter, Response

from cbr.jobs.cards import OTHERS_SHOWN, Group
from cbr.jobs.review import EVERY, ReviewQueue, Scope, Step
from cbr.web.api import Body, Served
from cbr.web.file_routes import TypedFile
from cbr.web.replies import reply
from cbr.web.uploads import Text

routes = APIRouter(prefix="/page")


class Move(Body):
    """One step of a review. Its row is named by position, or else by its key or its doubt.

    `whole` decides the row's whole group. `open` asks for that row's card, in place of the next one.
    """

    action: Literal["show", "decide", "skip", "unskip", "undo"]
    scope: Scope = EVERY
    row: int | None = None
    key: Text = ""
    value: Text = ""
    whole: bool = False
    edition: Text = ""
    stamp: Text = ""
    step: Step | None = None
    open: int | None = None


class SearchRequest(Body):
    """A reviewer's search, for the row at a position or else with a typed text."""

    text: Text
    row: int | None = None
    typed: Text = ""


class Effects(Body):
    """A choice for a row's group."""

    row: int
    id: Text
    scope: Scope = EVERY


@routes.post("/review")
def move(body: Move, server: Served, folder: TypedFile) -> Response:
    """Take one step of the review, and return it with the next card. After an undo, that is the step's own."""
    with server.idle():
        review = server.opened(folder).review
        step = _take_step(review, body)
        group = _next_card(review, body)
        settled = step.settled if step and body.action == "decide" else None
        counts = {"rows_left": review.rows_left, "counts": review.counts(body.scope)}
        return reply(counts | {"settled": settled, "step": step, "group": group})


def _take_step(review: ReviewQueue, body: Move) -> Step | None:
    if body.action == "show":
        return None
    if body.action == "unskip":
        review.unskip()
        return None
    if body.action == "undo":
        return review.undo(body.step)
    row = review.row_of(body.key) if body.row is None else body.row
    if body.action == "skip":
        return review.skip(row, body.stamp)
    scope = body.scope if body.whole else None
    return review.decide(row, body.value, scope, body.edition, body.stamp)


def _next_card(review: ReviewQueue, body: Move) -> Group | None:
    if body.open is not None:
        return review.open(body.open, body.scope)
    if body.step:
        return review.open(body.step.row, body.scope)
    return review.next(body.scope)


@routes.post("/search")
def search(body: SearchRequest, server: Served, folder: TypedFile) -> Response:
    """Return other choices for the doubt that is shown."""
    with server.idle():
        return reply(server.opened(folder).review.search(body.text, body.typed if body.row is None else body.row))


@routes.post("/effects")
def effects(body: Effects, server: Served, folder: TypedFile) -> Response:
    """Return what a choice would make of the other inputs on a card."""
    with server.idle():
        return reply(server.opened(folder).review.effects(body.row, body.id, body.scope, OTHERS_SHOWN))
