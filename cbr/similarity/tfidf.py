"""Text by its words or 3-grams, where rare pieces count most (TF-IDF)."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cbr.similarity.measure import Basis, Codes, Measure

# For each piece: the text that it came from, and a number that stands for it.
Pieces = tuple[np.ndarray, np.ndarray]
_DROPPED = re.compile(r"[^\w\s]|_")
_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")
_POINT_ZERO = re.compile(r"\.0\b")


def _plain(text: str) -> str:
    """Without punctuation and accents, so that `PS-LX350H` meets `PSLX350H`."""
    return _DROPPED.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _codes(text: str) -> list[str]:
    return [word for word in _plain(text).split() if _DIGITS.search(word)]


def _words(texts: list[list[str]]) -> Pieces:
    keys = [zlib.crc32(data) << 31 ^ zlib.adler32(data) for words in texts for data in map(str.encode, words)]
    return np.repeat(np.arange(len(texts)), [len(words) for words in texts]), np.array(keys, dtype=np.int64)


def _trigrams(texts: list[list[str]]) -> Pieces:
    padded = [f" {' '.join(words)} " if words else "" for words in texts]
    letters = np.frombuffer("".join(padded).encode("utf-32-le"), dtype=np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    inside = owners[:-2] == owners[2:]
    return owners[2:][inside], (letters[:-2] << 42 | letters[1:-1] << 21 | letters[2:])[inside]


def _digits(texts: Sequence[str]) -> Pieces:
    """Sizes, years and versions, whatever letters cling to them. `2.0` is `2`."""
    return _words([_DIGITS.findall(_POINT_ZERO.sub("", text)) for text in texts])


def _words_and_pairs(texts: Sequence[str]) -> Pieces:
    split = (_WORD.findall(text.casefold()) for text in texts)
    return _words([[*words, *map(" ".join, pairwise(words))] for words in split])


def _word_parts(texts: Sequence[str]) -> Pieces:
    """Runs of two to five letters within a word, with its edges."""
    padded = [f" {' '.join(_plain(text).split())} " for text in texts]
    letters = np.frombuffer("".join(padded).encode("utf-32-le"), dtype=np.uint32).astype(np.int64)
    owners, is_space = np.repeat(np.arange(len(texts)), [len(text) for text in padded]), letters == ord(" ")
    keys, is_whole, found = letters, np.ones(len(letters), dtype=bool), []
    for step in range(1, 5):
        keys = (keys[:-1] * 1_000_003 + letters[step:]) & (2**62 - 1)
        is_whole = is_whole[:-1] & (~is_space[step - 1 : -1] if step > 1 else ~(is_space[:-1] & is_space[1:]))
        found.append((owners[step:][is_whole], keys[is_whole]))
    return np.concatenate([own for own, _ in found]), np.concatenate([own for _, own in found])


_FOR_PREDICTING: dict[str, Callable[[Sequence[str]], Pieces]] = {
    "words_and_pairs": _words_and_pairs,
    "word_parts": _word_parts,
}
CUTTERS: dict[str, Callable[[Sequence[str]], Pieces]] = {
    "words": lambda texts: _words([_WORD.findall(text.casefold()) for text in texts]),
    "trigrams": lambda texts: _trigrams([_plain(text).split() for text in texts]),
    "code_words": lambda texts: _words([_codes(text) for text in texts]),
    "code_trigrams": lambda texts: _trigrams([_codes(text) for text in texts]),
    "digits": _digits,
    "covered_digits": _digits,
    "covered": lambda texts: _trigrams([_plain(text).split() for text in texts]),
}


class Counts:
    """How often each text holds each piece."""

    def __init__(self, name: str, texts: Sequence[str]) -> None:
        from scipy import sparse

        owners, keys = (CUTTERS | _FOR_PREDICTING)[name](texts)
        self.keys, columns = np.unique(keys, return_inverse=True)
        self.matrix = sparse.csr_array((np.ones(len(keys)), (owners, columns)), shape=(len(texts), len(self.keys)))
        self.holders = np.bincount(self.matrix.indices, minlength=len(self.keys))

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's column, or one past the last."""
        at = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, -1)[at] == keys, at, len(self.keys))


class RarePieces(Measure):
    """The cosine of two texts' pieces, or for `covered` the share of the query's pieces that the case holds."""

    selective = False

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._name = name
        self._settled = basis.statistic(name, lambda: Counts(name, basis.values))
        self._rarity = 1 + np.log((1 + len(basis.values)) / (1 + np.append(self._settled.holders, 0)))
        self._counts = self._settled if values is basis.values else Counts(name, values)
        vectors = self._counts.matrix.sign() if name.startswith("covered") else self._unit_vectors(self._counts)
        # One more, empty row stands for the pieces that no case holds.
        self._by_piece = vectors.T.tocsr()
        self._by_piece.resize(len(self._counts.keys) + 1, len(values))

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        counts = Counts(self._name, queries)
        vectors = self._unit_vectors(counts)
        if self._name.startswith("covered"):
            vectors.data **= 2
        scores = (vectors @ self._by_piece[self._counts.find(counts.keys)]).toarray()
        return np.minimum(scores if codes is None else scores[:, codes], 1)

    def _unit_vectors(self, counts: Counts) -> Any:
        vectors = counts.matrix.copy()
        vectors.data = (1 + np.log(vectors.data)) * self._rarity[self._settled.find(counts.keys)][vectors.indices]
        lengths = np.sqrt(vectors.power(2).sum(axis=1))
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return vectors
