"""Reuse: from each query's nearest solved cases to a class or a number, with its confidence and its working."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cbr.cycle import reuse
from cbr.cycle.reuse import Comparable, Solution
from cbr.learning import Model
from cbr.records.solve import adaptation, certainty, influence, targets
from cbr.retrieval import Found, Index, Match, Term
from cbr.retrieval.matches import explained
from cbr.schema import Queries
from cbr.schema.parsers import parser
from cbr.schema.values import is_blank, present

_SHOWN_CASES, _SHOWN_FIELDS = 5, 6
_AT_ONCE = 250
OTHER_FIELDS, OTHER_CASES = "other fields", "other cases"


@dataclass(frozen=True)
class Asked:
    """How a batch is solved: by which terms, among which cases, and down to what similarity."""

    terms: Sequence[Term]
    allowed: np.ndarray | None = None
    min_similarity: float = 0
    method: str = "auto"
    k: int | None = None
    coverage: float = reuse.COVERAGE


@dataclass(frozen=True)
class _Block:
    """Some queries, solved. `values` are numbers or rows of votes, and `estimates` are for numbers."""

    found: Found
    weights: np.ndarray
    values: np.ndarray
    estimates: adaptation.Estimates | None = None


class Solver:
    """Predicts one target, on one index with one model."""

    def __init__(self, index: Index, model: Model) -> None:
        self._index, self._model, self._target = index, model, targets.solutions(index)
        self._is_number, self._field = index.schema.predicts_number, index.schema.fields[str(index.schema.target)]
        self._is_solved = self._target.is_not_null().to_numpy()

    @cached_property
    def classes(self) -> list[Any]:
        """The target's values, in order."""
        return self._target.drop_nulls().unique().sort().to_list()

    def predict(self, queries: Queries, asked: Asked) -> np.ndarray:
        """Return a number per query, or a row of shares of `classes`. One that names no field gets the mean of all."""
        parts = [self._solved(block, asked).values for block in _blocks(queries)]
        return np.concatenate(parts) if parts else np.empty(0)

    def solve(
        self, queries: Queries, asked: Asked, adapt: Callable[[int, list[Match]], Any] | None = None
    ) -> list[Solution]:
        """Return each query's solution. `adapt` takes a query's position and its cases, and gives another value."""
        solutions: list[Solution] = []
        for block in _blocks(queries):
            own = self._solved(block, asked)
            # The confidence was calibrated for the learned way to solve, so that way judges every other's answer.
            usual = (
                own
                if asked.method == "auto" and asked.k is None
                else self._solved(block, replace(asked, method="auto", k=None))
            )
            nearness = targets.nearness(self._index, block, asked.terms, usual.found)
            order = np.argsort(-own.weights.round(12), axis=1, kind="stable")[:, : asked.k or _SHOWN_CASES]
            leading = Found(
                *(np.take_along_axis(part, order, 1) for part in (own.found.positions, own.found.similarities))
            )
            judge = (
                self._numbers(usual, nearness, asked.coverage) if self._is_number else self._classes(usual, nearness)
            )
            for row, cases in enumerate(explained(self._index, block, asked.terms, leading)):
                solution = self._solution(own, row, order[row, : len(cases)], cases)
                if adapt and cases:
                    solution = _with_value(solution, adapt(len(solutions), cases))
                solutions.append(replace(solution, **judge(row, solution.value)) if cases else solution)
        return solutions

    @cached_property
    def _answers(self) -> np.ndarray:
        """By position, with one more for "no case"."""
        return np.append((self._target if self._is_number else self._target.rank("dense") - 1).fill_null(0), 0)

    def _solved(self, queries: Queries, asked: Asked) -> _Block:
        index, allowed = self._index, self._is_solved if asked.allowed is None else self._is_solved & asked.allowed
        found = index.search(queries, asked.terms, reuse.neighbours_needed(asked.method, asked.k), allowed)
        found = Found(np.where(found.similarities >= asked.min_similarity, found.positions, -1), found.similarities)
        has_cases, theirs = found.positions[:, 0] >= 0, self._answers[found.positions]
        blends = reuse.blends_of(asked.method, self._model.blends) if has_cases.any() else None
        solved = self._answers[:-1][self._is_solved]
        if not self._is_number:
            weights = (
                influence.influences(index, queries, found, blends)
                if blends
                else reuse.plain_weights(found, asked.method)
            )
            count = max(len(self.classes), 1)
            overall = influence.tally(solved[None], np.ones((1, len(solved))), count)
            return _Block(
                found, weights, np.where(has_cases[:, None], influence.tally(theirs, weights, count), overall)
            )
        if blends:
            is_rated = any(blend.by_rates for blend in blends)
            rated = adaptation.by_rates(index, queries, found, theirs, self._model.rates) if is_rated else None
            own = adaptation.estimates(index, queries, found, theirs, blends, rated)
        else:
            weights = reuse.plain_weights(found, asked.method)
            own = adaptation.with_scatter(
                (weights * theirs).sum(axis=1), weights, np.zeros((*weights.shape, 0)), theirs
            )
        return _Block(
            found, own.weights, np.where(has_cases, own.values, solved.mean() if len(solved) else np.nan), own
        )

    def _solution(self, block: _Block, row: int, shown: np.ndarray, cases: list[Match]) -> Solution:
        if not cases:
            return Solution(None, 0.0, [], [])
        weights = block.weights[row, shown].clip(0)
        shares, value = (weights / weights.sum()).tolist(), block.values[row]
        if block.estimates is None:
            ranked = np.argsort(-value.round(12), kind="stable")
            votes = {present(self._field, self.classes[at]): float(value[at]) for at in ranked if value[at] > 0}
            return Solution(next(iter(votes)), 0.0, cases, shares, votes)
        steps, theirs = block.estimates.adjustments[row, shown], self._answers[block.found.positions[row, shown]]
        return Solution(float(value), 0.0, cases, shares, grid=self._grid(float(value), cases, shares, theirs, steps))

    def _grid(
        self, value: float, cases: list[Match], shares: list[float], theirs: np.ndarray, steps: np.ndarray
    ) -> list[Comparable]:
        """Lay out the few fields that mattered. What the cases that are not shown add is a line of its own."""
        sizes, names = shares @ np.abs(steps), list(self._index.schema.compared)
        order = [at for at in np.argsort(-sizes, kind="stable") if sizes[at] > 1e-9 * abs(value)]
        lines = {names[at]: steps[:, at] for at in order[:_SHOWN_FIELDS]}
        if order[_SHOWN_FIELDS:]:
            lines[OTHER_FIELDS] = steps[:, order[_SHOWN_FIELDS:]].sum(axis=1)
        if abs(rest := value - shares @ (theirs + sum(lines.values()))) > 1e-9 * abs(value):
            lines[OTHER_CASES] = np.full(len(cases), rest)
        own = [{name: float(line[at]) for name, line in lines.items()} for at in range(len(cases))]
        return [
            Comparable(case.id, start, steps, start + sum(steps.values()), share)
            for case, start, steps, share in zip(cases, theirs.tolist(), own, shares, strict=True)
        ]

    def _classes(self, usual: _Block, nearness: certainty.Nearness) -> Callable[[int, Any], dict[str, Any]]:
        """Return the function that gives the confidence of a class for one of these queries."""
        chances = certainty.class_chances(self._model.certainty, usual.values, nearness)
        places, stored = {own: at for at, own in enumerate(self.classes)}, parser("", self._field, (), is_query=True)

        def judge(row: int, value: Any) -> dict[str, Any]:
            try:
                return {"confidence": float(chances[row, places[stored(value)]])}
            except (KeyError, ValueError):
                return {"confidence": 0.0}

        return judge

    def _numbers(
        self, usual: _Block, nearness: certainty.Nearness, coverage: float
    ) -> Callable[[int, Any], dict[str, Any]]:
        """Return the function that gives the confidence and the interval of a number for one of these queries."""
        assert usual.estimates
        learned, solved = self._model.certainty, self._answers[:-1][self._is_solved]
        scales = certainty.error_scales(learned, usual.values, usual.estimates.scatter, nearness)
        known, widths = certainty.familiarity(learned, nearness), scales * certainty.error_within(learned, coverage)
        near, least = reuse.NEAR * (solved.std() if len(solved) else 0), 0 if solved.min(initial=0) >= 0 else -np.inf

        def judge(row: int, value: Any) -> dict[str, Any]:
            if not _is_number(value):
                return {"confidence": 0.0}
            middle, value = float(usual.values[row]), float(value)
            chance = certainty.chance_between(
                learned, *((value - middle + side * (near + 1e-9)) / scales[row] for side in (-1, 1))
            )
            low, high = min(max(middle - widths[row], least), value), max(middle + widths[row], value)
            return {"confidence": float(chance * known[row]), "low": float(low), "high": float(high)}

        return judge


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__") and not is_blank(value)


def _with_value(solution: Solution, value: Any) -> Solution:
    """Return a solution with the user's own value, which is one more line of its grid."""
    if not (solution.grid and _is_number(value)):
        return replace(solution, value=value, grid=[])
    step = float(value) - solution.value
    grid = [
        replace(own, adjustments=own.adjustments | {"adapt": step}, adjusted=own.adjusted + step)
        for own in solution.grid
    ]
    return replace(solution, value=value, grid=grid)


def _blocks(queries: Queries) -> Iterator[Queries]:
    return (queries.take(range(at, min(at + _AT_ONCE, queries.count))) for at in range(0, queries.count, _AT_ONCE))
