"""Text by edit distance, with RapidFuzz."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from rapidfuzz import distance, fuzz, process

from cbr.schema.spelling import folded
from cbr.similarity.measure import Basis, Codes, Measure

SCORERS: dict[str, Any] = {
    "indel": distance.Indel.normalized_similarity,
    "levenshtein": distance.Levenshtein.normalized_similarity,
    "damerau": distance.OSA.normalized_similarity,
    "jaro_winkler": distance.JaroWinkler.normalized_similarity,
    "token_set": fuzz.token_set_ratio,
}
# Below this many characters in all, scoring every value costs less than choosing which to score.
_CHEAP_CHARACTERS = 40_000
_BY_SHARED_LETTERS = ("indel", "levenshtein", "damerau")
# Letters fall into this many kinds, and a mask has a bit for the first and for the second of each kind.
_KINDS = 32
_AT_ONCE = 50_000


class Edits(Measure):
    """Compares texts by one of RapidFuzz's scorers."""

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._name, self._scorer = name, SCORERS[name]
        self._top = 100 if name == "token_set" else 1
        self._fold = bool(basis.field.ignore_case) or name == "token_set"
        self._values = np.array(self._folded(values), dtype=object)
        self.costly = sum(map(len, values)) > _CHEAP_CHARACTERS

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        queries = self._folded(queries)
        if codes is None:
            scores = self._matcher.all(queries, dtype=np.float64)
        else:
            scores = process.cdist(queries, self._values.take(codes).tolist(), scorer=self._scorer, dtype=np.float64)
        return scores if self._top == 1 else scores / self._top

    def ceilings(self, query: str, codes: np.ndarray) -> np.ndarray:
        """Two texts can have no more in common than the letters that both hold, in whatever order."""
        if self._name not in _BY_SHARED_LETTERS:
            return super().ceilings(query, codes)
        (query,), (masks, lengths, surplus) = self._folded([query]), self._letters
        mask, own_surplus = _mask(query)
        shared = np.bitwise_count(masks.take(codes) & np.uint64(mask))
        if own_surplus:
            shared = shared + np.minimum(surplus.take(codes), own_surplus)
        lengths = lengths.take(codes)
        return shared / ((lengths + len(query)) / 2 if self._name == "indel" else np.maximum(lengths, len(query)))

    @cached_property
    def _letters(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`_mask` of every value, and the lengths."""
        lengths, masks = np.fromiter(map(len, self._values), np.int32), []
        for start in range(0, len(lengths), _AT_ONCE):
            texts, sizes = self._values[start : start + _AT_ONCE], lengths[start : start + _AT_ONCE]
            kinds = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype=np.uint32) % _KINDS
            counts = np.bincount(np.arange(len(sizes)).repeat(sizes) * _KINDS + kinds, minlength=len(sizes) * _KINDS)
            bits = np.hstack([counts.reshape(-1, _KINDS) > times for times in (0, 1)])
            masks.append(np.packbits(bits, axis=1, bitorder="little").view("<u8")[:, 0])
        joined = np.concatenate(masks)
        return joined, lengths, lengths - np.bitwise_count(joined)

    @cached_property
    def _matcher(self) -> Any:
        return process.Matcher(self._values.tolist(), scorer=self._scorer)

    def _folded(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(folded, texts)) if self._fold else texts


def _mask(text: str) -> tuple[int, int]:
    """The mask, and how many letters found no bit in it."""
    mask = 0
    for letter in text:
        bit = 1 << ord(letter) % _KINDS
        mask |= bit << _KINDS if mask & bit else bit
    return mask, len(text) - mask.bit_count()
