"""The routes of the list: what is loaded, and importing another."""

from dataclasses import replace
from typing import Any, Literal

from fastapi import APIRouter, Response

from cbr.advice import count, on_page
from cbr.editions.merge import Changes
from cbr.editions.table_import import Watcher, import_choices
from cbr.jobs import facts
from cbr.jobs.import_file import earlier_bases, import_file, start_again, swap_with_earlier
from cbr.jobs.previews import first_cases
from cbr.web import file_routes
from cbr.web.api import Served
from cbr.web.replies import reply
from cbr.web.state import Progress
from cbr.web.uploads import STREETS, Form

routes = APIRouter(prefix="/page")


@routes.get("/list")
def loaded(server: Served) -> Response:
    """Return the list's file name if the base knows it, its first cases, and the earlier bases that are kept."""
    view = server.base.view
    about = {"source": import_choices(view.database).get("source"), "rows": first_cases(view.index.cases)}
    return reply(about | {"earlier": earlier_bases(server.db)})


@routes.post("/earlier-list")
def go_back(name: str, server: Served) -> Response:
    """Swap the base with one that a new start has set aside."""
    with server.idle():
        swap_with_earlier(server.db, name, server.close_base)
    return reply({})


@routes.post("/preview")
def preview(body: Form, server: Served) -> Response:
    """Return the uploaded list's preview with these choices."""
    return file_routes.form("list", server, body)


@routes.post("/import")
def import_list(body: Form, server: Served, how: Literal["first", "compare", "replace", "again"] = "first") -> Response:
    """Start importing the uploaded list.

    `compare` only finds what `replace` would change. `again` makes a new base, and keeps the old one beside it.
    """
    options, folder = replace(body.import_options(), replace=how != "first"), server.uploads.list

    def work(progress: Progress) -> None:
        watcher, kept = Watcher(lambda step: setattr(progress, "step", step), lambda _: how != "compare"), []
        if how == "again":
            imported, old = start_again(folder.source, server.db, options, watcher, server.close_base)
            kept = [f"The earlier list and its decisions are kept in the file {old.name}."]
        else:
            imported = import_file(folder.source, server.db, options, watcher)
            kept = ["To get the earlier list back, undo this under Learned."] * bool(imported.entry)
        notes = list(map(on_page, imported.listing.notes))
        if how == "compare" and imported.changes:
            progress.result = _described(imported.changes) | {"notes": notes}
        else:
            progress.notes = (f"Imported {count(imported.listing.cases.height, 'case')}.", *notes, *kept)
            folder.clear()

    def add_streets(progress: Progress) -> None:
        progress.step = "Importing the centrelines"
        progress.notes = server.import_streets(folder.source, options)
        folder.clear()

    server.start(add_streets if body.kind == STREETS else work)
    return reply({})


def _described(changes: Changes) -> dict[str, Any]:
    return vars(changes) | {"warning": changes.warning, "stale": facts.stale_decisions(changes.stale)}
