"""The engine's rivals at retrieval. Each takes its similarity or posterior for its confidence."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer

from cbr.evaluation.rankings import Ranked
from cbr.retrieval import Found, Index, Term
from cbr.schema import KEY, Queries, Schema

_ACCEPT = 0.5
_WORD = r"[^\W_]+"


@dataclass(frozen=True)
class BaselineInput:
    """The same queries as fields and as texts, and the cases likewise."""

    index: Index
    queries: Queries
    case_texts: list[str]
    query_texts: list[str]
    # An ending of the texts that an exact look-up does without, as a regular expression.
    optional_end: str
    k: int

    def ranked(self, found: Found) -> Ranked:
        """Return a rival's cases as ids, with its confidence."""
        ids = iter(self.index.cases[KEY].gather(found.positions[found.positions >= 0]))
        confidence = np.maximum(found.similarities[:, 0], 0)
        rows = [[next(ids) for _ in range(count)] for count in (found.positions >= 0).sum(axis=1)]
        return Ranked(rows, confidence, confidence >= _ACCEPT)

    def nothing_found(self) -> Found:
        """Return an empty result to fill in."""
        shape = len(self.query_texts), min(self.k, len(self.case_texts))
        return Found(np.full(shape, -1), np.zeros(shape))


def _equal_weights(given: BaselineInput) -> Found:
    fields = given.index.schema.compared
    terms = [Term(name, next(iter(field.shares)), 1, 0) for name, field in fields.items()]
    return given.index.search(given.queries, terms, given.k)


def _naive_bayes(given: BaselineInput) -> Found:
    """Each case is a class, and its words are smoothed by those of all cases."""
    found, counter = given.nothing_found(), CountVectorizer(token_pattern=_WORD, dtype=float)
    counts = counter.fit_transform([text if re.search(_WORD, text) else "0" for text in given.case_texts])
    lengths, totals = (np.asarray(counts.sum(axis=axis)).ravel() for axis in (1, 0))
    counts.data = np.log1p(counts.data / (totals / len(lengths))[counts.indices])
    by_word, per_word = counts.T.tocsr(), -np.log(lengths + lengths.mean())
    for row, query in enumerate(counter.transform(given.query_texts)):
        if query.nnz:
            scores = (query @ by_word).toarray()[0] + query.sum() * per_word
            best = np.argpartition(-scores, found.positions.shape[1] - 1)[: given.k]
            best, odds = best[np.lexsort((best, -scores[best]))], np.exp(scores - scores.max())
            found.positions[row], found.similarities[row] = best, odds[best] / odds.sum()
    return found


def _trigrams(given: BaselineInput) -> Found:
    cases = pl.DataFrame({KEY: given.index.cases[KEY], "text": given.case_texts})
    index = Index.of(Schema.load({"fields": {"text": {"type": "text"}}}), cases)
    queries = Queries({"text": [text or None for text in given.query_texts]}, len(given.query_texts))
    return index.search(queries, [Term("text", "trigrams", 1, 0)], given.k)


def _exact(given: BaselineInput) -> Found:
    def words(text: str) -> str:
        return " ".join(re.findall(_WORD, re.sub(given.optional_end, "", text).casefold()))

    found = given.nothing_found()
    places = {words(text): at for at, text in reversed(list(enumerate(given.case_texts)))} | {"": -1}
    found.positions[:, 0] = [places.get(words(text), -1) for text in given.query_texts]
    found.similarities[:, 0] = found.positions[:, 0] >= 0
    return found


RIVALS: dict[str, Callable[[BaselineInput], Found]] = {
    "k-nn": _equal_weights,
    "bayes": _naive_bayes,
    "tf-idf": _trigrams,
    "exact": _exact,
}
