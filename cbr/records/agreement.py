"""How much it says that two records agree in a field, after Fellegi and Sunter.

A pair's agreement in a field has one of a few levels. Its weight is the log of how much likelier that level is for
two records of one entity than for any two. Agreeing on a rare value is rarer by chance, so it weighs more.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cbr.registry import COMPARISONS
from cbr.retrieval import Index
from cbr.schema.fields import IDENTIFYING
from cbr.schema.values import NO_VALUE
from cbr.similarity.identities import Forms

# The least similarity of each level but the last, and each level's name. The level after these is "missing".
_BOUNDS = np.array([0.9999, 0.86, 0.7, 0.45])
LEVELS = ("agrees", "nearly agrees", "is similar", "is a little alike", "differs")
MISSING = len(LEVELS)
# How often two records of one entity are at each level, before a file has shown otherwise.
_OF_NAMES, _OF_OTHERS = np.array([0.66, 0.17, 0.1, 0.04, 0.03]), np.array([0.7, 0.08, 0.07, 0.04, 0.11])
_BY_CHANCE = np.array([0, 2e-5, 3e-4, 1e-2, 1])
_RANDOM_PAIRS = 30_000
# Neighbours share all of these at once, so beside the weightiest, each counts for only a part.
_PLACE = re.compile(
    r"addr|street|city|town|suburb|state|zip|post|county|country|place|region|phone|fax|locality", re.IGNORECASE
)
_PART = 0.3


@dataclass(frozen=True)
class Values:
    """One field of some records: the forms of its distinct values, each record's code or -1, and how common each is."""

    forms: Forms
    codes: np.ndarray
    shares: np.ndarray


class Agreement:
    """Compares records with the cases of an index, field by field.

    Attributes:
        cases: the cases' own values, by field.
        matched: the share of one entity's pairs at each level, by field.
    """

    def __init__(self, index: Index, left_out: Sequence[str] = ()) -> None:
        fields = {
            name: field
            for name, field in index.schema.compared.items()
            if field.weight and field.type != "vector" and name not in left_out
        }
        self.names, self.size = list(fields), index.cases.height
        self._kinds = [f.type if f.type in (*IDENTIFYING, "text") else "symbol" for f in fields.values()]
        self._counts: list[dict[str, int]] = [{} for _ in fields]
        columns = [index.series(name) for name in fields]
        # A row that is repeated whole does not make its values common.
        self._is_counted = ~np.zeros(self.size, bool)
        if columns:
            self._is_counted = pl.DataFrame(columns).to_struct().is_first_distinct().to_numpy()
        self.cases = [self._values(at, column, count=True) for at, column in enumerate(columns)]
        self._is_place = np.array(
            [bool(_PLACE.search(name)) or f.type in ("address", "phone") for name, f in fields.items()]
        )
        self.prior = np.array([_OF_NAMES if kind in ("name", "organisation") else _OF_OTHERS for kind in self._kinds])
        self.matched = self.prior
        one, other = np.random.default_rng(0).integers(max(self.size, 1), size=(2, min(_RANDOM_PAIRS, self.size**2)))
        levels = self.levels(self.cases, one[one != other], other[one != other])
        counts = np.array([np.bincount(own, minlength=MISSING + 1)[:MISSING] for own in levels.T]).reshape(-1, MISSING)
        # In a small file, random pairs are too often duplicates to be believed alone.
        self._by_chance = (counts + 2_000 * _BY_CHANCE) / (counts.sum(axis=1, keepdims=True) + 2_000)

    def values_of(self, columns: Sequence[pl.Series]) -> list[Values]:
        """Return other records' values, given as a column for each of `names`."""
        return [self._values(at, column, count=False) for at, column in enumerate(columns)]

    def levels(self, records: list[Values], one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the level in each field of the pairs of a record and a case."""
        scores = np.array([self._scores(at, records[at], self.cases[at], one, other) for at in range(len(self.names))])
        if len(names := [at for at, kind in enumerate(self._kinds) if kind == "name"]) > 1:
            first, second = names[0], names[-1]
            # The first and the last name may stand in each other's columns.
            rows = np.flatnonzero(np.maximum(scores[first], scores[second]) < _BOUNDS[2])
            crossed = [
                self._scores(first, records[a], self.cases[b], one[rows], other[rows])
                for a, b in ((first, second), (second, first))
            ]
            is_swapped = np.maximum(*crossed) >= _BOUNDS[1]
            scores[first, rows[is_swapped]], scores[second, rows[is_swapped]] = (
                np.minimum(own[is_swapped], _BOUNDS[1]) for own in crossed
            )
        levels = np.where(scores < 0, MISSING, (scores[..., None] < _BOUNDS).sum(axis=-1))
        return levels.reshape(len(self.names), len(one)).T.astype(np.int8)

    def chances(self, records: list[Values], one: np.ndarray, other: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Return the log of the chance that any two records are at these levels."""
        found = np.zeros(levels.shape, dtype=np.float32)
        for at, (own, case) in enumerate(zip(records, self.cases, strict=True)):
            shares = [np.append(side.shares, 1)[side.codes[rows]] for side, rows in ((own, one), (case, other))]
            usual, level = np.append(self._by_chance[at], 1)[levels[:, at]], levels[:, at]
            # A slip of a common value is common too.
            chance = np.where(
                level == 0, np.maximum(*shares), np.where(level < 3, np.maximum(usual, np.maximum(*shares) / 4), usual)
            )
            found[:, at] = np.log(np.maximum(chance, 1e-9))
        return found

    def weights(self, levels: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Return each field's evidence that a pair is one entity, in natural logarithms of odds."""
        table = np.column_stack([np.log(self.matched), np.zeros(len(self.matched))]).astype(np.float32)
        weights = table[np.arange(levels.shape[1]), levels] - chances
        if self._is_place.sum() > 1:
            own = weights[:, self._is_place]
            is_lesser = (own > 0) & (np.arange(own.shape[1]) != own.argmax(axis=1)[:, None])
            weights[:, self._is_place] = own * np.where(is_lesser, _PART, 1)
        return weights

    def _values(self, at: int, column: pl.Series, *, count: bool) -> Values:
        texts = column.cast(pl.String)
        texts = texts.set(texts.str.to_lowercase().is_in([*NO_VALUE, "unknown"]).fill_null(False), None)
        distinct = texts.drop_nulls().unique().sort()
        forms = COMPARISONS.get(self._kinds[at]).forms_of(distinct.to_list())
        codes = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        codes = np.where(np.append(forms["key"] != "", False)[codes], codes, -1)
        counts = self._counts[at]
        if count:
            numbers = np.bincount(codes[(codes >= 0) & self._is_counted], minlength=len(distinct))
            for key, number in zip(forms["key"], numbers.tolist(), strict=True):
                counts[key] = counts.get(key, 0) + number
        # A few cases cannot show how rare a value is, so a value counts as one of some hundreds at least.
        total, has_few = sum(counts.values()), self._kinds[at] == "symbol"
        shares = np.array([max(counts.get(key, 0) - count, 1) for key in forms["key"]]) / max(
            total, 1 if has_few else 500
        )
        return Values(forms, codes, shares)

    def _scores(self, at: int, own: Values, case: Values, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Compare each distinct pair of values once. A missing value gives -1."""
        left, right, scores = own.codes[one], case.codes[other], np.full(len(one), -1.0, dtype=np.float32)
        if len(known := np.flatnonzero((left >= 0) & (right >= 0))):
            pairs, which = np.unique(left[known] * len(case.shares) + right[known], return_inverse=True)
            forms = (
                {n: texts[rows] for n, texts in side.forms.items()}
                for side, rows in zip((own, case), np.divmod(pairs, len(case.shares)), strict=True)
            )
            scores[known] = COMPARISONS.get(self._kinds[at]).scores(*forms, in_pairs=True)[which]
        return scores
