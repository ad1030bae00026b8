"""Which listed streets a typed street phrase could mean."""

from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.streets import Street
from cbr.address.parse.phrase_patterns import PatternSplitter, Split
from cbr.address.parse.phrases import ROUTE, Words, compare_affixes

# Readings past these take a type or a direction into the name.
_LIKELY_READINGS = 2
_MOST_REMEMBERED = 50_000


class Meaning(NamedTuple):
    """One listed street that a phrase could mean. Its name is the phrase's words from `name_start` to `name_stop`."""

    street: Street
    faults: int
    name_start: int
    name_stop: int


# How a street fits one reading of a phrase: the street, the default cost, and the faults.
_Comparison = tuple[Street, float, int]
# The best way so far to read a phrase as one street: the cost, the reading's rank, the faults, and the street.
_Offer = tuple[float, int, int, Street]


class StreetFinder:
    """Finds the listed streets that phrases could mean. Each phrase is worked out once."""

    def __init__(self, index: AddressIndex) -> None:
        self._index = index
        self._splitter = PatternSplitter(index.vocabulary.splitter)
        self.meanings = lru_cache(maxsize=_MOST_REMEMBERED)(self._find_meanings)
        self.likeliest_reading = lru_cache(maxsize=_MOST_REMEMBERED)(self._find_likeliest_reading)
        self._comparisons = lru_cache(maxsize=_MOST_REMEMBERED)(self._compare)

    def as_typed(self, phrase: str) -> Street | None:
        """Return the street that a phrase names with no repair but of formatting, if there is one."""
        for meaning in self.meanings(phrase, False):
            if not meaning.faults & ~faults.FORMATTING:
                return meaning.street
        return None

    def _find_likeliest_reading(self, phrase: str) -> tuple[str, int, int]:
        """Return the `Parts.identity` of a phrase's likeliest reading, and the start and stop of its name."""
        words = tuple(phrase.split())
        splits = self._splitter.splits(words)
        if not splits:
            return "", 0, 0
        split = splits[0]
        return f"{''.join(split.name_in(words))},{split.affixes}", split.start, split.stop

    def _find_meanings(self, phrase: str, thorough: bool) -> list[Meaning]:
        """Return a phrase's streets, each by its cheapest reading, and the cheapest first.

        A quick search looks for slips only where no name fits as typed.
        """
        words = tuple(phrase.split())
        splits = self._splitter.splits(words)
        offers: dict[str, _Offer] = {}
        is_listed_name = False
        for rank, split in enumerate(splits):
            if is_listed_name and split.faults and not thorough:
                continue
            name = split.name_in(words)
            key = "".join(name)
            if self._index.streets_named(key):
                _keep_cheapest(offers, self._comparisons(key, split.affixes, split.faults, " ".join(name)), rank)
                is_listed_name = is_listed_name or not split.faults

        name_fault = faults.NAME_LISTED if is_listed_name else 0
        for rank, split in enumerate(splits):
            if thorough or (split.is_likely and not is_listed_name):
                for key, slip in self._similar_names(words, split, rank, thorough):
                    comparisons = self._comparisons(key, split.affixes, split.faults | name_fault | slip, "")
                    _keep_cheapest(offers, comparisons, rank)
        cheapest_first = sorted(offers.values(), key=itemgetter(0))
        return [
            Meaning(street, found, splits[rank].start, splits[rank].stop) for _, rank, found, street in cheapest_first
        ]

    def _similar_names(self, words: Words, split: Split, rank: int, thorough: bool) -> list[tuple[str, int]]:
        """Return the keys of the other names that one reading's could stand for, with the faults."""
        names = self._index.names
        name = split.name_in(words)
        as_typed = "".join(words[split.start : split.stop]) if rank == 0 else ""
        slips = names.slips(name, as_typed, thorough)
        is_plausible = split.is_likely or (rank < _LIKELY_READINGS and not split.faults)
        if thorough and is_plausible:
            return slips + names.related(name)
        return slips

    def _compare(self, key: str, affixes: str, name_faults: int, exact_name: str) -> list[_Comparison]:
        """Compare a reading with each street of the name with this key. `exact_name` is given if it needs no repair."""
        comparisons = []
        for listed in self._index.streets_named(key):
            found = name_faults | compare_affixes(affixes, listed.affixes, key.startswith(ROUTE))
            if exact_name and exact_name != listed.name:
                found |= faults.NAME_SPACING
            comparisons.append((listed.street, faults.DEFAULT_COSTS[found], found))
        return comparisons


def _keep_cheapest(offers: dict[str, _Offer], comparisons: list[_Comparison], rank: int) -> None:
    for street, cost, found in comparisons:
        earlier = offers.get(street.key)
        if earlier is None or (cost, rank, found) < earlier[:3]:
            offers[street.key] = (cost, rank, found, street)
