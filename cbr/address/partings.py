"""`Splitter.readings` for a whole batch. Phrases with the same pattern of types and directions part alike."""

from functools import lru_cache
from itertools import chain

import numpy as np
import polars as pl

from cbr.address.arrays import distinct, distinct_pairs, expand, members, offsets
from cbr.address.phrases import MAYBE_ROUTE, Parts, Splitter, name_word, sways_next
from cbr.address.standard import ONLY_TYPES
from cbr.address.wording import Wording, spaced

_COLUMNS = {
    "start": pl.Int64,
    "stop": pl.Int64,
    "faults": pl.Int64,
    "trimmings": pl.String,
    "rank": pl.Int64,
    "is_likely": pl.Boolean,
    "name": pl.String,
}
_Row = tuple[int, int, int, str, int, bool, str | None]


class Parter:
    def __init__(self, splitter: Splitter) -> None:
        self._splitter = splitter
        self._stand_in = lru_cache(maxsize=100_000)(splitter.stand_in)
        self._rows = lru_cache(maxsize=100_000)(self._read)

    def partings(self, phrases: pl.Series) -> pl.DataFrame:
        """A row per reading: its `phrase` by position, its `rank` among those with no fault, and its parts."""
        wording = Wording(phrases)
        stand_ins = pl.Series(list(map(self._stand_in, wording.words)), dtype=pl.String).gather(wording.codes)
        patterns, which = distinct(
            phrases.zip_with(phrases.str.contains(MAYBE_ROUTE), spaced(stand_ins, wording.owners))
        )
        rows = list(map(self._rows, patterns))
        phrase, at = members(offsets(map(len, rows)), which)
        found = pl.DataFrame(list(chain.from_iterable(rows)), _COLUMNS, orient="row")[at]
        begin = wording.bounds[phrase]
        starts, stops = begin + found["start"].to_numpy(), begin + found["stop"].to_numpy()
        names = found["name"].fill_null(_names(wording, starts, stops))
        return found.with_columns(names, key=names.str.replace_all(" ", "", literal=True), phrase=phrase)

    def _read(self, pattern: str) -> list[_Row]:
        def row(rank: int, parts: Parts, best: Parts) -> _Row:
            name = " ".join(parts.name) if parts.is_route else None
            # The type or the last direction may belong to the name, as in LAKE PARK with its ROAD left out.
            is_likely = parts.start == best.start and not parts.faults and best.kind not in ONLY_TYPES or not rank
            return parts.start, parts.stop, parts.faults, ",".join(parts.trimmings), rank, is_likely, name

        readings = self._splitter.readings(tuple(pattern.split()), typos=True)
        readings.sort(key=lambda parts: parts.faults > 0)
        return [row(rank, parts, readings[0]) for rank, parts in enumerate(readings)]


def _names(wording: Wording, starts: np.ndarray, stops: np.ndarray) -> pl.Series:
    """`name_words` of each span, worked out once for each word in each company that matters."""
    owner, at = expand(starts, stops)
    codes, sways = np.append(wording.codes, 0), wording.each(sways_next)
    # Past the batch's own words lie "no word" and "any word".
    words, none = [*wording.words, "", "-"], len(wording.words)
    previous = np.where((at > starts[owner]) & sways[at - 1], codes[at - 1], none)
    following = np.where(at + 1 == stops[owner], none, np.where(sways[at], codes[at + 1], none + 1))
    companies, company = distinct_pairs(previous, following)
    keys, which = distinct_pairs(company, codes[at])
    sides = [(words[before], words[after]) for before, after in companies]
    forms = [name_word(words[word], *sides[side]) or None for side, word in keys]
    return spaced(pl.Series(forms, dtype=pl.String).gather(which), owner)
