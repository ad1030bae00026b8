"""Listed points that lie far from all their neighbours, and so are mistakes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from statistics import median
from typing import NamedTuple

from cbr.earth import Point

# A door is astray if every other on its street is this far off, and many times as far as is usual there.
_LEAST_METRES = 1_000
_TIMES_USUAL_GAP = 10
# Rural numbers grow by a thousand a mile, and others faster, so a distant number may lie this much further for each.
_METRES_PER_NUMBER = 5
_FEWEST_DOORS = 4

# Doors on a street too short to show anything are judged on a grid, whose cells are about 25 km wide.
_CELL_DEGREES = 0.25
_MOST_LONELY_POINTS = 2
_FEWEST_LISTED_POINTS = 50


class PlacedDoor(NamedTuple):
    """A house number and one point that the list gives it."""

    number: int
    point: Point


def stray_doors(doors: Sequence[PlacedDoor]) -> Iterator[PlacedDoor]:
    """Yield those doors of one street in one town, which come in order, that lie far from all the others."""
    if len({door.number for door in doors}) < _FEWEST_DOORS:
        return
    gaps = [door.point.metres_to(following.point) for door, following in pairwise(doors)]
    least_metres = max(_LEAST_METRES, _TIMES_USUAL_GAP * median(gaps))
    for door, gap_before, gap_after in zip(doors, [math.inf, *gaps], [*gaps, math.inf], strict=True):
        if min(gap_before, gap_after) <= least_metres:
            continue
        others = (other for other in doors if other is not door)
        if all(_unexplained_metres(door, other) > least_metres for other in others):
            yield door


def _unexplained_metres(door: PlacedDoor, other: PlacedDoor) -> float:
    return door.point.metres_to(other.point) - _METRES_PER_NUMBER * abs(door.number - other.number)


def cell_of(point: Point) -> str:
    """Return the name of a point's cell in the grid: its column and its row."""
    return f"{math.floor(point.lon / _CELL_DEGREES)} {math.floor(point.lat / _CELL_DEGREES)}"


def lonely_cells(count_by_cell: Mapping[str, int]) -> frozenset[str]:
    """Return the cells that have hardly any of a list's points, even together with the eight around them."""
    if sum(count_by_cell.values()) < _FEWEST_LISTED_POINTS:
        return frozenset()
    sparse_cells = [cell for cell, count in count_by_cell.items() if count <= _MOST_LONELY_POINTS]
    return frozenset(cell for cell in sparse_cells if _count_around(cell, count_by_cell) <= _MOST_LONELY_POINTS)


def _count_around(cell: str, count_by_cell: Mapping[str, int]) -> int:
    column, row = map(int, cell.split())
    steps = product((-1, 0, 1), repeat=2)
    return sum(count_by_cell.get(f"{column + east} {row + north}", 0) for east, north in steps)
