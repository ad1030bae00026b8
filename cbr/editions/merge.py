"""A new edition of the cases: what it changes, and how the user's own work and decisions go over to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cbr.advice import advised, preceded
from cbr.cycle.answers import in_batches
from cbr.cycle.domain import Domain
from cbr.cycle.find_again import find_again, paired
from cbr.cycle.memory import GONE, OUTRANKED
from cbr.editions.conforming import conformed, conformed_edits, conformed_query
from cbr.errors import InputError
from cbr.schema import KEY, Queries, Schema, cell_text
from cbr.store import cases, history
from cbr.store.decisions import Case, Decision
from cbr.store.history import CaseEdit
from cbr.store.replacing import MOVES

_EXAMPLES = 5
# An edition that keeps less of the old one than this looks like another file.
_LEAST_KEPT = 0.5


@dataclass(frozen=True)
class Changes:
    """What a new edition changes.

    Attributes:
        before: the number of listed cases in the old edition.
        after: that in the new one.
        counts: how many cases are `added`, `removed`, `changed` or only `renumbered`.
        examples: a few of each kind, as an id and a line.
        own: how many of the user's `added`, `edited` and `removed` cases stay so, and how many are `listed` now.
        dropped: the columns that had values, and have none in the new list.
        stale: the decisions that do not apply to it, each with the reason.
    """

    before: int
    after: int
    counts: dict[str, int]
    examples: dict[str, list[tuple[str, str]]]
    own: dict[str, int]
    dropped: list[str]
    stale: list[tuple[Decision, str]]

    @property
    def warning(self) -> str | None:
        """A sentence, where the edition looks like another file."""
        kept = self.before - self.counts["removed"]
        if kept >= _LEAST_KEPT * self.before:
            return None
        return (
            f"This looks like another file: {self.before:,} cases would become {self.after:,}, with {kept:,} in both."
        )


class Merge:
    """A new list with the user's own changes to the old one. With no `keeps_own`, those are dropped.

    Attributes:
        cases: the cases to store.
        ids: each old case's id among them, if it has one.
        own: the ids of those that differ from the list.
        edits: the history's edits, as they read against the new list.
    """

    def __init__(self, old: Domain, schema: Schema, listed: pl.DataFrame, *, keeps_own: bool) -> None:
        self._old, self._schema, self._listed, view = old, schema, listed, old.view
        with view.database.reading() as session:
            originals, edits = history.originals(session, view.schema), history.standing_edits(session)
            self._highest = cases.highest_number(session)
        self.before = view.snapshot.current()
        is_own = self.before[KEY].is_in(list(originals))
        published = [self.before.filter(~is_own), cases.frame_of(view.schema, filter(None, originals.values()))]
        self._published = conformed(pl.concat(published), view.schema, schema, strict=False)
        self._pairs = paired(old, schema, self._published, listed)
        self.ids: dict[str, str] = dict(self._pairs.filter("is_same").select("old", "new").iter_rows())
        self.counts = dict.fromkeys(["added", "edited", "removed", "listed"], 0)
        self.cases, self.own, self.edits = listed, list[str](), list[CaseEdit]()
        if keeps_own and originals:
            self._keep(originals, self.before.filter(is_own), edits)

    def _keep(self, originals: Mapping[str, Case | None], current: pl.DataFrame, edits: Sequence[CaseEdit]) -> None:
        try:
            current = conformed(current, self._old.view.schema, self._schema)
        except InputError as error:
            raise InputError(
                advised(preceded("A case of your own does not fit the new schema. ", error), "own_misfit")
            ) from None
        edited = dict(self._pairs.filter(pl.col("old").is_in(list(originals))).select("old", "new").iter_rows())
        loose = current.filter(~pl.col(KEY).is_in(list(edited)))
        free = self._listed.filter(~pl.col(KEY).is_in(self._pairs["new"].implode()))
        absorbed = find_again(self._old, self._schema, loose, free)
        added = loose.filter(~pl.col(KEY).is_in(list(absorbed)))
        counted = self._listed[KEY].cast(pl.Int64, strict=False).drop_nulls().to_numpy()
        highest = int(counted.max(initial=self._highest))
        is_taken = pl.col(KEY).is_in(self._listed[KEY].implode())
        renamed = cases.numbered(added.with_columns(pl.when(~is_taken).then(KEY)), highest)
        moved = dict(zip(added[KEY], renamed[KEY], strict=True))
        theirs = _by_id(self._listed, list(edited.values()))
        was, now = _by_id(self._published, list(edited)), _by_id(current, list(edited))

        def rebased(key: str, case: Case | None) -> Case | None:
            """Return a version of a case with its new id, and with the list's new values where it had the old ones."""
            if case is None or key in moved:
                return case and {**case, KEY: moved[key]}
            own = {name: case.get(name) for name in self._schema.columns[1:] if case.get(name) != was[key][name]}
            return {**theirs[edited[key]], **own}

        kept = cases.frame_of(self._schema, (case for key in edited if (case := rebased(key, now.get(key)))))
        others = self._listed.filter(~pl.col(KEY).is_in(list(edited.values())))
        self.cases = cases.in_order(pl.concat([others, kept, renamed]))
        self.own = [*edited.values(), *moved.values()]
        new_ids, seen = edited | moved, set[str]()
        for edit in conformed_edits([e for e in edits if e.id in new_ids], self._old.view.schema, self._schema):
            # A case that the list has dropped is the user's own from now on, so its first edit adds it.
            before = None if edit.id in moved and edit.id not in seen else rebased(edit.id, edit.before)
            self.edits.append(CaseEdit(edit.action, new_ids[edit.id], before, rebased(edit.id, edit.after)))
            seen.add(edit.id)
        self.ids |= absorbed | moved
        self.counts = {
            "added": len(moved),
            "edited": len(now),
            "removed": len(edited) - len(now),
            "listed": len(absorbed),
        }

    @property
    def moves(self) -> pl.DataFrame:
        """The ids whose meaning changes."""
        old, ids = self.before[KEY], pl.DataFrame([list(self.ids), list(self.ids.values())], MOVES, orient="col")
        both = old.to_frame("old").join(ids, on="old", how="left")
        new = self.cases.filter(~pl.col(KEY).is_in(both["new"].drop_nulls().implode())).select(old=None, new=KEY)
        return pl.concat([both.filter(pl.col("old").ne_missing(pl.col("new"))), new.cast(MOVES)])

    def decisions(self, new: Domain) -> list[Decision]:
        """Return the decisions as they read against the new cases, whose domain has none yet."""
        old, schema = self._old, self._schema
        fresh = self._listed.filter(~pl.col(KEY).is_in(list(self.ids.values())))
        was_stale = {decision.number for decision, _ in old.memory.stale}
        decisions = [replace(d, query=conformed_query(d.query, old.view.schema, schema)) for d in old.view.decisions]
        is_lost = [d.stale == GONE or d.number in was_stale and not d.stale for d in decisions]
        ids = {d.number: self.ids.get(d.case_id or "") for d, lost in zip(decisions, is_lost, strict=True) if not lost}
        # A case that was gone may be back. Each copy is sought under its decision's number.
        lost = [decision for decision, lost in zip(decisions, is_lost, strict=True) if lost]
        copies = cases.frame_of(old.view.schema, ({**(d.case or {}), KEY: str(d.number)} for d in lost))
        copies = conformed(copies, old.view.schema, schema, strict=False)
        ids |= {int(number): key for number, key in find_again(old, schema, copies, fresh).items()}
        now, followed = new.view.snapshot.find([key for key in ids.values() if key]), []
        for decision in decisions:
            if case := now.get(ids.get(decision.number) or ""):
                stale = new.lapse(decision.case or {}, case) or (OUTRANKED if decision.stale == OUTRANKED else None)
                copy = case if stale in (None, OUTRANKED) else decision.case
                followed.append(replace(decision, case_id=case[KEY], case=copy, stale=stale))
            else:
                followed.append(replace(decision, stale=GONE) if decision.case_id is not None else decision)
        return _outranked(followed, new, set(fresh[KEY]))

    def changes(self, new: Domain) -> Changes:
        """Return what the new list changes. `new` is the domain of the merged cases, with their decisions."""
        pairs, listed = self._pairs, self._listed
        kinds = {
            "added": listed.filter(~pl.col(KEY).is_in(pairs["new"].implode())),
            "removed": self._published.filter(~pl.col(KEY).is_in(pairs["old"].implode())),
            "changed": listed.filter(pl.col(KEY).is_in(pairs.filter(~pl.col("is_equal"))["new"].implode())),
        }
        counts = {kind: own.height for kind, own in kinds.items()}
        counts["renumbered"] = pairs.filter("is_equal", pl.col("old") != pl.col("new")).height
        heads = {kind: own.head(_EXAMPLES) for kind, own in kinds.items()}
        examples = {kind: list(zip(own[KEY], new.labels(own), strict=True)) for kind, own in heads.items()}
        changed = pairs.filter(pl.col("new").is_in(heads["changed"][KEY].implode())).select("old", "new").rows()
        was, now = _by_id(self._published, [key for key, _ in changed]), _by_id(listed, [key for _, key in changed])
        examples["changed"] = [(key, _differences(was[earlier], now[key])) for earlier, key in changed]
        dropped = [
            c.name for c in self.before if c.count() and not (c.name in listed.columns and listed[c.name].count())
        ]
        return Changes(self._published.height, listed.height, counts, examples, self.counts, dropped, new.memory.stale)


def _differences(was: Case, now: Case) -> str:
    changed = (name for name in now if name != KEY and was[name] != now[name])
    return "; ".join(
        f"{name}: {cell_text(was[name]) or '(none)'} -> {cell_text(now[name]) or '(none)'}" for name in changed
    )


def _by_id(table: pl.DataFrame, ids: list[str]) -> dict[str, Case]:
    return {case[KEY]: case for case in table.filter(pl.col(KEY).is_in(ids)).iter_rows(named=True)}


def _outranked(decisions: list[Decision], new: Domain, fresh: set[str]) -> list[Decision]:
    """Mark the decisions whose input now has an accepted answer that their reviewer could not have seen."""
    domain = new.matching
    queries = Queries.of([decision.query for decision in decisions], domain.inputs)
    answers = [
        key if is_accepted else None
        for batch in in_batches(domain, queries)
        for key, is_accepted in zip(batch.frame[KEY], batch.accepted, strict=True)
    ]
    return [
        replace(d, stale=OUTRANKED if key not in (None, d.case_id) and (key in fresh or d.stale) else None)
        if d.stale in (None, OUTRANKED)
        else d
        for d, key in zip(decisions, answers, strict=True)
    ]
