"""Between a schema's weights and the learner's: one coefficient per term, and one per field for a missing value."""

import numpy as np

from cbr.learning.model import Learned, Model
from cbr.retrieval import Index, Term, weighted_terms
from cbr.retrieval.terms import JOINED, query_values
from cbr.schema import Queries, Schema
from cbr.similarity.predicting import HeldOut

# A field keeps this much weight, so that a query that names only it is still answered.
_LEAST_WEIGHT = 1e-3
# A measure with less of its field's weight is dropped.
_LEAST_SHARE = 1e-4
_DECIMALS = 6


class Coefficients:
    """A schema's weights as the learner fits them.

    There is one for each of `free_terms`, then one for each of `fields_with_gaps`. Pinned fields share the last,
    which keeps their weights as the schema gives them.
    """

    def __init__(self, index: Index) -> None:
        self._index = index
        self._schema = index.schema
        self._terms = weighted_terms(index.schema)
        self._is_pinned = np.array([self._is_pinned_term(term) for term in self._terms])
        self._weights = np.array([term.weight for term in self._terms])
        self._free_fields = [name for name, field in index.schema.compared.items() if not field.pinned]
        self.free_terms = [term for term in self._terms if not self._is_pinned_term(term)]
        self.fields_with_gaps = [name for name in self._free_fields if index.series(name).has_nulls()]

    def _is_pinned_term(self, term: Term) -> bool:
        return term.field != JOINED and self._schema.fields[term.field].pinned

    def start(self, sharpness: float) -> np.ndarray:
        """Return the schema's own weights as coefficients, at a sharpness of the softmax."""
        fields = self._schema.fields
        gap_weights = [fields[name].weight * fields[name].missing for name in self.fields_with_gaps]
        weights = np.array([*self._weights[~self._is_pinned], *gap_weights, 1])
        return weights * sharpness / (self._weights.sum() or 1)

    def features(self, queries: Queries, positions: np.ndarray) -> np.ndarray:
        """Return what each coefficient multiplies, by query, case and coefficient."""
        # A free field's gap has a feature of its own, so it adds nothing to the field's terms.
        terms = [term if self._is_pinned_term(term) else term._replace(missing=0) for term in self._terms]
        scores = self._index.term_scores(queries, terms, positions).astype(np.float32)
        scores = np.nan_to_num(scores, copy=False)
        gaps = []
        for name in self.fields_with_gaps:
            case_lacks_value = self._index.series(name).is_null().to_numpy()[positions]
            gaps.append(case_lacks_value & named(queries, name)[:, None])
        pinned = scores[..., self._is_pinned] @ self._weights[self._is_pinned]
        return np.dstack([scores[..., ~self._is_pinned], *gaps, pinned.astype(np.float32)])

    def model(self, coefficients: np.ndarray, source: str) -> tuple[Model, float]:
        """Return fitted coefficients as weights, and the sharpness at which those give the same softmax."""
        term_count = len(self.free_terms)
        by_term = dict(zip(self.free_terms, coefficients[:term_count].tolist(), strict=True))
        by_gap = dict(zip(self.fields_with_gaps, coefficients[term_count:].tolist(), strict=False))
        free_total = sum(by_term.values())
        field_mean = free_total / max(len(self._free_fields), 1)
        pinned_weight = self._weights[self._is_pinned].sum()
        # The coefficient that a weight of 1 stands for: that of the pinned fields, or else of an average field.
        unit = max(coefficients[-1], field_mean / 100, 1e-9) if pinned_weight else max(field_mean, 1e-9)
        fields = {}
        for name in self._free_fields:
            by_measure = {term.measure: value for term, value in by_term.items() if term.field == name}
            fields[name] = self._learned_field(name, by_measure, by_gap.get(name), unit)
        joined = sum(value for term, value in by_term.items() if term.field == JOINED)
        model = Model(source=source, fields=fields, joined=round(joined / unit, _DECIMALS))
        return model, float(free_total + unit * pinned_weight)

    def _learned_field(self, name: str, by_measure: dict[str, float], gap: float | None, unit: float) -> Learned:
        total = sum(by_measure.values())
        shares = {
            measure: round(value / total, _DECIMALS)
            for measure, value in by_measure.items()
            if value > total * _LEAST_SHARE
        }
        missing = min(1, round(gap / total, _DECIMALS)) if total and gap is not None else 0
        weight = max(round(total / unit, _DECIMALS), _LEAST_WEIGHT)
        return Learned(weight=weight, measure=shares or self._schema.fields[name].shares, missing=missing)


def named(queries: Queries, field: str) -> np.ndarray:
    """Say which queries have a value for a field."""
    return np.array([value is not None for value in query_values(queries, field)], dtype=bool)


def as_queries(index: Index, positions: np.ndarray) -> Queries:
    """Return the stored cases at these positions as queries."""
    columns = {name: index.series(name).gather(positions).to_list() for name in index.schema.compared}
    return Queries(columns, len(positions))


def as_held_out(index: Index, positions: np.ndarray) -> Queries:
    """Return stored cases as queries, with their texts marked so that no measure has learned from them."""
    columns = as_queries(index, positions).columns
    for name in supervised_texts(index.schema):
        columns[name] = [HeldOut(text) if text else text for text in columns[name]]
    return Queries(columns, len(positions))


def supervised_texts(schema: Schema) -> list[str]:
    """Return the text fields that have a measure which learns from the target."""
    fields = schema.compared
    return [name for name, field in fields.items() if field.type == "text" and "value_difference" in field.measure]
