"""Texts as TF-IDF vectors, in which rare tokens count most. The weighting is scikit-learn's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cbr.similarity import tokens
from cbr.similarity.measure import Basis, Codes, Measure
from cbr.similarity.tokens import Tokenizer

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The tokenizer of each measure.
TOKENIZERS: dict[str, Tokenizer] = {
    "words": tokens.words,
    "stems": tokens.stems,
    "trigrams": tokens.trigrams,
    "code_words": tokens.code_words,
    "code_trigrams": tokens.code_trigrams,
    "digits": tokens.digits,
    "covered_digits": tokens.digits,
    "covered": tokens.trigrams,
}


class TokenCounts:
    """How often each text holds each token.

    Attributes:
        keys: the texts' distinct tokens, sorted.
        matrix: the counts, with a row for each text and a column for each of `keys`.
    """

    def __init__(self, tokenizer: Tokenizer, texts: Sequence[str]) -> None:
        from scipy.sparse import csr_array

        text_positions, keys = tokenizer(texts)
        self.keys, columns = np.unique(keys, return_inverse=True)
        self.matrix = csr_array((np.ones(len(keys)), (text_positions, columns)), shape=(len(texts), len(self.keys)))


@dataclass(frozen=True)
class Vocabulary:
    """The tokens of the cases' texts, with their inverse document frequencies.

    Attributes:
        keys: the tokens, sorted.
        idf: the weight of each of them, and last that of any other token.
    """

    keys: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, counts: TokenCounts) -> "Vocabulary":
        """Learn how rare each token is. One that no text holds is rarer than all."""
        from sklearn.feature_extraction.text import TfidfTransformer

        text_count, token_count = counts.matrix.shape
        if not text_count:
            return cls(counts.keys, np.ones(1))
        with_unseen_token = counts.matrix.copy()
        with_unseen_token.resize(text_count, token_count + 1)
        return cls(counts.keys, TfidfTransformer().fit(with_unseen_token).idf_)

    def unit_vectors(self, counts: TokenCounts) -> "csr_array":
        """Return the texts' TF-IDF vectors, with the columns of `counts`. Unknown tokens count in a vector's length."""
        from scipy.sparse import csr_array
        from sklearn.feature_extraction.text import TfidfTransformer

        if not len(counts.keys):
            return counts.matrix.copy()
        transformer = TfidfTransformer(sublinear_tf=True)
        transformer.idf_ = self.idf[find_keys(self.keys, counts.keys)]
        return csr_array(transformer.transform(counts.matrix))


def find_keys(sorted_keys: np.ndarray, wanted_keys: np.ndarray) -> np.ndarray:
    """Return the position of each wanted key among the sorted ones, or one past the last if it is not there."""
    positions = np.searchsorted(sorted_keys, wanted_keys)
    # Keys are codes from 0 up, so the -1 past the end matches none.
    is_there = np.append(sorted_keys, -1)[positions] == wanted_keys
    return np.where(is_there, positions, len(sorted_keys))


class TfidfMeasure(Measure):
    """The cosine of two texts' TF-IDF vectors, or for `covered` the share of the query's vector that the case holds."""

    selective = False

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        """Queries are scored against `values`. The tokens' weights come from `basis.values`, which may be more."""
        self._tokenizer = TOKENIZERS[name]
        self._is_coverage = name.startswith("covered")
        basis_counts = basis.statistic(f"{name} counts", lambda: TokenCounts(self._tokenizer, basis.values))
        self._vocabulary = basis.statistic(f"{name} vocabulary", lambda: Vocabulary.fit(basis_counts))

        counts = basis_counts if values is basis.values else TokenCounts(self._tokenizer, values)
        vectors = counts.matrix.sign() if self._is_coverage else self._vocabulary.unit_vectors(counts)
        self._keys = counts.keys
        self._values_by_token = vectors.T.tocsr()
        # One more, empty row stands for the tokens that no value holds.
        self._values_by_token.resize(len(counts.keys) + 1, len(values))

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        counts = TokenCounts(self._tokenizer, queries)
        vectors = self._vocabulary.unit_vectors(counts)
        if self._is_coverage:
            # The squares of a unit vector add up to 1, so they are each token's share.
            vectors.data **= 2
        token_rows = find_keys(self._keys, counts.keys)
        scores = (vectors @ self._values_by_token[token_rows]).toarray()
        if codes is not None:
            scores = scores[:, codes]
        return np.minimum(scores, 1)
