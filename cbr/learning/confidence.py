"""From similarities to the chance that a case is the one meant, allowing for "none of these"."""

import numpy as np

from cbr.learning import choice
from cbr.learning.model import Calibration
from cbr.learning.weights import named
from cbr.retrieval import Found
from cbr.schema import Schema
from cbr.schema.rows import Queries

# The softmax runs over this many cases, whatever k the caller asks for.
RIVALS = 10
# Before anything is learned, "none" is as likely as a case of this similarity.
_NONE_SIMILARITY = 0.7


def _grid(schema: Schema, queries: Queries, found: Found) -> tuple[np.ndarray, np.ndarray]:
    """Features and offered options. Option 0 is "none", which gains from each field that the query names."""
    compared = schema.compared
    given = np.array([named(queries, name) for name in compared]).T
    weights = [field.weight for field in compared.values()]
    evidence = (given @ weights + schema.joined) / ((sum(weights) + schema.joined) or 1)
    offered = np.ones((queries.count, 1 + found.positions.shape[1]), dtype=bool)
    offered[:, 1:] = found.positions >= 0
    features = np.zeros((*offered.shape, 2 + len(weights)))
    features[:, 1:, 0] = np.where(offered[:, 1:], found.similarities - _NONE_SIMILARITY, 0) * evidence[:, None]
    features[:, 0, 1], features[:, 0, 2:] = 1, given
    return features, offered


def _coefficients(schema: Schema, calibration: Calibration) -> np.ndarray:
    by_field = [calibration.none_by_field.get(name, 0) for name in schema.compared]
    return np.array([calibration.sharpness, calibration.none, *by_field])


def _odds(features: np.ndarray, offered: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    logits = np.where(offered, features @ coefficients, -np.inf)
    return np.exp(logits - logits.max(axis=1, keepdims=True))


def _standing(odds: np.ndarray) -> np.ndarray:
    """The best case's log odds against all other options, and against "none" alone."""
    standing = np.ones((len(odds), 3))
    standing[:, 0], standing[:, 1] = odds[:, : RIVALS + 1].sum(axis=1) - odds[:, 1], odds[:, 0]
    standing[:, :2] = np.log((odds[:, 1:2] + 1e-12) / (standing[:, :2] + 1e-12))
    return standing


def confidences(schema: Schema, calibration: Calibration, queries: Queries, found: Found) -> np.ndarray:
    odds = _odds(*_grid(schema, queries, found), _coefficients(schema, calibration))
    # A close rival may be less of a threat than the softmax thinks, as where several cases are right.
    best = 1 / (1 + np.exp(-np.maximum(_standing(odds) @ calibration.best, -40)))
    return odds[:, 1:] * (best / (odds[:, 1] + 1e-300))[:, None]


def calibrate(schema: Schema, queries: Queries, found: Found, right: np.ndarray) -> Calibration:
    features, offered = _grid(schema, queries, found)
    choices = choice.Choices.from_grid(features, offered, np.column_stack([~right.any(axis=1), right]))
    prior = _coefficients(schema, Calibration())
    stiffness, lowest = np.full(len(prior), 0.3), np.full(len(prior), -np.inf)
    stiffness[:2], lowest[0] = (0.003, 0.03), 1
    fitted = choice.fit(choices, prior, stiffness, lowest)
    standing = _standing(_odds(features, offered, fitted))
    pairs = np.stack([np.zeros_like(standing), standing], axis=1)
    verdicts = choice.Choices.from_grid(pairs, offered[:, :2], np.column_stack([~right[:, 0], right[:, 0]]))
    best = tuple(choice.fit(verdicts, np.array(Calibration().best, dtype=float), 1, np.array([0, 0, -np.inf])))
    by_field = dict(zip(schema.compared, fitted[2:], strict=True))
    return Calibration(sharpness=fitted[0], none=fitted[1], none_by_field=by_field, best=best)
