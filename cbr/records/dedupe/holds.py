"""The pairs that are held for a person, because they conflict. A shared address shows a household, not a person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cbr.records.agreement.comparison import NEARLY_AGREES
from cbr.records.conflicts import marks
from cbr.records.conflicts.codes import coded, conflicting_codes, has_longer_code
from cbr.records.conflicts.marks import Mark, Values, naming_text
from cbr.records.conflicts.relations import Relation
from cbr.records.conflicts.words import has_exchanged_word, is_other_variant
from cbr.records.dedupe.scoring import CasePairs, PairScorer
from cbr.retrieval import Index

NO_CONFLICT = -1
# The number of the one conflict that is often a mere difference of wording. It holds two groups only if most of
# their pairs have it.
OTHER_WORD = 0
_PAIRS_SAMPLED = 20_000
_FEWEST_NEAR_MISSES = 10
# What the members of a household, or the clients of one agent, have in common.
_HOUSEHOLD_TYPES = ("address", "phone", "email")
# A person has one of each, so a file's slips show how often it is wrong. Generations and codes have no slips.
_MISTYPED_KINDS = (marks.GIVEN_NAME, marks.BIRTH_DATE, marks.REGISTERED_ID)


class MarkColumn:
    """One mark of all cases, with each distinct value held once."""

    def __init__(self, index: Index, mark: Mark) -> None:
        self.kind = mark.kind
        self.fields = mark.fields
        self._relate = mark.relate
        rows = pl.DataFrame([index.series(name) for name in mark.fields])
        _, first_rows, self._codes = np.unique(rows.hash_rows().to_numpy(), return_index=True, return_inverse=True)
        self._values = rows[first_rows].rows()

    def relations(self, left_rows: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
        """Return the `Relation` of each pair of cases."""
        count = len(self._values)
        pair_codes, places = np.unique(self._codes[left_rows] * count + self._codes[right_rows], return_inverse=True)
        pairs = (divmod(code, count) for code in pair_codes.tolist())
        relations = [self._relate(self._values[left], self._values[right]) for left, right in pairs]
        return np.array(relations, dtype=np.int8)[places]


class Holds:
    """Finds the conflicts between cases.

    A conflict is excused by an equal registered id. It is also excused in a file whose likely duplicates have more
    near misses than conflicts in that mark, as that is the file's own damage, but never within a household.
    """

    def __init__(self, index: Index, scorer: PairScorer) -> None:
        all_marks = [_for_duplicates(mark) for mark in marks.marks_of(index) if mark.kind != marks.FAMILY_NAME]
        all_marks = [mark for mark in all_marks if not set(mark.fields[:1]) & set(scorer.tag_fields)]
        self._columns = [MarkColumn(index, mark) for mark in all_marks]
        title_marks = [Mark(mark.kind, mark.fields[:1], _relate_words) for mark in all_marks if mark.kind == marks.CODE]
        self._titles = [MarkColumn(index, mark) for mark in title_marks]
        fields = scorer.comparer.fields
        self._is_household_field = np.array([field.type in _HOUSEHOLD_TYPES for field in fields.values()], dtype=bool)
        self._distinct_ids = set(scorer.distinct_ids)

        candidates = scorer.candidates
        likely = np.flatnonzero(scorer.log_odds(candidates, scorer.default_factors) > 0)
        likely = likely[:: len(likely) // _PAIRS_SAMPLED + 1]
        likely_pairs = candidates.left_rows[likely], candidates.right_rows[likely]
        self._is_damaged = [self._shows_damage(column, *likely_pairs) for column in self._columns]

    def name_of(self, conflict: int) -> str:
        """Return what a conflict's number stands for, such as `given name`."""
        return "wording" if conflict == OTHER_WORD else self._columns[conflict - 1].kind

    def conflicts(self, pairs: CasePairs, chosen: np.ndarray) -> np.ndarray:
        """Return the number of a conflict of each pair, or `NO_CONFLICT`. Only those at the `chosen` places count."""
        left_rows = pairs.left_rows[chosen]
        right_rows = pairs.right_rows[chosen]
        is_household = (pairs.fields.levels[chosen][:, self._is_household_field] <= NEARLY_AGREES).any(axis=1)
        found = np.full(len(chosen), NO_CONFLICT, dtype=np.int8)
        for number, (column, is_damaged) in enumerate(zip(self._columns, self._is_damaged, strict=True), start=1):
            is_excused = is_damaged & ~is_household
            unsettled = np.flatnonzero((found == NO_CONFLICT) & ~is_excused)
            relations = column.relations(left_rows[unsettled], right_rows[unsettled])
            found[unsettled[np.isin(relations, self._conflicting(column))]] = number

        held = np.flatnonzero(found != NO_CONFLICT)
        is_about_name = np.array([False, *(column.kind == marks.GIVEN_NAME for column in self._columns)])
        have_one_id = self._have_one_id(left_rows[held], right_rows[held], is_about_name[found[held]])
        found[held[have_one_id]] = NO_CONFLICT
        for titles in self._titles:
            unsettled = np.flatnonzero(found == NO_CONFLICT)
            relations = titles.relations(left_rows[unsettled], right_rows[unsettled])
            found[unsettled[relations == Relation.CONFLICT]] = OTHER_WORD
        conflicts = np.full(len(pairs.left_rows), NO_CONFLICT, dtype=np.int8)
        conflicts[chosen] = found
        return conflicts

    def _conflicting(self, column: MarkColumn) -> Sequence[Relation]:
        """Where no two cases share an id, two that are one digit apart are neighbours in the register."""
        is_distinct = column.fields[0] in self._distinct_ids
        return (Relation.NEAR, Relation.CONFLICT) if is_distinct else (Relation.CONFLICT,)

    def _have_one_id(self, left_rows: np.ndarray, right_rows: np.ndarray, has_other_name: np.ndarray) -> np.ndarray:
        """Twins get neighbouring numbers, so an id with a slip does not excuse another given name."""
        have_one_id = np.zeros(len(left_rows), dtype=bool)
        for column in self._columns:
            if column.kind == marks.REGISTERED_ID and column.fields[0] not in self._distinct_ids:
                relations = column.relations(left_rows, right_rows)
                have_one_id |= (relations == Relation.AGREES) | ((relations == Relation.NEAR) & ~has_other_name)
        return have_one_id

    def _shows_damage(self, column: MarkColumn, left_rows: np.ndarray, right_rows: np.ndarray) -> bool:
        if column.kind not in _MISTYPED_KINDS or column.fields[0] in self._distinct_ids:
            return False
        relations = column.relations(left_rows, right_rows)
        near_misses = (relations == Relation.NEAR).sum()
        conflicts = (relations == Relation.CONFLICT).sum()
        return bool(near_misses >= _FEWEST_NEAR_MISSES and near_misses > conflicts)


def _for_duplicates(mark: Mark) -> Mark:
    return replace(mark, relate=_relate_things) if mark.kind == marks.CODE else mark


def _relate_things(left: Values, right: Values) -> Relation:
    """In a title, any exchanged code or colour conflicts. Beside it, bare numbers such as pages often differ."""
    titles = naming_text(left[:1]), naming_text(right[:1])
    if conflicting_codes(*titles) or has_longer_code(*titles) or is_other_variant(*map(coded, titles)):
        return Relation.CONFLICT
    if len(left) > 1 and conflicting_codes(naming_text(left), naming_text(right), with_bare_numbers=False):
        return Relation.CONFLICT
    return Relation.OPEN


def _relate_words(left: Values, right: Values) -> Relation:
    is_exchanged = has_exchanged_word(coded(naming_text(left)), coded(naming_text(right)))
    return Relation.CONFLICT if is_exchanged else Relation.OPEN
