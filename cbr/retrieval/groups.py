"""Cases that agree in all their plainest fields, so that one sum scores or rules out many."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cbr.retrieval.segment import Segment

_CASES_PER_GROUP = 12


class Groups:
    """Cases grouped by equal values.

    `codes` has each group's value for the fields that fit; groups must stay far fewer than cases.
    """

    def __init__(self, segment: Segment, fields: Sequence[str]) -> None:
        group, columns = np.zeros(segment.size, dtype=np.intp), {name: segment.column(name) for name in fields}
        names: list[str] = []
        for name in sorted(columns, key=lambda name: len(columns[name].values)):
            if (count := len(columns[name].values) + 1) * _CASES_PER_GROUP > segment.size:
                break
            distinct, finer = np.unique(group * count + columns[name].codes, return_inverse=True)
            if len(distinct) * _CASES_PER_GROUP > segment.size:
                break
            group, names = finer, [*names, name]
        self._source, self.positions = segment, np.argsort(group, kind="stable")
        self.sizes = np.bincount(group)
        self._stops, self._counting = np.cumsum(self.sizes), np.arange(segment.size)
        self.codes = {name: columns[name].codes[self.positions[self._stops - 1]] for name in names}

    @cached_property
    def segment(self) -> Segment:
        """The cases at `positions`. With each group's together in memory, reading them takes a third of the time."""
        return self._source.reordered(self.positions)

    def without(self, barred: np.ndarray) -> np.ndarray:
        """For each case of `segment`, whether it is not among these positions."""
        is_open = np.ones(len(self.positions), dtype=bool)
        is_open[barred] = False
        return is_open.take(self.positions)

    def members(self, groups: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where these groups' cases lie in `segment`, each with its group's score."""
        sizes = self.sizes.take(groups)
        places = (self._stops.take(groups) - sizes.cumsum()).repeat(sizes)
        places += self._counting[: len(places)]
        return places, scores.take(groups).repeat(sizes)
