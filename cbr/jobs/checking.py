"""Checking a sample of accepted rows, or of merged cases, one key each."""

from dataclasses import replace
from functools import cached_property

import polars as pl

from cbr.advice import count
from cbr.casebase import CaseBase
from cbr.errors import InputError
from cbr.jobs.cards import Group
from cbr.jobs.headings import typed_line
from cbr.jobs.pair_review import SOURCE, Pair, PairQueue, Question
from cbr.jobs.review import ReviewQueue
from cbr.jobs.sample import ROWS, SURE, Sample, items_of
from cbr.jobs.steps import Step, take_back
from cbr.schema import KEY
from cbr.store import checks
from cbr.store.checks import Check


class RowCheck:
    """The check of a file's accepted rows. A row that is wrong is decided as in its `review`."""

    def __init__(self, review: ReviewQueue) -> None:
        self.review = review
        self._answered = review.answered

    def sample(self) -> Sample:
        """Return the sample as of now."""
        return Sample(self._items(), checks.read(self.review.base.view.database), ROWS)

    @property
    def has_threshold(self) -> bool:
        """Whether a threshold is what keeps wrong rows out. Among addresses it is the vetoes."""
        return not self._answered.domain.can_correct

    def next(self, size: int, repair: str = "") -> Group | None:
        """Return the next card of a sample of this size, or else of the unchecked rows with a `repair`."""
        sample = self.sample()
        if repair:
            row = next(iter(self._unchecked_with(repair, sample)), None)
        else:
            row = sample.next_row if sample.checked_count < size else None
        return None if row is None else self.open(row)

    def open(self, row: int) -> Group:
        """Return a row's card, on which the first choice is its answer."""
        card = self.review.open(row)
        if self.review.base.view.schema.target:
            return replace(card, has_default=False)
        case_id = self._answered.answers()["id"][row]
        return replace(card, choices=sorted(card.choices, key=lambda choice: choice.id != case_id), has_default=False)

    def count_with(self, repair: str) -> int:
        """Return how many accepted rows with a repair are not checked yet."""
        return len(self._unchecked_with(repair, self.sample()))

    def confirm(self, row: int, stamp: str) -> Step:
        """Note that a row's answer is right."""
        return self._noted(self._unchecked(row, stamp), Step(f"{self._line(row)} is right", row), is_right=True)

    def doubt(self, row: int, stamp: str) -> Step:
        """Count a row as wrong, since she cannot tell, and leave its answer as it is."""
        step = Step(f"{self._line(row)} is unclear, and counts as wrong", row)
        return self._noted(self._unchecked(row, stamp), step, is_right=False)

    def decide(self, row: int, value: str, edition: str, stamp: str) -> Step:
        """Keep what a row means, and count it as wrong unless that is the answer that it has."""
        check = self._unchecked(row, stamp)
        if value == self.open(row).choices[0].id:
            return self.confirm(row, stamp)
        repairs = self._answered.answers()["repairs"][row]
        step = self.review.decide(row, value, None, edition, stamp)
        step = self._noted(check, step, is_right=False)
        return self._with_same_repair(step, repairs.split("\n") if repairs else [])

    def undo(self, step: Step) -> Step:
        """Take back a step."""
        return self.review.undo(step)

    def _items(self) -> pl.DataFrame:
        return items_of(self._answered.as_results(), self._answered.domain.statuses)

    def _line(self, row: int) -> str:
        return typed_line(self._answered.domain, self._answered.queries.row(row))

    def _unchecked(self, row: int, stamp: str) -> Check:
        """Return the check that a row is to get, unless it has changed since its card was shown."""
        drawn = self.sample().drawn.filter(row=row, is_accepted=True)
        if drawn.is_empty():
            raise InputError("Nothing was stored. That row is not among the accepted ones any more.")
        self.review.require_current([row], stamp, is_alone=True)
        return _check_of(drawn)

    def _noted(self, check: Check, step: Step, *, is_right: bool) -> Step:
        action = step.action[0] if step.action else None
        checks.add(self.review.base.view.database, check._replace(is_right=is_right, action=action))
        return replace(step, checked=(check.input, check.answer))

    def _with_same_repair(self, step: Step, repairs: list[str]) -> Step:
        """Offer the rarest of a wrong row's repairs that other rows have too, as it is the likeliest cause."""
        sample = self.sample()
        counts = {repair: len(self._unchecked_with(repair, sample)) for repair in repairs}
        shared = [repair for repair in repairs if counts[repair]]
        if not shared:
            return step
        repair = min(shared, key=counts.__getitem__)
        news = f"{count(counts[repair], 'other accepted row')} had the same repair ({repair})."
        return replace(step, repair=repair, news=(*step.news, news))

    def _unchecked_with(self, repair: str, sample: Sample) -> pl.Series:
        """Return the positions of the unchecked accepted rows with a repair."""
        has_repair = self._answered.answers()["repairs"].str.split("\n").list.contains(repair).fill_null(False)
        unchecked_rows = sample.drawn.filter(pl.col("is_right").is_null())["row"]
        return unchecked_rows.filter(has_repair.gather(unchecked_rows)).sort()


class PairCheck:
    """The check of a base's merged cases, each beside the first case of its entity, as they were when it began."""

    def __init__(self, review: PairQueue) -> None:
        self.review = review

    def sample(self) -> Sample:
        """Return the sample as of now."""
        return sample_of_groups(self._groups, self.review.base)

    def next(self, size: int) -> Question | None:
        """Return the next card of a sample of this size."""
        sample = self.sample()
        if sample.next_row is None or sample.checked_count >= size:
            return None
        case = self._groups.row(sample.next_row, named=True)
        edition = self.review.base.view.edition
        reason = case["cbr_reason"] or ""
        return self.review.open(Pair(case["cbr_entity"], case[KEY], edition, case["cbr_confidence"], reason).stamp)

    def decide(self, stamp: str, *, same: bool | None) -> Step:
        """Note whether a pair is one entity. That it is not is kept as a decision. None counts as wrong."""
        card = self.review.open(stamp)
        drawn = self.sample().drawn.filter(row=self._groups[KEY].index_of(card.other_id), answer=card.id)
        if drawn.is_empty():
            raise InputError("Nothing was stored. Those cases are not merged any more.")
        check = _check_of(drawn)
        if same is False:
            step = self.review.decide(stamp, same=False)
        else:
            verdict = "the same" if same else "unclear, and count as wrong"
            step = Step(f"{self.review.name_of(Pair.of(stamp))} are {verdict}", pair=stamp)
        action = step.action[0] if step.action else None
        checks.add(self.review.base.view.database, check._replace(is_right=bool(same), action=action))
        return replace(step, checked=(check.input, check.answer))

    def undo(self, step: Step) -> Step:
        """Take back a step."""
        take_back(self.review.base, step, SOURCE)
        return step

    @cached_property
    def _groups(self) -> pl.DataFrame:
        groups, _ = self.review.groups()
        return groups


def sample_of_groups(groups: pl.DataFrame, base: CaseBase) -> Sample:
    """Return the sample of the cases that `Duplicates.groups` has merged into another."""
    confidence = pl.col("cbr_confidence")
    items = groups.select(
        input=f"case {base.view.edition} " + pl.col(KEY),
        answer="cbr_entity",
        is_accepted=pl.col(KEY) != pl.col("cbr_entity"),
        is_repaired=confidence < SURE,
        confidence=confidence,
    )
    return Sample(items, checks.read(base.view.database), "merged case")


def _check_of(drawn: pl.DataFrame) -> Check:
    """Return the check of one drawn item, before its verdict. Refuse one that has been checked in another tab."""
    item = drawn.row(0, named=True)
    if item["is_right"] is not None:
        raise InputError("Nothing was stored. Since this was shown, it has been checked.")
    return Check(item["input"], item["answer"], True, item["is_repaired"], item["confidence"])
