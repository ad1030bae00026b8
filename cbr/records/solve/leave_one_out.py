"""Solving stored cases from the others, to see how well a model does."""

import copy
from functools import cached_property

import numpy as np

from cbr.learning.model import Model, Rates
from cbr.records.solve import adaptation, influence, rates
from cbr.records.solve.solved_cases import solutions, solved_cases
from cbr.records.weights import as_held_out, supervised_texts
from cbr.retrieval import Found, Index, weighted_terms
from cbr.schema import Queries, Schema
from cbr.similarity.predicting import fold_of

_FEWEST_QUERIES = 300
_MOST_QUERIES = 1500
_QUERIES_FOR_ERRORS = 1000
# Bounds the features: queries times neighbours times coefficients.
_MOST_CELLS = 12_000_000
# A neighbour whose number is off by this many standard deviations is right by 1/e.
_TOLERANCE = 0.25
_MOST_TOLERANCES = 10


def left_out(
    index: Index, schema: Schema, positions: np.ndarray, queries: Queries, k: int, among: np.ndarray | None = None
) -> Found:
    """Return the k nearest cases of the stored cases at `positions`, each without itself.

    `among` marks the cases to search, by default the solved ones without their copies.
    """
    solved = solved_cases(index)
    allowed = solved.is_voter if among is None else among
    hits = index.search(queries, weighted_terms(schema), k + 1, allowed, solved.tie_keys)
    is_itself = hits.positions == positions[:, None]
    # A case itself goes last, and the last is dropped.
    kept = np.argsort(is_itself, axis=1, kind="stable")[:, :-1]
    return Found(np.take_along_axis(hits.positions, kept, 1), np.take_along_axis(hits.similarities, kept, 1))


class Trial:
    """A sample of the solved cases, to be solved from the others.

    Attributes:
        positions: the sample's positions.
        queries: the sample as queries.
        answers: the solution of every case by position, as a class number, or as a number that is not wild.
        truth: the sample's own answers.
    """

    def __init__(self, index: Index, coefficient_count: int) -> None:
        target = solutions(index)
        self.index = index
        self.is_number = index.schema.predicts_number
        self._solved = solved_cases(index).in_fixed_order()
        self.positions = _sample(index, self._solved, coefficient_count)
        self.queries = as_held_out(index, self.positions)
        answers = target if self.is_number else target.rank("dense") - 1
        self.answers = answers.fill_null(0).to_numpy()
        if self.is_number:
            self.answers = self.answers.clip(*solved_cases(index).scale.tame)
        self.truth = self.answers[self.positions]

    def widened(self) -> "Trial":
        """Return a trial of enough cases to show the tail of the errors, with those first that this one lacks."""
        if len(self.positions) >= min(_QUERIES_FOR_ERRORS, len(self._solved)):
            return self
        wider = copy.copy(self)
        untried = self._solved[~np.isin(self._solved, self.positions)]
        wider.positions = np.concatenate([untried, self.positions])[:_QUERIES_FOR_ERRORS]
        wider.queries = as_held_out(self.index, wider.positions)
        wider.truth = self.answers[wider.positions]
        return wider

    @property
    def class_count(self) -> int:
        """The number of classes, where the target is no number."""
        return int(self.answers.max()) + 1

    def neighbours(self, model: Model) -> Found:
        """Return each query's nearest other cases under a model."""
        schema = model.applied(self.index.schema)
        return left_out(self.index, schema, self.positions, self.queries, influence.NEIGHBOURS)

    @cached_property
    def rates(self) -> tuple[Rates, list[Rates]]:
        """The rates from all solved cases, and for each fold those from the other folds."""
        return rates.fit(self.index, self._solved)

    def rate_adjustments(self, neighbours: Found) -> np.ndarray:
        """Return the adjustments of each query's neighbours, by rates that have not seen the query."""
        adjustments = np.zeros((*neighbours.positions.shape, len(self.index.schema.compared)))
        _, rates_by_fold = self.rates
        place_in_order = np.zeros(len(self.answers), dtype=int)
        place_in_order[self._solved] = np.arange(len(self._solved))
        for fold, fold_rates in enumerate(rates_by_fold):
            rows = np.flatnonzero(place_in_order[self.positions] % rates.FOLDS == fold)
            if not len(rows):
                continue
            hits = Found(neighbours.positions[rows], neighbours.similarities[rows])
            answers = self.answers[hits.positions]
            adjustments[rows] = adaptation.by_rates(self.index, self.queries.take(rows), hits, answers, fold_rates)
        return adjustments

    def rightness(self, neighbours: Found) -> np.ndarray:
        """Say from 0 to 1 how right each neighbour's solution is for its query."""
        answers = self.answers[neighbours.positions]
        truth = self.truth[:, None]
        if not self.is_number:
            return answers == truth
        tolerance = _TOLERANCE * truth.std() or 1
        misses = np.abs(answers - truth) / tolerance
        return np.exp(-np.minimum(misses, _MOST_TOLERANCES))

    def errors(self, neighbours: Found, weights: np.ndarray, added: np.ndarray | float = 0) -> np.ndarray:
        """Return a row per query: how far off its number is, with `added` to each neighbour's, or each class's vote."""
        answers = self.answers[neighbours.positions]
        if self.is_number:
            predicted = (weights * (answers + added)).sum(axis=1)
            return (predicted - self.truth)[:, None]
        is_true_class = self.truth[:, None] == np.arange(self.class_count)
        return influence.tally(answers, weights, self.class_count) - is_true_class

    def loss(self, errors: np.ndarray) -> float:
        """Return the absolute error of numbers, or the Brier score of classes, summed over the queries."""
        losses = np.abs(errors) if self.is_number else errors**2
        return float(losses.sum())


def _sample(index: Index, shuffled: np.ndarray, coefficient_count: int) -> np.ndarray:
    """Return the first of the solved cases, as many as can be afforded."""
    affordable = _MOST_CELLS // (influence.NEIGHBOURS * coefficient_count)
    count = min(_MOST_QUERIES, max(_FEWEST_QUERIES, affordable))
    text_fields = supervised_texts(index.schema)
    if text_fields:
        # Each fold of texts that is held out costs a fit, so the sample comes from as few as it can.
        texts = index.series(text_fields[0]).gather(shuffled)
        folds = [fold_of(text or "") for text in texts]
        shuffled = shuffled[np.argsort(folds, kind="stable")]
    return shuffled[:count]
