"""`StreetSplitter.readings` for a whole batch. Phrases with the same pattern of types and directions split alike."""

from functools import lru_cache
from itertools import chain

import numpy as np
import polars as pl

from cbr.address.arrays import distinct, distinct_pairs, expand, members, offsets
from cbr.address.parse.phrases import Parts, StreetSplitter, affects_neighbour, name_word
from cbr.address.parse.routes import MAYBE_ROUTE
from cbr.address.parse.vocabulary import ONLY_TYPES
from cbr.address.parse.word_arrays import WordArray, spaced

_COLUMNS = {
    "start": pl.Int64,
    "stop": pl.Int64,
    "faults": pl.Int64,
    "affixes": pl.String,
    "rank": pl.Int64,
    "is_likely": pl.Boolean,
    "name": pl.String,
}
_Row = tuple[int, int, int, str, int, bool, str | None]


class BatchSplitter:
    """Splits many phrases, and each pattern of words only once."""

    def __init__(self, splitter: StreetSplitter) -> None:
        self._splitter = splitter
        self._placeholder = lru_cache(maxsize=100_000)(splitter.placeholder)
        self._rows = lru_cache(maxsize=100_000)(self._read)

    def splits(self, phrases: pl.Series) -> pl.DataFrame:
        """A row per reading: its `phrase` by position, its `rank` among those with no fault, and its parts."""
        word_array = WordArray(phrases)
        placeholders = pl.Series(list(map(self._placeholder, word_array.words)), dtype=pl.String).gather(
            word_array.codes
        )
        patterns, which = distinct(
            phrases.zip_with(phrases.str.contains(MAYBE_ROUTE), spaced(placeholders, word_array.owners))
        )
        rows = list(map(self._rows, patterns))
        phrase, at = members(offsets(map(len, rows)), which)
        found = pl.DataFrame(list(chain.from_iterable(rows)), _COLUMNS, orient="row")[at]
        begin = word_array.bounds[phrase]
        starts, stops = begin + found["start"].to_numpy(), begin + found["stop"].to_numpy()
        names = found["name"].fill_null(_names(word_array, starts, stops))
        return found.with_columns(names, key=names.str.replace_all(" ", "", literal=True), phrase=phrase)

    def _read(self, pattern: str) -> list[_Row]:
        def row(rank: int, parts: Parts, best: Parts) -> _Row:
            name = " ".join(parts.name) if parts.is_route else None
            # The type or the last direction may belong to the name, as in LAKE PARK with its ROAD left out.
            is_likely = parts.start == best.start and not parts.faults and best.kind not in ONLY_TYPES or not rank
            return parts.start, parts.stop, parts.faults, ",".join(parts.affixes), rank, is_likely, name

        readings = self._splitter.readings(tuple(pattern.split()), typos=True)
        readings.sort(key=lambda parts: parts.faults > 0)
        return [row(rank, parts, readings[0]) for rank, parts in enumerate(readings)]


def _names(word_array: WordArray, starts: np.ndarray, stops: np.ndarray) -> pl.Series:
    """`name_words` of each span, worked out once for each word in each company that matters."""
    owner, at = expand(starts, stops)
    codes, affects = np.append(word_array.codes, 0), word_array.each(affects_neighbour)
    # Past the batch's own words lie "no word" and "any word".
    words, none = [*word_array.words, "", "-"], len(word_array.words)
    previous = np.where((at > starts[owner]) & affects[at - 1], codes[at - 1], none)
    following = np.where(at + 1 == stops[owner], none, np.where(affects[at], codes[at + 1], none + 1))
    companies, company = distinct_pairs(previous, following)
    keys, which = distinct_pairs(company, codes[at])
    sides = [(words[before], words[after]) for before, after in companies]
    forms = [name_word(words[word], *sides[side]) or None for side, word in keys]
    return spaced(pl.Series(forms, dtype=pl.String).gather(which), owner)
