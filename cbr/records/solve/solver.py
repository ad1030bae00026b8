"""Reuse: from each query's nearest solved cases to a class or a number, with its confidence and its working."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cbr.cycle.query_options import QueryOptions
from cbr.cycle.solution import Solution
from cbr.learning import Model
from cbr.learning.model import Blend
from cbr.records.solve import adaptation, influence, methods, targets
from cbr.records.solve.adjustment_grid import adjustment_grid, with_adaptation
from cbr.records.solve.confidence import ClassConfidence, NumberConfidence, is_number
from cbr.retrieval import Found, Index, Match, Term
from cbr.retrieval.matches import explained, shown
from cbr.schema import Queries
from cbr.schema.values import present

_SHOWN_CASES = 5
_QUERIES_PER_BLOCK = 250
# Shares are rounded to this many digits before they are ranked, so that a tie does not go by rounding errors.
_TIE_DIGITS = 12


@dataclass(frozen=True)
class Task:
    """How a batch is solved: by which weighted terms, with which options, and among which cases (None: all)."""

    terms: Sequence[Term]
    options: QueryOptions
    allowed: np.ndarray | None = None


@dataclass(frozen=True)
class _Predictions:
    """A block of queries, solved. Each array has a row per query.

    Attributes:
        neighbours: the nearest solved cases.
        weights: each neighbour's influence.
        values: the predicted number, or each class's share of the vote.
        estimates: for a number, how each neighbour was adjusted.
    """

    neighbours: Found
    weights: np.ndarray
    values: np.ndarray
    estimates: adaptation.Estimates | None = None


class Solver:
    """Predicts one target, on one index with one model."""

    def __init__(self, index: Index, model: Model) -> None:
        self._index = index
        self._model = model
        self._target_values = targets.solutions(index)
        self._target_field = index.schema.fields[str(index.schema.target)]
        self._is_solved = self._target_values.is_not_null().to_numpy()

    @cached_property
    def classes(self) -> list[Any]:
        """The target's values, in order."""
        return self._target_values.drop_nulls().unique().sort().to_list()

    def predict(self, queries: Queries, task: Task) -> np.ndarray:
        """Return a number per query, or a row of shares of `classes`. One that names no field gets the mean of all."""
        blocks = [self._predictions(block, task).values for block in _blocks(queries)]
        return np.concatenate(blocks) if blocks else np.empty(0)

    def solve(self, queries: Queries, task: Task) -> list[Solution]:
        """Return each query's solution."""
        return [solution for block in _blocks(queries) for solution in self._solve_block(block, task)]

    def _solve_block(self, queries: Queries, task: Task) -> Iterator[Solution]:
        predictions = self._predictions(queries, task)
        confidence = self._confidence(queries, task, predictions)

        by_influence = np.argsort(-predictions.weights.round(_TIE_DIGITS), axis=1, kind="stable")
        shown_ranks = by_influence[:, : task.options.k or _SHOWN_CASES]
        shown_neighbours = Found(
            np.take_along_axis(predictions.neighbours.positions, shown_ranks, axis=1),
            np.take_along_axis(predictions.neighbours.similarities, shown_ranks, axis=1),
        )

        for query, cases in enumerate(explained(self._index, queries, task.terms, shown_neighbours)):
            if not cases:
                yield Solution(None, 0.0, [], [])
                continue
            solution = self._solution(predictions, query, shown_ranks[query, : len(cases)], cases)
            if task.options.adapt:
                query_values = shown(self._index.schema, queries.row(query))
                solution = _with_callers_value(solution, task.options.adapt(query_values, cases))
            yield confidence.rated(query, solution)

    def _confidence(
        self, queries: Queries, task: Task, predictions: _Predictions
    ) -> ClassConfidence | NumberConfidence:
        """Return what rates a block's solutions. It was calibrated for the learned way to solve, so that way rates."""
        is_learned_way = task.options.method == "auto" and task.options.k is None
        if not is_learned_way:
            learned_way = replace(task.options, method="auto", k=None)
            predictions = self._predictions(queries, replace(task, options=learned_way))

        learned = self._model.certainty
        nearness = targets.nearness(self._index, queries, task.terms, predictions.neighbours)
        if predictions.estimates is None:
            return ClassConfidence(learned, predictions.values, nearness, self._target_field, self.classes)
        return NumberConfidence(
            learned, predictions.estimates, predictions.values, nearness, self._known_outcomes, task.options.coverage
        )

    @cached_property
    def _outcomes(self) -> np.ndarray:
        """Each case's number, or the position of its class in `classes`. A last 0 stands for the position -1."""
        values = self._target_values
        outcomes = values if self._index.schema.predicts_number else values.rank("dense") - 1
        return np.append(outcomes.fill_null(0), 0)

    @cached_property
    def _known_outcomes(self) -> np.ndarray:
        """The `_outcomes` of the solved cases alone."""
        return self._outcomes[:-1][self._is_solved]

    def _predictions(self, queries: Queries, task: Task) -> _Predictions:
        neighbours = self._neighbours(queries, task)
        has_neighbours = neighbours.positions[:, 0] >= 0
        method = task.options.method
        blends = methods.blends_of(method, self._model.blends) if has_neighbours.any() else ()

        if self._index.schema.predicts_number:
            estimates = self._estimates(queries, neighbours, blends, method)
            overall_mean = self._known_outcomes.mean() if len(self._known_outcomes) else np.nan
            numbers = np.where(has_neighbours, estimates.values, overall_mean)
            return _Predictions(neighbours, estimates.weights, numbers, estimates)

        if blends:
            weights = influence.influences(self._index, queries, neighbours, blends)
        else:
            weights = methods.vote_shares(neighbours, method)
        votes = influence.tally(self._outcomes[neighbours.positions], weights, self._class_count)
        votes = np.where(has_neighbours[:, None], votes, self._overall_votes)
        return _Predictions(neighbours, weights, votes)

    @property
    def _class_count(self) -> int:
        return max(len(self.classes), 1)

    @cached_property
    def _overall_votes(self) -> np.ndarray:
        """One row with each class's share of all solved cases."""
        outcomes = self._known_outcomes[None]
        return influence.tally(outcomes, np.ones(outcomes.shape), self._class_count)

    def _neighbours(self, queries: Queries, task: Task) -> Found:
        """Return each query's nearest solved cases that are allowed and similar enough."""
        allowed = self._is_solved if task.allowed is None else self._is_solved & task.allowed
        count = methods.neighbours_needed(task.options.method, task.options.k)
        nearest = self._index.search(queries, task.terms, count, allowed)
        is_similar_enough = nearest.similarities >= task.options.min_similarity
        return Found(np.where(is_similar_enough, nearest.positions, -1), nearest.similarities)

    def _estimates(
        self, queries: Queries, neighbours: Found, blends: Sequence[Blend], method: str
    ) -> adaptation.Estimates:
        """Return the neighbours' weighted mean. With blends, each neighbour is first adjusted to the query."""
        neighbour_values = self._outcomes[neighbours.positions]
        if not blends:
            weights = methods.vote_shares(neighbours, method)
            means = (weights * neighbour_values).sum(axis=1)
            no_adjustments = np.zeros((*weights.shape, 0))
            return adaptation.with_scatter(means, weights, no_adjustments, neighbour_values)

        by_rates = None
        if any(blend.by_rates for blend in blends):
            by_rates = adaptation.by_rates(self._index, queries, neighbours, neighbour_values, self._model.rates)
        return adaptation.estimates(self._index, queries, neighbours, neighbour_values, blends, by_rates)

    def _solution(self, predictions: _Predictions, query: int, ranks: np.ndarray, cases: list[Match]) -> Solution:
        """Return one query's solution, as yet with no confidence. Its `cases` have these `ranks` as neighbours."""
        weights = predictions.weights[query, ranks].clip(0)
        shares = (weights / weights.sum()).tolist()
        if predictions.estimates is None:
            votes = self._ranked_votes(predictions.values[query])
            winner = next(iter(votes))
            return Solution(winner, 0.0, cases, shares, votes)

        number = float(predictions.values[query])
        grid = adjustment_grid(
            number,
            case_ids=[case.id for case in cases],
            case_values=self._outcomes[predictions.neighbours.positions[query, ranks]],
            shares=shares,
            field_names=list(self._index.schema.compared),
            adjustments=predictions.estimates.adjustments[query, ranks],
        )
        return Solution(number, 0.0, cases, shares, grid=grid)

    def _ranked_votes(self, shares: np.ndarray) -> dict[Any, float]:
        """Return the share of each class that got a vote, the winner first."""
        votes = {}
        for column in np.argsort(-shares.round(_TIE_DIGITS), kind="stable"):
            if shares[column] > 0:
                shown_class = present(self._target_field, self.classes[column])
                votes[shown_class] = float(shares[column])
        return votes


def _with_callers_value(solution: Solution, value: object) -> Solution:
    """Return a solution with the value that the caller's `adapt` gave. A number becomes one more line of its grid."""
    if not solution.grid or not is_number(value):
        return replace(solution, value=value, grid=[])
    step = float(value) - solution.value
    return replace(solution, value=value, grid=with_adaptation(solution.grid, step))


def _blocks(queries: Queries) -> Iterator[Queries]:
    for start in range(0, queries.count, _QUERIES_PER_BLOCK):
        stop = min(start + _QUERIES_PER_BLOCK, queries.count)
        yield queries.take(range(start, stop))
