"""Finding the boxes that overlap and have different names, by a bounding volume hierarchy.

A plain search for neighbours would list every pair of a dense line's own pieces first. Here a pair of tree nodes is
dropped as soon as their boxes lie apart or both hold one and the same name, so such pairs are never listed.
"""

from typing import NamedTuple

import numpy as np

# The name of a node that holds boxes of several names.
_MIXED = -1


class TooManyOverlaps(Exception):
    """More boxes, or groups of boxes, overlap than the limit allows. `point` lies in the most crowded place."""

    def __init__(self, point: np.ndarray) -> None:
        super().__init__()
        self.point = point


class Boxes(NamedTuple):
    """Upright rectangles: the `low` and `high` corner of each, and a code from 0 up for its `name`."""

    low: np.ndarray
    high: np.ndarray
    name: np.ndarray


def overlapping_pairs(boxes: Boxes, most_pairs: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the boxes that overlap and differ in name, each pair once."""
    from scipy.spatial import KDTree

    # In the order of a k-d tree's leaves, boxes that follow each other lie close together.
    doubled_centres = boxes.low + boxes.high
    order = KDTree(doubled_centres, leafsize=1).indices
    levels = [Boxes(boxes.low[order], boxes.high[order], boxes.name[order].astype(np.int64))]
    while len(levels[-1].name) > 1:
        levels.append(_parents(levels[-1]))

    # The descent starts with the root paired with itself.
    first = second = np.zeros(1, dtype=np.intp)
    for level in reversed(levels):
        first, second = _overlapping_children(level, first, second)
        if len(first) > most_pairs:
            crowded = np.bincount(first).argmax()
            raise TooManyOverlaps((level.low[crowded] + level.high[crowded]) / 2)
    return order[first], order[second]


def _parents(level: Boxes) -> Boxes:
    """Return the level above, where node `n` encloses the nodes `2n` and `2n + 1`."""
    left = np.arange(0, len(level.name), 2)
    right = np.minimum(left + 1, len(level.name) - 1)
    has_one_name = level.name[left] == level.name[right]
    return Boxes(
        low=np.minimum(level.low[left], level.low[right]),
        high=np.maximum(level.high[left], level.high[right]),
        name=np.where(has_one_name, level.name[left], _MIXED),
    )


def _overlapping_children(
    level: Boxes, first_parent: np.ndarray, second_parent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of the four pairs of children that two parents have, return those that may hold an overlap of two names."""
    firsts = []
    seconds = []
    for first_child, second_child in ((0, 0), (0, 1), (1, 0), (1, 1)):
        first = 2 * first_parent + first_child
        second = 2 * second_parent + second_child
        exists = (first <= second) & (second < len(level.name))
        first = first[exists]
        second = second[exists]

        names_differ = (level.name[first] != level.name[second]) | (level.name[first] == _MIXED)
        overlap_by_axis = (level.low[first] <= level.high[second]) & (level.low[second] <= level.high[first])
        is_kept = names_differ & overlap_by_axis.all(axis=1)
        firsts.append(first[is_kept])
        seconds.append(second[is_kept])
    return np.concatenate(firsts), np.concatenate(seconds)
