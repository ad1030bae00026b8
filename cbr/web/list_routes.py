"""The routes of the list: what is loaded, and importing another."""

from dataclasses import replace
from functools import partial
from typing import Literal

from fastapi import APIRouter, Response

from cbr.advice import count, on_page
from cbr.editions.merge import Changes
from cbr.editions.table_import import Imported, Watcher, import_choices
from cbr.jobs import facts
from cbr.jobs.import_file import import_file
from cbr.jobs.kept_schema import SchemaChoice, choose_schema
from cbr.jobs.previews import first_stored_cases
from cbr.jobs.start_again import earlier_bases, start_again, swap_with_earlier
from cbr.schema import ImportOptions
from cbr.web.api import Served
from cbr.web.replies import reply
from cbr.web.state import Progress, ServerState
from cbr.web.uploads import STREETS, Form

routes = APIRouter(prefix="/page")


@routes.get("/list")
def loaded(server: Served) -> Response:
    """Return the list's file name if the base knows it, its first cases, and the earlier bases that are kept."""
    view = server.base.view
    file_name = import_choices(view.database).get("source")
    return reply({"source": file_name, "rows": first_stored_cases(view), "earlier": earlier_bases(server.db)})


@routes.post("/earlier-list")
def go_back(name: str, server: Served) -> Response:
    """Swap the base with one that a new start has set aside."""
    with server.idle():
        swap_with_earlier(server.db, name, server.close_base)
    return reply({})


@routes.post("/import")
def import_list(
    body: Form, server: Served, how: Literal["first", "compare", "replace", "again"] = "first", file: str = ""
) -> Response:
    """Start importing the uploaded list, if it is still the one whose stamp is `file`.

    `compare` only finds what `replace` would change. `again` makes a new base, and keeps the old one beside it.
    """
    options = replace(body.import_options(), replace=how != "first")
    tasks = {"first": _store_list, "compare": _compare, "replace": _store_list, "again": _start_again}
    task = _store_centrelines if body.kind == STREETS else tasks[how]
    with server.idle():
        server.uploads.previewed_list(file)
        server.start(partial(task, server, options))
    return reply({})


def _store_centrelines(server: ServerState, options: ImportOptions, progress: Progress) -> None:
    progress.step = "Importing the centrelines"
    progress.notes = server.import_streets(server.uploads.list.source, options)
    server.uploads.list.clear()


def _store_list(server: ServerState, options: ImportOptions, progress: Progress) -> None:
    choice = _schema_choice(server, options)
    watcher = Watcher(progress.show_step)
    imported = import_file(server.uploads.list.source, server.db, choice.options, watcher, choice.schema)
    notes = [choice.warning] if choice.warning else []
    if imported.entry:
        notes.append("To get the earlier list back, undo this under Learned.")
    _finish(server, imported, notes, progress)


def _compare(server: ServerState, options: ImportOptions, progress: Progress) -> None:
    choice = _schema_choice(server, options)
    watcher = Watcher(progress.show_step, approve=lambda _: False)
    imported = import_file(server.uploads.list.source, server.db, choice.options, watcher, choice.schema)
    if imported.changes is None:
        # There was no base to compare with, so the list has been stored.
        _finish(server, imported, [], progress)
        return
    notes = [on_page(note) for note in imported.listing.notes]
    progress.result = _described(imported.changes, choice.warning) | {"notes": notes}


def _start_again(server: ServerState, options: ImportOptions, progress: Progress) -> None:
    watcher = Watcher(progress.show_step)
    start = start_again(server.uploads.list.source, server.db, options, watcher, server.close_base)
    notes = [f"The earlier list and its decisions are kept in the file {start.old_base.name}."]
    if start.has_layers:
        notes.append("Your street centrelines and areas stay.")
    _finish(server, start.imported, notes, progress)


def _schema_choice(server: ServerState, options: ImportOptions) -> SchemaChoice:
    if not (options.replace and server.has_base):
        return SchemaChoice(options)
    return choose_schema(server.base, server.uploads.list.source, options)


def _finish(server: ServerState, imported: Imported, last_notes: list[str], progress: Progress) -> None:
    listing = imported.listing
    progress.notes = (f"Imported {count(listing.case_count, 'case')}.", *map(on_page, listing.notes), *last_notes)
    server.uploads.list.clear()


def _described(changes: Changes, schema_warning: str | None) -> dict[str, object]:
    warnings = [warning for warning in (changes.warning, schema_warning) if warning]
    return vars(changes) | {"warning": " ".join(warnings) or None, "stale": facts.stale_decisions(changes.stale)}
