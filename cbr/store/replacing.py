"""Putting a new edition or schema in place of the stored one, as an action, and taking that back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError, StoreError
from cbr.schema import KEY, Schema
from cbr.schema.rows import stored_types
from cbr.store import cases, change_log, decisions, history, orm
from cbr.store.database import Database
from cbr.store.decisions import Decision
from cbr.store.edition import Edition, write
from cbr.store.history import CaseEdit, Entry
from cbr.store.packing import packed
from cbr.store.session import Session
from cbr.store.settings import edition_name, format_of, read_setting

# The kinds of action that replace all cases.
REPLACE = "replace"
SCHEMA = "schema"
# The ids that changed their meaning. A case that is gone has no `new` id, and one that is new has no `old` one.
MOVES = pl.Schema({"old": pl.String, "new": pl.String})


class Moves:
    """How the ids of the edition of that `name` changed in the next one.

    `later` has each changed id's new one, or None. `earlier` is its reverse, and `added` has the ids of the new cases.
    """

    def __init__(self, name: str, action: int, table: pl.DataFrame) -> None:
        self.action = action
        self.name = name
        self.added = set(table.filter(pl.col("old").is_null())["new"])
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
        if (read_setting(session, "stamp"), change_log.revision(session)) != new.version:
            raise StoreError(
                f"{database.path} was changed meanwhile by another writer. Nothing was changed; try again."
            )
        for_undo: dict[str, object] = {name: read_setting(session, name) for name in ("schema", "model", "choices")}
        for_undo["own"] = change_log.changed_in_edition(session)
        for_undo["edits"] = history.standing_edits(session)
        old_name = edition_name(session)

        action = history.begin(session, kind, source)
        write(session, new.edition)
        history.replace_edits(session, new.edits)
        decisions.link(session, action, new.decisions)

        # Only the last replacement can be undone, so earlier editions keep no more than their moves.
        session.models.exec(orm.update(orm.PastEdition).values(cases=None, rest=None))
        for_undo["revision"] = change_log.revision(session)
        past = orm.PastEdition(
            action_id=action,
            name=old_name,
            moves=packed(new.moves),
            cases=packed(new.before),
            rest=json.dumps(for_undo),
        )
        session.models.add(past)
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
    statement = orm.select(orm.PastEdition.name, orm.PastEdition.action_id, orm.PastEdition.moves)
    with database.reading() as session:
        has_editions = format_of(session) > 1
        if not has_editions:
            return []
        rows = session.models.exec(statement.order_by(orm.col(orm.PastEdition.id))).all()
    return [Moves(name, action, pl.read_parquet(moves)) for name, action, moves in rows]


def is_older_than_edition(database: Database, path: Path) -> bool:
    """Say whether a file was last saved before an edition that still stands came."""
    with database.reading() as session:
        entries = history.entries(session)
    return any(entry.kind == REPLACE and not entry.undone and history.came_after(entry, path) for entry in entries)


def _restore(session: Session, schema: Schema, action: "orm.Action") -> None:
    """Put back the edition that an action replaced. Cases that were added since stay."""
    past = session.models.exec(orm.select(orm.PastEdition).where(orm.PastEdition.action_id == action.id)).one()
    if past.cases is None or past.rest is None:
        cause = f"Action {action.id} cannot be undone, as only the last change of the list or the schema can."
        raise InputError(advised(cause, "old_edition"))
    _require_no_later_actions(session, action)

    for_undo = json.loads(past.rest)
    old_schema = Schema.stored(for_undo["schema"])
    added = _added_since(session, schema, for_undo["revision"])
    if not _fits(added, old_schema):
        raise InputError(
            f"Case {added[KEY][0]!r} was added since action {action.id}, and does not fit the earlier schema."
        )

    undone_name = edition_name(session)
    old_edition = Edition(
        schema=old_schema,
        cases=pl.read_parquet(past.cases),
        model=for_undo["model"],
        choices=for_undo["choices"],
        name=past.name,
        changed_ids=for_undo["own"],
    )
    write(session, old_edition)
    _restore_edits(session, old_schema, [CaseEdit(*edit) for edit in for_undo["edits"]])
    moves_of_added = _add_again(session, old_schema, added)

    # Files that were written meanwhile hold the undone edition's ids, so the way back is a move too.
    reversed_moves = pl.read_parquet(past.moves).select(old="new", new="old")
    moves_back = pl.concat([reversed_moves, moves_of_added])
    past.cases = None
    past.rest = None
    session.models.add(past)
    session.models.add(orm.PastEdition(action_id=past.action_id, name=undone_name, moves=packed(moves_back)))


def _require_no_later_actions(session: Session, action: "orm.Action") -> None:
    statement = orm.select(orm.Action.id).where(orm.col(orm.Action.id) > action.id, ~orm.col(orm.Action.undone))
    later = ", ".join(str(number) for number in session.models.exec(statement))
    if later:
        raise InputError(advised(f"Later actions rest on action {action.id}.", "later_actions", later=later))


def _fits(added: pl.DataFrame, schema: Schema) -> bool:
    """Say whether a schema has a column of the same type for every value of some cases."""
    types = stored_types(schema)
    return all(column.dtype == types.get(column.name) for column in added if column.count())


def _restore_edits(session: Session, schema: Schema, edits: Sequence[CaseEdit]) -> None:
    history.replace_edits(session, edits)
    # What was taken back meanwhile stays taken back.
    has_edits = orm.col(orm.Action.id).in_({edit.action for edit in edits})
    undone = orm.select(orm.Action).where(orm.col(orm.Action.undone), has_edits)
    for action in session.models.exec(undone.order_by(orm.col(orm.Action.id).desc())).all():
        history.undo_edits(session, schema, action)


def _add_again(session: Session, schema: Schema, added: pl.DataFrame) -> pl.DataFrame:
    """Store cases in a restored edition, with new ids where theirs are taken, and return their `MOVES`."""
    taken_ids = cases.read(session, schema, added[KEY].to_list())[KEY]
    fitted = cases.frame_of(schema, added.iter_rows(named=True))
    without_taken_ids = fitted.with_columns(pl.col(KEY).replace(taken_ids, None))
    numbered = cases.numbered(without_taken_ids, cases.highest_number(session))
    cases.insert(session, numbered)
    return pl.DataFrame({"old": added[KEY], "new": numbered[KEY]})


def _added_since(session: Session, schema: Schema, revision: int) -> pl.DataFrame:
    """Return the cases that came after a revision with no action of their own."""
    edited_ids = set(session.models.exec(orm.select(orm.Edit.case_id)))
    changed_ids = change_log.changed_since(session, revision) or []
    return cases.read(session, schema, [case_id for case_id in changed_ids if case_id not in edited_ids])
