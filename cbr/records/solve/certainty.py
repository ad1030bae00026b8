"""How far to trust a solution: a class's chance and a number's error, from cases that were held out."""

from typing import NamedTuple

import numpy as np

from cbr.learning import choice
from cbr.learning.model import Certainty

# The quantiles at which held-out errors are kept. No error is ever certain, so the last stands for 99.9%.
_LEVELS = np.linspace(0, 1, 201)
_HIGHEST_LEVEL = 0.999
# With nothing learned, an error is taken to fall off as the neighbours' own scatter does.
_USUAL_ERRORS = tuple(-1.3 * np.log(1 - _LEVELS * _HIGHEST_LEVEL))
# One for each column of `_evidence`. The prior takes the winner's share of the vote at face value.
_PRIOR = np.array([1.0, 0, 0, 0, 0])
_STIFFNESS = np.array([3, 3, 1, 1, 0.5])
# More votes, or a nearer case, never make a class less sure. Only the constant may be negative.
_LOWEST = np.array([0, 0, 0, 0, -np.inf])
# Keeps the odds of a unanimous vote finite.
_VOTE_SMOOTHING = 0.003
# Puts similarities on about the scale of the log odds.
_USUAL_SIMILARITY = 0.8
_SIMILARITY_SCALE = 5
# The least range of similarity over which familiarity falls from 1 to 0.
_LEAST_WIDTH = 0.15
# An unfamiliar query's error is at most four times as wide.
_LEAST_FAMILIARITY = 0.25
# Even where the neighbours agree, an error's scale is this share of a typical one.
_USUAL_ERROR_SHARE = 0.3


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
    winner_votes = votes.max(axis=1)
    winner_chance = winner_votes
    if certainty.classes:
        odds_against = np.exp(-_evidence(votes, nearness) @ certainty.classes)
        winner_chance = 1 / (1 + odds_against)
    chance_per_vote = (1 - winner_chance) / np.maximum(1 - winner_votes, 1e-9)
    chances = np.minimum(votes * chance_per_vote[:, None], winner_chance[:, None])
    winners = votes.round(12).argmax(axis=1)
    chances[np.arange(len(votes)), winners] = winner_chance
    return chances * familiarity(certainty, nearness)[:, None]


def error_scales(certainty: Certainty, values: np.ndarray, scatter: np.ndarray, nearness: Nearness) -> np.ndarray:
    """Return the size of each number's likely error. `scatter` is how far its adjusted cases disagree."""
    unit = np.abs(values) if certainty.is_relative else 1
    scale = scatter + certainty.usual_error * unit + 1e-12
    return scale / np.maximum(familiarity(certainty, nearness), _LEAST_FAMILIARITY)


def error_within(certainty: Certainty, coverage: float) -> float:
    """Return the error, in units of its scale, that this share of answers stays within."""
    return float(np.interp(coverage, _LEVELS, certainty.errors or _USUAL_ERRORS))


def chance_between(certainty: Certainty, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return the chance that the error, in units of its scale, lies between two bounds. Either sign is as likely."""
    errors = certainty.errors or _USUAL_ERRORS

    def signed_share_within(bound: np.ndarray) -> np.ndarray:
        return np.sign(bound) * np.interp(np.abs(bound), errors, _LEVELS * _HIGHEST_LEVEL)

    return (signed_share_within(high) - signed_share_within(low)) / 2


def for_classes(votes: np.ndarray, is_right: np.ndarray, nearness: Nearness) -> Certainty:
    """Fit the chance that a vote's winner is right: a logistic regression, as a choice of "right" or "wrong"."""
    evidence = _evidence(votes, nearness)
    features = np.stack([evidence, np.zeros_like(evidence)], axis=1)
    offered = np.ones((len(votes), 2), bool)
    examples = choice.Choices.from_grid(features, offered, np.column_stack([is_right, ~is_right]))
    coefficients = choice.fit(examples, _PRIOR, _STIFFNESS, _LOWEST)
    return Certainty(classes=tuple(coefficients.tolist()), nearness=_familiar_range(nearness))


def for_numbers(
    values: np.ndarray, truth: np.ndarray, scatter: np.ndarray, nearness: Nearness, is_relative: bool
) -> Certainty:
    """Keep the quantiles of the held-out errors, each error in units of its own scale."""
    errors = np.abs(values - truth)
    unit = np.maximum(np.abs(values), 1e-12) if is_relative else 1
    typical_error = max(np.median(scatter / unit), np.mean(errors / unit))
    certainty = Certainty(
        usual_error=float(_USUAL_ERROR_SHARE * typical_error),
        is_relative=is_relative,
        nearness=_familiar_range(nearness),
    )
    scaled_errors = errors / error_scales(certainty, values, scatter, nearness)
    # Of n errors, the next may well be the largest.
    levels = np.minimum(_LEVELS * (len(errors) + 1) / len(errors), 1)
    # Interpolation needs quantiles that rise strictly.
    quantiles = np.quantile(scaled_errors, levels) + _LEVELS * 1e-9
    return certainty.model_copy(update={"errors": tuple(quantiles.tolist())})


def _familiar_range(nearness: Nearness) -> tuple[float, float]:
    """Return the similarities at which familiarity is 0 and 1. It is 1 for 99% of the held-out cases."""
    near, median = np.quantile(nearness.plain, [0.01, 0.5]).tolist()
    width = max(median - near, _LEAST_WIDTH)
    return max(near - width, near / 2), near


def _evidence(votes: np.ndarray, nearness: Nearness) -> np.ndarray:
    """Return a row per query: the winner's log odds against all others and the runner-up, both nearnesses, and 1."""
    # With a single class, the runner-up has no votes.
    padded = np.column_stack([np.zeros(len(votes)), votes])
    ranked = np.sort(padded, axis=1)
    winner = ranked[:, -1]
    runner_up = ranked[:, -2]
    return np.column_stack(
        [
            _log_odds(winner, 1 - winner),
            _log_odds(winner, runner_up),
            _SIMILARITY_SCALE * (nearness.learned - _USUAL_SIMILARITY),
            _SIMILARITY_SCALE * (nearness.plain - _USUAL_SIMILARITY),
            np.ones(len(votes)),
        ]
    )


def _log_odds(votes_for: np.ndarray, votes_against: np.ndarray) -> np.ndarray:
    return np.log((votes_for + _VOTE_SMOOTHING) / (votes_against + _VOTE_SMOOTHING))
