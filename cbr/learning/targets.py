"""Learning from a target column: leave one case out, and the right cases are those with the same solution."""

from collections.abc import Callable

import numpy as np
import polars as pl

from cbr.errors import InputError, unknown
from cbr.learning import choice, influence
from cbr.learning.model import Blend, Model
from cbr.learning.weights import Coefficients, as_queries
from cbr.retrieval import Found, Index, weighted_terms
from cbr.schema import Queries, Schema

_MOST_QUERIES = 1500
_MOST_CELLS = 12_000_000
_FEWEST_SOLVED = 3
_START_SHARPNESS = 30
_STIFFNESS = 0.5
_SHARPNESS_STEPS = (0, 0.125, 0.25, 0.5, 1, 2)
_REGRESSION_STIFFNESSES = (0.3, 3, 30)
_STRETCHES = (0, 0.25, 4)


def solutions(index: Index) -> pl.Series:
    """Return the cases' values of the target."""
    if index.schema.target is None:
        raise InputError("This case base has no target. Import it with --target COLUMN, or set `target` in its schema.")
    return index.series(index.schema.target)


def require_learnable(index: Index) -> None:
    """Refuse a target that nothing can be learned from."""
    known = solutions(index).drop_nulls()
    if known.n_unique() < 2:
        held = (
            f"the same value, {known[0]!r}, in every row from 1 to {index.cases.height}" if len(known) else "no values"
        )
        raise InputError(f"The target column {index.schema.target!r} has {held}, so there is nothing to predict.")


def left_out(
    index: Index, schema: Schema, positions: np.ndarray, queries: Queries, k: int, among: np.ndarray | None = None
) -> Found:
    """The nearest solved cases of stored cases, each without itself."""
    allowed = solutions(index).is_not_null().to_numpy() if among is None else among
    found = index.search(queries, weighted_terms(schema), k + 1, allowed)
    order = np.argsort(found.positions == positions[:, None], axis=1, kind="stable")[:, :-1]
    return Found(np.take_along_axis(found.positions, order, 1), np.take_along_axis(found.similarities, order, 1))


class _Trial:
    """A sample of the solved cases, to be solved from the others."""

    def __init__(self, index: Index, width: int) -> None:
        self.index, target = index, solutions(index)
        solved = np.flatnonzero(target.is_not_null().to_numpy())
        count = min(_MOST_QUERIES, max(300, _MOST_CELLS // (influence.NEIGHBOURS * width)))
        self.positions = np.sort(np.random.default_rng(0).permutation(solved)[:count])
        self.queries = as_queries(index, self.positions)
        self.is_number = index.schema.predicts_number
        self.answers = (target if self.is_number else target.rank("dense") - 1).fill_null(0).to_numpy()

    def neighbours(self, model: Model) -> Found:
        return left_out(
            self.index, model.applied(self.index.schema), self.positions, self.queries, influence.NEIGHBOURS
        )

    def right(self, found: Found) -> np.ndarray:
        theirs, own = self.answers[found.positions], self.answers[self.positions, None]
        if not self.is_number:
            return theirs == own
        return np.exp(-np.minimum(np.abs(theirs - own) / (0.25 * own.std() or 1), 10))

    def errors(self, found: Found, weights: np.ndarray) -> np.ndarray:
        """A row per query: how far off the number is, or each class's share."""
        theirs, own = self.answers[found.positions], self.answers[self.positions]
        if self.is_number:
            return ((weights * theirs).sum(axis=1) - own)[:, None]
        classes = int(self.answers.max()) + 1
        return influence.tally(theirs, weights, classes) - (own[:, None] == np.arange(classes))

    def loss(self, errors: np.ndarray) -> float:
        return float(np.abs(errors).sum() if self.is_number else (errors**2).sum())


def learn_from_target(index: Index) -> Model:
    """Return the weights under which each case's neighbours predict it best."""
    if solutions(index).count() < _FEWEST_SOLVED:
        return Model()
    coefficients = Coefficients(index)
    prior = coefficients.start(_START_SHARPNESS)
    trial, model, sharpness = _Trial(index, len(prior)), Model(), float(_START_SHARPNESS)
    # The second round sees the neighbours that the learned weights bring up.
    for _ in range(2):
        found = trial.neighbours(model)
        features = coefficients.features(trial.queries, found.positions)
        choices = choice.Choices.from_grid(features, found.positions >= 0, trial.right(found))
        fitted = choice.fit(choices, prior, _STIFFNESS, steps=30)
        model, sharpness = coefficients.model(fitted, "leaving one case out")
    return model.but(blends=_best_blends(trial, model, sharpness))


def stretch_axes(index: Index) -> Model:
    """Stretch or shrink one field at a time, and keep each step that lowers the leave-one-out error."""
    if solutions(index).count() < _FEWEST_SOLVED:
        return Model()
    coefficients = Coefficients(index)
    weights = coefficients.start(_START_SHARPNESS)
    trial = _Trial(index, len(weights))
    found = trial.neighbours(Model())
    features = coefficients.features(trial.queries, found.positions)
    owners = np.array([*(term.field for term in coefficients.free), *coefficients.gappy, ""])

    def error(candidate: np.ndarray) -> float:
        return trial.loss(trial.errors(found, influence.closeness(Found(found.positions, features @ candidate), 1)))

    for name in list(dict.fromkeys(owners[:-1])) * 2:
        weights = min((np.where(owners == name, weights * factor, weights) for factor in (1, *_STRETCHES)), key=error)
    model, sharpness = coefficients.model(weights, "stretching axes")
    return model.but(blends=_best_blends(trial, model, sharpness))


def _best_blends(trial: _Trial, model: Model, sharpness: float) -> tuple[Blend, ...]:
    """Add, a few times over, the way of weighing neighbours that most lowers the error of the mean."""
    found = trial.neighbours(model)
    if not found.positions.size:
        return model.blends
    gaps = influence.differences(trial.index, trial.queries, found)
    errors = {}
    for step in _SHARPNESS_STEPS:
        near = influence.closeness(found, sharpness * step)
        ways = zip(_REGRESSION_STIFFNESSES, influence.adapted(near, gaps, _REGRESSION_STIFFNESSES), strict=True)
        for stiffness, weights in [(None, near), *ways]:
            errors[sharpness * step, stiffness] = trial.errors(found, weights)
    chosen: list[tuple[float, float | None]] = []
    for _ in range(4):
        so_far = sum(errors[way] for way in chosen)
        chosen.append(min(errors, key=lambda way: trial.loss(so_far + errors[way])))  # noqa: B023
    return tuple(Blend(share=chosen.count(way), sharpness=way[0], stiffness=way[1]) for way in dict.fromkeys(chosen))


def learner(weights: str) -> Callable[[Index], Model]:
    """Return the way to learn from a target that has this name."""
    learners = {"learned": learn_from_target, "stretched": stretch_axes, "equal": lambda index: Model()}
    if weights not in learners:
        raise InputError(unknown("choice of weights", weights, learners))
    return learners[weights]
