"""Reuse: from each query's nearest solved cases to a class or a number, with its confidence and its working."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cbr.cycle.query_options import QueryOptions
from cbr.cycle.solution import Solution
from cbr.learning import Model
from cbr.learning.model import Blend, Certainty
from cbr.records import saved_fits
from cbr.records.match.evidence import EQUAL, has_host
from cbr.records.match.strangers import FEWEST_CASES
from cbr.records.match.vetoes import TOO_FEW_CASES
from cbr.records.solve import adaptation, influence, methods, rare_classes, targets
from cbr.records.solve.adjustment_grid import adjustment_grid, with_line
from cbr.records.solve.confidence import ClassConfidence, NumberConfidence, is_number
from cbr.records.solve.solved_cases import solved_cases
from cbr.retrieval import Found, Index, Match, Term
from cbr.retrieval.matches import explained, shown
from cbr.schema import Queries
from cbr.schema.values import present

_QUERIES_PER_BLOCK = 250
_BEYOND_RANGE = "The adjustments lead to {number:.4g}, which is beyond what is possible, so the nearest bound is given."
_AT_RISK = "The chance of {rare!r} is {chance:.0%}, where {share:.0%} of all cases have it."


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
        values: the predicted number, or each class's share of the vote before any class weights.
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
        self._solved = solved_cases(index)

    @cached_property
    def classes(self) -> list[Any]:
        """The target's values, in order."""
        return self._target_values.drop_nulls().unique().sort().to_list()

    def predict(self, queries: Queries, task: Task) -> np.ndarray:
        """Return a number per query, or a row of shares of `classes`. One that names no field gets the mean of all."""
        blocks = [self._predictions(block, task).values for block in _blocks(queries)]
        if not blocks:
            return np.empty(0)
        values = np.concatenate(blocks)
        return values if self._index.schema.predicts_number else self._weighted(values, task)

    @cached_property
    def certainty(self) -> Certainty:
        """How far solutions can be trusted. It is fitted now, if the model has no fit for as many cases."""
        stored = self._model.certainty
        if self._has_few_cases:
            return Certainty()
        if saved_fits.is_current(stored.case_count, self._index):
            return stored
        target_hash = zlib.crc32(str(self._index.schema.target).encode())
        name = f"certainty-{target_hash:08x} {saved_fits.rough_digest(self._index, self._model)}"
        return saved_fits.saved_fit(self._index, name, Certainty, partial(targets.fit_certainty, model=self._model))

    def solve(self, queries: Queries, task: Task) -> list[Solution]:
        """Return each query's solution."""
        return [solution for block in _blocks(queries) for solution in self._solve_block(block, task)]

    def _solve_block(self, queries: Queries, task: Task) -> Iterator[Solution]:
        predictions = self._predictions(queries, task)
        confidence = self._confidence(queries, task, predictions)

        shown_ranks = adaptation.most_influential(predictions.weights, task.options.k or adaptation.SHOWN_CASES)
        if predictions.estimates is None:
            predictions = replace(predictions, values=self._weighted(predictions.values, task))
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
            solution = confidence.rated(query, solution)
            if isinstance(confidence, ClassConfidence):
                solution = self._with_risk(solution, confidence.chances(query))
            yield self._checked_if_unfitted(solution)

    def _with_risk(self, solution: Solution, chances: np.ndarray) -> Solution:
        """Hold the commonest class back where a rare one is well likelier than usual."""
        shares = self._overall_votes[0]
        rare = rare_classes.class_at_risk(chances, shares)
        if rare is None or solution.value != self._shown_class(int(shares.argmax())):
            return solution
        note = _AT_RISK.format(rare=self._shown_class(rare), chance=chances[rare], share=shares[rare])
        return replace(solution, notes=(*solution.notes, note))

    def _checked_if_unfitted(self, solution: Solution) -> Solution:
        """Where the cases are too few to fit a confidence, only an equal case's own solution may be accepted."""
        if not self._has_few_cases or has_host(self._index.schema):
            return solution
        target = str(self._index.schema.target)
        equal_solutions = {match.case[target] for match in solution.cases if match.similarity >= EQUAL}
        if len(equal_solutions) == 1 and (solution.grid or solution.value == equal_solutions.pop()):
            return solution
        return replace(solution, notes=(*solution.notes, TOO_FEW_CASES))

    @cached_property
    def _has_few_cases(self) -> bool:
        return bool(self._solved.is_voter.sum() < FEWEST_CASES)

    def _weighted(self, votes: np.ndarray, task: Task) -> np.ndarray:
        """Return each class's share of the vote, with the class weights."""
        asked = task.options.class_weights
        if asked is None and self._target_field.class_weights is None:
            return votes
        shown_classes = [self._shown_class(column) for column in range(len(self.classes))]
        weights = rare_classes.weights_of_classes(asked, self._target_field, shown_classes, self._overall_votes[0])
        return influence.shares(votes * weights)

    def _shown_class(self, column: int) -> object:
        return present(self._target_field, self.classes[column])

    def _confidence(
        self, queries: Queries, task: Task, predictions: _Predictions
    ) -> ClassConfidence | NumberConfidence:
        """Return what rates a block's solutions. It was calibrated for the learned way to solve, so that way rates."""
        is_learned_way = task.options.method == "auto" and task.options.k is None
        if not is_learned_way:
            learned_way = replace(task.options, method="auto", k=None)
            predictions = self._predictions(queries, replace(task, options=learned_way))

        learned = self.certainty
        nearness = targets.nearness(self._index, queries, task.terms, predictions.neighbours)
        if predictions.estimates is None:
            return ClassConfidence(learned, predictions.values, nearness, self._target_field, self.classes)
        tolerance = task.options.tolerance or self._target_field.tolerance
        scale = self._solved.scale
        return NumberConfidence(
            learned, predictions.estimates, predictions.values, nearness, scale, task.options.coverage, tolerance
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
        return self._outcomes[:-1][self._solved.is_voter]

    def _predictions(self, queries: Queries, task: Task) -> _Predictions:
        neighbours = self._neighbours(queries, task)
        has_neighbours = neighbours.positions[:, 0] >= 0
        method = task.options.method
        learned_blends = [methods.NEAREST_ALONE] if self._solved.have_own_solutions else self._model.blends
        blends = methods.blends_of(method, learned_blends) if has_neighbours.any() else ()

        if self._index.schema.predicts_number:
            estimates = self._estimates(queries, neighbours, blends, method)
            overall_mean = self._known_outcomes.mean() if len(self._known_outcomes) else np.nan
            numbers = np.where(has_neighbours, estimates.values.clip(*self._solved.scale.possible), overall_mean)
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
        allowed = self._solved.is_voter if task.allowed is None else self._solved.voters_among(task.allowed)
        count = methods.neighbours_needed(task.options.method, task.options.k)
        nearest = self._index.search(queries, task.terms, count, allowed, self._solved.tie_keys)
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

        neighbour_values = self._tamed(neighbours)
        by_rates = None
        if any(blend.by_rates for blend in blends):
            by_rates = adaptation.by_rates(self._index, queries, neighbours, neighbour_values, self._model.rates)
        return adaptation.estimates(self._index, queries, neighbours, neighbour_values, blends, by_rates)

    def _tamed(self, neighbours: Found) -> np.ndarray:
        """Return the neighbours' numbers. A wild one counts in full only for a query that equals its case."""
        values = self._outcomes[neighbours.positions]
        return np.where(neighbours.similarities >= EQUAL, values, values.clip(*self._solved.scale.tame))

    def _solution(self, predictions: _Predictions, query: int, ranks: np.ndarray, cases: list[Match]) -> Solution:
        """Return one query's solution, as yet with no confidence. Its `cases` have these `ranks` as neighbours."""
        weights = predictions.weights[query, ranks].clip(0)
        shares = (weights / weights.sum()).tolist()
        if predictions.estimates is None:
            votes = self._ranked_votes(predictions.values[query])
            winner = next(iter(votes))
            return Solution(winner, 0.0, cases, shares, votes)

        number = float(predictions.values[query])
        unbounded = float(predictions.estimates.values[query])
        case_values = self._outcomes[predictions.neighbours.positions[query, ranks]]
        field_adjustments = predictions.estimates.adjustments[query, ranks]
        taming = predictions.estimates.solutions[query, ranks] - case_values
        field_names = list(self._index.schema.compared)[: field_adjustments.shape[1]]
        grid = adjustment_grid(
            unbounded,
            case_ids=[case.id for case in cases],
            case_values=case_values,
            shares=shares,
            field_names=[*field_names, "outlier"],
            adjustments=np.column_stack([field_adjustments, taming]),
        )
        if number == unbounded:
            return Solution(number, 0.0, cases, shares, grid=grid)
        grid = with_line(grid, "bound", number - unbounded)
        return Solution(number, 0.0, cases, shares, grid=grid, notes=(_BEYOND_RANGE.format(number=unbounded),))

    def _ranked_votes(self, shares: np.ndarray) -> dict[Any, float]:
        """Return the share of each class that got a vote, the winner first."""
        votes = {}
        for column in np.argsort(-shares.round(adaptation.TIE_DIGITS), kind="stable"):
            if shares[column] > 0:
                votes[self._shown_class(column)] = float(shares[column])
        return votes


def _with_callers_value(solution: Solution, value: object) -> Solution:
    """Return a solution with the value that the caller's `adapt` gave. A number becomes one more line of its grid."""
    if not solution.grid or not is_number(value):
        return replace(solution, value=value, grid=[])
    step = float(value) - solution.value
    return replace(solution, value=value, grid=with_line(solution.grid, "adapt", step))


def _blocks(queries: Queries) -> Iterator[Queries]:
    for start in range(0, queries.count, _QUERIES_PER_BLOCK):
        stop = min(start + _QUERIES_PER_BLOCK, queries.count)
        yield queries.take(range(start, stop))
