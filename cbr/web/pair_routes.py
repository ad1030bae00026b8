"""The routes behind the page's view of duplicates. They are no part of the API, and may change."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from cbr.files import write_table
from cbr.jobs.pair_review import summary
from cbr.web.api import Body, Served, Text
from cbr.web.replies import reply

routes = APIRouter(prefix="/page/duplicates")
_SHOWN_ROWS = 60
_BY_LIKENESS = (
    "No column holds a person's name, a phone or the like, so these groups rest on likeness alone. "
    "Two models of one product can look the same. Check the groups before you keep one row for each."
)


class PairMove(Body):
    """One step of a review of pairs."""

    action: Literal["show", "same", "different", "skip", "undo"]
    id: Text = ""
    other_id: Text = ""


@routes.get("")
def groups(server: Served) -> Response:
    """Return the counts, and the first cases that have duplicates."""
    duplicates = server.base.dedupe()
    table = duplicates.groups()
    shown = table.filter(table["cbr_size"] > 1).sort("cbr_entity", maintain_order=True).head(_SHOWN_ROWS)
    schema = server.base.schema
    notes = list(duplicates.notes)
    if not schema.identifies:
        notes.append(_BY_LIKENESS)
    return reply(summary(table) | {"notes": notes, "rows": shown.to_dicts(), "columns": schema.columns})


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
        duplicates = server.base.dedupe()
        table = duplicates.groups() if kind == "groups" else duplicates.merged()
        path = server.uploads.list.draft(f"{kind}.xlsx")
        write_table(path, table)
        return FileResponse(path, filename=f"{kind}.xlsx", media_type="application/octet-stream")
