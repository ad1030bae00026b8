"""Learning from labelled queries, each of which names its right cases or none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.learning import choice
from cbr.learning.model import Model
from cbr.records.match import evidence
from cbr.records.weights import Coefficients, named
from cbr.retrieval import Index, weighted_terms
from cbr.schema import Queries

_CANDIDATES = 40
# The second round fits on the candidates that the first round's weights find.
_ROUNDS = 2
_START_SHARPNESS = 20
_STIFFNESS = 0.1


@dataclass(frozen=True)
class Labelled:
    """Queries, each with the positions of its right cases in `truths`."""

    queries: Queries
    truths: Sequence[Sequence[int]]

    def take(self, rows: Sequence[int] | np.ndarray) -> "Labelled":
        """Return the queries at these rows."""
        return Labelled(self.queries.take(rows), [self.truths[row] for row in rows])

    def right(self, positions: np.ndarray) -> np.ndarray:
        """Mark the right cases in a row of positions per query."""
        return np.array([np.isin(row, truth) for row, truth in zip(positions, self.truths, strict=True)])


def learn_from_labels(index: Index, labelled: Labelled, source: str) -> Model:
    """Return the weights and the confidence that labelled queries teach."""
    coefficients = Coefficients(index)
    model = Model()
    for _ in range(_ROUNDS):
        positions = _training_candidates(index, model, labelled)
        fitted = _fit_coefficients(index, coefficients, labelled, positions)
        model, _ = coefficients.model(fitted, source)

    terms = weighted_terms(model.applied(index.schema))
    nearest = index.search(labelled.queries, terms, evidence.RIVALS)
    calibration = evidence.calibrate(index, model, labelled.queries, nearest, labelled.right(nearest.positions))
    return model.but(calibration=calibration)


def _training_candidates(index: Index, model: Model, labelled: Labelled) -> np.ndarray:
    """Return the positions of each query's nearest cases. If no right case is among them, one replaces the last."""
    terms = weighted_terms(model.applied(index.schema))
    positions = index.search(labelled.queries, terms, _CANDIDATES).positions
    for row, truth in zip(positions, labelled.truths, strict=True):
        if truth and not np.isin(row, truth).any():
            row[-1] = truth[0]
    return positions


def _fit_coefficients(
    index: Index, coefficients: Coefficients, labelled: Labelled, positions: np.ndarray
) -> np.ndarray:
    """Return the coefficients that make the right cases win against their rivals and "none"."""
    queries = labelled.queries
    case_prior = coefficients.start(_START_SHARPNESS)
    case_width = len(case_prior)

    # "None" has features of its own: a 1, and a flag for each field that the query names.
    is_named = [named(queries, name) for name in index.schema.compared]
    none_features = np.column_stack([np.ones(queries.count), *is_named])
    none_prior = np.append(_START_SHARPNESS / 2, np.zeros(len(is_named)))
    prior = np.append(case_prior, none_prior)
    lowest = np.append(np.zeros(case_width), np.full(len(none_prior), -np.inf))

    # Each query's first option is "none", and its cases follow.
    features = np.zeros((queries.count, 1 + positions.shape[1], len(prior)))
    features[:, 0, case_width:] = none_features
    features[:, 1:, :case_width] = coefficients.features(queries, positions)
    is_offered = np.column_stack([np.ones(queries.count, dtype=bool), positions >= 0])
    is_right_case = labelled.right(positions)
    is_right = np.column_stack([~is_right_case.any(axis=1), is_right_case])

    examples = choice.Choices.from_grid(features, is_offered, is_right)
    return choice.fit(examples, prior, _STIFFNESS, lowest)[:case_width]
