"""The engine's rivals at retrieval. Each takes its similarity or posterior for its confidence."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer

from cbr.evaluation.rankings import Ranked
from cbr.retrieval import Found, Index, Term
from cbr.schema import KEY, Queries, Schema

_ACCEPT = 0.5
_WORD = r"[^\W_]+"


@dataclass(frozen=True)
class RivalTask:
    """The same queries as fields and as texts, and the cases likewise."""

    index: Index
    queries: Queries
    case_texts: list[str]
    query_texts: list[str]
    # An ending of the texts that an exact look-up does without, as a regular expression.
    optional_end: str
    k: int

    def ranked(self, nearest: Found) -> Ranked:
        """Return a rival's cases as ids, with its confidence."""
        is_case = nearest.positions >= 0
        all_ids = iter(self.index.cases[KEY].gather(nearest.positions[is_case]))
        rankings = [list(islice(all_ids, count)) for count in is_case.sum(axis=1)]
        confidence = np.maximum(nearest.similarities[:, 0], 0)
        return Ranked(rankings, confidence, confidence >= _ACCEPT)

    def nothing_found(self) -> Found:
        """Return an empty result to fill in."""
        shape = len(self.query_texts), min(self.k, len(self.case_texts))
        return Found(np.full(shape, -1), np.zeros(shape))


def _equal_weights(task: RivalTask) -> Found:
    """Find the k nearest neighbours, with each field's first measure and equal weights."""
    terms = []
    for name, field in task.index.schema.compared.items():
        first_measure = next(iter(field.shares))
        terms.append(Term(name, first_measure, 1, 0))
    return task.index.search(task.queries, terms, task.k)


def _naive_bayes(task: RivalTask) -> Found:
    """Rank by naive Bayes: each case is a class, and its word counts are smoothed by those of all cases."""
    counter = CountVectorizer(token_pattern=_WORD, dtype=float)
    # The counter refuses texts of which none has a word.
    counts = counter.fit_transform([text if re.search(_WORD, text) else "0" for text in task.case_texts])
    case_lengths = np.asarray(counts.sum(axis=1)).ravel()
    mean_count_of_word = np.asarray(counts.sum(axis=0)).ravel() / len(case_lengths)
    # A case's log likelihood gains for each query word that it holds, and loses for every query word by its length.
    counts.data = np.log1p(counts.data / mean_count_of_word[counts.indices])
    gains_by_word = counts.T.tocsr()
    loss_per_word = np.log(case_lengths + case_lengths.mean())

    nearest = task.nothing_found()
    wanted = nearest.positions.shape[1]
    for row, query in enumerate(counter.transform(task.query_texts)):
        if not query.nnz:
            continue
        gains = (query @ gains_by_word).toarray()[0]
        scores = gains - query.sum() * loss_per_word
        best = np.argpartition(-scores, wanted - 1)[:wanted]
        best = best[np.lexsort((best, -scores[best]))]
        odds = np.exp(scores - scores.max())
        nearest.positions[row] = best
        nearest.similarities[row] = odds[best] / odds.sum()
    return nearest


def _trigrams(task: RivalTask) -> Found:
    cases = pl.DataFrame({KEY: task.index.cases[KEY], "text": task.case_texts})
    index = Index.of(Schema.load({"fields": {"text": {"type": "text"}}}), cases)
    queries = Queries({"text": [text or None for text in task.query_texts]}, len(task.query_texts))
    return index.search(queries, [Term("text", "trigrams", 1, 0)], task.k)


def _exact(task: RivalTask) -> Found:
    """Find the first case that has just the query's words."""

    def words_of(text: str) -> str:
        without_ending = re.sub(task.optional_end, "", text)
        return " ".join(re.findall(_WORD, without_ending.casefold()))

    rows_by_words = {"": -1}
    for row, text in enumerate(task.case_texts):
        rows_by_words.setdefault(words_of(text), row)
    nearest = task.nothing_found()
    nearest.positions[:, 0] = [rows_by_words.get(words_of(text), -1) for text in task.query_texts]
    nearest.similarities[:, 0] = nearest.positions[:, 0] >= 0
    return nearest


RIVALS: dict[str, Callable[[RivalTask], Found]] = {
    "k-nn": _equal_weights,
    "bayes": _naive_bayes,
    "tf-idf": _trigrams,
    "exact": _exact,
}
