"""`StreetSplitter.readings` for many phrases. Those with the same pattern of types and directions split alike."""

import re
from functools import lru_cache
from typing import NamedTuple

from cbr.address.parse.phrases import Parts, StreetSplitter, Words
from cbr.address.parse.routes import MAYBE_ROUTE
from cbr.address.parse.vocabulary import ONLY_TYPES

_MAYBE_ROUTE = re.compile(MAYBE_ROUTE)


class Split(NamedTuple):
    """One reading of a pattern. Its name is the words from `start` to `stop`, unless it is a `route`'s."""

    start: int
    stop: int
    faults: int
    affixes: str
    is_likely: bool
    route: Words | None


class PatternSplitter:
    """Splits phrases, and each pattern of words only once."""

    def __init__(self, splitter: StreetSplitter) -> None:
        self._splitter = splitter
        self._placeholder = lru_cache(maxsize=100_000)(splitter.placeholder)
        self._splits = lru_cache(maxsize=100_000)(self._read)

    def splits(self, phrase: str, words: Words) -> list[Split]:
        """Return the readings of a phrase with these words, those with no fault first."""
        return self._splits(words if _MAYBE_ROUTE.search(phrase) else tuple(map(self._placeholder, words)))

    def _read(self, pattern: Words) -> list[Split]:
        def split(parts: Parts, best: Parts) -> Split:
            # The type or the last direction may belong to the name, as in LAKE PARK with its ROAD left out.
            is_likely = parts.start == best.start and not parts.faults and best.kind not in ONLY_TYPES or parts is best
            route = parts.name if parts.is_route else None
            return Split(parts.start, parts.stop, parts.faults, ",".join(parts.affixes), is_likely, route)

        readings = sorted(self._splitter.readings(pattern, typos=True), key=lambda parts: parts.faults > 0)
        return [split(parts, readings[0]) for parts in readings]
