"""The confidence of any proposed class or number, for a block of queries that were solved in the learned way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import SupportsFloat, TypeGuard

import numpy as np

from cbr.cycle.solution import Solution
from cbr.learning.model import Certainty
from cbr.records.solve import adaptation, certainty
from cbr.records.solve.scale import Scale
from cbr.schema.fields import Field, Tolerance, read_tolerance
from cbr.schema.parsers import parser
from cbr.schema.values import is_blank

# Keeps a target whose values are all equal from having no tolerance at all.
_LEAST_TOLERANCE = 1e-9


def is_number(value: object) -> TypeGuard[SupportsFloat]:
    """Say whether a value, such as the one that a caller's `adapt` returns, can stand as a number."""
    return hasattr(value, "__float__") and not is_blank(value)


class ClassConfidence:
    """Rates a class by its calibrated chance."""

    def __init__(
        self,
        learned: Certainty,
        votes: np.ndarray,
        nearness: certainty.Nearness,
        target: Field,
        classes: Sequence[object],
    ) -> None:
        self._chances = certainty.class_chances(learned, votes, nearness)
        self._column_of_class = {stored: column for column, stored in enumerate(classes)}
        self._as_stored = parser("", target, (), is_query=True)

    def chances(self, query: int) -> np.ndarray:
        """Return the chance of each class."""
        return self._chances[query]

    def rated(self, query: int, solution: Solution) -> Solution:
        """Return a query's solution with its confidence. A class that no case has gets 0."""
        try:
            column = self._column_of_class[self._as_stored(solution.value)]
        except (KeyError, ValueError):
            return solution
        return replace(solution, confidence=float(self._chances[query, column]))


class NumberConfidence:
    """Rates a number by the chance that the truth lies near it, and gives it a prediction interval."""

    def __init__(
        self,
        learned: Certainty,
        estimates: adaptation.Estimates,
        predictions: np.ndarray,
        nearness: certainty.Nearness,
        scale: Scale,
        coverage: float,
        tolerance: Tolerance | None,
    ) -> None:
        self._learned = learned
        self._predictions = predictions
        self._error_scales = certainty.error_scales(learned, predictions, estimates.scatter, nearness)
        self._familiarity = certainty.familiarity(learned, nearness)
        self._half_widths = self._error_scales * certainty.error_within(learned, coverage)
        self._scale = scale
        self._tolerance = tolerance

    def rated(self, query: int, solution: Solution) -> Solution:
        """Return a query's solution with its confidence, and with an interval that is widened to hold it."""
        if not is_number(solution.value):
            return solution
        value = float(solution.value)
        prediction = float(self._predictions[query])

        tolerance = self._tolerance_around(value) + _LEAST_TOLERANCE
        scale = self._error_scales[query]
        least_error = (value - prediction - tolerance) / scale
        greatest_error = (value - prediction + tolerance) / scale
        chance_of_near = certainty.chance_between(self._learned, least_error, greatest_error)
        confidence = chance_of_near * self._familiarity[query]

        least, greatest = self._scale.possible
        low = max(prediction - self._half_widths[query], least)
        high = min(prediction + self._half_widths[query], greatest)
        return replace(solution, confidence=float(confidence), low=float(min(low, value)), high=float(max(high, value)))

    def _tolerance_around(self, value: float) -> float:
        if self._tolerance is None:
            return self._scale.tolerance(value)
        amount, is_share = read_tolerance(self._tolerance)
        return amount * abs(value) if is_share else amount
