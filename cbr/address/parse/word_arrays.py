"""A batch of texts as one array of word codes, so that Python looks at each distinct word only once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from cbr.address.arrays import distinct


class WordArray:
    """Texts as word codes. The words of text i lie from `bounds[i]` up to `bounds[i + 1]`. Texts have single spaces."""

    def __init__(self, texts: pl.Series) -> None:
        lists = texts.str.split(" ")
        counts, flat = lists.list.len().to_numpy().astype(np.int64), lists.explode(empty_as_null=False)
        self.texts = texts
        self.words, self.codes = distinct(flat)
        self.bounds = np.concatenate([[0], np.cumsum(counts)])
        self._letters = np.concatenate([[0], np.cumsum(flat.str.len_chars().to_numpy().astype(np.int64) + 1)])

    def each(self, judge: Callable[[str], Any], dtype: type = bool) -> np.ndarray:
        """Return a function's value for every word, calling it once per distinct word."""
        return np.fromiter(map(judge, self.words), dtype, len(self.words))[self.codes]

    def first(self, is_wanted: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For each text, its first wanted word from `starts` on, or else its end."""
        wanted = np.append(np.flatnonzero(is_wanted), len(is_wanted))
        return np.minimum(wanted[np.searchsorted(wanted, np.minimum(starts, len(is_wanted)))], self.bounds[1:])

    def span(self, starts: np.ndarray, stops: np.ndarray) -> pl.Series:
        """For each text, those of its words."""
        offsets = self._letters[starts] - self._letters[self.bounds[:-1]]
        lengths = np.maximum(self._letters[stops] - self._letters[starts] - 1, 0)
        return pl.select(pl.lit(self.texts).str.slice(pl.Series(offsets), pl.Series(lengths))).to_series()
