"""The routes behind the page's steps. They are no part of the API, and may change."""

import secrets
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from cbr.bundled import settings
from cbr.errors import InputError
from cbr.files import Source, replacing
from cbr.jobs import facts
from cbr.jobs.desk import Choice
from cbr.jobs.importing import Plan
from cbr.jobs.review import Review
from cbr.web.api import Body, Served, Text
from cbr.web.office import Progress
from cbr.web.replies import reply
from cbr.web.uploads import Upload

routes = APIRouter(prefix="/page")


class Mapping(Body):
    columns: dict[Text, Text] | None = None


class Import(Mapping):
    kind: Literal["address", "auto"] = "address"
    target: Text | None = None


class Move(Body):
    action: Literal["show", "decide", "skip", "unskip", "undo"]
    key: Text = ""
    value: Text = ""


class Search(Body):
    text: Text
    typed: Text


@routes.get("/state")
def state(office: Served) -> Response:
    # Read first, so that a finished task never comes with the state from before its end.
    progress, upload = asdict(office.progress), office.file.upload
    has_base = office.has_base
    return reply(
        {
            "progress": progress,
            "base": facts.info(office.desk) if has_base else None,
            "file": upload.model_dump() | {"fresh": office.is_fresh} if upload and has_base else None,
            "statuses": settings("correction")["statuses"],
        }
    )


@routes.put("/upload/{role}")
async def upload(
    role: Literal["list", "file"], name: Annotated[str, Query(max_length=255)], request: Request, office: Served
) -> Response:
    slot, about = office.list if role == "list" else office.file, Upload.named(name)
    draft = slot.draft(secrets.token_hex(4) + about.suffix)

    def keep() -> dict[str, Any]:
        preview = office.preview(Source(draft, label=about.name), is_list=role == "list")
        with office.idle():
            slot.take(draft, about)
            office.forget_review()
        return preview

    try:
        with replacing(draft) as file:
            async for part in request.stream():
                file.write(part)
        return reply(await run_in_threadpool(keep))
    except ClientDisconnect:
        raise InputError("The upload was cut off.") from None
    finally:
        draft.unlink(missing_ok=True)


@routes.post("/import")
def import_list(body: Import, office: Served) -> Response:
    office.start(lambda progress: office.import_list(Plan(body.kind, body.target, body.columns), progress))
    return reply({})


@routes.post("/answer")
def answer(body: Mapping, office: Served) -> Response:
    with office.idle():
        if body.columns is not None:
            office.file.require().columns = body.columns
            office.forget_review()
        office.start(office.answer_file)
    return reply({})


@routes.get("/download")
def download(office: Served) -> Response:
    with office.idle():
        if not office.is_fresh or not office.file.results.exists():
            office.answer_file(Progress())
        name = office.file.require().result_name
        return FileResponse(office.file.results, filename=name, media_type="application/octet-stream")


@routes.post("/review")
def move(body: Move, office: Served) -> Response:
    with office.idle():
        review, settled = office.review(), None
        match body.action:
            case "decide":
                settled = review.decide(body.key, body.value)
            case "skip":
                review.skip(body.key)
            case "unskip":
                review.unskip()
            case "undo":
                review.undo()
        group = review.next()
        shown = group and asdict(group) | {"choices": _marked(review, group.card.text, group.card.choices)}
        return reply({"rows_left": review.rows_left, "settled": settled, "group": shown})


@routes.post("/search")
def search(body: Search, office: Served) -> Response:
    with office.idle():
        return reply(_marked(office.review(), body.typed, office.desk.search(body.text)))


def _marked(review: Review, text: str, choices: list[Choice]) -> list[dict[str, Any]]:
    return [asdict(one) | dict(zip(("typed", "listed"), review.marked(text, one), strict=True)) for one in choices]
