"""A new edition of the cases: how the user's own work and decisions go over to it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import polars as pl

from cbr.advice import advised, preceded
from cbr.cycle.answers import in_batches
from cbr.cycle.domain import Domain
from cbr.cycle.find_again import find_again, paired
from cbr.cycle.memory import GONE, OUTRANKED
from cbr.cycle.pair_ids import copies_of, is_mostly_same, stored_pair_ids
from cbr.editions.changes import Changes, by_id, compare_lists, dropped_columns, with_ids, without_ids
from cbr.editions.conforming import conformed, conformed_edits, conformed_query
from cbr.errors import InputError
from cbr.schema import KEY, Queries, Schema
from cbr.store import cases, history
from cbr.store.decisions import PAIR, Case, Decision
from cbr.store.history import CaseEdit
from cbr.store.replacing import MOVES

__all__ = ["Changes", "Merge"]


class Merge:
    """A new list with the user's own changes to the old one. With no `keeps_own`, those are dropped.

    `row_numbers` are the ids that the import gave to the new list's rows that had none.

    Attributes:
        before: the cases as they are stored now.
        cases: the cases to store.
        ids: each old case's id among them, if it has one.
        own: the ids of those that differ from the list.
        edits: the history's edits, as they read against the new list.
        counts: how many of the user's cases stay `added`, `edited` and `removed`, and how many are `listed` now.
    """

    def __init__(
        self, old: Domain, schema: Schema, listed: pl.DataFrame, *, keeps_own: bool, row_numbers: Collection[str] = ()
    ) -> None:
        self._old = old
        self._old_schema = old.view.schema
        self._schema = schema
        self._listed = listed
        with old.view.database.reading() as session:
            originals = history.originals(session, self._old_schema)
            edits = history.standing_edits(session)
            self._highest_number = cases.highest_number(session)
        self.before = old.view.snapshot.current()
        self._published = self._as_published(originals)
        self._pairs = self._sparing_twins(paired(old, schema, self._published, listed, row_numbers), originals)
        self.ids = _new_ids(self._pairs.filter("is_same"))
        self.counts = dict.fromkeys(["added", "edited", "removed", "listed"], 0)
        self.cases = listed
        self.own: list[str] = []
        self.edits: list[CaseEdit] = []
        if keeps_own and originals:
            self._keep_own(list(originals), edits)

    @property
    def moves(self) -> pl.DataFrame:
        """The ids whose meaning changes."""
        ids = pl.DataFrame([list(self.ids), list(self.ids.values())], MOVES, orient="col")
        followed = self.before[KEY].to_frame("old").join(ids, on="old", how="left")
        moved = followed.filter(pl.col("old").ne_missing(pl.col("new")))
        added = without_ids(self.cases, followed["new"].drop_nulls()).select(old=None, new=KEY)
        return pl.concat([moved, added.cast(MOVES)])

    def decisions(self, new: Domain) -> list[Decision]:
        """Return the decisions on queries as they read against the new cases, whose domain has none yet."""
        unseen = without_ids(self._listed, list(self.ids.values()))
        decisions = [
            replace(decision, query=conformed_query(decision.query, self._old_schema, self._schema))
            for decision in self._old.view.decisions
        ]
        ids = self._decided_ids(decisions, unseen)
        new_cases = new.view.cases.find(list(ids.values()))
        followed = [_followed(new, decision, new_cases.get(ids.get(decision.number, ""))) for decision in decisions]
        return _marking_outranked(followed, new, set(unseen[KEY]))

    def pair_decisions(self) -> list[Decision]:
        """Return the decisions on pairs, with copies of the new cases. One that loses a case keeps its copy of that."""
        old_ids = stored_pair_ids(self._old)
        if not old_ids:
            return []
        new_ids = _new_ids(self._pairs) | self.ids
        wanted = [new_ids[old_id] for pair in old_ids for old_id in pair if old_id in new_ids]
        new_cases = by_id(with_ids(self.cases, wanted))

        def successor(copy: Case, old_id: str | None) -> Case | None:
            case = new_cases.get(new_ids.get(old_id or "", ""))
            if case and (old_id in self.ids or is_mostly_same(self._schema, copy, case)):
                return case
            return None

        followed = []
        for decision, (first_id, second_id) in zip(self._old.view.pairs, old_ids, strict=True):
            first_copy, second_copy = copies_of(decision)
            first = successor(first_copy, first_id)
            second = successor(second_copy, second_id)
            query = {**(first or first_copy), PAIR: decision.query[PAIR]}
            case = second or second_copy
            stale = None if first and second else GONE
            followed.append(replace(decision, query=query, case_id=case[KEY], case=case, stale=stale))
        return followed

    def changes(self, new: Domain) -> Changes:
        """Return what the new list changes. `new` is the domain of the merged cases, with their decisions."""
        counts, examples = compare_lists(new, self._published, self._listed, self._pairs)
        return Changes(
            before=self._published.height,
            after=self._listed.height,
            counts=counts,
            examples=examples,
            own=self.counts,
            dropped=dropped_columns(self.before, self._listed),
            stale=new.memory.stale,
        )

    def _as_published(self, originals: Mapping[str, Case | None]) -> pl.DataFrame:
        """Return the old list as it was imported, before the user's changes, under the new schema."""
        untouched = without_ids(self.before, list(originals))
        restored = cases.frame_of(self._old_schema, [case for case in originals.values() if case])
        return conformed(pl.concat([untouched, restored]), self._old_schema, self._schema, strict=False)

    def _sparing_twins(self, pairs: pl.DataFrame, originals: Mapping[str, Case | None]) -> pl.DataFrame:
        """Where the user removed one of two equal cases and the list has dropped one, let the one left be hers."""
        removed = without_ids(with_ids(self._published, list(originals)), self.before[KEY])
        if removed.is_empty():
            return pairs
        dropped = without_ids(without_ids(self._published, pairs["old"]), list(originals))
        removed_twins = find_again(self._old, self._schema, dropped, with_ids(removed, pairs["old"]))
        kept_twins = {removed_id: kept_id for kept_id, removed_id in removed_twins.items()}
        return pairs.with_columns(pl.col("old").replace(kept_twins))

    def _keep_own(self, own_ids: list[str], edits: Sequence[CaseEdit]) -> None:
        """Put the cases that the user added, edited or removed on top of the new list."""
        own_cases = self._own_cases(own_ids)
        # The new id of each case that she edited or removed, and that the list still has.
        edited_ids = _new_ids(self._pairs.filter(pl.col("old").is_in(own_ids)))
        unlisted = without_ids(own_cases, list(edited_ids))
        absorbed_ids = find_again(self._old, self._schema, unlisted, without_ids(self._listed, self._pairs["new"]))
        added = without_ids(unlisted, list(absorbed_ids))
        renumbered = self._with_free_ids(added)
        added_ids = dict(zip(added[KEY], renumbered[KEY], strict=True))

        rebaser = _Rebaser(self._schema, self._published, self._listed, edited_ids, added_ids)
        edited = by_id(with_ids(own_cases, list(edited_ids)))
        rebased = cases.frame_of(self._schema, [rebaser.case(old_id, case) for old_id, case in edited.items()])
        untouched = without_ids(self._listed, list(edited_ids.values()))
        self.cases = cases.in_order(pl.concat([untouched, rebased, renumbered]))
        self.own = [*edited_ids.values(), *added_ids.values()]
        kept_edits = [edit for edit in edits if edit.id in edited_ids or edit.id in added_ids]
        self.edits = rebaser.edits(conformed_edits(kept_edits, self._old_schema, self._schema))
        self.ids |= absorbed_ids | added_ids
        self.counts = {
            "added": len(added_ids),
            "edited": len(edited),
            "removed": len(edited_ids) - len(edited),
            "listed": len(absorbed_ids),
        }

    def _own_cases(self, own_ids: list[str]) -> pl.DataFrame:
        try:
            return conformed(with_ids(self.before, own_ids), self._old_schema, self._schema)
        except InputError as error:
            problem = preceded("A case of your own does not fit the new schema. ", error)
            raise InputError(advised(problem, "own_misfit")) from None

    def _with_free_ids(self, added: pl.DataFrame) -> pl.DataFrame:
        """Return the user's added cases, with the next free numbers in place of ids that the new list has taken."""
        listed_numbers = self._listed[KEY].cast(pl.Int64, strict=False).drop_nulls().to_numpy()
        highest = int(listed_numbers.max(initial=self._highest_number))
        is_taken = pl.col(KEY).is_in(self._listed[KEY].implode())
        return cases.numbered(added.with_columns(pl.when(~is_taken).then(KEY)), highest)

    def _decided_ids(self, decisions: Sequence[Decision], unseen: pl.DataFrame) -> dict[int, str]:
        """Return the new id of each decision's case, by its number. A case that was gone may be among the `unseen`."""
        lapsed_numbers = {decision.number for decision, _ in self._old.memory.stale}
        ids = {}
        lost_cases = []
        for decision in decisions:
            # A decision that lapsed with no edition's mark lost its case to an edit or a removal.
            is_lost = decision.stale == GONE or (not decision.stale and decision.number in lapsed_numbers)
            if is_lost:
                lost_cases.append({**(decision.case or {}), KEY: str(decision.number)})
            elif decision.case_id in self.ids:
                ids[decision.number] = self.ids[decision.case_id]
        copies = conformed(cases.frame_of(self._old_schema, lost_cases), self._old_schema, self._schema, strict=False)
        returned = find_again(self._old, self._schema, copies, unseen)
        return ids | {int(number): case_id for number, case_id in returned.items()}


class _Rebaser:
    """Moves versions of the user's cases from the old list to the new one, given each one's new id."""

    def __init__(
        self,
        schema: Schema,
        old_list: pl.DataFrame,
        new_list: pl.DataFrame,
        edited_ids: dict[str, str],
        added_ids: dict[str, str],
    ) -> None:
        self._names = schema.columns[1:]
        self._added_ids = added_ids
        self._new_ids = edited_ids | added_ids
        self._old_cases = by_id(with_ids(old_list, list(edited_ids)))
        self._new_cases = by_id(with_ids(new_list, list(edited_ids.values())))

    def case(self, old_id: str, version: Case) -> Case:
        """Return a version of a case with its new id, and with the list's new values where it had the old ones."""
        new_id = self._new_ids[old_id]
        if old_id in self._added_ids:
            return {**version, KEY: new_id}
        published = self._old_cases[old_id]
        edited_values = {name: version.get(name) for name in self._names if version.get(name) != published[name]}
        return {**self._new_cases[new_id], **edited_values}

    def edits(self, edits: Sequence[CaseEdit]) -> list[CaseEdit]:
        """Return the history's edits as they read against the new list."""
        rebased = []
        seen_ids = set()
        for edit in edits:
            # A case that the list has dropped is the user's own from now on, so its first edit adds it.
            is_addition = edit.id in self._added_ids and edit.id not in seen_ids
            before = None if edit.before is None or is_addition else self.case(edit.id, edit.before)
            after = None if edit.after is None else self.case(edit.id, edit.after)
            rebased.append(CaseEdit(edit.action, self._new_ids[edit.id], before, after))
            seen_ids.add(edit.id)
        return rebased


def _new_ids(pairs: pl.DataFrame) -> dict[str, str]:
    return dict(pairs.select("old", "new").iter_rows())


def _followed(new: Domain, decision: Decision, case: Case | None) -> Decision:
    """Return a decision with its case as the new edition has it, or marked with why it no longer applies."""
    if case is None:
        return decision if decision.case_id is None else replace(decision, stale=GONE)
    if reason := new.identity.lapse(decision.case or {}, case):
        return replace(decision, case_id=case[KEY], stale=reason)
    stale = OUTRANKED if decision.stale == OUTRANKED else None
    return replace(decision, case_id=case[KEY], case=case, stale=stale)


def _marking_outranked(decisions: list[Decision], new: Domain, unseen_ids: set[str]) -> list[Decision]:
    """Mark the decisions whose input now has an accepted answer that their reviewer could not have seen."""
    domain = new.matcher.case_finder
    queries = Queries.of([decision.query for decision in decisions], domain.query_reader.inputs)
    accepted_ids = []
    for batch in in_batches(domain, queries):
        for case_id, is_accepted in zip(batch.frame[KEY], batch.accepted, strict=True):
            accepted_ids.append(case_id if is_accepted else None)
    marked = []
    for decision, accepted_id in zip(decisions, accepted_ids, strict=True):
        if decision.stale not in (None, OUTRANKED):
            marked.append(decision)
            continue
        has_rival = accepted_id not in (None, decision.case_id)
        is_outranked = has_rival and (accepted_id in unseen_ids or decision.stale == OUTRANKED)
        marked.append(replace(decision, stale=OUTRANKED if is_outranked else None))
    return marked
