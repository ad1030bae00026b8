"""Ordered sequences of symbols or numbers."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Hamming, LCSseq, Levenshtein

from cbr.errors import SchemaError
from cbr.similarity.measure import Basis, Measure, PairFunction

_SCORERS = {"steps": Levenshtein, "common_steps": LCSseq, "in_place": Hamming}
NAMES = (*_SCORERS, "warping")


def sequence_measure(name: str, values: Sequence[str], basis: Basis) -> Measure:
    """Make a measure of sequences, which are stored as texts such as `cut;drill;paint`."""
    if name == "warping":
        return _warping_measure(values, basis)
    key_of_step = basis.field.symbol_key()
    scorer = _SCORERS[name].normalized_similarity

    def similarity(query: str, case: str) -> float:
        query_steps = [key_of_step(step) for step in query.split(";")]
        case_steps = [key_of_step(step) for step in case.split(";")]
        return scorer(query_steps, case_steps)

    return PairFunction(similarity, values)


def _warping_measure(values: Sequence[str], basis: Basis) -> Measure:
    def spread() -> float:
        all_numbers = _numbers(";".join(basis.values) or "0")
        return np.ptp(all_numbers) or 1

    span = basis.field.range or basis.statistic("span", spread)

    def similarity(query: str, case: str) -> float:
        difference = _warped(_numbers(query), _numbers(case))
        return max(0, 1 - difference / span)

    return PairFunction(similarity, values)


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
