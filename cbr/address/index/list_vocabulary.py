"""What a reader must know of the whole list before it reads a text: its places, and its own words."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from cbr.address.index.case_points import PointKind, PointReader
from cbr.address.index.stray_points import lonely_cells
from cbr.address.index.towns import Towns
from cbr.address.parse.phrases import StreetSplitter, local_types


class Fact(StrEnum):
    """The kinds of thing that a street adds to the vocabulary. Each is counted, so that it can be taken out again."""

    TOWN = "town"
    STATE = "state"
    ZIP = "zip"
    # A town's key and one of its ZIPs.
    TOWN_ZIP = "town zip"
    URBANIZATION = "urbanization"
    TYPE = "type"
    SUFFIX = "suffix"
    UNIT_WORD = "unit word"
    # The first two words of a name that begins with a number, as `6 MILE`.
    NUMBERED_NAME = "numbered name"
    # One of `PADDED` and `HYPHENATED`.
    DOOR_STYLE = "door style"
    # The `PointKind` of a case's coordinates.
    POINT = "point"
    # The id of a case that lies far from all others on its street.
    STRAY = "stray"
    # The `cell_of` a point.
    CELL = "cell"


PADDED = "padded"
HYPHENATED = "hyphenated"
Facts = Counter[tuple[str, str]]


class StoredVocabulary(NamedTuple):
    """The columns of the list's cases, and how often each fact holds."""

    columns: Sequence[str]
    facts: Facts

    @classmethod
    def read(cls, text: str) -> "StoredVocabulary":
        """Read what `text` wrote."""
        columns, facts = json.loads(text)
        return cls(columns, Counter({(kind, value): count for kind, value, count in facts}))

    def text(self) -> str:
        """Return what the index keeps."""
        facts = sorted((kind, value, count) for (kind, value), count in self.facts.items() if count > 0)
        return json.dumps([self.columns, facts], separators=(",", ":"))

    def counts(self, wanted_kind: Fact) -> Mapping[str, int]:
        """Return how often each fact of one kind holds."""
        return {value: count for (kind, value), count in self.facts.items() if kind == wanted_kind and count > 0}


class ListVocabulary:
    """The places and the words of one list.

    Attributes:
        states: its states, with a blank if an address has none.
        has_padded_doors: whether a leading zero makes another door on any street.
        is_hyphenated: whether any door is written as `34-17`.
        point_counts: the number of cases of each `PointKind`.
        count_by_cell: the number of sound points in each cell of a grid.
        points: what reads a case's coordinates, if the list has sound ones.
    """

    def __init__(self, stored: StoredVocabulary) -> None:
        self.columns = stored.columns
        self.towns = Towns(sorted(stored.counts(Fact.TOWN)))
        self.states = frozenset(stored.counts(Fact.STATE))
        self.zips = frozenset(stored.counts(Fact.ZIP))
        self._town_zips = frozenset(stored.counts(Fact.TOWN_ZIP))
        self.urbanizations = sorted(stored.counts(Fact.URBANIZATION))
        self.splitter = StreetSplitter(local_types(stored.counts(Fact.TYPE)))
        self.suffixes = frozenset(stored.counts(Fact.SUFFIX))
        self.unit_words = frozenset(stored.counts(Fact.UNIT_WORD))
        self.numbered_names = frozenset(stored.counts(Fact.NUMBERED_NAME))
        self.numbers_of_names = frozenset(name.partition(" ")[0] for name in self.numbered_names)
        door_styles = stored.counts(Fact.DOOR_STYLE)
        self.has_padded_doors = PADDED in door_styles
        self.is_hyphenated = HYPHENATED in door_styles
        self.point_counts = Counter(stored.counts(Fact.POINT))
        self.count_by_cell = stored.counts(Fact.CELL)
        self.points = PointReader.of(stored.columns)
        if 2 * self.point_counts[PointKind.SOUND] < self.point_counts.total():
            # Where most are wrong, as by a wrong coordinate system, the others only seem right.
            self.points = None
        elif self.points:
            stray_ids = frozenset(stored.counts(Fact.STRAY))
            self.points = self.points._replace(stray_ids=stray_ids, lonely_cells=lonely_cells(self.count_by_cell))

    def has_zip_in(self, town: str, zip_code: str) -> bool:
        """Say whether the list has a ZIP in the town with this key."""
        return town_zip(town, zip_code) in self._town_zips


def town_zip(town: str, zip_code: str) -> str:
    """Return the fact that a town has a ZIP."""
    return f"{town} {zip_code}"
