"""Between a schema's weights and the learner's: one coefficient per term, and one per field for a missing value."""

import numpy as np

from cbr.learning.model import Learned, Model
from cbr.retrieval import Index, weighted_terms
from cbr.retrieval.terms import JOINED
from cbr.schema import Queries, Schema
from cbr.similarity.predicting import HeldOut

# A field keeps this much weight, so that a query that names only it is still answered.
_LEAST_WEIGHT = 1e-3


class Coefficients:
    """A schema's weights as the learner fits them.

    Pinned fields share one coefficient, the last, which keeps their weights as the schema gives them.
    """

    def __init__(self, index: Index) -> None:
        self._index, schema = index, index.schema
        self._terms = weighted_terms(schema)
        self._is_pinned = np.array([t.field != JOINED and schema.fields[t.field].pinned for t in self._terms])
        self._weights = np.array([term.weight for term in self._terms])
        self.free = [term for term, is_pinned in zip(self._terms, self._is_pinned, strict=True) if not is_pinned]
        self.gappy = [n for n, f in schema.compared.items() if not f.pinned and index.series(n).has_nulls()]

    def start(self, sharpness: float) -> np.ndarray:
        """The schema's own weights, at a sharpness of the softmax."""
        fields = self._index.schema.fields
        missing = [fields[name].weight * fields[name].missing for name in self.gappy]
        return np.array([*self._weights[~self._is_pinned], *missing, 1]) * sharpness / (self._weights.sum() or 1)

    def features(self, queries: Queries, positions: np.ndarray) -> np.ndarray:
        """Return the features of each query's cases."""
        terms = [t if pinned else t._replace(missing=0) for t, pinned in zip(self._terms, self._is_pinned, strict=True)]
        scores = np.nan_to_num(self._index.term_scores(queries, terms, positions).astype(np.float32), copy=False)
        gaps = [
            self._index.series(name).is_null().to_numpy()[positions] & named(queries, name)[:, None]
            for name in self.gappy
        ]
        pinned = scores[..., self._is_pinned] @ self._weights[self._is_pinned]
        return np.dstack([scores[..., ~self._is_pinned], *gaps, pinned.astype(np.float32)])

    def model(self, coefficients: np.ndarray, source: str) -> tuple[Model, float]:
        """The weights, and the sharpness at which they give the same softmax."""
        schema: Schema = self._index.schema
        by_term = dict(zip(self.free, coefficients.tolist(), strict=False))
        missing = dict(zip(self.gappy, coefficients[len(self.free) :].tolist(), strict=False))
        names = [name for name, field in schema.compared.items() if not field.pinned]
        pinned_weight = self._weights[self._is_pinned].sum()
        mean = sum(by_term.values()) / max(len(names), 1)
        unit = max(coefficients[-1], mean / 100, 1e-9) if pinned_weight else max(mean, 1e-9)
        fields = {}
        for name in names:
            measures = {term.measure: value for term, value in by_term.items() if term.field == name}
            total = sum(measures.values())
            shares = {measure: round(v / total, 6) for measure, v in measures.items() if v > total * 1e-4}
            fields[name] = Learned(
                weight=max(round(total / unit, 6), _LEAST_WEIGHT),
                measure=shares or schema.fields[name].shares,
                missing=min(1, round(missing[name] / total, 6)) if total and name in missing else 0,
            )
        joined = round(sum(value for term, value in by_term.items() if term.field == JOINED) / unit, 6)
        return Model(source=source, fields=fields, joined=joined), float(sum(by_term.values()) + unit * pinned_weight)


def named(queries: Queries, field: str) -> np.ndarray:
    """Say which queries have a value for a field."""
    return np.array([value is not None for value in queries.columns.get(field) or [None] * queries.count], dtype=bool)


def as_queries(index: Index, positions: np.ndarray) -> Queries:
    """Stored cases, asked as queries."""
    return Queries({n: index.series(n).gather(positions).to_list() for n in index.schema.compared}, len(positions))


def as_held_out(index: Index, positions: np.ndarray) -> Queries:
    """Return stored cases as queries, with their texts marked so that no measure has learned from them."""
    queries = as_queries(index, positions)
    texts = {name: [text and HeldOut(text) for text in queries.columns[name]] for name in taught_texts(index.schema)}
    return Queries(queries.columns | texts, queries.count)


def taught_texts(schema: Schema) -> list[str]:
    """Return the text fields that have a measure which learns from the target."""
    return [name for name, f in schema.compared.items() if f.type == "text" and "value_difference" in f.measure]
