"""Which listed streets a typed street phrase could mean."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.names import Names
from cbr.address.parse.phrase_patterns import PatternSplitter, Split
from cbr.address.parse.phrases import ROUTE, Words, compare_affixes, name_words

NO_RULE = -1
# Readings past these take a type or a direction into the name.
_LIKELY_READINGS = 2


class Meaning(NamedTuple):
    """One listed street that a phrase could mean. `start` and `stop` say which of the phrase's words are the name."""

    street: int
    faults: int
    start: int
    stop: int
    rule: int = NO_RULE


class Streets:
    """Finds the listed streets that phrases could mean."""

    def __init__(self, index: AddressIndex, settled: "Streets | None" = None) -> None:
        """With the streets of the list as it was `settled`, only the added readings and names are read."""
        readings, names = index.parts["readings"], index.parts["names"]
        self._sizes: tuple[int, int] = readings.height, names.height
        read, named = settled._sizes if settled else (0, 0)
        self._names: list[Names] = [*(settled._names if settled else ()), Names(names[named:])]
        self._splitter: PatternSplitter = settled._splitter if settled else PatternSplitter(index.splitter)
        self._listed: dict[str, tuple[tuple[str, int, str], ...]] = dict(settled._listed) if settled else {}
        for key, name, street, affixes in readings[read:].iter_rows():
            self._listed[key] = (*self._listed.get(key, ()), (name, street, affixes))
        self.meanings = lru_cache(maxsize=50_000)(self._meanings)
        self.best_reading = lru_cache(maxsize=50_000)(self._best_reading)

    def _best_reading(self, phrase: str) -> tuple[str, int, int]:
        """Return the key and affixes of a phrase's likeliest reading as one text, and its name's start and stop."""
        for split in self._splitter.splits(phrase, words := tuple(phrase.split())):
            return f"{''.join(_name(split, words))},{split.affixes}", split.start, split.stop
        return "", 0, 0

    def _meanings(self, phrase: str, thorough: bool) -> tuple[Meaning, ...]:
        """Return a phrase's streets in their order, each by its cheapest reading."""
        best: dict[int, tuple[float, int, int, Split]] = {}
        for rank, split, key, own, name in self._keys(phrase, thorough):
            is_route = key.startswith(ROUTE)
            for listed_name, street, affixes in self._listed[key]:
                found = own | compare_affixes(split.affixes, affixes, is_route)
                if name and name != listed_name:
                    found |= faults.NAME_SPACING
                entry = _default_cost(found), rank, found, split
                if street not in best or entry < best[street]:
                    best[street] = entry
        return tuple([Meaning(street, found, *split[:2]) for street, (_, _, found, split) in sorted(best.items())])

    def _keys(self, phrase: str, thorough: bool) -> Iterator[tuple[int, Split, str, int, str]]:
        """Yield each reading's rank and split with a listed key, the faults so far, and its name if that is as typed.

        A quick search looks for slips only where no name fits as typed.
        """
        splits = self._splitter.splits(phrase, words := tuple(phrase.split())) if phrase else []
        names, is_named = [_name(split, words) for split in splits], False
        for rank, (split, name) in enumerate(zip(splits, names, strict=True)):
            if (key := "".join(name)) in self._listed and (not split.faults or thorough or not is_named):
                is_named |= not split.faults
                yield rank, split, key, split.faults, " ".join(name)
        if is_named and not thorough:
            return
        for rank, (split, name) in enumerate(zip(splits, names, strict=True)):
            if thorough or split.is_likely:
                typed = "" if rank else "".join(words[split.start : split.stop])
                is_likely = split.is_likely or rank < _LIKELY_READINGS and not split.faults
                for listed in self._names:
                    for key, slip in listed.similar(name, typed, thorough=thorough, by_words=thorough and is_likely):
                        yield rank, split, key, split.faults | slip | faults.NAME_LISTED * is_named, ""


def _name(split: Split, words: Words) -> Words:
    return split.route or name_words(words[split.start : split.stop])


@lru_cache(maxsize=10_000)
def _default_cost(found: int) -> float:
    return round(faults.cost_of(found), 9)
