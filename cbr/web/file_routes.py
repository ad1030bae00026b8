"""The routes of the user's files.

`file` is a typed file's id, and by default the newest one is meant. For a list it is the stamp of the one previewed.
"""

import secrets
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from cbr.advice import on_page
from cbr.editions.table_import import earlier_id_column
from cbr.errors import InputError
from cbr.files import Source
from cbr.files.outputs import replacing_internal
from cbr.files.reading import table_file
from cbr.jobs.import_file import note_on_other_table
from cbr.jobs.previews import preview_cases, preview_queries, preview_streets
from cbr.jobs.row_pages import RowFilter
from cbr.registry import PLAIN_DOMAIN
from cbr.schema import Schema
from cbr.web.api import Served
from cbr.web.replies import previewed, reply
from cbr.web.state import Progress, ServerState
from cbr.web.uploads import STREETS, Download, Form, Reading, Upload, UploadFolder

routes = APIRouter(prefix="/page")


async def _typed_file(server: Served, file: str = "") -> UploadFolder:
    return server.uploads.file(file)


TypedFile = Annotated[UploadFolder, Depends(_typed_file)]


def _folder_in_role(server: ServerState, role: str, file: str) -> UploadFolder:
    return server.uploads.previewed_list(file) if role == "list" else server.uploads.file(file)


def preview_of(server: ServerState, folder: UploadFolder, source: Source, upload: Upload) -> Response:
    """Return the preview of a list or a typed file, with its form."""
    form = upload.form
    shown_reading = upload.draft or upload.reading
    source = replace(source, **shown_reading.model_dump())
    if folder is server.uploads.list:
        read = preview_streets if form.kind == STREETS else preview_cases
        options = form.import_options()
        if server.has_base:
            options = replace(options, earlier_id_column=earlier_id_column(server.base.view))
        preview = read(form.domain, source, options)
        if form.kind == PLAIN_DOMAIN and upload.notes:
            preview.notes[:0] = upload.notes
    else:
        preview = preview_queries(server.base, source, form.columns, form.level)
    upload.sheets = preview.sheets
    return previewed(preview, id=upload.stamp if folder is server.uploads.list else folder.id, form=form.model_dump())


def _form_for_new_edition(schema: Schema, source: Source) -> Form:
    """Return a form with the base's kind of list, and with its target if the new file has that column."""
    has_target = schema.target and schema.target in table_file(source).columns()
    return Form(kind=schema.domain or PLAIN_DOMAIN, target=schema.target if has_target else None)


def _note_other_table(upload: Upload, source: Source) -> None:
    """Offer a first list as a plain table, if it plainly holds no addresses."""
    kind = upload.form.domain
    note = note_on_other_table(kind, table_file(source, kind.list_reader().hints(None)))
    if note:
        upload.form = Form(kind=PLAIN_DOMAIN)
        upload.notes = [on_page(note)]


@routes.put("/upload/{role}")
async def upload(
    role: Literal["list", "file", "areas"],
    name: Annotated[str, Query(max_length=255)],
    request: Request,
    server: Served,
    lines: bool = False,
) -> Response:
    """Keep an uploaded file, and return its preview. A list of `lines` holds centrelines.

    Areas need no choices, and are imported at once.
    """
    about = Upload.named(name)
    folder = server.uploads.new() if role == "file" else server.uploads.list
    draft = folder.draft(secrets.token_hex(4) + about.suffix)

    def keep() -> Response:
        source = Source(draft, label=about.name)
        if role == "areas":
            with server.idle():
                return reply({"notes": server.import_areas(source)})
        if role == "file":
            about.edition = server.base.view.edition
        elif lines:
            about.form = Form(kind=STREETS)
        elif server.has_base:
            about.form = _form_for_new_edition(server.base.schema, source)
        else:
            _note_other_table(about, source)
        preview = preview_of(server, folder, source, about)
        with server.idle():
            folder.take(draft, about)
        return preview

    try:
        with replacing_internal(draft) as file:
            async for part in request.stream():
                file.write(part)
        return await run_in_threadpool(keep)
    except ClientDisconnect:
        raise InputError("The upload was cut off.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
        if role == "file" and folder.upload is None:
            folder.clear()


@routes.post("/reading/{role}")
def reading(
    role: Literal["list", "file"], body: Reading, server: Served, file: str = "", draft: bool = False
) -> Response:
    """Choose how an uploaded file is read, and return its preview. Another table's columns are found anew.

    A `draft` only stands in the form, until the file is answered with the form's columns.
    """
    with server.idle():
        folder = _folder_in_role(server, role, file)
        old = folder.require()
        old_reading = old.draft or old.reading
        is_same_table = body.model_dump(exclude={"crs"}) == old_reading.model_dump(exclude={"crs"})
        keeps_columns = is_same_table and role == "list"
        form = old.form if keeps_columns else old.form.model_copy(update={"columns": None})
        if draft:
            new = old.model_copy(update={"draft": body, "form": form})
        else:
            new = Upload(
                name=old.name, suffix=old.suffix, added=old.added, edition=old.edition, reading=body, form=form
            )
        preview = preview_of(server, folder, folder.source, new)
        folder.upload = new
        folder.save()
        if not draft:
            server.close(folder)
    return preview


@routes.post("/form/{role}")
def form(role: Literal["list", "file"], server: Served, body: Form | None = None, file: str = "") -> Response:
    """Keep what stands in a file's form, and return its preview. With no body, the form stays as it is."""
    with server.idle():
        folder = _folder_in_role(server, role, file)
        if role == "file":
            folder.require().keep_columns_for(server.base.domain)
        new = folder.require().model_copy(update={"form": body} if body else {})
        preview = preview_of(server, folder, folder.source, new)
        folder.require().form = new.form
        folder.save()
    return preview


@routes.post("/answer")
def answer(body: Form, server: Served, folder: TypedFile) -> Response:
    """Start answering a file, with these columns or else with those that it has."""
    with server.idle():
        if body.columns is not None:
            folder.require().put_in_use(body)
            folder.save()
            server.close(folder)
        server.start(lambda progress: server.opened(folder, progress).summary())
    return reply({})


@routes.get("/summary")
def summary(server: Served, folder: TypedFile) -> Response:
    """Return a file's counts and notes, and those of its review."""
    with server.idle():
        opened = server.opened(folder)
        about = {"id": folder.id, "review": opened.review.counts(), "checked": opened.checked()}
        has_distances = opened.rows.has_distances
        return reply(opened.summary().model_dump() | about | {"has_distances": has_distances})


@routes.post("/retain")
def retain(server: Served, folder: TypedFile) -> Response:
    """Keep the decisions that were typed into a file, and say what that has changed."""
    with server.idle():
        return reply(server.effects_of(server.opened(folder).retain))


@routes.get("/rows")
def rows(server: Served, folder: TypedFile, wanted: Annotated[RowFilter, Depends()], page: int = 1) -> Response:
    """Return one page of a file's rows."""
    with server.idle():
        return reply(server.opened(folder).rows.page(wanted, page))


@routes.get("/map")
def file_map(server: Served, folder: TypedFile) -> Response:
    """Return the map of a file's located rows."""
    with server.idle():
        svg = server.opened(folder).map()
    if svg is None:
        raise InputError("No row of the file is located.")
    return Response(svg, media_type="image/svg+xml")


@routes.post("/write")
def write(body: Download, server: Served, folder: TypedFile) -> Response:
    """Start writing a file's results, ahead of their download."""

    def work(progress: Progress) -> None:
        folder.require().choose_download(body)
        opened = server.opened(folder, progress)

        def show_rows_written(done: int) -> None:
            progress.advance("Writing the results", done, folder.require().rows)

        show_rows_written(0)
        progress.notes = tuple(opened.write(show_rows_written))

    server.start(work)
    return reply({})


@routes.get("/download")
def download(server: Served, folder: TypedFile) -> Response:
    """Return a file's results, with every decision applied."""
    with server.idle():
        server.opened(folder).write()
        name = folder.require().result_name
        return FileResponse(folder.results, filename=name, media_type="application/octet-stream")


@routes.post("/remove/{role}")
def remove(role: Literal["list", "file"], server: Served, file: str = "") -> Response:
    """Remove an uploaded file and its results. The decisions on its rows stay."""
    with server.idle():
        folder = _folder_in_role(server, role, file)
        server.close(folder)
        folder.clear()
    return reply({})
