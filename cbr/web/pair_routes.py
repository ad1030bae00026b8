"""The routes behind the page's view of duplicates. They are no part of the API, and may change."""

from dataclasses import asdict
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from cbr.cycle.duplicate_rule import EVEN_CHANCE, DuplicateRule, Level
from cbr.files import write_table
from cbr.jobs.pair_review import summary
from cbr.web.api import Body, Served, Text
from cbr.web.replies import reply

routes = APIRouter(prefix="/page/duplicates")
_SHOWN_ROWS = 60


class PairMove(Body):
    """One step of a review of pairs."""

    action: Literal["show", "same", "different", "skip", "undo"]
    id: Text = ""
    other_id: Text = ""


class Rule(Body):
    """What a duplicate is."""

    accept: float = EVEN_CHANCE
    agree: list[Text] = []
    level: Level = "person"


@routes.get("")
def groups(server: Served) -> Response:
    """Return the counts, and the first cases that have duplicates."""
    duplicates = server.pairs.duplicates()
    table = duplicates.groups()
    shown = table.filter(table["cbr_size"] > 1).sort("cbr_entity", maintain_order=True).head(_SHOWN_ROWS)
    about = {"notes": duplicates.notes, "columns": server.base.schema.columns, "rule": asdict(server.pairs.rule)}
    return reply(summary(table) | about | {"rows": shown.to_dicts()})


@routes.post("/rule")
def choose_rule(body: Rule, server: Served) -> Response:
    """Say what a duplicate is, for the groups, the questions and the downloads."""
    with server.idle():
        server.pairs.choose_rule(DuplicateRule(body.accept, body.agree, body.level))
        return reply(None)


@routes.post("/review")
def step(body: PairMove, server: Served) -> Response:
    """Take one step, and return the next pair or null."""
    with server.idle():
        if body.action == "undo":
            server.pairs.undo()
        elif body.action == "skip":
            server.pairs.answer(body.id, body.other_id, same=None)
        elif body.action != "show":
            server.pairs.answer(body.id, body.other_id, same=body.action == "same")
        return reply(server.pairs.next())


@routes.get("/{kind}.xlsx")
def download(kind: Literal["groups", "merged"], server: Served) -> Response:
    """Return every case with its entity, or one row for each entity."""
    with server.idle():
        duplicates = server.pairs.duplicates()
        table = duplicates.groups() if kind == "groups" else duplicates.merged()
        path = server.uploads.list.draft(f"{kind}.xlsx")
        write_table(path, table)
        return FileResponse(path, filename=f"{kind}.xlsx", media_type="application/octet-stream")
