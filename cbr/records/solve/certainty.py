"""How far to trust a solution: a class's chance and a number's error, from cases that were held out."""

from typing import NamedTuple

import numpy as np

from cbr.learning import choice
from cbr.learning.model import Certainty

_LEVELS = np.linspace(0, 1, 201)
# With nothing learned, an error is taken to fall off as the neighbours' own scatter does.
_USUAL_ERRORS = tuple(-1.3 * np.log(1 - _LEVELS * 0.999))
_PRIOR, _STIFFNESS = np.array([1.0, 0, 0, 0, 0]), np.array([3, 3, 1, 1, 0.5])
_LEAST_WIDTH = 0.15


class Nearness(NamedTuple):
    """Each query's similarity to its nearest case: by all measures, and by those that do not know the target."""

    learned: np.ndarray
    plain: np.ndarray


def familiarity(certainty: Certainty, nearness: Nearness) -> np.ndarray:
    """Return 1 for a query as near to a case as held-out cases were, falling to 0 for one far from all."""
    far, near = certainty.nearness
    return np.clip((nearness.plain - far) / max(near - far, 1e-9), 0, 1)


def class_chances(certainty: Certainty, votes: np.ndarray, nearness: Nearness) -> np.ndarray:
    """Return the chance of each class. The winner's is calibrated, and the others share the rest by their votes."""
    top = votes.max(axis=1)
    chance = 1 / (1 + np.exp(-_evidence(votes, nearness) @ certainty.classes)) if certainty.classes else top
    chances = votes * ((1 - chance) / np.maximum(1 - top, 1e-9))[:, None]
    chances = np.minimum(chances, chance[:, None])
    chances[np.arange(len(votes)), votes.round(12).argmax(axis=1)] = chance
    return chances * familiarity(certainty, nearness)[:, None]


def error_scales(certainty: Certainty, values: np.ndarray, scatter: np.ndarray, nearness: Nearness) -> np.ndarray:
    """Return the size of each number's likely error. `scatter` is how far its adjusted cases disagree."""
    usual = certainty.usual_error * (np.abs(values) if certainty.is_relative else 1)
    return (scatter + usual + 1e-12) / np.maximum(familiarity(certainty, nearness), 0.25)


def error_within(certainty: Certainty, coverage: float) -> float:
    """Return the error, in units of its scale, that this share of answers stays within."""
    return float(np.interp(coverage, _LEVELS, certainty.errors or _USUAL_ERRORS))


def chance_between(certainty: Certainty, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return the chance that the error, in units of its scale, lies between two bounds."""
    errors = certainty.errors or _USUAL_ERRORS
    below, above = (np.sign(bound) * np.interp(np.abs(bound), errors, _LEVELS * 0.999) for bound in (low, high))
    return (above - below) / 2


def for_classes(votes: np.ndarray, is_right: np.ndarray, nearness: Nearness) -> Certainty:
    """Fit the chance that a vote's winner is right."""
    evidence = _evidence(votes, nearness)
    features = np.stack([evidence, np.zeros_like(evidence)], axis=1)
    examples = choice.Choices.from_grid(
        features, np.ones((len(votes), 2), bool), np.column_stack([is_right, ~is_right])
    )
    # Nearer is never less sure.
    fitted = choice.fit(examples, _PRIOR, _STIFFNESS, np.array([0, 0, 0, 0, -np.inf]))
    return Certainty(classes=tuple(fitted.tolist()), nearness=_bounds(nearness))


def for_numbers(
    values: np.ndarray, truth: np.ndarray, scatter: np.ndarray, nearness: Nearness, is_relative: bool
) -> Certainty:
    """Keep the held-out errors, each in units of its own scale."""
    usual = np.median(scatter / (np.maximum(np.abs(values), 1e-12) if is_relative else 1))
    floor = np.mean(np.abs(values - truth) / (np.maximum(np.abs(values), 1e-12) if is_relative else 1))
    found = Certainty(usual_error=float(0.3 * max(usual, floor)), is_relative=is_relative, nearness=_bounds(nearness))
    errors = np.abs(values - truth) / error_scales(found, values, scatter, nearness)
    # Of n errors, the next may well be the largest.
    levels = np.minimum(_LEVELS * (len(errors) + 1) / len(errors), 1)
    return found.model_copy(update={"errors": tuple((np.quantile(errors, levels) + _LEVELS * 1e-9).tolist())})


def _bounds(nearness: Nearness) -> tuple[float, float]:
    near, usual = np.quantile(nearness.plain, [0.01, 0.5]).tolist()
    return max(near - max(usual - near, _LEAST_WIDTH), near / 2), near


def _evidence(votes: np.ndarray, nearness: Nearness) -> np.ndarray:
    second, top = np.sort(np.column_stack([np.zeros(len(votes)), votes]), axis=1)[:, -2:].T
    odds = [np.log((top + 0.003) / (other + 0.003)) for other in (1 - top, second)]
    return np.column_stack([*odds, 5 * (nearness.learned - 0.8), 5 * (nearness.plain - 0.8), np.ones(len(votes))])
