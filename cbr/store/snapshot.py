"""All cases in memory: a settled table read in one piece, and the few changes made since."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from cbr.schema import KEY, Schema
from cbr.schema.rows import stored_types
from cbr.store import cases, derived
from cbr.store.session import Session

NAME = "cases"
# A base this small is always settled, which takes a few milliseconds.
SMALL = 2_000
_MOST_CHANGED = 0.05
# Up to this many ids are found more quickly one by one.
_FEW = 40


@dataclass(frozen=True)
class Snapshot:
    """The cases at one revision: a settled table, and the changes since it was made."""

    settled: pl.DataFrame
    settled_at: int
    changed_ids: list[str]
    recent: pl.DataFrame
    revision: int
    is_saved: bool = True

    @classmethod
    def of(cls, settled: pl.DataFrame, revision: int = 0, *, is_saved: bool = True) -> "Snapshot":
        """Return a snapshot with no changes."""
        return cls(settled, revision, [], settled.clear(), revision, is_saved)

    def current(self) -> pl.DataFrame:
        """Return the cases with the changes applied."""
        if not self.changed_ids:
            return self.settled
        return cases.in_order(pl.concat([self.settled.filter(~pl.col(KEY).is_in(self.changed_ids)), self.recent]))

    def find(self, ids: Sequence[str]) -> dict[str, Mapping[str, Any]]:
        """Return the cases of those ids that exist, by id."""
        rows = rows_of(self.settled, set(ids) - set(self.changed_ids))
        recent = rows_of(self.recent, ids)
        return {
            case[KEY]: case for part, own in ((self.settled, rows), (self.recent, recent)) for case in _cases(part, own)
        }


def rows_of(ordered: pl.DataFrame, ids: Iterable[str]) -> list[int]:
    """Return the rows that have these ids, among cases in their one order."""
    keys, ids = ordered[KEY], set(ids)
    if len(ids) > _FEW:
        return keys.is_in(list(ids)).arg_true().to_list()
    found = ((bisect_left(keys, _order(key), key=_order), key) for key in ids)
    return sorted(row for row, key in found if row < len(keys) and keys[row] == key)


def _order(key: str) -> tuple[int, str]:
    return len(key.encode(errors="surrogatepass")), key


def _cases(table: pl.DataFrame, rows: list[int]) -> list[dict[str, Any]]:
    return table[rows].to_dicts() if len(rows) > _FEW else [table.row(row, named=True) for row in rows]


def load(session: Session, schema: Schema, previous: Snapshot | None = None) -> Snapshot:
    """The cases as they are now, reusing `previous` or the saved table where they still hold."""
    revision = cases.revision(session)
    if previous and (snapshot := _caught_up(session, schema, previous.settled, previous.settled_at, revision)):
        return snapshot
    saved = derived.load(session, NAME)
    if saved and (snapshot := _caught_up(session, schema, saved[1][NAME], saved[0], revision)):
        return snapshot
    return Snapshot.of(cases.read(session, schema), revision, is_saved=False)


def _caught_up(session: Session, schema: Schema, settled: pl.DataFrame, since: int, now: int) -> Snapshot | None:
    changed = cases.changed_since(session, since)
    if changed is None or dict(settled.schema) != stored_types(schema):
        return None
    snapshot = Snapshot(settled, since, changed, cases.read(session, schema, changed), now)
    if changed and (settled.height < SMALL or len(changed) > _MOST_CHANGED * settled.height):
        return Snapshot.of(snapshot.current(), now, is_saved=False)
    return snapshot
