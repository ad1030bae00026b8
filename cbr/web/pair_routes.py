"""The routes behind the page's view of duplicates. They are no part of the API, and may change."""

from dataclasses import asdict
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from cbr.advice import on_page
from cbr.cycle.duplicate_rule import EVEN_CHANCE, DuplicateRule, Level
from cbr.cycle.pair_decisions import SAME
from cbr.files import write_table
from cbr.jobs.group_pages import groups_page
from cbr.jobs.pair_review import summary
from cbr.web.api import Body, Served, Text
from cbr.web.page import Words
from cbr.web.replies import reply
from cbr.web.review_routes import Move, findings

routes = APIRouter(prefix="/page/duplicates")


class Rule(Body):
    """What a duplicate is."""

    accept: float = EVEN_CHANCE
    agree: list[Text] = []
    level: Level = "person"


@routes.get("")
def overview(server: Served) -> Response:
    """Return the counts, the rule, and what a checked sample says."""
    with server.idle():
        groups, notes = server.pairs.groups()
        server.restart_pair_check()
        about = {
            "notes": [on_page(note) for note in notes],
            "columns": server.base.schema.columns,
            "rule": asdict(server.pairs.rule),
            "skipped": len(server.pairs.skipped()),
            "checked": server.pair_check.sample().sentence,
        }
        return reply(summary(groups) | about)


@routes.get("/groups")
def page_of_groups(server: Served, search: Words = "", page: int = 1) -> Response:
    """Return one page of the entities that have duplicates."""
    with server.idle():
        groups, _ = server.pairs.groups()
        return reply(groups_page(groups, server.base.schema.columns, search, page))


@routes.post("/rule")
def choose_rule(body: Rule, server: Served) -> Response:
    """Say what a duplicate is, for the groups, the questions and the downloads."""
    with server.idle():
        server.choose_rule(DuplicateRule(body.accept, body.agree, body.level))
        return reply(None)


@routes.post("/review")
def review_pairs(move: Move, server: Served) -> Response:
    """Take one step of the review, and return it with the next card. After an undo, that is the step's own."""
    with server.idle():
        review = server.pairs
        step = None
        if move.action == "undo":
            step = review.undo(move.step_to_undo())
        elif move.action == "skip":
            step = review.skip(move.stamp)
        elif move.action == "decide":
            step = review.decide(move.stamp, same=move.value == SAME)
        card = review.open(move.step.pair) if move.step else review.next(skipped=move.scope.skipped)
        return reply({"step": step, "card": card, "counts": {"skipped": len(review.skipped())}})


@routes.post("/check")
def check_pairs(move: Move, server: Served) -> Response:
    """Take one step of the check of merged cases, and return it with the next card."""
    with server.idle():
        check = server.pair_check
        step = None
        if move.action == "undo":
            step = check.undo(move.step_to_undo())
        elif move.action != "show":
            step = check.decide(move.stamp, same=None if move.action == "skip" else move.value == SAME)
        counts = findings(check.sample(), offers_threshold=True) | {"rule": asdict(server.pairs.rule)}
        return reply({"step": step, "card": check.next(move.size), "counts": counts})


@routes.get("/{kind}.xlsx")
def download(kind: Literal["groups", "merged"], server: Served) -> Response:
    """Return every case with its entity, or one row for each entity."""
    with server.idle():
        duplicates = server.pairs.duplicates()
        table = duplicates.groups() if kind == "groups" else duplicates.merged()
        path = server.uploads.list.draft(f"{kind}.xlsx")
        write_table(path, table)
        return FileResponse(path, filename=f"{kind}.xlsx", media_type="application/octet-stream")
