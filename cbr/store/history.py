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
from cbr.store import cases, orm
from cbr.store.decisions import Case, as_json
from cbr.store.session import Session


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
    session.models.add_all(
        orm.Edit(action_id=action, case_id=key, before=_json(before.get(key)), after=_json(after.get(key)))
        for key in ids
    )


def standing(session: Session, number: int | None) -> "orm.Action":
    """Return an action that can be taken back: by default the last one that still stands."""
    wanted = orm.select(orm.Action).where(~orm.col(orm.Action.undone)).order_by(orm.col(orm.Action.id).desc())
    action = session.models.exec(
        wanted if number is None else wanted.where(orm.Action.id == min(number, 2**62))
    ).first()
    if action is None:
        raise InputError(
            "There is nothing to undo."
            if number is None
            else advised(f"Action {number} does not exist or is undone already.", "see_history")
        )
    return action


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
    found = session.models.exec(
        orm.select(orm.Edit).join(orm.Action).where(~orm.col(orm.Action.undone)).order_by(orm.col(orm.Edit.id))
    )
    return [
        CaseEdit(e.action_id, e.case_id, *(json.loads(own or "null") for own in (e.before, e.after))) for e in found
    ]


def replace_edits(session: Session, edits: Sequence[CaseEdit]) -> None:
    """Store these edits in place of all others."""
    session.models.exec(orm.delete(orm.Edit))
    session.models.add_all(
        orm.Edit(action_id=e.action, case_id=e.id, before=_json(e.before), after=_json(e.after)) for e in edits
    )


def originals(session: Session, schema: Schema) -> dict[str, Case | None]:
    """Return each case that the user has changed as the edition had it, or None for one that she added."""
    first = {
        e.case_id: e.before for e in session.models.exec(orm.select(orm.Edit).order_by(orm.col(orm.Edit.id).desc()))
    }
    found = {key: json.loads(first.get(key) or "null") for key in cases.changed_in_edition(session)}
    now = stored(session, schema, list(found))
    return {key: case for key, case in found.items() if _json(case) != _json(now.get(key))}


def entries(session: Session, only: int | None = None) -> list[Entry]:
    """Return the history, or `only` one action of it."""
    session.flush()
    wanted = orm.select(orm.Action.id) if only is None else [only]
    counted = orm.select(orm.DecisionRow.action_id, orm.func.count()).where(
        orm.col(orm.DecisionRow.action_id).in_(wanted)
    )
    decisions = dict(
        session.models.exec(
            counted.where(orm.DecisionRow.query != as_json({})).group_by(orm.col(orm.DecisionRow.action_id))
        ).all()
    )
    rules = dict(session.models.exec(counted.join(orm.RuleRow).group_by(orm.col(orm.DecisionRow.action_id))).all())
    edited: dict[int, list[str]] = {}
    for action, key in session.models.exec(
        orm.select(orm.Edit.action_id, orm.Edit.case_id).where(orm.col(orm.Edit.action_id).in_(wanted))
    ):
        edited.setdefault(action, []).append(key)
    return [
        Entry(a.id, a.kind, a.at, a.source, a.undone, decisions.get(a.id, 0), rules.get(a.id, 0), edited.get(a.id, []))
        for a in session.models.exec(
            orm.select(orm.Action).where(orm.col(orm.Action.id).in_(wanted)).order_by(orm.col(orm.Action.id))
        )
        if a.id is not None
    ]


def _json(case: Case | None) -> str | None:
    return None if case is None else as_json(case)
