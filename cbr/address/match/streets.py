"""Which listed streets a typed street phrase could mean."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import starmap
from typing import TypeVar

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.names import Names, Sought
from cbr.address.parse.phrase_patterns import PatternSplitter, Split
from cbr.address.parse.phrases import ROUTE, Words, compare_affixes, name_words

NO_RULE = -1
# Readings past these take a type or a direction into the name.
_LIKELY_READINGS = 2
_MOST_REMEMBERED = 50_000
K = TypeVar("K")
V = TypeVar("V")


# One listed street that a phrase could mean: the street, the faults, the start and stop of the name among the phrase's
# words, and the rule. It is a plain tuple, as a file makes very many.
Meaning = tuple[int, int, int, int, int]
# For each street, the cost, rank, faults and split of its cheapest reading so far.
_Best = dict[int, tuple[float, int, int, Split]]


class Streets:
    """Finds the listed streets that phrases could mean."""

    def __init__(self, index: AddressIndex, settled: "Streets | None" = None) -> None:
        """With the streets of the list as it was `settled`, only the added readings and names are read."""
        readings, names = index.parts["readings"], index.parts["names"]
        self._sizes: tuple[int, int] = readings.height, names.height
        read, named = settled._sizes if settled else (0, 0)
        self._names: list[Names] = list(settled._names) if settled else []
        self._names += [Names(names[named:])] if names.height > named or not settled else []
        self._splitter: PatternSplitter = settled._splitter if settled else PatternSplitter(index.splitter)
        self._listed: dict[str, tuple[tuple[str, int, str], ...]] = dict(settled._listed) if settled else {}
        for key, name, street, affixes in readings[read:].iter_rows():
            self._listed[key] = (*self._listed.get(key, ()), (name, street, affixes))
        self._meanings: dict[bool, dict[str, tuple[Meaning, ...]]] = {False: {}, True: {}}
        self._slips: dict[bool, dict[Sought, list[tuple[str, int]]]] = {False: {}, True: {}}
        self._compared = lru_cache(maxsize=_MOST_REMEMBERED)(self._compare)
        self._best_readings: dict[str, tuple[str, int, int]] = {}

    def meanings(self, phrases: Sequence[str], *, thorough: bool = False) -> list[tuple[Meaning, ...]]:
        """Return each phrase's streets in their order, each by its cheapest reading."""
        return _remembered(self._meanings[thorough], phrases, lambda new: self._find(new, thorough))

    def best_readings(self, phrases: Sequence[str]) -> list[tuple[str, int, int]]:
        """Return the key and affixes of each phrase's likeliest reading as one text, and its name's start and stop."""

        def best(words: Words, splits: list[Split]) -> tuple[str, int, int]:
            return (f"{''.join(_name(splits[0], words))},{splits[0].affixes}", *splits[0][:2]) if splits else ("", 0, 0)

        return _remembered(self._best_readings, phrases, lambda new: list(starmap(best, self._splitter.splits(new))))

    def _find(self, phrases: list[str], thorough: bool) -> list[tuple[Meaning, ...]]:
        """A quick search looks for slips only where no name fits as typed."""
        found: list[_Best] = []
        sought: list[tuple[_Best, int, Split, int, Sought]] = []
        for words, splits in self._splitter.splits(phrases):
            found.append(best := _Best())
            names, is_named = [_name(split, words) for split in splits], False
            for rank, name in enumerate(names):
                if (key := "".join(name)) in self._listed and (thorough or not (is_named and splits[rank].faults)):
                    is_named |= not splits[rank].faults
                    self._offer(best, rank, splits[rank], key, splits[rank].faults, " ".join(name))
            for rank, split in enumerate(splits if thorough or not is_named else ()):
                if thorough or split.is_likely:
                    typed = "" if rank else "".join(words[split.start : split.stop])
                    sought.append(
                        (best, rank, split, split.faults | faults.NAME_LISTED * is_named, (names[rank], typed))
                    )
        slips = _remembered(self._slips[thorough], [own[4] for own in sought], lambda new: self._similar(new, thorough))
        for (best, rank, split, own, (name, _)), similar in zip(sought, slips, strict=True):
            if thorough and (split.is_likely or rank < _LIKELY_READINGS and not split.faults):
                similar = similar + [pair for listed in self._names for pair in listed.related(name)]
            for key, slip in similar:
                self._offer(best, rank, split, key, own | slip)
        return [
            tuple([(street, own[2], *own[3][:2], NO_RULE) for street, own in sorted(best.items())]) for best in found
        ]

    def _similar(self, names: list[Sought], thorough: bool) -> list[list[tuple[str, int]]]:
        found = (listed.slips(names, thorough=thorough) for listed in self._names)
        return [sum(own, []) for own in zip(*found, strict=True)]

    def _offer(self, best: _Best, rank: int, split: Split, key: str, own: int, name: str = "") -> None:
        """Keep a key's streets, unless another reading has them more cheaply. `name` is given if it is as typed."""
        for street, cost, found in self._compared(key, split.affixes, own, name):
            if (entry := (cost, rank, found, split)) < best.setdefault(street, entry):
                best[street] = entry

    def _compare(self, key: str, affixes: str, own: int, name: str) -> list[tuple[int, float, int]]:
        """Return each street of a key with its default cost and its faults."""
        compared = []
        for listed_name, street, listed in self._listed[key]:
            found = own | compare_affixes(affixes, listed, key[0] == ROUTE)
            found |= faults.NAME_SPACING if name and name != listed_name else 0
            compared.append((street, _default_cost(found), found))
        return compared


def _remembered(known: dict[K, V], keys: Sequence[K], find: Callable[[list[K]], list[V]]) -> list[V]:
    """Return each key's value, and find those that are not known all at once."""
    values = list(map(known.get, keys))
    if not (new := list(dict.fromkeys(key for key, value in zip(keys, values, strict=True) if value is None))):
        return values  # type: ignore[return-value]
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    known |= (found := dict(zip(new, find(new), strict=True)))
    return [found[key] if value is None else value for key, value in zip(keys, values, strict=True)]


def _name(split: Split, words: Words) -> Words:
    return split.route or name_words(words[split.start : split.stop])


@lru_cache(maxsize=10_000)
def _default_cost(found: int) -> float:
    return round(faults.cost_of(found), 9)
