"""`StreetSplitter.readings` for many phrases. Those with the same pattern of types and directions split alike."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cbr.address.parse.phrases import Parts, StreetSplitter, Words
from cbr.address.parse.routes import MAYBE_ROUTE
from cbr.address.parse.vocabulary import ONLY_TYPES
from cbr.address.text_ops import each_contains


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

    def splits(self, phrases: Sequence[str]) -> Iterator[tuple[Words, list[Split]]]:
        """Yield each phrase's words and its readings, those with no fault first."""
        for phrase, may_be_route in zip(phrases, each_contains(phrases, MAYBE_ROUTE), strict=True):
            words = tuple(phrase.split())
            yield words, self._splits(words if may_be_route else tuple(map(self._placeholder, words))) if words else []

    def _read(self, pattern: Words) -> list[Split]:
        def split(parts: Parts, best: Parts) -> Split:
            # The type or the last direction may belong to the name, as in LAKE PARK with its ROAD left out.
            is_likely = parts.start == best.start and not parts.faults and best.kind not in ONLY_TYPES or parts is best
            route = parts.name if parts.is_route else None
            return Split(parts.start, parts.stop, parts.faults, ",".join(parts.affixes), is_likely, route)

        readings = sorted(self._splitter.readings(pattern, typos=True), key=lambda parts: parts.faults > 0)
        return [split(parts, readings[0]) for parts in readings]
