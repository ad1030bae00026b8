"""Putting a new edition or schema in place of the stored one, as an action, and taking that back."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError, StoreError
from cbr.schema import KEY, Schema
from cbr.schema.rows import stored_types
from cbr.store import cases, decisions, history, orm
from cbr.store.database import Database
from cbr.store.decisions import Decision
from cbr.store.edition import Edition, write
from cbr.store.history import CaseEdit, Entry
from cbr.store.session import Session
from cbr.store.settings import edition_name, format_of, read_setting

REPLACE, SCHEMA = "replace", "schema"
# The ids that changed their meaning. A case that is gone has no `new` id, and one that is new has no `old` one.
MOVES = pl.Schema({"old": pl.String, "new": pl.String})


class Moves:
    """How the ids of the edition of that `name` changed in the next one.

    `later` has each changed id's new one, or None. `earlier` is its reverse, and `added` has the ids of the new cases.
    """

    def __init__(self, name: str, action: int, table: pl.DataFrame) -> None:
        self.action = action
        self.name, self.added = name, set(table.filter(pl.col("old").is_null())["new"])
        self.later: dict[str, str | None] = dict(table.drop_nulls("old").iter_rows())
        self.earlier = {new: old for old, new in self.later.items() if new}


@dataclass(frozen=True)
class Replacement:
    """A new edition, and how the history reads against it. It was worked out on the cases `before`, at `version`."""

    edition: Edition
    version: tuple[str, int] | None
    before: pl.DataFrame
    edits: Sequence[CaseEdit]
    decisions: Sequence[Decision]
    moves: pl.DataFrame = field(default_factory=MOVES.to_frame)


def replace(database: Database, new: Replacement, kind: str, source: str) -> Entry:
    """Store a replacement in one transaction, unless the base has changed since it was worked out."""
    with database.writing() as session:
        if (read_setting(session, "stamp"), cases.revision(session)) != new.version:
            raise StoreError(
                f"{database.path} was changed meanwhile by another writer. Nothing was changed; try again."
            )
        rest = {name: read_setting(session, name) for name in ("schema", "model", "choices")}
        own = {"own": cases.changed_in_edition(session), "edits": history.standing_edits(session)}
        action, name = history.begin(session, kind, source), edition_name(session)
        write(session, new.edition)
        history.replace_edits(session, new.edits)
        decisions.link(session, action, new.decisions)
        session.models.exec(orm.update(orm.PastEdition).values(cases=None, rest=None))
        kept = json.dumps(rest | own | {"revision": cases.revision(session)})
        session.models.add(
            orm.PastEdition(action_id=action, name=name, moves=_packed(new.moves), cases=_packed(new.before), rest=kept)
        )
        return history.entries(session, action)[0]


def undo(session: Session, schema: Schema, number: int | None) -> Entry:
    """Take back any action: by default the last one that still stands."""
    action = history.standing(session, number)
    if action.kind in (REPLACE, SCHEMA):
        _restore(session, schema, action)
    else:
        history.undo_edits(session, schema, action)
    action.undone = True
    session.models.add(action)
    return history.entries(session, action.id)[0]


def past_editions(database: Database) -> list[Moves]:
    """Return the moves from each earlier edition to the next, oldest first."""
    with database.reading() as session:
        wanted = orm.select(orm.PastEdition.name, orm.PastEdition.action_id, orm.PastEdition.moves).order_by(
            orm.col(orm.PastEdition.id)
        )
        past = session.models.exec(wanted).all() if format_of(session) > 1 else []
    return [Moves(name, action, pl.read_parquet(moves)) for name, action, moves in past]


def is_older_than_edition(database: Database, path: Path) -> bool:
    """Say whether a file was last saved before an edition that still stands came."""
    with database.reading() as session:
        entries = history.entries(session)
    return any(entry.kind == REPLACE and not entry.undone and history.came_after(entry, path) for entry in entries)


def _restore(session: Session, schema: Schema, action: "orm.Action") -> None:
    past = session.models.exec(orm.select(orm.PastEdition).where(orm.PastEdition.action_id == action.id)).one()
    later = session.models.exec(
        orm.select(orm.Action.id).where(orm.col(orm.Action.id) > action.id, ~orm.col(orm.Action.undone))
    ).all()
    if past.cases is None or past.rest is None:
        raise InputError(
            advised(
                f"Action {action.id} cannot be undone, as only the last change of the list or the schema can.",
                "old_edition",
            )
        )
    if later:
        raise InputError(
            advised(f"Later actions rest on action {action.id}.", "later_actions", later=", ".join(map(str, later)))
        )
    rest, before = json.loads(past.rest), pl.read_parquet(past.cases)
    old, added = Schema.stored(rest["schema"]), _added_since(session, schema, rest["revision"])
    if added.height and any(
        kind != stored_types(old).get(name) and added[name].count() for name, kind in added.schema.items()
    ):
        raise InputError(
            f"Case {added[KEY][0]!r} was added since action {action.id}, and does not fit the earlier schema."
        )
    back = pl.read_parquet(past.moves).select(old="new", new="old")
    name = edition_name(session)
    write(session, Edition(old, before, rest["model"], {}, rest["choices"], past.name, rest["own"]))
    edits = [CaseEdit(*edit) for edit in rest["edits"]]
    history.replace_edits(session, edits)
    # What was taken back meanwhile stays taken back.
    undone = orm.select(orm.Action).where(
        orm.col(orm.Action.undone), orm.col(orm.Action.id).in_({edit.action for edit in edits})
    )
    for earlier in session.models.exec(undone.order_by(orm.col(orm.Action.id).desc())).all():
        history.undo_edits(session, old, earlier)
    taken = cases.read(session, old, added[KEY].to_list())[KEY]
    kept = cases.frame_of(old, added.iter_rows(named=True)).with_columns(pl.col(KEY).replace(taken, None))
    cases.insert(session, kept := cases.numbered(kept, cases.highest_number(session)))
    back = pl.concat([back, pl.DataFrame({"old": added[KEY], "new": kept[KEY]})])
    past.cases = past.rest = None
    session.models.add_all([past, orm.PastEdition(action_id=past.action_id, name=name, moves=_packed(back))])


def _added_since(session: Session, schema: Schema, revision: int) -> pl.DataFrame:
    """Return the cases that came after a revision with no action of their own."""
    edited = set(session.models.exec(orm.select(orm.Edit.case_id)))
    return cases.read(
        session, schema, [key for key in cases.changed_since(session, revision) or () if key not in edited]
    )


def _packed(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()
