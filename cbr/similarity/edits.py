"""Text by edit distance, with RapidFuzz."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import distance, fuzz, process

from cbr.schema.spelling import folded
from cbr.similarity.measure import Basis, Codes, Measure

SCORERS: dict[str, Callable[..., float]] = {
    "indel": distance.Indel.normalized_similarity,
    "levenshtein": distance.Levenshtein.normalized_similarity,
    "damerau": distance.OSA.normalized_similarity,
    "jaro_winkler": distance.JaroWinkler.normalized_similarity,
    "token_set": fuzz.token_set_ratio,
}
# Below this many characters in all, scoring every value costs less than choosing which to score.
_CHEAP_CHARACTERS = 40_000
_BY_SHARED_LETTERS = ("indel", "levenshtein", "damerau")
# A text's letter mask has one bit for the first and one for the second letter of each kind that it holds.
# A letter's kind is its code modulo this number. Further letters of a kind are the text's surplus.
_KINDS = 32
_AT_ONCE = 50_000


class Edits(Measure):
    """Compares texts by one of RapidFuzz's scorers."""

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._name = name
        self._scorer = SCORERS[name]
        self._perfect_score = 100 if name == "token_set" else 1
        self._ignores_case = bool(basis.field.ignore_case) or name == "token_set"
        self._values = np.array(self._folded(values), dtype=object)
        self.costly = sum(map(len, values)) > _CHEAP_CHARACTERS

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        queries = self._folded(queries)
        if codes is None:
            scores = self._matcher.all(queries, dtype=np.float64)
        else:
            values = self._values.take(codes).tolist()
            scores = process.cdist(queries, values, scorer=self._scorer, dtype=np.float64)
        return scores if self._perfect_score == 1 else scores / self._perfect_score

    def ceilings(self, query: str, codes: np.ndarray) -> np.ndarray:
        """Return upper bounds on the scores: two texts share at most the letters that both hold, in any order."""
        if self._name not in _BY_SHARED_LETTERS:
            return super().ceilings(query, codes)
        (query,) = self._folded([query])
        query_mask, query_surplus = _letter_mask(query)
        masks, lengths, surpluses = self._letter_masks
        shared = np.bitwise_count(masks.take(codes) & np.uint64(query_mask))
        if query_surplus:
            shared = shared + np.minimum(surpluses.take(codes), query_surplus)

        lengths = lengths.take(codes)
        if self._name == "indel":
            mean_lengths = (lengths + len(query)) / 2
            return shared / mean_lengths
        return shared / np.maximum(lengths, len(query))

    @cached_property
    def _letter_masks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The letter mask, the length and the surplus of every value."""
        lengths = np.fromiter(map(len, self._values), np.int32)
        batches = []
        for start in range(0, len(lengths), _AT_ONCE):
            batch = slice(start, start + _AT_ONCE)
            batches.append(_letter_masks_of(self._values[batch], lengths[batch]))
        masks = np.concatenate(batches)
        return masks, lengths, lengths - np.bitwise_count(masks)

    @cached_property
    def _matcher(self) -> "process.Matcher":
        return process.Matcher(self._values.tolist(), scorer=self._scorer)

    def _folded(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(folded, texts)) if self._ignores_case else texts


def _letter_mask(text: str) -> tuple[int, int]:
    """Return a text's letter mask and its surplus."""
    mask = 0
    for letter in text:
        first_bit = 1 << (ord(letter) % _KINDS)
        second_bit = first_bit << _KINDS
        mask |= second_bit if mask & first_bit else first_bit
    return mask, len(text) - mask.bit_count()


def _letter_masks_of(texts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return what `_letter_mask` gives as the mask, for many texts at once."""
    code_points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    text_of_letter = np.arange(len(lengths)).repeat(lengths)
    cell_of_letter = text_of_letter * _KINDS + code_points % _KINDS
    counts = np.bincount(cell_of_letter, minlength=len(lengths) * _KINDS).reshape(-1, _KINDS)
    bits = np.hstack([counts >= 1, counts >= 2])
    return np.packbits(bits, axis=1, bitorder="little").view("<u8")[:, 0]
