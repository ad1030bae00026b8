"""All cases in memory: a settled table read in one piece, and the few changes made since."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from cbr.schema import KEY, Schema
from cbr.schema.rows import stored_types
from cbr.store import cases, change_log, derived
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
        unchanged = self.settled.filter(~pl.col(KEY).is_in(self.changed_ids))
        return cases.in_order(pl.concat([unchanged, self.recent]))

    def find(self, ids: Sequence[str]) -> dict[str, Mapping[str, Any]]:
        """Return the cases of those ids that exist, by id."""
        unchanged_ids = set(ids) - set(self.changed_ids)
        unchanged_cases = _cases_with(self.settled, unchanged_ids)
        recent_cases = _cases_with(self.recent, ids)
        return {case[KEY]: case for case in [*unchanged_cases, *recent_cases]}


def rows_of(ordered: pl.DataFrame, ids: Iterable[str]) -> list[int]:
    """Return the rows that have these ids, among cases that `cases.in_order` has sorted."""
    stored_ids = ordered[KEY]
    wanted_ids = set(ids)
    if len(wanted_ids) > _FEW:
        return stored_ids.is_in(list(wanted_ids)).arg_true().to_list()
    rows = []
    for case_id in wanted_ids:
        row = bisect_left(stored_ids, _order(case_id), key=_order)
        if row < len(stored_ids) and stored_ids[row] == case_id:
            rows.append(row)
    return sorted(rows)


def _order(key: str) -> tuple[int, str]:
    return len(key.encode(errors="surrogatepass")), key


def _cases_with(table: pl.DataFrame, ids: Iterable[str]) -> list[dict[str, Any]]:
    rows = rows_of(table, ids)
    if len(rows) > _FEW:
        return table[rows].to_dicts()
    return [table.row(row, named=True) for row in rows]


def load(session: Session, schema: Schema, previous: Snapshot | None = None) -> Snapshot:
    """Return the cases as they are now, reusing `previous` or the saved table where they still hold."""
    revision = change_log.revision(session)
    if previous:
        snapshot = _caught_up(session, schema, previous.settled, previous.settled_at, revision)
        if snapshot:
            return snapshot
    saved = derived.load(session, NAME)
    if saved:
        snapshot = _caught_up(session, schema, saved.parts[NAME], saved.revision, revision)
        if snapshot:
            return snapshot
    return Snapshot.of(cases.read(session, schema), revision, is_saved=False)


def _caught_up(session: Session, schema: Schema, settled: pl.DataFrame, since: int, now: int) -> Snapshot | None:
    """Return a settled table with the changes since its revision, or None if the log cannot tell them."""
    changed = change_log.changed_since(session, since)
    if changed is None or dict(settled.schema) != stored_types(schema):
        return None
    snapshot = Snapshot(settled, since, changed, cases.read(session, schema, changed), now)
    if changed and (settled.height < SMALL or len(changed) > _MOST_CHANGED * settled.height):
        return Snapshot.of(snapshot.current(), now, is_saved=False)
    return snapshot
