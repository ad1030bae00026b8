"""Ordered sequences of symbols or numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Hamming, LCSseq, Levenshtein

from cbr.errors import SchemaError
from cbr.similarity.measure import Basis, Measure, PairFunction

_SCORERS = {"steps": Levenshtein, "common_steps": LCSseq, "in_place": Hamming}
NAMES = (*_SCORERS, "warping")


def sequence_measure(name: str, values: Sequence[Any], basis: Basis) -> Measure:
    """Make a measure of sequences."""
    if name in _SCORERS:
        key, score = basis.field.symbol_key(), _SCORERS[name].normalized_similarity
        return PairFunction(lambda *pair: score(*([key(step) for step in own.split(";")] for own in pair)), values)
    span = basis.field.range or basis.statistic("span", lambda: np.ptp(_numbers(";".join(basis.values) or "0")) or 1)
    return PairFunction(lambda query, case: max(0, 1 - _warped(_numbers(query), _numbers(case)) / span), values)


def _numbers(text: str) -> np.ndarray:
    try:
        return np.array(text.split(";"), dtype=float)
    except ValueError as error:
        raise SchemaError(f"The measure 'warping' needs sequences of numbers: {error}.") from None


def _warped(one: np.ndarray, other: np.ndarray) -> float:
    """Return the mean difference of two series under dynamic time warping."""
    least = np.append(0, np.full(len(other), np.inf))
    for gaps in np.abs(one[:, None] - other):
        # A row's running sums turn the steps along it into one running minimum.
        sums = np.cumsum(gaps)
        entered = np.minimum(least[:-1], least[1:]) + gaps
        least = np.append(np.inf, sums + np.minimum.accumulate(entered - sums))
    return float(least[-1]) / max(len(one), len(other))
