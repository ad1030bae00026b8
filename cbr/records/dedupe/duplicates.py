"""A base's duplicates: its groups, the reason for each link, and the pairs to ask a person about."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from cbr.advice import advised
from cbr.cycle import pair_decisions
from cbr.cycle.answers import case_columns
from cbr.cycle.domain import Domain
from cbr.cycle.duplicate_rule import DuplicateRule
from cbr.cycle.result_columns import EDITION
from cbr.cycle.view import View
from cbr.errors import InputError
from cbr.records.agreement.comparison import LEVELS
from cbr.records.agreement.fitting import current_fit
from cbr.records.conflicts.marks import is_registered_id
from cbr.records.dedupe.grouping import Answers, Grouping
from cbr.records.dedupe.holds import NO_CONFLICT, Holds
from cbr.records.dedupe.linkage import DoubtfulJoin
from cbr.records.dedupe.scoring import PairScorer
from cbr.records.dedupe.search import Search, first_rows
from cbr.schema import KEY
from cbr.schema.headers import DECISION

_MOST_QUESTIONS_PER_GROUP = 2
# The odds are rougher than they look, so a question loses its worth only slowly, over about these log odds.
_DOUBT_SCALE = 6
_CONFIDENCE_DECIMALS = 4
MERGED, HELD, APART = "merged", "held", "apart"


class Duplicates:
    """The groups of cases that are one entity. No case is changed.

    Attributes:
        notes: the columns that do not count, and the answers that do not hold.
    """

    def __init__(self, domain: Domain, rule: DuplicateRule) -> None:
        view = domain.view
        self._rule = replace(rule, agree=case_columns(domain, rule.agree))
        self._view = view
        self._cases = view.whole.cases
        self._scorer = view.cached("pairs", lambda: _pair_scorer(view))
        self._holds = view.cached("holds", lambda: Holds(view.whole, self._scorer))
        answers, answer_notes = pair_decisions.in_force(domain)
        self.notes = [*self._column_notes(), *answer_notes]
        row_of = {case_id: row for row, case_id in enumerate(self._cases[KEY])} if answers else {}
        self._answers = {(row_of[left], row_of[right]): answer for (left, right), answer in answers.items()}

    def groups(self) -> pl.DataFrame:
        """Return every case with its `cbr_entity`, which is the id of the entity's first case, and the reasons.

        `cbr_status` is `merged`, `apart`, or `held` where the entity may be one with that in `cbr_held_with`. The
        confidence is the chance that a case belongs with the others, or where it is alone, that it has no duplicate.
        """
        grouping = self._grouping
        links = grouping.links.copy()
        log_odds = grouping.log_odds.copy()
        reasons = pl.repeat(None, self._cases.height, dtype=pl.String, eager=True)
        linked_rows = np.flatnonzero(links >= 0)
        reasons.scatter(linked_rows, self._reasons(linked_rows, links[linked_rows]))

        for (left, right), answer in self._answers.items():
            if answer.is_same:
                links[left] = right
                links[right] = left
                log_odds[[left, right]] = np.inf
                reasons.scatter([left, right], f"the same by {answer.name}")

        ids = self._cases[KEY]
        group_sizes = np.bincount(grouping.groups, minlength=len(ids))
        entities = ids.gather(first_rows(pl.Series(grouping.groups)))
        held_with, hold_reasons = self._held_rows()
        statuses = np.select([held_with >= 0, group_sizes[grouping.groups] > 1], [HELD, MERGED], APART)
        return self._cases.with_columns(
            cbr_entity=entities,
            cbr_status=pl.Series(statuses, dtype=pl.String),
            cbr_confidence=_confidences(log_odds),
            cbr_size=group_sizes[grouping.groups],
            cbr_linked_to=ids.gather(pl.Series(links).replace(-1, None)),
            cbr_reason=reasons,
            cbr_held_with=entities.gather(pl.Series(held_with).replace(-1, None)),
            cbr_held_for=hold_reasons,
        )

    def merged(self) -> pl.DataFrame:
        """Return one row for each entity, with each column's commonest value, and its cases' ids in `cbr_ids`."""
        groups = self.groups()
        entities = groups["cbr_entity"]
        ids = entities.unique(maintain_order=True).alias(KEY)
        values = [_commonest_values(groups[name], entities) for name in self._cases.columns if name != KEY]
        by_entity = groups.group_by("cbr_entity", maintain_order=True)
        members = by_entity.agg(
            pl.col("cbr_size").first(),
            pl.col(KEY).str.join(";").alias("cbr_ids"),
            pl.col("cbr_held_with").drop_nulls().first(),
        )
        return pl.DataFrame([ids, *values]).hstack(members.drop("cbr_entity"))

    def questions(self, count: int) -> pl.DataFrame:
        """Return the pairs to ask about, held ones first: `id`, `other_id`, both cases, and an empty `cbr_decision`."""
        joins_by_pair = self._pairs_to_ask(count)
        left_rows, right_rows = np.array(list(joins_by_pair), dtype=int).reshape(-1, 2).T
        joins = list(joins_by_pair.values())
        # The odds know nothing of a conflict, so it leaves an even chance at most.
        log_odds = np.array(
            [join.log_odds if join.conflict == NO_CONFLICT else min(join.log_odds, 0) for join in joins]
        )
        holds = pl.Series(
            [f"held: {self._held_for(join)}; " if join.is_held else "" for join in joins], dtype=pl.String
        )
        pairs = _side_by_side(self._cases[left_rows], self._cases[right_rows])
        return pairs.with_columns(
            pl.lit(None, pl.String).alias(DECISION),
            pl.Series("cbr_confidence", _confidences(log_odds)),
            (holds + self._reasons(left_rows, right_rows)).alias("cbr_reason"),
            pl.lit(self._view.edition).alias(EDITION),
        )

    def _pairs_to_ask(self, count: int) -> dict[tuple[int, int], DoubtfulJoin]:
        """Return a typical pair of rows from each of the joins most worth a question, with that join."""
        answered = {frozenset(pair) for pair in self._answers}
        questions_per_group: Counter[int] = Counter()
        chosen: dict[tuple[int, int], DoubtfulJoin] = {}
        for join in sorted(self._grouping.doubtful_joins, key=_worth_of_asking, reverse=True):
            if len(chosen) == count:
                break
            pair = join.typical_pair()
            groups = {int(self._grouping.groups[row]) for row in pair}
            is_asked_enough = any(questions_per_group[group] >= _MOST_QUESTIONS_PER_GROUP for group in groups)
            if is_asked_enough or frozenset(pair) in answered:
                continue
            chosen[pair] = join
            questions_per_group.update(groups)
        return chosen

    @cached_property
    def _grouping(self) -> Grouping:
        pairs = np.array(list(self._answers), dtype=int).reshape(-1, 2)
        is_same = np.array([answer.is_same for answer in self._answers.values()], dtype=bool)
        answers = Answers(pairs[is_same], pairs[~is_same])
        return Search(self._view.whole, self._scorer, self._holds, answers, self._rule).grouping()

    def _held_rows(self) -> tuple[np.ndarray, pl.Series]:
        """Return for each case a row of the likeliest group that its own is held with, or -1, and the reason."""
        groups = self._grouping.groups
        held_with = np.full(len(groups), -1)
        reasons = np.full(len(groups), None, dtype=object)
        held_joins = [join for join in self._grouping.doubtful_joins if join.is_held]
        for join in sorted(held_joins, key=lambda join: join.log_odds):
            left_row, right_row = join.cluster.rows[[join.left[0], join.right[0]]]
            held_with[groups[[left_row, right_row]]] = right_row, left_row
            reasons[groups[[left_row, right_row]]] = self._held_for(join)
        return held_with[groups], pl.Series(reasons[groups].tolist(), dtype=pl.String)

    def _held_for(self, join: DoubtfulJoin) -> str:
        if join.conflict != NO_CONFLICT:
            return f"the {self._holds.name_of(join.conflict)} differs"
        return "the chance is below the threshold" if join.log_odds >= 0 else "one answer would join two large groups"

    def _column_notes(self) -> Iterator[str]:
        for name in self._scorer.distinct_ids:
            if is_registered_id(name, self._view.schema.fields[name]):
                yield f"No two cases have the same {name!r}, so all that have one are taken for different."
            elif name not in self._rule.agree:
                note = f"No two cases have the same {name!r}, so it is taken for a running number, and does not count."
                yield advised(note, "must_agree", column=name)
        for name in self._scorer.tag_fields:
            yield f"The column {name!r} holds tags, which do not say who a case is, so it does not count."

    def _reasons(self, left_rows: np.ndarray, right_rows: np.ndarray) -> pl.Series:
        """Say for each pair which fields agree, and how well."""
        comparer = self._scorer.comparer
        levels = comparer.levels(comparer.case_columns, left_rows, right_rows)
        patterns, pattern_of_pair = np.unique(levels, axis=0, return_inverse=True)
        texts = [_describe_levels(list(comparer.fields), pattern) for pattern in patterns.tolist()]
        return pl.Series(texts, dtype=pl.String).gather(pattern_of_pair.ravel())


def _pair_scorer(view: View) -> PairScorer:
    fit = current_fit(view.index, view.model) if view.schema.identifies else None
    return PairScorer(view.whole, fit)


def _confidences(log_odds: np.ndarray) -> np.ndarray:
    chances = 1 / (1 + np.exp(-log_odds))
    return chances.round(_CONFIDENCE_DECIMALS)


def _worth_of_asking(join: DoubtfulJoin) -> tuple[bool, float]:
    """Rate a question: a held join first, and then more for one near even odds, and for one that settles many pairs."""
    sureness = 1 if join.is_held else np.cosh(join.log_odds / _DOUBT_SCALE) ** 2
    return join.is_held, float(np.sqrt(join.pair_count) / sureness)


def _describe_levels(field_names: Sequence[str], levels: Sequence[int]) -> str:
    """Return a text such as `agrees: name, phone; differs: city`. Missing fields are not named."""
    parts = []
    for level, wording in enumerate(LEVELS):
        names = [name for name, field_level in zip(field_names, levels, strict=True) if field_level == level]
        if names:
            parts.append(f"{wording}: {', '.join(names)}")
    return "; ".join(parts)


def _side_by_side(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Interleave two tables' columns: `id`, `other_id`, `name`, `other_name` and so on."""
    columns = []
    for name in left.columns:
        other_name = f"other_{name}"
        if other_name in left.columns:
            raise InputError(f"The pairs need the name '{other_name}', which a column of the cases has. Rename it.")
        columns.append(left[name])
        columns.append(right[name].alias(other_name))
    return pl.DataFrame(columns)


def _commonest_values(values: pl.Series, entities: pl.Series) -> pl.Series:
    """Return each entity's commonest value, or of equally common ones the longest. Entities keep their order."""
    filled = pl.DataFrame({"entity": entities, "value": values}).drop_nulls()
    frequency = pl.len().over("entity", "value")
    length = pl.col("value").cast(pl.String).str.len_chars()
    best_first = filled.sort(frequency, length, descending=True, maintain_order=True)
    best = best_first.unique("entity", keep="first")
    all_entities = entities.unique(maintain_order=True).to_frame("entity")
    return all_entities.join(best, on="entity", how="left", maintain_order="left")["value"].alias(values.name)
