"""Changes that can be taken back. Each is one action in the history, made inside the caller's transaction."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.schema import KEY, Schema
from cbr.schema.conversion import require_storable
from cbr.schema.rows import stored_types
from cbr.store import cases, change_log, orm
from cbr.store.decisions import Case, as_json
from cbr.store.session import Session

# SQLite refuses a whole number beyond 64 bits.
_LARGEST_ID = 2**62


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


def came_after(entry: Entry, path: Path) -> bool:
    """Say whether an action came after a file was last saved. In the same second, it counts as before."""
    return path.is_file() and datetime.fromisoformat(entry.at).timestamp() > path.stat().st_mtime


class CaseEdit(NamedTuple):
    """One case before and after an action. None means that it did not exist."""

    action: int
    id: str
    before: Case | None
    after: Case | None


def begin(session: Session, kind: str, source: str) -> int:
    """Record a new action, and return its number."""
    action = orm.Action(kind=kind, at=datetime.now(UTC).isoformat(timespec="seconds"), source=source)
    session.models.add(action)
    session.flush()
    assert action.id is not None
    return action.id


def stored(session: Session, schema: Schema, ids: Sequence[str]) -> dict[str, Case]:
    """Return the cases of those ids that exist, by id."""
    return {case[KEY]: case for case in cases.read(session, schema, list(set(ids))).iter_rows(named=True)}


def require_cases(session: Session, schema: Schema, ids: Sequence[str]) -> dict[str, Case]:
    """Return the cases of these ids, or name one that does not exist."""
    cases_by_id = stored(session, schema, ids)
    for case_id in ids:
        if case_id not in cases_by_id:
            raise InputError(f"There is no case with the id {case_id!r}.")
    return cases_by_id


def edit(session: Session, schema: Schema, action: int, put: pl.DataFrame, removed: Sequence[str] = ()) -> None:
    """Put and remove cases, and record how they were."""
    ids = [*put[KEY], *removed]
    before = stored(session, schema, ids)
    cases.delete(session, list(before))
    cases.insert(session, put)
    after = stored(session, schema, put[KEY].to_list())
    session.models.add_all(
        orm.Edit(action_id=action, case_id=key, before=_json(before.get(key)), after=_json(after.get(key)))
        for key in ids
    )


def standing(session: Session, number: int | None) -> "orm.Action":
    """Return an action that can be taken back: by default the last one that still stands."""
    statement = orm.select(orm.Action).where(~orm.col(orm.Action.undone))
    if number is not None:
        statement = statement.where(orm.Action.id == min(number, _LARGEST_ID))
    action = session.models.exec(statement.order_by(orm.col(orm.Action.id).desc())).first()
    if action is not None:
        return action
    if number is None:
        raise InputError("There is nothing to undo.")
    raise InputError(advised(f"Action {number} does not exist or is undone already.", "see_history"))


def undo_edits(session: Session, schema: Schema, action: "orm.Action") -> None:
    """Put the cases that an action changed back as they were."""
    edits = session.models.exec(orm.select(orm.Edit).where(orm.Edit.action_id == action.id)).all()
    now = stored(session, schema, [change.case_id for change in edits])
    for change in edits:
        if _json(now.get(change.case_id)) != change.after:
            raise InputError(f"Case {change.case_id!r} has changed since action {action.id}. Undo that change first.")
    cases.delete(session, list(now))
    restored = [json.loads(change.before) for change in edits if change.before]
    require_storable(schema, restored)
    cases.insert(session, pl.DataFrame(restored, schema=stored_types(schema)))


def standing_edits(session: Session) -> list[CaseEdit]:
    """Return the edits of the actions that stand, oldest first."""
    statement = orm.select(orm.Edit).join(orm.Action).where(~orm.col(orm.Action.undone))
    rows = session.models.exec(statement.order_by(orm.col(orm.Edit.id)))
    return [CaseEdit(row.action_id, row.case_id, _from_json(row.before), _from_json(row.after)) for row in rows]


def replace_edits(session: Session, edits: Sequence[CaseEdit]) -> None:
    """Store these edits in place of all others."""
    session.models.exec(orm.delete(orm.Edit))
    for action, case_id, before, after in edits:
        session.models.add(orm.Edit(action_id=action, case_id=case_id, before=_json(before), after=_json(after)))


def originals(session: Session, schema: Schema) -> dict[str, Case | None]:
    """Return each case that the user has changed as the edition had it, or None for one that she added."""
    before_first_edit: dict[str, str | None] = {}
    for row in session.models.exec(orm.select(orm.Edit).order_by(orm.col(orm.Edit.id))):
        before_first_edit.setdefault(row.case_id, row.before)

    changed_ids = change_log.changed_in_edition(session)
    current_cases = stored(session, schema, changed_ids)
    still_changed = {}
    for case_id in changed_ids:
        original = _from_json(before_first_edit.get(case_id))
        if _json(original) != _json(current_cases.get(case_id)):
            still_changed[case_id] = original
    return still_changed


def entries(session: Session, only: int | None = None) -> list[Entry]:
    """Return the history, or `only` one action of it."""
    session.flush()
    action_ids = orm.select(orm.Action.id) if only is None else [only]

    action_of_decision = orm.col(orm.DecisionRow.action_id)
    counted = orm.select(action_of_decision, orm.func.count()).where(action_of_decision.in_(action_ids))
    counted = counted.group_by(action_of_decision)
    # A set of rules is stored as a decision with no query.
    has_query = orm.DecisionRow.query != as_json({})
    decision_counts = dict(session.models.exec(counted.where(has_query)).all())
    rule_counts = dict(session.models.exec(counted.join(orm.RuleRow)).all())

    edits = orm.select(orm.Edit.action_id, orm.Edit.case_id).where(orm.col(orm.Edit.action_id).in_(action_ids))
    edited_ids: dict[int, list[str]] = {}
    for number, case_id in session.models.exec(edits):
        edited_ids.setdefault(number, []).append(case_id)

    actions = orm.select(orm.Action).where(orm.col(orm.Action.id).in_(action_ids))
    history = []
    for action in session.models.exec(actions.order_by(orm.col(orm.Action.id))):
        number = action.id or 0
        entry = Entry(
            id=number,
            kind=action.kind,
            at=action.at,
            source=action.source,
            undone=action.undone,
            decisions=decision_counts.get(number, 0),
            rules=rule_counts.get(number, 0),
            cases=edited_ids.get(number, []),
        )
        history.append(entry)
    return history


def _from_json(text: str | None) -> Case | None:
    return json.loads(text) if text else None


def _json(case: Case | None) -> str | None:
    return None if case is None else as_json(case)
