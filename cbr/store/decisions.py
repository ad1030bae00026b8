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

    @property
    def why_set_aside(self) -> str:
        """What `decided_by` says of a decision that is `stale`."""
        return f"{self.name} is set aside, as {self.stale}"


def as_json(values: Case) -> str:
    """Write a query or a case in its one stored form."""
    return json.dumps({name: value for name, value in values.items() if value is not None}, sort_keys=True)


def read(session: Session, *, undone: bool = False) -> list[Decision]:
    """Return the decisions that stand, or else those that are `undone`, oldest first."""
    rules = _rules(session)
    links = _links(session)
    rows = session.run(
        'SELECT d.id, d.action_id, d.query, d.case_id, d."case" FROM decisions d '
        "JOIN actions a ON a.id = d.action_id WHERE a.undone = ? ORDER BY d.id",
        (undone,),
    ).fetchall()
    decisions = []
    for number, action, query, case_id, case in rows:
        stale = None
        if number in links:
            query, case_id, case, stale = links[number]
        decision = Decision(
            query=json.loads(str(query)),
            case_id=case_id,
            rules=rules.get(number, ()),
            number=number,
            action=action,
            case=json.loads(case) if case else None,
            stale=stale,
        )
        decisions.append(decision)
    return decisions


def _links(session: Session) -> dict[int, tuple[str, str | None, str | None, str | None]]:
    """Return how the latest edition reads each decision, by its number: its query, case id, case and `stale`."""
    has_editions = format_of(session) > 1
    if not has_editions:
        return {}
    rows = session.run(
        'SELECT l.decision_id, l.query, l.case_id, l."case", l.stale FROM links l '
        "JOIN actions a ON a.id = l.action_id WHERE NOT a.undone ORDER BY l.id"
    )
    return {number: (query, case_id, case, stale) for number, query, case_id, case, stale in rows}


def _rules(session: Session) -> dict[int, tuple[Rule, ...]]:
    rules_by_decision: dict[int, list[Rule]] = {}
    for number, *parts in session.run("SELECT decision_id, kind, scope, typed, meant FROM rules ORDER BY id"):
        rules_by_decision.setdefault(number, []).append(Rule(*parts))
    return {number: tuple(rules) for number, rules in rules_by_decision.items()}


def link(session: Session, action: int, decisions: Sequence[Decision]) -> None:
    """Record how stored decisions read from this action on, as after a new edition has given their cases other ids."""
    for decision in decisions:
        row = orm.Link(
            action_id=action,
            decision_id=decision.number,
            query=as_json(decision.query),
            case_id=decision.case_id,
            case=as_json(decision.case) if decision.case else None,
            stale=decision.stale,
        )
        session.models.add(row)


def write(session: Session, action: int, decisions: Sequence[Decision], cases: Mapping[str, Case]) -> None:
    """Store decisions with their rules, and with a copy of the case that each names."""
    rows = []
    for decision in decisions:
        case_id = decision.case_id
        case = as_json(cases[case_id]) if case_id else None
        rows.append(orm.DecisionRow(action_id=action, query=as_json(decision.query), case_id=case_id, case=case))
    session.models.add_all(rows)
    # This gives each row the number that its rules refer to.
    session.flush()
    for row, decision in zip(rows, decisions, strict=True):
        for rule in decision.rules:
            session.models.add(orm.RuleRow(decision_id=row.id or 0, **rule._asdict()))
