"""Decisions and their rules, and the SQL that keeps them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cbr.store import orm
from cbr.store.session import Session
from cbr.store.settings import format_of

Case = Mapping[str, Any]
# Marks a decision on a pair of cases. Its query is a copy of the first, with the answer under this name.
PAIR = "cbr_pair"


class Rule(NamedTuple):
    """A spelling that a decision confirmed: within `scope`, the `kind` of thing written as `typed` is `meant`."""

    kind: str
    scope: str
    typed: str
    meant: str


@dataclass(frozen=True)
class Decision:
    """What a person said that one query means, in any domain.

    Attributes:
        query: the query's values by field.
        case_id: the case that is meant, or None for "none of these".
        new_case: a case to add, which is then the one meant.
        rules: what the decision teaches about other queries.
        number: its number in the history, once it is stored.
        action: the action that stored it.
        case: the case as it was then, or as the last edition has it.
        stale: why it has not applied since a new edition.
    """

    query: Case
    case_id: str | None = None
    new_case: Case | None = None
    rules: tuple[Rule, ...] = ()
    number: int = 0
    action: int = 0
    case: Case | None = None
    stale: str | None = None

    @property
    def name(self) -> str:
        """The decision as `decided_by` names it."""
        return f"decision {self.number}"


def as_json(values: Case) -> str:
    """Write a query or a case in its one stored form."""
    return json.dumps({name: value for name, value in values.items() if value is not None}, sort_keys=True)


def read(session: Session, *, undone: bool = False) -> list[Decision]:
    """Return the decisions that stand, or else those that are `undone`, oldest first."""
    rules = _rules(session)
    rows = session.run(
        'SELECT d.id, d.action_id, d.query, d.case_id, d."case" FROM decisions d '
        "JOIN actions a ON a.id = d.action_id WHERE a.undone = ? ORDER BY d.id",
        (undone,),
    ).fetchall()
    linked = (
        'SELECT l.decision_id, l.query, l.case_id, l."case", l.stale FROM links l '
        "JOIN actions a ON a.id = l.action_id WHERE NOT a.undone ORDER BY l.id"
    )
    links = {number: link for number, *link in (session.run(linked) if format_of(session) > 1 else ())}
    return [
        Decision(json.loads(str(query)), key, None, rules.get(n, ()), n, action, case and json.loads(case), stale)
        for n, action, *own in rows
        for query, key, case, stale in [links.get(n, (*own, None))]
    ]


def _rules(session: Session) -> dict[int, tuple[Rule, ...]]:
    rules: dict[int, list[Rule]] = {}
    found = session.run("SELECT decision_id, kind, scope, typed, meant FROM rules ORDER BY id")
    for decision, *parts in found:
        rules.setdefault(decision, []).append(Rule(*parts))
    return {decision: tuple(own) for decision, own in rules.items()}


def link(session: Session, action: int, decisions: Sequence[Decision]) -> None:
    """Record how stored decisions read from this action on."""
    session.models.add_all(
        orm.Link(
            action_id=action,
            decision_id=d.number,
            query=as_json(d.query),
            case_id=d.case_id,
            case=as_json(d.case) if d.case else None,
            stale=d.stale,
        )
        for d in decisions
    )


def write(session: Session, action: int, decisions: Sequence[Decision], cases: Mapping[str, Case]) -> None:
    """Store decisions with their rules, and with a copy of the case that each names."""
    rows = [
        orm.DecisionRow(action_id=action, query=as_json(d.query), case_id=key, case=key and as_json(cases[key]))
        for d in decisions
        for key in [d.case_id]
    ]
    session.models.add_all(rows)
    session.flush()
    pairs = zip(rows, decisions, strict=True)
    session.models.add_all(
        orm.RuleRow(decision_id=row.id or 0, **rule._asdict()) for row, d in pairs for rule in d.rules
    )
