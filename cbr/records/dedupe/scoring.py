"""The odds that two cases are one entity: by the agreement model or their whole text, and by a person's answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.learning import choice
from cbr.learning.model import AgreementFit
from cbr.records.agreement.blocking import candidate_pairs
from cbr.records.agreement.columns import own_factors, tag_fields
from cbr.records.agreement.comparison import ComparedPairs, RecordComparer, running_number_fields
from cbr.records.agreement.odds import Agreement
from cbr.records.agreement.own_measures import has_own_measure
from cbr.retrieval import Index
from cbr.retrieval.terms import joined_texts
from cbr.similarity import tfidf, tokens

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Without fields that identify, two cases are as likely one entity as not at this cosine of their whole texts.
_EVEN_COSINE = 0.6
# The same for a weighted mean of the fields, in which any two values are a little alike.
_EVEN_WEIGHTED_MEAN = 0.75
# The log odds then rise by this much for each unit of the cosine.
_TEXT_FACTOR = 25
_PAIRS_AT_ONCE = 50_000
_NAMING_TYPES = ("name", "organisation", "phone", "email")
# How firmly each kind of factor is held to its default against a person's answers.
_FIELD_STIFFNESS = 30.0
_TEXT_STIFFNESS = 0.02
_BIAS_STIFFNESS = 0.5
_FIXED_STIFFNESS = 1e6


@dataclass(frozen=True)
class CasePairs:
    """Pairs of cases, compared.

    Attributes:
        left_rows: the position of each pair's first case.
        right_rows: that of its second.
        fields: how each field agrees.
        text_margins: the cosine of the whole texts, less that of even odds. It is 0 where fields identify.
    """

    left_rows: np.ndarray
    right_rows: np.ndarray
    fields: ComparedPairs
    text_margins: np.ndarray


class PairScorer:
    """Scores pairs of one index's cases.

    A pair's evidence is each field's weight, the margin of the whole text, and a 1 for a bias. Its log odds are the
    prior ones, plus each piece of evidence times its factor.

    Args:
        fit: the base's agreement model, or None for a table with no field that identifies.

    Attributes:
        distinct_ids: the identifiers that no two cases share. Like the `tag_fields`, they are not compared.
        candidates: the pairs that are worth comparing.
        default_factors: the factors before any answer. Only the fields count, or with no `fit` only the whole text.
    """

    def __init__(self, index: Index, fit: AgreementFit | None) -> None:
        self._index = index
        self._vectors: dict[tuple[str, ...], csr_array] = {}
        self.is_by_fields = fit is not None
        self.distinct_ids = running_number_fields(index)
        self.tag_fields = tag_fields(index)
        self.comparer = RecordComparer(index, [*self.distinct_ids, *self.tag_fields])
        factors = own_factors(index.schema)
        self._own_factors = np.array([factors[name] for name in self.comparer.fields], dtype=np.float32)
        self._agreement = Agreement(self.comparer.fields, fit.match_shares if fit else {})
        self._prior_log_odds = fit.duplicate_log_odds if fit else 0.0
        self.candidates = self.compare(*candidate_pairs(index, self.comparer))
        if self.is_by_fields:
            self.default_factors = self._by_evidence(fields=1, text=0, bias=0)
        else:
            self.default_factors = self._by_evidence(fields=0, text=_TEXT_FACTOR, bias=0)

    @cached_property
    def row_keys(self) -> pl.Series:
        """A text for each case, which is equal where all fields are equal in their standard forms.

        It is null for a case that says nothing of who it is, as one with a town and no more.
        """
        keys = [column.keys() for column in self.comparer.case_columns]
        fields = self.comparer.fields.values()
        naming_keys = [key for key, field in zip(keys, fields, strict=True) if field.type in _NAMING_TYPES]
        is_named = pl.any_horizontal(key.is_not_null() for key in naming_keys or keys)
        row_key = pl.concat_str([key.fill_null("") for key in keys], separator="\n")
        return pl.select(pl.when(is_named).then(row_key)).to_series()

    def compare(self, left_rows: np.ndarray, right_rows: np.ndarray) -> CasePairs:
        """Compare the pairs of cases at these positions."""
        fields = self.comparer.compare(self.comparer.case_columns, left_rows, right_rows)
        return CasePairs(left_rows, right_rows, fields, self._text_margins(left_rows, right_rows))

    def log_odds(self, pairs: CasePairs, factors: np.ndarray) -> np.ndarray:
        """Return the log odds that each pair is one entity."""
        return self._evidence(pairs) @ factors.astype(np.float32) + self._prior_log_odds

    def fit_factors(self, answered: CasePairs, is_same: np.ndarray) -> np.ndarray:
        """Return the factors that a person's answers teach, by logistic regression from the default ones."""
        # The prior log odds go in as one more piece of evidence, whose factor is held at 1.
        prior_column = np.full(len(is_same), self._prior_log_odds)
        for_same = np.column_stack([self._evidence(answered), prior_column]).astype(float)
        for_different = np.zeros_like(for_same)
        examples = choice.Choices.from_grid(
            np.stack([for_same, for_different], axis=1),
            np.ones((len(is_same), 2), dtype=bool),
            np.column_stack([is_same, ~is_same]),
        )
        stiffness = self._by_evidence(fields=_FIELD_STIFFNESS, text=_TEXT_STIFFNESS, bias=_BIAS_STIFFNESS)
        lowest = self._by_evidence(fields=0, text=0, bias=-np.inf)
        factors = choice.fit(
            examples, np.append(self.default_factors, 1), np.append(stiffness, _FIXED_STIFFNESS), np.append(lowest, 0)
        )
        return factors[:-1]

    def _evidence(self, pairs: CasePairs) -> np.ndarray:
        weights = self._agreement.weights(pairs.fields) * self._own_factors
        bias = np.ones(len(weights), dtype=np.float32)
        return np.column_stack([weights, pairs.text_margins, bias])

    def _by_evidence(self, *, fields: float, text: float, bias: float) -> np.ndarray:
        """Return a number for each piece of evidence, in the order of its columns."""
        for_fields = np.full(len(self.comparer.fields), float(fields))
        return np.append(for_fields, [text, bias])

    def _text_margins(self, left_rows: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
        if self.is_by_fields:
            return np.zeros(len(left_rows), dtype=np.float32)
        fields = self.comparer.fields
        if (self._own_factors == 1).all() and not any(map(has_own_measure, fields.values())):
            return self._cosines(tuple(fields), left_rows, right_rows) - _EVEN_COSINE

        # With the user's own weights or measures, each field is judged by itself.
        weighted_sums = np.zeros(len(left_rows), dtype=np.float32)
        total_weights = np.zeros(len(left_rows), dtype=np.float32)
        for position, (name, field) in enumerate(fields.items()):
            similarities = self.comparer.similarities(position, self.comparer.case_columns, left_rows, right_rows)
            weights = field.weight * (similarities >= 0)
            if field.type == "text" and not has_own_measure(field):
                similarities = self._cosines((name,), left_rows, right_rows)
            weighted_sums += weights * similarities
            total_weights += weights
        return weighted_sums / np.maximum(total_weights, 1e-9) - _EVEN_WEIGHTED_MEAN

    def _cosines(self, names: tuple[str, ...], left_rows: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
        """Return each pair's cosine, by the TF-IDF vectors of the 3-grams of these fields as one text."""
        if names not in self._vectors:
            columns = [self._index.series(name).to_list() for name in names]
            texts = [str(text or "") for text in joined_texts(columns, self.comparer.case_count)]
            counts = tfidf.TokenCounts(tokens.trigrams, texts)
            self._vectors[names] = tfidf.Vocabulary.fit(counts).unit_vectors(counts).astype(np.float32)
        vectors = self._vectors[names]
        cosines = np.zeros(len(left_rows), dtype=np.float32)
        for start in range(0, len(left_rows), _PAIRS_AT_ONCE):
            batch = slice(start, start + _PAIRS_AT_ONCE)
            cosines[batch] = vectors[left_rows[batch]].multiply(vectors[right_rows[batch]]).sum(axis=1)
        return cosines
