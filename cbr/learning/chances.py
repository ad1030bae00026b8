"""From each candidate's evidence to its chance of being the one meant, beside "none of these"."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from cbr.learning.choice import Choices

# The coefficients of a logistic regression on the columns of `Candidates.log_odds`. Those left out are 0.
Recalibration = tuple[float, ...]

_LEAST_LOG_ODDS = -40
# These keep a division or a logarithm finite.
_TINY_ODDS = 1e-12
_TINIEST_ODDS = 1e-300


def run_starts(keys: np.ndarray) -> np.ndarray:
    """Return the position at which each run of equal keys begins: `[4, 4, 7]` gives `[0, 2]`."""
    is_start = np.ones(len(keys), dtype=bool)
    is_start[1:] = keys[1:] != keys[:-1]
    return is_start.nonzero()[0]


class _Odds(NamedTuple):
    """The terms of a softmax. `of_candidates` has one for each candidate, and the others one for each query."""

    of_candidates: np.ndarray
    of_first: np.ndarray
    of_none: np.ndarray
    total: np.ndarray

    def logarithms(self) -> np.ndarray:
        """Return the first three columns of `Candidates.log_odds`."""
        of_first = self.of_first + _TINY_ODDS
        against_all = np.log(of_first / (self.total - self.of_first + _TINY_ODDS))
        against_none = np.log(of_first / (self.of_none + _TINY_ODDS))
        intercept = np.ones(len(of_first))
        return np.column_stack([against_all, against_none, intercept])


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """What a batch of queries could mean: one entry per candidate, by query and then best first.

    A candidate's cost is its evidence times the costs, and its odds are e to the minus that.

    Attributes:
        query: the position of each candidate's query in the batch.
        row: its case's row in `Domain.cases`, or -1 for a candidate that is no stored case.
        evidence: a row per candidate and a column per kind of evidence: an array, or anything that acts as one.
        none: the same columns for "none of these", with a row per query.
        is_rival: false for a candidate that is shown but takes no chance from the others.
        signs: a row per query, with more evidence on its first candidate, which a recalibration weighs.
        given_chances: each candidate's chance, from a domain that works those out itself. See `with_chances`.
        given_vetoes: whether a veto stands against each candidate, from such a domain.
        details: whatever else the domain needs to explain its answers.
    """

    query: np.ndarray
    row: np.ndarray
    evidence: Any
    none: Any
    is_rival: np.ndarray | bool = True
    signs: np.ndarray | None = None
    given_chances: np.ndarray | None = None
    given_vetoes: np.ndarray | None = None
    details: Any = None

    @classmethod
    def with_chances(
        cls,
        query_count: int,
        *,
        query: np.ndarray,
        row: np.ndarray,
        chances: np.ndarray,
        is_vetoed: np.ndarray,
        details: object = None,
    ) -> Self:
        """Return candidates that have no evidence, as their chances are known. "None of these" gets what is left."""
        return cls(
            query=query,
            row=row,
            evidence=np.zeros((len(query), 0)),
            none=np.zeros((query_count, 0)),
            given_chances=chances,
            given_vetoes=is_vetoed,
            details=details,
        )

    @property
    def query_count(self) -> int:
        """The number of queries in the batch, those with no candidate included."""
        return len(self.none)

    @cached_property
    def first(self) -> np.ndarray:
        """The position of each query's best candidate, or -1."""
        return self.first_of(np.arange(len(self.query)))

    def first_of(self, chosen: np.ndarray) -> np.ndarray:
        """Return each query's best candidate among those at the chosen positions, or -1."""
        leaders = chosen[run_starts(self.query[chosen])]
        by_query = np.full(self.query_count, -1)
        by_query[self.query[leaders]] = leaders
        return by_query

    def are_vetoed(self, positions: np.ndarray, vetoes: np.ndarray) -> np.ndarray:
        """Say for some candidates whether each has a given veto, or evidence of a kind that `vetoes` marks with 1."""
        if self.given_vetoes is not None:
            return self.given_vetoes[positions]
        if not vetoes.any():
            return np.zeros(len(positions), dtype=bool)
        return self.evidence[positions] @ vetoes > 0

    def chances(self, costs: np.ndarray, recalibration: Recalibration | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return each candidate's chance, and each query's chance of "none of these", by a softmax of the costs.

        A `recalibration` gives the best candidate's chance from its `log_odds`, as Platt scaling does. It helps where a
        close rival is less of a threat than the softmax takes it for, as where several cases are right.
        """
        if self.given_chances is not None:
            taken = np.bincount(self.query, self.given_chances, self.query_count)
            return self.given_chances, 1 - taken

        odds = self._odds(costs)
        none_chance = odds.of_none / odds.total
        if recalibration is None:
            return odds.of_candidates / odds.total[self.query], none_chance

        columns = self._with_signs(odds.logarithms())
        width = min(columns.shape[1], len(recalibration))
        first_log_odds = np.maximum(columns[:, :width] @ recalibration[:width], _LEAST_LOG_ODDS)
        first_chance = 1 / (1 + np.exp(-first_log_odds))
        chance_per_odds = first_chance / (odds.of_first + _TINIEST_ODDS)
        return odds.of_candidates * chance_per_odds[self.query], np.minimum(none_chance, 1 - first_chance)

    def log_odds(self, costs: np.ndarray) -> np.ndarray:
        """Return for each query its best candidate's log odds against all others and "none", a 1, and its `signs`."""
        return self._with_signs(self._odds(costs).logarithms())

    def examples(self, is_right: np.ndarray, none_is_right: np.ndarray) -> Choices:
        """Return the queries that have a right answer, as the learner takes them. "None" is each one's last option.

        Args:
            is_right: for each candidate, whether it is a right answer.
            none_is_right: for each query, whether "none of these" is.
        """
        has_right_candidate = np.bincount(self.query, is_right, self.query_count) > 0
        is_usable = has_right_candidate | none_is_right
        usable_queries = np.flatnonzero(is_usable)
        usable_candidates = np.flatnonzero(is_usable[self.query])

        query_of_option = np.concatenate([self.query[usable_candidates], usable_queries])
        evidence = np.concatenate([np.asarray(self.evidence[usable_candidates]), np.asarray(self.none[usable_queries])])
        is_right_option = np.concatenate([is_right[usable_candidates], none_is_right[usable_queries]])

        order = np.argsort(query_of_option, kind="stable")
        # Evidence speaks against an option, and the learner's features speak for it.
        features = -evidence[order]
        return Choices(features, run_starts(query_of_option[order]), is_right_option[order].astype(float))

    def _with_signs(self, columns: np.ndarray) -> np.ndarray:
        return columns if self.signs is None else np.hstack([columns, self.signs])

    def _odds(self, costs: np.ndarray) -> _Odds:
        candidate_cost = self.evidence @ costs
        none_cost = self.none @ costs
        first_cost = np.append(candidate_cost, np.inf)[self.first]

        # Costs count from each query's least, so that the exponentials cannot all vanish.
        least_cost = np.minimum(none_cost, first_cost)
        of_candidates = np.exp(least_cost[self.query] - candidate_cost)
        of_first = np.exp(least_cost - first_cost)
        of_none = np.exp(least_cost - none_cost)

        of_rivals = np.where(self.is_rival, of_candidates, 0)
        total = np.bincount(self.query, of_rivals, self.query_count) + of_none
        return _Odds(of_candidates, of_first, of_none, total)
