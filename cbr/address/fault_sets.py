"""Arrays of sets of faults, for any number of faults."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from cbr.address.faults import FAULTS, WORD_BITS

_WORDS = range(max(fault.bit for fault in FAULTS).bit_length() // WORD_BITS + 1)
_BITS_PER_TABLE = 13
_FEW = 40
_NONE = np.zeros(1, np.int64)


@lru_cache(maxsize=10_000)
def _words(mask: int) -> list[int]:
    return [(mask >> WORD_BITS * word) & (2**WORD_BITS - 1) for word in _WORDS]


class FaultSets:
    """One set of faults per entry, held as an integer array for each 63 faults.

    It acts as a matrix of zeros and ones with a column per fault: `sets @ costs` gives each entry's total cost.
    """

    def __init__(self, words: Iterable[np.ndarray]) -> None:
        self.words = list(words)
        while len(self.words) < len(_WORDS):
            self.words.append(np.zeros(len(self.words[0]), np.int64))

    @classmethod
    def of(cls, masks: Iterable[int]) -> "FaultSets":
        """Return the sets that these masks stand for."""
        return cls(np.array(list(map(_words, masks)), np.int64).reshape(-1, len(_WORDS)).T)

    @classmethod
    def joined(cls, parts: Sequence["FaultSets"]) -> "FaultSets":
        """Return the entries of all the parts, in order."""
        return cls(map(np.concatenate, zip(*(part.words for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.words[0])

    def __getitem__(self, chosen: Any) -> "FaultSets":
        return FaultSets([word[chosen] for word in self.words])

    def __or__(self, other: "FaultSets") -> "FaultSets":
        return FaultSets(map(np.bitwise_or, self.words, other.words))

    def __and__(self, mask: int) -> "FaultSets":
        return FaultSets(map(np.bitwise_and, self.words, _words(mask)))

    def __matmul__(self, costs: np.ndarray) -> np.ndarray:
        key = costs.tobytes()
        if len(self) > _FEW:
            return _total(key, *self.words)
        return np.array([_total_of_one(key, *own) for own in zip(*map(np.ndarray.tolist, self.words), strict=True)])

    def __array__(self, *_: object, **__: object) -> np.ndarray:
        return np.column_stack([self.has(fault.bit) for fault in FAULTS]).astype(np.float32)

    def get(self, positions: np.ndarray) -> "FaultSets":
        """Return the entries at these positions, and no faults for -1."""
        return FaultSets([np.concatenate((word, _NONE))[positions] for word in self.words])

    def has(self, mask: int) -> np.ndarray:
        """Say whether each entry has any of these faults."""
        found = None
        for word, own in zip(self.words, _words(mask), strict=True):
            if own:
                found = word & own if found is None else found | word & own
        return np.zeros(len(self), dtype=bool) if found is None else found.astype(bool)

    def adding(self, mask: int, where: np.ndarray | bool = True) -> "FaultSets":
        """Return the sets with these faults added to the entries where the condition holds."""
        if not np.count_nonzero(where):
            return self
        return FaultSets([w | own * where if own else w for w, own in zip(self.words, _words(mask), strict=True)])

    def without(self, mask: int, where: np.ndarray) -> "FaultSets":
        """Return the sets with these faults taken from the entries where the condition holds."""
        return FaultSets(w & ~(own * where) for w, own in zip(self.words, _words(mask), strict=True))

    def masks(self) -> list[int]:
        """Return each entry's faults as one number."""
        return list(map(mask_of, zip(*(word.tolist() for word in self.words), strict=True)))

    def columns(self) -> list[pl.Series]:
        """Return the columns of a Polars frame that `has_faults` reads."""
        return [pl.Series(f"faults_{at}", word) for at, word in enumerate(self.words)]


def has_faults(mask: int) -> pl.Expr:
    """Say whether a row of `FaultSets.columns` has any of these faults."""
    return pl.any_horizontal((pl.col(f"faults_{at}") & own) > 0 for at, own in enumerate(_words(mask)) if own)


def mask_of(words: Iterable[int]) -> int:
    """Return the faults in one entry's words."""
    return sum(word << WORD_BITS * at for at, word in enumerate(words))


def _total(costs: bytes, *words: Any) -> Any:
    """Return the cost of each entry of some arrays of words, or of one entry's words."""
    total = 0.0
    for word, start, sums in _sums(costs):
        total += sums.take((words[word] >> start) & (len(sums) - 1))
    return total


_total_of_one = lru_cache(maxsize=10_000)(_total)


@lru_cache(maxsize=16)
def _sums(costs: bytes) -> list[tuple[int, int, np.ndarray]]:
    """For every few bits of each word, the total cost of each of their combinations."""
    by_bit, tables = {fault.bit: cost for fault, cost in zip(FAULTS, np.frombuffer(costs), strict=True)}, []
    for word, start in ((word, start) for word in _WORDS for start in range(0, WORD_BITS, _BITS_PER_TABLE)):
        sums = np.zeros(1)
        for at in range(start, min(start + _BITS_PER_TABLE, WORD_BITS)):
            if (bit := 1 << WORD_BITS * word + at) in by_bit:
                sums = np.concatenate([sums, sums + by_bit[bit]])
        tables += [(word, start, sums)] * (len(sums) > 1)
    return tables
