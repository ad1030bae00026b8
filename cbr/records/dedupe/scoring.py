"""The odds that two cases are one entity: fitted to the file itself, and then to a person's answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cbr.learning import choice
from cbr.records.agreement import MISSING, Agreement
from cbr.records.dedupe.blocking import candidate_pairs
from cbr.registry import COMPARISONS
from cbr.retrieval import Index
from cbr.retrieval.terms import JOINED
from cbr.similarity.tfidf import Counts

_ROUNDS, _MOST_FITTED = 12, 400_000
# The usual shares of the levels count as this many pairs, and as this part of the file's own.
_PRIOR_PAIRS, _PRIOR_PART = 50, 0.1
# Without fields that identify, two records are as likely one as not at this similarity of their whole text.
_EVEN, _SHARPNESS = 0.6, 25


@dataclass(frozen=True)
class Pairs:
    """Pairs of cases by position, with each field's level and its chance, and the likeness of their whole text."""

    one: np.ndarray
    other: np.ndarray
    levels: np.ndarray
    chances: np.ndarray
    alike: np.ndarray


class PairScorer:
    """Scores pairs of one index's cases. `candidates` are those worth comparing."""

    def __init__(self, index: Index) -> None:
        self.index, self.agreement = index, Agreement(index, _row_numbers(index))
        self.is_by_fields = index.schema.identifies
        keys = [pl.Series([*own.forms["key"], None], dtype=pl.String).gather(own.codes) for own in self.agreement.cases]
        self.whole = pl.select(pl.concat_str([key.fill_null("") for key in keys], separator="\n")).to_series()
        self.candidates = self.compared(*candidate_pairs(index, self.agreement.names, keys))
        self._prior_odds = self._fit() if self.is_by_fields else 0.0
        # What counts with no answers: the fields' evidence and its prior odds, or else the whole text.
        count = len(self.agreement.names)
        self.usual = (
            np.array([*[1.0] * count, 0, 0]) if self.is_by_fields else np.array([*[0.0] * count, _SHARPNESS, 0])
        )

    def compared(self, one: np.ndarray, other: np.ndarray) -> Pairs:
        """Compare pairs of cases."""
        agreement = self.agreement
        levels = agreement.levels(agreement.cases, one, other)
        alike = np.zeros(len(one), dtype=np.float32)
        for start in range(0, len(one) * (not self.is_by_fields), 50_000):
            rows = slice(start, start + 50_000)
            alike[rows] = self._vectors[one[rows]].multiply(self._vectors[other[rows]]).sum(axis=1) - _EVEN
        return Pairs(one, other, levels, agreement.chances(agreement.cases, one, other, levels), alike)

    def evidence(self, pairs: Pairs) -> np.ndarray:
        """Return a row for each pair: each field's weight, the likeness of the whole text, and a 1."""
        weights = self.agreement.weights(pairs.levels, pairs.chances)
        return np.column_stack([weights, pairs.alike, np.ones(len(weights), dtype=np.float32)])

    def log_odds(self, pairs: Pairs, factors: np.ndarray) -> np.ndarray:
        """Return the log odds that each pair is one entity."""
        return self.evidence(pairs) @ factors.astype(np.float32) + self._prior_odds

    def factors(self, answered: Pairs, is_same: np.ndarray) -> np.ndarray:
        """Return what each kind of evidence counts for, after a person's answers."""
        evidence = np.column_stack([self.evidence(answered), np.full(len(is_same), self._prior_odds)]).astype(float)
        features = np.stack([evidence, np.zeros_like(evidence)], axis=1)
        examples = choice.Choices.from_grid(
            features, np.ones((len(is_same), 2), bool), np.column_stack([is_same, ~is_same])
        )
        stiffness = np.array([*[30.0] * (len(self.usual) - 2), 0.02, 0.5, 1e6])
        lowest = np.array([*[0.0] * (len(self.usual) - 1), -np.inf, 0])
        return choice.fit(examples, np.append(self.usual, 1), stiffness, lowest)[:-1]

    def _fit(self) -> float:
        """Fit how often one entity's records agree, by expectation and maximisation. Return any pair's log odds."""
        pairs, agreement, size = self.candidates, self.agreement, self.index.cases.height
        step, everything = len(pairs.one) // _MOST_FITTED + 1, max(size * (size - 1) / 2, 1)
        levels, chances, odds = pairs.levels[::step], pairs.chances[::step], -np.log(max(size, 20))
        for _ in range(_ROUNDS):
            same = step / (1 + np.exp(-(agreement.weights(levels, chances).sum(axis=1) + odds).clip(-50, 50)))
            counts = np.array([np.bincount(own, same, MISSING + 1)[:MISSING] for own in levels.T], dtype=float)
            counts += agreement.prior * (_PRIOR_PAIRS + _PRIOR_PART * counts.sum(axis=1, keepdims=True))
            agreement.matched = counts / counts.sum(axis=1, keepdims=True)
            odds = float(np.log(min((same.sum() + 1) / (everything + 20), 0.05)))
        return odds

    @cached_property
    def _vectors(self) -> Any:
        counts = Counts("trigrams", self.index.series(JOINED).fill_null("").to_list())
        vectors = counts.matrix.astype(np.float32)
        rarity = 1 + np.log((1 + vectors.shape[0]) / (1 + counts.holders))
        vectors.data = (1 + np.log(vectors.data)) * rarity[vectors.indices].astype(np.float32)
        vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
        return vectors


def _row_numbers(index: Index) -> list[str]:
    """Name the identifiers that no two cases share. Neighbours in such a series only look like slips."""
    fields = {name: field for name, field in index.schema.compared.items() if field.weight}
    found = []
    for name in (name for name, field in fields.items() if field.type == "identifier"):
        keys = COMPARISONS.get("identifier").forms_of(index.series(name).drop_nulls().to_list())["key"]
        found += [name] * (len(set(keys)) == len(keys))
    return found if len(found) < len(fields) else []
