"""`StreetSplitter.readings` for typed phrases. Those with the same pattern of types and directions split alike."""

from functools import lru_cache
from typing import NamedTuple

from cbr.address.parse.phrases import StreetSplitter, Words, name_words
from cbr.address.parse.routes import may_be_route
from cbr.address.parse.vocabulary import ONLY_TYPES


class Split(NamedTuple):
    """One reading of a pattern. Its name is the words from `start` to `stop`, unless it is a `route`'s."""

    start: int
    stop: int
    faults: int
    affixes: str
    is_likely: bool
    route: Words

    def name_in(self, words: Words) -> Words:
        """Return the street's name among a phrase's words, in full."""
        return self.route or name_words(words[self.start : self.stop])


class PatternSplitter:
    """Splits phrases, and each pattern of words only once: `N MAIN ST` and `N ELM ST` are both `NORTH XXX STREET`."""

    def __init__(self, splitter: StreetSplitter) -> None:
        self._splitter = splitter
        self._placeholder = lru_cache(maxsize=100_000)(splitter.placeholder)
        self._splits_of_pattern = lru_cache(maxsize=100_000)(self._split_pattern)

    def splits(self, words: Words) -> list[Split]:
        """Return a phrase's readings, those with no fault first."""
        if not words:
            return []
        pattern = words if may_be_route(words) else tuple(map(self._placeholder, words))
        return self._splits_of_pattern(pattern)

    def _split_pattern(self, pattern: Words) -> list[Split]:
        readings = sorted(self._splitter.readings(pattern, typos=True), key=lambda parts: parts.faults > 0)
        splits = []
        for parts in readings:
            best = readings[0]
            # The type or the last direction may belong to the name, as in LAKE PARK with its ROAD left out.
            may_be_longer_name = parts.start == best.start and not parts.faults and best.kind not in ONLY_TYPES
            is_likely = parts is best or may_be_longer_name
            route = parts.name if parts.is_route else ()
            splits.append(Split(parts.start, parts.stop, parts.faults, ",".join(parts.affixes), is_likely, route))
        return splits
