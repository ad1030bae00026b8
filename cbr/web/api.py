"""The JSON API. Its answers are those of the command line's `--json`."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from cbr.cycle.domain_lookup import domain_type
from cbr.cycle.revise import DECISION, Retained, retain_table
from cbr.cycle.solution import Method, Solution
from cbr.files.frames import as_table
from cbr.jobs import facts
from cbr.registry import DEFAULT_DOMAIN
from cbr.retrieval import Match
from cbr.schema import GivenRows
from cbr.store.history import Entry
from cbr.web.replies import reply
from cbr.web.state import ServerState
from cbr.web.uploads import Text

MAX_BATCH = 10_000
Scalar = Text | Annotated[int, Field(gt=-(2**63), lt=2**63)] | Annotated[float, Field(allow_inf_nan=False)] | bool
Value = Scalar | list[Scalar] | None
# What `correct` gives for an address list. Another domain gives an `Answer`.
Correction: Any = domain_type(DEFAULT_DOMAIN).result_type
routes = APIRouter(prefix="/api")


async def _server(request: Request) -> ServerState:
    return request.app.state.server


Served = Annotated[ServerState, Depends(_server)]


class Body(BaseModel):
    """A request that may hold no unknown keys."""

    model_config = ConfigDict(extra="forbid")


class Address(Body):
    """One typed address."""

    address: Text


class Addresses(Body):
    """Several typed addresses."""

    addresses: list[Text | None] = Field(description=f"At most {MAX_BATCH:,}.")


class Question(Body):
    """A query of fields."""

    query: dict[Text, Value]
    k: int | None = None
    where: dict[Text, Value | dict[Text, Value]] | None = Field(None, description='Such as {"price": {"<=": 9000}}.')
    weights: dict[Text, Annotated[float, Field(ge=0, le=1e9)]] | None = None
    accept: float | None = Field(None, ge=0.5, le=1, description="The least confidence that is accepted.")
    min_similarity: float = Field(0, ge=0, le=1)


class Task(Question):
    """A query to solve."""

    method: Method = "auto"
    coverage: float = Field(0.9, ge=0.5, le=0.995, description="How often a number's interval holds the truth.")


class Decision(Body):
    """What one input means."""

    address: Text | None = Field(None, description="The input, for an address list.")
    query: dict[Text, Value] = Field({}, description="The input, for any other case base.")
    decision: Scalar = Field(description="As cbr_decision: a case id, ok, none, new, or the right solution.")


class Decisions(Body):
    """Decisions to retain as one action."""

    decisions: list[Decision] = Field(min_length=1, description=f"At most {MAX_BATCH:,}.")
    source: str = Field("API", max_length=200, description="Shown in the history.")


class Undo(Body):
    """The action to take back."""

    action: int | None = Field(None, ge=1, description="A number from the history. By default the last action.")


@routes.get("/health", response_model=dict[str, str])
def health() -> Response:
    """Say that the server is up."""
    return reply({"status": "ok"})


@routes.get("/info", response_model=dict[str, Any])
def info(server: Served) -> Response:
    """Show what the case base holds."""
    return reply(facts.info(server.base))


@routes.get("/history", response_model=dict[str, list[dict[str, Any]]])
def history(server: Served) -> Response:
    """List the actions, decisions and rules."""
    return reply(facts.history(server.base))


@routes.post("/correct", response_model=Correction)
def correct(body: Address, server: Served) -> Response:
    """Correct one address."""
    (correction,) = server.correct([body.address])
    return reply(correction)


@routes.post("/correct-many", response_model=list[Correction])
def correct_many(body: Addresses, server: Served) -> Response:
    """Correct several addresses."""
    _require_small(body.addresses)
    return reply(server.correct(body.addresses))


@routes.post("/retrieve", response_model=list[Match])
def retrieve(body: Question, server: Served) -> Response:
    """Find the most similar cases."""
    k = 10 if body.k is None else body.k
    return reply(server.base.retrieve(body.query, k, **body.model_dump(exclude={"query", "k"})))


@routes.post("/solve", response_model=Solution)
def solve(body: Task, server: Served) -> Response:
    """Predict the target."""
    return reply(server.base.solve(body.query, **body.model_dump(exclude={"query"})))


@routes.post("/retain", response_model=Retained)
def retain(body: Decisions, server: Served) -> Response:
    """Keep decisions, all or none."""
    _require_small(body.decisions)
    domain = server.base.domain
    inputs = []
    rows = []
    for decided in body.decisions:
        query = dict(decided.query)
        if decided.address is not None:
            query[domain.text_field or "address"] = decided.address
        inputs.append(query)
        rows.append(query | {DECISION: decided.decision})
    known_columns = domain.query_reader.inputs if domain.text_field else domain.view.schema.columns
    GivenRows(inputs).require_known(known_columns)
    with server.base.locked() as domain:
        retained = retain_table(domain, as_table(rows), None, body.source)
    return reply(retained)


@routes.post("/undo", response_model=Entry)
def undo(server: Served, body: Undo | None = None) -> Response:
    """Take back an action."""
    return reply(server.base.undo(body.action if body else None))


def _require_small(batch: list[Any]) -> None:
    if len(batch) > MAX_BATCH:
        raise HTTPException(413, f"A batch holds at most {MAX_BATCH:,} rows, and this one has {len(batch):,}.")
