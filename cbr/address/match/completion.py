"""The listed addresses that a text could be the beginning of."""

import re

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from cbr.address.fields import STREET_FIELDS
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.tables import joined
from cbr.address.parse.cleaning import LONGEST, comparable
from cbr.address.parse.phrases import name_words
from cbr.address.parse.vocabulary import UNIT_TYPES

_LEAST_SIMILARITY = 75
_UNIT = re.compile(rf" (?:{'|'.join(UNIT_TYPES)}) (\S+)")


class Completer:
    """Completes a house number and the beginnings of a street's and a town's words."""

    def __init__(self, index: AddressIndex) -> None:
        self._index = index
        _, first = np.unique(index.buildings.segment, return_index=True)
        lines = index.cases[index.buildings.first[first]].select(joined(*STREET_FIELDS, "city", "state", "zip"))
        self._lines = comparable(lines.to_series()).to_list()
        # Each word as it is listed, and in full.
        self._words = [f" {line} {' '.join(name_words(tuple(line.split())))} " for line in self._lines]

    def rows(self, text: str, k: int) -> list[int]:
        """Return up to `k` rows with the typed number. Where no street begins as typed, those most like it."""
        index = self._index
        door, _, rest = comparable(pl.Series([text[:LONGEST]]))[0].partition(" ")
        unit, rest = _UNIT.search(rest), _UNIT.sub("", rest)
        buildings = np.flatnonzero(index.buildings.door == index.door_codes.get(index.door_key(door), -1))
        segments = index.buildings.segment[buildings].tolist()
        fitting = list(range(len(segments)))
        for word in rest.split():
            start, whole = f" {word}", f" {''.join(name_words((word, 'X'))[:1])} "
            fitting = [at for at in fitting if start in (own := self._words[segments[at]]) or whole in own]
        if fitting:
            # A word that fits the street counts before one that fits only the town.
            fitting.sort(key=lambda at: (self._lines[segments[at]].find(rest[:3]) % LONGEST, segments[at]))
        else:
            starts = [self._lines[segment][: len(rest)] for segment in segments]
            alike = process.extract(rest, starts, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY, limit=k)
            fitting = [at for *_, at in alike]
        chosen = buildings[fitting[:k]]
        if len(chosen) == 1 and index.buildings.units[chosen[0]]:
            return self._units(int(chosen[0]), unit[1] if unit else "")[:k]
        return index.row_of(chosen).tolist()

    def _units(self, building: int, start: str) -> list[int]:
        members, own = self._index.members, self._index.buildings.own[building]
        rows = members.row[slice(*np.searchsorted(members.building, np.array([building, building + 1], np.int64)))]
        fits = self._index.cases["unit"].gather(rows).str.to_uppercase().str.starts_with(start).fill_null(False)
        return [int(own)] * int(own >= 0 and not start) + rows[fits.to_numpy()].tolist()
