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
    """Return `1 - distance / span`, and at least 0. It works in place, as the arrays are large."""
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
    spans_apart = np.abs(case - query) / span
    denominator = 1 + np.exp(steepness * (spans_apart - 1))
    # This numerator gives equal values a similarity of 1.
    numerator = 1 + np.exp(-steepness)
    return np.nan_to_num(numerator / denominator)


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
        self._name = name
        self._field = basis.field
        self._positions = positions(basis.field, values)
        self._span = basis.field.range or _default_span(name, basis)

    def scores(self, queries: Sequence[Any], codes: Codes = None) -> np.ndarray:
        curve = CURVES[self._name]
        if self._name == "sigmoid" and self._field.steepness:
            curve = partial(_sigmoid, steepness=self._field.steepness)
        query_positions = positions(self._field, queries)[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            return curve(query_positions, picked(self._positions, codes), self._span)


def _default_span(measure_name: str, basis: Basis) -> float:
    field = basis.field
    known_values = field.values if field.type == "ordered" else basis.values
    spread = basis.statistic("span", lambda: _spread(positions(field, known_values)))
    return spread / 10 if measure_name in _LOCAL else spread


def _spread(values: np.ndarray) -> float:
    """Return the distance from the least value to the greatest, or 1 if there is none."""
    if not len(values):
        return 1.0
    return float(values.max()) - float(values.min()) or 1.0


class GreatCircle(Measure):
    """Compares points by distance.

    Falls to 0 at `range` kilometres: by default, about the width of the area that the cases cover.
    """

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._points = _on_globe(values)
        self._span = basis.field.range or basis.statistic("span", lambda: _width(_on_globe(basis.values)))

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        chords = _on_globe(queries)[:, None] - picked(self._points, codes)
        return _falling(_kilometres(chords), self._span)


def _on_globe(points: Sequence[str]) -> np.ndarray:
    """Return texts such as `48.2,16.4` as x, y and z on a sphere of radius 1."""
    degrees = np.array([point.split(",") for point in points], dtype=float).reshape(-1, 2)
    latitude, longitude = np.radians(degrees).T
    x = np.cos(latitude) * np.cos(longitude)
    y = np.cos(latitude) * np.sin(longitude)
    z = np.sin(latitude)
    return np.stack([x, y, z], axis=1)


def _kilometres(chords: np.ndarray) -> np.ndarray:
    """Return the distance along the surface that each straight line through the sphere spans."""
    half_lengths = np.linalg.norm(chords, axis=-1) / 2
    return 2 * _EARTH_KM * np.arcsin(np.minimum(half_lengths, 1))


def _width(points: np.ndarray) -> float:
    """Return the kilometres across the box around some points, or 1 if it has no size."""
    if not len(points):
        return 1.0
    diagonal = np.ptp(points, axis=0)
    return float(_kilometres(diagonal)) or 1.0
