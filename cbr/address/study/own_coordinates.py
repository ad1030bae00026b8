"""Judging a typed file's own coordinates by its exact rows."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from cbr.address.importing.coordinates import CoordinateColumns
from cbr.address.locate.geometry import coordinate_fault, valid
from cbr.address.locate.own_points import OwnPoints
from cbr.address.match import statuses
from cbr.address.output.outcome import Outcome
from cbr.advice import advised, preceded
from cbr.earth import Point

_ROWS_JUDGED = 1_000
_FEWEST_EXACT_ROWS = 5
# A point agrees with a place as far off as nine in ten exact rows lie, and never less than across a building's lot.
_SHARE_NEAR = 0.9
_LEAST_NEAR_METRES = 50
_TIMES_NEAR = 3
# With too few exact rows to judge by, only a great distance counts against an answer.
_UNJUDGED_FAR_METRES = 1_000
# Coordinates that are further off than this say nothing about a street.
_USELESS_METRES = 5_000


def points_of(table: pl.DataFrame, columns: CoordinateColumns) -> list[Point | None]:
    """Return the point that each row gives of itself."""
    return [None if math.isnan(lon) else Point(lon, lat) for lon, lat in valid(columns.points(table)).tolist()]


def judge_coordinates(
    sample: pl.DataFrame, texts: pl.Series, columns: CoordinateColumns, answer: Callable[[list[str]], Sequence[Outcome]]
) -> tuple[OwnPoints | None, list[str]]:
    """Return how far a sample's coordinates can be trusted, and a note on that. `texts` are its typed addresses."""
    is_filled = sample[columns.lon].is_not_null()
    sample = sample.filter(is_filled).head(_ROWS_JUDGED)
    texts = texts.filter(is_filled).head(_ROWS_JUDGED)
    points = columns.points(sample)
    if coordinate_fault(points) and not coordinate_fault(points[:, ::-1]):
        columns = columns._replace(lon=columns.lat, lat=columns.lon)
        points = columns.points(sample)
    names = " and ".join(map(repr, dict.fromkeys((columns.lat, columns.lon))))
    if fault := coordinate_fault(points):
        return None, [preceded(f"The coordinates in {names} are not used: ", fault)]
    if not np.isfinite(points).any():
        return None, []

    distances = []
    for outcome, point in zip(answer(texts.fill_null("").to_list()), points_of(sample, columns), strict=True):
        if point and outcome.location and outcome.status == statuses.EXACT:
            distances.append(point.metres_to(outcome.location.point))
    if len(distances) < _FEWEST_EXACT_ROWS:
        near, far = _LEAST_NEAR_METRES, _UNJUDGED_FAR_METRES
        quality = "cannot be judged, as few rows are exact"
    else:
        usual = round(np.quantile(distances, _SHARE_NEAR, method="higher"))
        near = max(usual, _LEAST_NEAR_METRES)
        far = _TIMES_NEAR * near
        quality = f"lie within {usual:,} m for nine in ten exact rows"
    if near > _USELESS_METRES:
        note = f"The coordinates in {names} {quality}. That is too far off, so they change no answer."
        return OwnPoints(*columns, near=-math.inf, far=math.inf), [note]
    note = f"The coordinates in {names} {quality}. A repaired row over {far:,} m from its own goes to review."
    return OwnPoints(*columns, near, far), [advised(note, "own_coordinates")]
