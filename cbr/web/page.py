"""The page's state, its look-up and its history. Like all routes under `/page`, they are no part of the API."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from cbr.cycle.domain import Domain
from cbr.cycle.retain import remove_rule
from cbr.errors import InputError
from cbr.jobs import facts, learned, lookup
from cbr.jobs.result_maps import choices_map
from cbr.registry import DOMAINS
from cbr.store.decisions import Rule
from cbr.web.api import Body, Question, Served, Undo
from cbr.web.replies import reply
from cbr.web.state import ServerState
from cbr.web.uploads import Text

routes = APIRouter(prefix="/page")
Words = Annotated[str, Query(max_length=500)]
LonLat = tuple[Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(gt=-90, lt=90)]]
_SUGGESTIONS = 8


class MapRequest(Body):
    """The cases to show on a map, the answer's place, and the point that a row gives of itself."""

    ids: list[Text] = Field(max_length=20)
    place: LonLat | None = None
    own_point: LonLat | None = None


class DatedUndo(Undo):
    """An action with its time, since a new base counts from 1 again."""

    at: Text = ""


class NamedRule(Body):
    """A rule, by all its parts."""

    kind: Text
    scope: Text
    typed: Text
    meant: Text


@routes.get("/progress")
def progress(server: Served) -> Response:
    """Return how far the long task has come."""
    return reply(server.progress)


@routes.get("/state")
def state(server: Served) -> Response:
    """Return all that the page needs to draw itself."""
    # Read first, so that a finished task never comes with the state from before its end.
    progress = asdict(server.progress)
    about_base = None
    files = []
    if server.has_base:
        domain = server.base.domain
        about_base = {**facts.info(server.base), **_about_domain(domain)}
        files = _about_files(server, domain)
    page_state = {
        "progress": progress,
        "base": about_base,
        "files": files,
        "domains": DOMAINS.names(),
        "has_list_upload": server.uploads.list.upload is not None,
    }
    return reply(page_state)


def _about_domain(domain: Domain) -> dict[str, object]:
    return {
        "text_field": domain.text_field,
        "wording": domain.wording,
        "can_add": domain.review_hints.can_add,
        "can_prune": domain.learner.can_prune,
        "accept": domain.accept,
        "levels": domain.levels,
        "statuses": {name: status._asdict() for name, status in domain.statuses.items()},
        "reasons": domain.review_hints.reasons,
    }


def _about_files(server: ServerState, domain: Domain) -> list[dict[str, object]]:
    files = []
    for folder in server.uploads.files:
        upload = folder.upload
        if upload:
            is_fresh = upload.answered_at == domain.view.version
            files.append(upload.model_dump() | {"id": folder.id, "open": server.is_open(folder), "fresh": is_fresh})
    return files


@routes.get("/form")
def form(server: Served) -> Response:
    """Return the fields of a query."""
    return reply(lookup.form(server.base))


@routes.post("/lookup")
def look_up(body: Question, server: Served) -> Response:
    """Answer one query."""
    return reply(lookup.look_up(server.base, body.query))


@routes.get("/suggest")
def suggest(text: Words, server: Served) -> Response:
    """Return the cases that a text could be the beginning of."""
    return reply(server.base.domain.review_hints.suggestions(text, _SUGGESTIONS))


@routes.post("/map")
def choice_map(body: MapRequest, server: Served) -> Response:
    """Return a map of some cases and of a query's own place, or null if none has a place."""
    return reply(choices_map(server.base.domain, body.ids, body.place, body.own_point))


@routes.get("/history")
def history(server: Served, search: Words = "", page: int = 1) -> Response:
    """Return one page of the history."""
    return reply(learned.history_page(server.base, search, page))


@routes.get("/rules")
def rules(server: Served, search: Words = "", page: int = 1) -> Response:
    """Return one page of the rules."""
    return reply(learned.rules_page(server.base, search, page))


@routes.post("/undo")
def undo(body: DatedUndo, server: Served) -> Response:
    """Take back an action, and say what that has changed."""
    if body.at and (body.action, body.at) not in {(entry.id, entry.at) for entry in server.base.history()}:
        raise InputError("That action belongs to another list. Reload this page.")
    return reply(server.effects_of(lambda: server.base.undo(body.action)))


@routes.post("/remove-rule")
def remove(body: NamedRule, server: Served) -> Response:
    """Put a rule out of force, and say what that has changed."""

    def change() -> None:
        with server.base.locked() as domain:
            remove_rule(domain, Rule(**body.model_dump()), "the page")

    return reply(server.effects_of(change))
