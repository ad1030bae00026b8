"""From each candidate's evidence to its chance of being the one meant, beside "none of these"."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cbr.learning.choice import Choices

Correction = tuple[float, float, float]


def run_starts(keys: np.ndarray) -> np.ndarray:
    """Return the position at which each run of equal keys begins."""
    is_start = np.ones(len(keys), dtype=bool)
    is_start[1:] = keys[1:] != keys[:-1]
    return is_start.nonzero()[0]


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
        details: whatever else the domain needs to explain its answers.
    """

    query: np.ndarray
    row: np.ndarray
    evidence: Any
    none: Any
    is_rival: np.ndarray | bool = True
    details: Any = None

    @cached_property
    def first(self) -> np.ndarray:
        """The position of each query's best candidate, or -1."""
        return self.first_of(np.arange(len(self.query)))

    def first_of(self, chosen: np.ndarray) -> np.ndarray:
        """Return each query's best candidate among those at the chosen positions, or -1."""
        found, firsts = np.full(len(self.none), -1), chosen[run_starts(self.query[chosen])]
        found[self.query[firsts]] = firsts
        return found

    def chances(self, costs: np.ndarray, correction: Correction | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return each candidate's chance, and each query's chance of "none of these".

        A `correction` weighs the `log_odds` to give the best candidate's chance. It helps where a close rival is
        less of a threat than the softmax takes it for, as where several cases are right.
        """
        odds, best, none, total = parts = self._odds(costs)
        if correction is None:
            return odds / total[self.query], none / total
        chance = 1 / (1 + np.exp(-np.maximum(_log_odds(*parts) @ correction, -40)))
        return odds * (chance / (best + 1e-300))[self.query], np.minimum(none / total, 1 - chance)

    def log_odds(self, costs: np.ndarray) -> np.ndarray:
        """Return for each query its best candidate's log odds against all others, those against "none", and a 1."""
        return _log_odds(*self._odds(costs))

    def examples(self, is_right: np.ndarray, none_is_right: np.ndarray) -> Choices:
        """Return the queries that have a right answer, as the learner takes them."""
        is_kept = (np.bincount(self.query, is_right, len(self.none)) > 0) | none_is_right
        own, asked = np.flatnonzero(is_kept[self.query]), np.flatnonzero(is_kept)
        order = np.argsort(query := np.concatenate([self.query[own], asked]), kind="stable")
        features = -np.concatenate([np.asarray(self.evidence[own]), np.asarray(self.none[asked])])
        right = np.concatenate([is_right[own], none_is_right[asked]]) * 1.0
        return Choices(features[order], run_starts(query[order]), right[order])

    def _odds(self, costs: np.ndarray) -> tuple[np.ndarray, ...]:
        cost, none = self.evidence @ costs, self.none @ costs
        least = np.minimum(none, best := np.append(cost, np.inf)[self.first])
        odds, none = np.exp(least[self.query] - cost), np.exp(least - none)
        return odds, np.exp(least - best), none, np.bincount(self.query, odds * self.is_rival, len(none)) + none


def _log_odds(_: np.ndarray, best: np.ndarray, none: np.ndarray, total: np.ndarray) -> np.ndarray:
    against = np.log((best + 1e-12) / (np.array([total - best, none]) + 1e-12))
    return np.column_stack([*against, np.ones(len(best))])
