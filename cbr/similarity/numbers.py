"""Numbers, dates, ordered symbols and points, by distance."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from cbr.schema import Field
from cbr.similarity.measure import Basis, Codes, Measure, picked

_EARTH_KM = 6371.0088
ON_A_LINE = ("number", "date", "ordered")
# These fall around `range`, which is by default a tenth of the cases' spread.
_LOCAL = ("threshold", "exponential", "sigmoid")
_STEEPNESS = 5


def positions(field: Field, values: Sequence[Any]) -> np.ndarray:
    """Values on a line: days for dates, ranks for ordered symbols. NaN where there is no place for one."""
    if field.type == "date":
        days = np.array([value and value[:10] for value in values], dtype="datetime64[D]")
        return np.where(np.isnat(days), np.nan, days.astype(float))
    if field.type == "ordered":
        ranks = {value: rank for rank, value in enumerate(field.values)}
        return np.array([ranks.get(value, np.nan) for value in values], dtype=float)
    return np.asarray(values, dtype=float)


def _falling(distance: np.ndarray, span: float) -> np.ndarray:
    distance /= -span
    distance += 1
    return np.fmax(distance, 0, out=distance)


def _linear(query: np.ndarray, case: np.ndarray, span: float) -> np.ndarray:
    difference = case - query
    return _falling(np.abs(difference, out=difference), span)


def _ratio(query: np.ndarray, case: np.ndarray, _: float) -> np.ndarray:
    larger = np.maximum(np.abs(query), np.abs(case))
    return _falling(np.abs(case - query) / np.where(larger > 0, larger, 1), 1)


def _sigmoid(query: np.ndarray, case: np.ndarray, span: float, steepness: float = _STEEPNESS) -> np.ndarray:
    return np.nan_to_num((1 + np.exp(-steepness)) / (1 + np.exp(steepness * (np.abs(case - query) / span - 1))))


CURVES: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "linear": _linear,
    "squared": lambda query, case, span: _falling(((case - query) / span) ** 2, 1),
    "at_most": lambda query, case, span: _falling(np.maximum(case - query, 0), span),
    "at_least": lambda query, case, span: _falling(np.maximum(query - case, 0), span),
    "ratio": _ratio,
    "threshold": lambda query, case, span: (np.abs(case - query) <= span * (1 + 1e-12)).astype(float),
    "exponential": lambda query, case, span: np.nan_to_num(np.exp(-np.abs(case - query) / span)),
    "sigmoid": _sigmoid,
}


class Scale(Measure):
    """Compares numbers, dates and ordered symbols by their distance on a line."""

    def __init__(self, name: str, values: Sequence[Any], basis: Basis) -> None:
        self._name, self._field = name, basis.field
        self._values = positions(basis.field, values)
        known = basis.field.values if basis.field.type == "ordered" else basis.values
        self._span = basis.field.range or basis.statistic("span", lambda: _span(positions(basis.field, known))) / (
            10 if name in _LOCAL else 1
        )

    def scores(self, queries: Sequence[Any], codes: Codes = None) -> np.ndarray:
        is_steep = self._name == "sigmoid" and self._field.steepness
        curve = partial(_sigmoid, steepness=self._field.steepness or 0) if is_steep else CURVES[self._name]
        with np.errstate(over="ignore", invalid="ignore"):
            return curve(positions(self._field, queries)[:, None], picked(self._values, codes), self._span)


def _span(values: np.ndarray) -> float:
    return (float(values.max()) - float(values.min()) if len(values) else 0.0) or 1.0


class GreatCircle(Measure):
    """Compares points by distance.

    Falls to 0 at `range` kilometres: by default, about the width of the area that the cases cover.
    """

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._points = _on_globe(values)
        self._span = basis.field.range or basis.statistic("span", lambda: _width(_on_globe(basis.values)))

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        return _falling(_kilometres(_on_globe(queries)[:, None] - picked(self._points, codes)), self._span)


def _on_globe(points: Sequence[str]) -> np.ndarray:
    latitude, longitude = np.radians(np.array([point.split(",") for point in points], dtype=float).reshape(-1, 2)).T
    return np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], 1)


def _kilometres(chords: np.ndarray) -> np.ndarray:
    return 2 * _EARTH_KM * np.arcsin(np.minimum(np.linalg.norm(chords, axis=-1) / 2, 1))


def _width(points: np.ndarray) -> float:
    return (float(_kilometres(np.ptp(points, axis=0))) if len(points) else 0.0) or 1.0
