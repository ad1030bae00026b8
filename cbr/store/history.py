"""Changes that can be taken back. Each is one action in the history, made inside the caller's transaction."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl
from sqlmodel import Session, col, func, select

from cbr.errors import InputError
from cbr.schema import KEY, Schema
from cbr.schema.rows import stored_types
from cbr.store import cases
from cbr.store.decisions import Case, as_json
from cbr.store.tables import Action, DecisionRow, Edit, RuleRow


@dataclass(frozen=True)
class Entry:
    """One action in the history. `cases` holds the ids that it added, changed or removed."""

    id: int
    kind: str
    at: str
    source: str
    undone: bool
    decisions: int
    rules: int
    cases: list[str]


def begin(session: Session, kind: str, source: str) -> int:
    """Record a new action, and return its number."""
    action = Action(kind=kind, at=datetime.now(UTC).isoformat(timespec="seconds"), source=source)
    session.add(action)
    session.flush()
    assert action.id is not None
    return action.id


def stored(session: Session, schema: Schema, ids: Sequence[str]) -> dict[str, Case]:
    """Return the cases of those ids that exist, by id."""
    return {case[KEY]: case for case in cases.read(session, schema, list(set(ids))).iter_rows(named=True)}


def require_cases(session: Session, schema: Schema, ids: Sequence[str]) -> dict[str, Case]:
    """Return the cases of these ids, or name one that does not exist."""
    found = stored(session, schema, ids)
    for key in ids:
        if key not in found:
            raise InputError(f"There is no case with the id {key!r}.")
    return found


def edit(session: Session, schema: Schema, action: int, put: pl.DataFrame, removed: Sequence[str] = ()) -> None:
    """Put and remove cases, and record how they were."""
    ids = [*put[KEY], *removed]
    before = stored(session, schema, ids)
    cases.delete(session, list(before))
    cases.insert(session, put)
    after = stored(session, schema, put[KEY].to_list())
    session.add_all(
        Edit(action_id=action, case_id=key, before=_json(before.get(key)), after=_json(after.get(key))) for key in ids
    )


def undo(session: Session, schema: Schema, number: int | None) -> int:
    """Take back an action: by default the last one that still stands."""
    standing = select(Action).where(~col(Action.undone)).order_by(col(Action.id).desc())
    action = session.exec(standing if number is None else standing.where(Action.id == min(number, 2**62))).first()
    if action is None or action.id is None:
        raise InputError(
            "There is nothing to undo."
            if number is None
            else f"Action {number} does not exist or is undone already. See `cbr history`."
        )
    edits = session.exec(select(Edit).where(Edit.action_id == action.id)).all()
    now = stored(session, schema, [change.case_id for change in edits])
    for change in edits:
        if _json(now.get(change.case_id)) != change.after:
            raise InputError(f"Case {change.case_id!r} has changed since action {action.id}. Undo that change first.")
    cases.delete(session, list(now))
    restored = [json.loads(change.before) for change in edits if change.before]
    cases.insert(session, pl.DataFrame(restored, schema=stored_types(schema)))
    action.undone = True
    session.add(action)
    return action.id


def entries(session: Session, only: int | None = None) -> list[Entry]:
    """Return the history, or `only` one action of it."""
    session.flush()
    wanted = select(Action.id) if only is None else [only]
    counted = select(DecisionRow.action_id, func.count()).where(col(DecisionRow.action_id).in_(wanted))
    decisions = dict(
        session.exec(counted.where(DecisionRow.query != as_json({})).group_by(col(DecisionRow.action_id))).all()
    )
    rules = dict(session.exec(counted.join(RuleRow).group_by(col(DecisionRow.action_id))).all())
    edited: dict[int, list[str]] = {}
    for action, key in session.exec(select(Edit.action_id, Edit.case_id).where(col(Edit.action_id).in_(wanted))):
        edited.setdefault(action, []).append(key)
    return [
        Entry(a.id, a.kind, a.at, a.source, a.undone, decisions.get(a.id, 0), rules.get(a.id, 0), edited.get(a.id, []))
        for a in session.exec(select(Action).where(col(Action.id).in_(wanted)).order_by(col(Action.id)))
        if a.id is not None
    ]


def _json(case: Case | None) -> str | None:
    return None if case is None else as_json(case)
