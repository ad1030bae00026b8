"""Cases that agree in all their fields with few values, so that one sum scores or rules out many."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cbr.retrieval.segment import Segment

# Groups must stay far fewer than cases.
_LEAST_CASES_PER_GROUP = 12


class Groups:
    """A segment's cases, grouped by equal values in as many of `fields` as keeps the groups large.

    Attributes:
        positions: the cases' positions, group after group.
        sizes: the number of cases in each group.
        codes: for each field that is used, each group's value code.
    """

    def __init__(self, segment: Segment, fields: Sequence[str]) -> None:
        group_of_case, grouped_fields = _partition(segment, fields)
        self._source = segment
        self.positions = np.argsort(group_of_case, kind="stable")
        self.sizes = np.bincount(group_of_case)
        self._ends = np.cumsum(self.sizes)
        self._counting = np.arange(segment.size)
        last_members = self.positions[self._ends - 1]
        self.codes = {name: segment.column(name).codes[last_members] for name in grouped_fields}

    @cached_property
    def segment(self) -> Segment:
        """The cases at `positions`. With each group's together in memory, reading them takes a third of the time."""
        return self._source.reordered(self.positions)

    def allowed(self, barred: np.ndarray) -> np.ndarray:
        """Say for each case of `segment` whether it is allowed. `barred` has positions in the ungrouped segment."""
        is_allowed = np.ones(len(self.positions), dtype=bool)
        is_allowed[barred] = False
        return is_allowed.take(self.positions)

    def members(self, groups: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where these groups' cases lie in `segment`, and for each its group's score."""
        sizes = self.sizes.take(groups)
        # A member lies at its number in the result, plus the cases of the groups that were skipped before it.
        skipped = self._ends.take(groups) - sizes.cumsum()
        places = skipped.repeat(sizes)
        places += self._counting[: len(places)]
        return places, scores.take(groups).repeat(sizes)


def _partition(segment: Segment, fields: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Return each case's group number, and the fields used. Fields with the fewest values split the groups first."""
    group_of_case = np.zeros(segment.size, dtype=np.intp)
    grouped_fields = []
    for name in sorted(fields, key=lambda name: len(segment.column(name).values)):
        column = segment.column(name)
        code_count = len(column.values) + 1
        if code_count * _LEAST_CASES_PER_GROUP > segment.size:
            break
        groups, finer = np.unique(group_of_case * code_count + column.codes, return_inverse=True)
        if len(groups) * _LEAST_CASES_PER_GROUP > segment.size:
            break
        group_of_case = finer
        grouped_fields.append(name)
    return group_of_case, grouped_fields
