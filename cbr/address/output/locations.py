"""Each answer's place, where it is sure."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.match import statuses
from cbr.address.match.passes import Search
from cbr.address.output import formatting
from cbr.cycle.acceptance import Verdicts

_SURE = 0.95
# A seventh decimal of a degree is a centimetre.
DIGITS = 7
KINDS = [None, "point", "interpolated", "range"]


class Places(NamedTuple):
    """Each answer's longitude and latitude or NaN, its position in `KINDS`, and an interpolated one's neighbours."""

    points: np.ndarray
    kind: np.ndarray
    between: dict[int, str]


def listed_places(
    domain: Any, verdicts: Verdicts, status: np.ndarray, shown: np.ndarray, is_decided: np.ndarray
) -> Places:
    """Return the places of the answers on listed streets.

    `shown` is each answer's case, or the nearest one to a number that the list lacks.
    """
    locator, search, count = domain.locator, verdicts.candidates.details, len(status)
    points, kind, between = np.full((count, 2), np.nan), np.zeros(count, dtype=int), {}
    if locator.points.exist or locator.has_lines:
        is_unit_open = (status == statuses.AMBIGUOUS) | (status == statuses.UNKNOWN_UNIT)
        if is_unit_open.any():
            by_building = statuses.statuses(verdicts, search.is_street, domain.matcher.costs, by_building=True)
            is_unit_open &= by_building <= statuses.CORRECTED
        rows = np.where((status <= statuses.CORRECTED) | is_unit_open & ~is_decided, shown, -1)
        points = locator.points.of_rows(rows)
        kind[~np.isnan(points[:, 0])] = 1
        absent = _on_sure_streets(domain, verdicts, np.flatnonzero((status == statuses.UNKNOWN_NUMBER) & (shown >= 0)))
        first, doors = verdicts.candidates.first[absent], list(search.typed.doors)
        typed = [doors[door] for door in search.found.door[first].tolist()]
        if locator.points.exist and len(absent):
            points[absent], near = locator.points.between(
                search.found.segment[first], pl.Series(typed, dtype=pl.String)
            )
            is_placed = ~np.isnan(points[absent, 0])
            low, high = (formatting.written(domain.cases, own, formatting.door) for own in near[is_placed].T)
            kind[absent[is_placed]] = 2
            ends = zip(absent[is_placed].tolist(), low, high, strict=True)
            between = {at: f"at {one}" if one == other else f"between {one} and {other}" for at, one, other in ends}
        rows[absent] = shown[absent]
        if locator.has_lines and len(open_ := np.flatnonzero((rows >= 0) & (kind == 0))):
            numbers = domain.cases["number"].gather(rows.clip(0)).scatter(absent, pl.Series(typed, dtype=pl.String))
            points[open_] = locator.in_ranges(rows[open_], numbers.gather(open_))
            kind[open_] = 3 * ~np.isnan(points[open_, 0])
        points[kind > 1] = points[kind > 1].round(DIGITS)
    return Places(points, kind, between)


def _on_sure_streets(domain: Any, verdicts: Verdicts, absent: np.ndarray) -> np.ndarray:
    """Keep the unlisted numbers whose street is sure, and whose town is sure too where several have that street."""
    if not len(absent):
        return absent
    search: Search = verdicts.candidates.details
    index, first = domain.finder.index, verdicts.candidates.first[absent]
    segment, (places, which) = search.found.segment[first], search.places
    has_city = np.array([bool(place.city) for place in places], dtype=bool)[which[absent]]
    zips = search.extracted["zip"].to_numpy()[absent]
    is_pinned = has_city | (zips >= 0) & (zips == index.segments.zip[segment]) | index.is_in_one_town(segment)
    is_doubted = search.found.faults[first].has(faults.VETOES | faults.ZIP_WRONG | faults.CITY_RELATED)
    return absent[is_pinned & ~is_doubted & (verdicts.chances[first] >= _SURE)]
