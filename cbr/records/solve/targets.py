"""Learning from a target column: leave one case out, and the right cases are those with the same solution."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cbr.errors import InputError, unknown
from cbr.learning import choice
from cbr.learning.model import Blend, Model, Rates
from cbr.records.solve import adaptation, certainty, influence, rates
from cbr.records.weights import Coefficients, as_held_out, taught_texts
from cbr.retrieval import Found, Index, Term, weighted_terms
from cbr.schema import Queries, Schema
from cbr.similarity.predicting import fold_of

_MOST_QUERIES = 1500
_MOST_CELLS = 12_000_000
_FEWEST_SOLVED, _NEAREST = 3, 10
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
        order = np.random.default_rng(0).permutation(solved)
        for name in taught_texts(index.schema)[:1]:
            # Each fold of texts that is held out costs a fit, so the sample comes from as few as it can.
            order = order[np.argsort([fold_of(text or "") for text in index.series(name).gather(order)], kind="stable")]
        self.positions, self._solved = np.sort(order[:count]), solved
        self.queries = as_held_out(index, self.positions)
        self.is_number = index.schema.predicts_number
        self.answers = (target if self.is_number else target.rank("dense") - 1).fill_null(0).to_numpy()

    def neighbours(self, model: Model) -> Found:
        return left_out(
            self.index, model.applied(self.index.schema), self.positions, self.queries, influence.NEIGHBOURS
        )

    @cached_property
    def rates(self) -> tuple[Rates, list[Rates]]:
        return rates.fit(self.index, self._solved)

    def rated(self, found: Found) -> np.ndarray:
        """Return the adjustments of each query's neighbours, by rates that have not seen the query."""
        steps = np.zeros((*found.positions.shape, len(self.index.schema.compared)))
        for fold, learned in enumerate(self.rates[1]):
            if len(rows := np.flatnonzero(self.positions % rates.FOLDS == fold)):
                own = Found(found.positions[rows], found.similarities[rows])
                steps[rows] = adaptation.by_rates(
                    self.index, self.queries.take(rows), own, self.answers[own.positions], learned
                )
        return steps

    def right(self, found: Found) -> np.ndarray:
        theirs, own = self.answers[found.positions], self.answers[self.positions, None]
        if not self.is_number:
            return theirs == own
        return np.exp(-np.minimum(np.abs(theirs - own) / (0.25 * own.std() or 1), 10))

    def errors(self, found: Found, weights: np.ndarray, added: np.ndarray | float = 0) -> np.ndarray:
        """A row per query: how far off the number is, with `added` to each neighbour's, or each class's share."""
        theirs, own = self.answers[found.positions], self.answers[self.positions]
        if self.is_number:
            return ((weights * (theirs + added)).sum(axis=1) - own)[:, None]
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
    return _with_reuse(trial, model, sharpness)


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
    return _with_reuse(trial, model, sharpness)


def _with_reuse(trial: _Trial, model: Model, sharpness: float) -> Model:
    """Add to the weights how the neighbours are combined, and how far the result can be trusted."""
    found, index, queries = trial.neighbours(model), trial.index, trial.queries
    if not (found.positions >= 0).any():
        return model
    rated = trial.rated(found) if trial.is_number else None
    blends = _best_blends(trial, found, sharpness, rated)
    theirs, truth = trial.answers[found.positions], trial.answers[trial.positions]
    has_cases = found.positions[:, 0] >= 0
    near = nearness(index, queries, weighted_terms(model.applied(index.schema)), found)
    near = certainty.Nearness(*(own[has_cases] for own in near))
    if not trial.is_number:
        votes = influence.tally(
            theirs, influence.influences(index, queries, found, blends), int(trial.answers.max()) + 1
        )
        is_right = votes.argmax(axis=1) == truth
        return model.but(blends=blends, certainty=certainty.for_classes(votes[has_cases], is_right[has_cases], near))
    own, learned = adaptation.estimates(index, queries, found, theirs, blends, rated), trial.rates[0]
    trust = certainty.for_numbers(
        own.values[has_cases], truth[has_cases], own.scatter[has_cases], near, learned.is_relative
    )
    return model.but(blends=blends, certainty=trust, rates=learned if any(b.by_rates for b in blends) else Rates())


def nearness(index: Index, queries: Queries, terms: Sequence[Term], found: Found) -> certainty.Nearness:
    """Return how similar each query's nearest case is. For the plain figure, a field's other measures count alike."""
    plain: list[Term] = []
    for name, field in index.schema.compared.items():
        weight = sum(term.weight for term in terms if term.field == name)
        measures = [own for own in field.shares if own != "value_difference"] or list(field.shares)
        plain += [Term(name, measure, weight / len(measures), 0.5) for measure in measures]
    scores, weights = index.term_scores(queries, plain, found.positions[:, :_NEAREST]), [term.weight for term in plain]
    means = (np.nan_to_num(scores) @ weights) / np.maximum(~np.isnan(scores) @ weights, 1e-300)
    return certainty.Nearness(found.similarities[:, 0].clip(0), means.max(axis=1))


def _best_blends(trial: _Trial, found: Found, sharpness: float, rated: np.ndarray | None) -> tuple[Blend, ...]:
    """Add, a few times over, the way of weighing neighbours that most lowers the error of the mean."""
    gaps, errors = influence.differences(trial.index, trial.queries, found), {}
    added = {False: np.zeros(1)} | ({} if rated is None else {True: rated.sum(axis=2)})
    for step in _SHARPNESS_STEPS:
        near = influence.closeness(found, sharpness * step)
        ways = zip(_REGRESSION_STIFFNESSES, influence.adapted(near, gaps, _REGRESSION_STIFFNESSES), strict=True)
        for stiffness, weights in [(None, near), *ways]:
            for by_rates, own in added.items():
                blend = Blend(sharpness=sharpness * step, stiffness=stiffness, by_rates=by_rates)
                errors[blend] = trial.errors(found, weights, own)
    chosen: list[Blend] = []
    for _ in range(4):
        so_far = sum(errors[way] for way in chosen)
        chosen.append(min(errors, key=lambda way: trial.loss(so_far + errors[way])))  # noqa: B023
    return tuple(way.model_copy(update={"share": chosen.count(way)}) for way in dict.fromkeys(chosen))


def for_all_targets(learn: Callable[[Index], Model], index: Index) -> Model:
    """Return the model of the first target, with those of any others."""
    return learn(index).but(others={name: learn(index.for_target(name)) for name in index.schema.other_targets})


def learner(weights: str) -> Callable[[Index], Model]:
    """Return the way to learn from a target that has this name."""
    learners = {"learned": learn_from_target, "stretched": stretch_axes, "equal": lambda index: Model()}
    if weights not in learners:
        raise InputError(unknown("choice of weights", weights, learners))
    return learners[weights]
