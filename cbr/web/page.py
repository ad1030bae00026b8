"""The routes behind the page's steps. They are no part of the API, and may change."""

import secrets
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from cbr.cycle.answer import Alternative
from cbr.cycle.domain import domain_type
from cbr.errors import InputError
from cbr.files import Source, replacing
from cbr.jobs import facts
from cbr.jobs.maps import choices_map
from cbr.jobs.review import ReviewQueue
from cbr.registry import DEFAULT_DOMAIN, DOMAINS
from cbr.schema import ImportOptions
from cbr.web.api import Body, Question, Served, Text
from cbr.web.replies import reply
from cbr.web.state import Progress
from cbr.web.uploads import Reading, Upload

routes = APIRouter(prefix="/page")


class Mapping(Body):
    """The column for each field."""

    columns: dict[Text, Text] | None = None


class Import(Mapping):
    """How to import the uploaded list. `kind` is a domain."""

    kind: Text = DEFAULT_DOMAIN
    target: Text | None = None


class Move(Body):
    """One step of a review."""

    action: Literal["show", "decide", "skip", "unskip", "undo"]
    key: Text = ""
    value: Text = ""
    edition: Text = ""


class Search(Body):
    """A reviewer's search, with the typed text to compare the results with."""

    text: Text
    typed: Text


class Places(Body):
    """The cases to show on a map, and a query's longitude and latitude."""

    ids: list[Text] = Field(max_length=20)
    place: tuple[Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(gt=-90, lt=90)]] | None = None


@routes.get("/state")
def state(server: Served) -> Response:
    """Return all that the page needs to draw itself."""
    # Read first, so that a finished task never comes with the state from before its end.
    progress, upload = asdict(server.progress), server.file.upload
    if not server.has_base:
        return reply({"progress": progress, "base": None, "file": None, "domains": DOMAINS.names()})
    domain = server.base.domain
    about = {name: getattr(domain, name) for name in ("text_field", "wording", "can_add", "can_prune")}
    about["statuses"] = {name: status._asdict() for name, status in domain.statuses.items()}
    file = upload and upload.model_dump() | {"fresh": server.is_fresh}
    return reply({"progress": progress, "base": facts.info(server.base) | about, "file": file})


@routes.post("/lookup")
def lookup(body: Question, server: Served) -> Response:
    """Answer one query."""
    if not body.query:
        raise InputError("Fill in at least one field.")
    return reply(server.base.answer(body.query))


@routes.put("/upload/{role}")
async def upload(
    role: Literal["list", "file", "streets"],
    name: Annotated[str, Query(max_length=255)],
    request: Request,
    server: Served,
) -> Response:
    """Keep an uploaded file, and return its preview. Centrelines are imported at once."""
    folder, about = server.file if role == "file" else server.list, Upload.named(name)
    draft = folder.draft(secrets.token_hex(4) + about.suffix)

    def keep() -> dict[str, Any]:
        if role == "streets":
            with server.idle():
                return {"notes": server.import_streets(Source(draft, label=about.name))}
        preview = server.preview(Source(draft, label=about.name), DEFAULT_DOMAIN if role == "list" else None)
        about.sheets = preview["sheets"]
        with server.idle():
            folder.take(draft, about)
            server.forget_review()
        return preview

    try:
        with replacing(draft) as file:
            async for part in request.stream():
                file.write(part)
        return reply(await run_in_threadpool(keep))
    except ClientDisconnect:
        raise InputError("The upload was cut off.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@routes.post("/reading/{role}")
def reading(role: Literal["list", "file"], body: Reading, server: Served) -> Response:
    """Choose an uploaded file's sheet and header, and return its preview."""
    folder = server.list if role == "list" else server.file
    with server.idle():
        source = replace(folder.source, **body.model_dump())
        preview = server.preview(source, DEFAULT_DOMAIN if role == "list" else None)
        folder.upload = Upload(**folder.require().model_dump(include={"name", "suffix", "sheets"}), reading=body)
        folder.results.unlink(missing_ok=True)
        folder.save()
        server.forget_review()
    return reply(preview)


@routes.post("/preview")
def preview(body: Import, server: Served) -> Response:
    """Return the uploaded list's preview for another domain."""
    return reply(server.preview(server.list.source, body.kind))


@routes.post("/import")
def import_list(body: Import, server: Served) -> Response:
    """Start importing the uploaded list."""
    # Any other name would be taken for the path of a schema.
    domain_type(body.kind)
    server.start(lambda progress: server.import_list(ImportOptions(body.kind, body.target, body.columns), progress))
    return reply({})


@routes.post("/answer")
def answer(body: Mapping, server: Served) -> Response:
    """Start answering the uploaded file."""
    with server.idle():
        if body.columns is not None:
            server.file.require().columns = body.columns
            server.forget_review()
        server.start(server.answer_file)
    return reply({})


@routes.get("/download")
def download(server: Served) -> Response:
    """Return the results, with every decision applied."""
    with server.idle():
        if not server.is_fresh or not server.file.results.exists():
            server.answer_file(Progress())
        name = server.file.require().result_name
        return FileResponse(server.file.results, filename=name, media_type="application/octet-stream")


@routes.get("/map")
def file_map(server: Served) -> Response:
    """Return the map of the file's located rows."""
    if not server.file.require().located:
        raise InputError("No row of the file is located.")
    return FileResponse(server.file.map, media_type="image/svg+xml", headers={"cache-control": "no-store"})


@routes.post("/map")
def choice_map(body: Places, server: Served) -> Response:
    """Return a map of some cases and of a query's own place, or null if none has a place."""
    return reply(choices_map(server.base.domain, body.ids, body.place))


@routes.post("/review")
def move(body: Move, server: Served) -> Response:
    """Take one step of the review, and return the next doubt."""
    with server.idle():
        review, settled = server.review(), None
        match body.action:
            case "decide":
                settled = review.decide(body.key, body.value, body.edition)
            case "skip":
                review.skip(body.key)
            case "unskip":
                review.unskip()
            case "undo":
                review.undo()
        group = review.next()
        shown = group and asdict(group) | {"choices": _marked(review, group.text, group.choices)}
        return reply({"rows_left": review.rows_left, "settled": settled, "group": shown})


@routes.post("/search")
def search(body: Search, server: Served) -> Response:
    """Return other choices for the doubt that is shown."""
    with server.idle():
        return reply(_marked(server.review(), body.typed, server.review().search(body.text)))


def _marked(review: ReviewQueue, text: str, choices: list[Alternative]) -> list[dict[str, Any]]:
    return [asdict(one) | dict(zip(("typed", "listed"), review.marked(text, one), strict=True)) for one in choices]
