"""A base's duplicates: its groups, the reason for each link, and the pairs to ask a person about."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cbr.cycle import pair_decisions
from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import EDITION
from cbr.cycle.view import View
from cbr.errors import InputError
from cbr.records.agreement.comparison import LEVELS
from cbr.records.agreement.fitting import current_fit
from cbr.records.dedupe.grouping import Edges, Grouping, connected_groups, group_cases
from cbr.records.dedupe.linkage import DoubtfulJoin, is_accepted
from cbr.records.dedupe.scoring import PairScorer
from cbr.schema import KEY
from cbr.schema.headers import DECISION

# Records of people often lack fields, so that many pairs within a large group say little. See `AverageLinkage`.
_SIZE_BONUS = 0.7
_MOST_QUESTIONS_PER_GROUP = 2
# The odds are rougher than they look, so a question loses its worth only slowly, over about these log odds.
_DOUBT_SCALE = 6
_CONFIDENCE_DECIMALS = 4


class Duplicates:
    """The groups of cases that are one entity. No case is changed.

    Attributes:
        notes: what to know of the answers that were given, such as those that contradict later ones.
    """

    def __init__(self, domain: Domain) -> None:
        view = domain.view
        self._view = view
        self._cases = view.whole.cases
        self._scorer = view.cached("pairs", lambda: _pair_scorer(view))
        answers, self.notes = pair_decisions.in_force(domain)
        row_of = {case_id: row for row, case_id in enumerate(self._cases[KEY])} if answers else {}
        self._answers = {(row_of[left], row_of[right]): answer for (left, right), answer in answers.items()}

    def groups(self) -> pl.DataFrame:
        """Return every case with `cbr_entity`, `cbr_confidence`, `cbr_size`, `cbr_linked_to` and `cbr_reason`.

        An entity has the id of its first case. The confidence is the chance that a case belongs with the others of
        its entity, or where it is alone, that it has no duplicate.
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
        return self._cases.with_columns(
            cbr_entity=ids.gather(_first_rows(pl.Series(grouping.groups))),
            cbr_confidence=_confidences(log_odds),
            cbr_size=group_sizes[grouping.groups],
            cbr_linked_to=ids.gather(pl.Series(links).replace(-1, None)),
            cbr_reason=reasons,
        )

    def merged(self) -> pl.DataFrame:
        """Return one row for each entity, with each column's commonest value, and its cases' ids in `cbr_ids`."""
        groups = self.groups()
        entities = groups["cbr_entity"]
        ids = entities.unique(maintain_order=True).alias(KEY)
        values = [_commonest_values(groups[name], entities) for name in self._cases.columns if name != KEY]
        by_entity = groups.group_by("cbr_entity", maintain_order=True)
        members = by_entity.agg(pl.col("cbr_size").first(), cbr_ids=pl.col(KEY).str.join(";"))
        return pl.DataFrame([ids, *values]).hstack(members.drop("cbr_entity"))

    def questions(self, count: int) -> pl.DataFrame:
        """Return the pairs that would settle most: `id`, `other_id`, both cases, and an empty `cbr_decision`."""
        log_odds_by_pair = self._pairs_to_ask(count)
        left_rows, right_rows = np.array(list(log_odds_by_pair), dtype=int).reshape(-1, 2).T
        log_odds = np.array(list(log_odds_by_pair.values()), dtype=float)
        pairs = _side_by_side(self._cases[left_rows], self._cases[right_rows])
        return pairs.with_columns(
            pl.lit(None, pl.String).alias(DECISION),
            pl.Series("cbr_confidence", _confidences(log_odds)),
            self._reasons(left_rows, right_rows).alias("cbr_reason"),
            pl.lit(self._view.edition).alias(EDITION),
        )

    def _pairs_to_ask(self, count: int) -> dict[tuple[int, int], float]:
        """Return a typical pair of rows from each of the joins most worth a question, with the join's log odds."""
        answered = {frozenset(pair) for pair in self._answers}
        questions_per_group: Counter[int] = Counter()
        chosen: dict[tuple[int, int], float] = {}
        for join in sorted(self._grouping.doubtful_joins, key=_worth_of_asking, reverse=True):
            if len(chosen) == count:
                break
            pair = join.typical_pair()
            groups = {int(self._grouping.groups[row]) for row in pair}
            is_asked_enough = any(questions_per_group[group] >= _MOST_QUESTIONS_PER_GROUP for group in groups)
            if is_asked_enough or frozenset(pair) in answered:
                continue
            chosen[pair] = join.log_odds
            questions_per_group.update(groups)
        return chosen

    @cached_property
    def _grouping(self) -> Grouping:
        scorer = self._scorer
        answered = np.array(list(self._answers), dtype=int).reshape(-1, 2)
        is_same = np.array([answer.is_same for answer in self._answers.values()], dtype=bool)
        factors = scorer.default_factors
        if self._answers:
            factors = scorer.fit_factors(scorer.compare(answered[:, 0], answered[:, 1]), is_same)

        def score(left_rows: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
            return scorer.log_odds(scorer.compare(left_rows, right_rows), factors)

        # Pairs that a person called the same start as one group. So do equal rows that hold enough to be one entity.
        equal_pairs = self._equal_pairs(answered_rows=np.unique(answered))
        is_one_entity = _are_accepted(score(equal_pairs[:, 0], equal_pairs[:, 1]))
        joined = np.vstack([equal_pairs[is_one_entity], answered[is_same]])
        first_groups = connected_groups(self._cases.height, joined[:, 0], joined[:, 1])

        candidates = scorer.candidates
        edges = Edges(candidates.left_rows, candidates.right_rows, scorer.log_odds(candidates, factors))
        size_bonus = _SIZE_BONUS if scorer.is_by_fields else 0.0
        return group_cases(first_groups, edges, score, vetoed_pairs=answered[~is_same], size_bonus=size_bonus)

    def _equal_pairs(self, answered_rows: np.ndarray) -> np.ndarray:
        """Pair each repeated row with the first that equals it. Rows that an answer is about are left out."""
        row_keys = self._scorer.row_keys
        if len(answered_rows):
            row_keys = row_keys.clone().scatter(answered_rows, None)
        first_rows = _first_rows(row_keys)
        is_repeat = first_rows != np.arange(len(row_keys))
        repeats = np.flatnonzero(is_repeat & row_keys.is_not_null().to_numpy())
        return np.column_stack([repeats, first_rows[repeats]])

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


def _are_accepted(log_odds: np.ndarray) -> np.ndarray:
    """Judge many joins that have no veto. Each distinct value is judged once."""
    distinct, positions = np.unique(log_odds, return_inverse=True)
    verdicts = np.array([is_accepted(value) for value in distinct.tolist()], dtype=bool)
    return verdicts[positions]


def _confidences(log_odds: np.ndarray) -> np.ndarray:
    chances = 1 / (1 + np.exp(-log_odds))
    return chances.round(_CONFIDENCE_DECIMALS)


def _worth_of_asking(join: DoubtfulJoin) -> float:
    """Rate a question: more for a join near even odds, and for one that settles many pairs."""
    sureness = np.cosh(join.log_odds / _DOUBT_SCALE) ** 2
    return float(np.sqrt(join.pair_count) / sureness)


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


def _first_rows(values: pl.Series) -> np.ndarray:
    """Return, for each value, the row at which it first stands: `a, b, a` gives 0, 1, 0."""
    rows = values.to_frame("value").with_row_index()
    first_rows = rows.select(pl.col("index").min().over("value")).to_series()
    return first_rows.to_numpy().astype(np.int64)
