"""Which listed streets a typed street phrase could mean."""

from functools import lru_cache
from typing import NamedTuple

from cbr.address import faults
from cbr.address.faults import Costs
from cbr.address.gazetteer import Gazetteer
from cbr.address.phrases import ROUTE, Parts, compare_trimmings

NO_RULE = -1


class Meaning(NamedTuple):
    street: int
    faults: int
    parts: Parts
    rule: int = NO_RULE


class Streets:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer
        self._prior = lru_cache(maxsize=None)(Costs().one)
        self._similar = lru_cache(maxsize=100_000)(
            lambda name, thorough: gazetteer.names.similar(name, thorough=thorough)
        )
        self.meanings = lru_cache(maxsize=100_000)(self._meanings)

    def _meanings(self, phrase: str, thorough: bool) -> tuple[Meaning, ...]:
        """A quick search looks for slips only where no name fits as typed."""
        listed, splitter = self._gazetteer.readings, self._gazetteer.splitter
        words = tuple(phrase.split())
        readings = splitter.readings(words)
        named = [(parts, key, 0) for parts in readings if (key := parts.key) in listed]
        if thorough or not named:
            is_listed = faults.NAME_LISTED if named else 0
            misspelled = [parts for parts in splitter.readings(words, typos=True) if parts.faults]
            named += [(parts, key, 0) for parts in misspelled if (key := parts.key) in listed]
            for parts in readings + misspelled if thorough else readings[:2]:
                named += [(parts, key, fault | is_listed) for key, fault in self._similar(parts.name, thorough).items()]
        best: dict[int, Meaning] = {}
        for parts, key, name_fault in named:
            typed, is_route = parts.trimmings, key[:1] == ROUTE
            for street, trimmings in listed.get(key, ()):
                found = name_fault | parts.faults | compare_trimmings(typed, trimmings, is_route)
                if street not in best or self._prior(found) < self._prior(best[street].faults):
                    best[street] = Meaning(street, found, parts)
        return tuple(best.values())
